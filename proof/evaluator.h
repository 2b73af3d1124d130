#pragma once

#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "proof/program.h"
#include "proof/terms.h"

namespace roe::proof {

/// Answers the evaluator's questions about the e-graph. The checker answers from the premises of
/// one step. The prover answers from all that it has derived, and so learns which premises to cite.
class Oracle {
 public:
  virtual ~Oracle() = default;

  /// The value of a variable. Asked once for each variable of a query, and for each `_`. `equated`
  /// is the term that the query equates the variable with, or `kNone`.
  virtual Id variable(std::string_view name, Id equated) = 0;

  /// Whether a constructor's or a relation's row has been added.
  virtual bool holds(Id call) = 0;
  virtual bool are_equal(Id a, Id b) = 0;

  /// The value of a function's row or of a global, or `kNone`.
  virtual Id value(Id key) = 0;

  /// An equal value, for a primitive to take in the place of this one.
  virtual Id representative(Id term) = 0;

  /// Notes something that no premise can show, such as that two terms are not equal.
  virtual void assume(Id fact) = 0;

  /// Notes the row that an action deletes. No claim follows from that.
  virtual void remove(Id /*key*/) {}

  /// The value of a name or a call that neither the language nor the program defines, or `kNone`.
  virtual Id foreign(Form form, Ids arguments) = 0;
};

/// That a call or a row holds, if `right` is `kNone`. Otherwise that two terms are equal.
struct Claim {
  Id left = kNone;
  Id right = kNone;

  bool is_equality() const { return right != kNone; }
  bool operator==(const Claim& other) const {
    return (left == other.left && right == other.right) ||
           (left == other.right && right == other.left);
  }
};

/// Tests the facts of a rule or a goal on terms, and gives what its actions claim. It searches for
/// nothing. Each call throws `Error` if a fact does not hold or an expression has no value.
class Evaluator {
 public:
  using Variables = std::vector<std::pair<std::string_view, Id>>;

  Evaluator(const Program& program, Terms& terms, Oracle& oracle)
      : program_(program), terms_(terms), oracle_(oracle) {}

  /// The result is valid until the next call.
  const std::vector<Claim>& run(Address address, const Program::Part& part);

  /// Runs the `:merge` of the key's function. The last claim is the key's row with the merged
  /// value.
  const std::vector<Claim>& merge(Id key, Id old_value, Id new_value);

  /// The class that a rule's `unstable-fresh!` with this number makes for one match.
  static Id fresh(Terms& terms, Address rule, std::int64_t number, const Variables& variables);

 private:
  // Where an expression stands, and the local names there.
  struct Frame {
    std::uint32_t command;
    std::unordered_map<std::string_view, Id> locals = {};
  };

  void begin(Address address, bool in_query);
  void rule(Frame& frame, Form form, bool is_backwards);
  void facts(Frame& frame, Form list, std::size_t first);
  void equation(Frame& frame, Form fact);
  void some_row(Frame& frame, Form name);
  void command(Frame& frame, Form form);
  void input(const Frame& frame, Form form);
  void action(Frame& frame, Form form);
  std::vector<Id> arguments_of(Frame& frame, Form call);
  void unite(Id a, Id b);

  Id require(Frame& frame, Form expression, bool must_exist = true);
  Id evaluate(Frame& frame, Form expression, bool must_exist);
  Id atom(Frame& frame, Form form, Id equated = kNone);
  bool is_new_variable(const Frame& frame, Form form) const;
  bool is_table(const Frame& frame, std::string_view name) const;
  bool is_constructor(const Frame& frame, std::string_view name) const;
  Id call(const Frame& frame, Form form, std::string_view name, std::vector<Id> arguments,
          bool must_exist);
  Id missing(Id row);
  void assume(std::string_view that, Id row);
  bool may_have_sort(const Frame& frame, Id value, std::string_view sort) const;
  const Program::Name* definition(const Frame& frame, std::string_view name, Ids arguments) const;
  Id primitive(const Frame& frame, Form form, std::string_view name, std::vector<Id> arguments);
  Id noted(std::string_view name, Ids arguments, Id result);

  // In higher_order.cpp.
  std::optional<Id> higher_order(const Frame& frame, Form form, std::string_view name, Ids args);
  Id function_value(const Frame& frame, Ids args);
  Id apply(Form form, Id function, Ids arguments);
  Id mapped(Form form, std::string_view name, Id function, Id container);
  Id folded(Form form, Id function, Id start, Ids items, std::size_t stride);
  Id indexed(Id multiset, Id function, bool fills);
  Id united(Ids args);

  const Program& program_;
  Terms& terms_;
  Oracle& oracle_;
  Address address_;
  bool in_query_ = false;
  bool in_goal_ = false;
  unsigned depth_ = 0;  // How deep calls of function values and defined primitives nest.
  std::int64_t fresh_calls_ = 0;
  Variables matched_;
  std::vector<Claim> claims_;
};

}  // namespace roe::proof
