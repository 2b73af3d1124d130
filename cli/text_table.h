#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace roe::cli {

/// A user's text as one line that a terminal will only show: each run of spaces and control
/// characters becomes one space.
std::string on_one_line(std::string_view text);

/// Rows of text under a heading, in columns as wide as they need to be.
class TextTable {
 public:
  TextTable(std::vector<std::string> headings, std::vector<bool> is_number)
      : rows_{std::move(headings)}, is_number_(std::move(is_number)) {}

  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }

  std::string to_text() const;
  std::string to_csv() const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::vector<bool> is_number_;
};

}  // namespace roe::cli
