#pragma once

// The lsp folder is a server of the Language Server Protocol, on the checker of `roe check`.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "support/source.h"

namespace roe::cli::lsp {

using Json = nlohmann::json;

/// What a request is answered with, in place of a result.
struct Refusal {
  enum Code : std::int32_t {
    ParseError = -32700,
    InvalidRequest = -32600,
    NoMethod = -32601,
    InvalidParams = -32602,
    NotInitialized = -32002,
    Failed = -32803
  };

  Code code;
  std::string message;
};

/// The next message on standard input, or nothing at its end. Throws `Refusal` if it is malformed.
std::optional<Json> read_message();
void write_message(Json message);

/// A URI of another scheme than `file` is its own path.
std::filesystem::path path_of_uri(std::string_view uri);
std::string uri_of_path(const std::filesystem::path& path);

/// The protocol counts lines from 0, and characters in the units of UTF-16.
Json range_of(Span span);
std::size_t offset_of_position(std::string_view text, const Json& position);

}  // namespace roe::cli::lsp
