// The part of `Runner` that shares iterations with an accelerator.

#include <algorithm>

#include "rewrite/run/runner.h"

namespace roe {

void Runner::advance(const RuleList& list, RuleScheduler* scheduler, const Query* until) {
  if (options_.accelerator == nullptr) {
    transact(list, scheduler);
    return;
  }
  // What the device did counts even where a stop or a failure ends the iteration.
  const auto take_activity = [this](IterationReport* report) {
    report->device = options_.accelerator->take_activity();
  };
  const std::unique_ptr<IterationReport, decltype(take_activity)> at_exit(&report_, take_activity);
  try {
    place(list, scheduler, until);
    if (report_.placement == Placement::Resident) {
      run_resident(list);
    } else {
      write_back();
      transact(list, scheduler);
    }
  } catch (const DeviceFailure& failure) {
    recover(failure);
    place(list, scheduler, until);
    transact(list, scheduler);
  }
}

void Runner::place(const RuleList& list, const RuleScheduler* scheduler, const Query* until) {
  const auto choose = [this](Placement placement, std::string_view reason) {
    report_.placement = placement;
    report_.placement_reason = reason;
    report_.backend = placement == Placement::Host ? host_.name() : accelerator_->name();
  };
  if (accelerator_ == nullptr) {
    choose(Placement::Host, placement_reason_);
    return;
  }
  // Semi-naive match counts depend on the order of ids, and a scheduler would observe them.
  if (scheduler != nullptr) {
    choose(Placement::Host, "a scheduler counts the matches");
    return;
  }
  using Verdict = DeviceGate::Verdict;
  const DevicePolicy& policy = accelerator_->policy();
  const Verdict verdict = gate_.judge(policy, list.work, may_go_on_);
  const std::string_view too_small = "too little work to repay a device";
  // A graph that is ahead on the device stays there for small work too: fetching it costs more.
  if (verdict == Verdict::Host && !is_host_behind()) {
    gate_.follow(verdict, policy, list.work);
    choose(Placement::Host, too_small);
    return;
  }
  placement_reason_ = engine_.history ? "explanations need the host to apply matches"
                                      : accelerator_->obstacle(engine_, list.rules, until);
  // Matching alone saves too little to repay a start.
  if (!placement_reason_.empty() && !gate_.is_open() && policy.start_work != 0) {
    choose(Placement::Host, placement_reason_);
    return;
  }
  gate_.follow(verdict, policy, list.work);
  if (verdict == Verdict::HostWhileStarting) {
    accelerator_->start_in_background();
    choose(Placement::Host, "the device is starting");
  } else if (policy.falls_back && !accelerator_->start()) {
    accelerator_ = nullptr;
    choose(Placement::Host, placement_reason_ = "there is no usable GPU");
  } else if (placement_reason_.empty()) {
    choose(Placement::Resident, "the rules only build terms and unite them");
  } else if (verdict == Verdict::Host) {
    choose(Placement::Host, too_small);
  } else {
    choose(Placement::DeviceMatching, placement_reason_);
  }
}

std::vector<RuleSearch> Runner::list_searches(const RuleList& list) {
  std::vector<RuleSearch> searches;
  for (const RuleId id : list.rules) {
    if (const std::optional<Epoch> since = unseen_since(id, engine_.progress[index_of(id)])) {
      searches.push_back({&engine_.rules[id].rule, &plan(id), *since,
                          &rule_reports_.emplace_back(RuleReport{id})});
    }
  }
  return searches;
}

void Runner::fire_on_device(const RuleList& list) {
  const std::vector<RuleSearch> searches = list_searches(list);
  std::size_t finished = 0;
  const auto finish_before = [&](std::size_t end) {
    for (; finished < end; ++finished) {
      end_rule();
      limits_.check_rows(graph_);
      const RuleId id = searches[finished].report->rule;
      note_searched(id, engine_.progress[index_of(id)]);
    }
  };
  const bool prunes = !list.can_retract && !engine_.history;
  accelerator_->search_rules(graph_, searches, prunes, poll_,
                             [&](std::size_t index, Key words, std::size_t count) {
                               finish_before(index);
                               if (!firing_) {
                                 begin_rule(*searches[index].report, list.direct);
                               }
                               applier_.take(words, count);
                               limits_.check_rows(graph_);
                             });
  finish_before(searches.size());
}

void Runner::run_resident(const RuleList& list) {
  searched_.clear();
  rule_reports_.reserve(list.rules.size());
  firing_.reset();
  const std::vector<RuleSearch> searches = list_searches(list);
  for (const RuleSearch& search : searches) {
    note_searched(search.report->rule, engine_.progress[index_of(search.report->rule)]);
  }
  if (ahead_.empty()) {
    progress_on_host_ = engine_.progress;
  }
  // These rules may see a match twice, so what a stopped iteration has done can always be kept.
  const std::optional<Stop> stop = accelerator_->iterate(graph_, searches, limits_, poll_, report_);
  if (!stop || stop->reason == StopReason::RowLimit) {
    ahead_.push_back({list, stop ? options_.limits.rows : std::nullopt});
  }
  if (stop) {
    throw Stop{stop->reason};
  }
  commit_progress();
}

// Gives nothing unless the device's copy is ahead and survives the question.
template <class Question>
std::invoke_result_t<Question> Runner::ask_device(const Question& question) {
  try {
    return is_host_behind() ? question() : std::nullopt;
  } catch (const DeviceFailure& failure) {
    recover(failure);
    return std::nullopt;
  }
}

bool Runner::has_match(const Query& query, const Poll& poll) {
  const std::optional<bool> answer = ask_device([&]() -> std::optional<bool> {
    if (!accelerator_->obstacle(engine_, {}, &query).empty()) {
      return std::nullopt;
    }
    return first_match(query, *accelerator_, poll).has_value();
  });
  if (answer) {
    return *answer;
  }
  update_host();
  return first_match(query, host_, poll).has_value();
}

std::optional<std::vector<Word>> Runner::look_up(const Action& action) {
  // Each lookup waits for the device, so a larger term is found sooner on the host.
  constexpr std::size_t kMostInstructions = 4096;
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
        found = state().value_of(action.givens()[instruction.subject]);
      } else if (instruction.op == Action::Op::Add && action.code().size() <= kMostInstructions) {
        found = accelerator_->find(instruction.table(), key);
      }
      if (registers.emplace_back(found) == kNoValue) {
        return std::nullopt;
      }
    }
    return registers;
  });
}

