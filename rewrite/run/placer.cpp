#include "rewrite/run/placer.h"

namespace roe {

void Placer::begin_run() {
  if (run_.accelerator != nullptr) {
    run_.accelerator->set_limits(run_.options.limits);
    run_.limits.set_remote_size(run_.is_host_behind() ? std::optional(run_.state().size())
                                                      : std::nullopt);
  }
}

std::optional<StopReason> Placer::advance(RuleList& list, RuleScheduler* scheduler,
                                          const Query* until, bool may_go_on) {
  if (laws_.has_work()) {
    update_host();
    laws_.take_laws(list.rules);
    if (run_.graph.has_laws()) {
      return advance_modulo_laws(list, scheduler);
    }
  }
  if (run_.options.accelerator == nullptr) {
    return iteration_.transact(list, scheduler);
  }
  // What the device did counts even where a stop or a failure ends the iteration.
  const auto take_activity = [this](IterationReport* report) {
    report->device = run_.options.accelerator->take_activity();
  };
  const std::unique_ptr<IterationReport, decltype(take_activity)> at_exit(&reporter_.report(),
                                                                          take_activity);
  try {
    place(list, scheduler, until, may_go_on);
    if (reporter_.report().placement == Placement::Resident) {
      return run_resident(list);
    }
    write_back();
    return iteration_.transact(list, scheduler);
  } catch (const DeviceFailure& failure) {
    recover(failure);
    place(list, scheduler, until, may_go_on);
    return iteration_.transact(list, scheduler);
  }
}

// It has several transactions, so it is never undone as a whole, and throws no `Stop`.
std::optional<StopReason> Placer::advance_modulo_laws(RuleList& list, RuleScheduler* scheduler) {
  IterationReport& report = reporter_.report();
  if (run_.accelerator != nullptr) {
    report.placement_reason = "commutative and associative constructors need the host";
  }
  using Share = LawKeeper::Share;
  const Epoch before = run_.graph.epoch();
  double regrouping = 0;
  std::optional<StopReason> stop;
  try {
    // An iteration that has changed nothing must not have put anything off, or it would seem to
    // have saturated.
    for (Share share = laws_.share_of(list);; share = Share::All) {
      Coverage coverage = [&] {
        const Stopwatch stopwatch(regrouping);
        return laws_.regroup_for(list, scheduler, share, iteration_.poll());
      }();
      stop = iteration_.transact(list, scheduler);
      const Stopwatch stopwatch(report.rebuild_seconds);
      if (stop) {
        laws_.settle(iteration_.poll());
        break;
      }
      coverage = std::max(coverage, laws_.carry(share, iteration_.poll()));
      stop = coverage == Coverage::Part ? std::optional(StopReason::RowLimit) : std::nullopt;
      if (coverage != Coverage::Input || share == Share::None || run_.graph.epoch() != before) {
        break;
      }
    }
  } catch (const Stop& met) {
    stop = met.reason;
  } catch (const std::bad_alloc&) {
    stop = StopReason::MemoryLimit;
  }
  report.search_seconds += regrouping;
  report.changed = report.changed || run_.graph.epoch() != before;
  return stop;
}

void Placer::place(const RuleList& list, const RuleScheduler* scheduler, const Query* until,
                   bool may_go_on) {
  IterationReport& report = reporter_.report();
  const auto choose = [&](Placement placement, std::string_view reason) {
    report.placement = placement;
    report.placement_reason = reason;
    report.backend =
        placement == Placement::Host ? iteration_.host_matcher().name() : run_.accelerator->name();
  };
  if (run_.accelerator == nullptr) {
    choose(Placement::Host, reason_);
    return;
  }
  // Semi-naive match counts depend on the order of ids, and a scheduler would observe them.
  if (scheduler != nullptr || run_.limits.rations() != nullptr) {
    choose(Placement::Host, "a scheduler counts the matches");
    return;
  }
  using Verdict = DeviceGate::Verdict;
  const DevicePolicy& policy = run_.accelerator->policy();
  const Verdict verdict = gate_.judge(policy, list.work, may_go_on);
  const std::string_view too_small = "too little work to repay a device";
  // A graph that is ahead on the device stays there for small work too: fetching it costs more.
  if (verdict == Verdict::Host && !run_.is_host_behind()) {
    gate_.follow(verdict, policy, list.work);
    choose(Placement::Host, too_small);
    return;
  }
  // Under a row limit, the result depends on which rows were written first.
  const auto& is_blind = run_.options.is_blind_to_order;
  if (policy.keeps_answers && (run_.options.limits.rows || !is_blind || !is_blind())) {
    choose(Placement::Host, "the program or a row limit could tell the order of ids or of writes");
    return;
  }
  reason_ = run_.engine.history ? "explanations need the host to apply matches"
                                : run_.accelerator->obstacle(run_.engine, list.rules, until);
  // Matching alone saves too little time to be worth starting the device.
  if (!reason_.empty() && !gate_.is_open() && policy.start_work != 0) {
    choose(Placement::Host, reason_);
    return;
  }
  gate_.follow(verdict, policy, list.work);
  if (verdict == Verdict::HostWhileStarting) {
    run_.accelerator->start_in_background();
    choose(Placement::Host, "the device is starting");
  } else if (policy.falls_back && !run_.accelerator->start()) {
    run_.accelerator = nullptr;
    choose(Placement::Host, reason_ = "there is no usable GPU");
  } else if (reason_.empty()) {
    choose(Placement::Resident, "the rules only build terms and unite them");
  } else if (verdict == Verdict::Host) {
    choose(Placement::Host, too_small);
  } else {
    choose(Placement::DeviceMatching, reason_);
  }
}

std::optional<StopReason> Placer::run_resident(const RuleList& list) {
  if (ahead_.empty()) {
    progress_on_host_ = run_.engine.progress;
  }
  const std::optional<StopReason> stop = iteration_.run_resident(list);
  if (!stop || stop == StopReason::RowLimit) {
    ahead_.push_back({list, stop ? run_.options.limits.rows : std::nullopt});
  }
  return stop;
}

// Returns nothing if the device's copy is not ahead, or if the device fails while it answers.
template <class Question>
std::invoke_result_t<Question> Placer::ask_device(const Question& question) {
  try {
    return run_.is_host_behind() ? question() : std::nullopt;
  } catch (const DeviceFailure& failure) {
    recover(failure);
    return std::nullopt;
  }
}

bool Placer::has_match(Plan& plan, const Poll& poll, Epoch since) {
  const Query& query = plan.query();
  if (names_cleared_global(run_.graph, query.givens)) {
    return false;
  }
  const Pool::Keeping collectable(run_.graph.values().pool(), Pool::Keep::Not);
  const std::optional<bool> answer = ask_device([&]() -> std::optional<bool> {
    if (laws_.has_work() || !run_.accelerator->obstacle(run_.engine, {}, &query).empty()) {
      return std::nullopt;
    }
    return first_match(*run_.accelerator, run_.graph, plan, run_.state().values_of(query.givens),
                       poll)
        .has_value();
  });
  if (answer) {
    return *answer;
  }
  update_host();
  const auto holds = [&] {
    return first_match(iteration_.host_matcher(), run_.graph, plan,
                       run_.state().values_of(query.givens), poll, since)
        .has_value();
  };
  return laws_.has_work() ? laws_.regroup_until(query, holds, poll) : holds();
}

std::optional<std::vector<Word>> Placer::look_up(const Action& action) {
  // Each lookup waits for the device, so a larger term is found sooner on the host.
  constexpr std::size_t kMostInstructions = 4096;
  if (names_cleared_global(run_.graph, action.givens())) {
    return std::nullopt;
  }
  return ask_device([&]() -> std::optional<std::vector<Word>> {
    std::vector<Word> registers;
    std::vector<Word> key;
    for (const Action::Instruction& instruction : action.code()) {
      key.clear();
      for (const Register operand : action.operands(instruction)) {
        key.push_back(registers[operand]);
      }
      Word found = kNoValue;
      if (instruction.op == Action::Op::Constant) {
        found = run_.state().value_of(action.givens()[instruction.subject]);
      } else if (instruction.op == Action::Op::Add && action.code().size() <= kMostInstructions) {
        found = run_.accelerator->find(instruction.table(), key);
      }
      if (registers.emplace_back(found) == kNoValue) {
        return std::nullopt;
      }
    }
    return registers;
  });
}

std::optional<Excerpt> Placer::cheapest_rows(Key roots) {
  return ask_device([&] { return run_.accelerator->cheapest_rows(roots); });
}

void Placer::write_back() {
  if (run_.is_host_behind()) {
    run_.accelerator->write_back(run_.workers);
    forget_resident_iterations();
  }
}

void Placer::drop_device_copy() {
  if (run_.accelerator != nullptr) {
    run_.accelerator->discard();
    forget_resident_iterations();
  }
}

void Placer::forget_resident_iterations() {
  run_.limits.set_remote_size(std::nullopt);
  ahead_.clear();
  reported_ = 0;
}

void Placer::update_host() {
  try {
    write_back();
  } catch (const DeviceFailure& failure) {
    recover(failure);
  }
}

void Placer::recover(const DeviceFailure& failure) {
  const DevicePolicy& policy = run_.accelerator->policy();
  std::vector<Resident> lost = std::move(ahead_);
  const std::size_t reported = reported_;
  drop_device_copy();
  run_.accelerator->shut_down();
  if (!lost.empty()) {
    progress_on_host_.resize(run_.engine.progress.size());  // For the rules added since.
    run_.engine.progress = std::move(progress_on_host_);
  }
  agenda_.forget_epochs();
  if (!policy.falls_back) {
    throw Error(failure.cause());
  }
  run_.accelerator = nullptr;
  reason_ = "the device failed";
  if (policy.on_warning) {
    policy.on_warning(failure.warning());
  }
  Reporter::Draft interrupted = reporter_.exchange({});
  for (std::size_t i = 0; i < lost.size(); ++i) {
    repeat_on_host(lost[i], i < reported);
  }
  reporter_.exchange(std::move(interrupted));
}

// Iterations of a run that has ended must be restored however long that takes, so they ignore the
// time limit. An iteration that the row limit ended is repeated with that same limit.
void Placer::repeat_on_host(Resident& iteration, bool was_reported) {
  iteration.list.waker.forget();
  const bool has_own_limits = was_reported || iteration.row_limit;
  const LimitChecker usual = run_.limits;
  if (has_own_limits) {
    run_.limits = LimitChecker(
        {.rows = iteration.row_limit, .memory_bytes = run_.options.limits.memory_bytes});
  }
  std::optional<StopReason> stopped;
  try {
    stopped = iteration_.transact(iteration.list, nullptr);
  } catch (const Stop& stop) {
    stopped = stop.reason;
  }
  run_.limits = usual;
  if (!stopped || (iteration.row_limit && stopped == StopReason::RowLimit)) {
    return;
  }
  if (was_reported) {
    throw Error("the GPU failed, and repeating its work on the host met the memory limit");
  }
  throw Stop{*stopped};
}

}  // namespace roe
