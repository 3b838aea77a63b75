// linalg's ops with a body. The body's scalar ops run on whole tensors, each with one dimension for each loop.
#include <algorithm>
#include <map>

#include "sim/readers/mlir/affine_map.hpp"
#include "sim/readers/mlir/arithmetic.hpp"
#include "sim/readers/mlir/moves.hpp"
#include "sim/readers/mlir/translation.hpp"

namespace tilesim::mlir {
namespace {

const std::map<std::string, std::string> kReductions{{"add", "sum"},     {"multiply", "prod"},  {"maximum", "max"},
                                                     {"minimum", "min"}, {"logical_or", "any"}, {"logical_and", "all"}};

bool contains(const Integers& values, std::int64_t value) { return std::ranges::count(values, value) > 0; }

// The order that sorts `loops`.
Integers sorting_of(const Integers& loops) {
  Integers order = identity_permutation(std::ssize(loops));
  std::ranges::stable_sort(order, {}, [&](std::int64_t dim) { return loops[dim]; });
  return order;
}

class LoopNest {
 public:
  // `loops` says which loop each dimension of each operand follows. The last operand is the destination.
  LoopNest(const Site& site, std::vector<Integers> loops) : site_(site), loops_(std::move(loops)) {
    if (site.op().results.size() > 1) throw not_modelled("more than one result is not modelled");
    for (std::size_t i = 0; i < loops_.size(); ++i) measure(site.operand(i), loops_[i]);
    for (std::int64_t loop = 0; loop < std::ssize(sizes_); ++loop) {
      if (!contains(loops_.back(), loop)) reduced_.push_back(loop);
    }
  }

  Value translate() const {
    const Value destination = site_.operand(loops_.size() - 1);
    Cells arguments;
    for (std::size_t i = 0; i < site_.body().arguments.size(); ++i) {
      arguments.push_back(std::make_shared<Value>(aligned(site_.operand(i), loops_.at(i))));
    }
    // In a reduction, a stand-in for the running value shows which op combines it with which term.
    Value running = nullptr;
    if (!reduced_.empty()) {
      running = site_.graph().add({.kind = Node::Kind::Argument, .spec = {sizes_, destination->dtype()}});
      *arguments.back() = running;
    }
    const Cells yielded = site_.frame().run(site_.body(), arguments);
    if (yielded.size() != 1) throw not_modelled("more than one result is not modelled");
    site_.graph().set_line(site_.op().line);
    return site_.deliver(running ? reduction(*yielded[0], running, destination)
                                 : as_destination(whole(*yielded[0]), destination));
  }

 private:
  void measure(Value operand, const Integers& loops) {
    for (std::size_t d = 0; d < loops.size(); ++d) {
      const std::int64_t loop = loops[d], size = operand->size(static_cast<std::int64_t>(d));
      if (loop == kNoLoop ? size != 1 : std::ranges::count(loops, loop) > 1) {
        throw not_modelled("an indexing map that takes a diagonal or one row of {} is not modelled",
                           to_string(operand->shape()));
      }
      if (loop == kNoLoop) continue;
      if (loop >= std::ssize(sizes_)) sizes_.resize(loop + 1, kDynamic);
      if (sizes_[loop] != kDynamic && sizes_[loop] != size)
        throw bad_input("loop {} has sizes {} and {}", loop, sizes_[loop], size);
      sizes_[loop] = size;
    }
  }

  // With its dimensions in the order of the loops, and size 1 for those it does not follow.
  Value aligned(Value operand, const Integers& loops) const {
    Shape shape = sizes_;
    for (std::int64_t loop = 0; loop < std::ssize(shape); ++loop) shape[loop] = contains(loops, loop) ? shape[loop] : 1;
    return reshape(permute(operand, sorting_of(loops)), shape);
  }

  Value whole(Value value) const { return broadcast(value, sizes_); }

  // From the order of the loops to the destination's.
  Value as_destination(Value value, Value destination) const {
    const Integers order = sorting_of(loops_.back());
    return permute(reshape(value, permuted(destination->shape(), order)), inverse_of(order));
  }

  // The dimensions of a factor that are not broadcast.
  Labelled factor(Value value) const {
    Integers labels;
    for (std::int64_t loop = 0; loop < value->rank(); ++loop) {
      if (value->size(loop) != 1) labels.push_back(loop);
    }
    return {reshape(value, permuted(value->shape(), labels)), labels};
  }

  std::optional<Value> as_product(Value term) const {
    if (!term->is_foldable("multiply") || term->inputs.size() != 2 || term->shape() != sizes_) return std::nullopt;
    const Labelled left = factor(term->inputs[0]), right = factor(term->inputs[1]);
    Integers kept;
    for (std::int64_t loop = 0; loop < std::ssize(sizes_); ++loop) {
      if (sizes_[loop] == 1) continue;
      if (!contains(reduced_, loop)) kept.push_back(loop);
      if (contains(reduced_, loop) && !(contains(left.labels, loop) && contains(right.labels, loop)))
        return std::nullopt;
    }
    return contract(left, right, kept, term->dtype());
  }

  Value reduction(Value yielded, Value running, Value destination) const {
    const auto kind = kReductions.find(yielded->op.name);
    const Values& inputs = yielded->inputs;
    const bool combines = kind != kReductions.end() && inputs.size() == 2 && std::ranges::count(inputs, running) == 1;
    const Value term = combines ? inputs[inputs[0] == running ? 1 : 0] : running;
    if (std::ranges::count(needed_by({term}, running->index), running) > 0) {
      throw not_modelled("a reduction other than a sum, product, maximum, minimum, 'and' or 'or' is not modelled");
    }
    const bool is_sum = kind->first == "add";
    std::optional<Value> total = is_sum ? as_product(term) : std::nullopt;
    if (!total) total = reduce(kind->second, whole(term), reduced_, false, term->dtype());
    const Value result = as_destination(*total, destination);
    return is_sum ? accumulate(result, destination) : elementwise(kind->first, {result, destination});
  }

  const Site& site_;
  std::vector<Integers> loops_;
  Shape sizes_;
  Integers reduced_;
};

// Every operand follows every loop.
std::vector<Integers> identity_loops(const Site& site) {
  return {site.operand_count(), identity_permutation(site.operand(0)->rank())};
}

}  // namespace

void add_linalg_generic_translators(Translators& translators) {
  translators["linalg.generic"] = [](const Site& site) {
    return LoopNest(site, loops_of_operands(site.attribute("indexing_maps"))).translate();
  };
  translators["linalg.map"] = [](const Site& site) { return LoopNest(site, identity_loops(site)).translate(); };
  translators["linalg.reduce"] = [](const Site& site) {
    std::vector<Integers> loops = identity_loops(site);
    std::erase_if(loops.back(), [dims = site.integers("dimensions")](std::int64_t dim) { return contains(dims, dim); });
    return LoopNest(site, loops).translate();
  };
}

}  // namespace tilesim::mlir
