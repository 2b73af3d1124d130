// The calls of Rules that find and list what has been declared.

#include <fmt/core.h>

#include <algorithm>

#include "lang/api/patterns.h"
#include "roe/lang/rules.h"
#include "support/distinct.h"
#include "support/suggestion.h"

namespace roe {

using detail::Access;
using detail::Session;

Sort Rules::sort(std::string_view name) const {
  return Access::session(*this).handles().sort(name);
}

Op Rules::op(std::string_view name) const { return Access::session(*this).handles().op(name); }

Term Rules::parse(std::string_view text) const {
  Session& session = Access::session(*this);
  return parse_term(session.context(), session.handles(), text);
}

Term Rules::parse(const printed::TermText& printed) const {
  Session& session = Access::resident_session(*this);
  return parse_term(session.context(), session.handles(), printed);
}

std::vector<Sort> Rules::list_sorts() const {
  Session& session = Access::resident_session(*this);
  std::vector<Sort> sorts;
  for (std::uint32_t index = 0; index < session.store().values().sort_count(); ++index) {
    const Sort& sort = session.handles().sort(SortId{index});
    const auto* named = session.context().scope.names.find<SortId>(sort.name());
    if (named != nullptr && index_of(*named) == index) {
      sorts.push_back(sort);
    }
  }
  return sorts;
}

std::vector<Op> Rules::list_ops() const {
  const Scope& scope = Access::resident_session(*this).context().scope;
  std::vector<Op> ops;
  std::ranges::transform(list_tables(), std::back_inserter(ops), &TableInfo::op);
  std::vector<std::string_view> primitives = scope.catalog.names();
  keep_distinct(primitives);
  for (const std::string_view name : primitives) {
    if (scope.names.find<TableId>(name) == nullptr && !name.starts_with("callback@")) {
      ops.push_back(op(name));
    }
  }
  return ops;
}

std::vector<TableInfo> Rules::list_tables() const {
  Session& session = Access::session(*this);
  std::vector<TableInfo> tables;
  for (std::uint32_t index = 0; index < session.store().table_count(); ++index) {
    const TableId id{index};
    const Schema& schema = session.store().schema(id);
    const Op& op = session.handles().op(id);
    if (schema.rows_per_class == 0 && !op.is_opaque() &&
        !session.context().scope.names.kind_of(schema.name).empty()) {
      tables.push_back({op, schema.is_function(), schema.hidden, schema.extractable, schema.cost,
                        session.store().table(id).live(), schema.kind == TableKind::Relation});
    }
  }
  return tables;
}

std::vector<RuleInfo> Rules::list_rules() const {
  const RuleBook& book = Access::resident_session(*this).context().engine.rules;
  std::vector<RuleId> ids;
  for (std::uint32_t index = 0; index < book.ruleset_count(); ++index) {
    if (!book.is_combined(RulesetId{index})) {
      std::ranges::copy(book.rules_of(RulesetId{index}), std::back_inserter(ids));
    }
  }
  std::ranges::sort(ids);
  std::vector<RuleInfo> rules(ids.size());
  std::ranges::transform(ids, rules.begin(), [&](RuleId id) { return rule_info(book, id); });
  return rules;
}

std::vector<std::pair<std::string, Term>> Rules::list_globals() const {
  Session& session = Access::session(*this);
  std::vector<std::pair<std::string, Term>> found;
  for (const NamedValue& global : session.interpreter().globals()) {
    found.emplace_back(global.name, session.handles().term_of(global.value));
  }
  return found;
}

Term Rules::global(std::string_view name) const {
  Session& session = Access::session(*this);
  const Names& names = session.context().scope.names;
  const auto* global = names.find<Global>(name);
  if (global == nullptr) {
    throw Error(fmt::format("unknown global `{}`{}", abbreviate(name),
                            suggestion(name, names.all<Global>())));
  }
  if (session.store().is_cleared(global->id)) {
    throw Error("this global has no value, since `keep-best` cleared it");
  }
  return session.handles().term_of(
      {global->sort, std::as_const(session.store()).global(global->id)});
}

std::pair<Sort, std::vector<Term>> Rules::infer_sorts(const std::vector<Term>& facts,
                                                      const SourceLocation& place) {
  Session& session = Access::session(*this);
  return passing_failures([&] {
    Pattern pattern(session, facts, place);
    const std::vector<SortId> sorts = pattern.compile().output_sorts;
    std::vector<Term> variables = *pattern.variables();
    for (std::size_t i = 0; i < variables.size(); ++i) {
      variables[i] = Access::text(Term::Kind::Variable, Access::text_of(variables[i]), 0,
                                  session.handles().sort(sorts[i + 1]));
    }
    return std::pair(session.handles().sort(sorts.front()), std::move(variables));
  });
}

}  // namespace roe
