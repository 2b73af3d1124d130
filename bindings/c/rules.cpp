#include <algorithm>

#include "handles.h"

using roe::c::guarded;
using roe::c::guarded_with;
using roe::c::rules_of;

static_assert(ROE_SORT_CLASS == static_cast<int>(roe::SortKind::Class) &&
              ROE_SORT_MAYBE == static_cast<int>(roe::SortKind::Maybe));

namespace {

roe_rules* new_rules(roe::Rules rules) {
  return reinterpret_cast<roe_rules*>(new roe::Rules(std::move(rules)));
}

// `call` takes the graph, the arguments, their number, and where to put the result.
template <class Call>
void add_primitive(roe::Rules& rules, const char* name, std::span<const char* const> parameters,
                   const char* result, const roe::PrimitiveOptions& options, const Call& call) {
  if (!parameters.empty() &&
      (parameters.data() == nullptr || std::ranges::count(parameters, nullptr) != 0)) {
    throw roe::Error("the name of a parameter's sort is NULL");
  }
  std::vector<roe::Sort> sorts;
  for (const char* parameter : parameters) {
    sorts.push_back(rules.sort(parameter));
  }
  const auto primitive = [call](roe::Graph& graph, std::span<const roe::Term> arguments) {
    std::vector<const roe_term*> handles(arguments.size());
    std::ranges::transform(arguments, handles.begin(), roe::c::handle_of);
    roe_term* given = nullptr;
    roe_error* const error =
        call(reinterpret_cast<roe_graph*>(&graph), handles.data(), handles.size(), &given);
    std::optional<roe::Term> value =
        given != nullptr ? std::optional(roe::c::term_of(given)) : std::nullopt;
    roe_term_free(given);
    roe::c::throw_if(error);
    return value;
  };
  rules.add_primitive(name, sorts, rules.sort(result), primitive, options);
}

// The names that it points to are kept alive by the ops.
struct TableList : roe_tables {
  explicit TableList(std::vector<roe::TableInfo> listed) : roe_tables{}, infos(std::move(listed)) {
    for (const roe::TableInfo& info : infos) {
      std::vector<roe_sort>& sorts = columns.emplace_back();
      const auto add = [&](const roe::Sort& sort) {
        sorts.push_back({sort.name().c_str(), static_cast<roe_sort_kind>(sort.kind())});
      };
      std::ranges::for_each(info.op.parameters(), add);
      add(info.op.result().value_or(roe::Sort::unit()));
      const roe_table_kind kind =
          info.is_function ? ROE_FUNCTION : (info.is_relation ? ROE_RELATION : ROE_CONSTRUCTOR);
      views.push_back({info.op.name().c_str(), kind, sorts.size() - 1, sorts.data(),
                       !info.is_function && info.is_extractable && !info.is_hidden, info.cost,
                       info.rows});
    }
    count = views.size();
    tables = views.data();
  }

  std::vector<roe::TableInfo> infos;
  std::vector<std::vector<roe_sort>> columns;
  std::vector<roe_table> views;
};

}  // namespace

roe_error* roe_rules_new(roe_rules** rules) { return roe_rules_new_with(0, rules); }

roe_error* roe_rules_new_with(unsigned flags, roe_rules** rules) {
  return guarded({rules}, [&] {
    if (flags >= 2 * ROE_NO_OPAQUE_LEAVES) {
      throw roe::Error("the flags have a bit that roe.h does not name");
    }
    *rules = new_rules(roe::Rules({.allow_files = (flags & ROE_ALLOW_FILES) != 0,
                                   .exact_floats = (flags & ROE_EXACT_FLOATS) != 0,
                                   .opaque_leaves = (flags & ROE_NO_OPAQUE_LEAVES) == 0,
                                   .modulo_ac = (flags & ROE_MODULO_AC) != 0}));
  });
}

roe_error* roe_rules_copy(const roe_rules* original, roe_rules** rules) {
  return guarded({original, rules}, [&] { *rules = new_rules(rules_of(original)); });
}

void roe_rules_free(roe_rules* rules) { delete reinterpret_cast<roe::Rules*>(rules); }

roe_error* roe_rules_load(roe_rules* rules, const char* text, const char* name) {
  return guarded({rules, text, name}, [&] { rules_of(rules).load_text(text, name); });
}

roe_error* roe_rules_add_primitive(roe_rules* rules, const char* name,
                                   const char* const* parameters, size_t count, const char* result,
                                   roe_primitive primitive, void* data, roe_release release) {
  return guarded_with(data, release, {rules, name, result, primitive}, [&](const auto& kept) {
    add_primitive(
        rules_of(rules), name, {parameters, count}, result, {.reads_graph = false},
        [primitive, kept](roe_graph*, auto... rest) { return primitive(kept.get(), rest...); });
  });
}

roe_error* roe_rules_add_graph_primitive(roe_rules* rules, const char* name,
                                         const char* const* parameters, size_t count,
                                         const char* result, roe_access access,
                                         roe_graph_primitive primitive, void* data,
                                         roe_release release) {
  return guarded_with(data, release, {rules, name, result, primitive}, [&](const auto& kept) {
    add_primitive(rules_of(rules), name, {parameters, count}, result,
                  {.writes_graph = access == ROE_WRITES},
                  [primitive, kept](auto... all) { return primitive(kept.get(), all...); });
  });
}

roe_error* roe_rules_set_on_warning(roe_rules* rules, roe_warning warn, void* data,
                                    roe_release release) {
  return guarded_with(data, release, {rules, warn}, [&](const auto& kept) {
    rules_of(rules).set_on_warning([warn, kept](const std::string& text) {
      roe::c::throw_if(warn(kept.get(), text.c_str()));
    });
  });
}

roe_error* roe_rules_tables(const roe_rules* rules, roe_tables** tables) {
  return guarded({rules, tables}, [&] { *tables = new TableList(rules_of(rules).list_tables()); });
}

void roe_tables_free(roe_tables* tables) { delete static_cast<TableList*>(tables); }
