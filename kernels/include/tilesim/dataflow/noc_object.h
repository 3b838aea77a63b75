// The Noc class: transfers between any two things that have a noc_traits_t.
#pragma once

#include "tilesim/dataflow.h"

enum class NocOptions : uint32_t {
  DEFAULT = 0,
  TXN_ID = 1,
  POSTED = 2,
  CUSTOM_VC = 4,
  MCAST_INCL_SRC = 8,
  INLINE_L1 = 16,
  INLINE_REG = 32,
};

constexpr NocOptions operator|(NocOptions a, NocOptions b) {
  return NocOptions(tilesim::word_of(a) | tilesim::word_of(b));
}
constexpr bool has_flag(NocOptions options, NocOptions flag) {
  return tilesim::word_of(options) & tilesim::word_of(flag);
}

struct NocOptVals {
  uint32_t vc = NOC_UNICAST_WRITE_VC;
  uint32_t trid = 0;
};

template <class T>
struct noc_traits_t;

class Noc {
  template <class T>
  using SourceArgs = typename noc_traits_t<T>::src_args_type;
  template <class T>
  using TargetArgs = typename noc_traits_t<T>::dst_args_type;

 public:
  enum class AddressType { NOC, LOCAL_L1 };
  static constexpr uint32_t INVALID_TXN_ID = ~0u;
  // What earlier releases had in place of NocOptions.
  struct McastMode {
    static constexpr NocOptions EXCLUDE_SRC = NocOptions::DEFAULT, INCLUDE_SRC = NocOptions::MCAST_INCL_SRC;
  };

  TILESIM_API constexpr explicit Noc(uint8_t noc) : noc_(noc) {}
  TILESIM_API constexpr Noc() : noc_(noc_index) {}

  TILESIM_API uint8_t get_noc_id() const { return noc_; }
  TILESIM_API bool is_local_bank(uint32_t x, uint32_t y) const { return x == my_x[noc_] && y == my_y[noc_]; }
  TILESIM_API bool is_local_addr(uint64_t address) const { return address >> 32 == get_noc_addr(0, noc_) >> 32; }

#define TILESIM_OPTIONS NocOptions kOptions = NocOptions::DEFAULT, uint32_t kMaxBytes = ~0u, bool kTraced = true
#define TILESIM_ENDS const Source &source, const Target &target, uint32_t bytes

  template <TILESIM_OPTIONS, class Source, class Target>
  TILESIM_API void async_read(TILESIM_ENDS, const SourceArgs<Source>& from, const TargetArgs<Target>& to,
                              const NocOptVals& values = {}) const {
    if (has_flag(kOptions, NocOptions::TXN_ID)) noc_async_read_set_trid(values.trid, noc_);
    noc_async_read(remote_source(source, from), local_target(target, to), bytes, noc_, channel(kOptions, values));
  }

  template <TILESIM_OPTIONS, class Source>
  TILESIM_API void set_async_read_state(const Source& source, uint32_t bytes, const SourceArgs<Source>& from,
                                        const NocOptVals& values = {}) const {
    if (has_flag(kOptions, NocOptions::TXN_ID)) noc_async_read_set_trid(values.trid, noc_);
    noc_async_read_set_state(remote_source(source, from), noc_);
    tilesim::read_registers[noc_].bytes = bytes;
  }

  // A transfer of one packet takes its size from the state.
  template <TILESIM_OPTIONS, class Source, class Target>
  TILESIM_API void async_read_with_state(TILESIM_ENDS, const SourceArgs<Source>& from, const TargetArgs<Target>& to,
                                         const NocOptVals& = {}) const {
    if (kMaxBytes <= NOC_MAX_BURST_SIZE) bytes = tilesim::read_registers[noc_].bytes;
    noc_async_read_with_state(remote_source(source, from), local_target(target, to), bytes, noc_);
  }

  template <TILESIM_OPTIONS, class Source, class Target>
  TILESIM_API void async_write(TILESIM_ENDS, const SourceArgs<Source>& from, const TargetArgs<Target>& to,
                               const NocOptVals& values = {}) const {
    if (has_flag(kOptions, NocOptions::TXN_ID)) noc_async_write_set_trid(values.trid, noc_);
    tilesim::noc_write(local_source(source, from), remote_target(target, to), bytes, write_flags(kOptions, values));
  }

  template <TILESIM_OPTIONS, class Source, class Target>
  TILESIM_API void async_write_multicast(TILESIM_ENDS, uint32_t num_dests, const SourceArgs<Source>& from,
                                         const typename noc_traits_t<Target>::dst_args_mcast_type& to,
                                         bool linked = false) const {
    const uint64_t targets = noc_traits_t<Target>::template dst_addr_mcast<AddressType::NOC>(target, *this, to);
    tilesim::noc_multicast(local_source(source, from), targets, bytes, num_dests, linked, noc_,
                           has_flag(kOptions, NocOptions::MCAST_INCL_SRC) ? tilesim::abi::kNocLoopback : 0);
  }

