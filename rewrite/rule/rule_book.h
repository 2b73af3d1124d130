#pragma once

// The rule folder says what a compiled rule is: a `Query` for its left side and an `Action` for its
// right side.

#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "rewrite/rule/action.h"
#include "rewrite/rule/query.h"

namespace roe {

enum class RuleId : std::uint32_t {};
enum class RulesetId : std::uint32_t {};

/// Holds the rules that name no ruleset.
inline constexpr RulesetId kDefaultRuleset{0};

/// The action's inputs are the query's outputs.
struct Rule {
  std::string name;
  Span span;
  Query query;
  std::vector<SortId> output_sorts;
  Action action;
  bool naive = false;  ///< Fires on every match each time, not only on the new ones.

  struct Variable {
    std::string name;
    Var var;
    SortId sort;
  };
  /// The variables in source order, including each `_`. Filled only if a history is kept.
  std::vector<Variable> variables = {};
};

/// The rule's name, or else its file and line.
std::string label_of(const Rule& rule);

/// Rules and rulesets. Rules are immutable, so copies of a book share them.
class RuleBook {
 public:
  /// A rule, with the properties that the runner needs in every iteration.
  struct Entry {
    Rule rule;
    std::optional<RulesetId> ruleset;  ///< The ruleset that it was added to.
    std::vector<TableId> tables;       ///< The tables that its query reads, each once.
    std::vector<GlobalId> globals;     ///< The globals that either side names.
    /// Set if all that it does is add a row to this table, with a different key for each match.
    std::optional<TableId> distinct_rows;
    bool observes_pending_rows;
    bool sets_functions;
    bool can_retract;     ///< It deletes, subsumes, or calls code that might.
    bool skips_repeats;   ///< Its matches can have equal outputs, and only the first has an effect.
    bool has_pure_query;  ///< No primitive on its left side uses tables or is the embedder's.
    bool can_overlap;     ///< No primitive on either side uses tables or is the embedder's.
  };

  RuleBook() { add_ruleset(""); }

  RulesetId add_ruleset(std::string name);

  /// A ruleset made of the rulesets named `children`. Their rules are looked up each time it runs.
  RulesetId add_combined(std::string name, std::vector<std::string> children);

  /// Throws `Error` if the ruleset is a combined one, or has a rule of this name.
  RuleId add_rule(const EGraph& graph, std::optional<RulesetId> ruleset, Rule rule);

  /// Takes a rule out of its ruleset, so that no schedule runs it. It keeps its id.
  void remove_rule(RuleId rule);

  const std::string& name(RulesetId id) const { return rulesets_[index_of(id)].name; }
  std::size_t ruleset_count() const { return rulesets_.size(); }
  bool is_combined(RulesetId id) const { return rulesets_[index_of(id)].is_combined; }

  /// Throws `Error` if it combines a ruleset that has not been declared.
  std::vector<RuleId> rules_of(RulesetId id) const;

  /// Counts of what has happened to the book. `take_back` undoes all that came later.
  struct Mark {
    std::size_t rules;
    std::size_t rulesets;
    std::size_t removals;

    bool operator==(const Mark&) const = default;
  };
  Mark mark() const { return {entries_.size(), rulesets_.size(), removed_.size()}; }
  void take_back(const Mark& mark);

  /// Grows whenever a rule is added or removed.
  std::size_t version() const { return entries_.size() + removed_.size(); }

  std::size_t rule_count() const { return entries_.size(); }
  const Entry& operator[](RuleId id) const { return *entries_[index_of(id)]; }

 private:
  struct Ruleset {
    std::string name;
    bool is_combined = false;
    std::vector<std::string> children = {};
    std::vector<RuleId> rules = {};
    std::unordered_set<std::string_view> rule_names = {};
  };

  std::vector<std::shared_ptr<const Entry>> entries_;
  std::vector<Ruleset> rulesets_;
  std::vector<RuleId> removed_;
};

}  // namespace roe
