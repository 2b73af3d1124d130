#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lang/check/scope.h"
#include "lang/prove/replay.h"
#include "proof/checker.h"

namespace roe::proof {

/// Facts that hold, but that a proof cannot show. docs/proofs.md lists the kinds.
class Unprovable : public Error {
 public:
  using Error::Error;
};

/// The replay for proofs. It runs the checker's evaluator on each firing and each merge, answers
/// the evaluator's questions from what has been derived so far, and records those answers as the
/// derivation's needs. Unlike the engine, it keeps deleted rows and replaced values.
class Derivations final : public Replay, private Oracle {
 public:
  /// One answer that the evaluator was given. Most become premises of the proof's step.
  struct Need {
    enum class Of : std::uint8_t {
      Holds,        ///< `a` equals `b`, which has been added.
      Equal,        ///< `a` equals `b`.
      Row,          ///< The row `a` equals the row of write number `b`.
      Replacement,  ///< A primitive was given `b` in the place of the equal term `a`.
      Variable,     ///< The variable `variable_name(b)` had the value `a`.
      Assumption,   ///< `a` was assumed.
    };
    Of of;
    Id a;
    std::uint32_t b = 0;
  };

  /// One evaluation that succeeded: of a rule, a command, a merge or a goal.
  struct Derivation {
    Step::By by;
    Address address;
    const Rule* rule;    ///< Null for a merge.
    std::uint32_t time;  ///< The forest's time when the needs had been met.
    std::size_t needs_end;
  };

  /// A value that a function's row or a global has had.
  struct Write {
    Id row;
    std::uint32_t derivation;
  };

  /// If `poll` throws, the replay can only be destroyed.
  Derivations(const Engine& engine, const History& history, const Program& program,
              const Names& names, const Poll& poll);

  /// Replays until a goal holds, and returns the goal's derivation. `goal` is compiled from `part`,
  /// and `bindings` is one of its matches. Throws `Error` if the whole history does not lead to it.
  std::uint32_t reach(Address address, const Program::Part& part, const Rule& goal, Key bindings);

  const Derivation& derivation(std::uint32_t index) const { return derivations_[index]; }
  std::span<const Need> needs_of(std::uint32_t derivation) const;
  const Write& write(std::uint32_t index) const { return writes_[index]; }
  std::string_view variable_name(std::uint32_t number) const { return terms_.text(number); }

  /// The first derivation that added this very call, and not merely an equal one. Or `kNone`.
  std::uint32_t adder_of(Id call) const { return call < adders_.size() ? adders_[call] : kNone; }

 private:
  struct WritesOfRow {
    std::uint32_t first;
    std::vector<std::uint32_t> unmerged = {};
  };

  void replay_transaction();
  void replay(const History::Firing& firing, std::uint32_t index) override;
  void replay_laws(const History::Firing& firing);
  void replay_merge(TableId table, Key words);
  bool evaluate(Address address, const Program::Part& part, const History::Firing& firing);
  template <class Work>
  bool attempt(Step::By by, Address address, const Rule* rule, const Work& work);
  void conclude();
  template <class Visit>
  void for_each_equal(Id term, const Visit& visit);
  std::uint32_t first_write(Id row);
  std::uint32_t take_write(Id row, bool is_used_up);
  std::optional<std::uint32_t> matched_write(Id key);
  std::uint32_t latest_write(Id key);
  Id oldest_form(Id term);
  Id recorded_global(std::string_view name);
  Id recorded_result(Form form);

  Id variable(std::string_view name, Id equated) override;
  bool holds(Id call) override;
  bool are_equal(Id a, Id b) override;
  Id value(Id key) override;
  Id representative(Id term) override;
  void assume(Id fact) override { needs_.push_back({Need::Of::Assumption, fact}); }
  Id foreign(Form form, Ids arguments) override;

  const Program& program_;
  const Names& names_;
  Evaluator evaluator_;
  std::size_t merges_done_ = 0;

  std::vector<Derivation> derivations_;
  std::vector<Need> needs_;
  std::vector<std::uint32_t> adders_;
  std::vector<Write> writes_;
  std::unordered_map<Id, WritesOfRow> writes_of_;
  // For each key of a function: the value of `clock_` at its last write, and that write.
  std::unordered_map<Id, std::pair<std::size_t, std::uint32_t>> latest_;
  std::size_t clock_ = 0;
  std::vector<std::pair<Claim, std::uint32_t>>
      waiting_;                 // Claims that hold once the transaction ends.
  std::string failure_;         // Why the last attempt failed.
  std::string first_gap_;       // Why the first firing or merge was left out.
  bool has_known_gap_ = false;  // Something was left out for a documented reason.

  // The state of the evaluation that is under way.
  const History::Firing* firing_ = nullptr;
  std::size_t wildcards_ = 0;
  bool replaces_ = false;
};

}  // namespace roe::proof
