#include "sim/runtime/kernel_diagnostics.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <optional>

#include "models/interface/spelling.hpp"
#include "sim/runtime/kernel_tokens.hpp"
#include "sim/runtime/resources.hpp"

namespace tilesim {
namespace {

constexpr auto npos = std::string_view::npos;

struct Unmodelled {
  std::string_view what;
  std::initializer_list<std::string_view> prefixes;  // of identifiers, or of a header's folders and name
};

const Unmodelled kUnmodelled[] = {
    {"inline SFPI",
     {"sfpi", "vFloat", "vInt", "vUInt", "vConst", "dst_reg", "v_if", "ckernel_sfpu", "_llk_math_eltwise_unary_sfpu",
      "_llk_math_eltwise_binary_sfpu", "_llk_math_eltwise_ternary_sfpu", "__builtin_rvtt"}},
    {"a raw Tensix instruction", {"TTI_", "TT_OP", "TT_SFP", "TT_SET", "ckernel_ops", "ckernel_instr", "lltt"}},
    {"a low-level kernel (LLK) call", {"llk_", "_llk_", "_init_sfpu", "t6_semaphore", "pack_src_format"}},
    {"Ethernet or fabric", {"eth_", "ethernet", "erisc", "fabric", "tt_fabric", "socket_api"}},
    {"a remote circular buffer", {"remote_cb", "remote_circular_buffer"}},
    {"a part of the firmware", {"dev_msgs", "core_config"}},
    {"a kind of buffer or binding", {"Scratchpad", "scratchpad", "PrefetcherPipe", "GlobalSemaphore", "LLKOperand"}},
    {"an experimental part of the API", {"experimental"}},
    {"direct use of hardware registers",
     {"RISCV_DEBUG_REG", "cfg_defines", "reg_read", "NIU_", "NOC_NODE_ID", "NOC_CMD_BUF", "NOC_STATUS_READ",
      "NOC_STREAM", "ncrisc_noc_", "noc_fast_"}},
};

// A name or header that the compiler did not find.
struct Missing {
  std::string_view name;
  std::string_view scope;  // the namespace or class that it was looked for in
  bool is_header = false;
  SourceLine where;
};

// The text between the `index`th pair of single quotes.
std::string_view quoted(std::string_view message, int index) {
  for (int quote = 0; quote <= 2 * index; ++quote) {
    const std::size_t next = message.find('\'');
    message.remove_prefix(next == npos ? message.size() : next + 1);
  }
  return message.substr(0, message.find('\''));
}

// From "file:line:column: error: 'name' was not declared..." and its kin.
std::optional<Missing> missing_in(std::string_view line) {
  const std::size_t error = line.find(" error: ");
  if (error == npos) return std::nullopt;
  const std::string_view message = line.substr(line.find(": ", error) + 2);
  Missing missing;
  if (const std::size_t end = message.find(": No such file"); end != npos) {
    missing.name = message.substr(0, end);
    missing.is_header = true;
  } else if (const std::size_t member = message.find("has no member named"); member != npos) {
    missing.scope = quoted(message, 0);
    missing.name = quoted(message.substr(member), 0);
  } else if (message.find("declar") != npos || message.find("does not name") != npos ||
             message.find("is not a") != npos) {
    missing.name = quoted(message, 0);
    if (message.find("is not a member of") != npos) missing.scope = quoted(message, 1);
  }
  if (const std::size_t colon = line.find(':'); colon < error) {
    missing.where.file = line.substr(0, colon);
    std::from_chars(line.data() + colon + 1, line.data() + error, missing.where.line);
  }
  return missing;
}

std::string_view first_error(std::string_view messages) {
  const std::size_t error = messages.find(" error: ");
  if (error == npos) return {};
  const std::size_t start = messages.rfind('\n', error) + 1;
  return messages.substr(start, messages.find('\n', error) - start);
}

bool belongs_to(std::string_view name, const Unmodelled& family) {
  for (const std::filesystem::path& part : std::filesystem::path(name)) {
    const auto starts = [&](std::string_view prefix) { return part.native().starts_with(prefix); };
    if (std::ranges::any_of(family.prefixes, starts)) return true;
  }
  return false;
}

// The header or name that the missing one is most likely a slip for. The compiler's own suggestions overlook the
// compute API's namespace.
std::optional<std::string> meant_by(const Missing& missing, std::string_view preprocessed) {
  constexpr std::size_t kLargestSlip = 2;
  std::vector<std::string> known;
  if (missing.is_header) {
    const std::filesystem::path folder = std::filesystem::path(missing.name).parent_path();
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(resource_folder() / ("forwarding" / folder), absent))
      known.push_back(folder / entry.path().filename());
  } else {
    for (const std::string_view token : tokens_of(preprocessed)) {
      if (token != missing.name && token.size() > 3 * kLargestSlip) known.emplace_back(token);
    }
  }
  std::ranges::sort(known);
  known.erase(std::ranges::unique(known).begin(), known.end());
  const auto distance = [&](const std::string& name) { return edit_distance(name, missing.name); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  return nearest != known.end() && distance(*nearest) <= kLargestSlip ? std::optional(*nearest) : std::nullopt;
}

// The vendor's API keeps growing, so its parts are also known by their looks.
bool looks_like_the_api(const Missing& missing, KernelType type) {
  const std::string_view name = missing.name;
  if (missing.is_header)
    return name.starts_with("api/") || name.starts_with("internal/") || name.starts_with("compute_kernel_api/");
  if (missing.scope.empty())
    return type == KernelType::Compute ? name.find("_tile") != npos : name.starts_with("noc_async_");
  return std::ranges::any_of(
      std::array{"class Noc", "CircularBuffer", "DataflowBuffer", "class Semaphore", "TensorAccessor"},
      [&](std::string_view part) { return missing.scope.find(part) != npos; });
}

// What the descriptor has to say for the name to be found.
std::string remedy_for(const Missing& missing) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kKeys{
      {{"args", "runtime_arg_names, common_runtime_arg_names or named_compile_time_args"},
       {"dfb", "dfb_bindings"},
       {"sem", "semaphore_bindings"},
       {"tensor", "tensor_bindings"}}};
  for (const auto& [space, key] : kKeys) {
    if (space == (missing.scope.empty() ? missing.name : missing.scope))
      return fmt::format("\nnames in {}:: come from the kernel's {}, or from `tilesim compile --bind`", space, key);
  }
  return {};
}

}  // namespace

