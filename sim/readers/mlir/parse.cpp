// Runs tilesim-mlir, and reads its JSON into a File.
#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "models/interface/installation.hpp"
#include "models/interface/process.hpp"
#include "sim/readers/mlir/ir.hpp"
#include "sim/readers/mlir/unknown_op.hpp"

namespace tilesim::mlir {
namespace {

using Json = nlohmann::json;

// MLIR's parser calls itself for each bracket, until its stack is full.
void blame_deep_nesting(std::string_view text, const std::string& path) {
  constexpr int kSafeDepth = 256;
  int depth = 0, line = 1;
  for (const char letter : text) {
    line += letter == '\n';
    depth +=
        std::ranges::count(std::string_view("[{(<"), letter) - std::ranges::count(std::string_view("]})>"), letter);
    depth = std::max(depth, 0);
    if (depth > kSafeDepth) throw bad_input("brackets nest deeper than the limit of {}", kSafeDepth).at({path, line});
  }
}

// MLIR's parser dies of some slips, without saying where: that is the first line with which it dies too. 0 if none is.
int fatal_line(const std::string& tool, std::string_view text) {
  constexpr std::size_t kLargestSearched = 16 << 20;
  if (text.size() > kLargestSearched) return 0;
  std::vector<std::string_view> beginnings{""};
  while (beginnings.back().size() < text.size()) {
    beginnings.push_back(text.substr(0, std::min(text.find('\n', beginnings.back().size()), text.size() - 1) + 1));
  }
  const auto first =
      std::ranges::partition_point(beginnings, [&](auto lines) { return run_process({tool}, lines).succeeded; });
  return first == beginnings.end() ? 0 : static_cast<int>(first - beginnings.begin());
}

std::string run_parser(std::string_view text, const std::string& path) {
  const std::optional<std::string> tool = find_installed("tilesim-mlir");
  if (!tool) {
    throw bad_input(
        "parsing MLIR or a sparse encoding needs tilesim-mlir, which is not beside this program; install "
        "libmlir-22-dev and llvm-22-dev and "
        "build again, as tools/tilesim does")
        .at({path});
  }
  ProcessResult result = run_process({*tool}, text);
  if (result.succeeded) return std::move(result.output);
  blame_deep_nesting(text, path);
  const int line = fatal_line(*tool, text);
  throw bad_input("MLIR's parser stopped: {}{}", result.errors,
                  line > 0 ? "; check the op or the function that ends on this line" : "")
      .at({path, line});
}

class Loader {
 public:
  explicit Loader(File& file) : file_(file) {}

  void load() {
    const std::string_view dump = file_.dump;
    const std::size_t json_end = dump.find('\n');
    data_ = dump.substr(json_end + 1);
    const Json root = Json::parse(dump.substr(0, json_end));
    const Json& types = root.at("types");
    file_.types.resize(types.size());
    for (std::size_t i = 0; i < types.size(); ++i) file_.types[i] = type(types[i]);
    for (const Json& section : root.at("sections")) file_.sections.push_back({ops(section), error(section)});
  }

 private:
  const Type* type_at(const Json& index) const { return &file_.types.at(index.get<std::size_t>()); }

  Type type(const Json& json) const {
    const std::string kind = json.at("kind");
    Type type{.kind = kind == "tensor"   ? Type::Kind::Tensor
                      : kind == "memref" ? Type::Kind::MemRef
                      : kind == "scalar" ? Type::Kind::Scalar
                                         : Type::Kind::Other,
              .text = json.at("text"),
              .element = json.at("element")};
    if (type.kind == Type::Kind::Scalar) type.shape.emplace();
    if (json.contains("shape")) type.shape = json.at("shape").get<Shape>();
    if (json.contains("encoding")) type.encoding = attribute(json.at("encoding"));
    return type;
  }

  Attribute dictionary(const Json& json) const {
    Attribute::Dictionary entries;
    for (const auto& [name, value] : json.items()) entries.push_back({name, attribute(value)});
    return {std::move(entries)};
  }

  Attribute attribute(const Json& json) const {
    if (json.is_boolean()) return {json.get<bool>()};
    if (json.is_number()) return {json.get<std::int64_t>()};
    if (json.is_string()) return {json.get<std::string>()};
    if (json.is_array()) {
      Attribute::List items;
      for (const Json& item : json) items.push_back(attribute(item));
      return {std::move(items)};
    }
    if (json.contains("float")) return {std::bit_cast<double>(json.at("float").get<std::int64_t>())};
    if (json.contains("type")) return {type_at(json.at("type"))};
    if (json.contains("dictionary")) return dictionary(json.at("dictionary"));
    return {Elements{type_at(json.at("elements")), data_.substr(json.at("offset"), json.at("bytes"))}};
  }

  std::optional<Error> error(const Json& owner) const {
    if (!owner.contains("error")) return std::nullopt;
    const Json& json = owner.at("error");
    const std::string message = json.at("message");
    const SourceLine where{file_.path, json.at("line")};
    if (!json.at("unknown_op")) return Error(Status::BadInput, message, where);
    const std::size_t start = message.find("custom op '") + std::string_view("custom op '").size();
    const std::string name = message.substr(start, message.find('\'', start) - start);
    // A word without a dialect is no op at all.
    if (name.find('.') == std::string::npos) return Error(Status::BadInput, message, where);
    return unknown_op(name).at(where);
  }

  std::vector<Definition> definitions(const Json& json) const {
    std::vector<Definition> values;
    for (const Json& value : json) values.push_back({value.at(0), type_at(value.at(1))});
    return values;
  }

  std::vector<Operation> ops(const Json& owner) const {
    std::vector<Operation> ops;
    for (const Json& json : owner.at("ops")) {
      Operation& op = ops.emplace_back(Operation{.name = json.at("name"),
                                                 .line = json.at("line"),
                                                 .operands = json.at("operands").get<std::vector<ValueId>>(),
                                                 .results = definitions(json.at("results")),
                                                 .attributes = dictionary(json.at("attributes")),
                                                 .error = error(json)});
      for (const Json& region : json.at("regions")) {
        auto& blocks = op.regions.emplace_back();
        for (const Json& block : region) blocks.push_back({definitions(block.at("arguments")), this->ops(block)});
      }
    }
    return ops;
  }

  File& file_;
  std::string_view data_;
};

}  // namespace

std::unique_ptr<const File> parse(std::string_view text, const std::string& path) {
  return load_dump(run_parser(text, path), path);
}

std::unique_ptr<const File> load_dump(std::string dump, const std::string& path) {
  auto file = std::make_unique<File>();
  file->path = path;
  file->dump = std::move(dump);
  Loader(*file).load();
  return file;
}

}  // namespace tilesim::mlir
