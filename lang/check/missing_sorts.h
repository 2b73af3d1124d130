#pragma once

#include <string>
#include <string_view>

namespace roe {

/// A container's primitives exist only once a sort that suits them does. If `name` is one of those,
/// this gives the end of a message that says which sort to declare. Otherwise it gives "".
std::string missing_sort_hint(std::string_view name);

}  // namespace roe
