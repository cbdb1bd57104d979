# find_package(shadefold) gives shadefold::shared and shadefold::static. The prefix may be moved.
if(TARGET shadefold::shared)
  return()
endif()
get_filename_component(_shadefold_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
separate_arguments(_shadefold_native UNIX_COMMAND "@NATIVE_LIBRARIES@")

add_library(shadefold::shared SHARED IMPORTED)
set_target_properties(shadefold::shared PROPERTIES
  IMPORTED_LOCATION "${_shadefold_prefix}/lib/libshadefold.so"
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${_shadefold_prefix}/include")

add_library(shadefold::static STATIC IMPORTED)
set_target_properties(shadefold::static PROPERTIES
  IMPORTED_LOCATION "${_shadefold_prefix}/lib/libshadefold.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_shadefold_prefix}/include"
  INTERFACE_LINK_LIBRARIES "${_shadefold_native}")

unset(_shadefold_prefix)
unset(_shadefold_native)
