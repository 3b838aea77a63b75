// The rules that a NoC request can break by itself, or with those of its own core.
#pragma once

#include "sim/check/findings.hpp"
#include "sim/check/ordering.hpp"

namespace tilesim {

// A whole call, before it is cut into packets.
struct NocRequest {
  // The call is one of the five that start a transfer.
  explicit NocRequest(const TrapCall& call);

  abi::Trap trap;
  std::uint32_t node;
  Coord remote, remote_end;  // routers; they differ only for a multicast
  ByteRange remote_range;
  ByteRange local_range;  // empty if the request carries its own word
  std::uint32_t flags;
  std::uint32_t acknowledgements;
};

class NocRules {
 public:
  NocRules(const LaunchFacts& facts, const Ordering& ordering, Findings& findings)
      : facts_(facts), ordering_(ordering), findings_(findings), harts_(facts.harts()) {}

  // `targets` are the memories that it reaches.
  void check(Spot spot, const NocRequest& request, std::span<const MemoryId> targets);
  // `transfer` must be over, at `memory`, before its kernel returns.
  void note_transfer(const Access& transfer, MemoryId memory);
  void end_hart(HartId hart);
  void end_launch();

 private:
  struct Link {
    Spot spot;
    std::uint32_t node, flags;
  };
  struct Pending {
    Access transfer;
    MemoryId memory;
  };
  struct Hart {
    std::array<std::optional<Spot>, 2> first_use;  // by NoC
    std::array<std::optional<Link>, 2> open_link;
    std::vector<Pending> latest;  // of each kind
  };

  void check_alignment(Spot spot, const NocRequest& request, bool in_dram);
  void check_sharing(Spot spot, std::uint32_t noc);
  void check_link(Spot spot, const NocRequest& request);
  void check_multicast(Spot spot, const NocRequest& request, std::span<const MemoryId> receivers);
  void check_write_then_atomic(const Access& increment, MemoryId memory);

  const LaunchFacts& facts_;
  const Ordering& ordering_;
  Findings& findings_;
  std::vector<Hart> harts_;
  std::vector<Access> abandoned_;
};

}  // namespace tilesim
