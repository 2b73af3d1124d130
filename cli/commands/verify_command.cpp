#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/report/text_table.h"
#include "cli/terminal/progress.h"
#include "lang/check/laws.h"
#include "lang/commands/interpreter.h"
#include "support/json_writer.h"
#include "syntax/text_file.h"
#include "verify/laws.h"
#include "verify/verdict.h"

namespace roe::cli {
namespace {

using verify::Verdict;

struct VerifyArguments {
  std::vector<std::string> files;
  std::string meaning;
  std::optional<double> time_limit;
  bool exact_floats = false;
  bool json = false;
};

void declare_verify(Options options, VerifyArguments& arguments) {
  options.texts("files", arguments.files, "FILE", "Rule files, in order");
  options.required("--meaning", arguments.meaning, "FILE",
                   "What the sorts and constructors mean, in SMT-LIB");
  options.seconds("--time-limit", arguments.time_limit, "For each rule (default: 10)");
  options.flag("--exact-floats", arguments.exact_floats,
               "Judge the rules for a run with this option");
  options.flag("--json", arguments.json, "Print one JSON object instead of a table");
}

struct JudgedRule {
  std::string name;
  SourceLocation place;
  std::string text;
  verify::Obligation obligation;
  Verdict verdict = {};
};

// Each is taken when it is new, since a `pop` may remove it.
std::vector<JudgedRule> rules_to_judge(const VerifyArguments& arguments,
                                       const verify::Meaning& meaning, verify::Laws& laws) {
  std::vector<JudgedRule> rules;
  std::uint32_t tables_seen = 0;
  std::uint32_t rules_seen = 0;
  const Engine* engine = nullptr;
  const Names* names = nullptr;
  const auto take = [&](const Rule& rule, std::string text) {
    rules.push_back({label_of(rule), locate(rule.span), std::move(text),
                     verify::obligation_of(engine->graph, meaning, rule)});
  };
  const auto take_new = [&] {
    for (tables_seen = std::min(tables_seen, to_u32(engine->graph.table_count()));
         tables_seen < engine->graph.table_count(); ++tables_seen) {
      verify::check_signature(engine->graph, meaning, TableId{tables_seen});
      laws.add_table(engine->graph, TableId{tables_seen});
      const Span place = names->place_of(engine->graph.schema(TableId{tables_seen}).name);
      for (const Rule& rule : rules_of_law(engine->graph, TableId{tables_seen}, place)) {
        take(rule, rule.name);
      }
    }
    for (rules_seen = std::min(rules_seen, to_u32(engine->rules.rule_count()));
         rules_seen < engine->rules.rule_count(); ++rules_seen) {
      const Rule& rule = engine->rules[RuleId{rules_seen}].rule;
      take(rule, on_one_line(rule.span.text()));
    }
  };
  Interpreter interpreter({.exact_floats = arguments.exact_floats,
                           .explains = true,
                           .declares_only = true,
                           .on_warning = print_diagnostic,
                           .on_command = [&](Form) { take_new(); }});
  engine = &interpreter.engine();
  names = &interpreter.names();
  for (const std::string& file : arguments.files) {
    interpreter.run_file(file);
  }
  take_new();
  return rules;
}

void print_verdicts_as_json(const std::vector<JudgedRule>& rules) {
  JsonWriter json(print_result);
  const auto value = [&](const auto& entry) { json.field({entry.first, entry.second}); };
  const auto list = json.each(rules, [&](const JudgedRule& rule) {
    const Verdict& verdict = rule.verdict;
    const bool is_refuted = verdict.kind == Verdict::Kind::Refuted;
    json.object({{"name", rule.name},
                 {"place", rule.place},
                 {"text", rule.text},
                 {"verdict", name_of(verdict.kind)},
                 {"unites", rule.obligation.unites},
                 {"values", json.members(verdict.values, value), is_refuted},
                 {"left", verdict.left, is_refuted},
                 {"right", verdict.right, is_refuted},
                 {"reason", verdict.reason, !is_refuted && !verdict.reason.empty()}});
  });
  json.object({{"format", "roe-verify"}, {"version", 1}, {"rules", list}});
  print_result("\n");
}

void print_verdicts(const std::vector<JudgedRule>& rules) {
  TextTable table({"rule", "verdict", "why"}, {false, false, false});
  std::array<std::size_t, 4> counts{};
  for (const JudgedRule& rule : rules) {
    const Verdict& verdict = rule.verdict;
    std::string why = verdict.reason;
    if (verdict.kind == Verdict::Kind::Refuted) {
      for (const auto& [variable, value] : verdict.values) {
        why += fmt::format("{}{} = {}", why.empty() ? "with " : ", ", variable, value);
      }
      why += fmt::format("{}the sides are {} and {}", why.empty() ? "" : " ", verdict.left,
                         verdict.right);
    }
    table.add({on_one_line(rule.name), std::string(name_of(verdict.kind)), on_one_line(why)});
    ++counts.at(static_cast<std::size_t>(verdict.kind));
  }
  print_result(fmt::format("{}{} proved, {} refuted, {} unknown, {} skipped\n", table.to_text(),
                           counts[0], counts[1], counts[2], counts[3]));
}

ExitStatus status_of(const std::vector<JudgedRule>& rules) {
  std::size_t uniting = 0;
  std::size_t proved = 0;
  for (const JudgedRule& rule : rules) {
    if (rule.verdict.kind == Verdict::Kind::Refuted) {
      return ExitStatus::BadInput;
    }
    uniting += rule.obligation.unites ? 1U : 0U;
    proved += rule.verdict.kind == Verdict::Kind::Proved ? 1U : 0U;
  }
  return proved != 0 && proved == uniting ? ExitStatus::Success : ExitStatus::CutShort;
}

ExitStatus verify_rules(const VerifyArguments& arguments) {
  if (arguments.files.empty()) {
    refuse_usage("verify needs a rule file");
  }
  const verify::Meaning meaning(load_source(arguments.meaning));
  verify::Laws laws(meaning);
  std::vector<JudgedRule> rules = rules_to_judge(arguments, meaning, laws);
  const double seconds = arguments.time_limit.value_or(10);
  const std::string doubt = laws.check(seconds);
  for (JudgedRule& rule : rules) {
    if (Progress::has_terminal()) {
      show_status(fmt::format("rule {} of {}", &rule - rules.data() + 1, rules.size()));
    }
    rule.verdict = verify::judge(rule.obligation, seconds);
    if (rule.verdict.kind == Verdict::Kind::Proved && !doubt.empty()) {
      rule.verdict = {Verdict::Kind::Unknown, doubt};
    }
  }
  arguments.json ? print_verdicts_as_json(rules) : print_verdicts(rules);
  flush_results();
  return status_of(rules);
}

}  // namespace

void add_verify(CommandLine& line) {
  line.add("verify", "Ask Z3 whether each rule is true under a meaning", declare_verify,
           verify_rules);
}

}  // namespace roe::cli
