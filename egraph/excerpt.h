#pragma once

#include <vector>

#include "egraph/values/word.h"

namespace roe {

/// Some rows of a graph that is kept elsewhere. Its classes are numbered anew, from 0.
struct Excerpt {
  std::vector<std::vector<Word>> rows;  ///< By table, a row after a row, without flags.
  std::vector<Word> roots;              ///< The classes that it was made for.
  std::size_t class_count = 0;
};

}  // namespace roe