  template <TILESIM_OPTIONS, class Target>
  TILESIM_API void set_async_write_state(const Target& target, uint32_t bytes, const TargetArgs<Target>& to,
                                         const NocOptVals& values = {}) const {
    tilesim::set_write_state(remote_target(target, to), write_flags(kOptions, values));
    tilesim::write_registers[noc_].bytes = bytes;
  }

  template <TILESIM_OPTIONS, class Source, class Target>
  TILESIM_API void async_write_with_state(TILESIM_ENDS, const SourceArgs<Source>& from, const TargetArgs<Target>& to,
                                          const NocOptVals& = {}) const {
    const tilesim::CommandRegisters& state = tilesim::write_registers[noc_];
    tilesim::noc_write(local_source(source, from), tilesim::join_words(state.node, remote_target(target, to)),
                       kMaxBytes <= NOC_MAX_BURST_SIZE ? state.bytes : bytes, state.flags);
  }

#undef TILESIM_ENDS
#undef TILESIM_OPTIONS

  template <NocOptions kOptions = NocOptions::DEFAULT, class Target>
  TILESIM_API void inline_dw_write(const Target& target, uint32_t word, const TargetArgs<Target>& to,
                                   uint8_t byte_enables = 0xf, const NocOptVals& values = {}) const {
    noc_inline_dw_write<InlineWriteDst::DEFAULT, has_flag(kOptions, NocOptions::POSTED)>(
        remote_target(target, to), word, byte_enables, noc_, channel(kOptions, values));
  }

  // Reads the core's block of zeros, as the vendor's does on these chips.
  template <class Target>
  TILESIM_API void async_write_zeros(const Target& target, uint32_t bytes, const TargetArgs<Target>& to = {}) const {
    for (uint32_t done = 0; done < bytes; done += MEM_ZEROS_SIZE) {
      noc_async_read(get_noc_addr(MEM_ZEROS_BASE, noc_), local_target(target, to) + done,
                     bytes - done < MEM_ZEROS_SIZE ? bytes - done : MEM_ZEROS_SIZE, noc_);
    }
  }
  TILESIM_API void write_zeros_l1_barrier() const { async_read_barrier(); }

  TILESIM_API bool is_read_trid_flushed(uint32_t id) const {
    return ncrisc_noc_read_with_transaction_id_flushed(noc_, id);
  }

  template <NocOptions kOptions = NocOptions::DEFAULT>
  TILESIM_API void async_read_barrier(const NocOptVals& values = {}) const {
    wait(Counter::ReadsReturned, kOptions, values);
  }
  template <NocOptions kOptions = NocOptions::DEFAULT>
  TILESIM_API void async_write_barrier(const NocOptVals& values = {}) const {
    wait(Counter::WritesAcked, kOptions, values);
  }
  template <NocOptions kOptions = NocOptions::DEFAULT>
  TILESIM_API void async_writes_flushed(const NocOptVals& values = {}) const {
    wait(has_flag(kOptions, NocOptions::POSTED) ? Counter::PostedWritesSent : Counter::WritesSent, kOptions, values);
  }
  TILESIM_API void async_atomic_barrier() const { noc_async_atomic_barrier(noc_); }
  TILESIM_API void async_full_barrier() const { noc_async_full_barrier(noc_); }

 private:
  using Counter = tilesim::abi::NocCounter;

  template <class T>
  TILESIM_API uint64_t remote_source(const T& end, const SourceArgs<T>& args) const {
    return noc_traits_t<T>::template src_addr<AddressType::NOC>(end, *this, args);
  }
  template <class T>
  TILESIM_API uint32_t local_source(const T& end, const SourceArgs<T>& args) const {
    return noc_traits_t<T>::template src_addr<AddressType::LOCAL_L1>(end, *this, args);
  }
  template <class T>
  TILESIM_API uint64_t remote_target(const T& end, const TargetArgs<T>& args) const {
    return noc_traits_t<T>::template dst_addr<AddressType::NOC>(end, *this, args);
  }
  template <class T>
  TILESIM_API uint32_t local_target(const T& end, const TargetArgs<T>& args) const {
    return noc_traits_t<T>::template dst_addr<AddressType::LOCAL_L1>(end, *this, args);
  }

  static TILESIM_API uint32_t channel(NocOptions options, const NocOptVals& values) {
    return has_flag(options, NocOptions::CUSTOM_VC) ? values.vc : NOC_UNICAST_WRITE_VC;
  }
  TILESIM_API uint32_t write_flags(NocOptions options, const NocOptVals& values) const {
    return tilesim::noc_flags(noc_, channel(options, values), has_flag(options, NocOptions::POSTED));
  }
  TILESIM_API void wait(Counter counter, NocOptions options, const NocOptVals& values) const {
    tilesim::noc_wait(counter,
                      has_flag(options, NocOptions::TXN_ID) ? tilesim::one_transaction(noc_, values.trid) : noc_);
  }

  uint8_t noc_;
};

namespace experimental {
using ::Noc, ::noc_traits_t, ::NocOptions;
}
