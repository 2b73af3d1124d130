#include "lang/api/goal.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "lang/api/patterns.h"
#include "lang/api/term_mapping.h"
#include "lang/api/term_text.h"

namespace roe {

using detail::Access;
using detail::Session;

// Facts whose classes and literals are parameters, so that one query serves call after call.
struct PreparedQuery {
  std::vector<Term> shape;
  std::vector<SortId> sorts;  // Of the parameters, which are the last of the query's givens.
  Pattern pattern;
  Query query = {};
  std::unique_ptr<Plan> plan = {};
};

namespace {

template <class Test>
bool all_calls(const Term& root, const Test& test) {
  std::unordered_set<const detail::TermNode*> seen;
  bool passes = true;
  detail::for_each_call(
      root,
      [&](const Term& call) {
        return !passes || (Access::may_be_shared(call) && !seen.insert(Access::node(call)).second);
      },
      [&](const Term& call) { passes = passes && test(call); });
  return passes;
}

bool is_ground_equation(const Term& fact) {
  return is_equality(fact) && all_calls(fact, [](const Term& call) {
           return std::ranges::count(call.args(), Term::Kind::Variable, &Term::kind) == 0;
         });
}

bool is_made_of_nodes(Session& session, const Term& side) {
  const Handles& handles = session.handles();
  return side.kind() == Term::Kind::Class ||
         (side.kind() == Term::Kind::Call && handles.table_of(side.op()) &&
          all_calls(side, [&](const Term& call) {
            const std::optional<TableId> table = handles.table_of(call.op());
            return !table || session.store().schema(*table).kind == TableKind::Constructor;
          }));
}

}  // namespace

std::vector<std::vector<Term>> alternatives_of(std::span<const Term> goal) {
  const auto choice = std::ranges::find_if(goal, is_choice);
  std::vector<std::vector<Term>> alternatives(
      choice == goal.end() ? std::min<std::size_t>(goal.size(), 1) : choice->args().size(),
      std::vector(goal.begin(), goal.end()));
  for (std::size_t i = 0; choice != goal.end() && i < alternatives.size(); ++i) {
    alternatives[i][static_cast<std::size_t>(choice - goal.begin())] = choice->args()[i];
  }
  return alternatives;
}

std::vector<Term> ground_sides(Session& session, std::span<const Term> goal) {
  std::vector<Term> sides;
  for (const Term& part : goal) {
    for (const Term& fact : is_choice(part) ? part.args() : std::span(&part, 1)) {
      if (is_ground_equation(fact)) {
        std::ranges::copy_if(fact.args(), std::back_inserter(sides),
                             [&](const Term& side) { return is_made_of_nodes(session, side); });
      }
    }
  }
  return sides;
}

Goal::Goal(Graph& graph, std::span<const Term> facts)
    : session_(Access::resident_session(graph.rules())) {
  std::vector<Term> sides = ground_sides(session_, facts);
  std::erase_if(sides, [](const Term& side) { return side.kind() == Term::Kind::Class; });
  const std::vector<Term> classes = sides.empty() ? sides : graph.add(sides);
  const auto class_of = [&](const Term& side) {
    const auto found = std::ranges::find(sides, side);
    return found != sides.end() ? classes[static_cast<std::size_t>(found - sides.begin())] : side;
  };
  for (const std::vector<Term>& all : alternatives_of(facts)) {
    Alternative& alternative = alternatives_.emplace_back();
    std::vector<Term> others;
    for (const Term& fact : all) {
      std::pair pair = is_equality(fact) ? std::pair(class_of(fact[0]), class_of(fact[1]))
                                         : std::pair<Term, Term>();
      if (pair.first.kind() == Term::Kind::Class && pair.second.kind() == Term::Kind::Class &&
          pair.first.sort() == pair.second.sort()) {
        alternative.equal_classes.push_back(std::move(pair));
      } else {
        others.push_back(fact);
      }
    }
    if (!others.empty()) {
      alternative.other_facts = prepare(others, alternative.parameters);
    }
  }
}

std::shared_ptr<PreparedQuery> Goal::prepare(std::span<const Term> facts,
                                             std::vector<Term>& leaves) {
  constexpr std::size_t kMostKept = 16;
  std::vector<std::pair<Term, Value>> parameters;
  std::vector<SortId> sorts;
  std::vector<Term> shape(facts.size());
  const Term* callee = nullptr;
  std::ranges::transform(facts, shape.begin(), [&](const Term& fact) {
    return replace_parts(fact, [&](const Term& part) -> std::optional<Term> {
      if (!part.args().empty() && part.op().name() == "unstable-fn") {
        callee = part.args().data();  // It must stay a literal.
      }
      if (part.kind() == Term::Kind::Call || part.kind() == Term::Kind::Variable ||
          &part == callee) {
        return std::nullopt;
      }
      sorts.push_back(session_.find(leaves.emplace_back(part)).sort);
      const Value stand_in = {sorts.back(), to_u32(kDead + parameters.size())};
      return parameters.emplace_back(var(fmt::format("@{}", sorts.size())), stand_in).first;
    });
  });
  std::vector<std::shared_ptr<PreparedQuery>>& kept = session_.prepared_queries();
  for (const std::shared_ptr<PreparedQuery>& known : kept) {
    if (known->sorts == sorts && known->shape == shape) {
      return known;
    }
  }
  Pattern(session_, facts).compile();  // An error then shows the facts as they were given.
  Pattern pattern(session_, shape);
  auto made =
      std::make_shared<PreparedQuery>(std::move(shape), std::move(sorts), std::move(pattern));
  made->query = made->pattern.compile(parameters).query;
  made->plan = std::make_unique<Plan>(made->query);
  if (callee == nullptr) {
    kept.resize(std::min(kept.size(), kMostKept - 1));
    kept.insert(kept.begin(), made);
  }
  return made;
}

bool Goal::holds(const Alternative& alternative) {
  Runner& runner = session_.runner();
  for (const auto& [a, b] : alternative.equal_classes) {
    runner.update_host();
    if (session_.find(a).word != session_.find(b).word) {
      return false;
    }
  }
  if (!alternative.other_facts) {
    return true;
  }
  PreparedQuery& prepared = *alternative.other_facts;
  auto given = prepared.query.givens.end();
  for (const Term& parameter : alternative.parameters | std::views::reverse) {
    if (parameter.kind() == Term::Kind::Class) {
      runner.update_host();
    }
    *--given = session_.find(parameter).word;
  }
  return runner.holds(*prepared.plan) == std::variant<bool, StopReason>(true);
}

std::optional<std::size_t> Goal::reached() {
  for (std::size_t i = 0; i < alternatives_.size(); ++i) {
    if (holds(alternatives_[i])) {
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace roe
