#include "rewrite/primitives/primitive_catalog.h"

#include "rewrite/primitives/primitive_families.h"

namespace roe {

bool Overload::accepts(std::size_t count) const {
  const std::size_t fixed = primitive.parameters.size() - repeated;
  return repeated == 0 ? count == fixed : count >= fixed && (count - fixed) % repeated == 0;
}

SortId Overload::parameter(std::size_t index) const {
  const std::size_t fixed = primitive.parameters.size() - repeated;
  return primitive.parameters[index < fixed ? index : fixed + (index - fixed) % repeated];
}

PrimitiveCatalog::PrimitiveCatalog() {
  add_base_primitives(*this);
  add_big_number_primitives(*this);
}

void PrimitiveCatalog::add_sort(const Values& values, SortId sort) {
  if (values.sort(sort).is_container()) {
    add_container_primitives(*this, values, sort);
    add_higher_order_primitives(*this, values, sort);
  }
}

std::span<const Overload> PrimitiveCatalog::overloads(std::string_view name) const {
  const auto found = overloads_.find(name);
  return found == overloads_.end() ? std::span<const Overload>() : found->second;
}

std::vector<std::string_view> PrimitiveCatalog::names() const {
  std::vector<std::string_view> names;
  names.reserve(overloads_.size());
  for (const auto& entry : overloads_) {
    names.push_back(entry.first);
  }
  return names;
}

Overload& PrimitiveCatalog::add(std::string_view name, std::vector<SortId> parameters,
                                SortId result, PrimitiveFunction function, Effect effect) {
  return overloads_[name].emplace_back(
      Overload{{name, function, std::move(parameters), result, effect}});
}

}  // namespace roe
