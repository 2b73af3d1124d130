#include "rewrite/match/subjoin_memo.h"

namespace roe {
namespace {

constexpr std::uint64_t kWorkPerLookup = 16;
constexpr std::size_t kMostOutcomes = std::size_t{1} << 20;

void gather_values(std::span<const Var> vars, const Word* bindings, std::vector<Word>& values) {
  values.clear();
  for (const Var var : vars) {
    values.push_back(bindings[var]);
  }
}

}  // namespace

void SubjoinMemo::clear() {
  nodes_.clear();
  count_ = 0;
  work_saved_ = 0;
}

void SubjoinMemo::record(const Plan& plan, const PlanNode& node, const Word* bindings,
                         std::uint64_t conflict, std::uint64_t work) {
  if (count_ == kMostOutcomes) {
    clear();
  }
  const bool has_matches = (conflict & Plan::kOutputBit) != 0;
  nodes_.resize(std::max<std::size_t>(nodes_.size(), node.number + 1));
  std::unique_ptr<Outcomes>& outcomes = nodes_[node.number][has_matches ? 1 : 0];
  if (!outcomes) {
    std::vector<Var> key =
        plan.live_vars(node, has_matches ? plan.query().outputs : std::vector<Var>());
    const bool can_repeat = !plan.is_determined(node, key);
    outcomes = std::make_unique<Outcomes>(Outcomes{std::move(key), can_repeat});
  }
  if (outcomes->key_can_repeat) {
    gather_values(outcomes->key, bindings, values_);
    outcomes->by_values.try_emplace(values_, Outcome{conflict, work});
    outcomes->lookups_left += 1 + work / kWorkPerLookup;
    ++count_;
    ++uses_;
  }
}

std::optional<std::uint64_t> SubjoinMemo::recall(const PlanNode& node, const Word* bindings) {
  if (node.number >= nodes_.size()) {
    return std::nullopt;
  }
  for (const std::unique_ptr<Outcomes>& outcomes : nodes_[node.number]) {
    if (outcomes && outcomes->lookups_left != 0) {
      --outcomes->lookups_left;
      gather_values(outcomes->key, bindings, values_);
      if (const auto found = outcomes->by_values.find(values_);
          found != outcomes->by_values.end()) {
        outcomes->lookups_left += 1 + found->second.work / kWorkPerLookup;
        work_saved_ += found->second.work;
        ++uses_;
        return found->second.conflict;
      }
    }
  }
  return std::nullopt;
}

}  // namespace roe
