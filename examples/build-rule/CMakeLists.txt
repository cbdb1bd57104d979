# Compiles and optimises shaders as part of a build: cmake -S examples/build-rule -B build -G Ninja && ninja -C build
cmake_minimum_required(VERSION 3.20)
project(shaders NONE)

find_program(SHADEFOLD shadefold REQUIRED)
find_program(GLSLANG glslang REQUIRED)

# One rule for each shader, so that Ninja redoes only what changed. A failed run leaves no output that looks fresh.
function(optimise_shader input output)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${SHADEFOLD} ${input} -O -o ${output}
    DEPENDS ${input} ${SHADEFOLD}
    VERBATIM)
endfunction()

set(sources ${CMAKE_CURRENT_SOURCE_DIR}/../shaders)
add_custom_command(
  OUTPUT overflow.spv
  COMMAND ${GLSLANG} --quiet -V ${sources}/overflow.comp -o overflow.spv
  DEPENDS ${sources}/overflow.comp
  VERBATIM)

optimise_shader(overflow.spv overflow.opt.spv)
optimise_shader(${sources}/overflow.ll overflow.opt.ll)
add_custom_target(shaders ALL DEPENDS overflow.opt.spv overflow.opt.ll)
