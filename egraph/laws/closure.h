#pragma once

#include <vector>

#include "egraph/laws/witnesses.h"

namespace roe {

/// Follows a graph's commits. It gives each row with a law its other order, reads each associative
/// row as sums, and unites the classes whose sums have the same operands.
///
/// A class that holds a sum and something else can be read as one operand or be flattened, so a row
/// has several readings, and a long sum has exponentially many. Each class therefore keeps only so
/// many active, and beyond those only what is shorter than the rest. Nothing is flattened through a
/// class that holds a leaf, or through a sum that holds its own class.
///
/// All of it is derived from the graph, so it can be thrown away at any time.
class Closure {
 public:
  static constexpr std::uint32_t kUsualBreadth = 12;

  /// What is known of one class. The lists are linked through the sums.
  struct Owner {
    std::uint64_t tables = 0;  ///< See `bit_of`.
    SumId operands = kNoSum;   ///< The class itself, once for each id that it has had.
    SumId active = kNoSum;
    SumId passive = kNoSum;
    SumId equations = kNoSum;     ///< Those that are filed under this operand.
    FamilyId family = kNoFamily;  ///< Of its first associative row.
    bool is_mixed = false;        ///< It has a node of another kind too, or only such nodes.
    bool has_leaf = false;        ///< Some node has no argument of its sort.
    bool is_inner = false;        ///< It is an operand of some sum.
    bool is_shown = false;        ///< It matters by itself, and not only within a longer sum.
    bool is_equation = false;     ///< It equals something beside any one of its sums.
    bool is_input = false;        ///< It holds an outermost sum of a term that was added.
    bool is_rest = false;         ///< It was made only to hold some operands of a longer sum.

    bool is_visible() const { return is_shown || !is_inner; }
  };

  /// A class has the bit of each table in which it has a row. Tables may share a bit.
  static std::uint64_t bit_of(TableId table) { return std::uint64_t{1} << (index_of(table) % 64); }

  /// How many sums of one family a class keeps active.
  std::uint32_t breadth() const { return breadth_; }
  void set_breadth(std::uint32_t breadth) { breadth_ = breadth; }

  /// True if the laws have changed or rows have been retracted. It must then be replaced.
  bool is_obsolete(const EGraph& graph) const;
  bool is_behind(const EGraph& graph) const {
    return !laws_version_ || epoch_ != graph.epoch() || !rows_.empty() || !news_.empty();
  }

  /// One round. The commit that follows may leave it behind again.
  void catch_up(const LawWork& work);

  /// A node that holds its own class is subsumed, or rules would unroll it for ever. One that only
  /// applies a unit, such as x * 1, first stays for a few iterations, since rules like factoring
  /// gain from it. Call this after the rules of each iteration.
  void subsume_cycles(const LawWork& work);

  Sums& sums() { return sums_; }
  const Sums& sums() const { return sums_; }
  const Owner& owner(Word id) const {
    static constexpr Owner kUnknown;
    return id < owners_.size() ? owners_[id] : kUnknown;
  }

  /// The class as one operand.
  SumId operand(Word id);

  /// The plainest reading of a class within a sum of the family. The second form makes none.
  SumId reading(Word id, FamilyId family);
  SumId known_reading(Word id, FamilyId family) const;

  /// Notes a row of the graph or of the transaction, read over these two sums. Returns `kNoSum` if
  /// the result would be too large.
  SumId note_row(const LawWork& work, FamilyId family, SumId left, SumId right, Word owner,
                 bool is_given);

  /// For a term of the input: rules are matched against it in full, even where it is also part of a
  /// longer sum.
  void name(Word id);

  void note_rest(Word id) { at(id).is_rest = true; }

  /// True for a rest that is not taken apart in its turn. That would reach every subset.
  bool is_long_rest(SumId sum) const {
    return owner(sums_[sum].owner).is_rest && sums_[sum].size > kLongestSplitRest;
  }

  template <class Visit>
  void for_each_active(Word id, const Visit& visit) const {
    for_each_in(owner(id).active, [&](SumId sum) { sums_[sum].is_active ? visit(sum) : void(); });
  }
  template <class Visit>
  void for_each_sum(Word id, const Visit& visit) const {
    for_each_in(owner(id).active, visit);
    for_each_in(owner(id).passive, visit);
  }

  /// Appends the class of each sum that has this operand, unless the present walk has met that sum.
  void list_holders(Word operand, std::vector<Word>& classes);

  /// The active sums and equations that have been made or changed, oldest first. A sum's
  /// `changed_at` is its last place here, plus one.
  std::span<const SumId> changes() const { return changes_; }

  /// For a scope of the graph; see `Sums::push_mark`.
  void push_mark();
  void pop_mark(Workers& workers);

 private:
  friend class StoredLaws;

  struct Row {
    Word newer;  // Of its two operands.
    Word older;
    FamilyId family;
    Word owner;
    bool is_subsumed;

    auto operator<=>(const Row&) const = default;
  };

  struct Cycle {
    TableId table;
    std::vector<Word> key;
    unsigned iterations = 0;
  };

  struct Mark {
    std::size_t changes;
    std::uint32_t breadth;
    std::optional<std::uint64_t> laws_version;
    Epoch epoch;
    std::vector<Row> rows;
    std::vector<SumId> news;
    std::vector<Cycle> cycles;
  };

  struct Census {
    std::uint32_t active = 0;
    std::uint32_t passed_on = 0;
    std::uint32_t least = ~0U;
  };

  static constexpr std::uint32_t kLongestSplitRest = 3;

  template <class Visit>
  void for_each_in(SumId first, const Visit& visit) const {
    for (SumId sum = first; sum != kNoSum; sum = sums_[sum].next_of_owner) {
      if (!sums_.is_repeat(sum)) {
        visit(sum);
      }
    }
  }

  Owner& at(Word id);
  void name_inputs(const EGraph& graph);
  void follow_unions(const LawWork& work);
  void move_class(Word from, Word to, std::vector<SumId>& moved);
  void rehash(const LawWork& work);
  void read_rows(const LawWork& work, TableId id);
  void read_law_row(const LawWork& work, TableId id, const Law& law, RowId row);
  void mix(Word id);
  void show(Word id);
  void derive(const LawWork& work, Row row);
  void pass_on(const LawWork& work, SumId sum);
  void list_readings(Word id, FamilyId family, std::vector<SumId>& readings);
  void offer(const LawWork& work, FamilyId family, SumId left, SumId right, Word owner);
  SumId note(const LawWork& work, const Sum& draft);
  void unite(const LawWork& work, SumId repeat, SumId first);
  Census census(Word id, FamilyId family) const;
  bool holds(SumId left, SumId right, Word id, std::uint32_t least);
  void admit(SumId id);
  void give(SumId id);
  void make_equation(Word id);
  void file(SumId equation);
  void touch(SumId id);

  Sums sums_;
  UndoBuffer<Owner> owners_;
  Buffer<SumId> changes_;
  std::uint32_t breadth_ = kUsualBreadth;
  std::optional<std::uint64_t> laws_version_;
  Epoch epoch_ = 0;

  // Work that waits, the next last.
  std::vector<Row> rows_;
  std::vector<SumId> news_;  // Readings that the rows above their classes have yet to take.

  std::vector<Cycle> cycles_;
  std::vector<Mark> marks_;
  std::vector<SumId> lefts_;
  std::vector<SumId> rights_;
  std::vector<SumId> open_;
};

}  // namespace roe
