// Each function loses a resource, an import, a feature, a stage or group-shared memory with the code that never runs.

// DXC does not know the range of a bit count.
#define NEVER(seed) [branch] if (countbits(seed) > 32)

cbuffer Settings { uint seed; };
ByteAddressBuffer spare;
RWByteAddressBuffer results;
Texture2D<float> picture;
SamplerState filtering;
RaytracingAccelerationStructure scene;
groupshared uint tile[64];
groupshared uint kept[3];

struct [raypayload] Payload { float value : read(caller, closesthit) : write(caller, closesthit); };

float imported(float value);
float still_imported(float value);

[noinline] export float helper(uint bits) {
  float value = bits;
  NEVER(bits) { value = imported(WaveActiveSum(value)) + spare.Load(0) + (float)((double)value / bits); }
  return still_imported(value);
}

export float anywhere(uint bits) {
  float value = helper(bits);
  NEVER(bits) { value += DispatchRaysIndex().x; }
  return value;
}

export float sampled(uint bits) {
  float value = 0;
  NEVER(bits) { value = picture.Sample(filtering, bits); }
  return value;
}

[shader("raygeneration")]
void generate() {
  Payload payload = { helper(seed) };
  NEVER(seed) { TraceRay(scene, 0, 255, 0, 1, 0, (RayDesc)1, payload); }
  results.Store(0, payload.value);
}

[shader("closesthit")]
void hit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) {
#if __SHADER_TARGET_MINOR >= 5
  NEVER(seed) { payload.value += GeometryIndex(); }
#endif
  payload.value += attributes.barycentrics.x;
}

[shader("pixel")]
float pixel(uint bits : BITS, uint view : SV_ViewID) : SV_Target {
  float value = bits;
  NEVER(bits) { value += view; }
  return value;
}

[shader("compute")] [numthreads(8, 1, 1)]
void compute(uint index : SV_GroupIndex) {
  NEVER(seed) { tile[index] = seed; GroupMemoryBarrierWithGroupSync(); results.Store(4, tile[seed]); }
  results.Store(0, index);
}

#if __SHADER_TARGET_MINOR >= 8
struct Record { uint3 grid : SV_DispatchGrid; uint bits; };

[shader("node")] [NodeLaunch("broadcasting")] [NodeMaxDispatchGrid(4, 1, 1)] [numthreads(8, 1, 1)] [WaveSize(16, 64)]
void node(DispatchNodeInputRecord<Record> input, [MaxRecords(2)] [NodeID("next")] NodeOutput<Record> output,
          uint index : SV_GroupIndex) {
  uint bits = input.Get().bits;
  NEVER(bits) { tile[index] = spare.Load(bits); results.Store(4, tile[bits]); }
  kept[index] = bits;
  ThreadNodeOutputRecords<Record> records = output.GetThreadNodeOutputRecords(1);
  records.Get().bits = kept[bits];
  records.OutputComplete();
}
#endif

#ifdef SUBOBJECTS
GlobalRootSignature root = { "UAV(u0)" };
TriangleHitGroup group = { "", "hit" };
SubobjectToExportsAssociation association = { "root", "generate;hit" };
RaytracingShaderConfig sizes = { 4, 8 };
#if __SHADER_TARGET_MINOR >= 5
RaytracingPipelineConfig1 pipeline = { 1, RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES };
#endif
#endif
