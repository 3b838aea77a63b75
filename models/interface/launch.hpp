// What goes into a chip: kernels, arguments and buffers, with every address resolved.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/abi/memory_map.h"
#include "kernels/abi/traps.h"
#include "models/interface/units.hpp"

namespace tilesim {

using abi::DataFormat;
using abi::Processor;

// One linked RV32IM program.
struct HartImage {
  std::vector<std::uint32_t> code;  // at abi::kCodeBase
  std::vector<std::byte> data;      // at abi::kLocalDataBase, bss included
  std::uint32_t entry = abi::kCodeBase;
};

enum class Fidelity : std::uint8_t { LoFi = 1, HiFi2, HiFi3, HiFi4 };  // the value is the number of phases

inline constexpr std::array kFidelityNames{"LoFi", "HiFi2", "HiFi3", "HiFi4"};
inline const char* name_of(Fidelity fidelity) { return kFidelityNames.at(static_cast<std::size_t>(fidelity) - 1); }

// The vendor's names.
inline constexpr std::pair<const char*, DataFormat> kDataFormatNames[] = {{"Float32", DataFormat::Float32},
                                                                          {"Float16", DataFormat::Float16},
                                                                          {"Bfp8", DataFormat::Bfp8},
                                                                          {"Bfp4", DataFormat::Bfp4},
                                                                          {"Tf32", DataFormat::Tf32},
                                                                          {"Float16_b", DataFormat::Float16_b},
                                                                          {"Bfp8_b", DataFormat::Bfp8_b},
                                                                          {"Bfp4_b", DataFormat::Bfp4_b},
                                                                          {"Int32", DataFormat::Int32},
                                                                          {"UInt16", DataFormat::UInt16},
                                                                          {"Lf8", DataFormat::Lf8},
                                                                          {"Bfp2", DataFormat::Bfp2},
                                                                          {"Int8", DataFormat::Int8},
                                                                          {"Bfp2_b", DataFormat::Bfp2_b},
                                                                          {"UInt32", DataFormat::UInt32},
                                                                          {"Fp8_e4m3", DataFormat::Fp8_e4m3},
                                                                          {"UInt8", DataFormat::UInt8},
                                                                          {"RawUInt8", DataFormat::RawUInt8},
                                                                          {"RawUInt16", DataFormat::RawUInt16},
                                                                          {"RawUInt32", DataFormat::RawUInt32}};

inline const char* name_of(DataFormat format) {
  for (const auto& [name, known] : kDataFormatNames) {
    if (known == format) return name;
  }
  return "Invalid";
}

struct ComputeConfig {
  Fidelity math_fidelity = Fidelity::HiFi4;
  bool fp32_dest_acc_en = false;
  bool dst_full_sync_en = false;
  bool bfp8_pack_precise = false;
  bool math_approx_mode = false;
  std::uint32_t unpack_to_dest = 0;  // a bit per circular buffer
};

// A kernel as it runs on all of its cores.
struct KernelLaunch {
  // A data-movement kernel fills one processor's place, a compute kernel three.
  std::array<std::shared_ptr<const HartImage>, abi::kProcessors> images;
  std::vector<std::uint32_t> common_arguments;
  ComputeConfig compute;
  int noc = 0;
  bool dynamic_noc = false;
};

struct CbLaunch {
  std::uint32_t index = 0;
  std::uint32_t address = 0;
  std::uint32_t bytes = 0;
  std::uint32_t page_bytes = 0;
  DataFormat format = DataFormat::Float16_b;
};

struct SemaphoreLaunch {
  std::uint32_t id = 0;
  std::uint32_t initial_value = 0;
};

struct CoreLaunch {
  struct Kernel {
    std::size_t index = 0;  // into Launch::kernels
    std::vector<std::uint32_t> arguments;
  };
  Coord core;  // logical
  std::vector<Kernel> kernels;
  std::vector<CbLaunch> cbs;
  std::vector<SemaphoreLaunch> semaphores;
};

struct Launch {
  std::vector<KernelLaunch> kernels;
  std::vector<CoreLaunch> cores;
  // Off, only semaphores and arguments move. The cycles are the same.
  bool move_data = true;
  // The kernels may poll or branch on any L1 word, so each access waits for its turn in time, and a load of data
  // that was not moved stops the launch. Built-in kernels share data only through buffers, semaphores and barriers.
  bool may_poll_l1 = false;
  // Off, every trap waits for its turn in time. The cycles are the same; only tests have a use for it.
  bool run_ahead = true;
  Cycle max_cycles = kNever;
};

}  // namespace tilesim
