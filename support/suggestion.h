#pragma once

#include <span>
#include <string>
#include <string_view>

namespace roe {

/// "; did you mean `x`?" for the closest of `names`, or "" if none is close.
std::string suggestion(std::string_view typed, std::span<const std::string_view> names);

/// Whether one insertion, deletion, change or swap of neighbours, or none, makes the one name of
/// the other. Case is ignored.
bool is_one_slip(std::string_view a, std::string_view b);

}  // namespace roe
