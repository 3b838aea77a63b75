#include "sim/readers/descriptor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/interface/spelling.hpp"
#include "sim/readers/data_file.hpp"
#include "sim/readers/descriptor_fields.hpp"
#include "sim/readers/sparse_types.hpp"

namespace tilesim {
namespace {

constexpr int kFormatVersion = 1;

void flatten(const Field& field, Attributes::Integers& integers) {
  if (field.is_scalar()) return integers.push_back(field.integer());
  for (const Field& item : field.items()) flatten(item, integers);
}

void read_attribute(const std::string& key, const Field& field, Attributes& attributes) {
  attributes.locate(key, field.where());
  if (field.is_map()) {
    for (const Field& entry : field.entries()) read_attribute(key + "." + entry.key(), entry, attributes);
  } else if (field.is_list()) {
    Attributes::Integers integers;
    flatten(field, integers);
    attributes.set(key, std::move(integers));
  } else if (const auto whole = field.as_integer()) {
    attributes.set(key, *whole);
  } else if (const auto number = field.as_number()) {
    attributes.set(key, *number);
  } else if (const auto flag = field.as_flag()) {
    attributes.set(key, *flag);
  } else if (field.is_scalar()) {
    attributes.set(key, field.text());
  }
}

ComputeOptions read_compute_options(const Field& field) {
  field.allow_only({"math_fidelity", "fp32_dest_acc_en", "packer_l1_acc", "math_approx_mode", "bfp8_pack_precise"});
  const auto flag = [&](const char* key) {
    return field.find(key) ? std::optional(field.at(key).flag()) : std::nullopt;
  };
  const Field* fidelity = field.find("math_fidelity");
  return {fidelity ? std::optional(read_fidelity(*fidelity)) : std::nullopt, flag("fp32_dest_acc_en"),
          flag("packer_l1_acc"), flag("math_approx_mode"), flag("bfp8_pack_precise")};
}

void refuse_misspelt_keys(const Field& map, const std::vector<std::string>& known) {
  for (const Field& entry : map.entries()) {
    try {
      refuse_misspelt_key(entry.key(), known);
    } catch (const Error& error) {
      throw error.at(entry.where());
    }
  }
}

// Every key but the op's own and `others` is an attribute, which the op checks.
Op read_op(const Field& field, std::vector<std::string> others) {
  Op op{lower_case(field.at("op").text())};
  if (op.name.starts_with("ttnn.")) op.name.erase(0, std::string_view("ttnn.").size());
  if (const Field* inputs = field.find("inputs")) {
    for (const Field& input : inputs->is_scalar() ? std::vector{*inputs} : inputs->items())
      op.inputs.push_back(input.text());
  }
  if (const Field* compute = field.find("compute")) op.compute = read_compute_options(*compute);
  others.insert(others.end(), {"op", "inputs", "compute"});
  refuse_misspelt_keys(field, others);
  for (const Field& entry : field.entries()) {
    if (std::ranges::count(others, entry.key()) == 0) read_attribute(entry.key(), entry, op.attributes);
  }
  return op;
}

Step read_step(const Field& field) {
  if (field.find("kernels")) return {read_kernel_step(field), field.where()};
  if (!field.find("op")) {
    refuse_misspelt_keys(field, {"op", "kernels"});
    throw field.error(
        "a step needs an 'op', or a list of 'kernels'{}",
        field.entries().empty() ? "" : fmt::format("; this one starts with '{}'", field.entries()[0].key()));
  }
  Op op = read_op(field, {"output"});
  op.output = field.at("output").text();
  return {std::move(op), field.where()};
}

void read_limits(const Field& field, Expectation& expect) {
  const auto limit = [&](const char* key, double lowest, double highest, std::optional<double>& value) {
    if (const Field* given = field.find(key)) {
      value = given->number();
      if (!(*value >= lowest && *value <= highest))
        throw given->mismatch(fmt::format("from {} to {}", lowest, highest));
    }
  };
  limit("atol", 0, HUGE_VAL, expect.atol);
  limit("pcc", -1, 1, expect.pcc);
}

Expectation read_expectation(const Field& field) {
  if (field.is_scalar()) return {read_path(field)};
  Expectation expect;
  read_limits(field, expect);
  if (field.find("op")) {
    expect.op = read_op(field, {"atol", "pcc"});
  } else {
    field.allow_only({"file", "op", "atol", "pcc"});
    expect.file = read_path(field.at("file"));
  }
  return expect;
}

Shape read_shape(const Field& field) try {
  Shape shape;
  for (const Field& size : field.items()) shape.push_back(size.integer(1, kMaxElements));
  element_count(shape);
  return shape;
} catch (const Error& error) {
  throw error.at(field.where());
}

void read_sharding(const Field& field, TensorSpec& spec) {
  for (const Field& entry : field.entries()) {
    if (entry.key().starts_with("shard_") && !spec.is_sharded()) {
      throw entry.error("'{}' needs a sharded memory, such as 'memory: l1_height_sharded'", entry.key());
    }
  }
  ShardRequest& shard = spec.shard;
  if (const Field* cores = field.find("shard_cores"); cores && cores->is_scalar()) {
    shard.most_cores = cores->integer(1, INT32_MAX);
  } else if (cores) {
    shard.cores = read_core_ranges(*cores);
  }
  if (const Field* shape = field.find("shard_shape")) {
    const Shape sizes = read_shape(*shape);
    if (sizes.size() != 2) throw shape->mismatch("[rows, columns]");
    shard.shape = {sizes[0], sizes[1]};
  }
  if (const Field* orientation = field.find("shard_orientation")) {
    shard.column_major = orientation->choice({"row_major", "col_major", "column_major"}) != 0;
  }
}

void read_placement(const Field& field, TensorDeclaration& tensor) {
  if (const Field* padding = field.find("padding")) {
    if (!field.find("file")) throw padding->error("'padding' is for a tensor that has a 'file'");
    tensor.padding = static_cast<Padding>(padding->choice({"poison", "zero"}));
  }
  if (const Field* address = field.find("address")) tensor.address = address->integer(0, UINT32_MAX);
  const Field* base = field.find("view_of");
  if (!base) return;
  tensor.view_of = base->text();
  for (const char* key : {"file", "fill", "address"}) {
    if (field.find(key)) throw base->error("a view has no '{}' of its own; give that to '{}'", key, base->text());
  }
}

TensorDeclaration read_tensor_declaration(const Field& field) {
  field.allow_only({"shape", "dtype", "layout", "memory", "shard_cores", "shard_shape", "shard_orientation",
                    "page_size", "collapsed", "file", "fill", "expect", "atol", "pcc", "padding", "view_of", "address",
                    "encoding", "density"});
  TensorDeclaration tensor{.name = field.key(),
                           .has_shape = field.find("shape") != nullptr,
                           .has_dtype = field.find("dtype") != nullptr,
                           .where = field.where()};
  TensorSpec& spec = tensor.spec;
  if (tensor.has_shape) spec.shape = read_shape(field.at("shape"));
  if (tensor.has_dtype) spec.dtype = read_dtype(field.at("dtype"));
  if (const Field* layout = field.find("layout"))
    spec.layout = static_cast<Layout>(layout->choice({kLayoutNames.begin(), kLayoutNames.end()}));
  if (const Field* memory = field.find("memory"))
    spec.memory = static_cast<Memory>(memory->choice({kMemoryNames.begin(), kMemoryNames.end()}));
  if (const Field* page_size = field.find("page_size")) spec.page_size = page_size->integer(1, INT32_MAX);
  if (const Field* collapsed = field.find("collapsed")) spec.collapsed = collapsed->flag();
  read_sharding(field, spec);
  read_placement(field, tensor);

  if (const Field* file = field.find("file")) tensor.file = read_path(*file);
  if (const Field* fill = field.find("fill")) {
    if (!tensor.file.empty()) throw fill->error("tensor '{}' has both 'file' and 'fill'; keep one", tensor.name);
    tensor.fill = fill->as_integer() ? Scalar(fill->integer())
                  : fill->as_flag()  ? Scalar(std::int64_t{fill->flag()})
                                     : Scalar(fill->number());
  }
  if (const Field* density = field.find("density")) {
    tensor.density = density->number();
    if (!(*tensor.density >= 0 && *tensor.density <= 1)) throw density->mismatch("from 0 to 1");
    if (tensor.has_data())
      throw density->error("tensor '{}' has data, and 'density' is for seeded data; keep one", tensor.name);
  }
  if (const Field* expect = field.find("expect")) {
    read_limits(field, tensor.expect.emplace(read_expectation(*expect)));
  } else if (field.find("atol") || field.find("pcc")) {
    throw field.error("tensor '{}' has 'atol' or 'pcc' but no 'expect' for them to apply to", tensor.name);
  }
  return tensor;
}

// Its levels need the tensor's shape, which its file may have to give.
void read_encoding(const Field& field, const ReadOptions& options, TensorDeclaration& tensor) try {
  if (field.kind() == Field::Kind::Null)
    throw bad_input("'encoding' is empty; put it in quotes, since '#' starts a comment in YAML");
  if (!tensor.view_of.empty() || tensor.address)
    throw bad_input("a tensor with an 'encoding' has no 'view_of' or 'address'");
  const std::string& file = options.inputs.contains(tensor.name) ? options.inputs.at(tensor.name) : tensor.file;
  if (!tensor.has_shape && file.empty()) {
    throw not_modelled(
        "tensor '{}' has an 'encoding' but no 'shape' or 'file'; an input needs one, and a sparse output is not "
        "modelled",
        tensor.name);
  }
  if (!std::exchange(tensor.has_shape, true)) tensor.spec.shape = read_data_shape(file);
  apply_encoding(field.text(), options.bindings, tensor.spec);
} catch (const Error& error) {
  throw error.at(field.where());
}

void read_tensors(const Field& tensors, ReadOptions options, Program& program) {
  std::vector<std::pair<const Field*, std::size_t>> encodings;
  std::string texts;
  for (const Field& tensor : tensors.entries()) {
    for (const Field& entry : tensor.entries()) {
      if (entry.key() != "encoding") continue;
      encodings.emplace_back(&entry, program.tensors.size());
      if (entry.is_scalar()) texts += entry.text();
    }
    program.tensors.push_back(read_tensor_declaration(tensor));
  }
  options.bindings = canonical_bindings(options.bindings, texts);
  for (const auto& [field, tensor] : encodings) read_encoding(*field, options, program.tensors[tensor]);
}

}  // namespace

Program read_descriptor(const std::string& path, const ReadOptions& options) {
  Field file = Field::load_file(path);
  for (const auto& [key, value] : options.overrides) file.assign(key, Field::parse(value, "--vary"));
  file.allow_only({"version", "tensors", "steps"});
  if (const Field* version = file.find("version")) version->integer(1, kFormatVersion);

  Program program{.where = {path}};
  if (const Field* tensors = file.find("tensors")) read_tensors(*tensors, options, program);
  for (const Field& step : file.at("steps").items()) program.steps.push_back(read_step(step));
  if (program.steps.empty()) throw file.at("steps").mismatch("a list of at least one step");
  return program;
}

}  // namespace tilesim
