# A project of its own, which uses tilesim as a library. docs/custom-chips.md says how to build it.
cmake_minimum_required(VERSION 3.25)
project(custom_dram LANGUAGES CXX)

find_package(tilesim REQUIRED)

add_executable(custom_dram main.cpp)
target_compile_features(custom_dram PRIVATE cxx_std_20)
target_link_libraries(custom_dram PRIVATE tilesim::runtime)
