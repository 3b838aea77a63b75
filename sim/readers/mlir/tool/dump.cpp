#include "sim/readers/mlir/tool/dump.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/JSON.h>
#include <mlir/AsmParser/AsmParserState.h>
#include <mlir/Dialect/SparseTensor/IR/SparseTensor.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/IR/TypeUtilities.h>

#include <bit>

namespace tilesim::mlir_tool {
namespace {

using llvm::dyn_cast;
using llvm::json::Array;
using llvm::json::Object;
using Json = llvm::json::Value;
namespace sparse = mlir::sparse_tensor;

// Aliases that mention each other can double in length at each step.
constexpr std::size_t kLongestAlias = 1 << 16;

template <class Printable>
std::string text_of(Printable printable) {
  std::string text;
  llvm::raw_string_ostream(text) << printable;
  return text;
}

std::string valid_text(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}
Json dictionary(Object entries) { return Object{{"dictionary", std::move(entries)}}; }
Json float_json(double value) { return Object{{"float", std::bit_cast<std::int64_t>(value)}}; }
std::int64_t size_json(std::int64_t size) { return mlir::ShapedType::isDynamic(size) ? -1 : size; }

template <class Range, class Convert>
Array list(const Range& range, Convert convert) {
  Array items;
  for (const auto& item : range) items.push_back(convert(item));
  return items;
}

// ["dimension", i], ["symbol", i], ["constant", n], or [operator, left, right].
Json expression_json(mlir::AffineExpr expression) {
  using Kind = mlir::AffineExprKind;
  if (auto dim = dyn_cast<mlir::AffineDimExpr>(expression)) return Array{"dimension", dim.getPosition()};
  if (auto symbol = dyn_cast<mlir::AffineSymbolExpr>(expression)) return Array{"symbol", symbol.getPosition()};
  if (auto constant = dyn_cast<mlir::AffineConstantExpr>(expression)) return Array{"constant", constant.getValue()};
  const auto binary = llvm::cast<mlir::AffineBinaryOpExpr>(expression);
  const Kind kind = binary.getKind();
  const char* name = kind == Kind::Add        ? "add"
                     : kind == Kind::Mul      ? "mul"
                     : kind == Kind::Mod      ? "mod"
                     : kind == Kind::FloorDiv ? "floordiv"
                                              : "ceildiv";
  return Array{name, expression_json(binary.getLHS()), expression_json(binary.getRHS())};
}

Json map_json(mlir::AffineMap map) {
  return dictionary(Object{{"dimensions", map.getNumDims()},
                           {"symbols", map.getNumSymbols()},
                           {"results", list(map.getResults(), expression_json)}});
}

Json level_json(sparse::LevelType level) {
  return dictionary(Object{{"format", sparse::toFormatString(level.getLvlFmt())},
                           {"unique", sparse::isUniqueLT(level)},
                           {"ordered", sparse::isOrderedLT(level)},
                           {"soa", level.isa<sparse::LevelPropNonDefault::SoA>()},
                           {"n", sparse::isNOutOfMLT(level) ? level.getN() : 0},
                           {"m", sparse::isNOutOfMLT(level) ? level.getM() : 0}});
}

Json slice_json(sparse::SparseTensorDimSliceAttr slice) {
  return dictionary(Object{{"offset", slice.getOffset()}, {"size", slice.getSize()}, {"stride", slice.getStride()}});
}

Json integer_json(mlir::IntegerAttr integer) {
  const llvm::APInt value = integer.getValue();
  return (integer.getType().isUnsignedInteger() ? value.zextOrTrunc(64) : value.sextOrTrunc(64)).getSExtValue();
}

template <class T>
std::optional<Json> dense_array_json(mlir::Attribute attribute) {
  const auto array = dyn_cast<mlir::detail::DenseArrayAttrImpl<T>>(attribute);
  if (!array) return std::nullopt;
  return list(array.asArrayRef(), [](T value) { return std::is_integral_v<T> ? Json(value) : float_json(value); });
}

}  // namespace

class Dumper::Writer {
 public:
  explicit Writer(llvm::json::OStream& json) : json_(json) {}

  void begin_section(SourceFacts facts) {
    facts_ = std::move(facts);
    aliases_.clear();
    type_indices_.clear();  // the same text may now mean something else
    ids_.clear();
    for (const auto& alias : facts_.state->getAttributeAliasDefs()) {
      if (!alias.value || llvm::isa<mlir::LocationAttr, mlir::ElementsAttr>(alias.value)) continue;
      aliases_[alias.name] = expand_aliases(text_of(alias.value)).substr(0, kLongestAlias);
    }
  }

