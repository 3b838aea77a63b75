#include "sim/runtime/kernel_diagnostics.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>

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
    {"a low-level kernel (LLK) call", {"llk_", "_llk_", "_init_sfpu", "t6_semaphore"}},
    {"Ethernet or fabric", {"eth_", "ethernet", "erisc", "fabric", "tt_fabric", "socket_api"}},
    {"a remote circular buffer", {"remote_cb", "remote_circular_buffer"}},
    {"a part of the firmware", {"dev_msgs", "core_config"}},
    {"an experimental part of the API", {"experimental"}},
    {"direct use of hardware registers",
     {"RISCV_DEBUG_REG", "cfg_defines", "reg_read", "NIU_", "NOC_NODE_ID", "NOC_CMD_BUF", "NOC_STATUS_READ",
      "NOC_STREAM", "ncrisc_noc_", "noc_fast_"}},
};

// A name or header that the compiler did not find.
struct Missing {
  std::string_view name;
  SourceLine where;
};

// From "file:line:column: error: 'name' was not declared..." and its kin.
std::optional<Missing> missing_in(std::string_view line) {
  const std::size_t error = line.find(" error: ");
  if (error == npos) return std::nullopt;
  const std::string_view message = line.substr(line.find(": ", error) + 2);
  Missing missing;
  if (const std::size_t end = message.find(": No such file"); end != npos) {
    missing.name = message.substr(0, end);
  } else if (message.find("declar") != npos || message.find("does not name") != npos ||
             message.find("is not a") != npos) {
    missing.name = message.substr(message.find('\'') + 1);
    missing.name = missing.name.substr(0, missing.name.find('\''));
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

}  // namespace

bool lacks_standard_headers(std::string_view messages) {
  const std::string_view error = first_error(messages);
  return error.find("'std") != npos || error.find("operator new") != npos || error.find(" std::") != npos ||
         messages.find("did you forget to '#include <") != npos;
}

Error compile_error(const KernelSpec& spec, std::string_view messages) {
  if (const std::optional<Missing> missing = missing_in(first_error(messages))) {
    for (const Unmodelled& family : kUnmodelled) {
      if (!belongs_to(missing->name, family)) continue;
      return not_modelled("'{}' is {}, which is not modelled", missing->name, family.what).at(missing->where);
    }
  }
  if (messages.find("undefined reference to `kernel_main'") != npos) {
    return bad_input("{} has no entry point; define `void kernel_main()`", spec.source).at(spec.where);
  }
  while (messages.ends_with('\n')) messages.remove_suffix(1);
  return bad_input("{} does not compile:\n{}", spec.source, messages).at(spec.where);
}

}  // namespace tilesim
