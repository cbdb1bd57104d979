// optimise-file PASSES OPTIONS < INPUT > OUTPUT: any shader file, bytes to bytes.

#include "result.hpp"

#include <iterator>
#include <vector>

int main(int count, char **arguments) {
  if (count != 3) {
    std::cerr << "usage: optimise-file PASSES OPTIONS < INPUT > OUTPUT\n";
    return 2;
  }
  std::vector<uint8_t> input(std::istreambuf_iterator<char>(std::cin), {});
  Result result = own(shadefold_run_on_bytes(arguments[1], arguments[2], input.data(), input.size()));
  if (!succeeded(result))
    return 1;
  auto data = reinterpret_cast<const char *>(shadefold_result_data(result.get()));
  return std::cout.write(data, shadefold_result_size(result.get())).flush() ? 0 : 1;
}
