# Every build knows how to compile the targets, which clang-tidy needs; only one with libFuzzer can link them.
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL cores.cpp entry_points.cpp files.cpp mlir.cpp mutations.cpp
                                                 ${PROJECT_SOURCE_DIR}/sim/readers/mlir/tool/source_text.cpp)
target_link_libraries(fuzz_targets PUBLIC tilesim_explore)
if(TARGET mlir_parser)
  add_executable(fuzzer-mlir EXCLUDE_FROM_ALL mlir_server.cpp)
  target_link_libraries(fuzzer-mlir PRIVATE mlir_parser)
  add_dependencies(fuzz_targets fuzzer-mlir)
endif()
if(can_fuzz)
  add_executable(fuzzer EXCLUDE_FROM_ALL)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
