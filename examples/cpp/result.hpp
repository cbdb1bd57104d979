// Owns a ShadefoldResult, and tells the user what it says.
#pragma once

#include <iostream>
#include <memory>
#include <shadefold.h>

using Result = std::unique_ptr<ShadefoldResult, decltype(&shadefold_result_free)>;

inline Result own(ShadefoldResult *result) { return {result, shadefold_result_free}; }

inline bool succeeded(const Result &result) {
  if (shadefold_result_status(result.get()) != SHADEFOLD_STATUS_OK) {
    std::cerr << "error: " << shadefold_result_message(result.get()) << '\n';
    return false;
  }
  for (size_t index = 0; const char *warning = shadefold_result_warning(result.get(), index); ++index)
    std::cerr << "warning: " << warning << '\n';
  std::cerr << shadefold_result_instructions_before(result.get()) << " instructions became "
            << shadefold_result_instructions_after(result.get()) << '\n';
  return true;
}
