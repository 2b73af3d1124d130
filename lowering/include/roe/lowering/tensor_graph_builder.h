#pragma once

// Building a tensor program in code. <roe/pass/tensor_compiler.h> compiles the result.
//
//     roe::TensorGraphBuilder graph;
//     const auto ids = graph.input("ids", {8}, roe::ElementType::I64);
//     const auto table = graph.constant({100, 4}, {"table", values});
//     graph.output("y", graph.apply("Gather", {table, ids}, {0}));

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "roe/lowering/catalog.h"

namespace roe {

class TensorGraph;

/// Each function throws `Error` for what the dialect would refuse, and the builder stays usable.
class TensorGraphBuilder {
 public:
  /// Valid only with the builder that made it.
  class Tensor {
   public:
    const Shape& shape() const { return shape_; }
    ElementType type() const { return type_; }

   private:
    friend class TensorGraphBuilder;
    Tensor(const TensorGraph& graph, std::uint32_t id);

    const TensorGraph* graph_;
    std::uint32_t id_;
    Shape shape_;
    ElementType type_;
  };

  explicit TensorGraphBuilder(HostOps host_ops = {});
  TensorGraphBuilder(TensorGraphBuilder&&) noexcept;
  TensorGraphBuilder& operator=(TensorGraphBuilder&&) noexcept;
  ~TensorGraphBuilder();

  Tensor input(std::string name, Shape shape, ElementType type = ElementType::F32);

  /// A weight that is given when the program is prepared.
  Tensor weight(std::string name, Shape shape, ElementType type = ElementType::F32);

  /// A weight whose values are copied now, and stored with the program.
  Tensor constant(Shape shape, const TensorBinding<const void>& values);

  Tensor scalar(float value);
  Tensor cast(const Tensor& tensor, ElementType type);

  /// Any other op of the dialect, or a host op. `numbers` are its integer arguments in their order,
  /// with 0 or 1 for a bool, or the items of its vector.
  Tensor apply(std::string_view op, const std::vector<Tensor>& operands,
               std::vector<std::int64_t> numbers = {});

  void output(const std::string& name, const Tensor& tensor);

  /// For roe's own use.
  const TensorGraph& graph() const { return *graph_; }

 private:
  std::uint32_t id_of(const Tensor& tensor) const;

  std::unique_ptr<TensorGraph> graph_;
};

}  // namespace roe
