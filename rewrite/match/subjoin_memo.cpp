#include "rewrite/match/subjoin_memo.h"

namespace roe {

void SubjoinMemo::clear() {
  failures_.clear();
  successes_.clear();
}

bool SubjoinMemo::record(const Plan& plan, const PlanNode& node, const Word* bindings,
                         const Outcome& outcome) {
  SubjoinTable<Outcome>& table =
      (outcome.conflict & Plan::kOutputBit) != 0 ? successes_ : failures_;
  if (table.is_full()) {
    table.clear();
  }
  Outcome* const kept = table.add(plan, node, bindings, outcome);
  if (kept != nullptr) {
    *kept = outcome;
  }
  return kept != nullptr;
}

const SubjoinMemo::Outcome* SubjoinMemo::recall(const PlanNode& node, const Word* bindings,
                                                std::uint64_t recording) {
  if (const Outcome* failure = failures_.find(node, bindings)) {
    return failure;
  }
  const Outcome* const success = successes_.find(node, bindings);
  return success != nullptr && (recording == 0 || success->recording == recording) ? success
                                                                                   : nullptr;
}

}  // namespace roe
