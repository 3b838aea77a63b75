#include "models/tensix/hart.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace tilesim {

void throw_fault(const char* rule, fmt::string_view format, fmt::format_args arguments) {
  throw KernelFault(rule, fmt::vformat(format, arguments));
}

namespace {

constexpr std::int32_t as_signed(std::uint32_t value) { return static_cast<std::int32_t>(value); }
constexpr std::uint32_t high_word(std::int64_t product) { return static_cast<std::uint32_t>(product >> 32); }

// In 64 bits, INT_MIN / -1 wraps as the ISA asks.
constexpr std::uint32_t quotient(std::int64_t a, std::int64_t b) {
  return b == 0 ? ~0U : static_cast<std::uint32_t>(a / b);
}
constexpr std::uint32_t remainder(std::int64_t a, std::int64_t b) {
  return static_cast<std::uint32_t>(b == 0 ? a : a % b);
}

}  // namespace

// The program counter and the clock, kept in the host's registers between the points where others may look.
class Hart::Run {
 public:
  template <bool kProfiled>
  [[gnu::flatten]] static Stop until(Hart& hart, Cycle limit);

 private:
  Run(Hart& hart, Cycle limit) : hart_(hart), at_(hart.upcoming), time_(hart.time), limit_(limit) {}

  std::uint32_t a() const { return hart_.registers[at_->rs1]; }
  std::uint32_t b() const { return hart_.registers[at_->rs2]; }
  std::int32_t signed_a() const { return as_signed(a()); }
  std::int32_t signed_b() const { return as_signed(b()); }
  std::uint32_t immediate() const { return static_cast<std::uint32_t>(at_->immediate); }

  void publish() const {
    hart_.upcoming = at_;
    hart_.time = time_;
  }
  void retire(std::uint32_t result, Cycle cycles = 1) {
    hart_.registers[at_++->rd] = result;
    time_ += cycles;
  }
  bool in_time() const { return time_ < limit_; }

  // Backward branches are predicted taken, and forward ones not.
  bool branch(bool taken) {
    const std::int32_t distance = at_->immediate;
    const Cycle penalty = hart_.costs->mispredict_cycles;
    if (!taken) {
      time_ += 1 + (distance <= 0) * penalty;
      return ++at_, true;
    }
    time_ += 1 + (distance > 0) * penalty;
    at_ += distance;
    return in_time();
  }

  // The divider finds a bit a cycle, and skips the dividend's leading zeros.
  Cycle divide_cycles() const {
    constexpr Cycle kFewest = 6;
    const Cycle most = hart_.costs->divide_cycles;
    return b() <= 1 ? 2 : std::max(std::min(kFewest, most), most - std::countl_zero(a()));
  }

  template <class T>
  bool is_local(std::uint32_t address) const {
    return address % sizeof(T) == 0 && address - abi::kLocalBase < hart_.local_ram.size();
  }
  template <class T>
  bool is_direct(std::uint32_t address) const {
    return address % sizeof(T) == 0 && address >= abi::kArgumentsBase && address < hart_.direct_end;
  }

  template <class T>
  bool retire_load(const void* place, Cycle latency) {
    T value;
    std::memcpy(&value, place, sizeof value);
    retire(static_cast<std::uint32_t>(value), 1 + std::max<Cycle>(0, latency - at_->rs2));
    return true;
  }

  template <class T>
  bool load() {
    const std::uint32_t address = a() + immediate();
    if (is_local<T>(address)) [[likely]] {
      return retire_load<T>(&hart_.local_ram[address - abi::kLocalBase], hart_.costs->local_load_cycles);
    }
    if (is_direct<T>(address)) [[likely]] {
      return retire_load<T>(hart_.l1 + address, hart_.costs->l1_load_cycles);
    }
    publish();
    T fetched;
    return hart_.load(address, sizeof fetched, &fetched) && retire_load<T>(&fetched, hart_.costs->l1_load_cycles);
  }

  bool retire_store(Cycle cycles) {
    ++hart_.effects;
    ++at_;
    time_ += cycles;
    return true;
  }

