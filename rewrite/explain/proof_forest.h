#pragma once

#include <unordered_map>
#include <vector>

#include "rewrite/explain/history_terms.h"

namespace roe {

/// Congruence closure over terms that remembers why it joined each two (Nieuwenhuis and Oliveras).
/// The edges form a forest, so there is one path between equal terms, and the edges that justify a
/// congruence are older than it.
class ProofForest {
 public:
  static constexpr std::uint32_t kCongruence = ~0U;
  /// Two sets, multisets or maps with the same entries in another order.
  static constexpr std::uint32_t kReordering = ~0U - 1;

  struct Edge {
    TermId from;
    TermId to;
    std::uint32_t reason;
    bool is_reversed;  ///< `to` was given to `join` first.
  };

  explicit ProofForest(HistoryTerms& terms) : terms_(terms) {}

  /// `reason` is the caller's, and below `kReordering`.
  void join(TermId a, TermId b, std::uint32_t reason);

  TermId leader(TermId term);

  /// Between two terms with one leader.
  std::vector<Edge> path(TermId from, TermId to) const;

 private:
  struct Node {
    TermId leader;
    TermId next_member;  // A ring.
    std::uint32_t members = 1;
    Edge up;  // To itself at a root.
    std::vector<TermId> users = {};
  };

  void close();
  void add_node(TermId term);
  void file(TermId term);
  void reorder(TermId term, std::vector<TermId> leaders);
  void merge(Edge edge);
  void make_root(TermId term);

  HistoryTerms& terms_;
  std::vector<Node> nodes_;
  std::unordered_map<std::vector<Word>, TermId, WordsHash> signatures_;
  std::vector<Edge> pending_;
};

}  // namespace roe
