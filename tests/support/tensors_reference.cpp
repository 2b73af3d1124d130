// The dialect's meaning, written to be plainly right: each element of a result is worked out by
// itself, from its index.

#include <algorithm>
#include <cmath>
#include <functional>

#include "support/tensors.h"

namespace roe::test {
namespace {

using TensorIndex = std::vector<std::int64_t>;

struct ExactTensor {
  Shape shape;
  std::vector<double> values;

  // With broadcasting: the index may have more axes, and anything along an extent of 1.
  double at(const TensorIndex& index) const {
    const std::int64_t* own = index.data() + (index.size() - shape.size());
    std::int64_t position = 0;
    for (const std::int64_t extent : shape) {
      position = position * extent + (extent == 1 ? 0 : *own);
      ++own;
    }
    return values.at(to_size(position));
  }

  double along(TensorIndex index, std::size_t axis, std::int64_t place) const {
    index[axis] = place;
    return at(index);
  }
};

ExactTensor tabulate(const Shape& shape, const std::function<double(const TensorIndex&)>& element) {
  ExactTensor tensor{shape, std::vector<double>(element_count(shape))};
  TensorIndex index(shape.size());
  for (double& value : tensor.values) {
    value = element(index);
    for (std::size_t axis = shape.size(); axis-- != 0;) {
      index[axis] = (index[axis] + 1) % shape[axis];
      if (index[axis] != 0) {
        break;
      }
    }
  }
  return tensor;
}

double exact_pointwise(TensorOp op, double a, double b) {
  using enum TensorOp;
  switch (op) {
    case Neg:
      return -a;
    case Exp:
      return std::exp(a);
    case Log:
      return std::log(a);
    case Sqrt:
      return std::sqrt(a);
    case Tanh:
      return std::tanh(a);
    case Erf:
      return std::erf(a);
    case Abs:
      return std::abs(a);
    case Sin:
      return std::sin(a);
    case Cos:
      return std::cos(a);
    case Floor:
      return std::floor(a);
    case Pow:
      return std::pow(a, b);
    case Less:
      return a < b ? 1 : 0;
    case Equal:
      return a == b ? 1 : 0;
    case Cast:
    case Expand:
      return a;
    case Add:
    case ReduceSum:
      return a + b;
    case Sub:
      return a - b;
    case Mul:
      return a * b;
    case Div:
      return a / b;
    default:
      return std::isunordered(a, b) ? NAN : op == Min ? std::min(a, b) : std::max(a, b);
  }
}

// The matrix that `index` lies in, whose last two items are ignored.
std::vector<double> exact_matrix(const ExactTensor& tensor, TensorIndex index) {
  const Shape sides(tensor.shape.end() - 2, tensor.shape.end());
  return tabulate(sides,
                  [&](const TensorIndex& within) {
                    std::ranges::copy(within, index.end() - 2);
                    return tensor.at(index);
                  })
      .values;
}

// Gauss and Jordan's method, on [a | b].
std::vector<double> exact_solution(std::vector<double> a, std::vector<double> b, std::size_t side) {
  const std::size_t columns = b.size() / side;
  const auto add_row = [&](std::size_t to, std::size_t from, double factor) {
    for (auto [matrix, width] : {std::pair(a.data(), side), std::pair(b.data(), columns)}) {
      for (std::size_t column = 0; column < width; ++column) {
        matrix[to * width + column] += factor * matrix[from * width + column];
      }
    }
  };
  for (std::size_t k = 0; k < side; ++k) {
    for (std::size_t row = k + 1; row < side && std::abs(a[k * side + k]) < 0.1; ++row) {
      add_row(k, row, 1);
    }
    add_row(k, k, 1 / a[k * side + k] - 1);
    for (std::size_t row = 0; row < side; ++row) {
      add_row(row, k, row == k ? 0 : -a[row * side + k]);
    }
  }
  return b;
}

std::vector<double> exact_cholesky(const std::vector<double>& a, std::size_t side) {
  std::vector<double> lower(a.size());
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = a[i * side + j];
      for (std::size_t k = 0; k < j; ++k) {
        rest -= lower[i * side + k] * lower[j * side + k];
      }
      lower[i * side + j] = i == j ? std::sqrt(rest) : rest / lower[j * side + j];
    }
  }
  return lower;
}

ExactTensor exact_factoring(const TensorGraph::Node& node, const ExactTensor& a, ExactTensor b) {
  Shape shape = node.shape;
  if (b.shape.size() == 1) {
    b.shape.push_back(1);
    shape.push_back(1);
  }
  const std::size_t side = to_size(a.shape.back());
  std::vector<double> values;
  tabulate(batch_axes(shape), [&](TensorIndex index) {
    index.resize(shape.size());
    std::ranges::copy(node.op == TensorOp::Solve
                          ? exact_solution(exact_matrix(a, index), exact_matrix(b, index), side)
                          : exact_cholesky(exact_matrix(a, index), side),
                      std::back_inserter(values));
    return 0;
  });
  return {node.shape, values};
}

