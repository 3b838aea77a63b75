// fuzzer-mlir: tilesim-mlir's parser, kept running, since starting it takes far longer than parsing. For each byte on
// its standard input, a socket, it turns input.mlir into input.dump and answers with a byte.
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include <cstdio>

#include "sim/readers/mlir/tool/parser.hpp"

int main() {
  constexpr unsigned kMostSeconds = 10;
  tilesim::mlir_tool::Parser parser;
  for (char request = 0; read(STDIN_FILENO, &request, 1) == 1;) {
    const auto text = llvm::MemoryBuffer::getFile("input.mlir");
    std::remove("input.dump");
    std::error_code error;
    llvm::raw_fd_ostream dump("input.dump", error);
    if (!text || error) return 1;
    alarm(kMostSeconds);
    parser.write_dump((*text)->getBuffer(), dump);
    alarm(0);
    dump.close();
    if (write(STDIN_FILENO, &request, 1) != 1) return 1;
  }
  return 0;
}
