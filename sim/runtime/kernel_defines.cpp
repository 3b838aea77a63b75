#include "sim/runtime/kernel_defines.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>

#include "sim/runtime/kernel_bindings.hpp"
#include "sim/runtime/kernel_cache.hpp"
#include "sim/runtime/resources.hpp"

namespace tilesim {
namespace {

using Defines = std::map<std::string, std::string>;

bool mentions_any(std::string_view source, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return source.find(word) != std::string_view::npos; });
}

// The API is included ahead of the kernel, so its generation has to be known before the kernel's includes are seen.
bool is_written_for_0_59(std::string_view source) {
  return mentions_any(source, {"dataflow_api.h", "compute_kernel_api", "MAIN"}) &&
         !mentions_any(source, {"\"api/", "<api/", "compute_kernel_hw_startup(", "TensorAccessorArgs"});
}

// Such a copy must give the same code as the build did, and the build knew no buffer's format.
bool is_copy_of_builtin(const KernelSpec& spec, std::string_view source) {
  const std::filesystem::path folder = spec.type == KernelType::Compute ? "compute" : "dataflow";
  return source == read_binary_file(resource_folder() / ("kernels/builtin" / folder) /
                                    std::filesystem::path(spec.source).filename());
}

std::string word_list(const std::vector<std::uint32_t>& words) {
  std::string list;
  for (const std::uint32_t word : words) list += fmt::format("{}{}", list.empty() ? "" : ",", word);
  return list;
}

std::string named_arguments(const KernelRequest& request) {
  std::string list;
  for (const auto& [name, value] : request.named_compile_time_args) {
    list += "{\"";
    for (const unsigned char letter : name) list += fmt::format("\\{:03o}", letter);
    list += fmt::format("\",{}u}},", value);
  }
  return list;
}

std::string cb_formats(const KernelRequest& request) {
  std::vector<std::uint32_t> formats(abi::kCircularBuffers, static_cast<std::uint32_t>(DataFormat::Invalid));
  for (const auto& [index, format] : request.cb_formats) formats.at(index) = static_cast<std::uint32_t>(format);
  return word_list(formats);
}

Defines chip_defines(const ChipConfig& chip) {
  const auto alignment = static_cast<std::uint32_t>(chip.dram.read_alignment);
  return {{chip.arch == "blackhole" ? "ARCH_BLACKHOLE" : "ARCH_WORMHOLE", "1"},
          {"DRAM_ALIGNMENT", std::to_string(alignment)},
          {"LOG_BASE_2_OF_DRAM_ALIGNMENT", std::to_string(std::countr_zero(alignment))},
          {"NUM_DRAM_BANKS", std::to_string(chip.dram.banks)},
          {"NUM_L1_BANKS", std::to_string(chip.cores())},
          {"MEM_L1_SIZE", std::to_string(chip.l1.bytes)},
          {"NOC_WORD_BYTES", std::to_string(chip.noc.flit_bytes)},
          {"NOC_MAX_BURST_SIZE", std::to_string(chip.noc.max_packet_bytes)}};
}

void add_bindings(const KernelRequest& request, std::string_view source, Defines& defines) {
  const KernelBindings& bindings = request.spec->bindings;
  defines["TILESIM_BINDINGS"] = binding_declarations(request);
  defines["TILESIM_FIRST_VARARG"] = std::to_string(bindings.runtime_args.size());
  defines["TILESIM_FIRST_COMMON_VARARG"] =
      std::to_string(bindings.common_runtime_args.size() + bindings.tensors.size());
  const std::optional<std::string> entry = named_entry_call(source);
  if (entry) defines[kEntryCallMacro] = *entry;
  // Other kernels may have their own `args`, and get these names only if they include experimental/kernel_args.h.
  if (entry || bindings != KernelBindings{}) defines["TILESIM_HAS_BINDINGS"] = "1";
}

}  // namespace

Defines kernel_defines(const KernelRequest& request, std::string_view source, Processor processor,
                       const ChipConfig& chip) {
  const KernelSpec& spec = *request.spec;
  Defines defines = chip_defines(chip);
  defines["TILESIM_USER_KERNEL"] = "1";
  defines["TILESIM_PROCESSOR"] = std::to_string(static_cast<int>(processor));
  defines["KERNEL_COMPILE_TIME_ARGS"] = word_list(request.compile_time_args);
  defines["TILESIM_NAMED_ARGS"] = named_arguments(request);
  add_bindings(request, source, defines);
  if (is_written_for_0_59(source)) defines["TILESIM_API_0_59"] = "1";
  if (!is_copy_of_builtin(spec, source)) defines["TILESIM_CB_FORMATS"] = cb_formats(request);
  if (spec.type == KernelType::Compute) {
    const ComputeConfig& config = spec.compute;
    defines["TILESIM_COMPUTE_CONFIG"] =
        word_list({static_cast<std::uint32_t>(config.math_fidelity), config.fp32_dest_acc_en, config.dst_full_sync_en,
                   config.math_approx_mode, config.unpack_to_dest});
  } else {
    defines["NOC_INDEX"] = std::to_string(spec.noc_index());
    defines["NOC_MODE"] = spec.dynamic_noc ? "1" : "0";
  }
  for (auto [name, value] : spec.defines) {
    std::ranges::replace(value, '\n', ' ');  // the compiler would drop the rest
    defines[name] = value;
  }
  return defines;
}

}  // namespace tilesim
