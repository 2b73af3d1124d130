#include "lowering/saturate/tensor_egraph.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "egraph/values/value_text.h"
#include "extract/live_extraction.h"
#include "lowering/program/cost.h"
#include "support/source.h"

namespace roe {
namespace {

// The values of `tensor-stage`. A scan's is `kFirstLoopStage` plus its node's id.
constexpr std::int64_t kFixedStage = 0;
constexpr std::int64_t kWaveStage = 1;
constexpr std::int64_t kFirstLoopStage = 2;

double count_of(const Shape& shape) {
  double count = 1;
  for (const std::int64_t extent : shape) {
    count *= static_cast<double>(extent);
  }
  return count;
}

}  // namespace

class TensorEGraph::RowCosts {
 public:
  RowCosts(const TensorEGraph& terms, const WorkCost& cost) : terms_(terms), cost_(cost) {
    for (const auto& [id, tensor, operands] : terms.written_) {
      most_elements_ = std::max(most_elements_, count_of(terms.program_[id].shape));
      written_.insert(terms.canonical(tensor));
      for (const Word operand : can_fuse(terms.program_[id].op) ? operands : Key()) {
        feeds_kernel_.insert(terms.canonical(operand));
      }
    }
    const Table& slices = terms.graph_.table(terms.tables_["Slice"]);
    for (RowId row = 0; row < slices.size(); ++row) {
      if (!slices.is_dead(row) && !written_.contains(slices.value(row, 0))) {
        ++slice_counts_[slices.value(row, 0)];
      }
      // A slice that has moved inwards feeds the sliced form of the same kernel.
      if (!slices.is_dead(row) && feeds_kernel_.contains(slices.value(row, 0))) {
        feeds_kernel_.insert(slices.result(row));
      }
    }
  }

  bool has_shared_products() const { return !slice_counts_.empty(); }

  /// With `share`, the cost of a product that replaces several is divided among them. Otherwise
  /// none of them would choose it.
  double of(LiveGraph::Row place, bool share) const {
    const Table& table = terms_.graph_.table(place.table);
    const Word tensor = table.result(place.row);
    const std::optional<TensorRow> row = terms_.tables_.decode(place.table, table.key(place.row));
    const std::optional<Shape> shape = row ? terms_.shape_of(tensor) : std::nullopt;
    const std::optional<std::int64_t> stage = row ? terms_.stage_of(tensor) : std::nullopt;
    if (!row || !shape || !stage || shape->size() > kMaxRank || count_of(*shape) > most_elements_) {
      return kLeftOut;
    }
    const TensorOp op = row->operation.op;
    std::int64_t own_stage = is_input(op) ? kWaveStage : kFixedStage;
    std::vector<Shape> operands;
    for (const Word operand : row->operands) {
      operands.push_back(terms_.shape_of(operand).value_or(Shape{}));
      if (!terms_.shape_of(operand) || operands.back().size() > kMaxRank) {
        return kLeftOut;
      }
      own_stage = std::max(own_stage, terms_.stage_of(operand).value_or(kWaveStage));
    }
    if (op == TensorOp::Carry || op == TensorOp::Step) {
      return row->is_tagged && *stage >= kFirstLoopStage ? kTieSeconds : kLeftOut;
    }
    if (op == TensorOp::Scan) {
      own_stage = kWaveStage;
    }
    // A class that has any member outside a loop may be used there.
    if (own_stage >= kFirstLoopStage && own_stage != *stage) {
      return kLeftOut;
    }
    return kTieSeconds + runs_in(own_stage) * seconds(op, operands, *shape, tensor, share);
  }

 private:
  static constexpr double kTieSeconds = 1e-11;  // Of two equal programs, the shorter wins.
  static constexpr double kWavesPerPreparation = 1e4;

  double runs_in(std::int64_t stage) const {
    if (stage >= kFirstLoopStage) {
      return static_cast<double>(
          terms_.program_[static_cast<Id>(stage - kFirstLoopStage)].numbers[0]);
    }
    return stage == kWaveStage ? 1 : 1 / kWavesPerPreparation;
  }

