// Grows a random program an op at a time, keeping a bound on each tensor's values.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "support/tensors.h"

namespace roe::test {
namespace {

class RandomTensors {
 public:
  RandomTensors(Choices& choices, bool with_host_ops)
      : choices_(choices), with_host_ops_(with_host_ops) {}

  TensorGraph program() && {
    pool_.push_back(source(any_shape()));
    for (std::uint32_t steps = 1 + choices_.below(12); steps != 0; --steps) {
      keep(choices_.one_in(8) ? scan() : grow());
    }
    graph_.add_output("last", pool_.back());
    for (std::uint32_t more = choices_.below(3); more != 0; --more) {
      graph_.add_output("out" + std::to_string(more), choices_.pick(pool_));
    }
    return std::move(graph_);
  }

 private:
  using Id = TensorGraph::Id;
  using enum TensorOp;
  static constexpr std::size_t kMostElements = 1500;

  Shape shape(Id id) const { return graph_[id].shape; }
  std::int64_t below(std::int64_t bound) { return choices_.below(to_size(bound)); }
  std::int64_t extent() { return choices_.pick<std::int64_t>({2, 3, 1, 4, 5, 3, 2, 7, 9, 17, 35}); }

  Shape any_shape() {
    Shape dims(choices_.pick<std::size_t>({2, 2, 2, 3, 1, 3, 0, 4}), 1);
    for (std::int64_t& size : dims) {
      size = extent();
      size = element_count(dims) > kMostElements / 4 ? 1 : size;
    }
    return dims;
  }

  Id add(Operation operation, std::vector<Id> operands, double bound) {
    const Id id = graph_.add(std::move(operation), std::move(operands));
    bounds_.resize(graph_.size(), bound);
    return id;
  }

  Id source(const Shape& dims) {
    return add({choices_.one_in(3) ? Weight : Input, dims, "s" + std::to_string(graph_.size())}, {},
               1);
  }

  Id scalar(float value) { return add({.scalar = value}, {}, std::abs(value)); }
  Id tamed(Id id) { return bounds_[id] > 40 ? add({Tanh}, {id}, 1) : id; }
  void keep(Id id) {
    if (element_count(shape(id)) <= kMostElements) {
      pool_.push_back(tamed(id));
    }
  }

  Id at_least_one(Id id) {
    const double square = bounds_[id] * bounds_[id];
    return add({Add}, {add({Mul}, {id, id}, square), scalar(1)}, square + 1);
  }

  Id recent() { return choices_.one_in(3) ? choices_.pick(pool_) : pool_.back(); }

  // Something from the pool that fits, or else a new source of the given shape.
  template <class Fits>
  Id partner(const Fits& fits, const Shape& otherwise) {
    std::vector<Id> fitting;
    std::ranges::copy_if(pool_, std::back_inserter(fitting),
                         [&](Id id) { return fits(shape(id)); });
    return fitting.empty() || choices_.one_in(3) ? source(otherwise) : choices_.pick(fitting);
  }

  Shape thinned(Shape dims) {
    for (std::int64_t& size : dims) {
      size = choices_.one_in(4) ? 1 : size == 1 && choices_.one_in(3) ? 3 : size;
    }
    dims.erase(dims.begin(), dims.begin() + (choices_.one_in(3) ? below(std::ssize(dims) + 1) : 0));
    return dims;
  }

  Id grow() {
    const Id a = recent();
    const std::size_t rank = shape(a).size();
    if (choices_.one_in(6)) {
      return rank == 0 || choices_.one_in(3) ? choice(a) : repeating_view(a);
    }
    const std::uint32_t kind = choices_.below(with_host_ops_ ? 18 : 16);
    if (kind < 2) {
      return unary(a);
    }
    if (kind < 6 || rank == 0) {
      return binary(a);
    }
    if (kind < 8) {
      return reduction(a);
    }
    if (kind < 12) {
      return rank < 2 ? reshape(a) : product(a);
    }
    return kind < 16 ? view(a, kind - 12) : kind == 16 ? host_op(a) : with_integers(a);
  }

  Id unary(Id a) {
    const auto op = choices_.pick<TensorOp>({Neg, Tanh, Erf, Exp, Log, Sqrt, Abs, Sin, Cos, Pow});
    if (op == Pow) {
      return add({Pow}, {at_least_one(a), scalar(-0.75F)}, 1);
    }
    if (op == Exp) {
      return add({Exp}, {bounds_[a] > 2 ? add({Tanh}, {a}, 1) : a}, 8);
    }
    return add({op}, {op == Log || op == Sqrt ? at_least_one(a) : a}, bounds_[a] + 1);
  }

