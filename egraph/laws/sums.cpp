#include "egraph/laws/sums.h"

#include <algorithm>

namespace roe {
namespace {

std::vector<Word> family_key(TableId table, const Law& law, Key key) {
  std::vector<Word> words(key.begin(), key.end());
  words[law.first] = words[law.second] = 0;
  words.push_back(index_of(table));
  return words;
}

std::array<Word, 3> hash_key(FamilyId family, std::uint64_t hash) {
  return {family, static_cast<Word>(hash), static_cast<Word>(hash >> 32)};
}

}  // namespace

void normalize(std::vector<Summand>& multiset) {
  std::ranges::sort(multiset, {}, &Summand::id);
  for (std::size_t i = 1; i < multiset.size(); ++i) {
    if (multiset[i].id == multiset[i - 1].id) {
      multiset[i].count += std::exchange(multiset[i - 1].count, 0);
    }
  }
  std::erase_if(multiset, [](const Summand& operand) { return operand.count == 0; });
}

std::uint64_t Sums::hash_of(Operands operands) {
  std::uint64_t hash = 0;
  for (const auto [id, count] : operands) {
    hash += hash_of(id) * static_cast<std::uint64_t>(count);
  }
  return hash;
}

FamilyId Sums::find_family(TableId table, const Law& law, Key key) const {
  bool is_last = last_family_ != kNoFamily && families_[last_family_].table == table;
  for (std::size_t i = 0; is_last && i < key.size(); ++i) {
    is_last = law.is_operand(i) || key[i] == families_[last_family_].key[i];
  }
  if (is_last) {
    return last_family_;
  }
  const auto found = family_ids_.find(family_key(table, law, key));
  return found == family_ids_.end() ? kNoFamily : found->second;
}

FamilyId Sums::family_of(TableId table, const Law& law, Key key) {
  last_family_ = find_family(table, law, key);
  if (last_family_ == kNoFamily) {
    const std::vector<Word> words = family_key(table, law, key);
    families_.push_back({table, law, {words.begin(), words.end() - 1}});
    last_family_ = family_ids_[words] = to_u32(families_.size() - 1);
  }
  return last_family_;
}

SumId Sums::add_operand(Word id) {
  sums_.push_back({.hash = hash_of(id), .owner = id, .newest = id});
  return to_u32(sums_.size() - 1);
}

SumId Sums::add(FamilyId family, SumId left, SumId right, Word owner) {
  const SumId id = to_u32(sums_.size());
  sums_.push_back({.hash = sums_[left].hash + sums_[right].hash,
                   .size = sums_[left].size + sums_[right].size,
                   .owner = owner,
                   .family = family,
                   .left = left,
                   .right = right,
                   .newest = std::max(sums_[left].newest, sums_[right].newest),
                   .next_user = {sums_[left].first_user, sums_[right].first_user}});
  sums_[left].first_user = sums_[right].first_user = id;
  return id;
}

SumId Sums::find(FamilyId family, std::uint64_t hash) const {
  const RowId row = by_hash_.find(hash_key(family, hash));
  return row == kNoRow ? kNoSum : by_hash_.result(row);
}

void Sums::enter(SumId id) { by_hash_.append(hash_key(sums_[id].family, sums_[id].hash), id); }

SumId Sums::first_equal(SumId id) const {
  while (sums_[id].same_as != kNoSum) {
    id = sums_[id].same_as;
  }
  return id;
}

// The largest sum is opened first. All its uses have been counted by then, so it is opened once,
// and not at all if they cancel.
void Sums::expand(std::span<const Multiple> sums) const {
  expanded_.clear();
  const auto reach = [this](SumId id, std::int64_t count) {
    if (sums_[id].is_operand()) {
      expanded_.push_back({sums_[id].owner, count});
    } else {
      open_.emplace_back(std::uint64_t{sums_[id].size} << 32 | first_equal(id), count);
      std::ranges::push_heap(open_);
    }
  };
  open_.clear();
  for (const auto [id, count] : sums) {
    reach(id, count);
  }
  while (!open_.empty()) {
    const std::uint64_t largest = open_.front().first;
    std::int64_t count = 0;
    for (; !open_.empty() && open_.front().first == largest; open_.pop_back()) {
      count += open_.front().second;
      std::ranges::pop_heap(open_);
    }
    if (count != 0) {
      reach(sums_[static_cast<SumId>(largest)].left, count);
      reach(sums_[static_cast<SumId>(largest)].right, count);
    }
  }
  normalize(expanded_);
}

bool Sums::cancel(std::span<const Multiple> sums) const {
  expand(sums);
  return expanded_.empty();
}

Operands Sums::operands(SumId id) {
  // Listing every prefix of a long sum would take quadratic space.
  if (listed_.size() > 16 * sums_.size() + 65536) {
    forget_listings();
  }
  listings_.resize(sums_.size(), {});
  Listing& listing = listings_[id];
  if (listing.version != listings_version_) {
    expand(std::array{Multiple{id}});
    listed_.append(expanded_);
    listing = {listings_version_, to_u32(expanded_.size()), listed_.size() - expanded_.size()};
  }
  return {listed_.data() + listing.first, listing.count};
}

void Sums::forget_listings() {
  listed_.clear();
  ++listings_version_;
}

void Sums::outdate_users(SumId id) {
  for_each_user(id, [this](SumId user) {
    outdated_.emplace_back(sums_[user].size, user);
    std::ranges::push_heap(outdated_, std::greater());
  });
}

void Sums::rename(SumId operand, Word id) {
  sums_[operand].owner = sums_[operand].newest = id;
  sums_[operand].hash = hash_of(id);
  forget_listings();
  outdate_users(operand);
}

SumId Sums::next_rehashed() {
  if (outdated_.empty()) {
    return kNoSum;
  }
  const SumId id = outdated_.front().second;
  for (; !outdated_.empty() && outdated_.front().second == id; outdated_.pop_back()) {
    std::ranges::pop_heap(outdated_, std::greater());
  }
  Sum& sum = sums_[id];
  sum.hash = sums_[sum.left].hash + sums_[sum.right].hash;
  sum.newest = std::max(sums_[sum.left].newest, sums_[sum.right].newest);
  outdate_users(id);
  return id;
}

void Sums::begin_walk() {
  if (++walks_ == 0) {
    walked_at_.clear();
    walks_ = 1;
  }
  walked_at_.resize(sums_.size(), 0);
}

void Sums::push_mark() {
  marks_.push_back({families_.size(), outdated_});
  sums_.push_mark();
  by_hash_.seal(0);
  by_hash_.push_mark();
}

void Sums::pop_mark(Workers& workers) {
  for (; families_.size() > marks_.back().families; families_.pop_back()) {
    family_ids_.erase(
        family_key(families_.back().table, families_.back().law, families_.back().key));
  }
  last_family_ = kNoFamily;
  outdated_ = std::move(marks_.back().outdated);
  marks_.pop_back();
  sums_.pop_mark();
  forget_listings();
  by_hash_.pop_mark(workers);
}

}  // namespace roe
