#pragma once

// The table folder holds the data structures of an e-graph: one operator's e-nodes with their
// hash-consing index, indexes for e-matching, and the union-find of e-classes.

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "egraph/table/arity.h"
#include "egraph/table/column_index.h"
#include "egraph/table/union_find.h"
#include "egraph/values/word.h"
#include "support/buffer.h"
#include "support/hash.h"
#include "support/relaxed.h"
#include "support/workers.h"

namespace roe {

/// A table with no more slots is likely to be in the processor's cache, so nothing is prefetched.
inline constexpr std::size_t kCachedSlots = 16384;

/// Rows of words, arguments and then a result, with a hash index on the arguments.
///
/// A row's values never change: it is killed and its successor appended, so rows are in the order
/// of their last change. The rows below `sealed()` are the committed state, and `roll_back` undoes
/// all changes since the last `seal`. A table knows nothing of sorts.
class Table {
 public:
  static constexpr std::size_t kMaxRows = (std::size_t{1} << 31) - 1;

  /// The rows from `first` up to the next entry's `first` were committed in `epoch`.
  struct Age {
    Epoch epoch;
    RowId first;
  };

  struct Flagging {
    RowId row;
    Word flag;
  };

  explicit Table(std::uint32_t arity) : arity_(arity) {}

  /// A sealed table whose live rows have distinct keys. Whichever thread first needs the hash index
  /// builds it, using `threads` threads.
  Table(std::uint32_t arity, Buffer<Word> rows, std::vector<Age> ages, unsigned threads,
        std::uint32_t dead = 0);

  std::uint32_t arity() const { return arity_; }
  std::uint32_t width() const { return arity_ + 1; }

  /// `size` and `sealed` include dead rows.
  RowId size() const { return size_; }
  RowId sealed() const { return sealed_; }

  std::uint32_t live() const { return size_ - dead_; }
  std::uint32_t live_when_sealed() const { return sealed_ - dead_when_sealed_; }

  /// The row's words, its result with flags. Valid until a row is added.
  const Word* row(RowId id) const { return words_.data() + std::size_t{id} * width(); }
  const Buffer<Word>& words() const { return words_; }
  Key key(RowId id) const { return {row(id), arity_}; }
  Word value(RowId id, std::uint32_t column) const { return row(id)[column] & kValueMask; }
  Word result(RowId id) const { return value(id, arity_); }
  bool is_dead(RowId id) const { return (row(id)[arity_] & kDead) != 0; }
  bool is_subsumed(RowId id) const { return (row(id)[arity_] & kSubsumed) != 0; }

  /// The live row whose argument `i` is `key(i)`, or `kNoRow`.
  template <class GetKey>
  RowId find_by(const GetKey& key) const {
    return find_below(size_, key);
  }
  RowId find(Key key) const {
    return find_by([key](std::uint32_t i) { return key[i]; });
  }

  /// `find_by` among the sealed rows. These may be read while another thread appends rows, as long
  /// as room has been reserved for those.
  template <class GetKey>
  RowId find_sealed_by(const GetKey& key) const {
    return find_below(sealed_, key);
  }

  /// Finds `rows.size()` keys, stored one after another, among the sealed rows.
  void find_many_sealed(const Word* keys, std::span<RowId> rows) const;

  /// Starts to load what `find` will read first.
  void prefetch(Key key) const {
    if (has_slots_.get()) {
      __builtin_prefetch(&slots_[home(hash_words(key))]);
    }
  }

  /// Makes room for `more` rows, so that adding them moves nothing and cannot fail.
  void reserve(std::size_t more, Workers& workers) {
    const std::size_t rows = size_ + more;
    if (slots_for(rows) > slots_.size() || rows * width() > words_.capacity() || rows > kMaxRows ||
        workers.threads() > 1) {
      grow(rows, workers);
    }
  }

  /// A guess at how many more rows the transaction will add. If the hash index has to grow, it may
  /// then skip some sizes.
  void expect(std::size_t more) { expected_ = size_ + more; }
  std::size_t slot_count() const { return slots_.size(); }

  /// `key` has no live row and does not point into this table.
  RowId append(Key key, Word result);

  /// Looks up `count` keys in order, appending a row for each that is absent, and writes every
  /// key's result to `results`. A new row's result comes from `given`, or else is a fresh class.
  /// The outcome is the same on any number of threads.
  void find_or_append(std::span<const Column> keys, std::size_t count, std::optional<Column> given,
                      UnionFind& classes, Word* results, Workers& workers);

