#include "roe/lang/rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "egraph/values/value_text.h"
#include "lang/api/patterns.h"
#include "lang/api/term_text.h"
#include "lang/syntax/shipped_rules.h"
#include "lang/syntax/text_file.h"
#include "support/source.h"

namespace roe {

using detail::Access;
using detail::Session;

namespace {

// The text is ours, so a place in it would only mislead.
void run_declaration(Session& session, std::string_view name, std::string text) {
  check_name(name);
  session.declare([&](Interpreter& interpreter) {
    try {
      interpreter.run({"", std::move(text)});
    } catch (const Error& error) {
      throw Error(error.cause());
    }
  });
}

std::vector<SortId> ids_of(const Session& session, std::span<const Sort> sorts) {
  std::vector<SortId> ids(sorts.size());
  std::ranges::transform(sorts, ids.begin(),
                         [&](const Sort& sort) { return session.handles().id_of(sort); });
  return ids;
}

std::string names_of(const Session& session, std::span<const Sort> sorts) {
  std::string names;
  for (const SortId id : ids_of(session, sorts)) {
    names.append(names.empty() ? "" : " ").append(session.handles().sort(id).name());
  }
  return names;
}

// One rule from C++, on its way to text.
class RuleWriter {
 public:
  RuleWriter(Session& session, std::vector<Term> facts, const RuleOptions& options,
             std::source_location where)
      : session_(session), options_(options), pattern_(session, with_conditions(facts), where) {}

  Pattern& pattern() { return pattern_; }

  // The facts from `first` on, with the guard.
  std::string facts(std::size_t first) {
    std::string text = pattern_.facts(first);
    if (options_.guard) {
      text += ' ' + call(
                        [guard = options_.guard](const Graph& graph, const Match& match) {
                          return guard(graph, match) ? std::optional(Term()) : std::nullopt;
                        },
                        false, pattern_.outputs());
    }
    return text;
  }

  // Declares a primitive that hands the pattern's outputs to `callback`, and returns a call of it.
  std::string call(Rules::RightSide callback, bool has_root_sort, std::string_view outputs) {
    std::vector<SortId> sorts = passing_failures([&] { return pattern_.compile().output_sorts; });
    const SortId result = has_root_sort ? sorts.front() : kUnitSort;
    auto primitive = [callback = std::move(callback), variables = pattern_.variables()](
                         const Graph& graph, std::span<const Term> values) {
      return callback(graph, Access::match(variables, {values.begin(), values.end()}));
    };
    return fmt::format(
        "({} {})", session_.add_primitive("", std::move(sorts), result, primitive, true), outputs);
  }

  // `text` lacks its options and its last parenthesis.
  void add(std::string text) {
    if (!options_.name.empty()) {
      text += " :name " + quote(options_.name);
    }
    if (const std::string& ruleset = options_.ruleset; !ruleset.empty()) {
      if (session_.context().scope.names.find<RulesetId>(ruleset) == nullptr) {
        run_declaration(session_, ruleset, fmt::format("(ruleset {})", ruleset));
      }
      text += " :ruleset " + ruleset;
    }
    session_.declare(
        [&](Interpreter& interpreter) { interpreter.run(pattern_.source(text + ')')); });
  }

 private:
  std::span<const Term> with_conditions(std::vector<Term>& facts) const {
    session_.require(Session::Activity::Idle);
    facts.insert(facts.end(), options_.when.begin(), options_.when.end());
    return facts;
  }

