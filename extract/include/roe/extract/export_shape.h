#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace roe {

/// How much of a graph an export shows, and in what shape. These are egglog's options.
struct ExportShape {
  std::optional<std::size_t> most_tables = {};  ///< Show only the first N tables with rows.
  std::optional<std::size_t> most_rows = {};    ///< Show only the N oldest rows of each table.
  /// Each row of a function whose value is no class gets a class of its own, with that value.
  bool splits_values = false;
  /// How many times to fold each class that is one leaf node into the names of its users.
  std::size_t inlinings = 0;
  /// In a class with a row of one of these tables, each other row gets a class with a copy of that.
  std::vector<std::string> split_tables = {};
  /// Gives the text to show for a node's op.
  std::function<std::string(const std::string& op)> rename = {};
};

}  // namespace roe
