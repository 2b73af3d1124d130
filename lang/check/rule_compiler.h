#pragma once

#include <map>
#include <optional>
#include <vector>

#include "lang/check/expressions.h"
#include "rewrite/rule/rule_book.h"

namespace roe {

/// Checks facts and actions together and compiles them to a rule. A `check` is a rule with no
/// actions, and a top-level action is one with no facts. Add all facts before any action.
class RuleCompiler {
 public:
  /// `may_read` lets actions read functions, and both sides call defined primitives that read,
  /// which a semi-naive rule may not.
  RuleCompiler(Context& context, bool may_read)
      : context_(context), may_read_(may_read), nodes_(context) {}

  /// For a caller that makes the nodes itself, and then hands them to the statements below.
  Expressions& expressions() { return nodes_; }

  /// Allows `unstable-fresh!`, which only a rule's actions may use.
  void allow_fresh_classes() { allows_fresh_ = true; }

  void add_fact(Form fact);
  NodeId add_pattern(Form pattern);
  void add_action(Form action);

  /// An expression that the action evaluates.
  NodeId add_value(Form expression, std::optional<SortId> sort = std::nullopt);

  /// Column `i` of the action's input, for a compiler with no facts.
  NodeId add_parameter(std::string_view name, Span place, SortId sort);

  /// Takes the newest node as the name of a row, so that only its arguments are evaluated.
  NodeId as_row(NodeId call, std::string_view action);

  /// With `may_write_row`, an e-node that is made for this union goes straight into the other
  /// side's e-class.
  void unite(NodeId a, NodeId b, Span place = {}, bool may_write_row = false);
  void set(NodeId row, NodeId value) { push(Statement::Kind::Set, {}, row, value); }
  void remove(NodeId row) { push(Statement::Kind::Remove, {}, row); }
  void subsume(NodeId call);

  /// `wanted` are patterns whose values lead the query's outputs.
  Rule finish(const std::vector<NodeId>& wanted = {});

  /// In place of `finish`, for a compiler with no facts.
  Action finish_action();

  /// After `finish`, for an added value.
  Register register_of(NodeId node) const { return registers_[node]; }
  SortId sort_of(NodeId node) const { return nodes_.sort(node); }

 private:
  using Node = Expressions::Node;
  static constexpr Register kUnset = ~Register{0};

  // Happens once the nodes below `after` have been evaluated.
  struct Statement {
    enum class Kind : std::uint8_t { Set, Unite, Remove, Subsume, Panic, SetCost };
    Kind kind;
    Span place;
    NodeId first;
    NodeId second;
    std::size_t after;
  };

  void add_set(Form action);
  void add_set_cost(Form action);
  void push(Statement::Kind kind, Span place, NodeId first, NodeId second = 0);
  const Schema* schema_of(NodeId node) const;

  void solve();
  void build_query();
  void finish_query();
  void emit_action();
  Primitive checked_primitive(NodeId id) const;
  void emit_node(NodeId id);
  void emit_fresh(NodeId id);
  void emit(const Statement& statement);
  void emit_on_row(Action::Op op, TableId table, NodeId call, std::optional<NodeId> value);
  Register value_of(NodeId id);

  Context& context_;
  bool may_read_;
  bool allows_fresh_ = false;
  std::map<SortId, TableId> fresh_tables_;
  std::int64_t fresh_calls_ = 0;
  Expressions nodes_;
  std::size_t query_nodes_ = 0;
  std::vector<NodeId> parameters_;
  std::pmr::vector<std::pair<NodeId, NodeId>> equalities_{nodes_.arena()};
  std::pmr::vector<Statement> statements_{nodes_.arena()};
  // Calls that name a row for a statement, and are not evaluated.
  std::pmr::vector<NodeId> rows_{nodes_.arena()};

  QueryBuilder query_{nodes_.arena()};
  std::pmr::vector<Var> vars_{nodes_.arena()};  // By node of the query.
  std::vector<Var> outputs_;
  std::pmr::vector<Register> registers_{nodes_.arena()};
  std::pmr::vector<Register> operands_{nodes_.arena()};
  Rule rule_;
};

}  // namespace roe
