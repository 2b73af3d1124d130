#pragma once

#include <string_view>

namespace roe {

/// The text of artifact_parts/NAME.cuh: the code that is the same in every artifact.
std::string_view artifact_part(std::string_view name);

}  // namespace roe
