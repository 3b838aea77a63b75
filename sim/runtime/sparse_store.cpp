#include "sim/runtime/sparse_store.hpp"

#include <filesystem>

#include "models/interface/files.hpp"
#include "sim/program/seeded_entries.hpp"
#include "sim/program/sparse_tensor.hpp"
#include "sim/readers/data_file.hpp"
#include "sim/readers/npy.hpp"
#include "sim/readers/npy_header.hpp"

namespace tilesim {
namespace {

SparseEntries filled_entries(const Shape& shape, Scalar value) {
  if (std::visit([](auto held) { return held == 0; }, value)) return {shape};
  check_stored_count(element_count(shape), "non-zeros");
  return entries_of(
      {shape, std::visit([&](auto held) { return HostValues(std::vector(element_count(shape), held)); }, value)});
}

// In the stored shape.
SparseEntries entries_to_store(const PlannedTensor& tensor, std::uint64_t seed) {
  const TensorSpec& spec = tensor.declaration.spec;
  SparseEntries entries = first_entries(tensor, seed);
  if (entries.shape != spec.shape && entries.shape != spec.encoding->stored_shape) {
    throw bad_input("its data has shape {}, not {}; correct the tensor's shape", to_string(entries.shape),
                    to_string(spec.encoding->stored_shape));
  }
  convert_entries(entries, spec.dtype);
  return stored_entries(std::move(entries), *spec.encoding);
}

TensorSpec array_spec(const TensorSpec& tensor, const LevelArray& array, bool is_values) {
  const std::int64_t count = element_count(array.shape);
  if (is_values && has_tile_blocks(tensor)) {
    const std::int64_t blocks = std::max<std::int64_t>(count / abi::kTileValues, 1);
    return {{blocks, abi::kTileSide, abi::kTileSide}, array.dtype, Layout::Tile, tensor.memory};
  }
  // The chip has no tensor without elements.
  return {.shape = count == 0 ? Shape{1} : array.shape,
          .dtype = array.dtype,
          .layout = Layout::RowMajor,
          .memory = tensor.memory,
          .page_size = kLevelPageBytes};
}

// A block float's values are only rounded as they share their exponents.
void take_rounded_values(const DeviceTensor& values, const std::vector<std::int64_t>& places, SparseEntries& entries) {
  const HostTensor stored = read_tensor(values);
  for (std::size_t i = 0; i < places.size(); ++i)
    hold<float>(entries.values)[i] = std::get<std::vector<float>>(stored.values)[places[i]];
}

void check_storable(const TensorSpec& spec) {
  if (spec.is_sharded())
    throw not_modelled("a sharded sparse tensor is not modelled; use 'memory: dram' or 'memory: l1'");
  if (is_block_float(spec.dtype) && !has_tile_blocks(spec)) {
    throw bad_input("{} exists only in tiles, so it needs an encoding with dense 32x32 blocks; or use bf16",
                    name_of(spec.dtype));
  }
}

}  // namespace

SparseEntries first_entries(const PlannedTensor& tensor, std::uint64_t seed) {
  const TensorDeclaration& declaration = tensor.declaration;
  const TensorSpec& spec = declaration.spec;
  if (!declaration.file.empty()) return read_data_entries(declaration.file, spec.shape.size());
  if (declaration.fill) return filled_entries(spec.shape, *declaration.fill);
  if (declaration.entries) return *declaration.entries;
  if (declaration.constant) return entries_of(*declaration.constant);
  return generate_entries(declaration.name, spec, declaration.density, tensor.profile, seed);
}

TensorHandle store_sparse(const PlannedTensor& tensor, std::uint64_t seed, const Launcher& launcher) {
  const TensorDeclaration& declaration = tensor.declaration;
  const TensorSpec& spec = declaration.spec;
  SparseEntries entries;
  SparseStorage storage;
  try {
    check_storable(spec);
    entries = entries_to_store(tensor, seed);
    storage = build_storage(entries, *spec.encoding, spec.dtype);
  } catch (const Error& error) {
    if (!error.where().file.empty()) throw;
    throw Error(error.status(), fmt::format("tensor '{}': {}", declaration.name, error.what()), {declaration.file});
  }
  SparseTensor sparse{storage.layout};
  for (std::size_t i = 0; i < storage.contents.size(); ++i) {
    const LevelArray& array = storage.layout.arrays[i];
    const TensorHandle& stored = sparse.arrays.emplace_back(launcher.memory().allocate(
        declaration.name + "." + array.name, array_spec(spec, array, i == storage.layout.values)));
    const std::int64_t count = element_count(array.shape);
    count == 0 ? fill_tensor(*stored, std::int64_t{0})
               : write_tensor(*stored, std::exchange(storage.contents[i], {}), Padding::Zero);
    launcher.tell_loaded(*stored, Padding::Zero);
    sparse.stored_bytes += count * tile_bytes(array.dtype) / abi::kTileValues;
  }
  if (is_block_float(spec.dtype)) take_rounded_values(*sparse.arrays.back(), storage.places, entries);
  sparse.entries = sliced_entries(std::move(entries), *spec.encoding);
  return std::make_shared<const DeviceTensor>(DeviceTensor{
      .name = declaration.name, .spec = spec, .sparse = std::make_shared<const SparseTensor>(std::move(sparse))});
}

void write_level_arrays(const std::string& folder, const SparseTensor& tensor) {
  for (std::size_t i = 0; i < tensor.arrays.size(); ++i) {
    const LevelArray& array = tensor.layout.arrays[i];
    const std::string path = std::filesystem::path(folder) / (array.name + ".npy");
    if (element_count(array.shape) > 0) {
      write_npy(path, *tensor.arrays[i]);
    } else {
      write_file(path, format_npy_header(array.shape, npy_dtype_of(array.dtype)));
    }
  }
}

}  // namespace tilesim
