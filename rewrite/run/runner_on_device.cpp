// The part of `Runner` that shares iterations with an accelerator.

#include <fmt/core.h>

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
  const DevicePolicy& policy = accelerator_->policy();
  const std::size_t rows = state().size().rows;
  const std::uint64_t work = list.last_matches + rows - std::min(rows, list.last_rows);
  const bool is_small = work < (has_started_ ? policy.least_work : policy.start_work);
  const std::string_view too_small = "too little work to repay a device";
  if (is_small && accelerator_->state() == nullptr) {
    choose(Placement::Host, too_small);
    return;
  }
  if (!has_started_ && !accelerator_->start()) {
    accelerator_ = nullptr;
    choose(Placement::Host, placement_reason_ = "there is no usable GPU");
    return;
  }
  has_started_ = true;

  // A graph that is ahead on the device stays there for small work too: fetching it costs more.
  placement_reason_ = engine_.history ? "explanations need the host to apply matches"
                                      : accelerator_->obstacle(engine_, list.rules, until);
  if (placement_reason_.empty()) {
    choose(Placement::Resident, "the rules only build terms and unite them");
  } else if (is_small) {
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
  if (const std::optional<Stop> stop =
          accelerator_->iterate(graph_, searches, limits_, poll_, report_)) {
    throw Stop{stop->reason};
  }
  ahead_.push_back(list);
  commit_progress();
}

bool Runner::has_reached(const Query& until) {
  if (!ahead_.empty() && accelerator_->obstacle(engine_, {}, &until).empty()) {
    try {
      return first_match(until, *accelerator_, poll_).has_value();
    } catch (const DeviceFailure& failure) {
      recover(failure);
    }
  }
  update_host();
  return first_match(until, host_, poll_).has_value();
}

void Runner::write_back() {
  if (accelerator_ != nullptr && accelerator_->state() != nullptr) {
    accelerator_->write_back(workers_);
    limits_.set_remote_size(std::nullopt);
    ahead_.clear();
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
  accelerator_->discard();
  limits_.set_remote_size(std::nullopt);
  const std::vector<RuleList> lost = std::exchange(ahead_, {});
  if (!lost.empty()) {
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
    policy.on_warning(fmt::format("warning: {}; going on without the GPU", failure.cause()));
  }
  const IterationReport interrupted = std::exchange(report_, {});
  std::vector<RuleReport> interrupted_rules = std::exchange(rule_reports_, {});
  for (const RuleList& list : lost) {
    transact(list, nullptr);
    if (stopped_) {
      throw Stop{*stopped_};
    }
  }
  report_ = interrupted;
  rule_reports_.swap(interrupted_rules);
}

}  // namespace roe
