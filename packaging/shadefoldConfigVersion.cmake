# As in Cargo, a later version serves if it agrees up to its first part that is not zero.
set(PACKAGE_VERSION "@VERSION@")
string(REGEX MATCH "^(0\\.)*[0-9]+" _shadefold_series "${PACKAGE_VERSION}")
if(PACKAGE_FIND_VERSION VERSION_GREATER_EQUAL _shadefold_series AND PACKAGE_FIND_VERSION VERSION_LESS_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
