// tilesim-mlir: MLIR text on standard input, and its dump on standard output.
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/prctl.h>

#include <csignal>

#include "sim/readers/mlir/tool/parser.hpp"

int main(int argc, char** /*argv*/) {
  if (argc > 1) {
    llvm::errs() << "tilesim-mlir is started by tilesim, and reads standard input; use: tilesim run FILE.mlir\n";
    return 2;
  }
  // A large file takes a while, and nobody is left to read the dump if tilesim is killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const auto input = llvm::MemoryBuffer::getSTDIN();
  if (!input) {
    llvm::errs() << "cannot read standard input: " << input.getError().message() << '\n';
    return 2;
  }
  tilesim::mlir_tool::Parser().write_dump((*input)->getBuffer(), llvm::outs());
  return 0;
}