  Id binary(Id a) {
    const auto op = choices_.pick<TensorOp>({Add, Mul, Sub, Add, Div, Max, Min});
    const Shape dims = shape(a);
    Id b = choices_.one_in(5)
               ? scalar(choices_.pick<float>({0.5F, 1, 0, -2, 0.3F}))
               : partner([&](const Shape& other) { return broadcast(dims, other).has_value(); },
                         thinned(dims));
    if (choices_.one_in(2)) {
      std::swap(a, b);
    }
    const double bound = op == Mul ? bounds_[a] * bounds_[b] : bounds_[a] + bounds_[b];
    return add({op}, {a, op == Div ? at_least_one(b) : b}, bound);
  }

  Id reduction(Id a) {
    const std::int64_t axis = below(std::ssize(shape(a)));
    const double bound = bounds_[a] * static_cast<double>(shape(a)[to_size(axis)]);
    Id total = add({choices_.one_in(2) ? ReduceMax : ReduceSum, {axis}}, {a}, bound);
    total = choices_.one_in(3) ? unary(tamed(total)) : total;
    return choices_.one_in(2) ? add({Sub}, {a, total}, bounds_[a] + bounds_[total]) : total;
  }

  Id product(Id a) {
    const Shape dims = shape(a);
    const bool on_left = choices_.one_in(3);
    const std::int64_t inner = dims[dims.size() - (on_left ? 2 : 1)];
    const auto fits = [&](const Shape& other) {
      return other.size() >= 2 && other[other.size() - (on_left ? 1 : 2)] == inner &&
             broadcast(batch_axes(dims), batch_axes(other));
    };
    Id result = a;
    for (std::uint32_t siblings = choices_.one_in(4) ? 2 : 1; siblings != 0; --siblings) {
      Shape fresh = choices_.one_in(3) ? thinned(batch_axes(dims)) : Shape{};
      const std::int64_t outer = extent();
      fresh.insert(fresh.end(), {on_left ? outer : inner, on_left ? inner : outer});
      const Id b = partner(fits, fresh);
      result = add({MatMul}, {on_left ? b : a, on_left ? a : b},
                   bounds_[a] * bounds_[b] * std::sqrt(static_cast<double>(inner)));
      if (siblings > 1) {
        keep(result);
      }
    }
    return result;
  }

  Id reshape(Id a) {
    Shape dims(1 + choices_.below(3), 1);
    auto rest = to_signed(element_count(shape(a)));
    for (std::int64_t factor = 2; rest > 1; ++factor) {
      for (; rest % factor == 0; rest /= factor) {
        dims[choices_.below(dims.size())] *= factor;
      }
    }
    return add({Reshape, dims}, {a}, bounds_[a]);
  }

  Id view(Id a, std::uint32_t kind) {
    Shape dims = shape(a);
    const std::int64_t axis = below(std::ssize(dims));
    if (kind == 0) {
      std::vector<std::int64_t> order(dims.size());
      std::iota(order.rbegin(), order.rend(), 0);
      std::swap(order[to_size(axis)], order[choices_.below(order.size())]);
      return add({Transpose, order}, {a}, bounds_[a]);
    }
    if (kind == 1) {
      const std::int64_t start = below(dims[to_size(axis)]);
      const std::int64_t stop = dims[to_size(axis)] - below(dims[to_size(axis)] - start);
      return add({Slice, {axis, start, stop}}, {a}, bounds_[a]);
    }
    if (kind == 2) {
      dims[to_size(axis)] = choices_.one_in(2) ? dims[to_size(axis)] : extent();
      const Id b = partner([&](const Shape& other) { return other == dims; }, dims);
      return add({Concat, {axis}}, {a, b}, std::max(bounds_[a], bounds_[b]));
    }
    return reshape(a);
  }

  Id repeating_view(Id a) {
    Shape dims = shape(a);
    if (dims.size() < 5 && choices_.one_in(2)) {
      const std::int64_t axis = below(std::ssize(dims));
      return add({Window, {axis, 1 + below(dims[to_size(axis)]), 1 + below(3)}}, {a}, bounds_[a]);
    }
    std::ranges::replace(dims, 1, 3);
    return add({Expand, padded(dims, std::max<std::size_t>(dims.size(), 3), 2)}, {a}, bounds_[a]);
  }

  // Ops that leap take only values that f32 and f64 agree on: a source times a power of two.
  Id exact(const Shape& dims, float scale) {
    return add({Mul}, {source(dims), scalar(scale)}, scale);
  }

  Id choice(Id a) {
    const Id level = add({Floor}, {exact(thinned(shape(a)), 2)}, 2);
    const Id test = add({choices_.one_in(2) ? Less : Equal}, {level, scalar(0)}, 1);
    Id b = choices_.one_in(2) ? scalar(-1) : unary(a);
    if (choices_.one_in(2)) {
      std::swap(a, b);
    }
    return add({Where}, {test, a, b}, bounds_[a] + bounds_[b]);
  }

