#include "sim/report/perf_csv.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "models/interface/spelling.hpp"
#include "sim/report/json_values.hpp"

namespace tilesim {
namespace {

constexpr std::array kTensorColumns{"INPUT_0", "INPUT_1", "OUTPUT_0"};
using Tensors = std::array<Json, kTensorColumns.size()>;

// "max_pool2d" is MaxPool2d. The reader looks for Matmul and Conv2d anywhere in the name, and then expects their
// operands, so other launches keep those words in lower case.
std::string op_code(const std::string& name, bool is_product) {
  if (!is_product && (name.find("matmul") != std::string::npos || name.find("conv2d") != std::string::npos))
    return name;
  std::string code;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name[i] != '_') code += i == 0 || name[i - 1] == '_' ? upper_case({name[i]})[0] : name[i];
  }
  return code;
}

std::string vendor_dtype(const std::string& dtype) {
  static const std::map<std::string, std::string> kNames{
      {"bf16", "BFLOAT16"}, {"bfp8", "BFLOAT8_B"}, {"bfp4", "BFLOAT4_B"}, {"bool", "UINT8"}};
  if (kNames.contains(dtype)) return kNames.at(dtype);
  return (dtype[0] == 'f' ? "FLOAT" : dtype[0] == 'i' ? "INT" : "UINT") + dtype.substr(1);
}

// W, Z, Y and X: further leading dimensions fold into W.
Shape four_dimensions(const Json& tensor) {
  constexpr std::size_t kRank = 4;
  Shape shape = tensor["shape"];
  for (; shape.size() > kRank; shape.erase(shape.begin())) shape[1] *= shape[0];
  shape.insert(shape.begin(), kRank - shape.size(), 1);
  return shape;
}

void add_tensor(Json& row, const std::string& prefix, const Json& tensor) {
  const bool given = !tensor.is_null();
  for (std::size_t axis = 0; const char letter : {'W', 'Z', 'Y', 'X'}) {
    Json& cell = row[fmt::format("{}_{}_PAD[LOGICAL]", prefix, letter)];
    if (!given) continue;
    const std::int64_t size = four_dimensions(tensor)[axis++];
    const bool padded = letter >= 'X' && letter <= 'Y' && tensor["layout"] == "tile";
    cell = fmt::format("{}[{}]", padded ? round_up(size, abi::kTileSide) : size, size);
  }
  const std::string memory = given ? upper_case(tensor["memory"]) : "";
  row[prefix + "_LAYOUT"] = given ? upper_case(tensor["layout"]) : "";
  row[prefix + "_DATATYPE"] = given ? vendor_dtype(tensor["dtype"]) : "";
  row[prefix + "_MEMORY"] = given ? "DEV_0_" + memory + (memory.ends_with("SHARDED") ? "" : "_INTERLEAVED") : "";
}

// The profiler sees a convolution as the product of a table of pixels and a table of weights. Returns its window.
std::string flatten_convolution(Tensors& tensors, const Json& attributes) {
  const Shape weights = four_dimensions(tensors[1]);
  const std::string order = attributes.value("weight_layout", "fhwc");
  const auto size = [&](char axis) { return weights[std::min(upper_case(order).find(axis), weights.size() - 1)]; };
  for (Json* image : {&tensors.front(), &tensors.back()}) {
    const Shape shape = four_dimensions(*image);
    (*image)["shape"] = {shape[0] * shape[1] * shape[2], shape[3]};
  }
  tensors[1]["shape"] = {size('H') * size('W') * size('C'), size('F')};
  return fmt::format("window_hw=({};{}); ", size('H'), size('W'));
}

void undo_transposes(Tensors& tensors, const Json& attributes) {
  for (std::size_t i = 0; const char* key : {"transpose_a", "transpose_b"}) {
    Json& shape = tensors[i++]["shape"];
    const Json flag = attributes.value(key, Json());
    if ((flag == true || flag == 1) && shape.size() >= 2) std::swap(shape.back(), shape[shape.size() - 2]);
  }
}

Json item_of(const Json& list, std::size_t index) { return index < list.size() ? list[index] : Json(); }

class Rows {
 public:
  explicit Rows(const Json& config) : config_(config) {}

  Json header() const {
    Json names = Json::array();
    const Json blank = row("", "", Json{{"cores", 0}}, 0, {});
    for (const auto& [name, cell] : blank.items()) names.push_back(name);
    return names;
  }

  Json next(const Json& step, const Json& launch) {
    Tensors tensors{item_of(step["inputs"], 0), item_of(step["inputs"], 1), item_of(step["outputs"], 0)};
    const Json attributes = step.value("attributes", Json::object());
    const std::string name = launch["name"];
    const bool has_operands = step["engine"] != "kernels" && !tensors[1].is_null() && step.contains("multiply_adds");
    const bool is_conv = has_operands && name == "conv2d",
               is_matmul = has_operands && (name == "matmul" || name == "linear");
    std::string text = is_conv ? flatten_convolution(tensors, attributes) : "";
    if (is_matmul) undo_transposes(tensors, attributes);
    for (const auto& [key, value] : attributes.items()) text += fmt::format("{}={}; ", key, plain_text(value));
    const Json cells =
        row(op_code(is_matmul ? "matmul" : name, is_conv || is_matmul), text, step, launch["ns"], tensors);
    start_ns_ += launch["ns"].get<double>() + overhead_ns();
    ++calls_;
    return cells;
  }

 private:
  double overhead_ns() const { return config_["launch"]["overhead_ns"]; }

  Json row(const std::string& code, const std::string& attributes, const Json& step, double ns,
           const Tensors& tensors) const {
    const std::string grid = config_["compute_grid"];
    Json cells{{"OP CODE", code},
               {"OP TYPE", "tt_dnn_device"},
               {"GLOBAL CALL COUNT", calls_ + 1},
               {"DEVICE ID", 0},
               {"DEVICE ARCH", config_["arch"] == "wormhole" ? "wormhole_b0" : "blackhole"},
               {"ATTRIBUTES", attributes},
               {"MATH FIDELITY", step.value("math_fidelity", "HiFi4")},
               {"CORE COUNT", step["cores"]},
               {"AVAILABLE WORKER CORE COUNT", std::stoi(grid) * std::stoi(grid.substr(grid.find('x') + 1))},
               {"HOST START TS", std::llround(start_ns_)},
               {"OP TO OP LATENCY [ns]", calls_ == 0 ? 0 : std::llround(overhead_ns())},
               {"DEVICE KERNEL DURATION [ns]", std::max(1LL, std::llround(ns))}};
    // The reader needs a memory for every op, so one without inputs lends its output's.
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      add_tensor(cells, kTensorColumns[i], i == 0 && tensors[0].is_null() ? tensors.back() : tensors[i]);
    }
    return cells;
  }

  const Json& config_;
  int calls_ = 0;
  double start_ns_ = 0;
};

}  // namespace

std::string render_perf_csv(const Json& report) {
  Rows rows(report["config"]);
  std::string text = csv_line(rows.header());
  for (const Json& step : report["steps"]) {
    for (const Json& launch : step["launches"]) text += csv_line(rows.next(step, launch));
  }
  return text;
}

}  // namespace tilesim
