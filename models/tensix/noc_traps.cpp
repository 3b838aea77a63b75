// The traps of the data-movement processors.
#include <algorithm>

#include "models/tensix/traps.hpp"

namespace tilesim {
namespace {

using abi::Trap;

Coord router_of(std::uint32_t node) { return {static_cast<int>(node & 0xff), static_cast<int>(node >> 8 & 0xff)}; }

bool find_page(Call call) {
  const std::vector<std::uint32_t>& banks = call.hart.launch.bank_nodes[call[3] != 0];
  const std::uint32_t page = call[0], count = banks.size();
  call.give(banks[page % count], call[2] + page / count * call[1]);
  return call.took(call.hart.costs->page_address_cycles);
}

void check_extent(std::uint32_t address, std::uint32_t bytes, std::size_t size, Coord router) {
  if (std::uint64_t{address} + bytes <= size) return;
  fault("noc-out-of-range",
        "reaches {} bytes at {:#x} of the node at NoC ({}, {}), whose memory ends at {:#x}; check the "
        "address and the page number",
        bytes, address, router.x, router.y, size);
}

NocNode& find_node(const Transfers& noc, std::uint32_t node, std::uint32_t address, std::uint32_t bytes) {
  const Coord router = router_of(node);
  NocNode* found = node >> 16 == 0 ? noc.node_at(router) : nullptr;
  if (!found) {
    fault("noc-bad-target",
          "addresses NoC ({}, {}){}, where there is no core or DRAM bank; kernels take NoC coordinates, "
          "such as {{noc_x: [0, 0]}}, and not logical ones",
          router.x, router.y, node >> 16 ? " with a multicast address" : "");
  }
  check_extent(address, bytes, found->memory.size(), router);
  return *found;
}

void check_rectangle(Call call, std::uint32_t address, std::uint32_t bytes) {
  const Coord routers = call.config().floorplan.routers;
  for (const Coord corner : {router_of(call[0] >> 16), router_of(call[0])}) {
    if (corner.x >= routers.x || corner.y >= routers.y) {
      fault("multicast-rectangle", "multicasts to a corner at ({}, {}), outside the {}x{} NoC", corner.x, corner.y,
            routers.x, routers.y);
    }
    check_extent(address, bytes, call.hart.l1_bytes, corner);
  }
}

template <TransferKind kKind>
Cycle issue_cycles(const NocConfig& noc, std::uint32_t flags) {
  if (flags & abi::kNocWithState) return noc.stateful_issue_cycles;
  if (kKind == TransferKind::Read) return noc.read_issue_cycles;
  return kKind == TransferKind::Multicast ? noc.multicast_issue_cycles : noc.write_issue_cycles;
}

// Cuts the transfer into packets. A hart that has to wait between them comes back to the rest.
template <TransferKind kKind>
bool move_bytes(Call call) {
  constexpr bool kIsRead = kKind == TransferKind::Read, kIsMulticast = kKind == TransferKind::Multicast;
  CoreHart& hart = call.hart;
  const std::uint32_t node = call[0], remote_address = call[1], local_address = call[2], bytes = call[3];
  const std::uint32_t flags = kIsRead ? call[4] & ~abi::kNocPosted : call[4];
  NocPort& port = call.core().port(hart, flags);
  hart.check_l1_range({Accessor::Hart, kIsRead, local_address, bytes});
  NocNode* remote = kIsMulticast ? nullptr : &find_node(port.noc(), node, remote_address, bytes);
  if (kIsMulticast) check_rectangle(call, remote_address, bytes);

  const bool remote_is_control = (kIsMulticast || remote->is_core) && remote_address < abi::kControlEnd;
  const bool local_is_control = local_address < abi::kControlEnd;
  const bool sets_control = kIsRead ? local_is_control : remote_is_control;
  if (sets_control && !(local_is_control && remote_is_control) && !hart.may_use_l1(abi::kControlEnd)) return false;

  const NocConfig& config = call.config().noc;
  do {
    Transfer* transfer = port.begin(kKind, issue_cycles<kKind>(config, flags));
    if (!transfer) return false;
    TransferInfo& info = transfer->info;
    info.flags = flags;
    info.local_address = local_address + hart.progress;
    info.remote_address = remote_address + hart.progress;
    info.bytes = std::min<std::uint32_t>(bytes - hart.progress, config.max_packet_bytes);
    info.remote = router_of(kIsMulticast ? node >> 16 : node);
    info.remote_end = router_of(node);
    transfer->remote = remote;
    transfer->moves_data = hart.launch.move_data || sets_control;
    hart.progress += info.bytes;
    port.issue(*transfer, kIsMulticast ? call[5] : 1);
  } while (hart.progress < bytes);
  hart.progress = 0;
  return true;
}

template <TransferKind kKind>
bool send_word(Call call) {
  const std::uint32_t address = call[1], flags = call[4];
  NocPort& port = call.core().port(call.hart, flags);
  NocNode& remote = find_node(port.noc(), call[0], address, sizeof(std::uint32_t));
  if (!remote.is_core) fault("noc-bad-target", "sends an atomic or an inline write to DRAM; only L1 takes them");
  Transfer* transfer = port.begin(kKind, issue_cycles<kKind>(call.config().noc, flags));
  if (!transfer) return false;
  transfer->info = {0, kKind, flags, 0, address, sizeof(std::uint32_t), remote.router, remote.router};
  transfer->remote = &remote;
  transfer->word = call[2];
  transfer->byte_enables = call[3];
  transfer->moves_data = true;
  port.issue(*transfer, 1);
  return true;
}

abi::NocCounter counter_of(Call call) { return call.choice(0, abi::NocCounter::AtomicsAcked); }

bool barrier(Call call) {
  return call.core().port(call.hart, call[1]).barrier(counter_of(call), call[1]) &&
         call.took(call.config().noc.barrier_cycles);
}

bool poll_counter(Call call) {
  const NocPort::Tally& tally = call.core().port(call.hart, call[1]).tally(counter_of(call), call[1]);
  return poll(call, tally.time_of_zero(), call.config().noc.barrier_cycles);
}

}  // namespace

void add_noc_traps(TrapTable& table) {
  table[Trap::PageAddress] = handler<find_page>;
  table[Trap::NocRead] = handler<move_bytes<TransferKind::Read>>;
  table[Trap::NocWrite] = handler<move_bytes<TransferKind::Write>>;
  table[Trap::NocMulticast] = handler<move_bytes<TransferKind::Multicast>>;
  table[Trap::NocWriteWord] = handler<send_word<TransferKind::WriteWord>>;
  table[Trap::NocIncrement] = handler<send_word<TransferKind::Increment>>;
  table[Trap::NocWait] = handler<barrier>;
  table[Trap::NocDone] = handler<poll_counter>;
}

}  // namespace tilesim
