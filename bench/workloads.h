#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "egraph/egraph.h"
#include "rewrite/rule/query.h"

namespace roe::bench {

/// A seeded random e-graph of one binary constructor, with a quarter as many classes as rows.
struct RandomGraph {
  /// With `skew` 0 all classes are about equally large; with 3, one in a thousand holds a sixth of
  /// the rows.
  RandomGraph(std::size_t rows, int skew, Workers& workers);

  /// `(Node a (Node b ...))`, `depth` nodes deep.
  Query spine_pattern(std::size_t depth) const;

  EGraph graph;
  SortId sort = graph.values().add_sort({"Term"});
  TableId leaf = graph.add_table({.name = "Leaf", .columns = {kI64Sort, sort}});
  TableId node = graph.add_table({.name = "Node", .columns = {sort, sort, sort}});
  Word class_count;
};

/// Seeded words below `bound`, crowded towards 0 by `skew`.
std::vector<Word> random_words(std::size_t count, Word bound, unsigned seed, int skew = 0);

/// Rule files: every way to add some variables, and a few iterations of growth under ring rules.
std::string sum_program(int variables);
std::string growth_program(int iterations);

}  // namespace roe::bench
