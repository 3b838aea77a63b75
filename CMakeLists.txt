cmake_minimum_required(VERSION 3.25)
project(tilesim VERSION 0.1.0 LANGUAGES CXX ASM)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(TILESIM_TESTS "Build the tests" ON)
option(TILESIM_WERROR "Treat compiler warnings as errors" OFF)

# Results must not depend on whether the host fuses multiplies and adds. GCC 12 sees overflows that are not there in
# fmt and std::string.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno -Wno-stringop-overflow
                    -Wno-restrict
                    $<$<BOOL:${TILESIM_WERROR}>:-Werror>)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)
# Three x86 targets keep the build short: AVX-512, AVX2 and the portable fallback.
target_compile_definitions(PkgConfig::Highway INTERFACE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")
pkg_check_modules(Elfutils REQUIRED IMPORTED_TARGET libelf libdw)

include(tools/cmake/rooms.cmake)

add_subdirectory(kernels)
add_subdirectory(models)
add_subdirectory(sim)
add_subdirectory(sim/readers/mlir/tool)
if(TILESIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
