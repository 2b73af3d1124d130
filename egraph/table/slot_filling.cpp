// Table::rebuild_slots, which makes a table's hash index anew.
//
// In a large index nearly every insertion would miss the cache. So the rows are first partitioned
// by region of the index, and each region is then filled inside the cache. The waiting rows are
// stored in their region's own slots, so this takes almost no extra memory.

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <new>

#include "egraph/table/arity.h"
#include "egraph/table/slot_window.h"
#include "egraph/table/table.h"

namespace roe {
namespace {

// Spares a small table its first four rehashes.
constexpr std::size_t kLeastSlots = 256;

constexpr std::size_t kRegionSlots = std::size_t{1} << 16;
constexpr std::uint32_t kNoTag = 1;

struct Entry {
  std::uint32_t home;
  std::uint32_t slot;
};

Entry entry_of(Key key, RowId row, std::uint32_t mask) {
  const std::uint64_t hash = hash_words(key);
  return {home_slot(hash, mask), slot_tag(hash, mask) | (row + 1)};
}

void put(std::span<std::uint32_t> slots, Entry entry) {
  std::size_t at = entry.home;
  at = (at + (slots[at] != 0 ? 1 : 0)) & (slots.size() - 1);  // Spares most mispredictions.
  while (slots[at] != 0) {
    at = (at + 1) & (slots.size() - 1);
  }
  slots[at] = entry.slot;
}

void fill_directly(const Table& table, std::span<std::uint32_t> slots) {
  std::ranges::fill(slots, 0);
  std::array<Entry, 64> entries;
  const std::uint32_t mask = to_u32(slots.size() - 1);
  with_arity(table.arity(), [&, size = table.size()](auto arity) {
    const Word* words = table.row(0);
    for (RowId row = 0; row < size;) {
      std::size_t count = 0;
      for (const RowId end = std::min(size, row + to_u32(entries.size())); row < end;
           ++row, words += arity + 1) {
        entries[count] = entry_of({words, arity}, row, mask);
        __builtin_prefetch(&slots[entries[count].home], 1);
        count += words[arity] < kDead ? 1U : 0U;
      }
      for (const Entry entry : std::span(entries).first(count)) {
        put(slots, entry);
      }
    }
  });
}

class RegionFilling {
 public:
  RegionFilling(const Table& table, std::span<std::uint32_t> slots, Workers& workers)
      : table_(table),
        slots_(slots),
        workers_(workers),
        regions_(slots.size() / kRegionSlots),
        dealers_(std::min<std::size_t>(workers.threads(), kMostDealers)),
        lane_bundles_(kRegionSlots * sizeof(Word) / sizeof(Bundle) / dealers_.size()) {}

  void run() {
    workers_.parallel_for(dealers_.size(), [this](std::size_t dealer) {
      with_arity(table_.arity(), [&](auto arity) { deal(dealer, arity); });
    });
    std::atomic<std::size_t> next = 0;
    workers_.parallel_for(dealers_.size(), [&](std::size_t task) {
      Buffer<std::uint32_t> filled;
      filled.resize(kRegionSlots);
      for (std::size_t region = next++; region < regions_; region = next++) {
        fill(region, filled, dealers_[task].put_off);
      }
    });
    for (const Dealer& dealer : dealers_) {
      for (const Entry entry : dealer.put_off) {
        put(slots_, entry);
      }
    }
  }

 private:
  static constexpr std::size_t kMostDealers = 32;
  static constexpr std::size_t kBundleRows = 32;

  // Rows that wait for one region, in six bytes each. So a region can hold two waiting rows for
  // every three of its slots.
  struct Bundle {
    std::array<std::uint32_t, kBundleRows> slots;
    std::array<std::uint16_t, kBundleRows> offsets;
  };

  // One task's state. It partitions a range of the rows, and owns a "lane" of each region.
  struct Dealer {
    std::vector<Bundle> open;           // By region.
    std::vector<std::uint32_t> counts;  // By region: the rows in the lane and the open bundle.
    std::vector<Entry> put_off;         // Rows that found their lane or their region full.
  };

  char* bundle_at(std::size_t region, std::size_t dealer, std::size_t bundle) const {
    return reinterpret_cast<char*>(&slots_[region * kRegionSlots]) +
           (dealer * lane_bundles_ + bundle) * sizeof(Bundle);
  }

