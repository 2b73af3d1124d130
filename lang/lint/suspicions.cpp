#include "lang/lint/suspicions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "lang/diagnose/rule_text.h"
#include "support/suggestion.h"
#include "syntax/form_walk.h"

namespace roe {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

std::string_view without_last_digits(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

// Short names, and names that are numbered in a series, are near each other on purpose.
bool may_be_slip_for(std::string_view variable, std::string_view constant) {
  constexpr std::size_t kShortest = 3;
  if (variable.starts_with('$')) {
    return is_one_slip(variable, constant);
  }
  constant.remove_prefix(constant.starts_with('$') ? 1 : 0);
  return std::min(variable.size(), constant.size()) >= kShortest &&
         is_one_slip(variable, constant) &&
         without_last_digits(variable) != without_last_digits(constant);
}

// A rule's text without its name, with its variables numbered.
std::string shape_of(Form rule, const Names& names, std::string_view ruleset) {
  std::string shape(ruleset);
  std::map<std::string_view, std::size_t> variables;
  for (std::size_t at = 0; at < rule.size(); ++at) {
    if (rule[at].is(":name") || rule[at].is(":ruleset")) {
      ++at;
      continue;
    }
    bool is_head = at == 0;
    for_each_form(rule[at], [&](Form form) {
      const bool is_variable = form.is_name() && !is_head && !form.is("_") && !form.is_keyword() &&
                               names.meaning(form.text()) == nullptr;
      shape += form.is_list() ? fmt::format("({}", form.size())
               : is_variable
                   ? fmt::format(" #{}",
                                 variables.try_emplace(form.text(), variables.size()).first->second)
                   : fmt::format(" {}", form.span().text());
      is_head = form.is_list();
    });
  }
  return shape;
}

}  // namespace

void Suspicions::refresh_constants() {
  const Names& names = context_.scope.names;
  if (names.size() < names_seen_) {
    constants_.clear();
    names_seen_ = 0;
  }
  for (; names_seen_ < names.size(); ++names_seen_) {
    const std::string& name = names.name_at(names_seen_);
    if (const auto* global = names.find<Global>(name)) {
      constants_.emplace(global->sort, name);
    } else if (const auto* table = names.find<TableId>(name);
               table != nullptr && context_.graph().schema(*table).holds_nodes() &&
               context_.graph().schema(*table).arity() == 0) {
      constants_.emplace(context_.graph().schema(*table).result(), name);
    }
  }
}

void Suspicions::add(const Expressions& nodes) {
  refresh_constants();
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const Span place = nodes[id].place;
    if (nodes[id].kind != Expressions::Node::Kind::Variable || place.source == nullptr ||
        place.length < 3 || is_one_of(place.text().substr(0, 1), {"?", "_", "("})) {
      continue;
    }
    const auto [first, last] = constants_.equal_range(nodes.sort(id));
    const auto near = std::find_if(
        first, last, [&](auto& entry) { return may_be_slip_for(place.text(), entry.second); });
    if (near != last && doubted_.emplace(place.source, place.offset).second) {
      const bool is_global = context_.scope.names.find<Global>(near->second) != nullptr;
      warn_(place, fmt::format("`{}` is a variable, and matches anything; did you mean `{}`?",
                               abbreviate(place.text()),
                               is_global ? abbreviate(near->second)
                                         : '(' + abbreviate(near->second) + ')'));
    }
  }
}

