// Writes parsed IR as JSON that names no dialect. sim/readers/mlir/parse.cpp reads it back.
//
//   op:        {name, line, operands: [id], results: [value], attributes: {name: attribute}, regions: [[block]]}
//   block:     {arguments: [value], ops: [op]}
//   value:     [id, type], where a type is an index into "types"
//   type:      {kind: tensor|memref|scalar|other, text, element, shape (-1 for ?), encoding: attribute}
//   attribute: a bool, integer, string or list, or one of {float: bits of a double}, {type: type},
//              {dictionary: {...}}, {elements: type, offset, bytes} with the bytes in the data after the JSON
//
// Affine maps, sparse encodings, sparse constants and function types are dictionaries. A file's own dictionary is
// left empty, so that it cannot pass for one of those. Any other attribute is its text.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace llvm::json {
class OStream;
}
namespace mlir {
class AsmParserState;
class Operation;
}  // namespace mlir

namespace tilesim::mlir_tool {

// What only the parser knows about the ops of one section.
struct SourceFacts {
  const mlir::AsmParserState* state = nullptr;
  std::function<int(mlir::Operation*)> line_of;
  // Adds the fields of the caller's own to an op's object.
  std::function<void(mlir::Operation*)> annotate;
};

class Dumper {
 public:
  explicit Dumper(llvm::json::OStream& json);
  ~Dumper();

  void begin_section(SourceFacts facts);
  void write_op(mlir::Operation* op);
  // Every type met so far, as the elements of an array.
  void write_types();
  const std::string& data() const;

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace tilesim::mlir_tool
