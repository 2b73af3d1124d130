#include "egraph/large_classes.h"

namespace roe {

std::size_t LargeClasses::rows_of(Word id) const {
  const auto found = rows_.find(id);
  return found == rows_.end() ? 0 : found->second;
}

void LargeClasses::reverse_unions(UnionFind& classes, std::span<Displaced> latest) {
  if (!may_lead_ || rows_.empty() || latest.size() > kMostDisplaced) {
    return;
  }
  for (Displaced& displaced : latest) {
    if (const std::size_t rows = rows_of(displaced.word); rows >= kLeastRows) {
      const Word leader = classes.leader(displaced.word);
      if (std::pair(rows, leader) > std::pair(rows_of(leader), displaced.word)) {
        passed_over_.push_back({displaced.sort, leader});
        classes.restore(displaced.word);
        classes.displace(leader, displaced.word);
        displaced.word = leader;
      }
    }
  }
}

}  // namespace roe
