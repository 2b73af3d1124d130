#pragma once

// A combinational and-inverter graph, numbered as in a binary AIGER file.

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace circuit {

/// Twice a variable, plus one if it is negated. Variable 0 is the constant false.
using Literal = std::uint32_t;

inline constexpr Literal kFalse = 0;
inline constexpr Literal kTrue = 1;

constexpr std::uint32_t variable_of(Literal literal) { return literal / 2; }
constexpr bool is_negated(Literal literal) { return literal % 2 != 0; }
constexpr Literal negate(Literal literal) { return literal ^ 1U; }

struct Gate {
  Literal left = kFalse;
  Literal right = kFalse;
};

/// The inputs are the variables from 1, and the AND gates follow them, each after its operands.
struct Circuit {
  std::uint32_t inputs = 0;
  std::vector<Gate> gates = {};
  std::vector<Literal> outputs = {};

  bool is_gate(Literal literal) const { return variable_of(literal) > inputs; }
  std::size_t index_of(Literal gate) const { return variable_of(gate) - inputs - 1; }
  Literal literal_of(std::size_t gate) const {
    return static_cast<Literal>(2 * (inputs + 1 + gate));
  }

  /// What `literal` is in another circuit with the same inputs, given what each gate is there.
  Literal translate(Literal literal, const std::vector<Literal>& there) const {
    return is_gate(literal) ? there[index_of(literal)] ^ (literal % 2) : literal;
  }
};

/// Makes a circuit with structural hashing and constant folding.
class Builder {
 public:
  explicit Builder(std::uint32_t inputs) : circuit_{.inputs = inputs} {}

  Literal make_and(Literal a, Literal b);
  Literal make_or(Literal a, Literal b) { return negate(make_and(negate(a), negate(b))); }
  Literal make_if(Literal condition, Literal then, Literal otherwise);

  /// The circuit of these outputs, without the gates that they do not need.
  Circuit finish(const std::vector<Literal>& outputs) const;

 private:
  Circuit circuit_;
  std::unordered_map<std::uint64_t, Literal> by_operands_;
};

/// The same circuit without repeated, trivial or unused gates.
Circuit tidy(const Circuit& circuit);

}  // namespace circuit
