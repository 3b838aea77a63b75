#include "sim/readers/mlir/tool/parser.hpp"

#include <llvm/Support/JSON.h>
#include <llvm/Support/SourceMgr.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/AsmParser/AsmParserState.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/Verifier.h>
#include <mlir/InitAllDialects.h>

#include "sim/readers/mlir/tool/dump.hpp"
#include "sim/readers/mlir/tool/source_text.hpp"
#include "sim/readers/mlir/tool/thin_dialects.hpp"

namespace tilesim::mlir_tool {
namespace {

using llvm::json::Array;
using llvm::json::Object;

// Each costs another parse of its section.
constexpr int kMostUnparsedFunctions = 64;

// Upstream's dialects without their extensions, which only passes need, and some of which expect the real TOSA.
void load_dialects(mlir::MLIRContext& context, const mlir::DialectRegistry& upstream, mlir::TypeIDAllocator& ids) {
  mlir::DialectRegistry chosen;
  for (const llvm::StringRef name : upstream.getDialectNames()) {
    if (name != "builtin" && name != "tosa") chosen.insert(ids.allocate(), name, upstream.getDialectAllocator(name));
  }
  context.appendDialectRegistry(chosen);
  for (const llvm::StringRef name : {"tosa", "tt", "ttcore", "ttir", "ttnn"}) {
    const mlir::TypeID id = ids.allocate();
    context.getOrLoadDialect(name, id, [&] { return std::make_unique<ThinDialect>(name, &context, id); });
  }
  context.allowUnregisteredDialects();
}

struct Complaint {
  int line = 0;
  std::string message;

  Object json() const {
    const llvm::StringRef text = message;
    const bool unknown_op = text.contains("not found for custom op") || text.contains("' is unknown");
    return Object{{"line", line}, {"message", llvm::json::fixUTF8(message)}, {"unknown_op", unknown_op}};
  }
};

// Aliases that mention each other can double in size at each step, which the parser does not mind but printing does.
class ExpandedSizes {
 public:
  static constexpr std::int64_t kMostParts = 1 << 20;

  // The attributes and types in one, counted up to just past the limit.
  template <class Part>
  std::int64_t of(Part part) {
    if (const auto known = sizes_.find(part.getAsOpaquePointer()); known != sizes_.end()) return known->second;
    std::int64_t size = 1;
    part.walkImmediateSubElements([&](mlir::Attribute inner) { size += of(inner); },
                                  [&](mlir::Type inner) { size += of(inner); });
    return sizes_[part.getAsOpaquePointer()] = std::min(size, kMostParts + 1);
  }

 private:
  llvm::DenseMap<const void*, std::int64_t> sizes_;
};

// One attempt at a section.
class Parse {
 public:
  Parse(mlir::MLIRContext& context, const Section& section)
      : lines_before_(section.lines_before),
        handler_(&context, [this](mlir::Diagnostic& diagnostic) { record(diagnostic); }) {
    sources_.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(section.text, kBufferName), llvm::SMLoc());
    const mlir::ParserConfig config(&context, /*verifyAfterParse=*/false, &resources_);
    if (mlir::failed(mlir::parseAsmSourceFile(sources_, &block_, config, &state_))) return;
    complaint_.reset();
    ExpandedSizes sizes;
    for (const auto& alias : state_.getTypeAliasDefs()) check_size(alias, sizes);
    for (const auto& alias : state_.getAttributeAliasDefs()) {
      if (!llvm::isa_and_present<mlir::LocationAttr>(alias.value)) check_size(alias, sizes);
    }
  }

  const std::optional<Complaint>& complaint() const { return complaint_; }

  void write_ops(Dumper& dumper, llvm::json::OStream& json) {
    dumper.begin_section({&state_, [this](mlir::Operation* op) { return line_of(op); },
                          [&](mlir::Operation* op) { verify_function(op, json); }});
    for (mlir::Operation& op : block_) dumper.write_op(&op);
  }

 private:
  static constexpr llvm::StringLiteral kBufferName = "<input>";

