#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "extract/cost_model.h"
#include "extract/extraction.h"
#include "extract/kept_terms.h"
#include "extract/negative_costs.h"
#include "lang/check/scope.h"
#include "lang/output/shared_terms.h"
#include "rewrite/run/law_keeper.h"
#include "roe/lang/printed.h"

namespace roe {

/// Whether a command said `:extractor greedy-dag`.
enum class Extractor : std::uint8_t { Default, GreedyDag };

/// Extracts and writes out the terms that commands ask for, in an order that ids do not affect.
class TermPrinter {
 public:
  using Warn = std::function<void(std::string_view message)>;

  /// While `uses_lets` is set, a best term or a variant names each shared subterm once.
  /// Variants go by tree cost whatever `extraction` says, unless the command names an extractor.
  /// `poll` checks the limits in all work but finding one best tree, and must outlive this.
  TermPrinter(EGraph& graph, const Scope& scope, const bool& uses_lets,
              ExtractionOptions extraction, Warn warn, const Poll& poll, LawKeeper& laws)
      : graph_(graph),
        scope_(scope),
        uses_lets_(uses_lets),
        pricing_{{}, std::move(extraction)},
        warn_(std::move(warn)),
        poll_(poll),
        laws_(laws),
        kept_(graph) {}

  /// What commands minimize. Rows are printed and ordered by the declared costs in any case.
  struct Pricing {
    CostModel costs;
    ExtractionOptions extraction;
  };
  Pricing& pricing() { return pricing_; }

  /// Throws `Error` if the value has no term.
  printed::BestTerm best(Value value, Extractor extractor = Extractor::Default);
  /// By a cost of its own.
  printed::BestTerm best(Value value, const CostModel& costs);
  /// The same for the one root of an excerpt of cheapest rows. It serves only if `takes_excerpts`.
  printed::BestTerm best(SortId sort, const Excerpt& excerpt) const;
  bool takes_excerpts(SortId sort) const;

  /// The variants of each value. Throws `Error` if all of them together are too long.
  std::vector<std::vector<printed::TermText>> variants(std::span<const Value> values,
                                                       std::size_t most, Extractor extractor);
  printed::VariantLists shared_variants(std::span<const Value> values, std::size_t most,
                                        Extractor extractor) {
    return with_shared_lets(variant_terms(values, most, extractor));
  }

  /// The cheapest distinct terms of a value.
  std::vector<printed::TermText> top(Value value, std::size_t most);

  ExtractionOptions options_for(Extractor extractor);

  /// The limit that has ended a search for a low DAG cost since the last call, if any has.
  std::optional<StopReason> take_limit() { return std::exchange(limit_, std::nullopt); }

  /// Orders values by their best terms.
  void sort_by_term(std::vector<Value>& values);

  printed::Rows rows(TableId table, std::size_t most, bool as_csv);

  /// After `(sort S :internal-uf U)`, a row `(U x y)` sends the extraction of x to y.
  Value redirect(Value value) const;

  KeptTerms& kept() { return kept_; }
  const std::string& cost_warning() { return negative_costs_.warning(graph_); }

  /// Call when the graph has gone back to an earlier state.
  void note_undone() {
    kept_.forget_if_outdated();
    negative_costs_.note_undone();
  }

 private:
  void check_costs();
  [[noreturn]] void fail_without_term(Value value) const;
  std::vector<printed::TermText> texts(std::span<const RootedTerm> terms,
                                       std::uint64_t& bytes) const;
  printed::BestTerm best_tree(Value value);
  printed::BestTerm best_dag(Value value, const ExtractionOptions& options,
                             const std::optional<InputRows>& start) const;
  std::optional<InputRows> regroup(Value& value, const CostModel& costs,
                                   const ExtractionOptions& options);
  std::vector<std::vector<RootedTerm>> variant_terms(std::span<const Value> values,
                                                     std::size_t most, Extractor extractor);
  bool is_base(Value value) const;
  printed::TermText text(std::shared_ptr<const TermDag> dag, TermDag::Id term) const;

  EGraph& graph_;
  const Scope& scope_;
  const bool& uses_lets_;
  Pricing pricing_;
  Warn warn_;
  const Poll& poll_;
  LawKeeper& laws_;
  std::optional<StopReason> limit_;
  KeptTerms kept_;
  NegativeCosts negative_costs_;
  std::string last_warning_;
};

}  // namespace roe
