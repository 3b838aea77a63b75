# MLIR is large and slow to start, so only this executable links it, and the rest builds without it.
set(TILESIM_MLIR_ROOT /usr/lib/llvm-22 CACHE PATH "Where MLIR 22 and LLVM 22 are installed")
if(NOT EXISTS ${TILESIM_MLIR_ROOT}/include/mlir/IR/Operation.h OR NOT EXISTS ${TILESIM_MLIR_ROOT}/include/llvm/ADT)
  message(STATUS "No MLIR in ${TILESIM_MLIR_ROOT}: install libmlir-22-dev and llvm-22-dev to run .mlir files")
  return()
endif()

add_executable(tilesim-mlir main.cpp dump.cpp source_text.cpp)
target_include_directories(tilesim-mlir PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(tilesim-mlir SYSTEM PRIVATE ${TILESIM_MLIR_ROOT}/include)
target_compile_definitions(tilesim-mlir PRIVATE NDEBUG)
# The time goes into the libraries; optimising their headers would double the build's.
target_compile_options(tilesim-mlir PRIVATE -O0)
target_link_libraries(tilesim-mlir PRIVATE ${TILESIM_MLIR_ROOT}/lib/libMLIR.so ${TILESIM_MLIR_ROOT}/lib/libLLVM.so)
set_target_properties(tilesim-mlir PROPERTIES INSTALL_RPATH ${TILESIM_MLIR_ROOT}/lib)
