#include "sim/ops/product_program.hpp"

#include <algorithm>

#include "sim/ops/activation.hpp"
#include "sim/ops/program_parts.hpp"

namespace tilesim {
namespace {

using namespace block_product;

class ProductProgram {
 public:
  ProductProgram(Lowering& lowering, const Product& product, const Partition& partition, const BlockPlan& plan,
                 const ProductTensors& tensors, RowSlice slice)
      : lowering_(lowering), product_(product), partition_(partition), plan_(plan), tensors_(tensors), slice_(slice) {
    if (!matches_shards(partition, *tensors.out)) return;
    output_ = tensors.out->spec.layout == Layout::Tile ? Output::ShardOfTiles : Output::ShardOfRows;
  }

  KernelProgram build(const LeftReader& left) {
    add_buffers();
    add_movers(left, false);
    add_movers(left, true);
    add_compute();
    return std::move(program_);
  }

 private:
  // A multicast also reaches the idle cores of its rectangle.
  void add_buffers() {
    const CoreRanges reached{bounding_range(partition_.cores)};
    for (const auto& [index, format, tiles] : buffers_of(product_, partition_, plan_)) {
      if (tiles == 0 || (index == kOut && output_ != Output::ThroughWriter)) continue;
      program_.cbs.push_back(page_buffer(reached, index, format, abi::tile_bytes(format), tiles));
    }
    if (output_ != Output::ThroughWriter) {
      CbSpec shard = page_buffer(ranges_of(tensors_.out->layout.cores), kOut, product_.out,
                                 abi::tile_bytes(product_.out), shard_pages());
      shard.buffer = tensors_.out->name;
      program_.cbs.push_back(std::move(shard));
    }
    for (std::uint32_t id = 0; id < kSemaphores; ++id)
      program_.semaphores.push_back({id, reached, id == kOne ? 1u : 0u});
  }

  std::int64_t shard_pages() const { return partition_.each.rows * partition_.each.columns; }

  // NoC 0 reads DRAM best, and NoC 1 writes it best. A writer that fetches right blocks needs NoC 0, which leaves NoC 1
  // to the left blocks; the other cores may swap. In ttnn only those in the right half of a grid do. The senders of
  // left blocks never swap, as multicasts that cross on one NoC hold each other up.
  bool swaps_nocs(std::size_t index, const LeftReader& left) const {
    const std::int64_t column = partition_.column_of(index);
    const bool sends_left = partition_.multicasts_left && column < left.turns.senders;
    if (!partition_.multicasts_right || partition_.row_of(index) == 0 || sends_left) return false;
    if (!product_.follows_ttnn) return product_.writes_dram || product_.left_in_dram;
    return partition_.multicasts_left && left.turns.senders == 1 && column > partition_.counts.columns / 2;
  }

  void add_movers(const LeftReader& left, bool swapped) {
    KernelSpec reader = builtin_kernel(left.source, KernelType::Reader, {}, left.common_arguments);
    KernelSpec writer = builtin_kernel("dataflow/product_writer.cpp", KernelType::Writer, {}, writer_arguments());
    reader.noc = swapped ? 0 : 1;
    writer.noc = swapped ? 1 : 0;
    std::vector<Coord> cores;
    for (std::size_t i = 0; i < partition_.cores.size(); ++i) {
      if (swaps_nocs(i, left) != swapped) continue;
      const Coord core = cores.emplace_back(partition_.cores[i]);
      const auto arguments = [&](const std::vector<Coord>& peers, Turns turns, int noc) {
        Arguments words = words_of(share_in_slice(partition_, i, slice_));
        append(words, multicast_arguments(peers, core, turns, noc, lowering_.chip()));
        return words;
      };
      reader.runtime_args[core] =
          arguments(partition_.multicasts_left ? partition_.row_peers(i) : std::vector{core}, left.turns, *reader.noc);
      if (left.own_arguments) append(reader.runtime_args[core], left.own_arguments(i));
      writer.runtime_args[core] =
          arguments(partition_.multicasts_right ? partition_.column_peers(i) : std::vector{core}, {}, *writer.noc);
    }
    if (cores.empty()) return;
    reader.cores = writer.cores = ranges_of(cores);
    program_.kernels.push_back(std::move(reader));
    program_.kernels.push_back(std::move(writer));
  }

  Arguments writer_arguments() const {
    Arguments arguments = words_of(WriterArgs{.blocking = plan_.blocking,
                                              .last_tile_rows = word(tensors_.last_tile_rows),
                                              .keeps_right = plan_.keeps_right,
                                              .writes_late = plan_.writes_late,
                                              .has_bias = tensors_.bias != nullptr,
                                              .output = output_,
                                              .out_rows = word(partition_.whole.rows),
                                              .out_columns = word(partition_.whole.columns)});
    append(arguments, arguments_of(tensors_.right));
    arguments.push_back(pages_of(*tensors_.out));
    if (tensors_.bias != nullptr) arguments.push_back(pages_of(*tensors_.bias));
    return arguments;
  }

