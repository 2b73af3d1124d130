#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "rewrite/primitives/primitive.h"

namespace roe {

/// In an overload, stands for whichever one sort the call uses.
inline constexpr SortId kAnySort{~0U};

/// A primitive whose last `repeated` parameters may be given any number of times, or not at all.
struct Overload {
  Primitive primitive;
  std::size_t repeated = 0;

  bool accepts(std::size_t count) const;
  SortId parameter(std::size_t index) const;

  /// The primitive with the sorts of one call.
  Primitive at(std::vector<SortId> parameters, SortId result) const {
    return {primitive.name,   primitive.function, std::move(parameters), result,
            primitive.effect, primitive.native,   primitive.definition};
  }
};

struct ContainerSort {
  SortId id;
  SortKind kind;
  std::vector<SortId> parts;
};

/// Every primitive that the sorts declared so far have, by name.
///
/// A primitive that takes a function value can have an overload for every triple of sorts, so its
/// overloads are listed only on request. Several threads may make such requests at once.
class PrimitiveCatalog {
 public:
  PrimitiveCatalog();

  /// Adds the primitives of `sort`, which is the newest sort of `values`.
  void add_sort(const Values& values, SortId sort);

  std::span<const Overload> overloads(std::string_view name) const;
  std::vector<std::string_view> names() const;

  /// `name` must outlive the catalog.
  Overload& add(std::string_view name, std::vector<SortId> parameters, SortId result,
                PrimitiveFunction function, Effect effect = Effect::None);
  Overload& add(Primitive primitive);

  /// Counts of what has been added. `take_back` removes all that came later.
  struct Mark {
    std::size_t overloads;
    std::size_t containers;
  };
  Mark mark() const { return {added_.size(), containers_.size()}; }
  void take_back(const Mark& mark);

 private:
  struct Listed;

  Overload& push(Overload overload);

  std::unordered_map<std::string_view, std::vector<Overload>, TextHash> overloads_;
  std::vector<std::string_view> added_;  // The name of each overload, oldest first.
  std::vector<ContainerSort> containers_;
  std::shared_ptr<Listed> listed_;  // Null while there is no function sort. Copies share it.
};

}  // namespace roe