  Session& session_;
  const RuleOptions& options_;
  Pattern pattern_;
};

}  // namespace

const Term& Match::operator[](const Term& variable) const {
  const auto found = std::ranges::find(*variables_, variable);
  if (found == variables_->end()) {
    throw Error(fmt::format("{} is not a variable of this pattern", brief(variable)));
  }
  return values_[static_cast<std::size_t>(found - variables_->begin()) + 1];
}

Rules::Rules(LanguageOptions options) : session_(std::make_shared<Session>(std::move(options))) {}
Rules::Rules(const Rules& other) : session_(std::make_shared<Session>(Access::session(other))) {}

Rules& Rules::operator=(Rules other) {
  if (session_) {
    session_->require(Session::Activity::Idle);
  }
  session_ = std::move(other.session_);
  return *this;
}

Rules Rules::from_text(std::string_view text, LanguageOptions options) {
  Rules rules(std::move(options));
  rules.load_text(text);
  return rules;
}

Rules Rules::from_file(const std::filesystem::path& path, LanguageOptions options) {
  Rules rules(std::move(options));
  rules.load_file(path);
  return rules;
}

Rules Rules::shipped(std::string_view name, LanguageOptions options) {
  Rules rules(std::move(options));
  rules.load_shipped(name);
  return rules;
}

void Rules::load_text(std::string_view text, std::string_view name) {
  Access::session(*this).declare([&](Interpreter& interpreter) {
    interpreter.run(decode_source(std::string(name), std::string(text)));
  });
}

void Rules::load_file(const std::filesystem::path& path) {
  Access::session(*this).declare([&](Interpreter& interpreter) { interpreter.run_file(path); });
}

void Rules::load_shipped(std::string_view name) {
  Access::session(*this).declare(
      [&](Interpreter& interpreter) { interpreter.run(shipped_source(name)); });
}

Sort Rules::sort(std::string_view name) const {
  return Access::session(*this).handles().sort(name);
}
Op Rules::op(std::string_view name) const { return Access::session(*this).handles().op(name); }

Term Rules::parse(std::string_view text) const {
  Session& session = Access::session(*this);
  return parse_term(session.context(), session.handles(), text);
}

Sort Rules::add_sort(std::string_view name) {
  run_declaration(Access::session(*this), name, fmt::format("(sort {})", name));
  return sort(name);
}

Sort Rules::add_sort(std::string_view name, Container container,
                     const std::vector<Sort>& elements) {
  constexpr std::array<std::string_view, 5> kNames = {"Vec", "Set", "MultiSet", "Map", "Pair"};
  Session& session = Access::session(*this);
  run_declaration(
      session, name,
      fmt::format("(sort {} ({} {}))", name, kNames.at(static_cast<std::size_t>(container)),
                  names_of(session, elements)));
  return sort(name);
}

Op Rules::add_constructor(std::string_view name, const std::vector<Sort>& parameters,
                          const Sort& result, ConstructorOptions options) {
  Session& session = Access::session(*this);
  run_declaration(session, name,
                  fmt::format("(constructor {} ({}) {} :cost {}{})", name,
                              names_of(session, parameters), names_of(session, {&result, 1}),
                              options.cost, options.extractable ? "" : " :unextractable"));
  return op(name);
}

Op Rules::add_relation(std::string_view name, const std::vector<Sort>& parameters) {
  Session& session = Access::session(*this);
  run_declaration(session, name,
                  fmt::format("(relation {} ({}))", name, names_of(session, parameters)));
  return op(name);
}

Op Rules::add_function(std::string_view name, const std::vector<Sort>& parameters,
                       const Sort& result, const std::optional<Op>& merge) {
  Session& session = Access::session(*this);
  run_declaration(
      session, name,
      fmt::format("(function {} ({}) {} {})", name, names_of(session, parameters),
                  names_of(session, {&result, 1}),
                  merge ? fmt::format(":merge ({} old new)", merge->name()) : ":no-merge"));
  return op(name);
}

Op Rules::add_pure_primitive(std::string_view name, detail::ErasedPrimitive primitive) {
  Session& session = Access::session(*this);
  check_name(name);
  return op(session.add_primitive(std::string(name), ids_of(session, primitive.parameters),
                                  session.handles().id_of(primitive.result),
                                  std::move(primitive.call), false));
}

Op Rules::add_primitive(std::string_view name, const std::vector<Sort>& parameters,
                        const Sort& result, Primitive primitive) {
  Session& session = Access::session(*this);
  check_name(name);
  return op(session.add_primitive(std::string(name), ids_of(session, parameters),
                                  session.handles().id_of(result), std::move(primitive), true));
}

void Rules::add_rewrite(const Term& left, const Term& right, const RuleOptions& options,
                        std::source_location where) {
  RuleWriter rule(Access::session(*this), {left}, options, where);
  const std::string conditions = rule.facts(1);
  rule.add(fmt::format("(rewrite {} {}{}{}", rule.pattern().root(), rule.pattern().write(right),
                       conditions.empty() ? "" : fmt::format(" :when ({})", conditions),
                       options.subsume ? " :subsume" : ""));
}

void Rules::add_rewrite(const Term& left, RightSide right, const RuleOptions& options,
                        std::source_location where) {
  if (!right) {
    throw Error("the callback is empty");
  }
  if (options.subsume) {
    throw Error("a rewrite with a callback cannot subsume, since the callback may give no term");
  }
  RuleWriter rule(Access::session(*this), {left}, options, where);
  const std::string& root = rule.pattern().root();
  // In an action the left side would be a term to add, so the callback gets it by name.
  const std::string call = rule.call(
      [right = std::move(right)](const Graph& graph, const Match& match) {
        return std::optional(right(graph, match).value_or(match.root()));
      },
      true, "?@left" + rule.pattern().outputs().substr(root.size()));
  rule.add(fmt::format("(rule ((= ?@left {}) {}) ((union ?@left {}))", root, rule.facts(1), call));
}

void Rules::add_rule(const std::vector<Term>& facts, const std::vector<Term>& actions,
                     const RuleOptions& options, std::source_location where) {
  if (options.subsume) {
    throw Error("`subsume` is an option of rewrites; in a rule, use `actions::subsume`");
  }
  RuleWriter rule(Access::session(*this), facts, options, where);
  std::vector<std::string> written(actions.size());
  std::ranges::transform(actions, written.begin(),
                         [&](const Term& action) { return rule.pattern().write(action); });
  rule.add(fmt::format("(rule ({}) ({})", rule.facts(0), fmt::join(written, " ")));
}

void Rules::add_erased_analysis(const Sort& sort, detail::ErasedAnalysis analysis) {
  Session& session = Access::session(*this);
  session.declare([&](Interpreter& /*interpreter*/) {
    session.analyses().add(session.store(), session.handles().id_of(sort), std::move(analysis));
  });
}

}  // namespace roe
