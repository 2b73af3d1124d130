// Finds the interned values that nothing holds any more, and frees them.

#include <new>

#include "egraph/egraph.h"

namespace roe {
namespace {

// Marks values, with their elements and the containers that they are forwarded to. It needs no
// sorts: only an interned value's word has `kPooled` set.
class LiveValues {
 public:
  LiveValues(const Pool& pool, const ContainerForwarding& containers)
      : pool_(pool), containers_(containers), is_live_(pool.index_bound()) {}

  void mark(Key words) {
    visit(words);
    while (!pending_.empty()) {
      const Word container = pending_.back();
      pending_.pop_back();
      visit(pool_[container].key());
      visit(std::array{containers_.successor(container)});
    }
  }

  const std::vector<bool>& marks() const { return is_live_; }

 private:
  void visit(Key words) {
    for (const Word flagged : words) {
      const Word word = flagged & kValueMask;
      if (const Word index = word - kPooled; index < is_live_.size() && !is_live_[index]) {
        is_live_[index] = true;
        if (pool_[word].is_container) {
          pending_.push_back(word);
        }
      }
    }
  }

  const Pool& pool_;
  const ContainerForwarding& containers_;
  std::vector<bool> is_live_;
  std::vector<Word> pending_;
};

}  // namespace

// A collection reads all live values and rows, so the next one waits until as many bytes of new
// values have been made.
std::size_t EGraph::next_collection(std::span<const Key> held) const {
  constexpr std::size_t kLeastBytes = std::size_t{1} << 20;
  std::size_t words =
      size().words + (origins_ ? origins_->words().size() : 0) + recorded_merges().size();
  for (const Key part : held) {
    words += part.size();
  }
  return 2 * values_.pool().bytes() + sizeof(Word) * words + kLeastBytes;
}

void EGraph::collect_values(std::span<const Key> held) {
  const std::uint32_t before = values_.pool().size();
  free_values(scopes_.empty() || scopes_.back().start ? 0 : scopes_.back().values, held);
  collect_at_ = next_collection(held);
  if (values_.pool().size() != before) {
    flag_log_.stop();  // A device's copy has the freed numbers under their old words.
    ++version_;
  }
}

void EGraph::free_values(std::size_t kept, std::span<const Key> held) {
  Pool& pool = values_.pool();
  try {
    if (!committing_) {
      input_rows_.tidy(*this);
    }
    LiveValues live(pool, containers_);
    live.mark(pool.listed().first(kept));
    for (const Word& word : pool.listed().subspan(kept)) {
      live.mark({&word, pool.keeps(word) ? 1U : 0U});
    }
    for (const Table& table : tables_) {
      for (RowId row = committing_ ? table.sealed() : 0; row < table.size(); ++row) {
        live.mark({table.row(row), table.is_dead(row) ? 0 : table.width()});
      }
    }
    for (const std::span<const Value> values : {std::span<const Value>(globals_), {displaced_}}) {
      for (const Value& value : values) {
        live.mark({&value.word, 1});
      }
    }
    live.mark(input_rows_.words());
    live.mark(writes_);
    live.mark(removals_);
    live.mark(origins_ ? origins_->words() : Key());
    live.mark(recorded_merges());
    for (const Key words : held) {
      live.mark(words);
    }
    pool.sweep(live.marks());
    containers_.forget_freed(pool);
    pool.shrink();
  } catch (const std::bad_alloc&) {
    return;  // The pool is whole, only larger than it could be.
  }
}

}  // namespace roe
