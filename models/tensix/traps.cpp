#include "models/tensix/traps.hpp"

namespace tilesim {
namespace {

bool wrong_processor(Call call) {
  fault("wrong-processor",
        "the {} processor makes a call that belongs to another (trap {}); check the kernel's type, "
        "and its UNPACK, MATH and PACK guards",
        name_of(call.hart.processor), call.instruction.immediate);
}

bool watched_trap(Call call) {
  CoreHart& hart = call.hart;
  const Observers& observers = hart.launch.observers;
  TrapCall report{static_cast<abi::Trap>(call.instruction.immediate)};
  for (std::size_t i = 0; i < report.arguments.size(); ++i) report.arguments[i] = call[i];
  if (!hart.in_trap) {
    if (!hart.launch.run_ahead && !hart.take_turn()) return false;
    hart.in_trap = true;
    observers.tell(&Observer::trap_called, hart.view(), report);
  }
  if (!trap_table(hart.processor, false)[report.trap](hart, call.instruction)) return false;
  hart.in_trap = false;
  report.result = hart.registers[call.instruction.rd];
  observers.tell(&Observer::trap_returned, hart.view(), report);
  return true;
}

TrapTable make_table(void (*add_own_traps)(TrapTable&)) {
  TrapTable table;
  table.fill(handler<wrong_processor>);
  add_common_traps(table);
  add_own_traps(table);
  return table;
}

}  // namespace

const TrapTable& trap_table(Processor processor, bool watched) {
  static const ByProcessor<TrapTable> kPlain{{make_table(add_noc_traps), make_table(add_noc_traps),
                                              make_table(add_unpack_traps), make_table(add_math_traps),
                                              make_table(add_pack_traps)}};
  static const TrapTable kWatched = make_table([](TrapTable& table) { table.fill(handler<watched_trap>); });
  return watched ? kWatched : kPlain[processor];
}

}  // namespace tilesim
