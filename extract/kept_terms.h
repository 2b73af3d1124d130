#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "extract/best_terms.h"

namespace roe {

/// Best terms that cost what their roots reach, and are kept until that part of the graph changes.
///
/// The largest part that has been solved is kept, and a change makes only the classes above it
/// stale. Any other request walks down from its roots, and takes just the best row of each class
/// that is kept and not stale. Once such walks add up to a share of the graph, all of it is solved.
class KeptTerms {
 public:
  /// This is the one reader of the graph's `changed_classes`.
  explicit KeptTerms(EGraph& graph) : graph_(graph) {}

  /// Serves the roots, which must be canonical, until the next call or change.
  BestTerms& terms_for(std::span<const Value> roots);

  /// Frees what is kept: in any case, or if too much has changed for it to be of use.
  void forget();
  void forget_if_outdated();

 private:
  struct Part {
    explicit Part(LiveGraph live);

    void refill(std::span<const Value> roots);
    bool serves(Value root) const;
    void note_changes(Key classes);
    std::optional<LiveGraph::Row> best_row(Word id);

    BestTerms terms;
    std::uint64_t version;    // Of the graph, when this was made.
    std::vector<bool> stale;  // By class.
  };

  EGraph& graph_;
  std::unique_ptr<Part> largest_;
  std::unique_ptr<Part> latest_;
  std::unique_ptr<Part> spare_;  // A small one that was forgotten, for its memory.
  std::size_t steps_ = 0;        // Of the walks since all was solved or forgotten.
};

}  // namespace roe
