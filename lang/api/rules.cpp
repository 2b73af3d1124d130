// The calls of Rules that declare things. Those that only read are in rules_lookup.cpp.

#include "roe/lang/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "lang/api/patterns.h"
#include "lang/api/term_text.h"
#include "syntax/shipped_rules.h"
#include "syntax/text_file.h"

namespace roe {

using detail::Access;
using detail::Session;

namespace {

// The caller wrote no text, so errors are given no place in the one that the journal keeps.
void execute_made(Session& session, command::Body body, const std::string& text) {
  session.declare([&](Interpreter& interpreter) {
    const auto document = interpreter.read({"<declaration>", text});
    const Form form = document->forms()[0];
    try {
      interpreter.execute({*find_command(form.head()), form, std::move(body)});
    } catch (const Error& error) {
      throw Error(error.cause());
    }
  });
}

template <class Declared>
void declare_one(Session& session, Declared declared) {
  check_name(declared.name.text);
  const command::Declare body{{std::move(declared)}};
  execute_made(session, body, body.to_text());
}

// Keeps a primitive's name for as long as any copy of the catalog has the primitive.
struct KeptName final : NativeCode {
  explicit KeptName(std::string_view name) : text(name) {}

  std::string text;
};

Symbol symbol_of(const Session& session, const Sort& sort) {
  session.handles().id_of(sort);  // Checks its kind, which a name does not carry.
  return {sort.name()};
}

std::vector<Symbol> symbols_of(const Session& session, std::span<const Sort> sorts) {
  std::vector<Symbol> names(sorts.size());
  std::ranges::transform(sorts, names.begin(),
                         [&](const Sort& sort) { return symbol_of(session, sort); });
  return names;
}

// Writes the command of one rule from C++, and runs it.
class RuleWriter {
 public:
  RuleWriter(Session& session, std::vector<Term> facts, const RuleOptions& options,
             std::source_location where)
      : session_(session),
        options_(options),
        pattern_(session, with_conditions(facts),
                 options.place.value_or(SourceLocation{where.file_name(), where.line()})),
        mark_(session.context()) {}
  RuleWriter(const RuleWriter&) = delete;
  RuleWriter& operator=(const RuleWriter&) = delete;

  // A rule that is refused leaves neither its callbacks nor its ruleset.
  ~RuleWriter() {
    if (!is_added_) {
      mark_.take_back(session_.context());
    }
  }

  Pattern& pattern() { return pattern_; }

  // A list of the facts, and then of the guard if there is one.
  Syntax guarded(const Syntax& facts) {
    Syntax list = Syntax().open().append(facts);
    if (options_.guard) {
      const auto test = [guard = options_.guard](const Graph& graph, const Match& match) {
        return guard(graph, match) ? std::optional(Term()) : std::nullopt;
      };
      list.append(call("guard", test, false, pattern_.root()));
    }
    return list.close();
  }

  // Declares a primitive that hands each match to `callback`. Returns a call of it on `root` and
  // the pattern's variables.
  Syntax call(std::string_view role, Rules::RightSide callback, bool has_root_sort,
              const Syntax& root) {
    std::vector<SortId> sorts = passing_failures([&] { return pattern_.compile().output_sorts; });
    sorts.push_back(has_root_sort ? sorts.front() : kUnitSort);
    auto primitive = [callback = std::move(callback), variables = pattern_.variables()](
                         const Graph& graph, std::span<const Term> values) {
      return callback(graph, Access::match(variables, {values.begin(), values.end()}));
    };
    const std::string description = fmt::format(
        "the {} of the rule {}on `{}`", role,
        options_.name.empty() ? "" : quote(options_.name) + ' ', pattern_.facts().text());
    const std::string name =
        session_.add_primitive("", std::move(sorts), primitive, {.description = description});
    return Syntax().open().name(name).append(root).append(pattern_.variable_names()).close();
  }