  template <class Alias>
  void check_size(const Alias& alias, ExpandedSizes& sizes) {
    if (complaint_ || !alias.value || sizes.of(alias.value) <= ExpandedSizes::kMostParts) return;
    complaint_ = {line_of(alias.definition.loc), "alias '" + alias.name.str() + "' expands to more than the limit of " +
                                                     std::to_string(ExpandedSizes::kMostParts) + " parts"};
  }

  int line_of(llvm::SMRange range) const {
    return lines_before_ + static_cast<int>(sources_.FindLineNumber(range.Start));
  }

  // Not the op's location, which `loc(...)` may have replaced. An implicit op has its parent's line.
  int line_of(mlir::Operation* op) const {
    for (; op != nullptr; op = op->getParentOp()) {
      if (const auto* definition = state_.getOpDef(op)) return line_of(definition->loc);
    }
    return 0;
  }

  void record(const mlir::Diagnostic& diagnostic) {
    if (complaint_ || diagnostic.getSeverity() != mlir::DiagnosticSeverity::Error) return;
    const auto place = llvm::dyn_cast<mlir::FileLineColRange>(diagnostic.getLocation());
    const bool in_file = place && place.getFilename() == kBufferName;
    complaint_ = {in_file ? lines_before_ + static_cast<int>(place.getStartLine()) : 0, diagnostic.str()};
  }

  void verify_function(mlir::Operation* op, llvm::json::OStream& json) {
    if (op->getName().getStringRef() != "func.func") return;
    complaint_.reset();
    if (mlir::succeeded(mlir::verify(op)) || !complaint_) return;
    if (complaint_->line == 0) complaint_->line = line_of(op);
    json.attribute("error", complaint_->json());
  }

  int lines_before_;
  std::optional<Complaint> complaint_;
  mlir::ScopedDiagnosticHandler handler_;
  llvm::SourceMgr sources_;
  mlir::FallbackAsmResourceMap resources_;
  mlir::AsmParserState state_;
  mlir::Block block_;
};

Object unparsed_function(const BlankedFunction& function, const Complaint& complaint) {
  return Object{{"name", "func.func"},
                {"line", function.line},
                {"error", complaint.json()},
                {"operands", Array()},
                {"results", Array()},
                {"regions", Array()},
                {"attributes", Object{{"sym_name", llvm::json::fixUTF8(function.name)},
                                      {"sym_visibility", function.is_public ? "public" : "private"}}}};
}

// Writes the section's ops, leaving out one function after another until the rest parses.
std::optional<Complaint> write_ops(mlir::MLIRContext& context, Section& section, Dumper& dumper,
                                   llvm::json::OStream& json) {
  for (int attempt = 0;; ++attempt) {
    Parse parse(context, section);
    if (!parse.complaint()) {
      parse.write_ops(dumper, json);
      return std::nullopt;
    }
    if (attempt == kMostUnparsedFunctions) return parse.complaint();
    const auto function = blank_function_at(section, parse.complaint()->line);
    if (!function) return parse.complaint();
    json.value(unparsed_function(*function, *parse.complaint()));
  }
}

}  // namespace

struct Parser::Dialects {
  mlir::TypeIDAllocator ids;
  mlir::DialectRegistry upstream;
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
};

Parser::Parser() : dialects_(std::make_unique<Dialects>()) {
  mlir::registerAllDialects(dialects_->upstream);
  dialects_->context.printOpOnDiagnostic(false);
  load_dialects(dialects_->context, dialects_->upstream, dialects_->ids);
}

Parser::~Parser() = default;

void Parser::write_dump(std::string_view text, llvm::raw_ostream& out) {
  llvm::json::OStream json(out);
  Dumper dumper(json);
  json.object([&] {
    json.attributeArray("sections", [&] {
      for (Section& section : split_into_sections(text)) {
        json.object([&] {
          std::optional<Complaint> complaint;
          json.attributeArray("ops", [&] { complaint = write_ops(dialects_->context, section, dumper, json); });
          if (complaint) json.attribute("error", complaint->json());
        });
      }
    });
    json.attributeArray("types", [&] { dumper.write_types(); });
  });
  out << '\n' << dumper.data();
}

}  // namespace tilesim::mlir_tool
