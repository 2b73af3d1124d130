#include "rewrite/run/runner.h"

#include "rewrite/run/cost_rules.h"
#include "rewrite/run/rations.h"
#include "rewrite/run/schedule_walk.h"

namespace roe {
namespace {

constexpr std::size_t kMostRowsThatKeepIndexes = 1024;

// Classes are made in the order of the instructions, from `fresh` on. So an instruction with one of
// those has added its row, or else repeats one that did.
void note_input_rows(EGraph& graph, const Action& action, Key registers, Word fresh) {
  Buffer<Word> key;
  const Word first = fresh;
  for (const Word* result = registers.data();
       const Action::Instruction& instruction : action.code()) {
    const Word value = *result++;
    const bool is_fresh = instruction.op == Action::Op::Add && value >= first;
    if ((instruction.op == Action::Op::Add || instruction.op == Action::Op::AddTo) &&
        (!is_fresh || value >= fresh) && graph.schema(instruction.table()).holds_nodes()) {
      key.resize(graph.table(instruction.table()).arity());
      std::ranges::transform(action.operands(instruction).first(key.size()), key.begin(),
                             [registers](Register operand) { return registers[operand]; });
      graph.input_rows().add(instruction.table(), key, is_fresh);
      fresh = is_fresh ? value + 1 : fresh;
    }
  }
}

}  // namespace

Runner::Runner(Engine& engine, RunnerOptions options)
    : run_(engine, std::move(options)),
      agenda_(run_),
      reporter_(run_),
      iteration_(run_, agenda_, reporter_),
      laws_(run_),
      placer_(run_, agenda_, reporter_, iteration_, laws_) {}

template <class Body>
StopReason Runner::run_to_stop(RuleScheduler* scheduler, const Body& body) {
  agenda_.update();
  placer_.begin_run();
  StopReason reason = StopReason::Finished;
  std::exception_ptr failure;
  is_running_ = true;
  try {
    ScheduleWalk walk(run_, agenda_, reporter_, placer_, iteration_.poll(), scheduler);
    body(walk);
    reason = walk.outcome();
  } catch (const Stop& stop) {
    reason = stop.reason;
  } catch (...) {
    failure = std::current_exception();
  }
  is_running_ = false;
  try {
    if (!run_.options.leaves_on_device) {
      update_host();
    }
  } catch (const Stop& stop) {
    reason = stop.reason;
  }
  placer_.end_run();
  run_.limits.accept_size(run_.graph);
  if (failure) {
    std::rethrow_exception(failure);
  }
  // Dropping indexes makes room for extraction. A small graph keeps them for the next run.
  if (is_cut_short(reason) && run_.graph.size().rows > kMostRowsThatKeepIndexes) {
    run_.graph.drop_indexes();
  }
  return reason;
}

StopReason Runner::run(const Schedule& schedule) {
  run_.times_rules = true;
  const StopReason reason = run_to_stop(nullptr, [&](ScheduleWalk& walk) {
    if (run_.options.back_off) {
      walk.back_off_by_default(*run_.options.back_off);
    }
    walk.run_part(schedule);
  });
  if (is_cut_short(reason) || run_.graph.has_unfinished_costs()) {
    finish_costs(schedule);
  }
  return reason;
}

// Cost rules may never saturate, so they get limits of their own, in proportion to the run.
void Runner::finish_costs(const Schedule& schedule) {
  if (!run_.graph.has_cost_tables()) {
    return;
  }
  CostRules rules(run_.engine, agenda_, schedule);
  if (rules.constructors().empty()) {
    return;
  }
  const Limits& own = run_.options.limits;
  const bool is_cancelled = own.cancel != nullptr && own.cancel->load();
  const std::size_t size = run_.state().size().rows + 4096;
  std::optional<std::size_t> memory = own.memory_bytes;
  if (memory) {
    memory = std::max(*memory, *memory + *memory / 8 + (std::size_t{16} << 20));
  }
  const LimitChecker usual = std::exchange(
      run_.limits,
      LimitChecker({.rows = 8 * size,
                    .seconds = own.seconds || is_cancelled
                                   ? std::optional(std::max(1.0, run_.limits.seconds()))
                                   : std::nullopt,
                    .memory_bytes = memory,
                    .cancel = is_cancelled ? nullptr : own.cancel}));
  run_.limits.fix_reserve(run_.graph);
  bool has_saturated = false;
  const auto conclude = [&] {
    run_.limits = usual;
    run_.limits.accept_size(run_.graph);
    has_given_up_on_costs_ = !has_saturated;
    for (const TableId constructor : rules.constructors()) {
      run_.graph.set_costs_finished(constructor, has_saturated && rules.are_enough());
    }
  };
  try {
    if (!has_given_up_on_costs_) {
      run_to_stop(nullptr, [&](ScheduleWalk& walk) {
        has_saturated = rules.saturate(walk, reporter_, 64 * size);
      });
    }
  } catch (...) {
    conclude();
    throw;
  }
  conclude();
}

StopReason Runner::run_passes(const Schedule& schedule, RuleScheduler* scheduler,
                              const std::function<bool(bool)>& wants_more) {
  run_.times_rules = false;
  const StopReason reason =
      run_to_stop(scheduler, [&](ScheduleWalk& walk) { walk.run_passes(schedule, wants_more); });
  const Rations* rations = run_.limits.rations();
  if (rations == nullptr || rations->cut.empty()) {
    return reason;
  }
  for (const RuleId id : rations->cut) {
    run_.engine.keep_progress(id);
    run_.engine.progress[index_of(id)] = {};
  }
  agenda_.forget_epochs();
  return is_cut_short(reason) ? reason : StopReason::Finished;
}

StopReason Runner::run(RuleId rule) {
  run_.times_rules = true;
  return run_to_stop(nullptr, [&](ScheduleWalk& walk) {
    RuleList list = agenda_.list_of(std::vector{rule});
    walk.iterate(list, "", nullptr, nullptr);
  });
}

bool Runner::perform(const Action& action, std::span<Word> registers, const Poll& poll) {
  update_host();
  if (laws_.has_work()) {
    keep_laws({}, {}, poll);
  }
  run_.graph.compact(run_.workers);
  if (run_.graph.input_rows().is_untidy()) {
    run_.graph.input_rows().tidy(run_.graph);
  }
  const Pool::Keeping collectable(run_.graph.values().pool(), Pool::Keep::Not);
  std::optional<History>& history = run_.engine.history;
  if (history) {
    history->begin();
  }
  const auto changes = [&] {
    const Word fresh = to_u32(run_.graph.classes().size());
    history ? history->perform(run_.graph, action, registers)
            : action.run(run_.graph, {}, registers);
    note_input_rows(run_.graph, action, registers, fresh);
  };
  const bool changed = run_.graph.transact(run_.workers, changes, poll);
  if (history) {
    history->commit();
  }
  if (laws_.has_work()) {
    keep_laws(action, registers, poll);
  }
  return changed;
}

// The extra time that commands get after a limit is for printing an answer, and not for this.
void Runner::keep_laws(const Action& action, Key registers, const Poll& poll) {
  if (laws_.has_work()) {
    update_host();
    laws_.follow(action, registers, poll ? strict_poll_ : poll);
  }
}

std::vector<Word> Runner::run(const Action& action) {
  std::vector<Word> registers(action.code().size());
  update_host();  // A device's failure is not the action's.
  try {
    perform(action, registers, command_poll_);
  } catch (const Error& error) {
    run_.graph.transact(
        run_.workers, [&] { action.add_terms(run_.graph, registers); }, command_poll_);
    run_.engine.rethrow_with_blame(error);
  }
  return registers;
}

std::variant<bool, StopReason> Runner::holds(Plan& plan) {
  // A check that follows a stop should still be answered, if that is quick.
  const Clock::time_point start = Clock::now();
  try {
    return placer_.has_match(plan, [&] {
      if (seconds_since(start) > 0.05) {
        run_.limits.check(run_.graph);
      }
    });
  } catch (const Stop& stop) {
    return stop.reason;
  }
}

std::optional<std::vector<Word>> Runner::first_match(const Query& query) {
  update_host();
  Plan plan(query);
  return roe::first_match(iteration_.host_matcher(), run_.graph, plan,
                          run_.state().values_of(query.givens), work_poll_);
}

void Runner::search(const Query& query, Epoch since, MatchSink& sink, const Poll& poll) {
  update_host();
  if (!names_cleared_global(run_.graph, query.givens)) {
    Plan plan(query);
    iteration_.host_matcher().search(
        run_.graph, {plan, run_.state().values_of(query.givens), since, poll}, sink);
  }
}

std::vector<Word> Runner::matches(const Query& query) {
  update_host();
  if (names_cleared_global(run_.graph, query.givens)) {
    return {};
  }
  if (laws_.has_work()) {
    laws_.regroup_until(query, [] { return false; }, work_poll_);
  }
  MatchList list;
  search(query, 0, list, work_poll_);
  return {list.words.begin(), list.words.end()};
}

void Runner::leave_scope(const RuleBook::Mark& rules) {
  placer_.drop_device_copy();
  agenda_.leave_scope(rules);
  laws_.forget_patterns();
}

void Runner::rewind(const Engine& earlier) {
  placer_.rewind();
  agenda_.rewind();
  run_.graph.rewind(earlier.graph);
  run_.engine.progress = earlier.progress;
  run_.engine.history = earlier.history;
  if (laws_.has_work()) {
    run_.engine.laws = earlier.laws;
  }
}

bool Runner::must_stop() {
  try {
    // A run that stopped at the row limit may have passed it by the rows of one match.
    constexpr std::size_t kRowsOfAMatch = 64;
    run_.limits.check(run_.graph);
    return run_.limits.excess_rows(run_.graph) > kRowsOfAMatch;
  } catch (const Stop&) {
    return true;
  }
}

}  // namespace roe