  Id with_integers(Id a) {
    const ElementType type = choices_.one_in(2) ? ElementType::I32 : ElementType::I64;
    const auto integers = [&](Id of) { return add({.op = Cast, .type = type}, {of}, bounds_[of]); };
    const Shape dims = shape(a);
    const std::int64_t axis = below(std::ssize(dims));
    if (!graph_[a].in_loop && dims.size() < 5 && choices_.one_in(2)) {
      const auto reach = static_cast<float>(std::bit_floor(to_size(dims[to_size(axis)]) - 1));
      const Shape places = choices_.pick<Shape>({{3}, {}, {2, 2}});
      return add({Gather, {axis}}, {a, integers(exact(places, reach))}, bounds_[a]);
    }
    const Id left = integers(exact(dims, 8));
    const Id right = add({Max}, {integers(exact(dims, 4)), integers(scalar(1))}, 4);
    Id result = add({choices_.pick<TensorOp>({Add, Sub, Mul, Div, Min, Less})}, {left, right}, 32);
    if (graph_[result].type == type && choices_.one_in(2)) {
      result = add({choices_.one_in(2) ? ReduceSum : ReduceMax, {axis}}, {result}, 1000);
    }
    return add({Add}, {a, add({Cast}, {result}, bounds_[result])}, bounds_[a] + bounds_[result]);
  }

  Id host_op(Id a) {
    const Shape dims = shape(a);
    const std::uint32_t kind = choices_.below(4);
    if (kind == 0 || dims.size() < 2) {
      return add({Sort, {below(std::ssize(dims))}}, {a}, bounds_[a]);
    }
    const std::int64_t side = dims[dims.size() - 2];
    std::vector<std::int64_t> flip(dims.size());
    std::iota(flip.begin(), flip.end(), 0);
    std::swap(flip.back(), flip[flip.size() - 2]);
    const Id small = add({Mul}, {add({Tanh}, {a}, 1), scalar(0.25F)}, 1);
    const Id gram = add({MatMul}, {small, add({Transpose, flip}, {small}, 1)}, 4);
    const Id identity = add({Weight, {side, side}, "identity" + std::to_string(side)}, {}, 1);
    const Id definite = add({Add}, {gram, identity}, 5);
    if (kind == 1) {
      return add({Cholesky}, {definite}, 3);
    }
    const Id right = kind == 2 ? a : source(choices_.one_in(2) ? Shape{side} : Shape{side, 3});
    return add({Solve}, {definite, right}, 2 * bounds_[right]);
  }

  Id scan() {
    const std::vector<Id> outside = pool_;
    const Id init = add({Tanh}, {recent()}, 1);
    const Shape dims = shape(init);
    const std::int64_t length = 1 + below(4);
    const Id carry = add({Carry, dims}, {}, 1);
    pool_.push_back(carry);
    if (!choices_.one_in(4)) {
      Shape stacked = choices_.one_in(3) ? thinned(dims) : dims;
      stacked.insert(stacked.begin(), length);
      const Id xs = source(stacked);
      pool_.push_back(add({Step}, {choices_.one_in(3) ? unary(xs) : xs}, 8));
    }
    for (std::uint32_t steps = choices_.below(6); steps != 0; --steps) {
      keep(grow());
    }
    Id body = pool_.back();
    if (broadcast(shape(body), dims) != dims) {
      const Id flat = add({Reshape, {-1}}, {body}, bounds_[body]);
      body = add({Reshape}, {add({ReduceMax, {0}}, {flat}, bounds_[body])}, bounds_[body]);
    }
    if (shape(body) != dims || choices_.one_in(2)) {
      body = add({Sub}, {body, carry}, bounds_[body] + 1);
    }
    body = bounds_[body] > 1 ? add({Tanh}, {body}, 1) : body;
    pool_ = outside;
    return add({Scan, {length, dims.size() < 5 && choices_.one_in(2)}}, {init, body}, 1);
  }

  Choices& choices_;
  bool with_host_ops_;
  TensorGraph graph_;
  std::vector<double> bounds_;  // Rough, by node.
  std::vector<Id> pool_;
};

}  // namespace

TensorGraph random_tensor_graph(Choices& choices, bool with_host_ops) {
  return RandomTensors(choices, with_host_ops).program();
}

std::vector<TensorGraph> seeded_tensor_graphs(unsigned count, bool with_host_ops) {
  std::mt19937 random(count);
  std::vector<TensorGraph> graphs(count);
  for (TensorGraph& graph : graphs) {
    std::vector<std::uint16_t> tape(1000);
    std::ranges::generate(tape, [&] { return static_cast<std::uint16_t>(random()); });
    Choices choices(tape);
    graph = random_tensor_graph(choices, with_host_ops);
  }
  return graphs;
}

}  // namespace roe::test
