#pragma once

#include <span>
#include <string>
#include <string_view>

namespace roe {

/// "; did you mean `x`?" for the closest of `names`, or "" if none is close.
std::string suggestion(std::string_view typed, std::span<const std::string_view> names);

}  // namespace roe
