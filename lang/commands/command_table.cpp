#include <fmt/core.h>

#include <algorithm>

#include "lang/commands/command.h"
#include "support/suggestion.h"

namespace roe {
namespace {

using namespace command;
using enum CommandRow::Trait;

template <auto kRead>
Body body(Form form) {
  return kRead(form);
}

constexpr std::size_t kMany = kAnySize - 1;
constexpr unsigned kDeclaration = Declares | SetsUp;
constexpr unsigned kRule = kDeclaration | ChangesRules | OnDevice | Blind;

// clang-format off
constexpr CommandRow kCommands[] = {
    {"(datatype Name (Variant Sorts... [:cost n] [:unextractable])...)",
     1, kMany, kDeclaration, body<Declare::read_datatype>, "Declaring",
     "Declares a sort and its constructors."},
    {"(datatype* (Name variants...)... (sort Name (Container ...))...)",
     0, kMany, kDeclaration, body<Declare::read_datatypes>, "Declaring",
     "Declares sorts that refer to one another."},
    {"(sort Name [(Container Sorts...)])",
     1, kMany, kDeclaration, body<Declare::read_sort>, "Declaring",
     "Declares a sort of classes, or a Vec, Set, MultiSet, Map, Pair, Maybe or UnstableFn."},
    {"(constructor name (Sorts...) Sort [:cost n] [:unextractable])",
     3, kMany, kDeclaration, body<Declare::read_table>, "Declaring",
     "Adds a constructor to a sort."},
    {"(function name (Sorts...) Sort :merge expression | :no-merge)",
     3, kMany, kDeclaration, body<Declare::read_table>, "Declaring",
     "Declares a table of values. The merge decides between `old` and `new`."},
    {"(relation name (Sorts...))",
     2, kMany, kDeclaration, body<Declare::read_table>, "Declaring",
     "Declares a set of facts."},
    {"(primitive name (Sorts...) Sort body)",
     4, 4, kDeclaration | Yields | OnDevice, body<Declare::read_primitive>, "Declaring",
     "Defines a primitive. The body names its arguments _0, _1 and so on."},
    {"(with-dynamic-cost declarations...)",
     0, kMany, kDeclaration, body<Declare::read_dynamic_costs>, "Declaring",
     "Lets `set-cost` give a cost to each row of these constructors."},
    {"(let $name expression)",
     2, 2, SetsUp | Blind, body<Let::read>, "Declaring",
     "Adds a term and names it."},
    {R"((rewrite left right [:when (facts...)] [:ruleset r] [:name "s"] [:subsume] [:replace]))",
     2, kMany, kRule, body<AddRule::read>, "Rules",
     "Makes each match of the left side equal to the right side."},
    {R"((birewrite left right [:when (facts...)] [:ruleset r] [:name "s"] [:replace]))",
     2, kMany, kRule, body<AddRule::read>, "Rules",
     "A rewrite in both directions."},
    {R"((rule (facts...) (actions...) [:ruleset r] [:name "s"] [:naive] [:replace]))",
     2, kMany, kRule, body<AddRule::read>, "Rules",
     "Runs the actions for each match of the facts."},
    {R"((remove-rule "name" [:ruleset r]))",
     1, 3, kRule | Yields, body<RemoveRule::read>, "Rules",
     "Takes a rule out of its ruleset. A rule with no name goes by its FILE:LINE."},
    {"(ruleset name)",
     1, 1, kDeclaration | OnDevice | Blind, body<Declare::read_ruleset>, "Rules",
     "Declares a set of rules that run together."},
    {"(with-ruleset name rules...)",
     1, kMany, kDeclaration | Yields | OnDevice | Blind, body<WithRuleset::read>, "Rules",
     "Puts these rules in a ruleset."},
    {"(unstable-combined-ruleset name rulesets...)",
     1, kMany, kDeclaration | Blind, body<Declare::read_ruleset>, "Rules",
     "Declares a ruleset that runs the rules of others."},
    {"(run [ruleset] n [:until facts...])",
     0, kMany, OnDevice | Blind, body<Run::read>, "Running",
     "Runs up to n iterations."},
    {"(run-schedule schedules...)",
     0, kMany, OnDevice | Blind, body<RunSchedule::read>, "Running",
     "Runs each of: a ruleset, (run r), (seq ...), (repeat n ...), (saturate ...), (run-with "
     "scheduler r), (eval e), or a command that prints or acts."},
    {"(let-scheduler name (back-off [:match-limit n] [:ban-length n] [:node-limit n]))",
     2, 2, Yields | OnDevice, body<LetScheduler::read>, "Running",
     "Starts a scheduler for `run-with`, which holds back the rules that match too much."},
    {"(for (facts...) (actions...))",
     2, 2, Declares | Yields, body<For::read>, "Running",
     "Runs a rule once, now."},
    {"(union a b)",
     2, 2, Scheduled | Blind, body<Act::read>, "Acting",
     "Makes two terms equal."},
    {"(set (function args...) value)",
     2, 2, Scheduled, body<Act::read>, "Acting",
     "Gives a function's row a value."},
    {"(set-cost (constructor args...) cost)",
     2, 2, Yields, body<Act::read>, "Acting",
     "Gives one row a cost."},
    {"(delete (function args...))",
     1, 1, Scheduled, body<Act::read>, "Acting",
     "Removes a row."},
    {"(subsume (constructor args...))",
     1, 1, Scheduled, body<Act::read>, "Acting",
     "Hides a row from rules and from extraction."},
    {R"((panic "message"))",
     1, 1, Scheduled, body<Act::read>, "Acting",
     "Stops with an error."},
    {R"((keep-best "table"... [:extractor greedy-dag]))",
     1, kMany, Scheduled | Yields, body<KeepBest::read>, "Acting",
     "Drops everything but these tables' rows and the best terms of their values."},
    {"(push [n])",
     0, 1, Scheduled | SetsUp | Blind, body<ChangeScope::read>, "Acting",
     "Saves the e-graph, the declarations and the rules."},
    {"(pop [n])",
     0, 1, Scheduled | SetsUp | OnDevice | Blind, body<ChangeScope::read>, "Acting",
     "Goes back to what `push` saved."},
    {"(check facts...)",
     0, kMany, OnDevice | Blind, body<Check::read>, "Asking",
     "Fails unless the facts have a match."},
    {"(check-steps terms...)",
     2, kMany, Yields, body<CheckSteps::read>, "Asking",
     "Fails at the first term that does not equal the one before, and says which rule is missing."},
    {R"((why-not "rule" [term]))",
     1, 2, Yields, body<AskWhyNot::read>, "Asking",
     "Says why a rule has not fired, anywhere or on this term. A rule may go by its FILE:LINE."},
    {"(fail command)",
     1, 1, Blind, body<Fail::read>, "Asking",
     "Fails unless the command does."},
    {"(extract expression [variants] [:extractor greedy-dag] [:combine primitive])",
     1, kMany, Scheduled | OnDevice | Blind, body<Extract::read>, "Asking",
     "Prints the cheapest equal term, or that many variants. :combine max goes by depth."},
    {"(extract-top expression count)",
     2, 2, Scheduled | Yields, body<ExtractTop::read>, "Asking",
     "Prints the cheapest equal terms, which may differ at any depth."},
    {"(multi-extract variants [:dag] expressions... [:extractor greedy-dag])",
     2, kMany, Scheduled | Yields, body<MultiExtract::read>, "Asking",
     "Prints variants of several terms. With :dag, each shared subterm is printed once."},
    {"(explain a b)",
     2, 2, Yields, body<Explain::read>, "Asking",
     "Prints the steps that made two terms equal. It needs --explain."},
    {"(prove facts...)",
     0, kMany, Yields, body<Prove::read>, "Asking",
     "Is `check`, and also prints a proof. It needs --proofs."},
    {"(prove-exists constructor)",
     1, 1, Yields, body<Prove::read>, "Asking",
     "Proves that a table has some row."},
    {"(print-size [function])",
     0, 1, Scheduled | OnDevice | Blind, body<PrintSize::read>, "Asking",
     "Prints the number of rows of one table, or of each."},
    {R"((print-function function [rows] [:file "path"] [:mode csv]))",
     1, kMany, Scheduled | Blind | NamesFile, body<PrintFunction::read>, "Asking",
     "Prints a table's rows."},
    {"(print-table-stats [function])",
     0, 1, Scheduled | Yields, body<PrintTableStats::read>, "Asking",
     "Prints each column's distinct values, and how many of each other column's go with one."},
    {R"((print-stats [:file "path"]))",
     0, kMany, OnDevice | NamesFile, body<PrintStats::read>, "Asking",
     "Prints the time and the matches of each ruleset and rule so far."},
    {R"((include "path"))",
     1, 1, SetsUp | OnDevice | NamesFile, body<Include::read>, "Files",
     "Runs a rule file."},
    {R"((input function "path"))",
     2, 2, Blind | NamesFile, body<Input::read>, "Files",
     "Adds rows from a file of tab-separated values."},
    {R"((output "path" expressions...))",
     1, kMany, NamesFile, body<Output::read>, "Files",
     "Appends the best terms to a file."},
    {"(eval expressions...)", 0, kMany, Scheduled | OnlyScheduled, body<Eval::read>},
    {"(unstable-cost (constructor args...) cost)", 0, kMany, Declares, body<Act::read>},
    {"(declare name Sort)", 2, 2, kDeclaration | Yields, body<DeclareConstant::read>},
    {"(query-extract [:variants n] pattern)", 1, 3, Yields, body<QueryExtract::read>},
    {"(simplify schedule expression)", 2, 2, Yields, body<Simplify::read>},
    {"(set-option ...)", 0, kMany, SetsUp | Yields, body<Retired::read>},
    {"(calc ...)", 0, kMany, Yields, body<Retired::read>},
    {"(define ...)", 0, kMany, Yields, body<Retired::read>},
};
// clang-format on

constexpr CommandRow kBareTerm{"(function args...)", 0, kMany, 0, body<Act::read>};

// A word that is near a command's, and near no table's, is taken for a slip.
void refuse_misspelled_command(const Scope& scope, Form word) {
  std::vector<std::string_view> known;
  std::ranges::transform(kCommands, std::back_inserter(known), &CommandRow::name);
  const std::string near = suggestion(word.text(), known);
  if (!near.empty() && suggestion(word.text(), scope.names.all<TableId>()).empty()) {
    word.fail(fmt::format("unknown command `{}`{}", abbreviate(word.text()), near));
  }
}

}  // namespace

std::span<const CommandRow> command_table() { return kCommands; }

const CommandRow* find_command(std::string_view word) {
  const CommandRow* row = std::ranges::find(kCommands, word, &CommandRow::name);
  return row != std::end(kCommands) ? row : nullptr;
}

Command read_command(const CommandRow& row, Form form) {
  form.require_size(row.least + 1, row.most + 1, row.usage);
  return {row, form, row.read(form)};
}

Command read_command(const Scope& scope, Form form, bool is_scheduled) {
  if (form.head().empty()) {
    form.fail_expecting("a command, such as `(datatype ...)` or `(run 10)`");
  }
  const std::string_view name = form[0].text();
  const auto is_table = [&] { return scope.names.find<TableId>(name) != nullptr; };
  const CommandRow* row = find_command(form.head());
  if (row != nullptr && (is_scheduled || !row->has(OnlyScheduled)) &&
      !(row->has(Yields) && is_table())) {
    return read_command(*row, form);
  }
  if (row == nullptr && !is_table() && !name.starts_with("unstable-f") &&
      scope.catalog.overloads(name).empty()) {
    refuse_misspelled_command(scope, form[0]);
  }
  return read_command(kBareTerm, form);
}

}  // namespace roe
