// A descriptor's kernel steps.
#include <strings.h>

#include <algorithm>
#include <bit>
#include <set>

#include "models/interface/spelling.hpp"
#include "sim/readers/descriptor_fields.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kLargestBuffer = INT32_MAX;

std::uint32_t read_word(const Field& field) {
  if (field.as_integer()) return static_cast<std::uint32_t>(field.integer(INT32_MIN, UINT32_MAX));
  if (const auto number = field.as_number()) return std::bit_cast<std::uint32_t>(static_cast<float>(*number));
  if (const auto flag = field.as_flag()) return *flag;
  throw field.mismatch("numbers, or symbols such as {address: x} and {noc_x: [0, 0]}");
}

Argument read_argument(const Field& field) {
  if (!field.is_map()) return read_word(field);
  field.allow_only({"address", "accessor", "pages", "noc_x", "noc_y"});
  if (field.entries().size() != 1) throw field.mismatch("one symbol in each pair of braces");
  const Field& symbol = field.entries()[0];
  using enum Argument::Kind;
  if (symbol.key().starts_with("noc_")) return {symbol.key() == "noc_x" ? NocX : NocY, read_core(symbol)};
  return {symbol.key() == "address" ? Address : symbol.key() == "accessor" ? Accessor : Pages, symbol.text()};
}

Arguments read_arguments(const Field* field) {
  Arguments arguments;
  for (const Field& item : items_of(field)) arguments.push_back(read_argument(item));
  return arguments;
}

// A map, or as in ProgramDescriptor a list of [name, value] pairs.
std::vector<Field> read_pairs(const Field* field) {
  if (!field || !field->is_list()) return field ? field->entries() : std::vector<Field>{};
  std::vector<Field> pairs;
  for (const Field& pair : field->items()) {
    if (!pair.is_list() || pair.items().size() != 2) throw pair.mismatch("a map of names and values");
    pairs.push_back(pair.items()[1].with_key(pair.items()[0].text()));
  }
  return pairs;
}

std::uint32_t read_unpack_to_dest(const Field& field) {
  std::uint32_t buffers = 0;
  const std::vector<Field>& modes = field.is_list() ? field.items() : field.entries();
  for (std::size_t i = 0; i < modes.size(); ++i) {
    const std::string& key = modes[i].key();
    const std::size_t index = field.is_list() ? i : std::strtoul(key.c_str(), nullptr, 10);
    if (index >= abi::kCircularBuffers || (field.is_map() && key != std::to_string(index))) {
      throw modes[i].error("unpack_to_dest_mode names CB '{}'; give a buffer index from 0 to {}", key,
                           abi::kCircularBuffers - 1);
    }
    if (modes[i].with_key(field.key()).choice({"default", "fp32", "UnpackToDestFp32"}) != 0) buffers |= 1U << index;
  }
  return buffers;
}

void read_compute_config(const Field& field, ComputeConfig& config) {
  // packer_l1_acc is accepted for likeness with op steps; a kernel turns it on itself, with pack_reconfig_l1_acc.
  field.allow_only({"type", "math_fidelity", "fp32_dest_acc_en", "packer_l1_acc", "math_approx_mode",
                    "bfp8_pack_precise", "dst_full_sync_en", "unpack_to_dest_mode"});
  const auto flag = [&](const char* key) { return field.find(key) && field.at(key).flag(); };
  if (const Field* fidelity = field.find("math_fidelity")) config.math_fidelity = read_fidelity(*fidelity);
  if (const Field* modes = field.find("unpack_to_dest_mode")) config.unpack_to_dest = read_unpack_to_dest(*modes);
  config.fp32_dest_acc_en = flag("fp32_dest_acc_en");
  config.math_approx_mode = flag("math_approx_mode");
  config.bfp8_pack_precise = flag("bfp8_pack_precise");
  config.dst_full_sync_en = flag("dst_full_sync_en");
}

// The first two choices are 0 and 1, and the rest are other names for them in turn.
int read_one_of_two(const Field& field, const std::vector<std::string>& choices) {
  return static_cast<int>(field.choice(choices) % 2);
}

