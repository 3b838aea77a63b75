#include "sim/program/sparse_encoding.hpp"

#include <algorithm>

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

// A dimension is either one level, or the two halves of one division.
void check_covered(const SparseEncoding& encoding, std::size_t dimension) {
  std::vector<SparseLevel> parts;
  std::ranges::copy_if(encoding.levels, std::back_inserter(parts), [&](const SparseLevel& level) {
    return level.dimension == dimension && level.part != LevelPart::Counter;
  });
  std::ranges::sort(parts, {}, &SparseLevel::part);
  const bool whole = parts.size() == 1 && parts[0].part == LevelPart::Whole;
  const bool divided = parts.size() == 2 && parts[0].part == LevelPart::Block && parts[1].part == LevelPart::InBlock &&
                       parts[0].block == parts[1].block;
  if (whole || divided) return;
  throw not_modelled(
      "an encoding is modelled only if each dimension is one level, or a floordiv and a mod by the same "
      "number, which d{} is not",
      dimension);
}

}  // namespace

std::size_t SparseEncoding::batch_levels() const {
  return std::ranges::count(levels, LevelFormat::Batch, &SparseLevel::format);
}

void size_levels(SparseEncoding& encoding) {
  if (encoding.levels.size() > kMostLevels) {
    throw not_modelled("the encoding has {} levels; the limit is {}", encoding.levels.size(), kMostLevels);
  }
  if (element_count(encoding.stored_shape) == 0)
    throw not_modelled("shape {} has no elements", to_string(encoding.shape));
  for (std::size_t dimension = 0; dimension < encoding.shape.size(); ++dimension) check_covered(encoding, dimension);
  Shape sizes;
  for (SparseLevel& level : encoding.levels) {
    if (level.part == LevelPart::Counter) continue;
    level.size =
        level.part == LevelPart::InBlock ? level.block : ceil_div(encoding.stored_shape[level.dimension], level.block);
    if (level.size > INT32_MAX)
      throw not_modelled("a level of size {} is not modelled; the limit is 2^31 - 1", level.size);
    if (level.kept > level.size)
      throw bad_input("a structured level keeps {} of only {} values", level.kept, level.size);
    sizes.push_back(level.size);
  }
  element_count(sizes);
}

bool has_tile_blocks(const TensorSpec& spec) {
  const std::vector<SparseLevel>& levels = spec.encoding->levels;
  const auto is_tile_side = [](const SparseLevel& level) {
    return level.format == LevelFormat::Dense && level.part == LevelPart::InBlock && level.block == abi::kTileSide;
  };
  const bool is_operand = spec.dtype == DType::Bf16 || spec.dtype == DType::F32 || is_block_float(spec.dtype);
  return is_operand && !spec.encoding->is_sliced() && levels.size() > 2 &&
         std::ranges::all_of(levels, &SparseLevel::unique) && std::all_of(levels.end() - 2, levels.end(), is_tile_side);
}

}  // namespace tilesim
