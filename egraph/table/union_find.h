#pragma once

#include <cstdint>
#include <optional>

#include "egraph/values/word.h"
#include "support/buffer.h"
#include "support/workers.h"

namespace roe {

/// Disjoint sets of class ids. The smaller id leads, so results do not depend on argument order.
class UnionFind {
 public:
  /// Makes `count` sets with consecutive ids and returns the first. Throws when ids run out.
  Word make_sets(std::size_t count);

  std::size_t size() const { return parents_.size(); }

  /// Reads one bit, so a sweep over many rows stays in the cache.
  bool is_displaced(Word id) const { return ((displaced_[id / 64] >> (id % 64)) & 1) != 0; }

  /// Those bits, 64 to a word. Valid until sets are made.
  const std::uint64_t* displaced_bits() const { return displaced_.data(); }

  /// Changes nothing: safe beside other reads.
  Word leader(Word id) const {
    while (is_displaced(id)) {
      id = parents_[id];
    }
    return id;
  }

  /// `leader`, unless that is more than a few steps away.
  std::optional<Word> near_leader(Word id) const {
    constexpr int kMostSteps = 8;
    for (int steps = 0; steps < kMostSteps && is_displaced(id); ++steps) {
      id = parents_[id];
    }
    return is_displaced(id) ? std::nullopt : std::optional(id);
  }

  /// Points the whole path at its leader: not safe beside other calls.
  Word find(Word id) {
    const Word root = leader(id);
    while (id != root) {
      id = std::exchange(parents_[id], root);
    }
    return root;
  }

  /// Returns the id that stopped being a leader, if the two sets were distinct.
  std::optional<Word> unite(Word a, Word b) {
    a = find(a);
    b = find(b);
    if (a == b) {
      return std::nullopt;
    }
    const Word loser = std::max(a, b);
    parents_[loser] = std::min(a, b);
    displaced_[loser / 64] |= std::uint64_t{1} << (loser % 64);
    return loser;
  }

  /// Call before `unite_shared`, and again once sets have been made.
  void prepare_to_share(Workers& workers);

  /// Unites `count` pairs. Safe beside other calls of `unite_shared`, but of nothing else. Writes
  /// the displaced ids to `losers`, which has room for `2 * count`, and returns their number. Over
  /// all the calls, the displaced ids and their leaders do not depend on the order.
  std::size_t unite_shared(Column a, Column b, std::size_t count, Word* losers);

  /// Grows to `leaders.size()` ids, and permanently puts each id under the leader given for it.
  /// Only ids that are leaders now may be moved or be moved under. Returns how many ids were
  /// displaced.
  std::size_t adopt(std::span<const Word> leaders, Workers& workers);

  /// Makes the union that displaced `id` permanent.
  void settle(Word id) { settled_[id / 64] |= std::uint64_t{1} << (id % 64); }

  /// Makes `id` a leader again. Doing so for every displaced id that is not settled undoes their
  /// unions, provided that `find` has not been called on a settled id in the meantime.
  void restore(Word id) {
    displaced_[id / 64] &= ~(std::uint64_t{1} << (id % 64));
    parents_[id] = id;
  }

  /// Undoes a settled union, with the same proviso.
  void unsettle(Word id) {
    restore(id);
    settled_[id / 64] &= ~(std::uint64_t{1} << (id % 64));
  }

  /// Forgets the ids from `size` on, under which no other may be.
  void truncate(std::size_t size);

  /// The leader under the settled unions alone, with the same proviso as for `restore`.
  Word settled_leader(Word id) const {
    while (((settled_[id / 64] >> (id % 64)) & 1) != 0) {
      id = parents_[id];
    }
    return id;
  }

 private:
  Word find_shared(Word id);

  // Only a displaced id's entry is read, so the pages of ids that are never united stay untouched.
  // Below `own_parents_`, a leader's entry is also set, to itself, for `unite_shared`.
  Buffer<Word> parents_;
  std::size_t own_parents_ = 0;
  std::size_t paged_parents_ = 0;  // The pages up to here have been faulted in.
  Buffer<std::uint64_t> displaced_;
  Buffer<std::uint64_t> settled_;
};

}  // namespace roe
