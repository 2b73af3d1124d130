#include "lang/checkpoint/cells.h"

#include "egraph/values/big_numbers.h"
#include "support/gmp_room.h"

namespace roe {
namespace {

constexpr int kBigNumberBase = 16;

}  // namespace

void CellWriter::write(std::span<Word> words) {
  for (Word& word : words) {
    if ((word & kPooled) != 0 && word != kGone) {
      list_new(word & kValueMask);
      word = (word & ~kValueMask) | number_of(word & kValueMask);
    }
  }
  out_.number(new_.size());
  for (const Word word : std::exchange(new_, {})) {
    write_value(word);
  }
  out_.items(words);
}

// The word may have been freed, and then used again.
Word CellWriter::if_still_held(Value value) const {
  const auto [sort, word] = value;
  const Pool& pool = values_.pool();
  const bool is_held =
      word < kPooled || (word - kPooled < numbers_.size() && pool[word].sort == sort &&
                         (number_of(word) != 0 || (pool.keeps(word) && !pool[word].is_container)));
  return is_held ? word : kGone;
}

// A container comes after its elements.
void CellWriter::list_new(Word word) {
  const auto is_new = [this](Word part) { return part >= kPooled && number_of(part) == 0; };
  if (!is_new(word)) {
    return;
  }
  for (std::vector<Word> pending = {word}; !pending.empty();) {
    const Word next = pending.back();
    const std::size_t before = pending.size();
    if (is_new(next) && values_.pool()[next].is_container) {
      std::ranges::copy_if(values_.words(next), std::back_inserter(pending), is_new);
    }
    if (pending.size() == before) {
      pending.pop_back();
      if (is_new(next)) {
        numbers_[next - kPooled] = next_number_++;
        new_.push_back(next);
      }
    }
  }
}

void CellWriter::write_value(Word word) {
  const SortId sort = values_.pool()[word].sort;
  out_.plain(sort);
  if (sort == kI64Sort || sort == kF64Sort) {
    out_.plain(values_.bits(word));
  } else if (sort == kStringSort) {
    out_.list(values_.to_string(word));
  } else if (sort == kBigIntSort) {
    out_.list(mpz_class(BigIntView(values_, word).get()).get_str(kBigNumberBase));
  } else if (sort == kBigRatSort || sort == kRationalSort) {
    out_.list(mpq_class(BigRatView(values_, word).get()).get_str(kBigNumberBase));
  } else {
    out_.number(values_.words(word).size());
    for (const Word element : values_.words(word)) {
      out_.plain(number_of(element));
    }
  }
}

CellReader::CellReader(Values& values, const Scope& scope, Key leaders, ByteReader& in)
    : values_(values), scope_(scope), in_(in) {
  class_sorts_.resize(leaders.size());
  for (Word id = 0; id < leaders.size(); ++id) {
    class_sorts_[id] = leaders[id] == id ? kUnused : kDisplaced;
  }
}

Word* CellReader::read_words(std::size_t count, Buffer<Word>& words) {
  for (std::uint32_t left = in_.number(); left != 0; --left) {
    const SortId sort{in_.number_below(values_.sort_count(), "a sort")};
    numbered_.push_back({sort, read_value(sort)});
  }
  const std::string_view bytes = in_.take(count * sizeof(Word));
  Word* const cells = words.extend(count);
  bytes.copy(reinterpret_cast<char*>(cells), bytes.size());
  return cells;
}

void CellReader::read_dead(std::span<const SortId> sorts, std::size_t count, Buffer<Word>& words) {
  Word* const cells = read_words(count * sorts.size(), words);
  for (std::size_t at = 0; at < count * sorts.size(); ++at) {
    if (const SortId sort = sorts[at % sorts.size()]; values_.sort(sort).is_class()) {
      require_well_formed(cells[at] < class_sorts_.size(), "it names an unknown class");
    } else if (cells[at] != kGone) {
      cells[at] = translate_other(sort, cells[at]);
    }
  }
}

void CellReader::read(std::span<const SortId> sorts, std::size_t count, Buffer<Word>& words,
                      Word flags) {
  Word* const cells = read_words(count * sorts.size(), words);
  for (std::size_t column = 0; column < sorts.size(); ++column) {
    const SortId sort = sorts[column];
    const Word kept = column + 1 == sorts.size() ? flags : 0;
    for (std::size_t at = column; at < count * sorts.size(); at += sorts.size()) {
      cells[at] = translate(sort, cells[at] & ~kept) | (cells[at] & kept);
    }
  }
}

Word CellReader::translate(SortId sort, Word word) {
  if (!values_.sort(sort).is_class()) {
    return translate_other(sort, word);
  }
  require_well_formed(word < class_sorts_.size() &&
                          (class_sorts_[word] == index_of(sort) || class_sorts_[word] == kUnused),
                      "it names a class that is unknown, not canonical or of another sort");
  class_sorts_[word] = index_of(sort);
  return renamed(word);
}

Word CellReader::translate_other(SortId sort, Word word) const {
  const bool is_of_sort =
      word < kPooled ? sort == kI64Sort || (sort == kBoolSort && word <= 1) ||
                           (sort == kUnitSort && word == kUnit)
                     : word - kPooled < numbered_.size() && numbered_[word - kPooled].sort == sort;
  require_well_formed(is_of_sort, "it holds a value that is not of its sort");
  return word < kPooled ? word : numbered_[word - kPooled].word;
}

Word CellReader::read_value(SortId sort) {
  if (sort == kI64Sort) {
    return values_.from_i64(in_.plain<std::int64_t>());
  }
  if (sort == kF64Sort) {
    return values_.from_f64(in_.plain<double>());
  }
  if (sort == kStringSort) {
    return values_.from_string(in_.take(in_.number()));
  }
  if (sort == kBigIntSort || sort == kBigRatSort || sort == kRationalSort) {
    return read_big_number(sort);
  }
  require_well_formed(values_.sort(sort).is_container(), "it holds a value of a sort with none");
  return read_container(sort);
}

Word CellReader::read_big_number(SortId sort) {
  const std::string text = in_.text();
  require_room_for_gmp(std::min(text.size(), kMaxBigIntBits) / 2);
  mpq_class number;
  require_well_formed(text.size() <= kMaxBigIntBits && number.set_str(text, kBigNumberBase) == 0 &&
                          (sort == kBigIntSort ? number.get_den() == 1 : number.get_den() != 0),
                      "it holds a big number that cannot be read");
  number.canonicalize();
  const Word word = sort == kBigIntSort ? intern_big_int(values_, number.get_num_mpz_t())
                                        : intern_fraction(values_, sort, number.get_mpq_t());
  require_well_formed(word != kNoValue, "it holds a Rational that is too large");
  return word;
}

Word CellReader::read_container(SortId sort) {
  std::vector<Word> items = in_.list<Word>();
  const SortKind kind = values_.sort(sort).kind;
  require_well_formed(
      has_container_length(kind, items, values_.callee_count(),
                           [this](Word callee) { return values_.callee(callee).bound.size(); }),
      "it holds a container of the wrong length");
  if (kind == SortKind::Function) {
    const Callee& callee = values_.callee(items[0]);
    const auto found = scope_.callees.find({callee.name, sort, callee.bound});
    require_well_formed(found != scope_.callees.end() && found->second == items[0],
                        "it holds a function value of another sort");
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i] = translate(values_.element_sort(sort, items, i), items[i]);
    require_well_formed(kind != SortKind::MultiSet || i % 2 == 0 || values_.to_i64(items[i]) > 0,
                        "it holds a multiset with a count below 1");
  }
  return values_.make_container(sort, items);
}

}  // namespace roe
