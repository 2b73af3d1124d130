#pragma once

#include "lang/api/ground_terms.h"

namespace roe {

/// Folds a term that has only constructors and leaves, which is most terms and needs no inference.
/// Calls `leaf(value)` and `row(table, results for the arguments)`, arguments first.
///
/// Gives nothing, perhaps after some calls, if the term is of another kind, is wrong, or has many
/// shared subterms. `GroundTerms` takes all terms, and says what is wrong with one.
template <class Result, class Leaf, class Row>
std::optional<std::pair<SortId, Result>> fold_plain_term(EGraph& graph, const Handles& handles,
                                                         const Term& root, const Leaf& leaf,
                                                         const Row& row) {
  struct Open {
    const Term* next;
    const SortId* sort;  // Of `next`, and in the end that of the call.
    TableId table;
    std::uint32_t left;
  };
  constexpr std::size_t kMostSharedCalls = 256;
  std::size_t shared_calls = 0;
  Buffer<Result> done;
  Buffer<Open> open;
  for (const Term* term = &root;;) {
    std::optional<SortId> sort;
    if (term == nullptr) {
      const Open call = open.end()[-1];
      const std::size_t first = done.size() - graph.table(call.table).arity();
      const Result result = row(call.table, std::span<const Result>(done).subspan(first));
      open.resize(open.size() - 1);
      done.resize(first);
      done.push_back(result);
      sort = *call.sort;
    } else if (term->kind() != Term::Kind::Call) {
      const Value value = leaf_value(graph.values(), handles, *term, kAnySort);
      done.push_back(leaf(value));
      sort = value.sort;
    } else {
      const detail::CallNode& call = detail::Access::call_of(*term);
      const std::optional<TableId> table = handles.find_table(call.op);
      shared_calls += detail::Access::may_be_shared(*term) ? 1U : 0U;
      if (!table || graph.schema(*table).is_function() || shared_calls > kMostSharedCalls) {
        return std::nullopt;
      }
      open.push_back({call.args.data(), graph.schema(*table).columns.data(), *table,
                      to_u32(call.args.size())});
    }
    if (sort && open.empty()) {
      return std::pair(*sort, done[0]);
    }
    Open& call = open.end()[-1];
    if (sort && *sort != *call.sort++) {
      return std::nullopt;
    }
    term = call.left-- != 0 ? call.next++ : nullptr;
  }
}

}  // namespace roe
