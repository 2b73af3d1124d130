#pragma once

#include <vector>

#include "syntax/reader.h"

namespace roe {

/// Calls `visit` for a form and for all within it, in the order of the text.
template <class Visit>
void for_each_form(Form root, const Visit& visit) {
  for (std::vector pending = {root}; !pending.empty();) {
    const Form form = pending.back();
    pending.pop_back();
    visit(form);
    for (std::size_t item = form.size(); item-- > 0;) {
      pending.push_back(form[item]);
    }
  }
}

}  // namespace roe
