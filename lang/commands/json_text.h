#pragma once

// The pieces of JSON that printed results and reports write in the same way.

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "roe/support/error.h"

namespace roe {

/// `{"file", "line", "column"}`, or null for no place.
inline nlohmann::ordered_json place_json(const std::optional<SourceLocation>& place) {
  if (!place) {
    return nullptr;
  }
  return {{"file", place->file}, {"line", place->line}, {"column", place->column}};
}

/// The value on one line. Bytes that are not UTF-8, which a file's name may have, are replaced.
inline std::string json_text(const nlohmann::ordered_json& value) {
  return value.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace roe