  template <class T>
  bool store() {
    const std::uint32_t address = a() + immediate();
    const auto value = static_cast<T>(b());
    if (is_local<T>(address)) [[likely]] {
      std::memcpy(&hart_.local_ram[address - abi::kLocalBase], &value, sizeof value);
      return retire_store(1);
    }
    if (is_direct<T>(address)) [[likely]] {
      std::memcpy(hart_.l1 + address, &value, sizeof value);
      return retire_store(hart_.costs->l1_store_cycles);
    }
    publish();
    const T stored = value;  // only this copy has its address taken
    return hart_.store(address, sizeof stored, &stored) && retire_store(hart_.costs->l1_store_cycles);
  }

  bool trap() {
    publish();
    if (!(*hart_.traps)[at_->immediate](hart_, *at_)) return false;
    ++hart_.effects;
    at_ += abi::kTrapWords;
    time_ = hart_.time;
    return true;
  }

  void jump_to(std::uint32_t target) {
    const std::uint32_t index = (target - abi::kCodeBase) / 4;
    if (target % 4 != 0 || index >= hart_.program.size()) {
      publish();
      fault("wild-jump", "jumps to {:#x}, which is not the kernel's code; a function pointer or the stack is corrupt",
            target);
    }
    retire(hart_.address_of(at_ + 1), 1 + hart_.costs->mispredict_cycles);
    at_ = &hart_.program[index];
  }

  void move_stack() {
    const std::uint32_t top = a() + b() + immediate();
    if (top < hart_.stack_limit) {
      publish();
      const auto end = static_cast<std::uint32_t>(abi::kLocalBase + hart_.local_ram.size());
      fault("stack-overflow",
            "the stack grows to {} bytes, but private RAM has room for {}; keep large arrays in a "
            "circular buffer, and avoid deep recursion",
            end - top, end - hart_.stack_limit);
    }
    retire(top);
  }

  Stop stop(Stop why) const {
    publish();
    return why;
  }

  Hart& hart_;
  const Instruction* at_;
  Cycle time_;
  Cycle limit_;
};

