# find_package(tilesim) gives tilesim::chip (the SystemC models) and tilesim::runtime (all that runs workloads).
include(${CMAKE_CURRENT_LIST_DIR}/tilesim-dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/tilesim-targets.cmake)

# Tells a program that links the runtime where the kernel headers and the MLIR parser are. The package lies at the top of
# a build tree, and in lib/cmake/tilesim of an installation.
block()
  set(prefix ${CMAKE_CURRENT_LIST_DIR})
  if(NOT EXISTS ${prefix}/share/tilesim)
    cmake_path(SET prefix NORMALIZE ${prefix}/../../..)
  endif()
  set(source ${CMAKE_BINARY_DIR}/tilesim_package_prefix.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT
       [=[extern "C" [[gnu::weak]] const char* tilesim_package_prefix() { return R"(@prefix@)"; }]=] @ONLY)
  set_property(TARGET tilesim::runtime PROPERTY INTERFACE_SOURCES ${source})
endblock()
