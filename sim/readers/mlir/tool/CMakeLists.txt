# MLIR is large and slow to start, so only this executable links it, and the rest builds without it.
set(TILESIM_MLIR_ROOT /usr/lib/llvm-22 CACHE PATH "Where MLIR 22 and LLVM 22 are installed")
if(NOT EXISTS ${TILESIM_MLIR_ROOT}/include/mlir/IR/Operation.h OR NOT EXISTS ${TILESIM_MLIR_ROOT}/include/llvm/ADT)
  message(STATUS "No MLIR in ${TILESIM_MLIR_ROOT}: install libmlir-22-dev and llvm-22-dev to run .mlir files")
  return()
endif()

add_library(mlir_parser STATIC dump.cpp parser.cpp source_text.cpp)
target_include_directories(mlir_parser PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(mlir_parser SYSTEM PUBLIC ${TILESIM_MLIR_ROOT}/include)
target_compile_definitions(mlir_parser PUBLIC NDEBUG)
# The time goes into the libraries; optimising their headers would double the build's.
target_compile_options(mlir_parser PUBLIC -O0)
target_link_libraries(mlir_parser PUBLIC ${TILESIM_MLIR_ROOT}/lib/libMLIR.so ${TILESIM_MLIR_ROOT}/lib/libLLVM.so)

add_executable(tilesim-mlir main.cpp)
target_link_libraries(tilesim-mlir PRIVATE mlir_parser)
set_target_properties(tilesim-mlir PROPERTIES INSTALL_RPATH ${TILESIM_MLIR_ROOT}/lib)
