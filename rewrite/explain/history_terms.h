#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "egraph/term_dag.h"
#include "rewrite/engine/engine.h"
#include "rewrite/explain/proof_forest.h"

namespace roe {

/// A constant has no sort of its own: it has that of the place where it is used.
SortId operand_sort(const EGraph& graph, const Action& action, const Action::Instruction& user,
                    std::size_t position);

/// The terms that a history speaks of, each made once, so that equal ids mean the same text.
class HistoryTerms final : public ForestTerms {
 public:
  /// A query as one match found it.
  struct Instance {
    std::vector<TermId>
        terms;  ///< By variable: the pattern that it names, or its class's own term.
    std::vector<TermId> facts;                          ///< As the rule language writes them.
    std::vector<std::pair<TermId, TermId>> equalities;  ///< Different terms that had to be equal.
  };

  /// The engine must keep a history, and must not go back while this is used.
  HistoryTerms(const Engine& engine, const History& history);

  /// Those that are new since the last call.
  void define_globals();

  const TermDag& dag() const { return dag_; }
  std::size_t size() const override { return dag_.size(); }
  std::span<const TermId> children(TermId term) const override { return dag_.children(term); }
  std::uint32_t label(TermId term) const override { return labels_of_[term]; }
  Children children_of(TermId term) const override { return labels_[label(term)].children; }

  TermId of_value(Value value);
  TermId call(TableId table, std::span<const TermId> arguments);
  TermId with_children(TermId term, std::span<const TermId> children) override;

  Instance instantiate(const Query& query, Key bindings);

  /// By register. `kNoTerm` for a statement, an unused literal, and from where the action failed.
  std::vector<TermId> registers(const History::Firing& firing, const Instance& instance);

 private:
  struct Label {
    std::string head;
    bool is_call;
    Children children;
  };

  class Instantiation;

  std::uint32_t label_for(std::string head, SortId sort, bool is_call, Children children);
  TermId make(std::uint32_t label, std::span<const TermId> children);
  TermId call(std::string_view head, std::span<const TermId> children);
  TermId container(Value value, std::span<const TermId> elements);
  std::vector<Value> parts_of(Value value) const;
  TermId of_given(const Given& given, Value value);

  const Engine& engine_;
  const EGraph& graph_;
  const History& history_;
  TermDag dag_;
  std::vector<Label> labels_;
  std::vector<std::uint32_t> labels_of_;
  std::map<std::tuple<std::string, SortId, bool>, std::uint32_t> label_ids_;
  std::unordered_map<TableId, std::uint32_t> table_labels_;
  std::unordered_map<std::vector<Word>, TermId, WordsHash> ids_;  // By label and children.
  std::unordered_map<std::uint64_t, TermId> values_;
  std::unordered_map<GlobalId, TermId> globals_;
  std::size_t definitions_seen_ = 0;
};

}  // namespace roe
