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

  /// True if two steps up from each show that they are in one set. Changes nothing.
  bool are_plainly_united(Word a, Word b) const {
    const auto up = [this](Word id) { return is_displaced(id) ? parents_[id] : id; };
    return up(up(a)) == up(up(b));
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

  /// Makes sets up to the size of `leaders`, and settles each id under the leader given there,
  /// unless that is the id itself. Only present leaders may take part. Returns how many were
  /// displaced.
  std::size_t adopt(std::span<const Word> leaders, Workers& workers);

  /// Makes the union that displaced `id` permanent.
  void settle(Word id) { settled_[id / 64] |= std::uint64_t{1} << (id % 64); }

  /// Makes `id` a leader again. Doing so for every displaced id that is not settled undoes their
  /// unions, provided that `find` has not been called on a settled id in the meantime.
  void restore(Word id) { displaced_[id / 64] &= ~(std::uint64_t{1} << (id % 64)); }

  /// The leader under the settled unions alone, with the same proviso.
  Word settled_leader(Word id) const {
    while (((settled_[id / 64] >> (id % 64)) & 1) != 0) {
      id = parents_[id];
    }
    return id;
  }

 private:
  Buffer<Word> parents_;  // Set only for displaced ids.
  Buffer<std::uint64_t> displaced_;
  Buffer<std::uint64_t> settled_;
};

}  // namespace roe
