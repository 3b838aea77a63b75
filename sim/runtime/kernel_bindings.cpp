#include "sim/runtime/kernel_bindings.hpp"

#include <algorithm>
#include <vector>

#include "models/interface/spelling.hpp"
#include "sim/runtime/kernel_tokens.hpp"

namespace tilesim {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint32_t);

std::string in_namespace(std::string_view name, const std::string& declarations) {
  return declarations.empty() ? "" : fmt::format("namespace {} {{ {}}} ", name, declarations);
}

std::string argument_declarations(const KernelRequest& request) {
  std::string text;
  const auto declare = [&](std::string_view kind, const std::string& name, std::size_t value) {
    text += fmt::format("inline constexpr ::experimental::{}<uint32_t> {}{{{}u}}; ", kind, name, value);
  };
  for (const auto& [name, value] : request.named_compile_time_args) {
    if (is_identifier(name)) declare("CtaVal", name, value);
  }
  const KernelBindings& names = request.spec->bindings;
  for (std::size_t i = 0; i < names.runtime_args.size(); ++i) declare("RtaArg", names.runtime_args[i], i * kWordBytes);
  for (std::size_t i = 0; i < names.common_runtime_args.size(); ++i)
    declare("CrtaArg", names.common_runtime_args[i], i * kWordBytes);
  return text;
}

// For each parameter from `first` up to the mark `close`: the named argument that its last word names.
std::string arguments_for(Tokens::const_iterator first, Tokens::const_iterator end, std::string_view close) {
  std::string list;
  for (auto at = first; at != end && at[-1] != close; ++at) {
    if ((*at == "," || *at == close) && at != first && at[-1] != "void")
      list += fmt::format("{}get_arg(args::{})", list.empty() ? "" : ", ", at[-1]);
  }
  return list;
}

}  // namespace

std::string binding_declarations(const KernelRequest& request) {
  const KernelBindings& names = request.spec->bindings;
  std::string buffers, semaphores, tensors;
  for (const auto& [name, index] : names.buffers)
    buffers += fmt::format("inline constexpr ::DFBBindingToken {}{{{}}}; ", name, index);
  for (const auto& [name, id] : names.semaphores)
    semaphores += fmt::format("inline constexpr ::SemaphoreBindingToken<{}> {}; ", id, name);
  std::size_t address = names.common_runtime_args.size();
  for (const auto& [name, first_argument] : request.bound_tensors) {
    tensors += fmt::format("inline constexpr ::tensor_accessor::TensorBindingToken<{}, {}> {}; ", first_argument,
                           address++ * kWordBytes, name);
  }
  // Earlier releases called the last one `ta`.
  return in_namespace("args", argument_declarations(request)) + in_namespace("dfb", buffers) +
         in_namespace("sem", semaphores) + in_namespace("tensor", tensors) + in_namespace("ta", tensors);
}

std::optional<std::string> named_entry_call(std::string_view source) {
  constexpr std::string_view kMark = "TT_KERNEL";
  if (source.find(kMark) == std::string_view::npos) return std::nullopt;
  const Tokens tokens = tokens_of(source);
  const auto mark = std::ranges::find(tokens, kMark), open = std::find(mark, tokens.end(), "(");
  if (open == tokens.end()) return std::nullopt;
  std::string call(open[-1]);
  if (mark != tokens.begin() && mark[-1] == ">") {
    const auto first = std::find(std::make_reverse_iterator(mark), tokens.rend(), "<").base();
    if (first != tokens.begin()) call += fmt::format("<{}>", arguments_for(first, mark, ">"));
  }
  return fmt::format("{}({})", call, arguments_for(open + 1, tokens.end(), ")"));
}

}  // namespace tilesim
