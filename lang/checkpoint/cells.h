#pragma once

// Words in a checkpoint. An interned value is written when it is first needed, and gets the next
// number. So only live values are kept, and the file does not depend on where the pool put them.

#include <span>
#include <unordered_map>
#include <vector>

#include "lang/check/scope.h"
#include "support/framed_file.h"

namespace roe {

/// Stands in a dead row for a value that nothing else holds. No value has this word.
inline constexpr Word kGone = kValueMask;

class CellWriter {
 public:
  CellWriter(const Values& values, ByteWriter& out)
      : values_(values), out_(out), numbers_(Buffer<Word>::zeroed(values.pool().index_bound())) {}

  /// Writes the values that are new, and then the canonical words, which it changes to the file's.
  /// They keep their flags.
  void write(std::span<Word> words);

  /// A dead row's word if it is not interned, has been written or is a literal, or else `kGone`.
  Word if_still_held(Value value) const;

 private:
  Word number_of(Word word) const { return word < kPooled ? word : numbers_[word - kPooled]; }
  void list_new(Word word);
  void write_value(Word word);

  const Values& values_;
  ByteWriter& out_;
  Buffer<Word> numbers_;  // By index in the pool; 0 until it is listed.
  Word next_number_ = kPooled;
  std::vector<Word> new_;
};

/// Refuses any word that is not a canonical one of its sort.
class CellReader {
 public:
  /// `leaders` has the leader of each class id.
  CellReader(Values& values, const Scope& scope, Key leaders, ByteReader& in);

  /// Appends `count` groups of words with these sorts, from one call of `CellWriter::write`. The
  /// last of each group may have `flags`.
  void read(std::span<const SortId> sorts, std::size_t count, Buffer<Word>& words, Word flags = 0);

  /// The same for dead rows, which may hold any class, and `kGone`.
  void read_dead(std::span<const SortId> sorts, std::size_t count, Buffer<Word>& words);

  /// The graph's word for one of the file's.
  Word translate(SortId sort, Word word);

  /// Gives the class that the file calls `leader` another id in the graph.
  void rename(Word leader, Word id) { renamed_[leader] = id; }
  Word renamed(Word leader) const {
    const auto found = renamed_.empty() ? renamed_.end() : renamed_.find(leader);
    return found == renamed_.end() ? leader : found->second;
  }

 private:
  static constexpr std::uint32_t kUnused = 0;  // It is Unit's id, and so that of no class sort.
  static constexpr std::uint32_t kDisplaced = ~0U;

  Word* read_words(std::size_t count, Buffer<Word>& words);
  Word translate_other(SortId sort, Word word) const;
  Word read_value(SortId sort);
  Word read_big_number(SortId sort);
  Word read_container(SortId sort);

  Values& values_;
  const Scope& scope_;
  ByteReader& in_;
  Buffer<std::uint32_t> class_sorts_;  // By class id.
  std::unordered_map<Word, Word> renamed_;
  std::vector<Value> numbered_;
};

}  // namespace roe
