#version 450
// The GLSL cousin of overflow.ll, with a call and an early return for the SPIR-V passes.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Words { uint words[]; };

uint saturating_add(uint a, uint b) {
  uint sum = a + b;
  if (sum < a) return 0xffffffffu;
  return sum;
}

void main() {
  uint word = words[gl_GlobalInvocationID.x];
  uint halves = saturating_add(word & 0xffffu, word >> 16);
  words[gl_GlobalInvocationID.x] = saturating_add(halves, word);
}
