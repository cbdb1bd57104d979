// Mixes two signed 24-bit samples, with the textbook test for signed overflow. Their sum always fits in 32 bits.
// LLVM knows that too, but does not see an overflow test in the xors.

RWStructuredBuffer<int> samples : register(u0);

static int saturating_add(int a, int b) {
  int sum = int(uint(a) + uint(b));
  return ((a ^ sum) & (b ^ sum)) < 0 ? (a >> 31) ^ 0x7fffffff : sum;
}

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  samples[id] = saturating_add(samples[id] >> 8, samples[id + 64] >> 8);
}

// ALONE: add nsw i32
// ALONE: xor i32
// ALONE: select i1

// PLUGIN: [[SUM:%[0-9]+]] = add nsw i32
// PLUGIN-NEXT: store i32 [[SUM]]
