// Kernels ready to run: built-in ones from the program itself, users' from the compiler and its cache.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/config/chip_config.hpp"
#include "sim/program/kernel_program.hpp"

namespace tilesim {

// One hart's ELF file.
class KernelBinary {
 public:
  explicit KernelBinary(std::string elf);
  ~KernelBinary();

  const std::shared_ptr<const HartImage>& image() const { return image_; }
  // The line of the kernel's own source, outside the device API's headers, that an instruction came from.
  SourceLine line_of(std::uint32_t pc) const;
  // The API function called on that line, such as "noc_async_read"; empty for the kernel's own instructions.
  std::string call_at(std::uint32_t pc) const;

  // A call that is compiled in, and will stop the run if it is reached.
  struct Refusal {
    std::uint32_t pc = 0;
    std::string what;
  };
  std::vector<Refusal> refusals() const;

 private:
  struct File;
  std::unique_ptr<File> file_;
  std::shared_ptr<const HartImage> image_;
};

// By Processor; null where the kernel does not run.
using KernelBinaries = std::array<std::shared_ptr<const KernelBinary>, abi::kProcessors>;

struct KernelRequest {
  const KernelSpec* spec = nullptr;
  // The spec's own, with symbols resolved.
  std::vector<std::uint32_t> compile_time_args;
  std::map<std::string, std::uint32_t> named_compile_time_args;
  // For each of its bindings, where that tensor's accessor starts among the compile-time arguments.
  std::map<std::string, std::size_t> bound_tensors;
  // Kernels may use a buffer's format and tile size as constants.
  std::map<std::uint32_t, DataFormat> cb_formats;
};

// Compiles what the cache lacks, `jobs` at a time. Throws bad_input with the compiler's own messages, or
// not_modelled naming the call.
std::vector<KernelBinaries> build_kernels(const std::vector<KernelRequest>& requests, const ChipConfig& chip, int jobs);

}  // namespace tilesim
