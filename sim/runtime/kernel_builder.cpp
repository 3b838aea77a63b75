#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "models/interface/embedded_file.hpp"
#include "sim/runtime/kernel_binary.hpp"
#include "sim/runtime/kernel_compiler.hpp"

namespace tilesim {
namespace {

using Binary = std::shared_ptr<const KernelBinary>;

std::vector<Processor> processors_of(const KernelSpec& spec) {
  if (spec.type == KernelType::Compute) return {Processor::Unpack, Processor::Math, Processor::Pack};
  return {spec.mover()};
}

// As kernels/CMakeLists.txt names it.
std::string embedded_name(const KernelSpec& spec, Processor processor) {
  if (spec.type != KernelType::Compute) return fmt::format("{}.noc{}", spec.source, spec.noc_index());
  return spec.source + (processor == Processor::Unpack ? ".unpack" : processor == Processor::Math ? ".math" : ".pack");
}

Binary builtin_binary(const std::string& name) {
  static std::mutex mutex;
  static std::map<std::string, Binary> loaded;
  const std::scoped_lock lock(mutex);
  Binary& binary = loaded[name];
  if (binary) return binary;
  const std::span<const EmbeddedFile> files = embedded_kernels();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) throw bad_input("there is no built-in kernel {}", name);
  return binary = std::make_shared<KernelBinary>(std::string(file->bytes));
}

struct Compilation {
  const KernelRequest* request;
  Processor processor;
  Binary* binary;
  std::exception_ptr failure;
};

// Tasks start in order, so the first failure is the same however many threads there are.
void compile_all(std::vector<Compilation>& tasks, const ChipConfig& chip, int jobs) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = 0; (index = next++) < tasks.size();) {
      Compilation& task = tasks[index];
      try {
        *task.binary = std::make_shared<KernelBinary>(compile_kernel(*task.request, task.processor, chip));
      } catch (const Error& error) {
        task.failure = std::make_exception_ptr(error.at(task.request->spec->where));
      } catch (...) {
        task.failure = std::current_exception();
      }
      if (task.failure) next = tasks.size();
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (std::ssize(helpers) + 1 < std::min<std::ptrdiff_t>(jobs, std::ssize(tasks))) helpers.emplace_back(work);
    work();
  }
  for (const Compilation& task : tasks) {
    if (task.failure) std::rethrow_exception(task.failure);
  }
}

}  // namespace

std::vector<KernelBinaries> build_kernels(const std::vector<KernelRequest>& requests, const ChipConfig& chip,
                                          int jobs) {
  std::vector<KernelBinaries> binaries(requests.size());
  std::vector<Compilation> tasks;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const KernelSpec& spec = *requests[i].spec;
    for (const Processor processor : processors_of(spec)) {
      Binary& binary = binaries[i][static_cast<std::size_t>(processor)];
      if (spec.builtin) {
        binary = builtin_binary(embedded_name(spec, processor));
      } else {
        tasks.push_back({&requests[i], processor, &binary});
      }
    }
  }
  compile_all(tasks, chip, jobs);
  return binaries;
}

}  // namespace tilesim
