// The calls of Graph that run rules.

#include "lang/api/goal.h"
#include "lang/api/limits.h"
#include "lang/api/schedulers.h"
#include "roe/lang/graph.h"

namespace roe {

using detail::Access;
using detail::Session;

RunResult Graph::run(const Options& options) {
  const Clock::time_point start = Clock::now();
  Session& session = Access::resident_session(rules_);
  RunResult result;
  session.require(Session::Activity::Idle);
  session.collect_values();
  const Pool::Keeping goal_literals = session.context().keep_literals();
  Goal goal(*this, options.goal);
  const Limited limited(session, options, options.row_limit, {.progress = &result});
  const auto busy = session.doing(Session::Activity::Busy);
  const auto note_progress = [&] {
    result.rows = session.runner().state().size().rows;
    result.timings.total = Clock::now() - start;
  };
  if (session.report()) {
    session.report()->begin(std::nullopt);
  }
  const auto look_for_goal = [&] {
    const std::optional<std::size_t> alternative = goal.reached();
    result.reached_goal = alternative.has_value();
    result.alternative = alternative.value_or(0);
  };
  bool is_settled = false;
  const auto wants_more = [&](bool goes_on) {
    bool hook_agrees = true;
    if (options.on_iteration && result.iterations != 0) {
      session.runner().update_host();
      note_progress();
      const std::uint64_t version = session.store().version();
      const auto hook = session.doing(Session::Activity::Hook);
      hook_agrees = options.on_iteration(*this, result);
      goes_on = goes_on || session.store().version() != version;
    }
    look_for_goal();
    is_settled = !goes_on && !result.reached_goal;
    bool more = goes_on && hook_agrees && !result.reached_goal &&
                result.iterations < options.iteration_limit;
    if (more && session.pace().goes_on) {
      note_progress();
      const auto hook = session.doing(Session::Activity::Hook);
      more = session.pace().goes_on(result);
    }
    result.iterations += more ? 1 : 0;
    return more;
  };
  result.stop_reason = passing_failures([&] {
    const Schedule& schedule = session.schedule(options.schedule);
    const auto scheduler = make_rule_scheduler(options.scheduler, session.context().engine, result);
    session.analyses().settle(session);
    const StopReason reason =
        session.runner().run_passes(schedule, scheduler.get(), std::ref(wants_more));
    if (is_cut_short(reason)) {
      look_for_goal();
    }
    const bool has_more = !is_settled || (scheduler && scheduler->has_backlog());
    if (has_more || reason != StopReason::Saturated || session.store().has_unfinished_costs()) {
      session.runner().finish_costs(schedule);
    }
    if (result.reached_goal) {
      return StopReason::Goal;
    }
    return has_more && !is_cut_short(reason) ? StopReason::Finished : reason;
  });
  if (session.report()) {
    session.report()->end_run(result.stop_reason);
  }
  note_progress();
  return result;
}

WhyNot Graph::why_not(std::string_view rule, const std::optional<Term>& term) {
  Session& session = Access::session(rules_);
  session.require(Session::Activity::Idle);
  const Pool::Keeping literals = session.context().keep_literals();
  const std::optional<Value> value = term ? std::optional(session.find(*term)) : std::nullopt;
  const Limited limited(session, options(), kUnlimited, {});
  const auto busy = session.doing(Session::Activity::Busy);
  try {
    std::vector<WhyNot> answers =
        passing_failures([&] { return ask_why_not(session.interpreter(), rule, value); });
    const auto unfired = std::ranges::find_if(
        answers, [](const WhyNot& answer) { return answer.reason != WhyNot::Reason::Fired; });
    return std::move(unfired != answers.end() ? *unfired : answers.front());
  } catch (const Stop& stop) {
    throw LimitError(Error("`why_not` was given up: " + std::string(describe_limit(stop.reason))));
  }
}

void Graph::start_report(bool is_detailed, RunReport::Findings findings) {
  Session& session = Access::resident_session(rules_);
  session.require(Session::Activity::Idle);
  session.report() = std::make_unique<ReportWriter>(
      session.context().engine, session.runner(), session.context().journal,
      session.interpreter().totals(), is_detailed, findings);
  session.set_detail();
}

RunReport Graph::take_report() {
  Session& session = Access::resident_session(rules_);
  session.require(Session::Activity::Idle);
  const std::unique_ptr<ReportWriter> writer = std::move(session.report());
  if (!writer) {
    throw Error("there is no report to take; call `start_report` first");
  }
  session.set_detail();
  return passing_failures([&] { return std::move(*writer).finish(); });
}

}  // namespace roe
