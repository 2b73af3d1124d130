#pragma once

// Small random extraction problems, and a slow, plainly right way to solve them.

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "extract/extraction.h"
#include "support/property.h"

namespace roe::test {

struct CostedGraph {
  ExtractionGraph graph;
  std::vector<double> costs;
  std::vector<std::uint32_t> roots;

  std::uint32_t add(std::uint32_t owner, double cost, const std::vector<std::uint32_t>& children);
  Extraction extract(ExtractionMethod method, double time_limit = 1e9) const;
};

/// Has cycles, zero costs, repeated children and roots, and nodes that are left out.
CostedGraph random_costed_graph(Choices& choices, std::uint32_t most_classes);

/// Many roots compete for shared classes, among cycles and zero costs, so that bounds do not come
/// easily. Every class is a root or a child and has a term, and no node is its own class's child.
CostedGraph tangled_graph(unsigned seed, std::uint32_t classes);

/// Tries every choice of nodes. Nothing if some root has no finite term.
std::optional<double> least_dag_cost(const CostedGraph& problem);

/// Fails the test unless the choices are complete and acyclic, and cost what is reported.
void expect_valid(const CostedGraph& problem, const Extraction& result);

}  // namespace roe::test
