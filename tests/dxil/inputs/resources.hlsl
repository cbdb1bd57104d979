// Two or more resources of each class lose their last use. Those of one type differ in what the validator compares.

// DXC does not know the range of a bit count.
#define NEVER(seed) [branch] if (countbits(seed) > 32)

struct Plain { float4 value; };
struct WithMatrix { float3x4 transform; };
struct Narrow { min16float value; };

cbuffer Partly { uint seed; float unread; float4 kept[4]; float4 dropped[4]; };
cbuffer Matrix { float4x4 view; float scale; };
tbuffer Table { float4 first; float4 second; };
tbuffer Lost { float4 third; float4 fourth; };
ConstantBuffer<Plain> plainA, plainB, plains[2], morePlains[2];
ConstantBuffer<WithMatrix> matrixA, matrixB, matrices[3];
ConstantBuffer<Narrow> narrow;
Texture2D<float> pictureA, pictureB, pictures[4], morePictures[4], grid[2][2];
Texture2D<float> unbounded[] : register(t0, space1);
Texture2D<float> moreUnbounded[] : register(t0, space2);
SamplerState samplerA, samplerB, samplers[2], moreSamplers[2];
StructuredBuffer<WithMatrix> listA, listB;
RWStructuredBuffer<WithMatrix> counted, uncounted;
globallycoherent RWStructuredBuffer<WithMatrix> coherentList;
RWByteAddressBuffer results, logA, logs[2];
globallycoherent RWByteAddressBuffer logB, logC, coherentLogs[2];
RWTexture2D<float> canvas;
globallycoherent RWTexture2D<float> coherentCanvas;
RaytracingAccelerationStructure sceneA, sceneB;

struct [raypayload] Payload { float value : read(caller) : write(caller); };

[shader("raygeneration")]
void generate() {
  float value = kept[seed].x + second.y;
  NEVER(seed) {
    value += unread + dropped[seed].x + view[0][1] * scale + first.x + third.x + fourth.x + narrow.value;
    value += plainA.value.x + plainB.value.x + plains[seed].value.x + morePlains[1].value.x;
    value += matrixA.transform[0][0] + matrixB.transform[1][1] + matrices[seed].transform[2][2];
    value += pictureA.SampleLevel(samplerA, value, 0) + pictureB.SampleLevel(samplerB, value, 0);
    value += pictures[1].SampleLevel(samplers[1], value, 0) + morePictures[seed].SampleLevel(moreSamplers[seed], value, 0);
    value += grid[1][seed].Load(0) + unbounded[seed].Load(0) + moreUnbounded[3].Load(0);
    value += listA[0].transform[0][0] + listB[0].transform[0][0];
    counted[counted.IncrementCounter()] = uncounted[0] = coherentList[0];
    logA.Store(0, seed); logB.Store(0, seed); logC.Store(0, seed); logs[1].Store(0, seed); coherentLogs[seed].Store(0, seed);
    canvas[seed.xx] = coherentCanvas[seed.xx];
    Payload payload = { value };
    TraceRay(sceneA, 0, 255, 0, 1, 0, (RayDesc)1, payload);
    TraceRay(sceneB, 0, 255, 0, 1, 0, (RayDesc)1, payload);
    value += payload.value;
  }
  results.Store(0, asuint(value));
}

[shader("compute")] [numthreads(1, 1, 1)]
void compute() {
  NEVER(seed) { logA.Store(0, seed); logB.Store(0, unread); }
  results.Store(0, seed);
}