  /// Whether it has a usual arity, and would still be in the cache with `more` rows.
  bool stays_small(std::size_t more) const {
    return arity_ >= 1 && arity_ <= kMostUsualArity && slots_for(size_ + more) <= kCachedSlots;
  }

  /// `find_or_append` where the table stays small, which needs no prefetching. In each column whose
  /// bit is set in `followed`, it takes a class's leader in its place.
  void find_or_append_few(std::span<const Column> keys, unsigned followed, std::size_t count,
                          std::optional<Column> given, UnionFind& classes, Word* results);

  /// `find_or_append` with fresh classes, for keys that differ from each other and from those of
  /// all rows. It hashes nothing: the hash index is built anew when it is next needed.
  void append_distinct(std::span<const Column> keys, std::size_t count, UnionFind& classes,
                       Word* results, unsigned threads);

  void kill(RowId id) {
    note_deaths({&id, 1});
    mark_dead(id);
  }

  /// `kill` in two steps, of which the second may run on several threads for distinct rows.
  void note_deaths(std::span<const RowId> ids);
  void mark_dead(RowId id) { words_[std::size_t{id} * width() + arity_] |= kDead; }

  void subsume(RowId id);

  /// Commits the changes so far, stamping the new rows with `epoch`. It cannot fail once prepared.
  void prepare_to_seal() {
    if (ages_.size() == ages_.capacity()) {
      ages_.reserve(2 * ages_.size() + 4);
    }
    if (!marks_.empty()) {
      marked_flaggings_.reserve(marked_flaggings_.size() + flaggings_.size());
    }
  }
  void seal(Epoch epoch);
  void roll_back(Workers& workers);

  /// Marks the sealed state, whose rows then keep their ids. Marks nest.
  void push_mark();
  RowId marked_rows() const { return marks_.empty() ? 0 : marks_.back().size; }

  /// Those since the newest mark, of the rows below it.
  std::span<const Flagging> marked_flaggings() const {
    return std::span(marked_flaggings_).subspan(marks_.back().flaggings);
  }

  /// A mark that is never popped, and that only has the first `rows` keep their ids.
  void fix_rows(RowId rows);

  /// Between transactions: goes back to the newest mark, in time that depends only on the changes.
  void pop_mark(Workers& workers);

  /// Rows that were stamped after `epoch` start here.
  RowId first_after(Epoch epoch) const {
    if (epoch >= newest_epoch()) {
      return sealed_;
    }
    if (epoch < ages_.front().epoch) {
      return 0;
    }
    return ages_.end()[-2].epoch <= epoch
               ? ages_.back().first
               : std::ranges::upper_bound(ages_, epoch, {}, &Age::epoch)->first;
  }
  Epoch newest_epoch() const { return ages_.empty() ? 0 : ages_.back().epoch; }

  std::span<const Age> ages() const { return ages_; }

  /// The sealed rows that were killed or subsumed since the last seal.
  std::span<const Flagging> flaggings() const { return flaggings_; }

  static bool is_worth_compacting(std::size_t rows, std::size_t dead);

  /// Drops a sealed table's dead rows if they are many, but for those below its newest mark.
  /// Renumbers rows and drops indexes.
  bool compact(Workers& workers);
  bool is_worth_compacting() const {
    return is_worth_compacting(size_, dead_ - (marks_.empty() ? 0 : marked_dead_));
  }

  /// Drops the dead rows that are not sealed, if they are many, and returns their number. Sealed
  /// rows stay in place.
  std::size_t compact_pending(Workers& workers);

  /// The cached index on `columns`, which may need extending. Its address is stable until indexes
  /// are dropped. A copy of the table does not get it.
  ColumnIndex& index(std::span<const std::uint32_t> columns);
  void drop_indexes() { indexes_.list.clear(); }

 private:
  template <std::uint32_t kArity>
  friend class BulkInsertion;

  struct Indexes {
    Indexes() = default;
    Indexes(const Indexes& /*other*/) {}
    Indexes(Indexes&&) = default;
    Indexes& operator=(const Indexes& other) {
      if (this != &other) {
        std::ranges::for_each(list, &ColumnIndex::clear);
      }
      return *this;
    }
    Indexes& operator=(Indexes&&) = default;
    ~Indexes() = default;

    std::vector<std::unique_ptr<ColumnIndex>> list;
  };

  struct Mark {
    RowId size;
    std::uint32_t dead;
    std::size_t ages;
    std::size_t flaggings;
    std::uint32_t outer_dead;  // `marked_dead_` before this mark.
  };