  template <class Arity>
  void deal(std::size_t number, Arity arity) {
    Dealer& dealer = dealers_[number];
    dealer.open.resize(regions_);
    dealer.counts.resize(regions_);
    const std::uint32_t mask = to_u32(slots_.size() - 1);
    const Word* const rows = table_.row(0);
    const RowId end = to_u32(table_.size() * (number + 1) / dealers_.size());
    for (RowId row = to_u32(table_.size() * number / dealers_.size()); row < end; ++row) {
      __builtin_prefetch(rows + std::size_t{std::min(row + 128, end)} * (arity + 1));
      const Word* const words = rows + std::size_t{row} * (arity + 1);
      if (words[arity] >= kDead) {
        continue;
      }
      const Entry entry = entry_of({words, arity}, row, mask);
      const std::size_t region = entry.home / kRegionSlots;
      const std::size_t count = dealer.counts[region];
      if (count == lane_bundles_ * kBundleRows) [[unlikely]] {
        dealer.put_off.push_back(entry);
        continue;
      }
      Bundle& bundle = dealer.open[region];
      bundle.slots[count % kBundleRows] = entry.slot;
      bundle.offsets[count % kBundleRows] = static_cast<std::uint16_t>(entry.home);
      if (++dealer.counts[region] % kBundleRows == 0) {
        std::memcpy(bundle_at(region, number, count / kBundleRows), &bundle, sizeof(Bundle));
      }
    }
  }

  void fill(std::size_t region, std::span<std::uint32_t> filled, std::vector<Entry>& put_off) {
    std::ranges::fill(filled, 0);
    const auto take = [&](const Bundle& bundle, std::size_t rows) {
      for (std::size_t i = 0; i < rows; ++i) {
        std::size_t at = bundle.offsets[i];
        if (at + kWindowSlots < kRegionSlots) {
          at = skip_slots(filled.data(), bundle.offsets[i], kNoTag, kRegionSlots - 1);
        }
        while (at != kRegionSlots && filled[at] != 0) {
          ++at;
        }
        if (at != kRegionSlots) {
          filled[at] = bundle.slots[i];
        } else {
          put_off.push_back({to_u32(region * kRegionSlots + bundle.offsets[i]), bundle.slots[i]});
        }
      }
    };
    for (std::size_t dealer = 0; dealer < dealers_.size(); ++dealer) {
      const std::size_t count = dealers_[dealer].counts[region];
      for (std::size_t number = 0; number < count / kBundleRows; ++number) {
        Bundle bundle;
        std::memcpy(&bundle, bundle_at(region, dealer, number), sizeof(Bundle));
        take(bundle, kBundleRows);
      }
      take(dealers_[dealer].open[region], count % kBundleRows);
    }
    std::ranges::copy(filled, &slots_[region * kRegionSlots]);
  }

  const Table& table_;
  std::span<std::uint32_t> slots_;
  Workers& workers_;
  std::size_t regions_;
  std::vector<Dealer> dealers_;
  std::size_t lane_bundles_;
};

}  // namespace

// With no more slots than before it cannot fail, which `roll_back` relies on.
void Table::rebuild_slots(std::size_t rows, Workers& workers) {
  const std::size_t capacity = std::bit_ceil(std::max(kLeastSlots, slots_for(rows)));
  if (capacity > slots_.capacity() && capacity < kRegionSlots * 8) {
    Buffer<std::uint32_t> larger;  // Growing would copy the slots. Large ones keep their pages.
    larger.resize(capacity);
    slots_.swap(larger);
  }
  slots_.resize(capacity);
  mask_ = to_u32(slots_.size() - 1);
  bool is_filled = false;
  try {
    if (slots_.size() >= (workers.threads() > 1 ? 4 : 64) * kRegionSlots) {
      slots_.take_pages(0, slots_.size(), workers);
      RegionFilling(*this, slots_, workers).run();
      is_filled = true;
    }
  } catch (const std::bad_alloc&) {
    is_filled = false;  // The direct way allocates nothing.
  }
  if (!is_filled) {
    fill_directly(*this, slots_);
  }
  has_slots_.set(true);
}

}  // namespace roe
