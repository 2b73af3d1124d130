#include "lang/api/ground_terms.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/api/term_text.h"
#include "rewrite/laws/written_sums.h"

namespace roe {

using detail::Access;

namespace {

void require_fit(const Handles& handles, const Term& term, SortId sort, SortId expected) {
  if (sort != expected && sort != kAnySort && expected != kAnySort) {
    throw Error(fmt::format("expected sort {}, but {} has sort {}", handles.sort(expected).name(),
                            brief(term), handles.sort(sort).name()));
  }
}

}  // namespace

Value leaf_value(Values& values, const Handles& handles, const Term& leaf, SortId expected) {
  const Value value = [&]() -> Value {
    switch (leaf.kind()) {
      case Term::Kind::Bool:
        return {kBoolSort, from_bool(leaf.as_bool())};
      case Term::Kind::I64:
        return {kI64Sort, values.from_i64(leaf.as_i64())};
      case Term::Kind::F64:
        return {kF64Sort, values.from_f64(leaf.as_f64())};
      case Term::Kind::String:
        return {kStringSort, values.from_string(leaf.as_string())};
      case Term::Kind::Class:
        return handles.value_of(leaf);
      case Term::Kind::Variable:
        throw Error(fmt::format("{} is a variable, which only a pattern can hold", brief(leaf)));
      default:
        return {kUnitSort, kUnit};
    }
  }();
  require_fit(handles, leaf, value.sort, expected);
  return value;
}

GroundTerms::GroundTerms(Context& context, const Handles& handles, bool may_declare)
    : context_(context),
      handles_(handles),
      literals_(context.keep_literals()),
      compiler_(context, true) {
  if (!may_declare) {
    compiler_.expressions().keep_scope();
  }
}

NodeId GroundTerms::add(const Term& term, SortId expected) {
  Expressions& nodes = compiler_.expressions();
  const auto enter = [&](const Term& next) {
    if (next.kind() != Term::Kind::Call) {
      const Value leaf = leaf_value(context_.values(), handles_, next, kAnySort);
      done_.push_back(nodes.add_constant(leaf.sort, leaf.word));
    } else if (const auto known = shared_.find(Access::node(next)); known != shared_.end()) {
      done_.push_back(known->second);
    } else {
      open_.emplace_back(&next, done_.size());
    }
  };
  done_.clear();
  for (enter(term); !open_.empty();) {
    const auto [call, first] = open_.back();
    if (done_.size() - first < call->args().size()) {
      enter(call->args()[done_.size() - first]);
      continue;
    }
    const NodeId node = add_call(*call, std::span(done_).subspan(first));
    open_.pop_back();
    done_.resize(first);
    done_.push_back(node);
    // One `(vec-empty)` can serve several sorts.
    if (Access::may_be_shared(*call) && !call->args().empty()) {
      shared_.emplace(Access::node(*call), node);
    }
  }
  require_fit(handles_, term, nodes.sort(done_.back()), expected);
  if (expected != kAnySort) {
    nodes.require_sort(done_.back(), expected);
  }
  return done_.back();
}

NodeId GroundTerms::add_row(const Term& call, std::string_view action) {
  if (call.kind() != Term::Kind::Call || !handles_.table_of(call.op())) {
    throw Error(fmt::format("`{}` needs a call of a declared function or constructor, not {}",
                            action, brief(call)));
  }
  std::vector<NodeId> key(call.args().size());
  std::ranges::transform(call.args(), key.begin(), [this](const Term& part) { return add(part); });
  return compiler_.as_row(add_call(call, key), action);
}

NodeId GroundTerms::add_call(const Term& call, std::span<const NodeId> arguments) {
  Expressions& nodes = compiler_.expressions();
  if (const std::optional<TableId> table = handles_.table_of(call.op())) {
    return nodes.add_table_call(*table, arguments);
  }
  const detail::OpData& op = Access::data(call.op());
  if (op.name != "unstable-fn" && context_.scope.catalog.overloads(op.name).empty()) {
    throw Error(fmt::format("{} can be part of a rule, but not of a term", brief(call)));
  }
  const NodeId node = nodes.add_primitive_call(op.name, arguments);
  if (op.result) {
    nodes.require_sort(node, handles_.id_of(*op.result));
  }
  return node;
}

std::vector<Word> GroundTerms::look_up(std::optional<NodeId> root) {
  const Action action = compiler_.finish_action();
  EGraph& graph = context_.graph();
  std::vector<Word> registers;
  registers.reserve(action.code().size());
  std::vector<Word> values;
  const auto find_sum = [&](Register index) {
    if (registers[index] == kNoValue) {
      registers[index] =
          find_written_sum(graph, context_.engine.laws.closure, action, registers, index);
    }
  };
  const bool has_sums = root && graph.has_sums();
  for (const Action::Instruction& instruction : action.code()) {
    for (const Register operand : has_sums ? action.operands(instruction) : std::span<Register>()) {
      if (!may_join(graph, action, registers, instruction, operand)) {
        find_sum(operand);
      }
    }
    values.resize(instruction.operand_count);
    std::ranges::transform(action.operands(instruction), values.begin(),
                           [&](Register operand) { return registers[operand]; });
    const Primitive* called =
        instruction.op == Action::Op::Compute ? &action.primitive(instruction) : nullptr;
    if (called != nullptr && called->effect == Effect::Writes) {
      throw Error(fmt::format("`{}` changes the e-graph, so it cannot be looked up", called->name));
    }
    if (std::ranges::count(values, kNoValue) != 0) {
      registers.push_back(kNoValue);
    } else if (instruction.op == Action::Op::Constant) {
      registers.push_back(action.execute(graph, instruction, values));
    } else {
      registers.push_back(called != nullptr ? evaluate_once(graph, *called, values)
                                            : graph.read(instruction.table(), values));
    }
  }
  if (has_sums) {
    find_sum(compiler_.register_of(*root));
  }
  return registers;
}

}  // namespace roe
