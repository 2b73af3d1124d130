#include "lang/api/schedulers.h"

#include <algorithm>

#include "lang/api/session.h"
#include "rewrite/run/back_off.h"

namespace roe {
namespace {

// The language's back-off ends a loop even if a rule that has just come off its ban has yet to see
// the newer rows. Here that would be reported as saturation.
class PatientBackOff final : public BackOff {
 public:
  using BackOff::BackOff;

  bool goes_on(const EGraph& graph, std::span<const RuleId> rules) override {
    return BackOff::goes_on(graph, rules) || is_behind(rules, graph.epoch());
  }
};

class EmbedderScheduler final : public RuleScheduler {
 public:
  using Admit = std::function<std::size_t(const Scheduler::Backlog&)>;

  EmbedderScheduler(Admit admit, const Engine& engine, const Progress& progress)
      : admit_(std::move(admit)), engine_(engine), progress_(progress) {}

  std::size_t admit(const EGraph& graph, RuleId rule, RuleState& state) override {
    const std::size_t waiting = state.waiting.count;
    std::size_t admitted = 0;
    if (waiting != 0) {
      const Scheduler::Backlog backlog{label(rule), waiting, progress_.iterations - 1,
                                       stalled_at_ == graph.epoch()};
      admitted = std::min(waiting, call_embedder([&] { return admit_(backlog); }));
    }
    has_admitted_ = has_admitted_ || admitted != 0;
    state.held_back = admitted != waiting;
    return admitted;
  }

  bool goes_on(const EGraph& graph, std::span<const RuleId> rules) override {
    const Epoch epoch = graph.epoch();
    const bool was_stalled = std::exchange(stalled_at_, epoch) == epoch;
    const bool is_stuck = !std::exchange(has_admitted_, false) && was_stalled;
    return !is_stuck && (has_backlog() || is_behind(rules, epoch));
  }

 private:
  const std::string& label(RuleId rule) {
    std::string& known = labels_[rule];
    return known.empty() ? known = label_of(engine_.rules[rule].rule) : known;
  }

  Admit admit_;
  const Engine& engine_;
  const Progress& progress_;
  std::unordered_map<RuleId, std::string> labels_;
  std::optional<Epoch> stalled_at_;  // A step changed nothing at this epoch.
  bool has_admitted_ = false;        // Since that step.
};

}  // namespace

std::unique_ptr<RuleScheduler> make_rule_scheduler(const Scheduler& scheduler, const Engine& engine,
                                                   const Progress& progress) {
  if (const auto& settings = detail::Access::back_off(scheduler)) {
    return std::make_unique<PatientBackOff>(BackOffSettings{settings->first, settings->second});
  }
  const auto& admit = detail::Access::admit(scheduler);
  return admit ? std::make_unique<EmbedderScheduler>(admit, engine, progress) : nullptr;
}

}  // namespace roe