  // Set once the slots are ready. One thread may test it while another builds them.
  class Flag {
   public:
    bool get() const { return std::atomic_ref(is_set_).load(std::memory_order_acquire); }
    void set(bool value) { std::atomic_ref(is_set_).store(value, std::memory_order_release); }

   private:
    mutable bool is_set_ = false;
  };

  // For a table that was given rows without hashing them.
  struct DeferredSlots {
    unsigned threads = 1;
    std::mutex mutex;
  };

  // A slot is 0, or has a row's id plus one in the bits of `mask_` and hash bits above those. A
  // dead row keeps its slot until its key is added again or the slots are rebuilt.
  std::uint32_t home(std::uint64_t hash) const { return home_slot(hash, mask_); }
  std::uint32_t tag(std::uint64_t hash) const { return slot_tag(hash, mask_); }

  template <class GetKey>
  static std::uint64_t hash_of(std::uint32_t arity, const GetKey& key) {
    WordHasher hasher;
    for (std::uint32_t i = 0; i < arity; ++i) {
      hasher.add(key(i));
    }
    return hasher.finish();
  }

  template <class GetKey>
  bool has_key(std::uint32_t arity, RowId id, const GetKey& key) const {
    const Word* words = words_.data() + std::size_t{id} * (arity + 1);
    Word difference = 0;
    for (std::uint32_t i = 0; i < arity; ++i) {
      difference |= words[i] ^ key(i);
    }
    return difference == 0;
  }

  struct Place {
    std::uint32_t at;
    RowId row;
  };

  // The slot of the key's row below `end`, live or dead, or else the empty slot where it belongs.
  template <class GetKey>
  Place probe(std::uint32_t arity, std::uint64_t hash, RowId end, const GetKey& key) const {
    const std::uint32_t* const slots = slots_.data();
    const std::uint32_t mask = mask_;
    for (std::uint32_t at = home(hash), own_tag = tag(hash);; at = (at + 1) & mask) {
      const std::uint32_t slot = load_relaxed(slots[at]);
      if (slot == 0) {
        return {at, kNoRow};
      }
      if (const RowId id = (slot ^ own_tag) - 1; id < end && has_key(arity, id, key)) {
        return {at, id};
      }
    }
  }

  template <class GetKey>
  RowId find_below(RowId end, const GetKey& key) const {
    if (!has_slots_.get() && !make_slots()) [[unlikely]] {
      return kNoRow;
    }
    const RowId found = probe(arity_, hash_of(arity_, key), end, key).row;
    return found == kNoRow || is_dead(found) ? kNoRow : found;
  }

  // Returns false if the table is empty, and needs none.
  bool make_slots() const;

  // Half of the slots are kept free, or a third once they have outgrown the cache.
  static std::size_t slots_for(std::size_t rows) {
    return rows <= (std::size_t{1} << 20) ? 2 * rows : rows + rows / 2;
  }

  // Rows of one age, which `pack` reduces to the live ones.
  struct Piece {
    Epoch epoch;
    RowRange rows;
  };

  void grow(std::size_t rows, Workers& workers);
  void rebuild_slots(std::size_t rows, Workers& workers);
  static void cut_into_pieces(Epoch epoch, RowRange rows, std::vector<Piece>& pieces);
  void pack(RowId first, std::span<Piece> pieces, Workers& workers);
  RowId pack_live_rows(RowRange rows);
  static void require_room(std::size_t rows);

  // In table_marks.cpp.
  void remove_slot(RowId id);
  void put_slot(RowId id);

  std::uint32_t arity_;
  std::uint32_t mask_ = 0;
  RowId size_ = 0;
  RowId sealed_ = 0;
  std::uint32_t dead_ = 0;
  std::uint32_t dead_when_sealed_ = 0;
  Buffer<Word> words_;
  std::size_t paged_words_ = 0;  // The pages up to here have been faulted in.
  std::size_t expected_ = 0;
  Buffer<std::uint32_t> slots_;
  Flag has_slots_;
  std::shared_ptr<DeferredSlots> deferred_;
  Buffer<Flagging> flaggings_;
  std::vector<Age> ages_;
  std::vector<Mark> marks_;
  Buffer<Flagging> marked_flaggings_;  // Of the rows that were below the newest mark at the time.
  std::uint32_t marked_dead_ = 0;      // The dead rows below the newest mark.
  Indexes indexes_;
};

}  // namespace roe