void Suspicions::add_rule(RuleId id, Form command) {
  const RuleBook::Entry& entry = context_.engine.rules[id];
  for (const Action::Instruction& instruction : entry.rule.action.code()) {
    using Code = Action::Op;
    if (instruction.op == Code::Add || instruction.op == Code::AddTo ||
        instruction.op == Code::Write) {
      filled_.insert(context_.graph().schema(instruction.table()).name);
    }
  }
  for (const Query::Atom& atom : entry.rule.query.atoms) {
    read_.emplace_back(context_.graph().schema(atom.table).name,
                       form_around(command, atom.span)[0].span());
  }
  if (!entry.ruleset) {
    return;
  }
  const std::string& ruleset = context_.engine.rules.name(*entry.ruleset);
  const Form form = form_around(command, entry.rule.span);
  rulesets_.emplace_back(ruleset,
                         ruleset.empty() ? form[0].span() : context_.scope.names.place_of(ruleset));
  const auto [known, is_new] =
      shapes_.try_emplace(shape_of(form, context_.scope.names, ruleset), index_of(id), form.span());
  if (const Span earlier = known->second.second;
      !is_new && !contains(earlier, form.span()) &&
      doubted_.emplace(earlier.source, form.span().offset).second) {
    warn_(form[0].span(),
          fmt::format("this rule repeats the one at {}", place_text(locate(earlier))));
  }
}

void Suspicions::note_ruleset_run(std::string_view name) {
  const RuleBook& rules = context_.engine.rules;
  const auto* ruleset = context_.scope.names.find<RulesetId>(name);
  run_.emplace(name);
  for (const RuleId id : ruleset != nullptr && rules.is_combined(*ruleset)
                             ? rules.rules_of(*ruleset)
                             : std::vector<RuleId>()) {
    run_.insert(rules.name(rules[id].ruleset.value_or(kDefaultRuleset)));
  }
}

void Suspicions::add_schedule(Form command) {
  runs_rules_ = true;
  for_each_form(command, [this](Form form) {
    const std::size_t at = form.head() == "run-with" ? 2 : 1;
    if (is_one_of(form.head(), {"run", "run-with"}) &&
        (form.size() <= at || !form[at].is_name() || form[at].is_keyword())) {
      note_ruleset_run("");
    } else if (form.is_name() && context_.scope.names.find<RulesetId>(form.text()) != nullptr) {
      located(form.span(), [&] { note_ruleset_run(form.text()); });
    }
  });
}

void Suspicions::add(Form command, std::size_t first_rule) {
  const std::size_t rules = context_.engine.rules.rule_count();
  const std::string_view word = command.head();
  if (word == "pop" || word == "remove-rule" ||
      command.span().text().find(":replace") != std::string_view::npos) {
    std::erase_if(shapes_,
                  [&](auto& shape) { return word != "pop" || shape.second.first >= rules; });
    refresh_constants();
  }
  for (std::size_t index = first_rule; index < rules; ++index) {
    add_rule(RuleId{to_u32(index)}, command);
  }
  if (is_one_of(word, {"run", "run-schedule", "simplify"}) ||
      (word == "fail" && command[1].head().starts_with("run"))) {
    add_schedule(command);
  }
  // Any other call may add its row, and a string may name a function value.
  const bool only_names_tables =
      first_rule < rules || is_one_of(word, {"check", "check-steps", "why-not", "prove", "run",
                                             "datatype", "datatype*", "with-dynamic-cost"});
  for_each_form(command, [&](Form form) {
    if (form.head() == "unstable-fn" && form.size() > 1 && form[1].kind() == Form::Kind::String) {
      filled_.insert(form[1].string(""));
    } else if (!only_names_tables && form.head() == "input" && form.size() > 1) {
      filled_.emplace(form[1].text());
    } else if (!only_names_tables && !form.callee().empty() && !filled_.contains(form.callee())) {
      filled_.emplace(form.callee());
    }
    if (form.head() == "set-cost" && form.size() > 1) {
      filled_.insert(fmt::format("cost_table_{}", form[1].callee()));
    }
  });
}

void Suspicions::finish() {
  if (!runs_rules_) {
    return;
  }
  for (const auto& [name, place] : rulesets_) {
    if (run_.insert(name).second) {
      warn_(place, name.empty()
                       ? "no schedule runs the rules that name no ruleset, such as this one"
                       : fmt::format("no schedule runs the ruleset `{}`", abbreviate(name)));
    }
  }
  for (const auto& [name, place] : read_) {
    if (filled_.insert(name).second) {
      warn_(place, fmt::format("nothing adds a row to `{}`, so no rule that reads it can fire",
                               abbreviate(name)));
    }
  }
}

}  // namespace roe
