// A tensor that has been given a place on the chip.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "sim/program/page_layout.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

class DeferredTiles;
struct SparseTensor;

struct DeviceTensor {
  std::string name;
  TensorSpec spec;
  PageLayout layout;
  std::uint32_t address = 0;     // the same in every bank
  std::vector<std::byte*> host;  // the host's way in: that address in each bank
  // A sparse tensor has no pages of its own.
  std::shared_ptr<const SparseTensor> sparse;
  // If set, the pages may still be empty: it must supply() or store() them first.
  std::shared_ptr<DeferredTiles> deferred;

  std::byte* page(std::int64_t index) const {
    const PageLayout::Place place = layout.locate(index);
    return host[place.bank] + place.offset;
  }
};

}  // namespace tilesim
