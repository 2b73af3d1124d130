#include "lang/check/overloads.h"

#include <algorithm>

namespace roe {

bool may_fit(const Overload& overload, CallSorts call) {
  if (!overload.accepts(call.size() - 1)) {
    return false;
  }
  for (std::size_t i = 0; i < call.size(); ++i) {
    const SortId declared = call[i] == kAnySort ? kAnySort : declared_sort(overload, call, i);
    if (declared != kAnySort && declared != call[i]) {
      return false;
    }
  }
  return true;
}

std::optional<Primitive> resolve(const Overload& overload, CallSorts call) {
  if (!may_fit(overload, call)) {
    return std::nullopt;
  }
  std::vector<SortId> sorts(call.size());
  SortId generic = kAnySort;
  for (std::size_t i = 0; i < call.size(); ++i) {
    sorts[i] = declared_sort(overload, call, i);
    if (sorts[i] == kAnySort && call[i] != kAnySort) {
      if (generic != kAnySort && generic != call[i]) {
        return std::nullopt;
      }
      generic = call[i];
    }
  }
  std::ranges::replace(sorts, kAnySort, generic);
  if (std::ranges::count(sorts, kAnySort) != 0) {
    return std::nullopt;
  }
  const SortId result = sorts.back();
  sorts.pop_back();
  return overload.at(std::move(sorts), result);
}

}  // namespace roe
