#pragma once

#include <span>
#include <string>
#include <string_view>

#include "egraph/values/values.h"

namespace roe {

/// A value that is neither a class nor a container, as an expression of the rule language.
std::string base_value_text(const Values& values, SortId sort, Word word);

/// What stands before a container's elements: `vec-of`, `maybe-none`, `unstable-fn "f"`.
std::string container_head(const Values& values, SortId sort, Word word);

/// Calls `visit(sort, word)` for each element as it is printed after that head.
template <class Visit>
void for_each_element(const Values& values, SortId sort, Word word, const Visit& visit) {
  const SortKind kind = values.sort(sort).kind;
  const Key words = values.words(word);
  if (kind == SortKind::MultiSet) {
    std::size_t length = 0;
    for (std::size_t i = 0; i < words.size(); i += 2) {
      const auto count = static_cast<std::size_t>(values.to_i64(words[i + 1]));
      check_value_size(length += count);
      for (std::size_t copy = 0; copy < count; ++copy) {
        visit(values.sort(sort).parameters[0], words[i]);
      }
    }
    return;
  }
  for (std::size_t i = kind == SortKind::Function ? 1 : 0; i < words.size(); ++i) {
    visit(values.element_sort(sort, words, i), words[i]);
  }
}

/// Short forms for error messages. A class or container is shown by its sort: `<Math>`.
std::string describe(const Values& values, SortId sort, Word word);
std::string describe_call(const Values& values, std::string_view name,
                          std::span<const SortId> sorts, Key arguments);

}  // namespace roe
