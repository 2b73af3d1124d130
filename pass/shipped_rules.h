#pragma once

#include <string_view>

namespace roe::shipped_rules {

/// The texts of the files in rules/, which the build puts into the library.
extern const std::string_view tensor_dialect;
extern const std::string_view tensor;

}  // namespace roe::shipped_rules