  void write_op(mlir::Operation* op) {
    json_.object([&] {
      json_.attribute("name", valid_text(op->getName().getStringRef()));
      json_.attribute("line", facts_.line_of(op));
      facts_.annotate(op);
      json_.attribute("operands", list(op->getOperands(), [&](mlir::Value value) { return id_of(value); }));
      json_.attribute("results", values_json(op->getResults()));
      json_.attribute("attributes", attributes_of(op));
      json_.attributeArray("regions", [&] {
        for (mlir::Region& region : op->getRegions()) {
          json_.array([&] {
            for (mlir::Block& block : region) write_block(block);
          });
        }
      });
    });
  }

  void write_types() {
    for (const Json& type : types_) json_.value(type);
  }

  const std::string& data() const { return data_; }

 private:
  void write_block(mlir::Block& block) {
    json_.object([&] {
      json_.attribute("arguments", values_json(block.getArguments()));
      json_.attributeArray("ops", [&] {
        for (mlir::Operation& op : block) write_op(&op);
      });
    });
  }

  std::int64_t id_of(mlir::Value value) { return ids_.try_emplace(value, ids_.size()).first->second; }

  Array values_json(mlir::ValueRange values) {
    return list(values, [&](mlir::Value value) { return Array{id_of(value), type_index(value.getType())}; });
  }

  Object attributes_of(mlir::Operation* op) {
    Object entries = entries_of(op->getAttrDictionary());
    if (op->isRegistered()) return entries;
    if (const auto properties = llvm::dyn_cast_if_present<mlir::DictionaryAttr>(op->getPropertiesAsAttribute())) {
      for (auto& [name, value] : entries_of(properties)) entries[name] = std::move(value);
    }
    return entries;
  }

  Object entries_of(mlir::DictionaryAttr attributes) {
    Object entries;
    for (const mlir::NamedAttribute entry : attributes)
      entries[valid_text(entry.getName())] = json_of(entry.getValue());
    return entries;
  }

  std::int64_t type_index(mlir::Type type) {
    if (const auto known = type_indices_.find(type); known != type_indices_.end()) return known->second;
    Json description = describe(type);
    types_.push_back(std::move(description));
    return type_indices_[type] = static_cast<std::int64_t>(types_.size()) - 1;
  }

  Object describe(mlir::Type type) {
    Object entries{{"kind", type.isIntOrIndexOrFloat() ? "scalar" : "other"},
                   {"text", valid_text(text_of(type))},
                   {"element", valid_text(text_of(mlir::getElementTypeOrSelf(type)))}};
    if (!llvm::isa<mlir::TensorType, mlir::BaseMemRefType>(type)) return entries;
    entries["kind"] = llvm::isa<mlir::TensorType>(type) ? "tensor" : "memref";
    const auto shaped = llvm::cast<mlir::ShapedType>(type);
    if (shaped.hasRank()) entries["shape"] = list(shaped.getShape(), size_json);
    if (auto tensor = dyn_cast<mlir::RankedTensorType>(type); tensor && tensor.getEncoding()) {
      entries["encoding"] = json_of(tensor.getEncoding());
    }
    return entries;
  }

  Json type_json(mlir::Type type) {
    const auto function = dyn_cast<mlir::FunctionType>(type);
    if (!function) return Object{{"type", type_index(type)}};
    const auto each = [&](mlir::Type part) { return type_json(part); };
    return dictionary(
        Object{{"inputs", list(function.getInputs(), each)}, {"results", list(function.getResults(), each)}});
  }

  Json json_of(mlir::Attribute attribute) {
    if (auto flag = dyn_cast<mlir::BoolAttr>(attribute)) return flag.getValue();
    if (llvm::isa<mlir::UnitAttr>(attribute)) return true;
    if (auto integer = dyn_cast<mlir::IntegerAttr>(attribute)) return integer_json(integer);
    if (auto number = dyn_cast<mlir::FloatAttr>(attribute)) return float_json(number.getValueAsDouble());
    if (auto text = dyn_cast<mlir::StringAttr>(attribute)) return valid_text(text.getValue());
    if (auto symbol = dyn_cast<mlir::SymbolRefAttr>(attribute)) return valid_text(symbol.getLeafReference());
    if (auto type = dyn_cast<mlir::TypeAttr>(attribute)) return type_json(type.getValue());
    if (auto map = dyn_cast<mlir::AffineMapAttr>(attribute)) return map_json(map.getValue());
    if (llvm::isa<mlir::DictionaryAttr>(attribute)) return dictionary({});
    if (auto array = dyn_cast<mlir::ArrayAttr>(attribute)) {
      return list(array, [&](mlir::Attribute item) { return json_of(item); });
    }
    if (auto encoding = dyn_cast<sparse::SparseTensorEncodingAttr>(attribute)) return encoding_json(encoding);
    if (auto elements = elements_json(attribute)) return *std::move(elements);
    for (const auto convert :
         {dense_array_json<std::int64_t>, dense_array_json<std::int32_t>, dense_array_json<float>}) {
      if (auto items = convert(attribute)) return *std::move(items);
    }
    return valid_text(expand_aliases(text_of(attribute)));
  }

