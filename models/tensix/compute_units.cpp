#include "models/tensix/compute_units.hpp"

namespace tilesim {

void ComputeUnits::configure(const ComputeConfig& own, const std::vector<CbLaunch>& cbs, const LaunchState& launch) {
  const ChipConfig& chip = launch.config;
  config = own;
  moves_data = launch.move_data;
  dst_capacity = chip.dst_capacity(own.fp32_dest_acc_en, own.dst_full_sync_en);
  dst_tiles = chip.dst_capacity(own.fp32_dest_acc_en, true);
  unpack_formats = {};
  structured_row_values = 0;
  src = DoubleBuffer<Operands>();
  dst = DoubleBuffer<Cycle>(own.dst_full_sync_en ? 1 : 2);
  packed = 0;
  pack_format = {};
  pack_mode = {};
  if (!moves_data) return;
  const bool is_all_f32 = std::ranges::all_of(cbs, [](const CbLaunch& cb) { return cb.format == DataFormat::Float32; });
  datapath.start({.fidelity_phases = static_cast<int>(own.math_fidelity),
                  .dst_32bit = own.fp32_dest_acc_en,
                  .multiplies_f32_as_f16 = is_all_f32 && !own.fp32_dest_acc_en,
                  .bfp8_pack_precise = own.bfp8_pack_precise,
                  .renormalises_minus_one_wrongly = chip.arch == "wormhole",
                  .dst_tiles = static_cast<int>(dst_tiles)},
                 launch.workers);
}

DataFormat ComputeUnits::format_of(const CoreHart& hart, std::uint32_t cb) {
  const DataFormat format = hart.firmware().formats[cb];
  if (numerics::is_modelled(format)) return format;
  throw KernelFault("not-modelled",
                    fmt::format("CB {} has data format {}, which the compute units do not model", cb, name_of(format)),
                    Status::NotModelled);
}

void ComputeUnits::report_work(const CoreHart& hart, Unit unit, Cycle start, Cycle cycles) {
  const Cycle from = start - hart.launch.epoch;
  hart.launch.observers.tell(&Observer::unit_worked, hart.site(), unit, from, from + cycles);
}

}  // namespace tilesim
