#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "roe/support/error.h"

namespace roe {

/// A text that errors can point into.
struct Source {
  std::string name;
  std::string text;
  std::size_t first_line = 1;  ///< For a text that is one piece of a stream.

  /// The lines before an offset, and the characters before it on its own line.
  struct Landmark {
    std::uint32_t lines;
    std::uint32_t characters;
  };
  std::vector<Landmark> landmarks = {};  ///< See `set_landmarks`.
};

/// Makes `locate` take constant time, where it otherwise counts from the start of the text. Call it
/// once the text is final.
void set_landmarks(Source& source);

/// A stretch of a source, which must outlive it. The default span points nowhere.
struct Span {
  const Source* source = nullptr;
  std::uint32_t offset = 0;
  std::uint32_t length = 0;

  std::string_view text() const { return {source->text.data() + offset, length}; }
};

SourceLocation locate(Span span);

/// `FILE:LINE:COLUMN`.
std::string place_text(const SourceLocation& place);

/// `FILE:LINE:COLUMN: severity: cause`, then the line with the span marked.
std::string render(Span span, std::string_view severity, std::string_view cause);

Error error_at(Span span, const std::string& cause);

/// Runs `body`, and gives `span` as the place of any `Error` that comes out without one.
template <class Body>
decltype(auto) located(Span span, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (error.location()) {
      throw;
    }
    throw error_at(span, error.cause());
  }
}

/// A string literal that reads back as `text`.
std::string quote(std::string_view text);

/// Cuts a user's text to a length that suits a message.
std::string abbreviate(std::string_view text);

/// A user's text as one line that a terminal will only show: each run of spaces and control
/// characters becomes one space.
std::string on_one_line(std::string_view text);

}  // namespace roe
