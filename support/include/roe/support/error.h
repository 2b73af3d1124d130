#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace roe {

/// A place in a text file. Lines and columns count from 1, and a column is one code point.
struct SourceLocation {
  std::string file;
  std::size_t line = 0;
  std::size_t column = 0;
};

/// What roe throws for bad input. `what()` is the whole message as a person should see it: the
/// place, the cause, the line and a caret.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause) : std::runtime_error("error: " + cause), cause_(cause) {}
  Error(std::string cause, SourceLocation location, const std::string& message)
      : std::runtime_error(message), cause_(std::move(cause)), location_(std::move(location)) {}

  const std::string& cause() const { return cause_; }
  const std::optional<SourceLocation>& location() const { return location_; }

 private:
  std::string cause_;
  std::optional<SourceLocation> location_;
};

}  // namespace roe
