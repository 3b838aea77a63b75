// Makes one processor's calls of a NoC trace again, in order and as fast as the chip allows.
// Arguments: where its events start in CB 0, how many there are, and whether the last is a transfer.
// Every transfer uses CB 1's address at both ends, since a trace records no addresses.
#include "api/dataflow/dataflow_api.h"
#include "args/trace_event.h"

using tilesim::args::TraceCall;
using tilesim::args::TraceEvent;

void kernel_main() {
  const auto* event = reinterpret_cast<const TraceEvent*>(get_read_ptr(0)) + get_arg_val<uint32_t>(0);
  const TraceEvent* end = event + get_arg_val<uint32_t>(1);
  const uint32_t scratch = get_write_ptr(1);
  for (; event != end; ++event) {
    const TraceEvent own = *event;
    // Two cycles a turn.
    for (uint32_t turn = own.cycles / 2; turn != 0; --turn) asm volatile("");
    const uint8_t noc = own.call >> 8;
    const uint64_t remote = get_noc_addr_helper(own.node, scratch);
    switch (static_cast<TraceCall>(own.call & 0xff)) {
      case TraceCall::Marker:
        break;
      case TraceCall::Read:
        noc_async_read(remote, scratch, own.bytes, noc);
        break;
      case TraceCall::Write:
        noc_async_write(scratch, remote, own.bytes, noc);
        break;
      case TraceCall::Multicast:
        noc_async_write_multicast(scratch, remote, own.bytes, own.call >> 16, false, noc);
        break;
      case TraceCall::Increment:
        noc_semaphore_inc(remote, 1, noc);
        break;
      case TraceCall::ReadBarrier:
        noc_async_read_barrier(noc);
        break;
      case TraceCall::WriteBarrier:
        noc_async_write_barrier(noc);
        break;
      case TraceCall::WriteFlush:
        noc_async_writes_flushed(noc);
        break;
      case TraceCall::AtomicBarrier:
        noc_async_atomic_barrier(noc);
        break;
      case TraceCall::FullBarrier:
        noc_async_full_barrier(noc);
    }
  }
  // A trace may leave its last barrier out, but its traffic counts all the same.
  if (get_arg_val<uint32_t>(2) != 0) {
    for (uint8_t noc = 0; noc < 2; ++noc) noc_async_full_barrier(noc);
  }
}
