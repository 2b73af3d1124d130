#pragma once

#include <memory>
#include <vector>

#include "rewrite/rule/rule_book.h"

namespace roe {

/// The firings that may have changed a graph, oldest first: what explanations are made from. The
/// graph must keep its origins, which give the recorded class ids their terms.
class History {
 public:
  struct Firing {
    const Rule& rule;  ///< For a top-level action, one with no query and no name.
    bool is_top_level;
    Key bindings;   ///< Of every variable of the query.
    Key registers;  ///< Of the action, `kNoValue` from where it failed.
  };

  std::size_t size() const { return entries_.size(); }
  Firing firing(const RuleBook& rules, std::size_t index) const;

  /// Runs a rule's action, inside a transaction, and records it if it fails or may matter.
  void fire(EGraph& graph, const RuleBook& rules, RuleId id, Key bindings);

  /// Runs and records a top-level action, which is from the place that was last set.
  void perform(EGraph& graph, const Action& action, std::span<Word> registers);
  void set_place(Span place) { place_ = place; }
  Span place() const { return place_; }

  /// A global whose value is a register of a top-level action.
  struct Definition {
    GlobalId global;
    std::size_t firing;
    Register result;
  };
  std::span<const Definition> definitions() const { return definitions_; }

  /// By the action that was performed last.
  void define(GlobalId global, Register result) {
    definitions_.push_back({global, size() - 1, result});
  }

  /// Call as a transaction begins and when it has been committed. The firings of one that was
  /// rolled back stay until the next begins, so that its error can be explained.
  void begin();
  void commit();

  /// The firings before this one were committed.
  std::size_t committed() const { return committed_; }

  /// Those of all the firings' bindings and registers.
  Key words() const { return words_; }

  /// Whether the last firing's action threw.
  bool ends_in_failure() const { return failed_; }

 private:
  struct Entry {
    std::size_t first_word;
    std::uint32_t subject;  // A rule, or one of `actions_`.
    bool is_top_level;
  };

  void run(EGraph& graph, const Action& action, Entry entry, Key bindings,
           std::span<Word> registers);

  Buffer<Entry> entries_;
  Buffer<Word> words_;
  std::vector<std::shared_ptr<const Rule>> actions_;
  std::vector<Definition> definitions_;
  Span place_;
  std::size_t committed_ = 0;
  bool failed_ = false;
  std::vector<Word> inputs_;
  std::vector<Word> registers_;
};

/// The query with every variable as an output, in order.
Query with_all_outputs(Query query);

/// By variable; Unit for a given that nothing else in the query uses.
std::vector<SortId> variable_sorts(const EGraph& graph, const Query& query);

}  // namespace roe
