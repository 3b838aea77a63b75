#include "sim/runtime/bind_launch.hpp"

#include <algorithm>
#include <utility>

#include "sim/runtime/accessor_args.hpp"

namespace tilesim {
namespace {

using Words = std::vector<std::uint32_t>;

// What kernels/builtin/common/any_tensor.h reads.
Words page_finder_words(const DeviceTensor& tensor, const ChipConfig& chip) {
  const PageLayout& layout = tensor.layout;
  const bool sharded = tensor.spec.is_sharded();
  const std::int64_t kind = sharded ? 2 : tensor.spec.memory == Memory::L1 ? 1 : 0;
  Words words{tensor.address};
  for (const std::int64_t word :
       {layout.page_bytes, layout.page_stride, kind, layout.page_columns, layout.shard_rows, layout.shard_columns,
        sharded ? layout.shards_across() : 0, sharded ? layout.banks : 0}) {
    words.push_back(static_cast<std::uint32_t>(word));
  }
  for (std::int64_t shard = 0; sharded && shard < layout.banks; ++shard) {
    const Coord router = chip.floorplan.router_of(layout.cores[shard]);
    words.push_back(abi::noc_node(router.x, router.y));
  }
  return words;
}

class Binder {
 public:
  Binder(const KernelProgram& program, const DeviceMemory& memory, const ChipConfig& chip)
      : program_(program), memory_(memory), chip_(chip), cores_(chip.cores()), users_(chip.cores()) {}

  BoundLaunch bind(int jobs) {
    place_buffers();
    for (const SemaphoreSpec& semaphore : program_.semaphores) add_semaphore(semaphore);
    std::vector<KernelRequest> requests;
    for (const KernelSpec& kernel : program_.kernels) {
      at(kernel.where, [&] { requests.push_back(add_kernel(kernel)); });
    }
    bound_.binaries = build_kernels(requests, chip_, jobs);
    for (std::size_t i = 0; i < requests.size(); ++i) {
      std::ranges::transform(bound_.binaries[i], bound_.launch.kernels[i].images.begin(),
                             [](const auto& binary) { return binary ? binary->image() : nullptr; });
    }
    for (CoreLaunch& core : cores_) {
      if (!core.kernels.empty() || !core.semaphores.empty()) bound_.launch.cores.push_back(std::move(core));
    }
    return std::move(bound_);
  }

 private:
  template <class Work>
  static void at(const SourceLine& where, const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      throw error.at(where);
    }
  }

  std::size_t index_of(Coord core) const {
    if (core.x < 0 || core.y < 0 || core.x >= chip_.compute_grid.x || core.y >= chip_.compute_grid.y) {
      throw workload_fault("core ({}, {}) is outside the {}x{} compute grid; use fewer cores, or a chip with more",
                           core.x, core.y, chip_.compute_grid.x, chip_.compute_grid.y);
    }
    return core.y * chip_.compute_grid.x + core.x;
  }

  // Once each, even where ranges overlap.
  std::vector<CoreLaunch*> cores_of(const CoreRanges& ranges) {
    for (const CoreRange& range : ranges) index_of(range.last);
    std::vector<CoreLaunch*> cores;
    for (const Coord core : cores_in(ranges)) {
      cores.push_back(&cores_[index_of(core)]);
      cores.back()->core = core;
    }
    std::ranges::sort(cores);
    cores.erase(std::ranges::unique(cores).begin(), cores.end());
    return cores;
  }

  Words resolve(const Arguments& arguments) const {
    Words words;
    words.reserve(arguments.size());
    const auto append = [&](const Words& more) { words.insert(words.end(), more.begin(), more.end()); };
    for (const Argument& argument : arguments) {
      switch (argument.kind) {
        case Argument::Kind::Word:
          words.push_back(argument.word);
          break;
        case Argument::Kind::Address:
          words.push_back(memory_.find(argument.tensor).address);
          break;
        case Argument::Kind::Accessor:
          append(accessor_args(memory_.find(argument.tensor), chip_));
          break;
        case Argument::Kind::Pages:
          append(page_finder_words(memory_.find(argument.tensor), chip_));
          break;
        case Argument::Kind::NocX:
        case Argument::Kind::NocY: {
          index_of(argument.core);
          const Coord router = chip_.floorplan.router_of(argument.core);
          words.push_back(argument.kind == Argument::Kind::NocX ? router.x : router.y);
        }
      }
    }
    return words;
  }

  // Each buffer starts above all earlier ones on any of its cores, so that it has one address on them all.
  void place_buffers() {
    std::vector<std::int64_t> tops(cores_.size(), memory_.buffers_begin());
    for (const CbSpec& cb : program_.cbs) {
      at(cb.where, [&] {
        const std::vector<CoreLaunch*> cores = cores_of(cb.cores);
        std::int64_t address = memory_.buffers_begin();
        if (cb.buffer.empty()) {
          for (const CoreLaunch* core : cores) address = std::max(address, tops[core - cores_.data()]);
          for (const CoreLaunch* core : cores)
            tops[core - cores_.data()] = round_up(address + cb.total_size, kBufferAlignment);
          check_fits(address + cb.total_size);
        } else {
          address = address_of_backing(cb);
        }
        bound_.cb_addresses.push_back(static_cast<std::uint32_t>(address));
        for (const CbFormat& format : cb.formats) add_buffer(cb, format, address, cores);
      });
    }
  }