void read_kernel_config(const Field& field, KernelSpec& kernel) {
  const Field& type = field.at("type");
  if (strcasecmp(type.text().c_str(), "ethernet") == 0)
    throw not_modelled("Ethernet kernels are not modelled").at(type.where());
  kernel.type = static_cast<KernelType>(type.choice({"reader", "writer", "compute"}));
  if (kernel.type == KernelType::Compute) return read_compute_config(field, kernel.compute);
  field.allow_only({"type", "processor", "noc", "noc_mode"});
  if (const Field* processor = field.find("processor")) {
    kernel.processor = static_cast<Processor>(
        read_one_of_two(*processor, {"RISCV_0", "RISCV_1", "0", "1", "BRISC", "NCRISC", "riscv0", "riscv1"}));
  }
  if (const Field* noc = field.find("noc")) {
    kernel.noc =
        read_one_of_two(*noc, {"0", "1", "NOC_0", "NOC_1", "NOC0", "NOC1", "RISCV_0_default", "RISCV_1_default"});
  }
  if (const Field* mode = field.find("noc_mode")) {
    kernel.dynamic_noc =
        read_one_of_two(*mode, {"dedicated", "dynamic", "DM_DEDICATED_NOC", "DM_DYNAMIC_NOC", "0", "1"}) == 1;
  }
}

void read_runtime_args(const Field* field, KernelSpec& kernel) {
  for (const Field& item : items_of(field)) {
    if (!item.is_map()) throw item.mismatch("a list of {core: [x, y], args: [...]}");
    item.allow_only({"core", "args"});
    const Coord core = read_core(item.at("core"));
    const auto holds_core = [&](const CoreRange& range) {
      return core.x >= range.first.x && core.x <= range.last.x && core.y >= range.first.y && core.y <= range.last.y;
    };
    if (std::ranges::none_of(kernel.cores, holds_core)) {
      throw item.error("runtime_args names core [{}, {}], which is not in the kernel's core_ranges", core.x, core.y);
    }
    if (!kernel.runtime_args.emplace(core, read_arguments(item.find("args"))).second) {
      throw item.error("runtime_args names core [{}, {}] twice; keep one", core.x, core.y);
    }
  }
}

std::string checked_identifier(const Field& field, const std::string& name) {
  if (!is_identifier(name)) throw field.error("'{}' cannot be a name in a kernel; use letters, digits and _", name);
  return name;
}

// After the arguments.
void read_bindings(const Field& field, KernelSpec& kernel) {
  KernelBindings& bindings = kernel.bindings;
  for (const Field& pair : read_pairs(field.find("dfb_bindings")))
    bindings.buffers[checked_identifier(pair, pair.key())] = pair.integer(0, abi::kCircularBuffers - 1);
  for (const Field& pair : read_pairs(field.find("semaphore_bindings")))
    bindings.semaphores[checked_identifier(pair, pair.key())] = pair.integer(0, abi::kSemaphores - 1);
  for (const Field& pair : read_pairs(field.find("tensor_bindings")))
    bindings.tensors[checked_identifier(pair, pair.key())] = pair.text();
  std::set<std::string> taken;
  for (const auto& [key, names] : {std::pair{"runtime_arg_names", &bindings.runtime_args},
                                   std::pair{"common_runtime_arg_names", &bindings.common_runtime_args}}) {
    for (const Field& item : items_of(field.find(key))) {
      const std::string& name = names->emplace_back(checked_identifier(item, item.text()));
      if (!taken.insert(name).second || kernel.named_compile_time_args.contains(name))
        throw item.error("two arguments are named '{}'; rename one", name);
    }
  }
  if (bindings.common_runtime_args.size() > kernel.common_runtime_args.size()) {
    throw field.at("common_runtime_arg_names")
        .error("'{}' has no value; add one to common_runtime_args",
               bindings.common_runtime_args[kernel.common_runtime_args.size()]);
  }
}