std::optional<Excerpt> Runner::cheapest_rows(Key roots) {
  return ask_device([&] { return accelerator_->cheapest_rows(roots); });
}

void Runner::write_back() {
  if (is_host_behind()) {
    accelerator_->write_back(workers_);
    limits_.set_remote_size(std::nullopt);
    ahead_.clear();
    reported_ = 0;
  }
}

void Runner::drop_device_copy() {
  if (accelerator_ != nullptr) {
    accelerator_->discard();
    limits_.set_remote_size(std::nullopt);
    ahead_.clear();
    reported_ = 0;
  }
}

void Runner::update_host() {
  try {
    write_back();
  } catch (const DeviceFailure& failure) {
    recover(failure);
  }
}

void Runner::recover(const DeviceFailure& failure) {
  const DevicePolicy& policy = accelerator_->policy();
  const std::vector<Resident> lost = std::move(ahead_);
  const std::size_t reported = reported_;
  drop_device_copy();
  accelerator_->shut_down();
  if (!lost.empty()) {
    progress_on_host_.resize(engine_.progress.size());  // For the rules added since.
    engine_.progress = std::move(progress_on_host_);
  }
  for (auto& entry : lists_) {
    entry.second.quiet_at.reset();
  }
  if (!policy.falls_back) {
    throw Error(failure.cause());
  }
  accelerator_ = nullptr;
  placement_reason_ = "the device failed";
  if (policy.on_warning) {
    policy.on_warning(failure.warning());
  }
  const IterationReport interrupted = std::exchange(report_, {});
  std::vector<RuleReport> interrupted_rules = std::exchange(rule_reports_, {});
  for (std::size_t i = 0; i < lost.size(); ++i) {
    repeat_on_host(lost[i], i < reported);
  }
  report_ = interrupted;
  rule_reports_.swap(interrupted_rules);
}

// What a finished run has reported must come back whatever the time, so its iterations have no
// limit but the one on rows that ended them.
void Runner::repeat_on_host(const Resident& iteration, bool was_reported) {
  const bool has_own_limits = was_reported || iteration.row_limit;
  const LimitChecker usual = limits_;
  if (has_own_limits) {
    limits_ =
        LimitChecker({.rows = iteration.row_limit, .memory_bytes = options_.limits.memory_bytes});
  }
  std::optional<StopReason> stopped = std::exchange(stopped_, std::nullopt);
  try {
    transact(iteration.list, nullptr);
  } catch (const Stop& stop) {
    stopped_ = stop.reason;
  }
  limits_ = usual;
  std::swap(stopped, stopped_);
  if (!stopped || (iteration.row_limit && stopped == StopReason::RowLimit)) {
    return;
  }
  if (was_reported) {
    throw Error("the GPU failed, and repeating its work on the host met the memory limit");
  }
  throw Stop{*stopped};
}

}  // namespace roe
