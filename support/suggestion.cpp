#include "support/suggestion.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace roe {
namespace {

constexpr std::size_t kLongestCompared = 80;

bool alike(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

// Insertions, deletions, changes and swaps of neighbours count one each. Case is ignored.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> current(b.size() + 1);
  std::iota(current.begin(), current.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(current);
    current[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1,
                             previous[j - 1] + (alike(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1])) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
  }
  return current.back();
}

}  // namespace

// It is asked of many pairs, so it does not fill a table of distances.
bool is_one_slip(std::string_view a, std::string_view b) {
  for (; !a.empty() && !b.empty() && alike(a.front(), b.front()); b.remove_prefix(1)) {
    a.remove_prefix(1);
  }
  for (; !a.empty() && !b.empty() && alike(a.back(), b.back()); b.remove_suffix(1)) {
    a.remove_suffix(1);
  }
  return std::max(a.size(), b.size()) <= 1 ||
         (a.size() == 2 && b.size() == 2 && alike(a[0], b[1]) && alike(a[1], b[0]));
}

std::string suggestion(std::string_view typed, std::span<const std::string_view> names) {
  std::pair<std::size_t, std::string_view> best = {(typed.size() + 1) / 3 + 1, ""};
  for (const std::string_view name : names) {
    if (std::max(name.size(), typed.size()) <= kLongestCompared) {
      const bool lacks_dollar = name.starts_with('$') && name.substr(1) == typed;
      best = std::min(best, {lacks_dollar ? 0 : edit_distance(typed, name), name});
    }
  }
  return best.second.empty() ? "" : fmt::format("; did you mean `{}`?", best.second);
}

}  // namespace roe
