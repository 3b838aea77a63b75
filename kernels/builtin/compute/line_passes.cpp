// Runs a list of passes along each line of tiles. Each hart does its own part of every action.
#include "common/tile_math.h"

namespace {

using namespace tilesim::args;

class LineRunner {
 public:
  TILESIM_API LineRunner(const LinePasses& list, uint32_t first_column)
      : list_(list), actions_(reinterpret_cast<const Action*>(&list + 1)), first_column_(first_column) {}

  // `first_tile` is the line's place in the order that edges count in.
  TILESIM_API void run(const Pass& pass, uint32_t first_tile) {
    const uint32_t last = pass.tiles - 1;
    const bool keeps_dst = pass.keeps_dst;
    const Action *first = actions_ + pass.first_action, *stores = actions_ + pass.first_store,
                 *end = actions_ + pass.end;
    for (uint32_t along = 0; along <= last; ++along) {
      const uint32_t unmet = (along == 0 ? kNotFirst : kFirst) | (along == last ? kNotLast : kLast);
      if (along == 0 || !keeps_dst) tile_regs_acquire();
      for (const Action* action = first; action != stores && !tilesim::kIsPack; ++action) {
        if ((action->when & unmet) == 0) take(*action, along, first_tile + along);
      }
      if (along != last && keeps_dst) continue;
      tile_regs_commit();
      tile_regs_wait();
      for (const Action* action = stores; action != end && tilesim::kIsPack; ++action) {
        if ((action->when & unmet) == 0) store(action->step.dst, action->cb);
      }
      tile_regs_release();
    }
  }

 private:
  TILESIM_API void take(const Action& action, uint32_t along, uint32_t tile) {
    if (action.kind == Action::Sfpu) {
      if (tilesim::kIsMath && is_on_edges(action.when, tile)) apply(action.step);
    } else if (action.kind == Action::Pop) {
      cb_pop_front(action.cb, 1);
    } else {
      load(action.cb, action.kind == Action::LoadAlong ? along : 0, action.step.dst);
    }
  }

  TILESIM_API bool is_on_edges(uint32_t when, uint32_t tile) const {
    return ((when & kLastColumn) == 0 || list_.last_column.holds(tile, first_column_)) &&
           ((when & kLastRow) == 0 || list_.last_row.holds(tile, 0));
  }

  TILESIM_API void apply(const SfpuStep& step) {
    if (step.call != last_call_) sfpu_op_init(step.call);
    last_call_ = step.call;
    sfpu_step(step);
  }

  TILESIM_API void load(uint32_t cb, uint32_t tile, uint32_t dst) {
    reconfig_data_format_srca(last_input_, cb);
    last_input_ = cb;
    cb_wait_front(cb, tile + 1);
    copy_tile(cb, tile, dst);
  }

  TILESIM_API void store(uint32_t dst, uint32_t cb) {
    pack_reconfig_data_format(last_output_, cb);
    last_output_ = cb;
    cb_reserve_back(cb, 1);
    pack_tile(dst, cb);
    cb_push_back(cb, 1);
  }

  const LinePasses& list_;
  const Action* actions_;
  uint32_t first_column_;
  uint32_t last_input_ = 0;
  uint32_t last_output_ = kOutputCb;
  uint32_t last_call_ = UINT32_MAX;
};

}  // namespace

void kernel_main() {
  const auto share = own_arguments<LineShare>();
  const auto& list = common_arguments<LinePasses>();
  const uint32_t line_tiles = list.line_tiles;
  const Pass* const end = list.pass + list.passes;

  init_sfpu(0, kOutputCb);
  LineRunner runner(list, share.first_column);
  for (uint32_t line = share.first_line; line < share.first_line + share.lines; ++line) {
    for (const Pass* pass = list.pass; pass != end; ++pass) runner.run(*pass, line * line_tiles);
  }
}
