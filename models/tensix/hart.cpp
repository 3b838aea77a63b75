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
  Run(Hart& hart, Cycle limit) : hart_(hart), at_(hart.upcoming), time_(hart.time), limit_(limit) {}

  template <bool kProfiled>
  [[gnu::always_inline]] inline Stop loop();

 private:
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
    time_ += 1 + (taken == (distance <= 0) ? 0 : hart_.costs->mispredict_cycles);
    if (!taken) return ++at_, true;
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
  std::byte* direct(std::uint32_t address, bool& is_l1) const {
    if (address % sizeof(T) != 0) return nullptr;
    is_l1 = address - abi::kLocalBase >= hart_.local_ram.size();
    if (!is_l1) return hart_.local_ram.data() + (address - abi::kLocalBase);
    return address >= abi::kArgumentsBase && address < hart_.direct_end ? hart_.l1 + address : nullptr;
  }

  template <class T>
  [[gnu::always_inline]] bool load() {
    const std::uint32_t address = a() + immediate();
    bool is_l1 = true;
    T value;
    if (const std::byte* place = direct<T>(address, is_l1)) [[likely]] {
      std::memcpy(&value, place, sizeof value);
    } else {
      publish();
      T fetched;
      if (!hart_.load(address, sizeof fetched, &fetched)) return false;
      value = fetched;
    }
    const Cycle latency = is_l1 ? hart_.costs->l1_load_cycles : hart_.costs->local_load_cycles;
    retire(static_cast<std::uint32_t>(value), 1 + std::max<Cycle>(0, latency - at_->rs2));
    return true;
  }

  template <class T>
  [[gnu::always_inline]] bool store() {
    const std::uint32_t address = a() + immediate();
    bool is_l1 = true;
    if (std::byte* place = direct<T>(address, is_l1)) [[likely]] {
      const auto value = static_cast<T>(b());
      std::memcpy(place, &value, sizeof value);
    } else {
      publish();
      const auto value = static_cast<T>(b());
      if (!hart_.store(address, sizeof value, &value)) return false;
    }
    ++hart_.effects;
    ++at_;
    time_ += is_l1 ? hart_.costs->l1_store_cycles : 1;
    return true;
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

template <bool kProfiled>
Hart::Stop Hart::Run::loop() {
  using enum Opcode;
  for (const Instruction* previous = at_;;) {
    if constexpr (kProfiled) hart_.charge(std::exchange(previous, at_), time_);
    // clang-format off
    switch (at_->opcode) {
      case Trap: if (!trap()) return Stop::Blocked; break;
      case Constant: retire(immediate()); break;
      case Jal:
        hart_.registers[at_->rd] = hart_.address_of(at_ + 1);
        at_ += at_->immediate;
        ++time_;
        if (!in_time()) return stop(Stop::OutOfTime);
        break;
      case Jalr:
        if (a() + immediate() == 0) return stop(Stop::Returned);
        jump_to((a() + immediate()) & ~1U);
        if (!in_time()) return stop(Stop::OutOfTime);
        break;
      case Beq: if (!branch(a() == b())) return stop(Stop::OutOfTime); break;
      case Bne: if (!branch(a() != b())) return stop(Stop::OutOfTime); break;
      case Blt: if (!branch(signed_a() < signed_b())) return stop(Stop::OutOfTime); break;
      case Bge: if (!branch(signed_a() >= signed_b())) return stop(Stop::OutOfTime); break;
      case Bltu: if (!branch(a() < b())) return stop(Stop::OutOfTime); break;
      case Bgeu: if (!branch(a() >= b())) return stop(Stop::OutOfTime); break;
      case Lb: if (!load<std::int8_t>()) return Stop::Blocked; break;
      case Lh: if (!load<std::int16_t>()) return Stop::Blocked; break;
      case Lw: if (!load<std::uint32_t>()) return Stop::Blocked; break;
      case Lbu: if (!load<std::uint8_t>()) return Stop::Blocked; break;
      case Lhu: if (!load<std::uint16_t>()) return Stop::Blocked; break;
      case Sb: if (!store<std::uint8_t>()) return Stop::Blocked; break;
      case Sh: if (!store<std::uint16_t>()) return Stop::Blocked; break;
      case Sw: if (!store<std::uint32_t>()) return Stop::Blocked; break;
      case Addi: retire(a() + immediate()); break;
      case Slti: retire(signed_a() < at_->immediate); break;
      case Sltiu: retire(a() < immediate()); break;
      case Xori: retire(a() ^ immediate()); break;
      case Ori: retire(a() | immediate()); break;
      case Andi: retire(a() & immediate()); break;
      case Slli: retire(a() << immediate()); break;
      case Srli: retire(a() >> immediate()); break;
      case Srai: retire(signed_a() >> immediate()); break;
      case Add: retire(a() + b()); break;
      case Sub: retire(a() - b()); break;
      case Sll: retire(a() << b() % 32); break;
      case Slt: retire(signed_a() < signed_b()); break;
      case Sltu: retire(a() < b()); break;
      case Xor: retire(a() ^ b()); break;
      case Srl: retire(a() >> b() % 32); break;
      case Sra: retire(signed_a() >> b() % 32); break;
      case Or: retire(a() | b()); break;
      case And: retire(a() & b()); break;
      case Mul: retire(a() * b(), hart_.costs->multiply_cycles); break;
      case Mulh: retire(high_word(std::int64_t{signed_a()} * signed_b()), hart_.costs->multiply_cycles); break;
      case Mulhsu: retire(high_word(std::int64_t{signed_a()} * b()), hart_.costs->multiply_cycles); break;
      case Mulhu: retire(std::uint64_t{a()} * b() >> 32, hart_.costs->multiply_cycles); break;
      case Div: retire(quotient(signed_a(), signed_b()), divide_cycles()); break;
      case Divu: retire(b() == 0 ? ~0U : a() / b(), divide_cycles()); break;
      case Rem: retire(remainder(signed_a(), signed_b()), divide_cycles()); break;
      case Remu: retire(b() == 0 ? a() : a() % b(), divide_cycles()); break;
      case MoveStack: move_stack(); break;
      case Illegal:
        publish();
        fault("illegal-instruction", "runs an instruction that is not RV32IM; the compiler puts one where code must not "
              "be reached, such as after a null dereference or a missing return");
      default: __builtin_unreachable();
    }
    // clang-format on
  }
}

Hart::Stop Hart::run(Cycle limit) { return profile ? Run(*this, limit).loop<true>() : Run(*this, limit).loop<false>(); }

}  // namespace tilesim