  double seconds(TensorOp op, std::span<const Shape> operands, const Shape& shape, Word tensor,
                 bool share) const {
    Work work = work_of(op, operands, shape);
    if (can_fuse(op) && feeds_kernel_.contains(tensor)) {
      // A fused op's result stays in a register. This takes off its store, and the load that its
      // reader will be charged for.
      work.bytes = std::max(0.0, work.bytes - 2 * static_cast<double>(byte_count(shape)));
      work.launches = 0;
    }
    const auto slices = slice_counts_.find(tensor);
    const bool is_shared = share && op == TensorOp::MatMul && slices != slice_counts_.end();
    return cost_(work) / (is_shared ? slices->second : 1);
  }

  const TensorEGraph& terms_;
  const WorkCost& cost_;
  double most_elements_ =
      1 << 26;  // Or the program's largest tensor: time is not bought with more.
  std::unordered_set<Word> written_;
  std::unordered_set<Word> feeds_kernel_;
  std::unordered_map<Word, unsigned> slice_counts_;
};

TensorEGraph::TensorEGraph(EGraph& graph, Workers& workers, const TensorGraph& program)
    : graph_(graph),
      workers_(workers),
      program_(program),
      tables_(graph, program.host_ops()),
      shapes_(tables_["tensor-shape"]),
      stages_(tables_["tensor-stage"]),
      tensor_sort_(graph.schema(shapes_).columns[0]) {
  graph.transact(workers, [&] { add_program(); });
  graph.transact(workers, [&] { add_sibling_products(); });
}

void TensorEGraph::add_program() {
  for (const Id id : program_.needed()) {
    Classes loop;
    if (program_[id].op == TensorOp::Scan) {
      for (const Id part : program_.loop_of(program_[id].operands[1])) {
        add_node(part, id, loop);
      }
    }
    if (!program_[id].in_loop) {
      add_node(id, std::nullopt, loop);
    }
  }
}

void TensorEGraph::add_node(Id id, std::optional<Id> scan, Classes& classes) {
  const TensorGraph::Node& node = program_[id];
  std::vector<Word> operands(node.operands.size());
  std::ranges::transform(node.operands, operands.begin(), [&](Id operand) {
    return (program_[operand].in_loop ? classes : outer_).at(operand);
  });
  std::vector<Word> key = tables_.encode(node, operands);
  std::string table = constructor_of(node, program_.host_ops());
  const std::int64_t stage = scan            ? kFirstLoopStage + *scan
                             : node.per_wave ? kWaveStage
                                             : kFixedStage;
  if (scan && (node.op == TensorOp::Carry || node.op == TensorOp::Step)) {
    Values& values = graph_.values();
    key.insert(key.begin(), {values.from_i64(stage), values.from_i64(program_[*scan].numbers[0])});
    table.insert(0, "Loop");
  }
  const Word tensor = graph_.add(tables_[table], key);
  (scan ? classes : outer_)[id] = tensor;
  set_facts(tensor, node.shape, stage);
  written_.push_back({id, tensor, std::move(operands)});
}

// Numbers the products that share one operand and whose other is a matrix that is known earlier.
void TensorEGraph::add_sibling_products() {
  std::map<std::pair<Word, std::size_t>, std::vector<Word>> families;
  for (const auto& [id, tensor, operands] : written_) {
    for (std::size_t side = 0; side < 2 && program_[id].op == TensorOp::MatMul; ++side) {
      if (program_[program_[id].operands[side]].shape.size() == 2 &&
          stage_of(operands[side]) < stage_of(operands[1 - side])) {
        families[{operands[1 - side], side}].push_back(operands[side]);
      }
    }
  }
  Values& values = graph_.values();
  for (const auto& [family, matrices] : families) {
    for (std::size_t n = 0; matrices.size() > 1 && n < matrices.size(); ++n) {
      graph_.add(tables_["sibling-product"],
                 std::array{family.first, values.from_i64(to_signed(family.second)),
                            values.from_i64(to_signed(n)), values.from_i64(std::ssize(matrices)),
                            matrices[n]});
    }
  }
}

void TensorEGraph::set_facts(Word tensor, const Shape& shape, std::int64_t stage) {
  graph_.write(shapes_, {&tensor, 1}, tables_.dims_word(shape));
  graph_.write(stages_, {&tensor, 1}, graph_.values().from_i64(stage));
}

std::optional<Shape> TensorEGraph::shape_of(Word tensor) const {
  const Word dims = graph_.read(shapes_, {&tensor, 1});
  return dims == kNoValue ? std::nullopt : std::optional(tables_.dims_of(dims));
}

std::optional<std::int64_t> TensorEGraph::stage_of(Word tensor) const {
  const Word stage = graph_.read(stages_, {&tensor, 1});
  return stage == kNoValue ? std::nullopt : std::optional(graph_.values().to_i64(stage));
}

bool TensorEGraph::analyse_registered_ops() {
  const auto analyse = [&](const HostOp& op, const Table& table, RowId row) {
    std::vector<Shape> operands;
    std::int64_t stage = kFixedStage;
    for (const Word operand : table.key(row)) {
      const std::optional<Shape> shape = shape_of(operand);
      const std::optional<std::int64_t> operand_stage = stage_of(operand);
      if (!shape || !operand_stage) {
        return;
      }
      operands.push_back(*shape);
      stage = std::max(stage, *operand_stage);
    }
    Operation operation{.op = TensorOp::Registered, .name = op.name};
    set_facts(table.result(row), infer_shape(operation, operands, program_.host_ops()), stage);
  };
  return graph_.transact(workers_, [&] {
    for (const HostOp& op : program_.host_ops().all()) {
      const Table& table = graph_.table(tables_[op.name]);
      for (RowId row = 0; row < table.size(); ++row) {
        if (!table.is_dead(row)) {
          analyse(op, table, row);
        }
      }
    }
  });
}

// A node takes the name of the written node that it equals or is a slice of, or else that of the
// node that reads it. Stored weights keep their values.
void TensorEGraph::copy_origins(TensorGraph& tensors, std::span<const Word> classes) const {
  std::unordered_map<Word, Id> originals;
  for (const Written& node : written_) {
    originals.try_emplace(canonical(node.tensor), node.id);
    tensors.copy_stored_weight(program_, node.id);
  }
  const Table& slices = graph_.table(tables_["Slice"]);
  for (RowId row = 0; row < slices.size(); ++row) {
    const auto whole = slices.is_dead(row) ? originals.end() : originals.find(slices.value(row, 0));
    if (whole != originals.end()) {
      originals.try_emplace(slices.result(row), Id{whole->second});
    }
  }
  for (auto id = static_cast<Id>(classes.size()); id-- != 0;) {
    if (const auto original = originals.find(classes[id]); original != originals.end()) {
      tensors.set_origin_of(id, program_[original->second].origin);
    }
    for (const Id operand : tensors[id].operands) {
      tensors.set_origin_of(operand, tensors[id].origin);
    }
  }
}

std::vector<TensorGraph> TensorEGraph::extract(const WorkCost& cost) const {
  std::vector<Value> roots;
  roots.reserve(program_.outputs().size());
  for (const auto& output : program_.outputs()) {
    roots.push_back({tensor_sort_, canonical(outer_.at(output.second))});
  }
  const RowCosts costs(*this, cost);
  std::vector<TensorGraph> programs;
  for (int share = 0; share <= (costs.has_shared_products() ? 1 : 0); ++share) {
    const CostModel model{
        .by_row = [&](LiveGraph::Row row, double) { return costs.of(row, share != 0); },
        .base_value = 0};
    // The search is bounded by its work. A bound in time would make the answer vary.
    const LiveExtraction extraction(graph_, roots, model, {.time_limit = 1e6});
    TensorBuilder builder(program_.host_ops());
    std::vector<Word> classes;  // By node.
    for (const auto [table, row] : extraction.rows()) {
      if (auto decoded = tables_.decode(table, graph_.table(table).key(row))) {
        const Word tensor = graph_.table(table).result(row);
        builder.add(std::move(*decoded), tensor);
        classes.resize(builder.tensors().size(), tensor);
      }
    }
    copy_origins(builder.tensors(), classes);
    auto root = roots.begin();
    for (const auto& [name, id] : program_.outputs()) {
      builder.add_output(name, root++->word);
      const TensorGraph::Node& result = builder.tensors()[builder.tensors().outputs().at(name)];
      if (result.shape != program_[id].shape || result.type != program_[id].type) {
        throw Error(
            fmt::format("the output {} has another shape or type", abbreviate(quote(name))));
      }
    }
    programs.push_back(std::move(builder.tensors()));
  }
  return programs;
}

}  // namespace roe
