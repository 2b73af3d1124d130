#include "pass/search/workshop.h"

#include <algorithm>
#include <unordered_map>

#include "pass/backend.h"
#include "rewrite/laws/law_rules.h"

namespace roe::search {

using detail::Access;
using detail::Session;

namespace {

// The next graph starts from the best term in any case, so few forms of a sum are worth keeping.
constexpr std::uint32_t kBreadth = 3;

}  // namespace

Workshop::Workshop(const Rules& rules, const Options& options, Backend backend)
    : own_graphs_(Access::rules(
          std::make_shared<Session>(Access::session(rules), accelerator_maker(backend)))) {
  Session& session = Access::resident_session(own_graphs_.rules());
  passing_failures([&] {
    {
      const auto busy = session.doing(Session::Activity::Busy);
      kinds_ = classify_rules(session.context().engine, session.schedule(options.schedule));
      session.analyses().settle(session);
    }
    take_laws(options);
  });
  can_retract_ = std::ranges::count(kinds_, RuleKind::Retracts) != 0;
  explains_ = session.context().engine.history.has_value();
}

void Workshop::take_laws(const Options& options) {
  Session& plain = Access::resident_session(own_graphs_.rules());
  const RuleBook& book = plain.context().engine.rules;
  const std::vector<RuleId> rules = rules_run_by(book, plain.schedule(options.schedule));
  // A scheduler of the embedder's may forbid the very rules that state the laws.
  const bool may_take = !Access::admit(options.scheduler);
  const auto associates = [](const StatedLaw& stated) {
    return stated.law.is_associative && stated.obstacle.empty();
  };
  if (!plain.store().has_sums() &&
      !(may_take && std::ranges::any_of(find_stated_laws(plain.store(), book, rules,
                                                         [](RuleId /*id*/) { return true; }),
                                        associates))) {
    return;
  }
  const auto session = std::make_shared<Session>(plain);
  const auto busy = session->doing(Session::Activity::Busy);
  LawState& laws = session->context().engine.laws;
  if (may_take && laws.source == LawSource::Declarations) {
    laws.restart(LawSource::RulesAsRun);
    laws.regroups_by_rules_too = options.cost || options.total_cost;
  }
  laws.closure.set_breadth(kBreadth);
  session->runner().laws().take_laws(rules);
  session->runner().keep_laws();
  session->analyses().settle(*session);
  roles_ = find_roles(session->context().engine, rules);
  modulo_laws_.emplace(Access::rules(session));
}

double Workshop::longest_sum(std::span<const Term> terms) const {
  if (!modulo_laws_) {
    return 0;
  }
  Session& session = Access::resident_session(modulo_laws_->rules());
  std::unordered_map<Term, double> lengths;
  double longest = 0;
  for (const Term& term : subterms({terms.begin(), terms.end()})) {
    const std::optional<TableId> table =
        term.args().empty() ? std::nullopt : session.handles().table_of(term.op());
    const Law law = table ? session.store().schema(*table).law.value_or(Law()) : Law();
    if (law.is_associative) {
      const auto length = [&](const Term& part) {
        return part.kind() == Term::Kind::Call && part.op() == term.op() ? lengths[part] : 1;
      };
      longest =
          std::max(longest, lengths[term] = length(term[law.first]) + length(term[law.second]));
    }
  }
  return longest;
}

}  // namespace roe::search
