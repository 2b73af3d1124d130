#pragma once

#include <functional>
#include <optional>

#include "rewrite/run/accelerator.h"
#include "rewrite/run/back_off.h"
#include "rewrite/run/limit_checker.h"
#include "rewrite/run/schedule.h"

namespace roe {

struct RunnerOptions {
  unsigned threads = 1;
  Limits limits = {};
  bool naive = false;                  ///< Turns semi-naive evaluation off for every rule.
  Accelerator* accelerator = nullptr;  ///< Optional. Must outlive the runner.
  /// A run may end with the graph's rows still on a device. Whoever reads or changes them other
  /// than through the runner must then call `Runner::update_host` first.
  bool leaves_on_device = false;
  /// True if nothing for the rest of the graph's life can observe the order of ids or of writes. It
  /// is called only once the work is large enough for a device. An empty function means false.
  std::function<bool()> is_blind_to_order = {};
  bool detailed = false;  ///< Reports count classes, and each rule's rows and unions.
  /// A scheduler for the steps that name none. Each `run` starts it afresh.
  std::optional<BackOffSettings> back_off = {};
  /// Rules for which this holds are taken to be in no ruleset.
  std::function<bool(RuleId)> leaves_out = {};
  /// The graph may be behind a device's copy: call `Runner::update_host` before reading it.
  std::function<void(const IterationReport&)> on_iteration = {};
  /// Called now and then during a long iteration, with its statistics so far.
  std::function<void(const IterationReport&)> on_progress = {};
  /// Says which laws are taken from rules, and which cannot be. It may repeat itself.
  std::function<void(const std::string& note)> on_law = {};
  /// Called when the laws have added classes, before anything else reads those.
  std::function<void()> on_regrouped = {};
};

/// What the parts of a `Runner` share.
struct RunContext {
  RunContext(Engine& of, RunnerOptions with)
      : engine(of),
        graph(of.graph),
        options(std::move(with)),
        workers(options.threads),
        limits(options.limits),
        accelerator(options.accelerator),
        host_state(graph) {}

  /// The graph's sizes and globals, wherever its rows are.
  GraphState& state() {
    GraphState* remote = accelerator != nullptr ? accelerator->state() : nullptr;
    return remote != nullptr ? *remote : host_state;
  }
  bool is_host_behind() { return &state() != &host_state; }

  /// Frees values that the engine, schedulers and `held` do not use. No-op if a device is ahead.
  void collect_values(std::vector<Key> held = {}) {
    if (is_host_behind()) {
      return;
    }
    for (const RuleProgress& progress : engine.progress) {
      held.emplace_back(progress.globals);
    }
    for (const Value& value : held_values) {
      held.emplace_back(&value.word, 1);
    }
    for (const auto& entry : schedulers) {
      entry.second.list_words(held);
    }
    if (engine.history) {
      held.push_back(engine.history->words());
    }
    graph.collect_values(held);
  }

  SchedulerId start_scheduler(BackOffSettings settings) {
    do {
      ++schedulers_started;
    } while (!schedulers.try_emplace(SchedulerId{schedulers_started}, settings).second);
    return SchedulerId{schedulers_started};
  }

  Engine& engine;
  EGraph& graph;
  RunnerOptions options;
  Workers workers;
  LimitChecker limits;
  Accelerator* accelerator;  ///< Null once the device has been given up.
  HostState host_state;
  Schedulers schedulers;
  std::vector<Value> held_values;
  std::uint64_t schedulers_started = 0;
  bool times_rules = false;  ///< Time each rule, even if reports are not detailed.
};

}  // namespace roe
