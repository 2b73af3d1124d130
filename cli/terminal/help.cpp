#include "cli/terminal/help.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "support/suggestion.h"

namespace roe::cli {
namespace {

struct Topic {
  std::string_view group;
  std::string_view usage;
  std::string_view meaning;

  std::string_view name() const { return usage.substr(1, usage.find(' ') - 1); }
};

constexpr Topic kTopics[] = {
    {"Declaring", "(datatype Name (Variant Sorts... [:cost n] [:unextractable])...)",
     "Declares a sort and its constructors."},
    {"Declaring", "(datatype* (Name variants...)... (sort Name (Container ...))...)",
     "Declares sorts that refer to one another."},
    {"Declaring", "(sort Name [(Container Sorts...)])",
     "Declares a sort of classes, or a Vec, Set, MultiSet, Map, Pair, Maybe or UnstableFn."},
    {"Declaring", "(constructor name (Sorts...) Sort [:cost n] [:unextractable])",
     "Adds a constructor to a sort."},
    {"Declaring", "(function name (Sorts...) Sort :merge expression | :no-merge)",
     "Declares a table of values. The merge decides between `old` and `new`."},
    {"Declaring", "(relation name (Sorts...))", "Declares a set of facts."},
    {"Declaring", "(primitive name (Sorts...) Sort body)",
     "Defines a primitive. The body names its arguments _0, _1 and so on."},
    {"Declaring", "(with-dynamic-cost declarations...)",
     "Lets `set-cost` give a cost to each row of these constructors."},
    {"Declaring", "(let $name expression)", "Adds a term and names it."},
    {"Rules", R"((rewrite left right [:when (facts...)] [:ruleset r] [:name "s"] [:subsume]))",
     "Makes each match of the left side equal to the right side."},
    {"Rules", R"((birewrite left right [:when (facts...)] [:ruleset r] [:name "s"]))",
     "A rewrite in both directions."},
    {"Rules", R"((rule (facts...) (actions...) [:ruleset r] [:name "s"] [:naive]))",
     "Runs the actions for each match of the facts."},
    {"Rules", "(ruleset name)", "Declares a set of rules that run together."},
    {"Rules", "(with-ruleset name rules...)", "Puts these rules in a ruleset."},
    {"Rules", "(unstable-combined-ruleset name rulesets...)",
     "Declares a ruleset that runs the rules of others."},
    {"Running", "(run [ruleset] n [:until facts...])", "Runs up to n iterations."},
    {"Running", "(run-schedule schedules...)",
     "Runs each of: a ruleset, (run r), (seq ...), (repeat n ...), (saturate ...), (run-with "
     "scheduler r), (eval e), or a command that prints or acts."},
    {"Running", "(let-scheduler name (back-off [:match-limit n] [:ban-length n] [:node-limit n]))",
     "Starts a scheduler for `run-with`, which holds back the rules that match too much."},
    {"Running", "(for (facts...) (actions...))", "Runs a rule once, now."},
    {"Acting", "(union a b)", "Makes two terms equal."},
    {"Acting", "(set (function args...) value)", "Gives a function's row a value."},
    {"Acting", "(set-cost (constructor args...) cost)", "Gives one row a cost."},
    {"Acting", "(delete (function args...))", "Removes a row."},
    {"Acting", "(subsume (constructor args...))", "Hides a row from rules and from extraction."},
    {"Acting", R"((panic "message"))", "Stops with an error."},
    {"Acting", R"((keep-best "table"... [:extractor greedy-dag]))",
     "Drops everything but these tables' rows and the best terms of their values."},
    {"Acting", "(push [n])", "Saves the e-graph, the declarations and the rules."},
    {"Acting", "(pop [n])", "Goes back to what `push` saved."},
    {"Asking", "(check facts...)", "Fails unless the facts have a match."},
    {"Asking", "(fail command)", "Fails unless the command does."},
    {"Asking", "(extract expression [variants] [:extractor greedy-dag] [:combine primitive])",
     "Prints the cheapest equal term, or that many variants. :combine max goes by depth."},
    {"Asking", "(extract-top expression count)",
     "Prints the cheapest equal terms, which may differ at any depth."},
    {"Asking", "(multi-extract variants [:dag] expressions... [:extractor greedy-dag])",
     "Prints variants of several terms. With :dag, each shared subterm is printed once."},
    {"Asking", "(explain a b)", "Prints the steps that made two terms equal. It needs --explain."},
    {"Asking", "(prove facts...)", "Is `check`, and also prints a proof. It needs --proofs."},
    {"Asking", "(prove-exists constructor)", "Proves that a table has some row."},
    {"Asking", "(print-size [function])", "Prints the number of rows of one table, or of each."},
    {"Asking", R"((print-function function [rows] [:file "path"] [:mode csv]))",
     "Prints a table's rows."},
    {"Asking", "(print-table-stats [function])",
     "Prints each column's distinct values, and how many of each other column's go with one."},
    {"Asking", R"((print-stats [:file "path"]))",
     "Prints the time and the matches of each ruleset and rule so far."},
    {"Files", R"((include "path"))", "Runs a rule file."},
    {"Files", R"((input function "path"))", "Adds rows from a file of tab-separated values."},
    {"Files", R"((output "path" expressions...))", "Appends the best terms to a file."},
};

std::string list_topics() {
  std::string text;
  std::string_view group;
  for (const Topic& topic : kTopics) {
    if (std::exchange(group, topic.group) != topic.group) {
      text += fmt::format("{}{:<10}", text.empty() ? "" : "\n", group);
    }
    text += fmt::format(" {}", topic.name());
  }
  return text + "\nA term by itself is added to the e-graph. `help COMMAND` explains one command.";
}

std::string explain_topic(std::string_view name) {
  const Topic* topic = std::ranges::find(kTopics, name, &Topic::name);
  if (topic != std::end(kTopics)) {
    return fmt::format("{}\n{}", topic->usage, topic->meaning);
  }
  std::vector<std::string_view> names;
  std::ranges::transform(kTopics, std::back_inserter(names), &Topic::name);
  return fmt::format("there is no help for `{}`{}", abbreviate(name), suggestion(name, names));
}

}  // namespace

std::optional<std::string> help_for(std::string_view typed, const Names& names) {
  std::string text(typed);
  if (names.find<TableId>("help") == nullptr) {
    std::ranges::replace_if(text, [](char c) { return c == '(' || c == ')'; }, ' ');
  }
  std::istringstream words(text);
  std::string first;
  std::string topic;
  if (!(words >> first) || first != "help") {
    return std::nullopt;
  }
  return words >> topic ? explain_topic(topic) : list_topics();
}

}  // namespace roe::cli
