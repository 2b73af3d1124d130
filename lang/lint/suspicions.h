#pragma once

#include <map>
#include <set>

#include "lang/check/expressions.h"
#include "lang/lint/program_check.h"

namespace roe {

/// Warns of what is allowed, but is mostly a slip. It knows tables and rulesets by their names, so
/// scopes do not hide from it what a program does with them.
class Suspicions {
 public:
  using Warn = std::function<void(Span place, std::string cause)>;

  Suspicions(const Context& context, Warn warn) : context_(context), warn_(std::move(warn)) {}

  /// The variables of one rule or command.
  void add(const Expressions& nodes);

  /// After each command, with the first rule that it may have added.
  void add(Form command, std::size_t first_rule);

  /// At the end. A program that runs no rule is taken for part of another, and gets none of these.
  void finish();

 private:
  using NameSet = std::set<std::string, std::less<>>;

  void add_rule(RuleId id, Form command);
  void add_schedule(Form command);
  void note_ruleset_run(std::string_view name);
  void refresh_constants();

  const Context& context_;
  Warn warn_;
  bool runs_rules_ = false;
  NameSet filled_;
  NameSet run_;
  std::vector<std::pair<std::string, Span>> read_;  // Each table, at the first rule that reads it.
  std::vector<std::pair<std::string, Span>> rulesets_;  // Those that have rules.
  std::map<std::string, std::pair<std::size_t, Span>>
      shapes_;  // Of the rules in scope, with their ids.
  std::size_t names_seen_ = 0;
  std::multimap<SortId, std::string> constants_;  // Globals, and constructors without arguments.
  std::set<std::pair<const Source*, std::uint32_t>> doubted_;
};

}  // namespace roe
