#include "sim/check/tile_mask.hpp"

namespace tilesim {
namespace {

constexpr std::uint32_t kWholeRow = ~0U;

}  // namespace

TileMask TileMask::all() {
  TileMask mask;
  mask.rows.fill(kWholeRow);
  return mask;
}

std::uint32_t TileMask::columns() const {
  std::uint32_t bits = 0;
  for (const std::uint32_t row : rows) bits |= row;
  return bits;
}

TileMask& TileMask::operator|=(const TileMask& other) {
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row] |= other.rows[row];
  return *this;
}

TileMask TileMask::transposed() const {
  TileMask mask;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < rows.size(); ++column) mask.rows[column] |= (rows[row] >> column & 1) << row;
  }
  return mask;
}

TileMask TileMask::broadcast(abi::Broadcast along) const {
  using enum abi::Broadcast;
  TileMask mask = *this;
  if (along == Row || along == Scalar) mask.rows.fill(rows[0]);
  if (along == Column || along == Scalar) {
    for (std::uint32_t& row : mask.rows) row = row & 1 ? kWholeRow : 0;
  }
  return mask;
}

TileMask TileMask::reduced(abi::ReduceDim dim) const {
  TileMask mask;
  if (dim == abi::ReduceDim::Row) {
    for (std::size_t row = 0; row < rows.size(); ++row) mask.rows[row] = rows[row] != 0;
  } else {
    mask.rows[0] = dim == abi::ReduceDim::Column ? columns() : any();
  }
  return mask;
}

TileMask TileMask::product(const TileMask& left, const TileMask& right) {
  TileMask mask;
  const std::uint32_t columns = right.columns();
  for (std::size_t row = 0; row < mask.rows.size(); ++row) mask.rows[row] = left.rows[row] != 0 ? kWholeRow : columns;
  return mask;
}

}  // namespace tilesim
