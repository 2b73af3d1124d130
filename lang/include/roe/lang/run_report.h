#pragma once

// What each iteration and each rule did; see `Graph::start_report`.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "roe/lang/rules.h"
#include "roe/lang/why_not.h"
#include "roe/rewrite/device_activity.h"
#include "roe/rewrite/stop_reason.h"

namespace roe {

struct RunReport {
  /// What a report finds out by further searches of the graph.
  enum class Findings : std::uint8_t {
    None,
    Cycles,  ///< Of rules that keep each other going, if the report is detailed.
    All,     ///< Also what kept each rule from firing.
  };

  struct Tally {
    std::uint64_t matches = 0;
    std::uint64_t rows_added = 0;  ///< This and `unions` are counted only in a detailed report.
    std::uint64_t unions = 0;
    double search_seconds = 0;  ///< `Graph::run` times each rule only for a detailed report.
    double apply_seconds = 0;

    double seconds() const { return search_seconds + apply_seconds; }
  };

  struct Rule : RuleInfo {
    Tally total = {};
    std::vector<std::string> plan = {};  ///< The steps of its join, in a detailed report.
    std::uint64_t searches = 0;          ///< The iterations in which it had new rows to look at.
    /// Its matches, and those of its pattern that its conditions refuse in the last graph, counted
    /// up to 100,000. Unless the report is detailed, a rule that has both matches and conditions
    /// has none.
    std::optional<std::uint64_t> matches_before_conditions = {};
    std::optional<WhyNot> why_not = {};  ///< In a detailed report, if it never fired.
  };

  struct Iteration {
    std::string ruleset;
    std::string backend;
    Placement placement = Placement::Host;
    std::string placement_reason;  ///< Empty where there is no device to choose.
    std::uint64_t matches = 0;
    std::size_t rows = 0;     ///< After the iteration.
    std::size_t classes = 0;  ///< In a detailed report.
    bool changed = false;
    double search_seconds = 0;
    double apply_seconds = 0;
    double rebuild_seconds = 0;  ///< With analyses.
    DeviceActivity device = {};
    /// The rules that had anything new to search, by their positions in the report's `rules`.
    std::vector<std::pair<std::size_t, Tally>> rules = {};
  };

  /// A call of `Graph::run`, or a command that ran rules.
  struct Run {
    std::optional<SourceLocation> place = {};    ///< Of the command.
    std::optional<StopReason> stop_reason = {};  ///< None if an error ended it.
    std::vector<Iteration> iterations = {};
    DeviceActivity write_back = {};  ///< After the last iteration, up to the next run.
    /// If the graph grew large mostly by reordering and regrouping, a sentence that says so.
    std::string advice = {};
    /// In a detailed report of a run that blew up: the cycles of rules, by their positions in
    /// `rules`, in which each makes what the next one matches. The first has added the most rows.
    std::vector<std::vector<std::size_t>> cycles = {};
  };

  /// Every rule; or, in a report with neither detail nor reasons, those that searched.
  std::vector<Rule> rules;
  std::vector<Run> runs;
  unsigned threads = 1;
  double seconds = 0;
  /// The part of that time in which one thread worked alone. None if there is only one.
  std::optional<double> serial_share = {};
};

}  // namespace roe
