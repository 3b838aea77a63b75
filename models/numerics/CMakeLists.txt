file(GLOB has_sources CONFIGURE_DEPENDS *.cpp)
if(NOT has_sources)
  return()
endif()
tilesim_room(numerics .)
target_link_libraries(tilesim_numerics PUBLIC tilesim_interface PkgConfig::Highway Threads::Threads)
# Three x86 targets keep the build short: AVX-512, AVX2 and the portable fallback.
target_compile_definitions(tilesim_numerics PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")
target_compile_options(tilesim_numerics PRIVATE -O3 -fno-trapping-math)
