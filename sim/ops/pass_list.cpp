#include "sim/ops/pass_list.hpp"

#include <algorithm>

namespace tilesim {

using args::Action;

Cb PassList::scratch(DType dtype, std::int64_t tiles) {
  scratch_.push_back({dtype, tiles});
  return args::kFirstScratchCb + scratch_.size() - 1;
}

void PassList::begin(std::int64_t tiles, bool keeps_dst) {
  const auto next = static_cast<std::uint32_t>(actions_.size());
  passes_.push_back({static_cast<std::uint32_t>(tiles), keeps_dst, next, next, next});
  reads_.push_back({0, static_cast<std::uint32_t>(tiles)});
}

void PassList::add(const Action& action) {
  actions_.push_back(action);
  passes_.back().end = actions_.size();
  if (action.kind != Action::Store) passes_.back().first_store = actions_.size();
}

void PassList::take(Cb cb, std::uint32_t dst, When when) {
  peek(cb, dst, when);
  add({Action::Pop, when, cb, {}});
  if (cb < args::kMaxStreams) reads_.back().streams |= 1U << cb;
}

void PassList::take_as(DType dtype, Cb input, std::uint32_t dst) {
  const TensorSpec& spec = job_.inputs[input]->spec;
  take(input, dst);
  apply(broadcast_steps(dst, spec.shape, job_.space.shape()));
  apply(convert_steps(dst, spec.dtype, dtype));
}

void PassList::peek(Cb cb, std::uint32_t dst, When when) { add({Action::Load, when, cb, {.dst = dst}}); }
void PassList::peek_along(Cb cb, std::uint32_t dst) { add({Action::LoadAlong, args::kAlways, cb, {.dst = dst}}); }
void PassList::drop(Cb cb) { add({Action::Pop, args::kLast, cb, {}}); }

void PassList::apply(const SfpuStep& step, When when) { add({Action::Sfpu, when, 0, step}); }

void PassList::apply(const SfpuSteps& steps, When when) {
  for (const SfpuStep& step : steps) apply(step, when);
}

// Finding an edge takes the kernel two divisions, which the common cases can do without.
When PassList::in_last_tile(std::size_t dim) const {
  const args::Edge edge = job_.space.last_tiles(dim);
  if (edge.last == 0 && edge.size == 1) return args::kAlways;
  if (job_.space.runs_along(dim) && edge.run == 1 && edge.size == job_.space.line_tiles()) return args::kLast;
  return dim == kColumnDim ? args::kLastColumn : args::kLastRow;
}

void PassList::mask_line_padding(std::uint32_t dst, SfpuParameter value) {
  const TileSpace& space = job_.space;
  const std::uint32_t rows = space.values_in_last_tile(kRowDim), columns = space.values_in_last_tile(kColumnDim);
  if (space.runs_along(kColumnDim) && columns < abi::kTileSide) {
    apply(in_place(SfpuRoutine::mask_padding, dst, {abi::kTileSide, columns, value}), in_last_tile(kColumnDim));
  }
  if (space.runs_along(kRowDim) && rows < abi::kTileSide) {
    apply(in_place(SfpuRoutine::mask_padding, dst, {rows, abi::kTileSide, value}), in_last_tile(kRowDim));
  }
}

void PassList::fold_tile(SfpuRoutine combine, std::uint32_t dst) {
  if (job_.space.runs_along(kRowDim)) apply(in_place(SfpuRoutine::fold_columns, dst, {combine}), args::kLast);
  if (job_.space.runs_along(kColumnDim)) apply(in_place(SfpuRoutine::fold_rows, dst, {combine}), args::kLast);
}

void PassList::store(std::uint32_t dst, Cb cb, When when) { add({Action::Store, when, cb, {.dst = dst}}); }

void PassList::store_output(DType dtype, std::uint32_t dst) {
  const When when = passes_.back().keeps_dst ? args::kLast : args::kAlways;
  apply(convert_steps(dst, dtype, job_.output->spec.dtype), when);
  apply(block_padding_steps(dst, job_.output->spec), when | in_last_tile(kColumnDim));
  store(dst, args::kOutputCb);
}

TileCompute PassList::compile(ComputeConfig config) const {
  const TileSpace& space = job_.space;
  args::LinePasses header{static_cast<std::uint32_t>(space.line_tiles()),
                          static_cast<std::uint32_t>(passes_.size()),
                          space.last_tiles(kColumnDim),
                          space.last_tiles(kRowDim),
                          {}};
  std::ranges::copy(passes_, header.pass);
  Arguments arguments = words_of(header);
  for (Action action : actions_) {
    action.step = configured(action.step, config);
    append_words(arguments, action);
  }
  return {"compute/line_passes.cpp", std::move(arguments), config, reads_, scratch_};
}

ComputeConfig vector_config(const ComputeOptions& options, bool dst_32bit) {
  ComputeConfig config = compute_config(options);
  config.fp32_dest_acc_en = dst_32bit;
  config.unpack_to_dest = dst_32bit ? ~0U : 0;
  return config;
}

SfpuStep configured(SfpuStep step, const ComputeConfig& config) {
  step.call |= abi::sfpu_call({}, config.math_approx_mode);
  return step;
}

}  // namespace tilesim
