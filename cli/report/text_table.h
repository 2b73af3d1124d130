#pragma once

#include <string>
#include <vector>

namespace roe::cli {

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
