#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "egraph/laws/law.h"
#include "egraph/table/table.h"
#include "support/undo_buffer.h"

namespace roe {

using SumId = std::uint32_t;
using FamilyId = std::uint32_t;
inline constexpr SumId kNoSum = ~SumId{0};
inline constexpr FamilyId kNoFamily = ~FamilyId{0};

/// One entry of a multiset of classes. A multiset is in the order of its ids.
struct Summand {
  Word id;
  std::int64_t count;

  bool operator==(const Summand&) const = default;
};
using Operands = std::span<const Summand>;

/// The entry for a class, or null.
template <class Multiset>
auto* find_operand(Multiset& multiset, Word id) {
  const auto found = std::ranges::lower_bound(multiset, id, {}, &Summand::id);
  return found != multiset.end() && found->id == id ? &*found : nullptr;
}

/// A sum, taken so many times.
struct Multiple {
  SumId sum;
  std::int64_t count = 1;
};

/// An associative constructor with one choice of attributes. Only nodes of one family join.
struct Family {
  TableId table;
  Law law;
  std::vector<Word> key;  ///< The attributes, and 0 for each operand.

  void fill(std::vector<Word>& row, Word left, Word right) const {
    row = key;
    row[law.first] = left;
    row[law.second] = right;
  }
};

/// A class as one operand, or a row over two sums. Its hash is the total of its operands' hashes,
/// so each node of a long sum is found by its multiset, and yet takes constant space.
struct Sum {
  std::uint64_t hash = 0;
  std::uint32_t size = 1;  ///< Its operands, with their repeats.
  Word owner = 0;          ///< The class that it is in.
  FamilyId family = kNoFamily;
  SumId left = kNoSum;
  SumId right = kNoSum;
  Word newest = 0;         ///< One of its operands, chosen to be in few other sums.
  SumId same_as = kNoSum;  ///< An earlier sum of the same operands.

  SumId first_user = kNoSum;
  std::array<SumId, 2> next_user = {kNoSum, kNoSum};  ///< Among the users of `left` and `right`.

  // These are the `Closure`'s.
  SumId next_of_owner = kNoSum;
  SumId next_equation = kNoSum;
  std::uint32_t changed_at = 0;
  bool is_given = false;  ///< It is a row's plainest reading, and not a further flattening.
  bool is_subsumed = false;
  bool is_active = false;     ///< Rules are matched against it.
  bool is_passed_on = false;  ///< The sums that hold its class are flattened through it.
  bool is_equation = false;

  bool is_operand() const { return left == kNoSum; }
};

/// Every sum that has been seen. Only `pop_mark` removes any.
class Sums {
 public:
  /// A larger sum is taken as one operand.
  static constexpr std::uint32_t kMostOperands = 1U << 30;

  static std::uint64_t hash_of(Word id) { return hash_words({&id, 1}); }
  static std::uint64_t hash_of(Operands operands);

  FamilyId family_of(TableId table, const Law& law, Key key);
  FamilyId find_family(TableId table, const Law& law, Key key) const;
  const Family& family(FamilyId id) const { return families_[id]; }
  std::span<const Family> families() const { return families_; }

  std::size_t size() const { return sums_.size(); }
  Sum& operator[](SumId id) { return sums_[id]; }
  const Sum& operator[](SumId id) const { return sums_[id]; }

  SumId add_operand(Word id);
  SumId add(FamilyId family, SumId left, SumId right, Word owner);

  /// The sum that was entered with this hash, or `kNoSum`. Its operands may yet differ.
  SumId find(FamilyId family, std::uint64_t hash) const;
  void enter(SumId id);

  /// Follows `same_as` to its end.
  SumId first_equal(SumId id) const;

  /// True for a sum that says nothing more than another of its class does.
  bool is_repeat(SumId id) const {
    return sums_[id].same_as != kNoSum && sums_[first_equal(id)].owner == sums_[id].owner;
  }

  /// Whether the operands cancel. What the sums share takes no time.
  bool cancel(std::span<const Multiple> sums) const;

  /// Valid until the next call.
  Operands operands(SumId id);

  /// Makes an operand stand for another class. The sums above it then wait for `next_rehashed`.
  void rename(SumId operand, Word id);

  /// Brings the hash of the smallest such sum up to date and gives that sum, or else `kNoSum`.
  SumId next_rehashed();

  template <class Visit>
  void for_each_user(SumId id, const Visit& visit) const {
    for (SumId user = sums_[id].first_user; user != kNoSum;
         user = sums_[user].next_user[sums_[user].left == id ? 0 : 1]) {
      visit(user);
    }
  }

  /// For walks that visit each sum once. `visit` is true the first time after `begin_walk`.
  void begin_walk();
  bool visit(SumId id) { return std::exchange(walked_at_[id], walks_) != walks_; }

  /// Marks nest. Going back to one takes time only for the sums that have been used since.
  void push_mark();
  void pop_mark(Workers& workers);

 private:
  struct Mark {
    std::size_t families;
    std::vector<std::pair<std::uint32_t, SumId>> outdated;
  };

  struct Listing {
    std::uint32_t version = 0;
    std::uint32_t count = 0;
    std::size_t first = 0;
  };

  void expand(std::span<const Multiple> sums) const;
  void outdate_users(SumId id);
  void forget_listings();

  std::vector<Family> families_;
  std::map<std::vector<Word>, FamilyId> family_ids_;  // By key, and then table.
  FamilyId last_family_ = kNoFamily;

  UndoBuffer<Sum> sums_;
  Table by_hash_{3};
  std::vector<std::pair<std::uint32_t, SumId>> outdated_;  // A heap, by size.
  std::vector<Mark> marks_;

  // The multisets that have been asked for since an operand was last renamed.
  Buffer<Listing> listings_;
  Buffer<Summand> listed_;
  std::uint32_t listings_version_ = 1;

  Buffer<std::uint32_t> walked_at_;
  std::uint32_t walks_ = 0;
  mutable std::vector<std::pair<std::uint64_t, std::int64_t>> open_;
  mutable std::vector<Summand> expanded_;
};

/// Sorts the entries, adds up those of one class, and drops those that come to nothing.
void normalize(std::vector<Summand>& multiset);

}  // namespace roe
