#include "rewrite/rule/action.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "egraph/values/value_text.h"

namespace roe {
namespace {

// Words on the stack where they are few, as in nearly every merge function and call.
class Scratch {
 public:
  std::span<Word> take(std::size_t size) {
    if (size <= few_.size()) {
      return std::span(few_).first(size);
    }
    many_.resize(size);
    return many_;
  }

 private:
  std::array<Word, 16> few_{};
  std::vector<Word> many_;
};

}  // namespace

Register Action::compute(Primitive primitive, std::span<const Register> operands, Span span) {
  primitives_.push_back(std::move(primitive));
  return push(Op::Compute, to_u32(primitives_.size() - 1), operands, span);
}

void Action::unite(SortId sort, Register a, Register b) {
  push(Op::Unite, index_of(sort), std::array{a, b}, {});
}

bool Action::observes_pending_rows(const EGraph& graph) const {
  std::vector<bool> may_be_fresh(code_.size());
  for (std::size_t i = 0; i < code_.size(); ++i) {
    const Instruction& instruction = code_[i];
    const bool takes_fresh = std::ranges::any_of(
        operands(instruction), [&](Register operand) { return may_be_fresh[operand]; });
    if (instruction.op == Op::Remove || (instruction.op == Op::Read && takes_fresh)) {
      return true;
    }
    if (instruction.op == Op::Write && may_be_fresh[operands(instruction).back()] &&
        graph.schema(instruction.table()).merge) {
      return true;
    }
    if (instruction.op == Op::Compute) {
      const Primitive& called = primitive(instruction);
      if (called.effect > Effect::Packs || (called.effect == Effect::None && takes_fresh)) {
        return true;
      }
      may_be_fresh[i] = takes_fresh && graph.values().holds_classes(called.result);
    }
    may_be_fresh[i] = may_be_fresh[i] || instruction.op == Op::Add;
  }
  return false;
}

bool Action::is_idempotent(const EGraph& graph) const {
  return std::ranges::all_of(code_, [&](const Instruction& instruction) {
    if (instruction.op == Op::Write) {
      const Schema& schema = graph.schema(instruction.table());
      return !schema.merge || schema.merge_ignores_repeats;
    }
    return instruction.op != Op::Compute || only_reads(instruction);
  });
}

bool Action::only_reads(const Instruction& instruction) const {
  return instruction.op == Op::Read ||
         (instruction.op == Op::Compute && primitive(instruction).is_pure());
}

Word Action::read_or_compute(EGraph& graph, WorkMeter& meter, const Instruction& instruction,
                             Key values) const {
  if (instruction.op == Op::Read) {
    if (const Word value = graph.read(instruction.table(), values); value != kNoValue) {
      return value;
    }
    const Schema& schema = graph.schema(instruction.table());
    throw error_at(instruction.span,
                   fmt::format("{} has no value: that row has not been set",
                               describe_call(graph.values(), schema.name, schema.columns, values)));
  }
  return located(instruction.span, [&] {
    const Primitive& called = primitive(instruction);
    const Word value = evaluate({graph, meter, called, values, false});
    if (value == kNoValue) {
      throw Error(describe_call(graph.values(), called.name, called.parameters, values) +
                  " has no value");
    }
    return value;
  });
}

Word Action::execute(EGraph& graph, const Instruction& instruction, Key values) const {
  const TableId table = instruction.table();
  switch (instruction.op) {
    case Op::Add:
      return graph.add(table, values);
    case Op::Read:
    case Op::Compute:
      return read_or_compute(graph, graph.meter(), instruction, values);
    case Op::AddTo:
    case Op::Write:
      graph.write(table, values.first(values.size() - 1), values.back());
      return kUnit;
    case Op::Unite:
      graph.unite(SortId{instruction.subject}, values[0], values[1]);
      return kUnit;
    case Op::Remove:
      graph.remove(table, values);
      return kUnit;
    case Op::Subsume:
      graph.subsume(table, values);
      return kUnit;
    case Op::Panic:
      throw error_at(instruction.span,
                     fmt::format("panic: {}", graph.values().to_string(values[0])));
    case Op::Constant:
      if (names_cleared_global(graph, givens().subspan(instruction.subject, 1))) {
        throw error_at(instruction.span, "this global has no value, since `keep-best` cleared it");
      }
      return value_of(graph, givens_[instruction.subject]);
    case Op::Input:
      break;
  }
  return kNoValue;
}

inline void Action::step(EGraph& graph, std::size_t index, std::span<Word> registers) const {
  Scratch scratch;
  const std::span<Word> values = scratch.take(code_[index].operand_count);
  std::ranges::transform(operands(code_[index]), values.begin(),
                         [&](Register operand) { return registers[operand]; });
  registers[index] = code_[index].op == Op::Add ? graph.add(code_[index].table(), values)
                                                : execute(graph, code_[index], values);
}

void Action::run(EGraph& graph, Key inputs, std::span<Word> registers) const {
  for (std::size_t i = 0; i < code_.size(); ++i) {
    if (code_[i].op == Op::Input) {
      registers[i] = inputs[code_[i].subject];
    } else if (code_[i].op == Op::Constant && !graph.has_cleared_globals()) {
      registers[i] = value_of(graph, givens_[code_[i].subject]);
    } else {
      step(graph, i, registers);
    }
  }
}

void Action::add_terms(EGraph& graph, std::span<Word> registers) const {
  try {
    for (std::size_t i = 0; i < code_.size(); ++i) {
      if (code_[i].op == Op::Compute && primitive(code_[i]).effect == Effect::Writes) {
        return;
      }
      if (code_[i].op <= Op::Compute) {
        step(graph, i, registers);
      }
    }
  } catch (const Error&) {
    return;  // The caller has this error already.
  }
}

MergeFunction make_merge(Action action, Register result) {
  const Action::Op outermost = action.code()[result].op;
  // As in egglog. Without this, a merge that builds a term from `old` and `new` would never end.
  const bool skips_equal = outermost == Action::Op::Add || outermost == Action::Op::Read;
  return [action = std::move(action), result, skips_equal](EGraph& graph, Word old_value,
                                                           Word new_value) {
    if (skips_equal && old_value == new_value) {
      return old_value;
    }
    Scratch scratch;
    const std::span<Word> registers = scratch.take(action.code().size());
    action.run(graph, std::array{old_value, new_value}, registers);
    return registers[result];
  };
}

// Only for small sorts: threads compute these results in advance, and most may go unused.
PureMerge make_pure_merge(const Action& action, Register result, SortId sort) {
  using Op = Action::Op;
  const auto is_pure = [&](const Action::Instruction& instruction) {
    return instruction.op == Op::Input ||
           (instruction.op == Op::Constant &&
            std::holds_alternative<Word>(action.givens()[instruction.subject])) ||
           (instruction.op == Op::Compute && action.only_reads(instruction));
  };
  if ((sort != kI64Sort && sort != kF64Sort && sort != kBoolSort) ||
      !std::ranges::all_of(action.code(), is_pure)) {
    return {};
  }
  return [action, result](EGraph& graph, WorkMeter& meter, Word old_value, Word new_value) {
    Scratch for_registers;
    Scratch for_values;
    const std::span<Word> registers = for_registers.take(action.code().size());
    for (std::size_t i = 0; i < registers.size(); ++i) {
      const Action::Instruction& instruction = action.code()[i];
      if (instruction.op == Op::Input) {
        registers[i] = instruction.subject == 0 ? old_value : new_value;
      } else if (instruction.op == Op::Constant) {
        registers[i] = std::get<Word>(action.givens()[instruction.subject]);
      } else {
        const std::span<Word> values = for_values.take(instruction.operand_count);
        std::ranges::transform(action.operands(instruction), values.begin(),
                               [&](Register operand) { return registers[operand]; });
        registers[i] = action.read_or_compute(graph, meter, instruction, values);
      }
    }
    return registers[result];
  };
}

bool merge_ignores_repeats(const Action& action, Register result) {
  constexpr std::array<std::string_view, 8> kJoins = {"min", "max", "and",       "or",
                                                      "&",   "|",   "set-union", "set-intersect"};
  const auto is_input = [&](Register operand, std::uint32_t column) {
    return action.code()[operand].op == Action::Op::Input &&
           action.code()[operand].subject == column;
  };
  const Action::Instruction& outermost = action.code()[result];
  if (outermost.op != Action::Op::Compute) {
    return is_input(result, 0);
  }
  const Primitive& called = action.primitive(outermost);
  const std::span<const Register> operands = action.operands(outermost);
  return !called.native && !called.definition && std::ranges::count(kJoins, called.name) != 0 &&
         operands.size() == 2 &&
         ((is_input(operands[0], 0) && is_input(operands[1], 1)) ||
          (is_input(operands[0], 1) && is_input(operands[1], 0)));
}

}  // namespace roe