// Each instruction ends in a jump of its own to the next, which the host predicts better than one shared switch.
template <bool kProfiled>
Hart::Stop Hart::Run::until(Hart& hart, Cycle limit) {
  // clang-format off
  static constexpr void* kByOpcode[] = {
      &&Illegal, &&Trap, &&Constant, &&Jal, &&Jalr, &&Beq, &&Bne, &&Blt, &&Bge, &&Bltu, &&Bgeu,
      &&Lb, &&Lh, &&Lw, &&Lbu, &&Lhu, &&Sb, &&Sh, &&Sw,
      &&Addi, &&Slti, &&Sltiu, &&Xori, &&Ori, &&Andi, &&Slli, &&Srli, &&Srai,
      &&Add, &&Sub, &&Sll, &&Slt, &&Sltu, &&Xor, &&Srl, &&Sra, &&Or, &&And,
      &&Mul, &&Mulh, &&Mulhsu, &&Mulhu, &&Div, &&Divu, &&Rem, &&Remu, &&MoveStack};
  static_assert(std::size(kByOpcode) == static_cast<std::size_t>(Opcode::MoveStack) + 1);
  Run run(hart, limit);
  for (const Instruction* previous = run.at_;;) {
    if constexpr (kProfiled) hart.charge(std::exchange(previous, run.at_), run.time_);
    goto* kByOpcode[static_cast<std::size_t>(run.at_->opcode)];
    Trap: if (!run.trap()) return Stop::Blocked; continue;
    Constant: run.retire(run.immediate()); continue;
    Jal:
      hart.registers[run.at_->rd] = hart.address_of(run.at_ + 1);
      run.at_ += run.at_->immediate;
      ++run.time_;
      if (!run.in_time()) return run.stop(Stop::OutOfTime);
      continue;
    Jalr:
      if (run.a() + run.immediate() == 0) return run.stop(Stop::Returned);
      run.jump_to((run.a() + run.immediate()) & ~1U);
      if (!run.in_time()) return run.stop(Stop::OutOfTime);
      continue;
    Beq: if (!run.branch(run.a() == run.b())) return run.stop(Stop::OutOfTime); continue;
    Bne: if (!run.branch(run.a() != run.b())) return run.stop(Stop::OutOfTime); continue;
    Blt: if (!run.branch(run.signed_a() < run.signed_b())) return run.stop(Stop::OutOfTime); continue;
    Bge: if (!run.branch(run.signed_a() >= run.signed_b())) return run.stop(Stop::OutOfTime); continue;
    Bltu: if (!run.branch(run.a() < run.b())) return run.stop(Stop::OutOfTime); continue;
    Bgeu: if (!run.branch(run.a() >= run.b())) return run.stop(Stop::OutOfTime); continue;
    Lb: if (!run.load<std::int8_t>()) return Stop::Blocked; continue;
    Lh: if (!run.load<std::int16_t>()) return Stop::Blocked; continue;
    Lw: if (!run.load<std::uint32_t>()) return Stop::Blocked; continue;
    Lbu: if (!run.load<std::uint8_t>()) return Stop::Blocked; continue;
    Lhu: if (!run.load<std::uint16_t>()) return Stop::Blocked; continue;
    Sb: if (!run.store<std::uint8_t>()) return Stop::Blocked; continue;
    Sh: if (!run.store<std::uint16_t>()) return Stop::Blocked; continue;
    Sw: if (!run.store<std::uint32_t>()) return Stop::Blocked; continue;
    Addi: run.retire(run.a() + run.immediate()); continue;
    Slti: run.retire(run.signed_a() < run.at_->immediate); continue;
    Sltiu: run.retire(run.a() < run.immediate()); continue;
    Xori: run.retire(run.a() ^ run.immediate()); continue;
    Ori: run.retire(run.a() | run.immediate()); continue;
    Andi: run.retire(run.a() & run.immediate()); continue;
    Slli: run.retire(run.a() << run.immediate()); continue;
    Srli: run.retire(run.a() >> run.immediate()); continue;
    Srai: run.retire(run.signed_a() >> run.immediate()); continue;
    Add: run.retire(run.a() + run.b()); continue;
    Sub: run.retire(run.a() - run.b()); continue;
    Sll: run.retire(run.a() << run.b() % 32); continue;
    Slt: run.retire(run.signed_a() < run.signed_b()); continue;
    Sltu: run.retire(run.a() < run.b()); continue;
    Xor: run.retire(run.a() ^ run.b()); continue;
    Srl: run.retire(run.a() >> run.b() % 32); continue;
    Sra: run.retire(run.signed_a() >> run.b() % 32); continue;
    Or: run.retire(run.a() | run.b()); continue;
    And: run.retire(run.a() & run.b()); continue;
    Mul: run.retire(run.a() * run.b(), hart.costs->multiply_cycles); continue;
    Mulh: run.retire(high_word(std::int64_t{run.signed_a()} * run.signed_b()), hart.costs->multiply_cycles); continue;
    Mulhsu: run.retire(high_word(std::int64_t{run.signed_a()} * run.b()), hart.costs->multiply_cycles); continue;
    Mulhu: run.retire(std::uint64_t{run.a()} * run.b() >> 32, hart.costs->multiply_cycles); continue;
    Div: run.retire(quotient(run.signed_a(), run.signed_b()), run.divide_cycles()); continue;
    Divu: run.retire(run.b() == 0 ? ~0U : run.a() / run.b(), run.divide_cycles()); continue;
    Rem: run.retire(remainder(run.signed_a(), run.signed_b()), run.divide_cycles()); continue;
    Remu: run.retire(run.b() == 0 ? run.a() : run.a() % run.b(), run.divide_cycles()); continue;
    MoveStack: run.move_stack(); continue;
    Illegal:
      run.publish();
      fault("illegal-instruction", "runs an instruction that is not RV32IM; the compiler puts one where code must not "
            "be reached, such as after a null dereference or a missing return");
  }
  // clang-format on
}

Hart::Stop Hart::run(Cycle limit) { return profile ? Run::until<true>(*this, limit) : Run::until<false>(*this, limit); }

}  // namespace tilesim
