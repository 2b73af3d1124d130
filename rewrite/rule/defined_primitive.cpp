#include "rewrite/rule/defined_primitive.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace roe {
namespace {

// Queries run on any thread, so in a query this must not change the graph.
Word run_instruction(const Call& call, const Action& body, const Action::Instruction& instruction,
                     Key operands) {
  constexpr std::size_t kWorkOfARead = 16;
  const EGraph& graph = call.graph;
  switch (instruction.op) {
    case Action::Op::Input:
      return call.args[instruction.subject];
    case Action::Op::Constant: {
      const Given& given = body.givens()[instruction.subject];
      const GlobalId* global = std::get_if<GlobalId>(&given);
      if (global == nullptr) {
        return std::get<Word>(given);
      }
      return graph.is_cleared(*global) ? kNoValue : graph.global(*global);
    }
    case Action::Op::Compute:
      return evaluate({call.graph, call.meter, body.primitive(instruction), operands, call.in_query,
                       call.depth + 1});
    default:
      call.meter.charge(kWorkOfARead + operands.size());
      return instruction.op == Action::Op::Add && !call.in_query
                 ? call.graph.add(instruction.table(), operands)
                 : graph.read(instruction.table(), operands);
  }
}

Word run_definition(const Call& call) {
  const Action& body = call.primitive.definition->body;
  std::vector<Word> registers;
  std::vector<Word> operands;
  registers.reserve(body.code().size());
  for (const Action::Instruction& instruction : body.code()) {
    operands.clear();
    for (const Register operand : body.operands(instruction)) {
      operands.push_back(registers[operand]);
    }
    if (registers.emplace_back(run_instruction(call, body, instruction, operands)) == kNoValue) {
      return kNoValue;
    }
  }
  return registers[call.primitive.definition->result];
}

// Adds what `called` does to `definition`, and returns the effect that the definition inherits.
Effect note_call(Definition& definition, const Primitive& called) {
  if (const Definition* inner = called.definition.get()) {
    definition.depth = std::max(definition.depth, inner->depth + 1);
    definition.reads_graph |= inner->reads_graph;
    definition.adds_terms |= inner->adds_terms;
  }
  definition.reads_graph |= called.function == count_rows || called.function == count_nodes ||
                            called.function == substitute ||
                            (called.native && called.effect >= Effect::Calls);
  if (called.native) {
    return std::max(called.effect, Effect::Calls);  // That keeps it on the embedder's thread.
  }
  return called.effect == Effect::Packs ? Effect::None : called.effect;
}

}  // namespace

Primitive define_primitive(std::string name, std::vector<SortId> parameters, SortId result_sort,
                           Action body, Register result) {
  auto definition =
      std::make_shared<Definition>(Definition{std::move(name), std::move(body), result});
  const Action& code = definition->body;
  definition->reads_graph = std::ranges::any_of(
      code.givens(), [](const Given& given) { return std::holds_alternative<GlobalId>(given); });
  Effect effect = Effect::None;
  for (const Action::Instruction& instruction : code.code()) {
    definition->reads_graph |= instruction.op == Action::Op::Read;
    definition->adds_terms |= instruction.op == Action::Op::Add;
    if (instruction.op == Action::Op::Compute) {
      effect = std::max(effect, note_call(*definition, code.primitive(instruction)));
    }
  }
  if (definition->depth > kMaxCallDepth) {
    throw Error(fmt::format("primitives may call one another at most {} deep", kMaxCallDepth));
  }
  if (definition->reads_graph || definition->adds_terms) {
    effect = std::max(effect, Effect::Calls);
  }
  return {definition->name, run_definition, std::move(parameters), result_sort, effect, {},
          definition};
}

}  // namespace roe
