#include "lang/check/function_values.h"

#include <fmt/core.h>

#include "lang/check/overloads.h"

namespace roe {

std::vector<std::shared_ptr<FunctionTarget>> function_targets(const Context& context,
                                                              const std::string& name, SortId sort,
                                                              std::size_t bound) {
  const auto* table = context.scope.names.find<TableId>(name);
  Overload as_table;
  std::span<const Overload> overloads = context.scope.catalog.overloads(name);
  if (table != nullptr) {
    const Schema& schema = context.graph().schema(*table);
    as_table.primitive.parameters.assign(schema.columns.begin(), schema.columns.end() - 1);
    as_table.primitive.result = schema.result();
    overloads = {&as_table, 1};
  }
  const std::vector<SortId>& signature = context.values().sort(sort).parameters;
  std::vector<SortId> call(bound, kAnySort);
  call.insert(call.end(), signature.begin(), signature.end());

  std::vector<std::shared_ptr<FunctionTarget>> targets;
  for (const Overload& overload : overloads) {
    if (std::optional<Primitive> called = resolve(overload, call)) {
      FunctionTarget& target = *targets.emplace_back(std::make_shared<FunctionTarget>());
      target.name = name;
      target.bound.assign(called->parameters.data(), called->parameters.data() + bound);
      target.table = table != nullptr ? std::optional(*table) : std::nullopt;
      target.primitive = std::move(*called);
    }
  }
  return targets;
}

Word intern_target(Context& context, SortId sort, const std::shared_ptr<FunctionTarget>& target) {
  auto& callees = context.scope.callees;
  const std::tuple key(target->name, sort, target->bound);
  if (const auto found = callees.find(key); found != callees.end()) {
    return found->second;
  }
  std::vector sorts = {sort};
  sorts.insert(sorts.end(), target->bound.begin(), target->bound.end());
  context.journal.push_back({Declaration::Kind::Callee, {}, std::move(sorts), target->name});
  return callees[key] = context.values().add_callee(target);
}

Word find_callee(Context& context, SortId sort, const Callee& wanted) {
  for (const auto& target : function_targets(context, wanted.name, sort, wanted.bound.size())) {
    if (target->bound == wanted.bound) {
      return intern_target(context, sort, target);
    }
  }
  throw Error(
      fmt::format("the rules declare nothing that `(unstable-fn {} ...)` of sort {} can call",
                  abbreviate(quote(wanted.name)), context.values().sort(sort).name));
}

}  // namespace roe