double exact_element(const TensorGraph::Node& node, const ExactTensor& a, const ExactTensor& b,
                     const TensorIndex& index) {
  const std::size_t axis = node.numbers.empty() ? 0 : to_size(node.numbers[0]);
  if (node.op == TensorOp::MatMul) {
    double sum = 0;
    for (std::int64_t k = 0; k < a.shape.back(); ++k) {
      sum += a.along(index, index.size() - 1, k) * b.along(index, index.size() - 2, k);
    }
    return sum;
  }
  if (is_reduction(node.op)) {
    double total = a.at(index);
    for (std::int64_t k = 1; k < a.shape[axis]; ++k) {
      total = exact_pointwise(node.op, total, a.along(index, axis, k));
    }
    return total;
  }
  if (node.op == TensorOp::Transpose) {
    TensorIndex from(index.size());
    for (std::size_t i = 0; i < index.size(); ++i) {
      from[to_size(node.numbers[i])] = index[i];
    }
    return a.at(from);
  }
  if (node.op == TensorOp::Slice) {
    return a.along(index, axis, index[axis] + node.numbers[1]);
  }
  if (node.op == TensorOp::Concat) {
    return index[axis] < a.shape[axis] ? a.at(index)
                                       : b.along(index, axis, index[axis] - a.shape[axis]);
  }
  if (node.op == TensorOp::Window) {
    TensorIndex from = index;
    from.erase(from.begin() + node.numbers[0]);
    return a.along(from, axis, index[axis] * node.numbers[2] + index[axis + 1]);
  }
  if (node.op == TensorOp::Gather) {
    TensorIndex from = index;
    const auto first = from.begin() + node.numbers[0];
    const auto place = static_cast<std::int64_t>(b.at({first, first + std::ssize(b.shape)}));
    from.insert(from.erase(first, first + std::ssize(b.shape)), 0);
    return a.along(from, axis, place < 0 ? place + a.shape[axis] : place);
  }
  const double value = exact_pointwise(node.op, a.at(index), b.at(index));
  if (node.type == ElementType::Bool) {
    return value != 0 ? 1 : 0;
  }
  return is_integer(node.type) ? std::trunc(value) + 0.0 : value;  // An integer has no -0.
}

ExactTensor exact_sort(const ExactTensor& a, std::size_t axis) {
  std::map<TensorIndex, std::vector<double>> lines;
  return tabulate(a.shape, [&](TensorIndex index) {
    const std::int64_t place = std::exchange(index[axis], 0);
    std::vector<double>& line = lines[index];
    if (line.empty()) {
      line = tabulate({a.shape[axis]}, [&](const TensorIndex& k) {
               return a.along(index, axis, k[0]);
             }).values;
      std::ranges::sort(line, [](double x, double y) { return !std::isnan(x) && !(x >= y); });
    }
    return line[to_size(place)];
  });
}

class ExactEvaluation {
 public:
  ExactEvaluation(const TensorGraph& graph, const NamedTensors& sources)
      : graph_(graph), values_(graph.size()) {
    for (const TensorGraph::Id id : graph.needed()) {
      const TensorGraph::Node& node = graph[id];
      if (node.op == TensorOp::Input || node.op == TensorOp::Weight) {
        const std::vector<float>& given = sources.at(node.name).values;
        values_[id] = {node.shape, {given.begin(), given.end()}};
      } else if (!node.in_loop) {
        values_[id] = node.op == TensorOp::Scan ? scan(node) : compute(node);
      }
    }
  }

  const ExactTensor& operator[](TensorGraph::Id id) const { return values_[id]; }

 private:
  ExactTensor compute(const TensorGraph::Node& node) const {
    if (node.op == TensorOp::Scalar) {
      return {{}, {node.scalar}};
    }
    const ExactTensor& a = values_[node.operands.front()];
    const ExactTensor& b = values_[node.operands.back()];
    if (node.op == TensorOp::Reshape) {
      return {node.shape, a.values};
    }
    if (node.op == TensorOp::Where) {
      return tabulate(node.shape, [&](const TensorIndex& index) {
        return (a.at(index) != 0 ? values_[node.operands[1]] : b).at(index);
      });
    }
    if (is_host_op(node.op)) {
      return node.op == TensorOp::Sort ? exact_sort(a, to_size(node.numbers[0]))
                                       : exact_factoring(node, a, b);
    }
    return tabulate(node.shape,
                    [&](const TensorIndex& index) { return exact_element(node, a, b, index); });
  }

  ExactTensor scan(const TensorGraph::Node& node) {
    ExactTensor carry = values_[node.operands[0]];
    ExactTensor trajectory{node.shape, {}};
    for (std::int64_t step = 0; step < node.numbers[0]; ++step) {
      for (const TensorGraph::Id id : graph_.loop_of(node.operands[1])) {
        const TensorGraph::Node& part = graph_[id];
        if (part.op == TensorOp::Step) {
          values_[id] = tabulate(part.shape, [&](TensorIndex index) {
            index.insert(index.begin(), step);
            return values_[part.operands[0]].at(index);
          });
        } else {
          values_[id] = part.op == TensorOp::Carry ? carry : compute(part);
        }
      }
      carry = values_[node.operands[1]];
      std::ranges::copy(carry.values, std::back_inserter(trajectory.values));
    }
    return node.numbers[1] != 0 ? trajectory : carry;
  }

  const TensorGraph& graph_;
  std::vector<ExactTensor> values_;
};

}  // namespace

NamedTensors reference_outputs(const TensorGraph& graph, const NamedTensors& sources) {
  const ExactEvaluation evaluation(graph, sources);
  NamedTensors outputs;
  for (const auto& [name, id] : graph.outputs()) {
    const ExactTensor& exact = evaluation[id];
    HostTensor& output = outputs[name] = {exact.shape, std::vector<float>(exact.values.size())};
    std::ranges::transform(exact.values, output.values.begin(),
                           [](double value) { return static_cast<float>(value); });
  }
  return outputs;
}

}  // namespace roe::test
