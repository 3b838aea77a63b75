#include "sim/explore/program_writer.hpp"

#include <yaml-cpp/emitter.h>

namespace tilesim {
namespace {

using YAML::BeginMap;
using YAML::BeginSeq;
using YAML::EndMap;
using YAML::EndSeq;
using YAML::Flow;

constexpr int kFormatVersion = 1;

class DescriptorWriter {
 public:
  std::string text(const Program& program) {
    out_ << BeginMap;
    entry("version", kFormatVersion);
    out_ << "tensors" << BeginMap;
    for (const TensorDeclaration& tensor : program.tensors) write(tensor);
    out_ << EndMap << "steps" << BeginSeq;
    for (const Step& step : program.steps) write(std::get<KernelProgram>(step.work));
    out_ << EndSeq << EndMap;
    return std::string(out_.c_str()) + "\n";
  }

 private:
  template <class T>
  void entry(const std::string& key, const T& value) {
    out_ << key;
    write(value);
  }
  template <class T>
  void entry_unless_empty(const char* key, const T& value) {
    if (!value.empty()) entry(key, value);
  }
  template <class T>
  void block_list(const char* key, const std::vector<T>& items) {
    if (items.empty()) return;
    out_ << key << BeginSeq;
    for (const T& item : items) write(item);
    out_ << EndSeq;
  }

  template <class T>
  void write(const T& value) {
    out_ << value;
  }
  template <class T>
  void write(const std::vector<T>& items) {
    out_ << Flow << BeginSeq;
    for (const T& item : items) write(item);
    out_ << EndSeq;
  }
  template <class T>
  void write(const std::map<std::string, T>& entries) {
    out_ << Flow << BeginMap;
    for (const auto& [key, value] : entries) entry(key, value);
    out_ << EndMap;
  }
  void write(const Coord& core) { write(std::vector{core.x, core.y}); }
  void write(const CoreRange& range) { write(std::vector{range.first.x, range.first.y, range.last.x, range.last.y}); }

  void write(const Argument& argument) {
    constexpr std::array kSymbols{"", "address", "accessor", "pages", "noc_x", "noc_y"};
    if (argument.kind == Argument::Kind::Word) return write(argument.word);
    const char* symbol = kSymbols.at(static_cast<std::size_t>(argument.kind));
    out_ << Flow << BeginMap;
    argument.tensor.empty() ? entry(symbol, argument.core) : entry(symbol, argument.tensor);
    out_ << EndMap;
  }

  void write_sharding(const ShardRequest& shard) {
    entry_unless_empty("shard_cores", shard.cores);
    if (shard.cores.empty() && shard.most_cores > 0) entry("shard_cores", shard.most_cores);
    if (shard.shape) entry("shard_shape", Shape(shard.shape->begin(), shard.shape->end()));
    if (shard.column_major) entry("shard_orientation", "col_major");
  }

  void write(const TensorDeclaration& tensor) {
    const TensorSpec& spec = tensor.spec;
    out_ << tensor.name << Flow << BeginMap;
    entry("shape", spec.shape);
    entry("dtype", std::string(name_of(spec.dtype)));
    entry("layout", name_of(spec.layout));
    entry("memory", name_of(spec.memory));
    if (spec.is_sharded()) write_sharding(spec.shard);
    if (spec.page_size != 0) entry("page_size", spec.page_size);
    if (spec.collapsed) entry("collapsed", true);
    if (tensor.address) entry("address", fmt::format("{:#x}", *tensor.address));
    entry_unless_empty("view_of", tensor.view_of);
    entry_unless_empty("file", tensor.file);
    if (tensor.padding == Padding::Zero) entry("padding", "zero");
    if (tensor.expect) entry("expect", tensor.expect->file);
    out_ << EndMap;
  }

