#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "proof/assumptions.h"
#include "proof/evaluator.h"

namespace roe::proof {

/// One step of a proof: a claim, and the reason for it.
struct Step {
  enum class By : std::uint8_t {
    Rule,     ///< A rule's actions claim it, and its facts hold under the substitution.
    Command,  ///< A top-level action claims it.
    Merge,    ///< A function's :merge claims it. The first two premises are the old and new rows.
    Chain,    ///< The premises are equalities that lead from one side to the other.
    Congruence,  ///< The sides have one head, and the premises equate their children.
    Reordering,  ///< The sides are sets, multisets or maps with the same entries, or calls that are
                 ///< equal by their constructor's laws.
    Transport,   ///< The first premise holds, and has the claim as an argument, or the second
                 ///< equates it with the claim.
    Goal,        ///< The facts of a `prove` or a `check` hold. It has no claim, and comes last.
    Asserted,    ///< The embedder or an analysis said so. The checker refuses it.
  };
  static constexpr std::array<std::string_view, 9> kNames = {
      "rule",       "command",   "merge", "chain",   "congruence",
      "reordering", "transport", "goal",  "asserted"};

  /// An argument of a primitive, and the step that equates it with the value that takes its place.
  struct Replacement {
    Id term;
    std::uint32_t step;

    auto operator<=>(const Replacement&) const = default;
  };

  By by;
  Claim claim = {};
  Address address = {};  ///< The rule, command or goal that the step cites.
  std::vector<std::pair<std::string, Id>> substitution = {};
  std::vector<std::uint32_t> premises = {};  ///< Earlier steps, counted from 0.
  std::vector<Replacement> replacements = {};
};

/// Checks the steps of one proof in order, against a program whose last command is the goal.
class Checker final : private Oracle {
 public:
  Checker(const Program& program, Terms& terms)
      : program_(program), terms_(terms), evaluator_(program, terms, *this) {}

  /// Throws `Error`, with the cause, unless the step follows from those before it.
  void check(const Step& step);

  bool has_reached_goal() const { return has_reached_goal_; }

  /// What the steps have taken for granted.
  const std::vector<Assumption>& assumptions() const { return assumptions_; }

 private:
  // For a claim about a row, `write` is the step that first wrote or merged the row. Transport
  // steps pass it on, so that one write cannot be merged twice.
  struct Checked {
    Claim claim;
    std::uint32_t write;
    bool is_merged = false;
  };

  // Many steps may cite the same firing. It is evaluated only for the first of them.
  using Firing = std::tuple<Address, decltype(Step::substitution), decltype(Step::premises),
                            decltype(Step::replacements)>;
  using Claims = std::set<std::pair<Id, Id>>;  // The smaller id first.

  std::uint32_t check_part();
  const std::vector<Claim>& evaluate(const Program::Part& part);
  void check_merge();
  void check_chain();
  void check_congruence();
  void check_reordering();
  std::uint32_t check_transport();
  void require_among(const Claims& claims) const;
  Claim premise(std::size_t position) const;
  bool cites(Claim claim) const;

  Id variable(std::string_view name, Id equated) override;
  bool holds(Id call) override { return cites({call}); }
  bool are_equal(Id a, Id b) override { return a == b || cites({a, b}); }
  Id value(Id key) override;
  Id representative(Id term) override;
  void assume(Id fact) override;
  Id foreign(Form form, Ids arguments) override;

  const Program& program_;
  Terms& terms_;
  Evaluator evaluator_;
  std::vector<Checked> checked_;
  std::map<Address, std::uint32_t> command_writes_;
  std::map<Firing, Claims> firings_;
  std::vector<Assumption> assumptions_;
  bool has_reached_goal_ = false;

  const Step* step_ = nullptr;
  std::vector<bool> is_asked_;  // For each entry of the substitution: whether it was used.
};

}  // namespace roe::proof
