// Greedy extraction starts from the cheapest trees, and a deep circuit as a tree is nothing like
// its DAG: the answer for a whole arithmetic circuit is often larger than the input. So a round
// cuts the circuit into windows, and saturates them side by side in one e-graph, which is still
// large enough for a GPU. After each iteration, each window keeps the best circuit that it has had.
// The next round doubles the windows, to find what the cuts hid.

#include "optimize.h"

#include <roe/pass/optimizer.h>

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "windows.h"

namespace circuit {
namespace {

// An iteration that passes `Settings::rows` by this factor is given up, to bound memory.
constexpr std::size_t kMostGrowth = 16;

// Translates between circuits and the terms of the boolean rules.
class Formulas {
 public:
  explicit Formulas(const roe::Rules& rules)
      : leaf_(rules.sort("Formula").opaque()),
        false_(rules.op("False")),
        true_(rules.op("True")),
        not_(rules.op("Not")),
        and_(rules.op("And")),
        or_(rules.op("Or")),
        implies_(rules.op("Implies")),
        xor_(rules.op("Xor")),
        if_(rules.op("If")) {}

  // Appends a term for each output. Circuits of different `number`s share no input.
  void lift(const Circuit& circuit, std::uint64_t number, std::vector<roe::Term>& outputs) const {
    std::vector<roe::Term> variables = {false_()};
    const auto term_of = [&](Literal literal) {
      const roe::Term& term = variables[variable_of(literal)];
      return is_negated(literal) ? not_(term) : term;
    };
    for (Literal input = 2; input <= 2 * circuit.inputs; input += 2) {
      variables.push_back(leaf_(number << 32 | input));
    }
    for (const Gate& gate : circuit.gates) {
      variables.push_back(and_(term_of(gate.left), term_of(gate.right)));
    }
    for (const Literal output : circuit.outputs) {
      outputs.push_back(term_of(output));
    }
  }

  Circuit lower(std::uint32_t inputs, const std::vector<roe::Term>& outputs) const {
    Builder builder(inputs);
    std::unordered_map<roe::Term, Literal> built;
    for (const roe::Term& term : roe::subterms(outputs)) {
      const auto operand = [&](std::size_t i) { return built.at(term[i]); };
      Literal literal = term.is(true_) ? kTrue : kFalse;
      if (term.is(leaf_)) {
        literal = static_cast<Literal>(term[0].as_i64());
      } else if (term.is(not_)) {
        literal = negate(operand(0));
      } else if (term.is(and_)) {
        literal = builder.make_and(operand(0), operand(1));
      } else if (term.is(or_)) {
        literal = builder.make_or(operand(0), operand(1));
      } else if (term.is(implies_)) {
        literal = builder.make_or(negate(operand(0)), operand(1));
      } else if (term.is(xor_)) {
        literal = builder.make_if(operand(0), negate(operand(1)), operand(1));
      } else if (term.is(if_)) {
        literal = builder.make_if(operand(0), operand(1), operand(2));
      }
      built.emplace(term, literal);
    }
    std::vector<Literal> literals(outputs.size());
    std::ranges::transform(outputs, literals.begin(),
                           [&](const roe::Term& output) { return built.at(output); });
    return builder.finish(literals);
  }

  // The AND gates that `lower` makes for one node.
  double gates_of(const roe::Term& node) const {
    if (node.is(and_) || node.is(or_) || node.is(implies_)) {
      return 1;
    }
    return node.is(xor_) || node.is(if_) ? 3 : 0;
  }

 private:
  roe::Op leaf_, false_, true_, not_, and_, or_, implies_, xor_, if_;
};

// Replaces each window by what is extracted for it, unless that is larger. A circuit of the same
// size is taken, because the next round may find more in it.
void keep_best(const roe::Graph& graph, const std::vector<roe::Term>& roots,
               const Formulas& formulas, std::vector<Window>& windows) {
  // Greedy extraction does a fixed amount of work. A time limit would make the answer vary.
  const roe::Best best = graph.extract(
      roots,
      {.extraction = roe::ExtractionMethod::Greedy,
       .extraction_time_limit = roe::Seconds::max(),
       .cost = [&](const roe::Graph&, const roe::Term& node) { return formulas.gates_of(node); }});
  auto first = best.terms.begin();
  for (Window& window : windows) {
    const auto end = first + std::ssize(window.outputs);
    Circuit found = formulas.lower(window.circuit.inputs, {first, end});
    if (found.gates.size() <= window.circuit.gates.size()) {
      window.circuit = std::move(found);
    }
    first = end;
  }
}

void run_round(const roe::Optimizer& optimizer, const Settings& settings, std::size_t window_size,
               Outcome& outcome) {
  const Formulas formulas(optimizer.rules());
  std::vector<Window> windows = split(outcome.circuit, window_size);
  std::vector<roe::Term> terms;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    formulas.lift(windows[i].circuit, i, terms);
  }
  roe::Graph graph = optimizer.make_graph();
  const std::vector<roe::Term> roots = graph.add(terms);
  outcome.rows = std::max(outcome.rows, graph.rows());

  const roe::Options one_iteration = {
      .iteration_limit = 1, .row_limit = kMostGrowth * settings.rows, .threads = settings.threads};
  for (std::size_t i = 0; i < settings.iterations && graph.rows() < settings.rows; ++i) {
    const roe::RunResult run = graph.run(one_iteration);
    // What half an iteration has found depends on the back end, so it is not used.
    if (roe::is_cut_short(run.stop_reason)) {
      break;
    }
    ++outcome.iterations;
    outcome.rows = std::max(outcome.rows, run.rows);
    keep_best(graph, roots, formulas, windows);
    if (run.stop_reason == roe::StopReason::Saturated) {
      break;
    }
  }
  outcome.circuit = join(outcome.circuit, windows);
}

}  // namespace

Outcome optimize(const Circuit& input, const Settings& settings) {
  const roe::Optimizer optimizer(roe::Rules::shipped("boolean"), {}, settings.backend);
  Outcome outcome{.circuit = tidy(input)};
  std::size_t window_size = settings.window;
  for (std::size_t round = 0; round < settings.rounds && !outcome.circuit.gates.empty(); ++round) {
    run_round(optimizer, settings, window_size, outcome);
    window_size = std::min(2 * window_size, input.gates.size());
  }
  return outcome;
}

}  // namespace circuit