  void write_compute_config(const ComputeConfig& config) {
    entry("math_fidelity", name_of(config.math_fidelity));
    entry("fp32_dest_acc_en", config.fp32_dest_acc_en);
    if (config.dst_full_sync_en) entry("dst_full_sync_en", true);
    if (config.bfp8_pack_precise) entry("bfp8_pack_precise", true);
    if (config.math_approx_mode) entry("math_approx_mode", true);
    std::map<std::string, std::string> modes;
    for (std::uint32_t cb = 0; cb < abi::kCircularBuffers; ++cb) {
      if ((config.unpack_to_dest >> cb & 1) != 0) modes[std::to_string(cb)] = "fp32";
    }
    entry_unless_empty("unpack_to_dest_mode", modes);
  }

  void write_config(const KernelSpec& kernel) {
    constexpr std::array kTypes{"reader", "writer", "compute"};
    out_ << "config" << Flow << BeginMap;
    entry("type", kTypes.at(static_cast<std::size_t>(kernel.type)));
    if (kernel.type == KernelType::Compute) {
      write_compute_config(kernel.compute);
    } else {
      if (kernel.processor) entry("processor", fmt::format("RISCV_{}", static_cast<int>(*kernel.processor)));
      if (kernel.noc) entry("noc", *kernel.noc);
      if (kernel.dynamic_noc) entry("noc_mode", "dynamic");
    }
    out_ << EndMap;
  }

  void write_runtime_args(const KernelSpec& kernel) {
    out_ << "runtime_args" << BeginSeq;
    for (const auto& [core, arguments] : kernel.runtime_args) {
      out_ << Flow << BeginMap;
      entry("core", core);
      entry("args", arguments);
      out_ << EndMap;
    }
    out_ << EndSeq;
  }

  void write(const KernelSpec& kernel) {
    out_ << BeginMap;
    entry("kernel_source", kernel.source);
    entry_unless_empty("include_paths", kernel.include_paths);
    write_config(kernel);
    entry("core_ranges", kernel.cores);
    entry_unless_empty("defines", kernel.defines);
    entry_unless_empty("compile_time_args", kernel.compile_time_args);
    entry_unless_empty("named_compile_time_args", kernel.named_compile_time_args);
    entry_unless_empty("dfb_bindings", kernel.bindings.buffers);
    entry_unless_empty("semaphore_bindings", kernel.bindings.semaphores);
    entry_unless_empty("tensor_bindings", kernel.bindings.tensors);
    entry_unless_empty("runtime_arg_names", kernel.bindings.runtime_args);
    entry_unless_empty("common_runtime_arg_names", kernel.bindings.common_runtime_args);
    entry_unless_empty("common_runtime_args", kernel.common_runtime_args);
    if (!kernel.runtime_args.empty()) write_runtime_args(kernel);
    out_ << EndMap;
  }

  void write(const CbFormat& format) {
    out_ << Flow << BeginMap;
    entry("buffer_index", format.index);
    entry("data_format", name_of(format.format));
    entry("page_size", format.page_size);
    out_ << EndMap;
  }

  void write(const CbSpec& cb) {
    out_ << BeginMap;
    entry("total_size", cb.total_size);
    entry("core_ranges", cb.cores);
    entry("format_descriptors", cb.formats);
    entry_unless_empty("buffer", cb.buffer);
    out_ << EndMap;
  }

  void write(const SemaphoreSpec& semaphore) {
    out_ << Flow << BeginMap;
    entry("id", semaphore.id);
    entry("core_ranges", semaphore.cores);
    entry("initial_value", semaphore.initial_value);
    out_ << EndMap;
  }

  void write(const KernelProgram& program) {
    out_ << BeginMap;
    entry("name", program.name);
    if (!program.check) entry("check", false);
    block_list("kernels", program.kernels);
    block_list("cbs", program.cbs);
    block_list("semaphores", program.semaphores);
    out_ << EndMap;
  }

  YAML::Emitter out_;
};

}  // namespace

std::string descriptor_text(const Program& program) { return DescriptorWriter().text(program); }

}  // namespace tilesim
