// A range of every DRAM bank whose bytes the host can make at any time, and has not stored yet.
// Making a page where it is read costs less than storing it and fetching it back from the host's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tilesim {

class DeferredDram {
 public:
  virtual ~DeferredDram() = default;

  // Whether any of these bytes is still missing from the banks.
  virtual bool lacks(std::uint32_t address, std::size_t bytes) const = 0;
  // Makes the bytes of a read. If it cannot, or that no longer pays, it calls store() and returns false.
  virtual bool supply(int bank, std::uint32_t address, std::span<std::byte> target) = 0;
  // Puts the whole range into the banks.
  virtual void store() = 0;
};

}  // namespace tilesim
