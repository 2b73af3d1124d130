// Paar's method: the pair of parts that the most sums have becomes one part, again and again. Here
// the pair takes along every other part that all those sums have, so two long sums take one step.

#include "egraph/laws/sharing.h"

#include <algorithm>
#include <map>
#include <queue>
#include <set>

#include "egraph/laws/grouping.h"

namespace roe {
namespace {

class Sharing {
 public:
  Sharing(const LawWork& work, Closure& closure, FamilyId family, InputRows& rows)
      : work_(work), closure_(closure), grouping_(work, closure), family_(family), rows_(rows) {}

  void add(SumId sum) {
    parts_.emplace_back();
    const Operands listed = closure_.sums().operands(sum);
    for (const auto [id, count] : std::vector(listed.begin(), listed.end())) {
      change(parts_.size() - 1, closure_.operand(id), count);
    }
  }

  void run() {
    for (const auto& [part, holders] : holders_) {
      busiest_.emplace(holders.size(), part);
    }
    while (!busiest_.empty() && busiest_.top().first > 1) {
      const auto [uses, part] = busiest_.top();
      busiest_.pop();
      if (uses != holders_[part].size() || share(part)) {
        busiest_.emplace(holders_[part].size(), part);
      }
    }
    std::ranges::for_each(parts_, [this](const Parts& parts) { total(parts); });
  }

 private:
  using Parts = std::map<SumId, std::int64_t>;

  void change(std::size_t sum, SumId part, std::int64_t by) {
    std::int64_t& count = parts_[sum][part];
    count += by;
    if (count != 0) {
      holders_[part].insert(sum);
    } else {
      parts_[sum].erase(part);
      holders_[part].erase(sum);
    }
  }

  // Returns false if no other part is in two of this one's sums.
  bool share(SumId part) {
    std::map<SumId, std::vector<std::size_t>> together;
    for (const std::size_t sum : holders_[part]) {
      work_.meter.charge(32 * parts_[sum].size());
      for (const auto& entry : parts_[sum]) {
        together[entry.first].push_back(sum);
      }
    }
    together.erase(part);
    const auto partner = std::ranges::max_element(
        together, {}, [](const auto& entry) { return entry.second.size(); });
    if (partner == together.end() || partner->second.size() < 2) {
      return false;
    }
    Parts common = parts_[partner->second.front()];
    for (const std::size_t sum : partner->second) {
      for (auto& [other, count] : common) {
        const auto found = parts_[sum].find(other);
        count = found == parts_[sum].end() ? 0 : std::min(count, found->second);
      }
      std::erase_if(common, [](const auto& entry) { return entry.second == 0; });
    }
    const SumId made = total(common);
    for (const std::size_t sum : partner->second) {
      for (const auto& [other, count] : common) {
        change(sum, other, -count);
      }
      change(sum, made, 1);
    }
    busiest_.emplace(holders_[made].size(), made);
    return true;
  }

  SumId join(SumId left, SumId right) {
    const Sums& sums = closure_.sums();
    work_.meter.charge(64);
    sums.family(family_).fill(key_, sums[left].owner, sums[right].owner);
    rows_.add(sums.family(family_).table, key_);
    return grouping_.join(family_, left, right);
  }

  // Parts that are repeated are doubled together: 2a + 3b is 2(a + b) + b.
  SumId total(const Parts& parts) {
    SumId sum = kNoSum;
    for (std::int64_t bit = Sums::kMostOperands; bit != 0; bit /= 2) {
      sum = sum == kNoSum ? sum : join(sum, sum);
      for (const auto& [part, count] : parts) {
        if ((count & bit) != 0) {
          sum = sum == kNoSum ? part : join(sum, part);
        }
      }
    }
    return sum;
  }

  const LawWork& work_;
  Closure& closure_;
  Grouping grouping_;
  FamilyId family_;
  InputRows& rows_;
  std::vector<Parts> parts_;                        // By sum.
  std::map<SumId, std::set<std::size_t>> holders_;  // By part.
  std::priority_queue<std::pair<std::size_t, SumId>> busiest_;
  std::vector<Word> key_;
};

}  // namespace

void share_parts(const LawWork& work, Closure& closure, FamilyId family,
                 std::span<const SumId> sums, InputRows& rows) {
  Sharing sharing(work, closure, family, rows);
  std::ranges::for_each(sums, [&](SumId sum) { sharing.add(sum); });
  sharing.run();
}

}  // namespace roe
