#pragma once

// Overload resolution, for rule text, for `unstable-fn` and for terms from C++.

#include <optional>
#include <span>

#include "rewrite/primitives/primitive_catalog.h"
#include "syntax/reader.h"

namespace roe {

/// The sorts of a call's arguments, then that of its result. `kAnySort` is one not known yet.
using CallSorts = std::span<const SortId>;

/// The sort that the overload declares for one position of the call; `kAnySort` if it is generic.
inline SortId declared_sort(const Overload& overload, CallSorts call, std::size_t position) {
  return position + 1 < call.size() ? overload.parameter(position) : overload.primitive.result;
}

/// True if the overload takes this many arguments, and declares no sort that the call contradicts.
bool may_fit(const Overload& overload, CallSorts call);

/// The overload with the exact sorts of this call. Nothing unless it may fit, and the call gives
/// its generic positions exactly one sort.
std::optional<Primitive> resolve(const Overload& overload, CallSorts call);

/// Throws `Error` unless a program may add a primitive of this name with these parameters. The name
/// must be new, or belong to the program's own primitives, none of which takes the same arguments.
void check_new_overload(const PrimitiveCatalog& catalog, Symbol name, const Overload& added);

}  // namespace roe