  void add_compute() {
    KernelSpec kernel = builtin_kernel("compute/block_product.cpp", KernelType::Compute, ranges_of(partition_.cores),
                                       words_of(compute_arguments()));
    kernel.compute = product_.compute;
    if (product_.partials() == DataFormat::Float32 && !product_.reloads_through_src)
      kernel.compute.unpack_to_dest = 1u << kPartials;
    for (std::size_t i = 0; i < partition_.cores.size(); ++i) {
      const bool tilizes =
          product_.gathers() && (!partition_.multicasts_left || partition_.column_of(i) < product_.gatherers);
      Arguments& arguments = kernel.runtime_args[partition_.cores[i]] = words_of(share_in_slice(partition_, i, slice_));
      append_words(arguments, ComputeCoreArgs{tilizes, word(slice_.first)});
    }
    program_.kernels.push_back(std::move(kernel));
  }

  ComputeArgs compute_arguments() const {
    // Padding that shares an exponent with a block float's values must be zero.
    const std::int64_t columns = tensors_.out->spec.columns();
    const bool masks = abi::is_block_float(product_.out) && columns % abi::kFaceSide != 0;
    ComputeArgs arguments{.blocking = plan_.blocking,
                          .subblocks = word(plan_.subblocks()),
                          .transposes_right = tensors_.right.transposed_tiles,
                          .accumulates_in_l1 = product_.accumulates_in_l1,
                          .has_bias = tensors_.bias != nullptr,
                          .routine = kNoRoutine,
                          .last_column = word(partition_.whole.columns - 1),
                          .last_column_values = masks ? word(columns % abi::kTileSide) : abi::kTileSide,
                          .tilize_every = word(product_.gatherers),
                          .tilized_to = partition_.multicasts_left ? kTilized : kLeft,
                          .output = output_,
                          .shard_pages = word(shard_pages()),
                          .shard_columns = word(partition_.each.columns)};
    if (product_.is_integer()) arguments.routine = abi::sfpu_call(abi::SfpuRoutine::sign_magnitude);
    if (const Attributes& attributes = lowering_.op().attributes; attributes.has("activation")) {
      const abi::SfpuRoutine routine = activation_routine(attributes.text("activation"));
      if (routine == abi::SfpuRoutine::relu) {
        arguments.relu = static_cast<std::uint32_t>(abi::ReluMode::Zero);
      } else {
        arguments.routine = abi::sfpu_call(routine, product_.compute.math_approx_mode);
      }
    }
    return arguments;
  }

  Lowering& lowering_;
  const Product& product_;
  const Partition& partition_;
  const BlockPlan& plan_;
  const ProductTensors& tensors_;
  RowSlice slice_;
  Output output_ = Output::ThroughWriter;
  KernelProgram program_;
};

}  // namespace

Arguments arguments_of(const MatrixOperand& operand) {
  Arguments arguments = words_of(block_product::Operand{word(operand.row_stride), word(operand.column_stride),
                                                        word(std::ssize(operand.batch_dims))});
  for (const BatchDim& dim : operand.batch_dims) append_words(arguments, dim);
  arguments.push_back(pages_of(*operand.tensor));
  return arguments;
}

Share share_in_slice(const Partition& partition, std::size_t index, RowSlice slice) {
  Share share = partition.share_of(index);
  share.first_row += slice.first;
  share.rows = std::clamp<std::int64_t>(share.rows - slice.first, 0, slice.count);
  return share;
}

void launch_product(Lowering& lowering, const Product& product, const Partition& partition, const BlockPlan& plan,
                    const ProductTensors& tensors, const LeftReader& left, RowSlice slice) {
  lowering.launch(ProductProgram(lowering, product, partition, plan, tensors, slice).build(left));
}

void note_plan(Lowering& lowering, const Partition& partition, const BlockPlan& plan) {
  const bool left = partition.multicasts_left;
  const bool right = partition.multicasts_right;
  lowering.note("mcast", std::string(left ? (right ? "2d" : "1d_in0") : (right ? "1d_in1" : "none")));
  const Blocking& blocking = plan.blocking;
  for (const auto& [key, tiles] : {std::pair{"in0_block_w", blocking.depth},
                                   {"out_block_h", blocking.rows},
                                   {"out_block_w", blocking.columns},
                                   {"out_subblock_h", blocking.subblock_rows},
                                   {"out_subblock_w", blocking.subblock_columns}}) {
    lowering.note(key, std::int64_t{tiles});
  }
}

}  // namespace tilesim