  void check_fits(std::int64_t end) const {
    if (end <= memory_.buffers_end()) return;
    throw workload_fault(
        "the circular buffers of launch '{}' need {} bytes of L1 on a core, but only {} are free: of {}, "
        "firmware takes {} and tensors {}; use smaller buffers or blocks, or move tensors to DRAM",
        program_.name, end - memory_.buffers_begin(), memory_.buffers_end() - memory_.buffers_begin(), chip_.l1.bytes,
        memory_.buffers_begin(), chip_.l1.bytes - memory_.buffers_end());
  }

  std::int64_t address_of_backing(const CbSpec& cb) const {
    const DeviceTensor& tensor = memory_.find(cb.buffer);
    if (tensor.spec.memory == Memory::Dram)
      throw bad_input("buffer '{}' is in DRAM; a circular buffer needs a tensor in L1", cb.buffer);
    if (cb.total_size > tensor.layout.bank_bytes()) {
      throw workload_fault("total_size is {}, but tensor '{}' has only {} bytes on each core", cb.total_size, cb.buffer,
                           tensor.layout.bank_bytes());
    }
    return tensor.address;
  }

  static void add_buffer(const CbSpec& cb, const CbFormat& format, std::int64_t address,
                         const std::vector<CoreLaunch*>& cores) {
    if (format.page_size <= 0 || cb.total_size < format.page_size || cb.total_size % format.page_size != 0) {
      throw bad_input("CB {}: total_size {} must be a whole number of pages of page_size {}", format.index,
                      cb.total_size, format.page_size);
    }
    for (CoreLaunch* core : cores) {
      if (std::ranges::count(core->cbs, format.index, &CbLaunch::index) > 0) {
        throw bad_input("buffer_index {} is given twice for core ({}, {}); use another index", format.index,
                        core->core.x, core->core.y);
      }
      core->cbs.push_back({format.index, static_cast<std::uint32_t>(address), static_cast<std::uint32_t>(cb.total_size),
                           static_cast<std::uint32_t>(format.page_size), format.format});
    }
  }

  void add_semaphore(const SemaphoreSpec& semaphore) {
    for (CoreLaunch* core : cores_of(semaphore.cores)) {
      if (std::ranges::count(core->semaphores, semaphore.id, &SemaphoreLaunch::id) > 0) {
        throw bad_input("semaphore {} is given twice for core ({}, {}); use another id", semaphore.id, core->core.x,
                        core->core.y);
      }
      core->semaphores.push_back({semaphore.id, semaphore.initial_value});
    }
  }

  // As in Metalium, the addresses come between the named common arguments and the others.
  void bind_tensors(KernelRequest& request, Words& common_arguments) const {
    const KernelBindings& bindings = request.spec->bindings;
    auto place = common_arguments.begin() + std::ssize(bindings.common_runtime_args);
    for (const auto& [name, tensor_name] : bindings.tensors) {
      const DeviceTensor& tensor = memory_.find(tensor_name);
      place = common_arguments.insert(place, tensor.address) + 1;
      request.bound_tensors[name] = request.compile_time_args.size();
      std::ranges::copy(accessor_args(tensor, chip_), std::back_inserter(request.compile_time_args));
    }
  }

  KernelRequest add_kernel(const KernelSpec& kernel) {
    const std::size_t index = bound_.launch.kernels.size();
    bound_.launch.kernels.push_back(
        {{}, resolve(kernel.common_runtime_args), kernel.compute, kernel.noc_index(), kernel.dynamic_noc});
    KernelRequest request{&kernel, resolve(kernel.compile_time_args)};
    for (const auto& [name, argument] : kernel.named_compile_time_args)
      request.named_compile_time_args[name] = resolve({argument}).at(0);
    bind_tensors(request, bound_.launch.kernels.back().common_arguments);

    const Processor processor = kernel.type == KernelType::Compute ? Processor::Math : kernel.mover();
    for (CoreLaunch* core : cores_of(kernel.cores)) {
      if (const KernelSpec* other = std::exchange(users_[core - cores_.data()][processor], &kernel)) {
        throw bad_input(
            "{} and {} both want the {} processor of core ({}, {}); give one another type, processor or core",
            other->source, kernel.source, name_of(processor), core->core.x, core->core.y);
      }
      const auto arguments = kernel.runtime_args.find(core->core);
      core->kernels.push_back({index, arguments == kernel.runtime_args.end() ? Words{} : resolve(arguments->second)});
      if (kernel.builtin) continue;
      for (const CbLaunch& cb : core->cbs) request.cb_formats.emplace(cb.index, cb.format);
    }
    return request;
  }

  const KernelProgram& program_;
  const DeviceMemory& memory_;
  const ChipConfig& chip_;
  std::vector<CoreLaunch> cores_;  // row by row
  std::vector<ByProcessor<const KernelSpec*>> users_;
  BoundLaunch bound_;
};

}  // namespace

BoundLaunch bind_launch(const KernelProgram& program, const DeviceMemory& memory, const ChipConfig& chip, int jobs) {
  return Binder(program, memory, chip).bind(jobs);
}

}  // namespace tilesim
