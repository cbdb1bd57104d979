RWStructuredBuffer<unsigned int> words : register(u0);

[numthreads(64, 1, 1)]
void main(unsigned int id : SV_DispatchThreadID) {
  unsigned int a = words[id], b = words[id + 64];
  unsigned int sum = a + b;
  words[id] = sum < a ? ~0u : sum;
}
