#include "windows.h"

#include <algorithm>
#include <unordered_map>

namespace circuit {
namespace {

// The gates from `first` up to `end`.
Window cut(const Circuit& whole, std::size_t first, std::size_t end,
           const std::vector<bool>& is_used_outside) {
  Window window;
  std::unordered_map<std::uint32_t, Literal> inside;  // By variable of the whole.
  for (std::size_t i = first; i < end; ++i) {
    for (const Literal operand : {whole.gates[i].left, whole.gates[i].right}) {
      const std::uint32_t variable = variable_of(operand);
      if (operand < whole.literal_of(first) && !inside.contains(variable)) {
        window.inputs.push_back(2 * variable);
        inside[variable] = 2 * ++window.circuit.inputs;
      }
    }
  }
  const auto local = [&](Literal literal) { return inside[variable_of(literal)] ^ (literal % 2); };
  for (std::size_t i = first; i < end; ++i) {
    const Literal gate = window.circuit.literal_of(i - first);
    window.circuit.gates.push_back({local(whole.gates[i].left), local(whole.gates[i].right)});
    inside[variable_of(whole.literal_of(i))] = gate;
    if (is_used_outside[i]) {
      window.circuit.outputs.push_back(gate);
      window.outputs.push_back(whole.literal_of(i));
    }
  }
  return window;
}

}  // namespace

std::vector<Window> split(const Circuit& whole, std::size_t size) {
  const std::size_t count = whole.gates.size();
  std::vector<bool> is_used_outside(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (const Literal operand : {whole.gates[i].left, whole.gates[i].right}) {
      if (whole.is_gate(operand) && whole.index_of(operand) / size != i / size) {
        is_used_outside[whole.index_of(operand)] = true;
      }
    }
  }
  for (const Literal output : whole.outputs) {
    if (whole.is_gate(output)) {
      is_used_outside[whole.index_of(output)] = true;
    }
  }
  std::vector<Window> windows;
  for (std::size_t first = 0; first < count; first += size) {
    windows.push_back(cut(whole, first, std::min(first + size, count), is_used_outside));
  }
  return windows;
}

Circuit join(const Circuit& whole, const std::vector<Window>& windows) {
  Builder builder(whole.inputs);
  std::vector<Literal> built(whole.gates.size());
  for (const Window& window : windows) {
    std::vector<Literal> variables = {kFalse};  // What each of the window's is in the result.
    const auto global = [&](Literal literal) {
      return variables[variable_of(literal)] ^ (literal % 2);
    };
    for (const Literal input : window.inputs) {
      variables.push_back(whole.translate(input, built));
    }
    for (const Gate& gate : window.circuit.gates) {
      variables.push_back(builder.make_and(global(gate.left), global(gate.right)));
    }
    for (std::size_t i = 0; i < window.outputs.size(); ++i) {
      built[whole.index_of(window.outputs[i])] = global(window.circuit.outputs[i]);
    }
  }
  std::vector<Literal> outputs = whole.outputs;
  for (Literal& output : outputs) {
    output = whole.translate(output, built);
  }
  return builder.finish(outputs);
}

}  // namespace circuit
