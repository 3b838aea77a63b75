// Parses MLIR text into a dump: one line of JSON, followed by the constants' bytes.
//
//   {sections: [{ops: [op], error}], types: [type]}, with ops and types as in dump.hpp
//   error: {line, message, unknown_op}
#pragma once

#include <memory>
#include <string_view>

namespace llvm {
class raw_ostream;
}

namespace tilesim::mlir_tool {

class Parser {
 public:
  Parser();
  ~Parser();

  // A function that does not parse or verify is written with an `error`, so that the others can still run.
  void write_dump(std::string_view text, llvm::raw_ostream& out);

 private:
  struct Dialects;
  std::unique_ptr<Dialects> dialects_;
};

}  // namespace tilesim::mlir_tool