  Json encoding_json(sparse::SparseTensorEncodingAttr encoding) {
    Object entries{{"text", text_of(encoding)},
                   {"levels", list(encoding.getLvlTypes(), level_json)},
                   {"slices", list(encoding.getDimSlices(), slice_json)},
                   {"pos_width", encoding.getPosWidth()},
                   {"crd_width", encoding.getCrdWidth()}};
    if (encoding.getDimToLvl()) entries["dim_to_lvl"] = map_json(encoding.getDimToLvl());
    if (encoding.getLvlToDim()) entries["lvl_to_dim"] = map_json(encoding.getLvlToDim());
    if (encoding.getExplicitVal()) entries["explicit_value"] = json_of(encoding.getExplicitVal());
    if (encoding.getImplicitVal()) entries["implicit_value"] = json_of(encoding.getImplicitVal());
    return dictionary(std::move(entries));
  }

  // Little-endian, a bool to a byte. A splat has one element's bytes, and an elided resource none.
  std::optional<Json> elements_json(mlir::Attribute attribute) {
    if (auto listed = dyn_cast<mlir::SparseElementsAttr>(attribute)) {
      return dictionary(Object{{"type", type_json(listed.getType())},
                               {"indices", json_of(listed.getIndices())},
                               {"values", json_of(listed.getValues())}});
    }
    const std::size_t offset = data_.size();
    if (auto resource = dyn_cast<mlir::DenseResourceElementsAttr>(attribute)) {
      const mlir::AsmResourceBlob* blob = resource.getRawHandle().getBlob();
      if (blob) data_.append(blob->getData().data(), blob->getData().size());
    } else if (auto dense = dyn_cast<mlir::DenseIntOrFPElementsAttr>(attribute)) {
      append_dense(dense);
    } else {
      return std::nullopt;
    }
    return Object{{"elements", type_index(llvm::cast<mlir::TypedAttr>(attribute).getType())},
                  {"offset", offset},
                  {"bytes", data_.size() - offset}};
  }

  void append_dense(mlir::DenseElementsAttr dense) {
    if (!dense.getElementType().isInteger(1)) {
      data_.append(dense.getRawData().data(), dense.getRawData().size());
    } else if (dense.isSplat()) {
      data_.push_back(dense.getSplatValue<bool>() ? 1 : 0);
    } else {
      for (const bool value : dense.getValues<bool>()) data_.push_back(value ? 1 : 0);
    }
  }

  // The parser leaves the text of an opaque attribute as it is, aliases included.
  std::string expand_aliases(llvm::StringRef text) const {
    std::string expanded;
    while (!text.empty()) {
      const llvm::StringRef before = text.take_until([](char letter) { return letter == '#'; });
      expanded += before;
      if (before.size() == text.size()) break;
      text = text.drop_front(before.size() + 1);
      const llvm::StringRef name =
          text.take_while([](char letter) { return llvm::isAlnum(letter) || letter == '_' || letter == '.'; });
      const auto alias = aliases_.find(name);
      expanded += alias == aliases_.end() ? "#" + name.str() : alias->second;
      text = text.drop_front(name.size());
    }
    return expanded;
  }

  llvm::json::OStream& json_;
  SourceFacts facts_;
  llvm::StringMap<std::string> aliases_;
  llvm::DenseMap<mlir::Value, std::int64_t> ids_;
  llvm::DenseMap<mlir::Type, std::int64_t> type_indices_;
  std::vector<Json> types_;
  std::string data_;
};

Dumper::Dumper(llvm::json::OStream& json) : writer_(std::make_unique<Writer>(json)) {}
Dumper::~Dumper() = default;
void Dumper::begin_section(SourceFacts facts) { writer_->begin_section(std::move(facts)); }
void Dumper::write_op(mlir::Operation* op) { writer_->write_op(op); }
void Dumper::write_types() { writer_->write_types(); }
const std::string& Dumper::data() const { return writer_->data(); }

}  // namespace tilesim::mlir_tool
