#pragma once

#include <stdexcept>

#include "lowering/ir/op_table.h"

namespace roe {

/// Calls `visit.operator()<op>()`, so that code can be compiled for each op by itself. `op` must be
/// of kind `Kind`, and `visit` is instantiated for every op of that kind.
template <OpKind Kind, class Result, std::size_t Number = 0, class Visit>
Result visit_op(TensorOp op, const Visit& visit) {
  if constexpr (Number == op_rows::kRows.size()) {
    throw std::logic_error("the op is of another kind");
  } else {
    constexpr auto kOp = static_cast<TensorOp>(Number);
    if constexpr (kind_of(kOp) == Kind) {
      if (op == kOp) {
        return visit.template operator()<kOp>();
      }
    }
    return visit_op<Kind, Result, Number + 1>(op, visit);
  }
}

}  // namespace roe
