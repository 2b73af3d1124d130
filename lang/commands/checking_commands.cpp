// The commands that say whether facts hold, and why.

#include <fmt/core.h>

#include "lang/commands/evaluation.h"
#include "lang/commands/interpreter.h"
#include "lang/prove/blame.h"
#include "lang/prove/prover.h"

namespace roe::command {
namespace {

// Nothing if a variable has no value without the other facts, or a call no sort.
std::optional<Rule> part_of_check(Context& context, std::span<const Form> facts,
                                  const std::vector<Form>& patterns = {}) {
  try {
    return compile_check(context, facts, patterns);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string brief_form(Form form) { return abbreviate(on_one_line(form.span().text())); }

// What one side of an equation comes to, where the facts before it match.
std::string note_on_side(Interpreter& in, std::span<const Form> before, Form side) {
  constexpr std::uint64_t kLongestShown = 2000;
  const std::optional<Rule> part = part_of_check(in.context(), before, {side});
  if (!part) {
    return "";
  }
  std::string what = "has no match";
  if (const std::optional<std::vector<Word>> match = in.runner().first_match(part->query)) {
    try {
      const printed::TermText term =
          in.printer().best({part->output_sorts[0], match->front()}).term;
      what = term.size() > kLongestShown ? "has a best term that is too long to show"
                                         : "is at best " + term.to_string();
    } catch (const Error&) {
      what = "has no term that can be extracted";
    }
  }
  return fmt::format("note: {} {}\n", brief_form(side), what);
}

// Notes on the first fact that has no match together with those before it.
std::string notes_on_failure(Interpreter& in, const Prove& goal) {
  if (goal.table) {
    return fmt::format("note: `{}` has no row\n", abbreviate(goal.table->text));
  }
  const std::span facts = goal.facts;
  std::size_t held = 0;
  for (; held + 1 < facts.size(); ++held) {
    const std::optional<Rule> part = part_of_check(in.context(), facts.first(held + 1));
    if (part && in.runner().holds(part->query) != std::variant<bool, StopReason>(true)) {
      break;
    }
  }
  std::string notes;
  for (const Form side : facts[held].items(facts[held].head() == "=" ? 1 : kAnySize)) {
    notes += note_on_side(in, facts.first(held), side);
  }
  return (facts.size() > 1 || notes.empty()
              ? fmt::format("note: {} has no match{}\n", brief_form(facts[held]),
                            held == 0 ? "" : " together with the facts before it")
              : "") +
         notes;
}

// Returns false if a limit came first.
bool require_match(Interpreter& in, Form form, const Prove& goal, const Query& query) {
  const std::variant<bool, StopReason> answer = in.runner().holds(query);
  if (const auto* reason = std::get_if<StopReason>(&answer)) {
    in.note_limit(form, *reason, "this check was not decided");
    ++in.failures().undecided_checks;
    return false;
  }
  if (std::get<bool>(answer)) {
    return true;
  }
  std::string cause = fmt::format("{} failed", form.head());
  if (const std::optional<StopReason> reason = in.cut_short()) {
    cause += fmt::format(", after a run that stopped early because {}", describe_limit(*reason));
  }
  const Error error = error_at(form.span(), cause);
  try {
    throw !in.failures().are_expected ? with_notes(error, notes_on_failure(in, goal)) : error;
  } catch (const Stop&) {
    in.provenance().forget_replays();
    throw Error(error);
  }
}

void test_proof(Interpreter& in, Form check, const Rule& rule) {
  try {
    in.provenance().prove(check, rule);
  } catch (const proof::Unprovable& error) {
    in.warn(check.span(), error.cause());
  } catch (const Stop& stop) {
    in.provenance().forget_replays();
    in.note_limit(check, stop.reason, "the facts hold, but were not proved");
  }
}

Error unexpected_success(Interpreter& in, Form form, Form inner) {
  Error error = error_at(form.span(), "this command was expected to fail, but it succeeded");
  if (!in.engine().history || inner.head() != "check") {
    return error;
  }
  const Query query = with_all_outputs(compile_check(in.context(), inner.items(1)).query);
  const std::optional<std::vector<Word>> match = in.runner().first_match(query);
  return match ? with_notes(error, notes_on_match(in.engine(), query, *match)) : error;
}

Rule any_row_of(Interpreter& in, TableId table) {
  Rule rule;
  Query::Atom& atom = rule.query.atoms.emplace_back(Query::Atom{table, {}});
  for (const SortId sort : in.engine().graph.schema(table).columns) {
    rule.variables.push_back({"_", atom.vars.emplace_back(rule.query.var_count++), sort});
  }
  rule.query.sees_subsumed = true;
  return rule;
}

}  // namespace

Execution Check::check(Interpreter& in, Form form) const {
  return [&in, form, goal = Prove{facts}, rule = compile_check(in.context(), facts)] {
    if (require_match(in, form, goal, rule.query) && in.options().proof_testing &&
        !in.failures().are_expected) {
      test_proof(in, form, rule);
    }
  };
}

Execution Fail::check(Interpreter& in, Form form) const {
  const auto nesting = in.nest(form);
  const ScopedValue while_checked(in.context().expects_failure, true);
  return
      [&in, form, command = inner, execution = in.check(read_command(in.context().scope, inner))] {
        const std::size_t undecided = in.failures().undecided_checks;
        try {
          const ScopedValue expected(in.failures().are_expected, true);
          if (execution) {
            execution();
          }
        } catch (const LimitError&) {
          throw;
        } catch (const Error&) {
          return;
        }
        if (undecided == in.failures().undecided_checks) {
          throw unexpected_success(in, form, command);
        }
      };
}

Execution Explain::check(Interpreter& in, Form form) const {
  if (!in.engine().history && !in.options().only_checks) {
    form.fail("`explain` needs a record of what the rules did; run with --explain");
  }
  Evaluation sides(in, {{left}, {right}});
  if (const Values& values = in.context().values(); sides.sort(0) != sides.sort(1)) {
    form.fail(fmt::format("a {} cannot be equal to a {}", values.sort(sides.sort(0)).name,
                          values.sort(sides.sort(1)).name));
  }
  return [&in, form, evaluate = std::move(sides)] {
    const std::vector<Value> values = evaluate();
    if (values[0].word != values[1].word) {
      form.fail("these terms are not equal, so there is nothing to explain");
    }
    in.print(in.provenance().explain(evaluate.result(0), evaluate.result(1), values[0]));
  };
}

Prove Prove::read(Form form) {
  return form.head() == "prove" ? Prove{form.items(1)}
                                : Prove{{}, form[1].symbol("the name of a function")};
}

Execution Prove::check(Interpreter& in, Form form) const {
  if (!in.engine().history && !in.options().only_checks) {
    form[0].fail(
        fmt::format("`{}` needs a record of what the rules did; run with --proofs", form.head()));
  }
  return [&in, form, *this,
          rule = table ? any_row_of(in, in.names().table(*table))
                       : compile_check(in.context(), facts)] {
    if (require_match(in, form, *this, rule.query) && !in.failures().are_expected) {
      in.print(in.provenance().prove(form, rule).text());
    }
  };
}

}  // namespace roe::command