KernelSpec read_kernel(const Field& field) {
  field.allow_only({"kernel_source", "config", "core_ranges", "compile_time_args", "named_compile_time_args", "defines",
                    "include_paths", "runtime_args", "common_runtime_args", "runtime_arg_names",
                    "common_runtime_arg_names", "dfb_bindings", "semaphore_bindings", "tensor_bindings"});
  KernelSpec kernel{.source = read_path(field.at("kernel_source")),
                    .cores = read_core_ranges(field.at("core_ranges")),
                    .where = field.where()};
  read_kernel_config(field.at("config"), kernel);
  kernel.compile_time_args = read_arguments(field.find("compile_time_args"));
  kernel.common_runtime_args = read_arguments(field.find("common_runtime_args"));
  read_runtime_args(field.find("runtime_args"), kernel);
  for (const Field& pair : read_pairs(field.find("named_compile_time_args")))
    kernel.named_compile_time_args[pair.key()] = read_argument(pair);
  for (const Field& pair : read_pairs(field.find("defines")))
    kernel.defines[pair.key()] = pair.kind() == Field::Kind::Null ? "" : pair.text();
  for (const Field& path : items_of(field.find("include_paths"))) kernel.include_paths.push_back(read_path(path));
  read_bindings(field, kernel);
  return kernel;
}

// By the vendor's name for the format, or else the one that carries the dtype of that name.
DataFormat read_data_format(const Field& field) {
  const std::string name = field.text().substr(field.text().find_last_of(".:") + 1);
  for (const auto& [known, format] : kDataFormatNames) {
    // The vendor's Bfp8 and Bfp4 are not the dtypes bfp8 and bfp4, which it calls Bfp8_b and Bfp4_b.
    if (name == known) return format;
  }
  const DType dtype = read_dtype(field);
  if (dtype == DType::F16) return DataFormat::Float16;
  return dtype == DType::I8 ? DataFormat::Int8 : carrier_format(dtype);
}

CbSpec read_cb(const Field& field) {
  field.allow_only({"total_size", "core_ranges", "format_descriptors", "buffer"});
  CbSpec cb{field.at("total_size").integer(1, kLargestBuffer), read_core_ranges(field.at("core_ranges"))};
  cb.where = field.where();
  if (const Field* buffer = field.find("buffer")) cb.buffer = buffer->text();
  for (const Field& format : field.at("format_descriptors").items()) {
    if (format.find("tile")) throw not_modelled("'tile': tiles other than 32x32 are not modelled").at(format.where());
    format.allow_only({"buffer_index", "data_format", "page_size"});
    cb.formats.push_back({static_cast<std::uint32_t>(format.at("buffer_index").integer(0, abi::kCircularBuffers - 1)),
                          read_data_format(format.at("data_format")),
                          format.at("page_size").integer(1, kLargestBuffer)});
  }
  return cb;
}

SemaphoreSpec read_semaphore(const Field& field, std::size_t position) {
  field.allow_only({"id", "core_ranges", "initial_value"});
  if (!field.find("id") && position >= abi::kSemaphores)
    throw field.error("a core has only {} semaphores", abi::kSemaphores);
  const std::size_t id = field.find("id") ? field.at("id").integer(0, abi::kSemaphores - 1) : position;
  const Field* initial = field.find("initial_value");
  return {static_cast<std::uint32_t>(id), read_core_ranges(field.at("core_ranges")), initial ? read_word(*initial) : 0};
}

}  // namespace

KernelProgram read_kernel_step(const Field& step) {
  step.allow_only({"name", "kernels", "cbs", "semaphores", "check"});
  KernelProgram program{step.find("name") ? step.at("name").text() : "kernels"};
  if (const Field* check = step.find("check")) program.check = check->flag();
  for (const Field& kernel : step.at("kernels").items()) program.kernels.push_back(read_kernel(kernel));
  if (program.kernels.empty()) throw step.at("kernels").mismatch("a list of at least one kernel");
  for (const Field& cb : items_of(step.find("cbs"))) program.cbs.push_back(read_cb(cb));
  for (const Field& semaphore : items_of(step.find("semaphores")))
    program.semaphores.push_back(read_semaphore(semaphore, program.semaphores.size()));
  return program;
}

}  // namespace tilesim
