#include "lang/check/overloads.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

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

void check_new_overload(const PrimitiveCatalog& catalog, Symbol name, const Overload& added) {
  const std::span<const Overload> overloads = catalog.overloads(name.text);
  const auto is_built_in = [](const Overload& overload) {
    return !overload.primitive.native && !overload.primitive.definition;
  };
  if (name.text == "unstable-fn" || name.text == "unstable-fresh!" ||
      std::ranges::any_of(overloads, is_built_in)) {
    name.fail(fmt::format("`{}` is already the name of a primitive of the language",
                          abbreviate(name.text)));
  }
  for (const Overload& other : overloads) {
    const std::size_t longest =
        std::max(other.primitive.parameters.size(), added.primitive.parameters.size());
    for (std::size_t count = 0; count <= longest; ++count) {
      if (other.accepts(count) && added.accepts(count) &&
          std::ranges::all_of(std::views::iota(std::size_t{0}, count), [&](std::size_t i) {
            return other.parameter(i) == added.parameter(i);
          })) {
        name.fail(fmt::format("`{}` is already the name of a primitive that takes these sorts",
                              abbreviate(name.text)));
      }
    }
  }
}

}  // namespace roe
