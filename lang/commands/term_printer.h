#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "extract/best_terms.h"
#include "extract/extraction.h"
#include "lang/check/scope.h"
#include "lang/commands/printed.h"
#include "lang/commands/shared_terms.h"

namespace roe {

/// Whether a command said `:extractor greedy-dag`.
enum class Extractor : std::uint8_t { Default, GreedyDag };

/// Extracts and writes out the terms that commands ask for, in an order that ids do not affect.
class TermPrinter {
 public:
  using Warn = std::function<void(std::string_view message)>;

  /// With `use_lets`, a best term or variant names each shared subterm once. Variants go
  /// by tree cost whatever `extraction` says, unless the command names an extractor.
  TermPrinter(const EGraph& graph, const Scope& scope, bool use_lets, ExtractionOptions extraction,
              Warn warn)
      : graph_(graph),
        scope_(scope),
        use_lets_(use_lets),
        extraction_(extraction),
        warn_(std::move(warn)) {}

  /// Throws `Error` if the value has no term.
  printed::BestTerm best(Value value, Extractor extractor = Extractor::Default);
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

  ExtractionOptions options_for(Extractor extractor) const;

  /// Orders values by their best terms.
  void sort_by_term(std::vector<Value>& values);

  printed::Rows rows(TableId table, std::size_t most, bool as_csv);

  /// Frees what was kept from earlier extractions.
  void forget() { terms_.reset(); }

 private:
  BestTerms& terms_for(std::span<const Value> roots);
  void check_costs();
  std::optional<printed::BestTerm> best_tree(Value value);
  std::optional<printed::BestTerm> best_dag(Value value, const ExtractionOptions& options) const;
  std::vector<std::vector<RootedTerm>> variant_terms(std::span<const Value> values,
                                                     std::size_t most, Extractor extractor);
  Value redirect(Value value) const;
  bool is_base(Value value) const;
  printed::TermText text(std::shared_ptr<const TermDag> dag, TermDag::Id term) const;

  const EGraph& graph_;
  const Scope& scope_;
  bool use_lets_;
  ExtractionOptions extraction_;
  Warn warn_;
  std::optional<BestTerms> terms_;
  std::uint64_t costs_checked_at_ = 0;  // A version of the graph.
  std::string cost_warning_;
};

}  // namespace roe
