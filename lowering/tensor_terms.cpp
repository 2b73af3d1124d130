#include "lowering/tensor_terms.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "egraph/source.h"
#include "egraph/value_text.h"
#include "extract/live_graph.h"
#include "extract/tree_extractor.h"

namespace roe {
namespace {

constexpr double kUnusable = std::numeric_limits<double>::infinity();

Shape shape_from(const Values& values, Word dims) {
  Shape shape;
  for (const Word extent : values.words(dims)) {
    shape.push_back(values.to_i64(extent));
  }
  return shape;
}

// A row is unusable if it cannot be lowered, or if the analysis did not reach it before a limit.
double row_cost(const EGraph& graph, TableId shapes, LiveGraph::Row row) {
  const std::optional<TensorOp> op = tensor_op_named(graph.schema(row.table).name);
  if (!op || operand_count(*op) == 0) {
    return op ? 0 : kUnusable;
  }
  const Table& table = graph.table(row.table);
  std::vector<Shape> columns;
  for (std::uint32_t column = 0; column < table.width(); ++column) {
    const Word tensor = table.value(row.row, column);
    const Word dims = graph.read(shapes, {&tensor, 1});
    if (dims == kNoValue) {
      return kUnusable;
    }
    columns.push_back(shape_from(graph.values(), dims));
  }
  return work_of(*op, std::span(columns).first(table.arity()), columns.back()).estimated_seconds();
}

void add_best_rows(const EGraph& graph, const LiveGraph& live,
                   const TreeExtractor<double>& extractor, Value root, TensorRows& rows) {
  for (std::vector<Word> pending = {root.word}; !pending.empty();) {
    const Word tensor = pending.back();
    const auto [id, row] = live.row_of(extractor.choice(live.find({root.sort, tensor})));
    const Key key = graph.table(id).key(row);
    const std::size_t before = pending.size();
    for (std::size_t i = key.size(); i-- != 0;) {
      if (graph.schema(id).columns[i] == root.sort && !rows.has(key[i])) {
        pending.push_back(key[i]);
      }
    }
    if (pending.size() == before) {
      rows.add(id, key, tensor);
      pending.pop_back();
    }
  }
}

}  // namespace

void TensorRows::add(TableId table, Key key, Word result) {
  const Values& values = graph_.values();
  const std::string& name = graph_.schema(table).name;
  if (name == "Output") {
    add_output(std::string(values.to_string(key[0])), key[1]);
    return;
  }
  const std::optional<TensorOp> op = tensor_op_named(name);
  if (!op) {
    throw Error(
        fmt::format("`{}` cannot be lowered: roe compiles elementwise ops and MatMul", name));
  }
  if (has(result)) {
    return;
  }
  std::vector<TensorGraph::Id> operands;
  for (const Word operand : key.first(operand_count(*op))) {
    if (!has(operand)) {
      throw Error("this operand must be built by the program itself, not by its rules");
    }
    operands.push_back(ids_.at(operand));
  }
  TensorGraph::Id id = 0;
  if (*op == TensorOp::Scalar) {
    id = tensors_.add_scalar(values.to_f64(key[0]));
  } else if (operands.empty()) {
    id =
        tensors_.add_source(*op, std::string(values.to_string(key[0])), shape_from(values, key[1]));
  } else {
    id = tensors_.add_op(*op, std::move(operands));
  }
  ids_[result] = id;
}

void TensorRows::add_output(const std::string& name, Word tensor) {
  if (!has(tensor)) {
    throw Error("an output must be built by the program itself, not by its rules");
  }
  tensors_.add_output(name, ids_.at(tensor));
  output_classes_[name] = tensor;
}

TensorGraph extract_cheapest(const EGraph& graph, TableId shapes, const TensorRows& original) {
  const SortId sort = graph.schema(shapes).columns.front();
  std::vector<Value> roots;
  for (const auto& output : original.output_classes()) {
    roots.push_back({sort, graph.canonical(sort, output.second)});
  }
  const LiveGraph live(graph, roots);
  std::vector<double> costs(live.terms().node_count());
  for (std::uint32_t node = 0; live.is_row(node); ++node) {
    costs[node] = row_cost(graph, shapes, live.row_of(node));
  }
  TreeExtractor<double> extractor(live.terms(), costs);

  const TensorGraph& before = original.tensors();
  TensorRows best(graph);
  auto root = roots.begin();
  for (const auto& [name, id] : before.outputs()) {
    if (!extractor.solve(live.find(*root)) || std::isinf(extractor.cost(live.find(*root)))) {
      return before;
    }
    add_best_rows(graph, live, extractor, *root, best);
    best.add_output(name, root++->word);
    if (best.tensors().nodes()[best.tensors().outputs().at(name)].shape !=
        before.nodes()[id].shape) {
      throw Error(
          fmt::format("the rules changed the shape of the output {}", abbreviate(quote(name))));
    }
  }
  return best.tensors().estimated_seconds() < before.estimated_seconds() ? best.tensors() : before;
}

}  // namespace roe
