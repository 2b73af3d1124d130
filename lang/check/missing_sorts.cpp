#include "lang/check/missing_sorts.h"

#include <fmt/core.h>

#include "rewrite/primitives/primitive_catalog.h"

namespace roe {

// Declares one sort after another in a catalog of its own, until the name appears there.
std::string missing_sort_hint(std::string_view name) {
  Values values;
  PrimitiveCatalog catalog;
  std::string hint;
  const auto declare = [&](SortKind kind, std::vector<SortId> parts, std::string_view written) {
    const SortId sort = values.add_sort({"", kind, std::move(parts)});
    catalog.add_sort(values, sort);
    if (hint.empty() && !catalog.overloads(name).empty()) {
      hint = fmt::format("; it needs a sort to work on, declared as (sort NAME {})", written);
    }
    return sort;
  };
  using enum SortKind;
  const SortId text = kStringSort;
  const SortId term = values.add_sort({""});
  declare(Vec, {text}, "(Vec ...)");
  declare(Vec, {kI64Sort}, "(Vec i64)");
  declare(Vec, {term}, "(Vec DATATYPE)");
  declare(Set, {text}, "(Set ...)");
  declare(Map, {text, text}, "(Map ...)");
  declare(Map, {term, term}, "(Map DATATYPE DATATYPE)");
  declare(Maybe, {text}, "(Maybe ...)");
  declare(Pair, {text, text}, "(Pair ...)");
  const SortId bag = declare(MultiSet, {text}, "(MultiSet ...)");
  declare(MultiSet, {term}, "(MultiSet DATATYPE)");
  declare(MultiSet, {bag}, "(MultiSet MULTISET)");
  declare(Function, {kI64Sort}, "(UnstableFn ...)");
  declare(Function, {text}, "(UnstableFn () ELEMENT)");
  declare(Function, {text, text}, "(UnstableFn (ELEMENT) ELEMENT)");
  declare(Function, {text, kUnitSort}, "(UnstableFn (ELEMENT) Unit)");
  declare(Function, {text, bag}, "(UnstableFn (ELEMENT) MULTISET)");
  declare(Function, {text, text, text}, "(UnstableFn (ELEMENT ELEMENT) ELEMENT)");
  declare(Function, {bag, text, kI64Sort}, "(UnstableFn (MULTISET ELEMENT) i64)");
  declare(Function, {text, text, text, text}, "(UnstableFn (TOTAL KEY VALUE) TOTAL)");
  return hint;
}

}  // namespace roe
