// Stand-ins for the dialects that upstream MLIR lacks (tt-mlir's) or reads in one release's syntax only (TOSA).
// They take any op, keep attributes and types as text, and know the few forms that are not generic.
#pragma once

#include <mlir/IR/Builders.h>
#include <mlir/IR/DialectImplementation.h>
#include <mlir/IR/OpImplementation.h>

namespace tilesim::mlir_tool {

using Operands = llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand>;

// `: (operand types) -> result types`
inline mlir::ParseResult parse_signature(mlir::OpAsmParser& parser, const Operands& operands,
                                         mlir::OperationState& op) {
  mlir::FunctionType type;
  if (parser.parseColonType(type)) return mlir::failure();
  op.addTypes(type.getResults());
  return parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(), op.operands);
}

// Since TOSA 1.0 an enumerator is a bare word.
inline mlir::ParseResult parse_tosa_attribute(mlir::OpAsmParser& parser, mlir::OperationState& op) {
  std::string name;
  if (parser.parseKeywordOrString(&name)) return mlir::failure();
  mlir::Attribute value = parser.getBuilder().getUnitAttr();
  if (mlir::succeeded(parser.parseOptionalEqual())) {
    llvm::StringRef word;
    if (mlir::succeeded(parser.parseOptionalKeyword(&word, {"PROPAGATE", "IGNORE", "SINGLE_ROUND", "INEXACT_ROUND",
                                                            "DOUBLE_ROUND", "NEAREST_NEIGHBOR", "BILINEAR"}))) {
      value = parser.getBuilder().getStringAttr(word);
    } else if (parser.parseAttribute(value)) {
      return mlir::failure();
    }
  }
  op.attributes.set(name, value);
  return mlir::success();
}

// `tosa.add %a, %b {attributes} : (types) -> type`
inline mlir::ParseResult parse_tosa_op(mlir::OpAsmParser& parser, mlir::OperationState& op) {
  Operands operands;
  return mlir::failure(parser.parseOperandList(operands) ||
                       parser.parseCommaSeparatedList(mlir::OpAsmParser::Delimiter::OptionalBraces,
                                                      [&] { return parse_tosa_attribute(parser, op); }) ||
                       parse_signature(parser, operands, op));
}

// `ttcore.device_module { ... }`
inline mlir::ParseResult parse_wrapper(mlir::OpAsmParser& parser, mlir::OperationState& op) {
  return mlir::failure(parser.parseOptionalAttrDictWithKeyword(op.attributes) || parser.parseRegion(*op.addRegion()));
}

// `ttcore.load_cached(@callee, [%a, %b]) : (types) -> types`
inline mlir::ParseResult parse_load_cached(mlir::OpAsmParser& parser, mlir::OperationState& op) {
  mlir::StringAttr callee;
  Operands operands;
  return mlir::failure(parser.parseLParen() || parser.parseSymbolName(callee, "callee", op.attributes) ||
                       parser.parseComma() || parser.parseOperandList(operands, mlir::OpAsmParser::Delimiter::Square) ||
                       parser.parseRParen() || parser.parseOptionalAttrDict(op.attributes) ||
                       parse_signature(parser, operands, op));
}

// `ttir.empty() : type`
inline mlir::ParseResult parse_empty(mlir::OpAsmParser& parser, mlir::OperationState& op) {
  return mlir::failure(parser.parseLParen() || parser.parseRParen() || parser.parseOptionalAttrDict(op.attributes) ||
                       parser.parseColonTypeList(op.types));
}

// `ttir.to_layout %from, %to : type into type -> type`
inline mlir::ParseResult parse_to_layout(mlir::OpAsmParser& parser, mlir::OperationState& op) {
  Operands operands;
  mlir::Type from, to;
  mlir::Attribute host_info;
  if (parser.parseOperandList(operands, 2) || parser.parseColonType(from) || parser.parseKeywordType("into", to)) {
    return mlir::failure();
  }
  if (mlir::succeeded(parser.parseOptionalKeyword("hostInfo")) &&
      (parser.parseEqual() || parser.parseAttribute(host_info))) {
    return mlir::failure();
  }
  return mlir::failure(parser.parseOptionalAttrDict(op.attributes) || parser.parseOptionalArrowTypeList(op.types) ||
                       parser.resolveOperand(operands[0], from, op.operands) ||
                       parser.resolveOperand(operands[1], to, op.operands));
}

class ThinDialect : public mlir::Dialect {
 public:
  ThinDialect(llvm::StringRef name, mlir::MLIRContext* context, mlir::TypeID id) : Dialect(name, context, id) {
    allowUnknownOperations();
    allowUnknownTypes();
  }

  mlir::Attribute parseAttribute(mlir::DialectAsmParser& parser, mlir::Type type) const override {
    return mlir::OpaqueAttr::get(parser.getBuilder().getStringAttr(getNamespace()), parser.getFullSymbolSpec(),
                                 type ? type : parser.getBuilder().getNoneType());
  }

  std::optional<ParseOpHook> getParseOperationHook(llvm::StringRef name) const override {
    const llvm::StringRef op = name.split('.').second;
    if (getNamespace() == "tosa") {
      if (op == "cond_if" || op == "while_loop" || op.starts_with("variable")) return std::nullopt;
      return ParseOpHook(parse_tosa_op);
    }
    if (op == "device_module" || op == "cpu_module") return ParseOpHook(parse_wrapper);
    if (op == "load_cached") return ParseOpHook(parse_load_cached);
    if (op == "empty") return ParseOpHook(parse_empty);
    if (op == "to_layout") return ParseOpHook(parse_to_layout);
    return std::nullopt;
  }
};

}  // namespace tilesim::mlir_tool
