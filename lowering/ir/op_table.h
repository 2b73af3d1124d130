#pragma once

// The one table of tensor ops. The parser, the cost model, lowering and both back ends read it.
//
// rules/tensor_dialect.egg declares the same ops in the rule language, and rules/tensor.egg has
// their shapes as rules. tests/pass/op_table_test.cpp checks both files against this one.

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "lowering/ir/op_definition.h"

namespace roe {

/// The order of the ops has no meaning.
enum class TensorOp : std::uint8_t {
  Input,
  Weight,
  Scalar,
  Neg,
  Exp,
  Log,
  Sqrt,
  Tanh,
  Erf,
  Add,
  Sub,
  Mul,
  Div,
  Max,
  Min,
  ReduceSum,
  ReduceMax,
  MatMul,
  Transpose,
  Reshape,
  Slice,
  Concat,
  Scan,
  Carry,
  Step,
  Sort,
  Solve,
  Cholesky,
  Registered,  ///< Any host op of an embedder's. Its `HostOp` has its name and operand count.
};

namespace op_rows {

// An op without a row is an error, even in a build that does not make warnings errors.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"

/// Nothing for a number that is no op.
constexpr std::optional<OpDefinition> row_of(TensorOp op) {
  // clang-format off
  switch (op) {
    // Name, CPU form, libmvec's function, CUDA form, text.
    case TensorOp::Neg:
      return unary("Neg", [](float a) { return -a; }, kNoLibmvec, "-{}", "-{}");
    case TensorOp::Exp:
      return unary("Exp", [](float a) { return std::exp(a); }, "expf", "expf({})", "exp({})");
    case TensorOp::Log:
      return unary("Log", [](float a) { return std::log(a); }, "logf", "logf({})", "log({})");
    case TensorOp::Sqrt:
      return unary("Sqrt", [](float a) { return std::sqrt(a); }, kNoLibmvec, "sqrtf({})",
                   "sqrt({})");
    case TensorOp::Tanh:
      return unary("Tanh", [](float a) { return std::tanh(a); }, "tanhf", "tanhf({})", "tanh({})");
    case TensorOp::Erf:
      return unary("Erf", [](float a) { return std::erf(a); }, "erff", "erff({})", "erf({})");

    // Name, CPU form, CUDA form, text.
    case TensorOp::Add:
      return binary("Add", [](float a, float b) { return a + b; }, "{} + {}", "{} + {}");
    case TensorOp::Sub:
      return binary("Sub", [](float a, float b) { return a - b; }, "{} - {}", "{} - {}");
    case TensorOp::Mul:  // nvcc would fuse a plain `*` with a sum, which changes the rounding.
      return binary("Mul", [](float a, float b) { return a * b; }, "__fmul_rn({}, {})", "{} * {}");
    case TensorOp::Div:
      return binary("Div", [](float a, float b) { return a / b; }, "{} / {}", "{} / {}");
    case TensorOp::Max:
      return binary("Max", [](float a, float b) { return a > b || std::isnan(a) ? a : b; },
                    "maximum({}, {})", "maximum({}, {})");
    case TensorOp::Min:
      return binary("Min", [](float a, float b) { return a < b || std::isnan(a) ? a : b; },
                    "minimum({}, {})", "minimum({}, {})");

    // Name, binary op, identity, CUDA form across threads, text.
    case TensorOp::ReduceSum:
      return reduction("ReduceSum", TensorOp::Add, -0.0F, "{}_reduce<true>({})", "sum({})");
    case TensorOp::ReduceMax:
      return reduction("ReduceMax", TensorOp::Max, -std::numeric_limits<float>::infinity(),
                       "{}_reduce<false>({})", "max({})");

    // Name, signature, kind, shape, work.
    case TensorOp::Input:
      return unfused("Input", "sd", OpKind::Source, declared_shape, no_work);
    case TensorOp::Weight:
      return unfused("Weight", "sd", OpKind::Source, declared_shape, no_work);
    case TensorOp::Scalar:
      return unfused("Scalar", "f", OpKind::Constant, declared_shape, no_work);
    case TensorOp::MatMul:
      return unfused("MatMul", "tt", OpKind::Product, product_shape, product_work);
    case TensorOp::Transpose:
      return unfused("Transpose", "td", OpKind::Transpose, transpose_shape, no_work);
    case TensorOp::Reshape:
      return unfused("Reshape", "td", OpKind::Reshape, reshape_shape, no_work);
    case TensorOp::Slice:
      return unfused("Slice", "tiii", OpKind::Slice, slice_shape, no_work);
    case TensorOp::Concat:
      return unfused("Concat", "tti", OpKind::Concat, concat_shape, concat_work);
    case TensorOp::Scan:
      return unfused("Scan", "ttib", OpKind::Loop, scan_shape, no_work);
    case TensorOp::Carry:
      return unfused("Carry", "d", OpKind::Loop, declared_shape, no_work);
    case TensorOp::Step:
      return unfused("Step", "t", OpKind::Loop, step_shape, no_work);
    case TensorOp::Sort:
      return unfused("Sort", "ti", OpKind::Host, sort_shape, sort_work);
    case TensorOp::Solve:
      return unfused("Solve", "tt", OpKind::Host, solve_shape, solve_work);
    case TensorOp::Cholesky:
      return unfused("Cholesky", "t", OpKind::Host, cholesky_shape, cholesky_work);
    case TensorOp::Registered:
      return unfused("<registered>", "", OpKind::Host, registered_shape, elementwise_work);
  }
  // clang-format on
  return std::nullopt;
}

#pragma GCC diagnostic pop

template <std::size_t... Number>
constexpr auto rows_of(std::index_sequence<Number...> /*numbers*/) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a missing row fails to compile.
  return std::array{row_of(static_cast<TensorOp>(Number)).value()...};
}

constexpr std::size_t count_rows() {
  std::size_t count = 0;
  while (row_of(static_cast<TensorOp>(count))) {
    ++count;
  }
  return count;
}

inline constexpr auto kRows = rows_of(std::make_index_sequence<count_rows()>());

}  // namespace op_rows

/// Every op but `Registered`.
inline constexpr auto kBuiltInOps = [] {
  std::array<TensorOp, op_rows::kRows.size() - 1> ops{};
  for (std::size_t number = 0, count = 0; number < op_rows::kRows.size(); ++number) {
    if (const auto op = static_cast<TensorOp>(number); op != TensorOp::Registered) {
      ops[count++] = op;
    }
  }
  return ops;
}();

constexpr const OpDefinition& definition_of(TensorOp op) {
  return op_rows::kRows[static_cast<std::size_t>(op)];
}

constexpr std::string_view name_of(TensorOp op) { return definition_of(op).name; }
constexpr OpKind kind_of(TensorOp op) { return definition_of(op).kind; }
constexpr bool is_unary(TensorOp op) { return kind_of(op) == OpKind::Unary; }
constexpr bool is_binary(TensorOp op) { return kind_of(op) == OpKind::Binary; }
constexpr bool is_reduction(TensorOp op) { return kind_of(op) == OpKind::Reduction; }
constexpr bool is_host_op(TensorOp op) { return kind_of(op) == OpKind::Host; }
constexpr bool can_fuse(TensorOp op) { return is_unary(op) || is_binary(op) || is_reduction(op); }

static_assert(std::ranges::all_of(kBuiltInOps,
                                  [](TensorOp op) {
                                    return !is_reduction(op) ||
                                           is_binary(definition_of(op).combine);
                                  }),
              "a reduction must fold with a binary op");

}  // namespace roe
