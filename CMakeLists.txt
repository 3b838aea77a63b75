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
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow;-Wno-restrict>"
                    $<$<BOOL:${TILESIM_WERROR}>:-Werror>)

include(tools/cmake/sanitizers.cmake)
include(tools/cmake/tilesim-dependencies.cmake)
find_package(CLI11 REQUIRED)
include(tools/cmake/rooms.cmake)

add_subdirectory(kernels)
add_subdirectory(models)
add_subdirectory(sim)
add_subdirectory(tools)
add_subdirectory(sim/readers/mlir/tool)

set(programs tilesim)
if(TARGET tilesim-mlir)
  list(APPEND programs tilesim-mlir)
endif()
add_custom_target(programs DEPENDS ${programs})
include(tools/cmake/install.cmake)

if(TILESIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