bool lacks_standard_headers(std::string_view messages) {
  const std::string_view error = first_error(messages);
  return error.find("'std") != npos || error.find("operator new") != npos || error.find(" std::") != npos ||
         error.find("tensor_accessor_") != npos || error.find("AbstractTensorAccessorWrapper") != npos ||
         messages.find("did you forget to '#include <") != npos;
}

Error compile_error(const KernelSpec& spec, std::string_view messages, const std::function<std::string()>& preprocess) {
  std::string remedy;
  if (const std::optional<Missing> missing = missing_in(first_error(messages))) {
    for (const Unmodelled& family : kUnmodelled) {
      if (!belongs_to(missing->name, family)) continue;
      return not_modelled("'{}' is {}, which is not modelled", missing->name, family.what).at(missing->where);
    }
    remedy = remedy_for(*missing);
    if (looks_like_the_api(*missing, spec.type)) {
      const std::optional<std::string> meant = meant_by(*missing, missing->is_header ? "" : preprocess());
      if (!meant) {
        return not_modelled("'{}' is not {}; if it is part of the vendor's API, it is not modelled", missing->name,
                            missing->is_header ? "on any include path" : "declared")
            .at(missing->where);
      }
      remedy = fmt::format("\ndid you mean '{}'?", *meant);
    }
  }
  if (messages.find("undefined reference to `kernel_main'") != npos) {
    return bad_input("{} has no entry point; define `void kernel_main()`", spec.source).at(spec.where);
  }
  while (messages.ends_with('\n')) messages.remove_suffix(1);
  return bad_input("{} does not compile:\n{}{}", spec.source, messages, remedy).at(spec.where);
}

}  // namespace tilesim
