#pragma once

#include <cstddef>
#include <cstdint>

namespace roe {

/// Every number by which the host matcher chooses how to work. Each is compared with a count, and
/// none with a time. Tests lower them, to reach on small graphs what large ones need.
struct MatchThresholds {
  static constexpr std::uint32_t kMostBlockRows = 256;

  /// The partial matches that go through a step together.
  std::uint32_t block_rows = kMostBlockRows;
  /// A join stops at this many matches, until they are handed on.
  std::size_t held_matches = 8192;
  /// The work between two looks at the limits. A unit of work is one row looked at.
  std::size_t fuel = 16384;
  /// Threads join a search once it has done this much work.
  std::size_t solo_work = 16384;
  std::size_t tasks_per_thread = 6;

  /// The cache is tried at a step that is forecast to give this many partial matches, and this many
  /// for each row of the search's first step.
  double cached_forecast = 2048;
  double cached_growth = 16;
  /// What the cache costs, as work. It is given up at a step where it has lost its first credit,
  /// which it gets for each part.
  std::int64_t recall_work = 2;
  std::int64_t miss_work = 32;
  std::int64_t first_credit = 512;
  /// The cache may hold this many words, and as many again as the graph has.
  std::size_t cached_words = std::size_t{1} << 20;
  /// How deep parts may lie within parts.
  std::size_t cached_depth = 100;

  /// A search needs no plan if none of its tables has more rows than this, and if it has at most so
  /// many rows for each that is new. It gets one after all if a step gives more partial matches.
  std::uint32_t unplanned_rows = 256;
  std::size_t unplanned_rows_for_a_new_one = 8;
  std::size_t unplanned_matches = 1024;

  /// To a plan, all tables with fewer rows are alike, so that one plan serves every small graph.
  std::uint32_t small_table = 1024;

  /// For each atom, a semi-naive variant costs as much as a plain search of this many rows.
  std::size_t rows_of_a_variant = 128;

  /// The probes that a node offers. Each costs a lookup for a partial match that none before
  /// settles.
  std::size_t plan_choices = 12;
  /// A plan with more nodes starts afresh.
  std::size_t plan_nodes = 20000;
  /// A partial match takes a step that has so few rows without looking at the others.
  std::uint32_t few_rows = 3;
};

inline constexpr MatchThresholds kMatchThresholds;

}  // namespace roe
