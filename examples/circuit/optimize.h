#pragma once

// Saves AND gates by equality saturation with the shipped boolean rules.

#include <roe/pass/backend.h>

#include <cstddef>

#include "circuit.h"

namespace circuit {

struct Settings {
  roe::Backend backend = roe::Backend::Auto;
  std::size_t rounds = 5;        ///< Each starts a new e-graph from the best circuit so far.
  std::size_t iterations = 3;    ///< In each round.
  std::size_t rows = 1'000'000;  ///< A round starts no more iterations once it has this many.
  std::size_t window = 100;      ///< In gates, at least 1. Each round doubles it.
  unsigned threads = 1;
};

struct Outcome {
  Circuit circuit;
  std::size_t iterations = 0;  ///< Of all rounds.
  std::size_t rows = 0;        ///< Of the largest e-graph.
};

/// The result is equivalent to `input`, and has no more gates.
Outcome optimize(const Circuit& input, const Settings& settings);

}  // namespace circuit
