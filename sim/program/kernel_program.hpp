// Kernels, circular buffers and semaphores: TT-Metalium's ProgramDescriptor. Users write these, and ops become them.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "models/interface/error.hpp"
#include "models/interface/launch.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

// A word of an argument list, or something that becomes words once tensors have their places.
struct Argument {
  enum class Kind : std::uint8_t {
    Word,
    Address,   // of `tensor`
    Accessor,  // `tensor`'s TensorAccessorArgs
    Pages,     // all that the built-in kernels' AnyTensor needs to find `tensor`'s pages
    NocX,      // of `core`
    NocY,
  };
  Kind kind = Kind::Word;
  std::uint32_t word = 0;
  Coord core;
  std::string tensor;

  Argument() = default;
  template <class T>
    requires std::integral<T> || std::is_enum_v<T>
  Argument(T value) : word(static_cast<std::uint32_t>(value)) {}
  Argument(Kind kind, std::string tensor) : kind(kind), tensor(std::move(tensor)) {}
  Argument(Kind kind, Coord core) : kind(kind), core(core) {}
};
using Arguments = std::vector<Argument>;

enum class KernelType { Reader, Writer, Compute };

// The names by which a Metal 2.0 kernel knows its arguments, buffers, semaphores and tensors.
struct KernelBindings {
  std::vector<std::string> runtime_args, common_runtime_args;  // of the first words
  std::map<std::string, std::uint32_t> buffers, semaphores;
  std::map<std::string, std::string> tensors;

  bool operator==(const KernelBindings&) const = default;
};

struct KernelSpec {
  // A user's file, or with `builtin` a path under kernels/builtin, such as "dataflow/read_stream.cpp".
  std::string source;
  bool builtin = false;
  KernelType type = KernelType::Reader;
  CoreRanges cores;

  // Data movement only; left out, a reader is RISCV_1 on NoC 0 and a writer RISCV_0 on NoC 1.
  std::optional<Processor> processor;
  std::optional<int> noc;
  bool dynamic_noc = false;
  ComputeConfig compute;

  // Built-in kernels are compiled ahead of time, so they take none of these five.
  Arguments compile_time_args;
  std::map<std::string, Argument> named_compile_time_args;
  std::map<std::string, std::string> defines;
  std::vector<std::string> include_paths;
  KernelBindings bindings;

  std::map<Coord, Arguments> runtime_args;
  Arguments common_runtime_args;
  SourceLine where;

  Processor mover() const {
    return processor.value_or(type == KernelType::Reader ? Processor::Riscv1 : Processor::Riscv0);
  }
  int noc_index() const { return noc.value_or(type == KernelType::Reader ? 0 : 1); }
};

struct CbFormat {
  std::uint32_t index = 0;
  DataFormat format = DataFormat::Float16_b;
  std::int64_t page_size = 0;
};

// One range of L1, at the same address on all its cores. Several formats are aliases of it.
struct CbSpec {
  std::int64_t total_size = 0;
  CoreRanges cores;
  std::vector<CbFormat> formats;
  std::string buffer;  // an L1 tensor whose memory it uses
  SourceLine where;
};

struct SemaphoreSpec {
  std::uint32_t id = 0;
  CoreRanges cores;
  std::uint32_t initial_value = 0;
};

struct KernelProgram {
  std::string name;  // of the launch, in the report
  std::vector<KernelSpec> kernels;
  std::vector<CbSpec> cbs;
  std::vector<SemaphoreSpec> semaphores;
  // A built-in program whose cycles depend on tensor values, so that it runs with data even under --timing-only.
  bool branches_on_data = false;
  // Off where the kernel rules do not apply, as in a replay with made-up addresses.
  bool check = true;
};

}  // namespace tilesim
