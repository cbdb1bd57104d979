// An entry point for each stage. CAUSE is the only code that needs some feature, and it never runs.

Texture2D<float4> picture;
Texture2D<float> depths;
SamplerState filtering;
SamplerComparisonState comparing;
RWTexture2D<float4> canvas;
RWBuffer<uint64_t> counters;
RWTexture2DMS<float> samples;
FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> feedback;
RaytracingAccelerationStructure scene;
RWByteAddressBuffer results;
groupshared uint64_t tally;
groupshared min16float3 scratch[5];

float shade(uint seed, uint view = 0) {
  float value = seed;
  // DXC does not know the range of a bit count.
  [branch] if (countbits(seed) > 32) { CAUSE; }
  return value;
}

#ifdef VIEW
#define VIEW_INPUT , uint view : SV_ViewID
#else
#define VIEW_INPUT
static const uint view = 0;
#endif

struct Vertex { float4 position : SV_Position; uint seed : SEED; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
struct Primitive { uint layer : LAYER; };
struct Payload { float value; };

Vertex move(uint seed, uint view) {
  Vertex moved = { shade(seed, view).xxxx, seed };
  return moved;
}

Vertex vs(uint seed : SEED VIEW_INPUT) { return move(seed, view); }

float4 ps(Vertex input VIEW_INPUT) : SV_Target { return shade(input.seed, view); }

[maxvertexcount(1)]
void gs(point Vertex input[1], inout PointStream<Vertex> output VIEW_INPUT) { output.Append(move(input[0].seed, view)); }

Patch constants(InputPatch<Vertex, 3> input VIEW_INPUT) { return (Patch)shade(input[0].seed, view); }

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
[patchconstantfunc("constants")]
Vertex hs(InputPatch<Vertex, 3> input, uint index : SV_OutputControlPointID) { return move(input[index].seed + 1, 0); }

[domain("tri")]
Vertex ds(Patch patch, OutputPatch<Vertex, 3> input VIEW_INPUT) { return move(input[0].seed + patch.inside, view); }

[numthreads(4, 4, 1)]
void cs(uint3 id : SV_DispatchThreadID) { results.Store(0, shade(id.x)); }

[numthreads(4, 4, 1)] [outputtopology("triangle")]
void ms(uint3 id : SV_DispatchThreadID, out vertices Vertex points[3], out indices uint3 corners[1],
        out primitives Primitive faces[1] VIEW_INPUT) {
  SetMeshOutputCounts(3, 1);
  points[id.y] = move(id.x, view);
  corners[0] = uint3(0, 1, 2);
  faces[0].layer = id.z;
}

[numthreads(4, 4, 1)]
void as(uint3 id : SV_DispatchThreadID) {
  Payload payload = { shade(id.x) };
  DispatchMesh(1, 1, 1, payload);
}
