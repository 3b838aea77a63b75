// tilesim compile
#include <CLI/CLI.hpp>

#include "kernels/abi/accessor.h"
#include "models/interface/outcome.hpp"
#include "models/interface/spelling.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/output.hpp"
#include "sim/runtime/host_limits.hpp"
#include "sim/runtime/kernel_binary.hpp"

namespace tilesim {
namespace {

struct CompileOptions {
  KernelSpec spec;
  ChipOptions chip;
  std::string type;
  std::vector<std::string> arguments, named_arguments, defines, bindings;
};

std::uint32_t word_in(const std::string& text, const char* option) {
  std::int64_t value = 0;
  if (!CLI::detail::lexical_cast(text, value) || value < INT32_MIN || value > UINT32_MAX) {
    throw bad_input("{}: '{}' is not a 32-bit whole number", option, text);
  }
  return static_cast<std::uint32_t>(value);
}

// Nothing runs, so any buffer, semaphore and tensor will do.
void bind(const std::string& text, KernelBindings& bindings, KernelRequest& request) {
  const std::size_t colons = std::min(text.size(), text.find("::"));
  const std::string space = text.substr(0, colons), name = text.substr(std::min(text.size(), colons + 2));
  if (is_identifier(name) && space == "args") {
    bindings.runtime_args.push_back(name);
  } else if (is_identifier(name) && space == "dfb") {
    bindings.buffers.emplace(name, bindings.buffers.size() % abi::kCircularBuffers);
  } else if (is_identifier(name) && space == "sem") {
    bindings.semaphores.emplace(name, bindings.semaphores.size() % abi::kSemaphores);
  } else if (is_identifier(name) && space == "tensor") {
    bindings.tensors[name] = name;
    request.bound_tensors[name] = request.compile_time_args.size();
    request.compile_time_args.insert(request.compile_time_args.end(),
                                     {abi::kAccessorInDram, abi::tile_bytes(DataFormat::Float16_b)});
  } else {
    throw bad_input("--bind: '{}' is not args::NAME, dfb::NAME, sem::NAME or tensor::NAME", text);
  }
}

KernelRequest make_request(CompileOptions& options) {
  KernelSpec& spec = options.spec;
  spec.type = options.type == "reader"   ? KernelType::Reader
              : options.type == "writer" ? KernelType::Writer
                                         : KernelType::Compute;
  for (const std::string& define : options.defines) {
    const auto [name, value] = split_assignment(define.find('=') == std::string::npos ? define + "=1" : define, "-D");
    spec.defines[name] = value;
  }
  KernelRequest request{&spec};
  for (const std::string& argument : options.arguments)
    request.compile_time_args.push_back(word_in(argument, "--args"));
  for (const std::string& argument : options.named_arguments) {
    const auto [name, value] = split_assignment(argument, "--named");
    request.named_compile_time_args[name] = word_in(value, "--named");
  }
  for (const std::string& binding : options.bindings) bind(binding, spec.bindings, request);
  for (std::uint32_t cb = 0; cb < abi::kCircularBuffers; ++cb) request.cb_formats[cb] = DataFormat::Float16_b;
  return request;
}

void compile(CompileOptions& options) {
  const KernelBinaries binaries = build_kernels({make_request(options)}, options.chip.load(), host_cores()).front();
  std::string sizes;
  for (std::size_t processor = 0; processor < binaries.size(); ++processor) {
    const std::shared_ptr<const KernelBinary>& binary = binaries[processor];
    if (!binary) continue;
    if (const std::vector<KernelBinary::Refusal> refusals = binary->refusals(); !refusals.empty()) {
      throw not_modelled("calls {}, which is not modelled", refusals[0].what).at(binary->line_of(refusals[0].pc));
    }
    sizes += fmt::format("  {}: {} bytes of code, {} of data\n", name_of(static_cast<Processor>(processor)),
                         binary->image()->code.size() * sizeof(std::uint32_t), binary->image()->data.size());
  }
  print_result(fmt::format("{} compiles\n{}", options.spec.source, sizes));
}

}  // namespace

void add_compile_command(CLI::App& app) {
  const auto options = std::make_shared<CompileOptions>();
  CLI::App& parser = *app.add_subcommand("compile", "Check that a kernel compiles, links and calls nothing unmodelled");
  parser.add_option("KERNEL", options->spec.source, "A TT-Metalium kernel; its buffers are taken to hold bf16")
      ->required();
  parser.add_option("--type", options->type, "What kind of kernel it is")
      ->required()
      ->transform(CLI::IsMember({"reader", "writer", "compute"}, CLI::ignore_case));
  add_repeatable(parser, "--args", options->arguments, "1,2,3", "Compile-time arguments");
  parser.get_option("--args")->delimiter(',');
  add_repeatable(parser, "--named", options->named_arguments, "NAME=VALUE", "A named compile-time argument");
  add_repeatable(parser, "--bind", options->bindings, "dfb::in,args::n", "Names that a Metal 2.0 kernel uses");
  parser.get_option("--bind")->delimiter(',');
  add_repeatable(parser, "-D", options->defines, "NAME=VALUE", "Define a macro");
  add_repeatable(parser, "-I", options->spec.include_paths, "DIR", "Look for headers there");
  options->chip.add_to(parser);
  parser.footer("Example:\n  tilesim compile reader.cpp --type reader --args 2,2048 -D BLOCK=4");
  parser.callback([options] { compile(*options); });
}

}  // namespace tilesim
