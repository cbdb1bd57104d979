# cmake -S examples/cpp -B build -G Ninja -DCMAKE_PREFIX_PATH=PREFIX_OF_SHADEFOLD
cmake_minimum_required(VERSION 3.20)
project(shadefold_example C CXX)
set(CMAKE_CXX_STANDARD 17)

find_library(SHADEFOLD_LIBRARY shadefold REQUIRED)
find_path(SHADEFOLD_INCLUDE_DIR shadefold.h REQUIRED)
add_library(shadefold INTERFACE)
target_include_directories(shadefold INTERFACE ${SHADEFOLD_INCLUDE_DIR})
target_link_libraries(shadefold INTERFACE ${SHADEFOLD_LIBRARY})

# Bytes to bytes needs no LLVM of its own.
add_executable(optimise-file file.cpp)
target_link_libraries(optimise-file shadefold)

# A module in memory must come from the same shared LLVM that libshadefold uses.
find_package(LLVM 14.0 CONFIG QUIET HINTS /usr/lib/llvm-14)
if(LLVM_FOUND)
  add_executable(optimise-module module.cpp)
  target_include_directories(optimise-module SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_link_libraries(optimise-module shadefold LLVM)
endif()
