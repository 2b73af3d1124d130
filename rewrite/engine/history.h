#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rewrite/rule/rule_book.h"

namespace roe {

struct Engine;

/// The firings that may have changed a graph, oldest first. A firing is one run of a rule's action
/// on one match, or of a top-level action. Explanations and proofs are made from these. The graph
/// must keep its origins, which give each recorded class id a term.
class History {
 public:
  /// Gives the error that ended a transaction again, with notes on the firings that led to it.
  using Blame = std::optional<Error> (*)(const Engine& engine, const Error& error);

  explicit History(Blame blame) : blame_(blame) {}

  /// Throws the error with its notes, if `Blame` has any for it.
  void throw_blamed(const Engine& engine, const Error& error) const;

  struct Firing {
    const Rule& rule;  ///< For a top-level action, one with no query, named by its reason.
    bool is_top_level;
    bool is_by_analysis;
    bool is_by_laws;  ///< Each union of the action has two sides that are equal by the laws.
    Key bindings;     ///< Of every variable of the query.
    /// The action's registers: `kUnit` for a constructor's call, and `kNoValue` after a failure.
    std::vector<Word> registers;
  };

  /// From now on the firings that change nothing are kept too, since they may be short cuts.
  void keep_all() { keeps_all_ = true; }
  bool keeps_all() const { return keeps_all_; }

  std::size_t size() const { return size_; }
  Firing firing(const RuleBook& rules, std::size_t index) const;

  /// A transaction is an iteration or a top-level action. This is where its firings end, and where
  /// its merges end among those that the graph has recorded.
  struct Transaction {
    std::size_t firings_end;
    std::size_t merges_end;
  };
  Transaction transaction(const EGraph& graph, std::size_t first_firing) const;

  /// A batch of one rule's matches, each with every variable, and the registers of its action.
  struct Batch {
    RuleId rule;
    const Word* matches;
    std::span<const Column> registers;
  };

  /// Records the matches for which `matters` is 1 and not 0.
  void record(const EGraph& graph, const RuleBook& rules, Batch batch,
              std::span<const std::uint8_t> matters);

  /// Records one match, whose action threw after it had set the batch's registers.
  void record_failure(const EGraph& graph, const RuleBook& rules, Batch batch, std::size_t match);

  /// Runs and records a top-level action. Its place and reason are those last given to `set_place`.
  void perform(EGraph& graph, const Action& action, std::span<Word> registers);
  void set_place(Span place, std::string reason = {}, bool is_by_analysis = false);
  Span place() const { return place_; }

  /// The last firing that `perform` recorded.
  std::size_t last_action() const { return last_action_; }

  /// Records an action of constants, constructors and unions by the laws, without running it.
  void note_laws(const EGraph& graph, Action action);

  /// A global whose value is a register of a top-level action.
  struct Definition {
    GlobalId global;
    std::size_t firing;
    Register result;
  };
  std::span<const Definition> definitions() const { return definitions_; }

  /// Records that a register of the last top-level action is the global's value.
  void define(GlobalId global, Register result) {
    definitions_.push_back({global, last_action_, result});
  }

  /// Call as a transaction begins and when it has been committed. The firings of one that was
  /// rolled back stay until the next begins, so that its error can be explained.
  void begin();
  void commit();

  /// Between transactions. `take_back` forgets all that was recorded after the mark.
  struct Mark {
    std::size_t firings;
    std::size_t actions;
    std::size_t definitions;
    std::size_t last_action;
    Span place;
  };
  Mark mark() const {
    return {committed_, actions_.size(), definitions_.size(), last_action_, place_};
  }
  void take_back(const Mark& mark);

  /// The firings before this one were committed.
  std::size_t committed() const { return committed_; }

  /// The values in all the firings' bindings and registers.
  Key words() const { return words_; }

  /// Whether the last firing's action threw.
  bool ends_in_failure() const { return failed_at_.has_value(); }

 private:
  // Consecutive firings of one rule. Each has its bindings, and then the registers that nothing
  // else determines.
  struct Run {
    std::size_t first_firing = 0;
    std::size_t first_word = 0;
    std::size_t merges_before = 0;
    std::uint32_t subject = 0;  // A rule, or one of `actions_`.
    bool is_top_level = false;
    bool is_by_analysis = false;
    bool is_by_laws = false;
    bool begins_transaction = false;
  };

  const Run* run_of(std::size_t firing) const;
  void append(const EGraph& graph, const Rule& rule, Run run, Batch batch,
              std::span<const std::uint8_t> matters);

  Blame blame_;
  Buffer<Run> runs_;
  Buffer<Word> words_;
  std::vector<std::shared_ptr<const Rule>> actions_;
  std::vector<Definition> definitions_;
  Span place_;
  std::string reason_;
  bool is_by_analysis_ = false;
  bool keeps_all_ = false;
  std::size_t size_ = 0;
  std::size_t committed_ = 0;
  std::size_t last_action_ = 0;
  std::optional<std::size_t> failed_at_;  // An instruction of the last firing.
};

/// The query with every variable as an output, in order.
Query with_all_outputs(Query query);

/// The sort of each variable. It is Unit for a literal that nothing else in the query uses.
std::vector<SortId> variable_sorts(const EGraph& graph, const Query& query);

}  // namespace roe
