#include "circuit.h"

#include <algorithm>
#include <utility>

namespace circuit {

Literal Builder::make_and(Literal a, Literal b) {
  if (a < b) {
    std::swap(a, b);
  }
  if (b == kFalse || a == negate(b)) {
    return kFalse;
  }
  if (b == kTrue || a == b) {
    return a;
  }
  const auto [entry, is_new] = by_operands_.try_emplace(std::uint64_t{a} << 32 | b,
                                                        circuit_.literal_of(circuit_.gates.size()));
  if (is_new) {
    circuit_.gates.push_back({a, b});
  }
  return entry->second;
}

Literal Builder::make_if(Literal condition, Literal then, Literal otherwise) {
  const Literal taken = make_and(condition, then);
  return make_or(taken, make_and(negate(condition), otherwise));
}

Circuit Builder::finish(const std::vector<Literal>& outputs) const {
  const std::vector<Gate>& gates = circuit_.gates;
  std::vector<bool> is_needed(gates.size());
  const auto need = [&](Literal literal) {
    if (circuit_.is_gate(literal)) {
      is_needed[circuit_.index_of(literal)] = true;
    }
  };
  std::ranges::for_each(outputs, need);
  for (std::size_t i = gates.size(); i-- > 0;) {
    if (is_needed[i]) {
      need(gates[i].left);
      need(gates[i].right);
    }
  }

  Circuit result{.inputs = circuit_.inputs};
  std::vector<Literal> kept(gates.size());
  for (std::size_t i = 0; i < gates.size(); ++i) {
    if (is_needed[i]) {
      kept[i] = result.literal_of(result.gates.size());
      result.gates.push_back(
          {circuit_.translate(gates[i].left, kept), circuit_.translate(gates[i].right, kept)});
    }
  }
  for (const Literal output : outputs) {
    result.outputs.push_back(circuit_.translate(output, kept));
  }
  return result;
}

Circuit tidy(const Circuit& circuit) {
  Builder builder(circuit.inputs);
  std::vector<Literal> built;
  built.reserve(circuit.gates.size());
  for (const Gate& gate : circuit.gates) {
    built.push_back(builder.make_and(circuit.translate(gate.left, built),
                                     circuit.translate(gate.right, built)));
  }
  std::vector<Literal> outputs = circuit.outputs;
  for (Literal& output : outputs) {
    output = circuit.translate(output, built);
  }
  return builder.finish(outputs);
}

}  // namespace circuit