  // `rule` is open, for its name and its ruleset.
  void add(Syntax rule) {
    if (!options_.name.empty()) {
      rule.word(":name").literal(options_.name);
    }
    if (const std::string& ruleset = options_.ruleset; !ruleset.empty()) {
      if (session_.context().scope.names.find<RulesetId>(ruleset) == nullptr) {
        declare_one(session_, RulesetDeclaration{{ruleset}});
      }
      rule.word(":ruleset").name(ruleset);
    }
    if (options_.replace) {
      rule.word(":replace");
    }
    session_.declare([&](Interpreter& interpreter) {
      interpreter.run_document(pattern_.lasting_document(rule.close()));
      is_added_ = true;
    });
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
  ScopeMark mark_;
  bool is_added_ = false;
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

void Rules::set_on_warning(std::function<void(const std::string& message)> handler) {
  Access::session(*this).set_on_warning(std::move(handler));
}

Sort Rules::add_sort(std::string_view name) {
  declare_one(Access::session(*this), SortDeclaration{{name}});
  return sort(name);
}

Sort Rules::add_sort(std::string_view name, Container container,
                     const std::vector<Sort>& elements) {
  using enum SortKind;
  const SortKind kind =
      std::array{Vec, Set, MultiSet, Map, Pair}.at(static_cast<std::size_t>(container));
  if (const std::size_t wanted = kind == Map || kind == Pair ? 2 : 1; elements.size() != wanted) {
    throw Error(fmt::format("this container takes {} sort{}, but is given {}", wanted,
                            wanted == 1 ? "" : "s", elements.size()));
  }
  Session& session = Access::session(*this);
  declare_one(session, SortDeclaration{{name}, kind, symbols_of(session, elements)});
  return sort(name);
}

// Its values are pooled as strings are, so its primitive gives back the word that it gets.
Sort Rules::add_text_sort(std::string_view name) {
  Access::session(*this).declare([&](Interpreter& interpreter) {
    Context& context = interpreter.context();
    context.scope.names.check_free({name});
    if (spelled(name) != name || !context.scope.catalog.overloads(name).empty()) {
      throw Error(
          fmt::format("{} cannot name a text sort, which needs a plain name that no primitive has",
                      quote(abbreviate(name))));
    }
    const SortId id = context.values().add_sort({std::string(name), SortKind::String});
    context.scope.names.declare({name}, id);
    const auto kept = std::make_shared<KeptName>(name);
    context.scope.catalog
        .add(kept->text, {kStringSort}, id, [](const Call& call) { return call.args[0]; })
        .primitive.native = kept;
  });
  return sort(name);
}

Op Rules::add_constructor(std::string_view name, const std::vector<Sort>& parameters,
                          const Sort& result, ConstructorOptions options) {
  Session& session = Access::session(*this);
  TableDeclaration table{{name},
                         TableKind::Constructor,
                         symbols_of(session, parameters),
                         symbol_of(session, result),
                         options.cost,
                         options.extractable};
  table.commutes = options.commutative ? std::optional(Span()) : std::nullopt;
  table.associates = options.associative ? std::optional(Span()) : std::nullopt;
  declare_one(session, std::move(table));
  return op(name);
}

Op Rules::add_relation(std::string_view name, const std::vector<Sort>& parameters) {
  Session& session = Access::session(*this);
  declare_one(session,
              TableDeclaration{{name}, TableKind::Relation, symbols_of(session, parameters)});
  return op(name);
}

Op Rules::add_function(std::string_view name, const std::vector<Sort>& parameters,
                       const Sort& result, const std::optional<Op>& merge) {
  Session& session = Access::session(*this);
  TableDeclaration table{
      {name}, TableKind::Function, symbols_of(session, parameters), symbol_of(session, result)};
  if (merge) {
    table.merge = Symbol{merge->name()};
  }
  declare_one(session, std::move(table));
  return op(name);
}

Op Rules::add_primitive(std::string_view name, const std::vector<Sort>& parameters,
                        const Sort& result, Primitive primitive, const PrimitiveOptions& options) {
  Session& session = Access::session(*this);
  check_name(name);
  std::vector<SortId> sorts(parameters.size() + 1, session.handles().id_of(result));
  std::ranges::transform(parameters, sorts.begin(),
                         [&](const Sort& sort) { return session.handles().id_of(sort); });
  session.add_primitive(std::string(name), std::move(sorts), std::move(primitive), options);
  return options.is_variadic
             ? op(name)
             : session.handles().op(
                   session.context().scope.catalog.overloads(name).back().primitive);
}

void Rules::add_rewrite(const Term& left, const Term& right, const RuleOptions& options,
                        std::source_location where) {
  RuleWriter rule(Access::session(*this), {left}, options, where);
  const Syntax conditions = rule.guarded(rule.pattern().conditions());
  Syntax rewrite =
      Syntax().open("rewrite").append(rule.pattern().root()).append(rule.pattern().form(right));
  if (conditions.text() != "()") {
    rewrite.word(":when").append(conditions);
  }
  rule.add(options.subsume ? rewrite.word(":subsume") : rewrite);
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
  // In an action the left side would be a term to add, so the callback gets it by name.
  const Syntax root = Syntax().name("?@left");
  const Syntax call = rule.call(
      "right side",
      [right = std::move(right)](const Graph& graph, const Match& match) {
        return std::optional(right(graph, match).value_or(match.root()));
      },
      true, root);
  Syntax facts = Syntax().open("=").append(root).append(rule.pattern().root()).close();
  facts = rule.guarded(facts.append(rule.pattern().conditions()));
  rule.add(Syntax()
               .open("rule")
               .append(facts)
               .open()
               .open("union")
               .append(root)
               .append(call)
               .close()
               .close());
}

void Rules::add_rule(const std::vector<Term>& facts, const std::vector<Term>& actions,
                     const RuleOptions& options, std::source_location where) {
  if (options.subsume) {
    throw Error("`subsume` is an option of rewrites; in a rule, use `actions::subsume`");
  }
  RuleWriter rule(Access::session(*this), facts, options, where);
  Syntax written = Syntax().open("rule").append(rule.guarded(rule.pattern().facts())).open();
  for (const Term& action : actions) {
    written.append(rule.pattern().form(action));
  }
  rule.add(written.close());
}

void Rules::remove_rule(std::string_view name, std::string_view ruleset) {
  Syntax written = Syntax().open("remove-rule").literal(name);
  command::RemoveRule body{std::string(name), {}};
  if (!ruleset.empty()) {
    written.word(":ruleset").name(body.ruleset.emplace(Symbol{ruleset}).text);
  }
  execute_made(Access::session(*this), std::move(body), written.close().text());
}

void Rules::add_erased_analysis(const Sort& sort, detail::ErasedAnalysis analysis) {
  Session& session = Access::session(*this);
  session.declare([&](Interpreter& /*interpreter*/) {
    session.add_analysis(session.handles().id_of(sort), std::move(analysis));
  });
}

}  // namespace roe
