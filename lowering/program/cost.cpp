#include "lowering/program/cost.h"

#include <algorithm>

namespace roe {
namespace {

struct Rates {
  double operations_per_second;
  double bytes_per_second;
  double seconds_per_launch;
};

// The H100's first two are from its data sheet (SXM, f32), and the third is measured within a
// graph. The CPU's assume a few AVX2 cores that work from their last-level cache.
constexpr Rates kH100Rates = {67e12, 3.35e12, 2e-6};
constexpr Rates kCpuRates = {2e11, 5e10, 1e-7};

void add_work(Work& total, const Work& part, double times = 1) {
  total.operations += times * part.operations;
  total.bytes += times * part.bytes;
  total.launches += times * part.launches;
}

// A repeated axis is read once.
double distinct_elements(const Shape& shape, const View& view) {
  double count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    count *= view.strides[axis] == 0 ? 1 : static_cast<double>(shape[axis]);
  }
  return count;
}

double distinct_bytes(const Shape& shape, const View& view) {
  return distinct_elements(shape, view) * static_cast<double>(view.element_size());
}

Work part_work(const Kernel& kernel) {
  Work work{.launches = 1};
  std::vector<View> spans(kernel.code.size(), {.strides = Strides(kernel.shape.size())});
  for (std::size_t value = 0; value < kernel.code.size(); ++value) {
    const Kernel::Instruction& instruction = kernel.code[value];
    Strides& varies = spans[value].strides;
    if (instruction.op == TensorOp::Input) {
      varies = kernel.loads[instruction.a].strides;
      work.bytes += distinct_bytes(kernel.shape, kernel.loads[instruction.a]);
    } else if (instruction.op != TensorOp::Scalar) {
      for (const std::uint32_t operand : instruction.operands()) {
        std::ranges::transform(varies, spans[operand].strides, varies.begin(), std::bit_or());
      }
      work.operations += distinct_elements(kernel.shape, spans[value]);
      varies.back() = is_reduction(instruction.op) ? 0 : varies.back();
    }
  }
  for (const Kernel::Store& store : kernel.stores) {
    work.bytes += distinct_bytes(kernel.shape, store.view);
  }
  return work;
}

// A view that runs across the rows of its tensor takes about twice as long as one along them.
double crossing_bytes(const Kernel& kernel) {
  double bytes = 0;
  for (const View* view : kernel.views()) {
    bytes += view->strides.back() > 1 && !kernel.by_rows ? distinct_bytes(kernel.shape, *view) : 0;
  }
  return bytes;
}

Work part_work(const Product& product) {
  const double results = size_of(product.c_shape());
  return {2 * results * static_cast<double>(product.inner),
          distinct_bytes(product.a_shape(), product.a) +
              distinct_bytes(product.b_shape(), product.b) +
              distinct_bytes(product.c_shape(), product.c),
          1};
}

Work part_work(const Gather& gather) {
  return work_of(TensorOp::Gather, {}, {gather.outer, gather.count, gather.inner});
}

Work part_work(const HostOpDesc& op) {
  std::vector<Shape> shapes(op.inputs.size());
  std::ranges::transform(op.inputs, shapes.begin(), &HostOpDesc::Input::shape);
  return work_of(host_op_named(op.op), shapes, op.out_shape);
}

Work loop_work(const std::vector<BodyNode>& body, std::size_t length) {
  Work work;
  for (const BodyNode& node : body) {
    add_work(work, std::visit([](const auto& part) { return part_work(part); }, node),
             static_cast<double>(length));
  }
  return work;
}

}  // namespace

double estimated_seconds(const Work& work, CostTarget target) {
  const Rates& rates = target == CostTarget::H100 ? kH100Rates : kCpuRates;
  return work.operations / rates.operations_per_second + work.bytes / rates.bytes_per_second +
         work.launches * rates.seconds_per_launch;
}

Work work_of(TensorOp op, std::span<const Shape> operands, const Shape& result, ElementType type) {
  Work work = definition_of(op).work(operands, result);
  work.bytes *= static_cast<double>(arena_size(type));
  return work;
}

Work work_as_written(const TensorGraph& graph) {
  Work total;
  const auto add_node = [&](TensorGraph::Id id, std::int64_t times) {
    add_work(
        total,
        work_of(graph[id].op, graph.shapes_of(graph[id].operands), graph[id].shape, graph[id].type),
        static_cast<double>(times));
  };
  for (const TensorGraph::Id id : graph.needed()) {
    if (graph[id].op == TensorOp::Scan) {
      for (const TensorGraph::Id part : graph.loop_of(graph[id].operands[1])) {
        add_node(part, graph[id].numbers[0]);
      }
    } else if (!graph[id].in_loop) {
      add_node(id, 1);
    }
  }
  return total;
}

Work work_of(std::span<const ProgramNode> nodes) {
  Work total;
  const NodeCases work{
      [](const DeviceScan& scan) { return loop_work(scan.body, scan.length); },
      [](const ScanHostDesc& scan) { return loop_work(scan.plan->body->nodes, scan.length); },
      [](const auto& part) { return part_work(part); }};
  for (const ProgramNode& node : nodes) {
    add_work(total, std::visit(work, node));
  }
  return total;
}

double wave_seconds(const ExecutionProgram& program, CostTarget target) {
  Work work = work_of(program.nodes);
  for (const ProgramNode& node : program.nodes) {
    if (const auto* kernel = std::get_if<Kernel>(&node)) {
      work.bytes += crossing_bytes(*kernel);
    }
    const auto* product = std::get_if<Product>(&node);
    if (product != nullptr && target == CostTarget::Cpu) {
      work.bytes -=
          product->joins_previous ? 2 * distinct_bytes(product->a_shape(), product->a) : 0;
      work.bytes -= product->joins_next ? 2 * distinct_bytes(product->c_shape(), product->c) : 0;
    }
  }
  return estimated_seconds(work, target);
}

}  // namespace roe
