#pragma once

// What roe.egglog needs too often to do in Python: egglog's `Value`, and terms in its `TermDag`.

#include "module.h"

namespace roe::python {

/// A class, a literal, or the term of a container, a big number or a Python object.
struct EgglogValue {
  Term term;

  std::string sort() const;
  bool is_container() const;

  /// Of a container. A function value's name is not one.
  std::span<const Term> elements() const;
};

}  // namespace roe::python
