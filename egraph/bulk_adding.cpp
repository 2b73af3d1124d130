// Adding a batch of rows to one table.

#include <atomic>

#include "egraph/egraph.h"

namespace roe {

// Replaces the classes in the keys by their leaders.
std::span<const Column> EGraph::follow_unions(TableId id, std::span<const Column> keys,
                                              std::size_t count, Workers& workers) {
  const std::vector<SortId>& sorts = schema(id).columns;
  leaders_.resize(keys.size() * count);
  const auto follow = [&](std::size_t begin, std::size_t end, const auto& leader) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (values_.sort(sorts[i]).is_class()) {
        Word* const leaders = leaders_.data() + i * count;
        const std::uint64_t* const displaced = classes_.displaced_bits();
        const std::size_t stride = keys[i].stride;
        const Word* word = keys[i].data + begin * stride;
#pragma GCC unroll 2
        for (std::size_t item = begin; item < end; ++item, word += stride) {
          const Word given = leaders[item] = *word;
          if (((displaced[given / 64] >> (given % 64)) & 1) != 0) [[unlikely]] {
            leaders[item] = leader(given);
          }
        }
      }
    }
  };
  // Only one thread can shorten paths, so it does the whole batch if any path is long.
  std::atomic<bool> needs_one_thread = count < 4 * grain::kKeys || !workers.can_share();
  if (!needs_one_thread) {
    workers.for_pieces(count, 2 * grain::kKeys, [&](std::size_t begin, std::size_t end) {
      follow(begin, end, [&](Word given) {
        const std::optional<Word> leader = classes_.near_leader(given);
        if (!leader) {
          needs_one_thread.store(true, std::memory_order_relaxed);
        }
        return leader.value_or(given);
      });
    });
  }
  if (needs_one_thread) {
    follow(0, count, [this](Word given) { return classes_.find(given); });
  }
  leader_columns_.resize(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    leader_columns_[i] =
        values_.sort(sorts[i]).is_class() ? Column{leaders_.data() + i * count} : keys[i];
  }
  return leader_columns_;
}

inline void EGraph::find_or_append(TableId id, Batch batch, std::optional<Column> given,
                                   Word* results, Workers& workers) {
  Table& table = touch(id);
  const bool follows = batch.follows_unions && has_pending_unions();
  if (table.stays_small(batch.count)) {
    table.find_or_append_few(batch.keys, follows ? states_[index_of(id)].class_columns : 0,
                             batch.count, given, classes_, results);
  } else {
    table.find_or_append(follows ? follow_unions(id, batch.keys, batch.count, workers) : batch.keys,
                         batch.count, given, classes_, results, workers);
  }
}

void EGraph::add_many(TableId id, Batch batch, Word* results, Workers& workers) {
  const Table& added = table(id);
  const RowId first = added.size();
  find_or_append(id, batch, std::nullopt, results, workers);
  for (RowId row = first; origins_ && row < added.size(); ++row) {
    origins_->record(added.result(row), id, added.key(row));
  }
}

void EGraph::add_many_to(TableId id, Batch batch, Column classes, Workers& workers) {
  found_.resize(batch.count);
  find_or_append(id, batch, classes, found_.data(), workers);
  const SortId sort = schema(id).result();
  if (batch.count >= 4 * grain::kKeys && workers.can_share()) {
    unite_shared(sort, classes, found_, workers);
    return;
  }
  const Word* given = classes.data;
  for (const Word found : found_) {
    unite(sort, *given, found);
    given += classes.stride;
  }
}

// Rows are appended in the order of the items that first name them.
void EGraph::add_many_to(TableId id, std::span<const Column> keys, std::span<std::uint8_t> changed,
                         Column classes, Workers& workers) {
  found_.resize(changed.size());
  Table& table = touch(id);
  RowId next = table.size();
  table.find_or_append(keys, changed.size(), classes, classes_, found_.data(), workers);
  const SortId sort = schema(id).result();
  for (std::size_t i = 0; i < changed.size(); ++i) {
    const std::size_t unions = unions_;
    unite(sort, classes[i], found_[i]);
    const bool appended =
        next < table.size() &&
        std::ranges::equal(keys, table.key(next), {}, [i](Column column) { return column[i]; });
    next += appended ? 1 : 0;
    changed[i] |= appended || unions_ != unions ? 1 : 0;
  }
}

void EGraph::unite_shared(SortId sort, Column a, Key b, Workers& workers) {
  displaced_.reserve(displaced_.size() + b.size());
  classes_.prepare_to_share(workers);
  std::atomic<std::size_t> logged = 0;
  const auto keep_log = [&] {
    displaced_.extend(logged);
    unions_ += logged;
  };
  try {
    workers.for_pieces(b.size(), grain::kKeys, [&](std::size_t begin, std::size_t end) {
      std::array<Word, 2 * grain::kKeys> losers;
      const std::size_t count = classes_.unite_shared({a.data + begin * a.stride, a.stride},
                                                      {&b[begin]}, end - begin, losers.data());
      std::ranges::transform(std::span(losers).first(count),
                             displaced_.end() + logged.fetch_add(count),
                             [sort](Word loser) { return Displaced{sort, loser}; });
    });
  } catch (...) {
    keep_log();  // For `roll_back`.
    throw;
  }
  keep_log();
}

}  // namespace roe
