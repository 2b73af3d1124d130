// Function values, and the primitives that apply them.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "egraph/values/value_text.h"
#include "rewrite/primitives/multiset.h"
#include "rewrite/primitives/primitive_families.h"
#include "roe/egraph/error.h"

namespace roe {
namespace {

constexpr std::size_t kWorkOfALookup = 16;

const FunctionTarget& target_of(const Values& values, Word function) {
  return static_cast<const FunctionTarget&>(values.callee(values.words(function)[0]));
}

std::vector<Word> all_arguments(const Values& values, Word function, Key arguments) {
  const Key bound = values.words(function).subspan(1);
  std::vector<Word> all(bound.begin(), bound.end());
  all.insert(all.end(), arguments.begin(), arguments.end());
  return all;
}

Word apply_to(const Call& c, Word element) { return c.apply(c.args[0], {&element, 1}); }

Word map_vec(const Call& c) {
  std::vector<Word> items;
  for (const Word element : c.items(1)) {
    if (const Word mapped = apply_to(c, element); mapped != kNoValue) {
      items.push_back(mapped);
    }
  }
  return c.of_items(items);
}

Word map_multiset(const Call& c) {
  std::vector<MultiSetEntry> all;
  for (const auto& [element, count] : multiset_entries(c.values(), c.args[1])) {
    if (const Word mapped = apply_to(c, element); mapped != kNoValue) {
      all.push_back({mapped, count});
    }
  }
  return multiset_of(c, all);
}

template <bool kWanted>
Word filter(const Call& c) {
  std::vector<MultiSetEntry> all = multiset_entries(c.values(), c.args[1]);
  std::erase_if(all, [&](const MultiSetEntry& entry) {
    return (apply_to(c, entry.element) != kNoValue) != kWanted;
  });
  return multiset_of(c, all);
}

Word flat_map(const Call& c) {
  std::vector<MultiSetEntry> all;
  for (const auto& [element, count] : multiset_entries(c.values(), c.args[1])) {
    if (const Word mapped = apply_to(c, element); mapped != kNoValue) {
      append_scaled(c.values(), mapped, count, all);
    } else {
      all.push_back({element, count});
    }
  }
  return multiset_of(c, all);
}

Word reduce(const Call& c) {
  std::optional<Word> folded;
  for_each_element(c.values(), c.primitive.parameters[2], c.args[2], [&](SortId, Word element) {
    if (!folded) {
      folded = element;
    } else if (*folded != kNoValue) {
      folded = c.apply(c.args[0], std::array{*folded, element});
    }
  });
  return folded.value_or(c.args[1]);
}

Word fold_map(const Call& c) {
  const Key entries = c.items(2);
  Word folded = c.args[1];
  for (std::size_t i = 0; i < entries.size() && folded != kNoValue; i += 2) {
    folded = c.apply(c.args[0], std::array{folded, entries[i], entries[i + 1]});
  }
  return folded;
}

Word catch_failure(const Call& c) {
  const Word value = c.apply(c.args[0], {});
  return c.of_items({&value, value == kNoValue ? 0U : 1U});
}

Word match_maybe(const Call& c) {
  return c.items(0).empty() ? c.args[2] : c.apply(c.args[1], c.items(0));
}

// Fills or clears the rows `(f multiset element)`.
template <bool kFill>
Word update_index(const Call& c) {
  const std::optional<TableId> table = target_of(c.values(), c.args[1]).table;
  if (!table) {
    return kNoValue;
  }
  for (const auto& [element, count] : multiset_entries(c.values(), c.args[0])) {
    const auto key = all_arguments(c.values(), c.args[1], std::array{c.args[0], element});
    if (!kFill) {
      c.graph.remove(*table, key);
    } else if (c.graph.read(*table, key) == kNoValue) {
      c.graph.write(*table, key, c.of_i64(count));
    } else {
      break;
    }
  }
  return kUnit;
}

class HigherOrder {
 public:
  HigherOrder(PrimitiveCatalog& catalog, const Values& values, SortId newest)
      : catalog_(catalog), values_(values), newest_(newest) {}

