#include "support/tensors.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace roe::test {
namespace {

using Index = std::vector<std::int64_t>;

struct Exact {
  Shape shape;
  std::vector<double> values;

  // Leading coordinates that the tensor lacks, and those along an axis of size 1, are ignored.
  double at(const Index& index) const {
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      position = position * shape[axis] + index[index.size() - shape.size() + axis] % shape[axis];
    }
    return values[static_cast<std::size_t>(position)];
  }
};

double element(TensorOp op, const Exact& left, const Exact& right, const Index& index) {
  if (op == TensorOp::MatMul) {
    double sum = 0;
    Index in_left = index;
    Index in_right = index;
    for (std::int64_t k = 0; k < left.shape.back(); ++k) {
      in_left.back() = in_right[index.size() - 2] = k;
      sum += left.at(in_left) * right.at(in_right);
    }
    return sum;
  }
  const double a = left.at(index);
  const double b = right.at(index);
  const std::map<TensorOp, double> results = {{TensorOp::Neg, -a},
                                              {TensorOp::Exp, std::exp(a)},
                                              {TensorOp::Log, std::log(a)},
                                              {TensorOp::Sqrt, std::sqrt(a)},
                                              {TensorOp::Tanh, std::tanh(a)},
                                              {TensorOp::Erf, std::erf(a)},
                                              {TensorOp::Add, a + b},
                                              {TensorOp::Sub, a - b},
                                              {TensorOp::Mul, a * b},
                                              {TensorOp::Div, a / b},
                                              {TensorOp::Max, std::max(a, b)},
                                              {TensorOp::Min, std::min(a, b)}};
  return results.at(op);
}

class GraphMaker {
 public:
  explicit GraphMaker(Choices& choices) : choices_(choices) {}

  TensorGraph make() {
    std::vector<Id> made = {source({extent(), extent()})};
    for (std::uint32_t steps = 1 + choices_.below(6); steps != 0; --steps) {
      made.push_back(grow(choices_.one_in(4) ? choices_.pick(made) : made.back()));
    }
    graph_.add_output("last", made.back());
    graph_.add_output("some", choices_.pick(made));
    return graph_;
  }

 private:
  using Id = TensorGraph::Id;

  std::int64_t extent() { return choices_.pick<std::int64_t>({2, 1, 3, 9}); }

  Id source(const Shape& shape) {
    return graph_.add_source(choices_.one_in(2) ? TensorOp::Weight : TensorOp::Input,
                             std::to_string(graph_.nodes().size()), shape);
  }

  // Something that broadcasts with the shape: some axes dropped, some made 1.
  Id partner(Shape shape) {
    shape.erase(shape.begin(),
                shape.begin() + (choices_.one_in(3) ? choices_.below(shape.size() + 1) : 0));
    for (std::int64_t& axis : shape) {
      axis = choices_.one_in(5) ? 1 : axis;
    }
    return source(shape);
  }

  Id positive(Id x) { return graph_.add_op(TensorOp::Exp, {graph_.add_op(TensorOp::Tanh, {x})}); }

  Id product(Id x, const Shape& shape) {
    const bool on_left = choices_.one_in(2);
    Shape other =
        on_left ? Shape{extent(), shape[shape.size() - 2]} : Shape{shape.back(), extent()};
    if (choices_.one_in(3)) {
      other.insert(other.begin(), shape.size() > 2 ? shape[shape.size() - 3] : 2);
      other.insert(other.begin(), shape.size() == 3 ? 1 : 0, 3);
    }
    Id y = source(other);
    if (choices_.one_in(2)) {
      y = graph_.add_op(choices_.one_in(2) ? TensorOp::Sub : TensorOp::Add, {y, partner(other)});
    }
    return graph_.add_op(TensorOp::MatMul, on_left ? std::vector{y, x} : std::vector{x, y});
  }

  Id grow(Id x) {
    using enum TensorOp;
    const Shape shape = graph_.nodes()[x].shape;
    if (!choices_.one_in(2)) {
      const Id once = product(x, shape);
      return choices_.one_in(2) ? product(once, Shape(graph_.nodes()[once].shape)) : once;
    }
    const auto op = choices_.pick<TensorOp>({Add, Sub, Mul, Div, Max, Min, Neg, Erf, Log, Sqrt});
    if (operand_count(op) == 1) {
      return graph_.add_op(op, {op == Log || op == Sqrt ? positive(x) : x});
    }
    const Id y = choices_.one_in(4) ? graph_.add_scalar(-0.3) : partner(shape);
    return graph_.add_op(op, choices_.one_in(2) ? std::vector{y, op == Div ? positive(x) : x}
                                                : std::vector{x, op == Div ? positive(y) : y});
  }

  Choices& choices_;
  TensorGraph graph_;
};

}  // namespace

TensorGraph random_tensor_graph(Choices& choices) { return GraphMaker(choices).make(); }

NamedTensors sources_for(const TensorGraph& graph) {
  std::mt19937 random(1);
  NamedTensors sources;
  for (const TensorGraph::Node& node : graph.nodes()) {
    if (node.op == TensorOp::Input || node.op == TensorOp::Weight) {
      sources[node.name] = {node.shape, std::vector<float>(element_count(node.shape))};
      std::ranges::generate(sources[node.name].values,
                            [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
    }
  }
  return sources;
}

NamedTensors reference_outputs(const TensorGraph& graph, const NamedTensors& sources) {
  std::vector<Exact> tensors;
  for (const TensorGraph::Node& node : graph.nodes()) {
    Exact tensor{node.shape, std::vector<double>(element_count(node.shape), node.scalar)};
    if (!node.name.empty()) {
      std::ranges::copy(sources.at(node.name).values, tensor.values.begin());
    }
    Index index(node.shape.size());
    for (double& value :
         std::span(tensor.values).first(node.operands.empty() ? 0 : tensor.values.size())) {
      value =
          element(node.op, tensors[node.operands.front()], tensors[node.operands.back()], index);
      for (std::size_t axis = index.size(); axis-- != 0;) {
        index[axis] = (index[axis] + 1) % node.shape[axis];
        if (index[axis] != 0) {
          break;
        }
      }
    }
    tensors.push_back(std::move(tensor));
  }
  NamedTensors outputs;
  for (const auto& [name, id] : graph.outputs()) {
    outputs[name] = {tensors[id].shape, {tensors[id].values.begin(), tensors[id].values.end()}};
  }
  return outputs;
}

NamedTensors execute(const ExecutionProgram& program, const NamedTensors& sources,
                     ExecutionDevice device) {
  const std::unique_ptr<Executor> executor = make_executor(program, device);
  bind_sources(*executor, program, sources);
  executor->run();
  executor->run();
  return fetch_outputs(*executor, program);
}

void expect_close(const NamedTensors& actual, const NamedTensors& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (const auto& [name, tensor] : expected) {
    ASSERT_EQ(actual.at(name).shape, tensor.shape) << name;
    for (std::size_t i = 0; i < tensor.values.size(); ++i) {
      ASSERT_NEAR(actual.at(name).values[i], tensor.values[i],
                  1e-4 * (1 + std::abs(tensor.values[i])))
          << name << ' ' << i;
    }
  }
}

}  // namespace roe::test
