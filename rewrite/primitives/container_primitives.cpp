// The primitives of Vec, Set, Map, Pair and Maybe.

#include <algorithm>
#include <numeric>

#include "rewrite/primitives/primitive_families.h"

namespace roe {
namespace {

Word pack(const Call& c) { return c.of_items(c.args); }
Word pack_unordered(const Call& c) { return c.of_unordered({c.args.begin(), c.args.end()}); }
Word length(const Call& c) { return c.of_size(c.items(0).size()); }

// Argument 1 as a position. A negative one comes out too large for any container.
std::size_t position(const Call& c) { return static_cast<std::size_t>(c.i64(1)); }
bool in_bounds(const Call& c) { return position(c) < c.items(0).size(); }
Word get(const Call& c) { return in_bounds(c) ? c.items(0)[position(c)] : kNoValue; }

bool vec_contains(const Call& c) { return std::ranges::count(c.items(0), c.args[1]) != 0; }

Word vec_append(const Call& c) {
  std::vector<Word> items;
  for (std::size_t arg = 0; arg < c.args.size(); ++arg) {
    check_value_size(items.size() + c.items(arg).size());
    items.insert(items.end(), c.items(arg).begin(), c.items(arg).end());
  }
  return c.of_items(items);
}

Word vec_range(const Call& c) {
  const auto size = static_cast<std::size_t>(std::max<std::int64_t>(0, c.i64(0)));
  check_value_size(size);
  std::vector<Word> items(size);
  std::iota(items.begin(), items.end(), 0);  // Small i64s are their own words.
  return c.of_items(items);
}

Word vec_union(const Call& c) {
  if (c.items(0).size() != c.items(1).size()) {
    return kNoValue;
  }
  const SortId element = c.values().sort(c.primitive.result).parameters[0];
  for (std::size_t i = 0; i < c.items(0).size(); ++i) {
    c.graph.unite(element, c.items(0)[i], c.items(1)[i]);
  }
  return c.args[0];
}

void add_vec(PrimitiveCatalog& catalog, const Values& values, SortId vec) {
  const SortId element = values.sort(vec).parameters[0];
  catalog.add("vec-of", {element}, vec, pack, Effect::Packs).repeated = 1;
  catalog.add("vec-empty", {}, vec, pack);
  catalog.add("vec-append", {vec}, vec, vec_append).repeated = 1;
  catalog.add("vec-push", {vec, element}, vec, [](const Call& c) {
    return splice(c, c.items(0), c.items(0).size(), 0, {c.args[1]});
  });
  catalog.add("vec-pop", {vec}, vec, [](const Call& c) {
    return c.items(0).empty() ? c.args[0] : c.of_items(c.items(0).first(c.items(0).size() - 1));
  });
  catalog.add("vec-length", {vec}, kI64Sort, length);
  catalog.add("vec-contains", {vec, element}, kUnitSort,
              [](const Call& c) { return unit_if(vec_contains(c)); });
  catalog.add("vec-not-contains", {vec, element}, kUnitSort,
              [](const Call& c) { return unit_if(!vec_contains(c)); });
  catalog.add("vec-get", {vec, kI64Sort}, element, get);
  catalog.add("vec-set", {vec, kI64Sort, element}, vec, [](const Call& c) {
    return in_bounds(c) ? splice(c, c.items(0), position(c), 1, {c.args[2]}) : kNoValue;
  });
  catalog.add("vec-remove", {vec, kI64Sort}, vec, [](const Call& c) {
    return in_bounds(c) ? splice(c, c.items(0), position(c), 1, {}) : kNoValue;
  });
  if (element == kI64Sort) {
    catalog.add("vec-range", {kI64Sort}, vec, vec_range);
  }
  if (values.sort(element).is_class()) {
    catalog.add("vec-union", {vec, vec}, vec, vec_union, Effect::Writes);
  }
}

// Sets have entries of one word, and maps of two.
template <std::size_t kStride>
SortedPlace place(const Call& c) {
  return find_sorted(c.values(), c.args[0], kStride, c.args[1]);
}
template <std::size_t kStride, bool kWanted>
Word contains(const Call& c) {
  return unit_if(place<kStride>(c).found == kWanted);
}
template <std::size_t kStride>
Word remove_key(const Call& c) {
  const SortedPlace at = place<kStride>(c);
  return at.found ? splice(c, c.items(0), at.position, kStride, {}) : c.args[0];
}

template <const auto& kAlgorithm>
Word combine_sets(const Call& c) {
  const Values& values = c.values();
  const SortId element = values.sort(c.primitive.result).parameters[0];
  Buffer<Word> items;
  items.resize(c.items(0).size() + c.items(1).size());
  const auto less = [&](Word a, Word b) { return values.compare(element, a, b) < 0; };
  return c.of_items({items.begin(), kAlgorithm(c.items(0), c.items(1), items.begin(), less).out});
}

// A much smaller set's elements are placed by bisection, and the runs between them are copied.
Word unite_sets(const Call& c) {
  const bool is_first_small = c.items(0).size() < c.items(1).size();
  const Key small = c.items(is_first_small ? 0 : 1);
  Key large = c.items(is_first_small ? 1 : 0);
  if (small.size() * 16 > large.size()) {
    return combine_sets<std::ranges::set_union>(c);
  }
  const SortId element = c.values().sort(c.primitive.result).parameters[0];
  const auto less = [&](Word a, Word b) { return c.values().compare(element, a, b) < 0; };
  Buffer<Word> items;
  items.reserve(small.size() + large.size());
  for (const Word item : small) {
    const auto place = std::ranges::lower_bound(large, item, less);
    items.append({large.begin(), place});
    large = {place, large.end()};
    if (large.empty() || large.front() != item) {
      items.push_back(item);
    }
  }
  items.append(large);
  return c.of_items(items);
}

void add_set(PrimitiveCatalog& catalog, SortId set, SortId element) {
  catalog.add("set-of", {element}, set, pack_unordered).repeated = 1;
  catalog.add("set-empty", {}, set, pack);
  catalog.add("set-insert", {set, element}, set, [](const Call& c) {
    const SortedPlace at = place<1>(c);
    return at.found ? c.args[0] : splice(c, c.items(0), at.position, 0, {c.args[1]});
  });
  catalog.add("set-remove", {set, element}, set, remove_key<1>);
  catalog.add("set-contains", {set, element}, kUnitSort, contains<1, true>);
  catalog.add("set-not-contains", {set, element}, kUnitSort, contains<1, false>);
  catalog.add("set-union", {set, set}, set, unite_sets);
  catalog.add("set-diff", {set, set}, set, combine_sets<std::ranges::set_difference>);
  catalog.add("set-intersect", {set, set}, set, combine_sets<std::ranges::set_intersection>);
  catalog.add("set-get", {set, kI64Sort}, element, get);
  catalog.add("set-length", {set}, kI64Sort, length);
}

void add_map(PrimitiveCatalog& catalog, const Values& values, SortId map) {
  const SortId key = values.sort(map).parameters[0];
  const SortId value = values.sort(map).parameters[1];
  if (key == value && values.sort(key).is_class()) {
    catalog.add("unstable-subst", {kAnySort, map}, kAnySort, substitute, Effect::Writes);
  }
  catalog.add("map-of", {key, value}, map, pack_unordered).repeated = 2;
  catalog.add("map-empty", {}, map, pack);
  catalog.add("map-insert", {map, key, value}, map, [](const Call& c) {
    const SortedPlace at = place<2>(c);
    return splice(c, c.items(0), at.position, at.found ? 2 : 0, {c.args[1], c.args[2]});
  });
  catalog.add("map-get", {map, key}, value, [](const Call& c) {
    const SortedPlace at = place<2>(c);
    return at.found ? c.items(0)[at.position + 1] : kNoValue;
  });
  catalog.add("map-remove", {map, key}, map, remove_key<2>);
  catalog.add("map-contains", {map, key}, kUnitSort, contains<2, true>);
  catalog.add("map-not-contains", {map, key}, kUnitSort, contains<2, false>);
  catalog.add("map-length", {map}, kI64Sort,
              [](const Call& c) { return c.of_size(c.items(0).size() / 2); });
}

void add_pair(PrimitiveCatalog& catalog, SortId pair, SortId first, SortId second) {
  catalog.add("pair", {first, second}, pair, pack, Effect::Packs);
  catalog.add("pair-first", {pair}, first, [](const Call& c) { return c.items(0)[0]; });
  catalog.add("pair-second", {pair}, second, [](const Call& c) { return c.items(0)[1]; });
}

void add_maybe(PrimitiveCatalog& catalog, SortId maybe, SortId element) {
  catalog.add("maybe-none", {}, maybe, pack);
  catalog.add("maybe-some", {element}, maybe, pack);
  catalog.add("maybe-unwrap", {maybe}, element,
              [](const Call& c) { return c.items(0).empty() ? kNoValue : c.items(0)[0]; });
  catalog.add("maybe-unwrap-or", {maybe, element}, element,
              [](const Call& c) { return c.items(0).empty() ? c.args[1] : c.items(0)[0]; });
}

}  // namespace

SortedPlace find_sorted(const Values& values, Word container, std::size_t stride, Word key) {
  const SortId sort = values.sort(values.pool()[container].sort).parameters[0];
  const Key items = values.words(container);
  std::size_t low = 0;
  for (std::size_t high = items.size() / stride; low < high;) {
    const std::size_t middle = std::midpoint(low, high);
    if (values.compare(sort, items[middle * stride], key) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return {low * stride, low * stride < items.size() && items[low * stride] == key};
}

Word splice(const Call& call, Key items, std::size_t position, std::size_t erased,
            std::initializer_list<Word> inserted) {
  std::vector<Word> spliced(items.size() - erased + inserted.size());
  auto out = std::ranges::copy(items.first(position), spliced.begin()).out;
  out = std::ranges::copy(inserted, out).out;
  std::ranges::copy(items.subspan(position + erased), out);
  return call.of_items(spliced);
}

void add_container_primitives(PrimitiveCatalog& catalog, const Values& values, SortId sort) {
  const std::vector<SortId>& parts = values.sort(sort).parameters;
  switch (values.sort(sort).kind) {
    case SortKind::Vec:
      add_vec(catalog, values, sort);
      break;
    case SortKind::Set:
      add_set(catalog, sort, parts[0]);
      break;
    case SortKind::Map:
      add_map(catalog, values, sort);
      break;
    case SortKind::MultiSet:
      add_multiset_primitives(catalog, values, sort);
      break;
    case SortKind::Pair:
      add_pair(catalog, sort, parts[0], parts[1]);
      break;
    case SortKind::Maybe:
      add_maybe(catalog, sort, parts[0]);
      break;
    default:
      break;
  }
}

}  // namespace roe
