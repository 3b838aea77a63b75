#include "sim/check/instructions.hpp"

namespace tilesim {

// All cores that run an image share its roles.
Instructions::Role Instructions::role_of(Spot spot, bool is_store) {
  const auto [entry, is_new] = roles_.try_emplace({facts_.code(spot.hart()).data(), spot.pc(), spot.return_address()});
  if (is_new) entry->second = work_out(spot, is_store);
  const auto [polling, leader] = entry->second;
  return {polling, Spot(spot.hart(), leader.pc(), leader.return_address())};
}

Instructions::Role Instructions::work_out(Spot spot, bool is_store) {
  const Code code = facts_.code(spot.hart());
  const CallSite site = facts_.locate(spot);
  const auto leader = leaders_.try_emplace({code.data(), is_store, site.where.file, site.where.line, site.call}, spot);
  return {is_store ? Polling::No : polling_at(code, spot.pc(), spot.return_address()), leader.first->second};
}

}  // namespace tilesim
