#include "rewrite/primitives/primitive_catalog.h"

#include <algorithm>
#include <mutex>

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

struct PrimitiveCatalog::Listed {
  std::mutex mutex;
  std::unordered_map<std::string_view, std::vector<Overload>> overloads;
};

PrimitiveCatalog::PrimitiveCatalog() {
  add_base_primitives(*this);
  add_big_number_primitives(*this);
}

void PrimitiveCatalog::add_sort(const Values& values, SortId sort) {
  if (values.sort(sort).is_container()) {
    add_container_primitives(*this, values, sort);
    containers_.push_back({sort, values.sort(sort).kind, values.sort(sort).parameters});
    if (listed_ || values.sort(sort).kind == SortKind::Function) {
      listed_ = std::make_shared<Listed>();
    }
  }
}

void PrimitiveCatalog::take_back(const Mark& mark) {
  if (added_.size() == mark.overloads && containers_.size() == mark.containers) {
    return;
  }
  for (; added_.size() > mark.overloads; added_.pop_back()) {
    if (const auto found = overloads_.find(added_.back()); found->second.size() == 1) {
      overloads_.erase(found);
    } else {
      found->second.pop_back();
    }
  }
  containers_.resize(mark.containers);
  listed_ = listed_ ? std::make_shared<Listed>() : nullptr;
}

std::span<const Overload> PrimitiveCatalog::overloads(std::string_view name) const {
  const auto found = overloads_.find(name);
  const std::span<const Overload> own =
      found == overloads_.end() ? std::span<const Overload>() : found->second;
  const auto* known =
      listed_ ? std::ranges::find(kHigherOrderNames, name) : kHigherOrderNames.end();
  if (known == kHigherOrderNames.end()) {
    return own;
  }
  const std::scoped_lock lock(listed_->mutex);
  auto entry = listed_->overloads.find(name);
  if (entry == listed_->overloads.end()) {
    std::vector<Overload> all = higher_order_overloads(containers_, *known);
    all.insert(all.begin(), own.begin(), own.end());
    entry = listed_->overloads.emplace(*known, std::move(all)).first;
  }
  return entry->second;
}

std::vector<std::string_view> PrimitiveCatalog::names() const {
  std::vector<std::string_view> names;
  names.reserve(overloads_.size());
  for (const auto& entry : overloads_) {
    names.push_back(entry.first);
  }
  std::ranges::copy_if(kHigherOrderNames, std::back_inserter(names),
                       [this](std::string_view name) { return !overloads(name).empty(); });
  return names;
}

Overload& PrimitiveCatalog::add(Primitive primitive) {
  if (listed_ && std::ranges::count(kHigherOrderNames, primitive.name) != 0) {
    listed_ = std::make_shared<Listed>();
  }
  return push({std::move(primitive)});
}

Overload& PrimitiveCatalog::push(Overload overload) {
  const std::string_view name = added_.emplace_back(overload.primitive.name);
  try {
    std::vector<Overload>& of_name = overloads_[name];
    return of_name.emplace_back(std::move(overload));
  } catch (...) {
    added_.pop_back();
    std::erase_if(overloads_, [](const auto& entry) { return entry.second.empty(); });
    throw;
  }
}

Overload& PrimitiveCatalog::add(std::string_view name, std::vector<SortId> parameters,
                                SortId result, PrimitiveFunction function, Effect effect) {
  return push({{name, function, std::move(parameters), result, effect}});
}

}  // namespace roe