  void add_all() {
    for (const SortId function : sorts(SortKind::Function, kAnySort)) {
      const std::vector<SortId>& parts = values_.sort(function).parameters;
      if (function != newest_ &&
          std::ranges::count(parts, values_.sort(newest_).parameters[0]) == 0) {
        continue;
      }
      std::vector<SortId> parameters = {function};
      parameters.insert(parameters.end(), parts.begin(), parts.end() - 1);
      if (function == newest_) {
        add("unstable-app", parameters, parts.back(),
            [](const Call& c) { return c.apply(c.args[0], c.args.subspan(1)); });
      }
      if (parts.size() == 1) {
        for (const SortId maybe : sorts(SortKind::Maybe, parts[0])) {
          add("unstable-catch", {function}, maybe, catch_failure);
        }
      } else if (parts.size() == 2) {
        add_unary(function, parts[0], parts[1]);
      } else if (parts.size() == 3) {
        add_binary(function, parts[0], parts[1], parts[2]);
      } else if (parts.size() == 4 && parts[0] == parts[3]) {
        add_fold(function, parts[0], parts[1], parts[2]);
      }
    }
  }

 private:
  std::vector<SortId> sorts(SortKind kind, SortId element) const {
    std::vector<SortId> found;
    for (std::uint32_t index = 0; index <= index_of(newest_); ++index) {
      const SortInfo& sort = values_.sort(SortId{index});
      if (sort.kind == kind && (element == kAnySort || sort.parameters[0] == element)) {
        found.push_back(SortId{index});
      }
    }
    return found;
  }

  void add(std::string_view name, std::vector<SortId> parameters, SortId result,
           PrimitiveFunction function, Effect effect = Effect::Calls) {
    if (result == newest_ || std::ranges::count(parameters, newest_) != 0) {
      catalog_.add(name, std::move(parameters), result, function, effect);
    }
  }

  void add_unary(SortId function, SortId from, SortId to) {
    for (const SortId maybe : sorts(SortKind::Maybe, from)) {
      add("unstable-maybe-match", {maybe, function, to}, to, match_maybe);
    }
    for (const SortId source : sorts(SortKind::Vec, from)) {
      for (const SortId result : sorts(SortKind::Vec, to)) {
        add("unstable-vec-map", {function, source}, result, map_vec);
      }
    }
    for (const SortId source : sorts(SortKind::MultiSet, from)) {
      for (const SortId result : sorts(SortKind::MultiSet, to)) {
        add("unstable-multiset-map", {function, source}, result, map_multiset);
      }
      if (to == kUnitSort) {
        add("unstable-multiset-filter", {function, source}, source, filter<true>);
        add("unstable-multiset-filter-not", {function, source}, source, filter<false>);
      } else if (to == source) {
        add("unstable-multiset-flat-map", {function, source}, source, flat_map);
      }
    }
  }

  void add_binary(SortId function, SortId first, SortId second, SortId to) {
    for (const SortId multiset : sorts(SortKind::MultiSet, second)) {
      if (first == second && to == second) {
        add("unstable-multiset-reduce", {function, to, multiset}, to, reduce);
      } else if (first == multiset && to == kI64Sort) {
        add("unstable-multiset-fill-index", {multiset, function}, kUnitSort, update_index<true>,
            Effect::Writes);
        add("unstable-multiset-clear-index", {multiset, function}, kUnitSort, update_index<false>,
            Effect::Writes);
      }
    }
  }

  void add_fold(SortId function, SortId total, SortId key, SortId value) {
    for (const SortId map : sorts(SortKind::Map, key)) {
      if (values_.sort(map).parameters[1] == value) {
        add("map-fold-kv", {function, total, map}, total, fold_map);
      }
    }
  }

  PrimitiveCatalog& catalog_;
  const Values& values_;
  SortId newest_;
};

}  // namespace

Word make_function_value(const Call& call) { return call.of_items(call.args); }

Word Call::apply(Word function, Key arguments) const {
  const FunctionTarget& target = target_of(values(), function);
  const std::vector<Word> all = all_arguments(values(), function, arguments);
  if (target.table) {
    meter.charge(kWorkOfALookup + all.size());
    const bool reads = in_query || graph.schema(*target.table).is_function();
    return reads ? graph.read(*target.table, all) : graph.add(*target.table, all);
  }
  if (depth >= kMaxCallDepth) {
    throw Error(fmt::format("function values may call one another at most {} deep", kMaxCallDepth));
  }
  if (in_query && target.primitive.effect == Effect::Writes) {
    throw Error(fmt::format("`{}` changes the e-graph, so a query cannot apply it", target.name));
  }
  return evaluate({graph, meter, target.primitive, all, in_query, depth + 1});
}

void add_higher_order_primitives(PrimitiveCatalog& catalog, const Values& values, SortId newest) {
  HigherOrder(catalog, values, newest).add_all();
}

}  // namespace roe
