#include "lowering/codegen/cuda_statements.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "lowering/codegen/code_text.h"
#include "lowering/program/kernel_passes.h"

namespace roe {
namespace {

constexpr std::string_view kPrelude = R"(// NumPy's maximum and minimum: a NaN wins.
__device__ inline float maximum(float a, float b) { return a > b || a != a ? a : b; }
__device__ inline float minimum(float a, float b) { return a < b || a != a ? a : b; }

template <class Number>
__device__ inline bool same(Number a, Number b) { return a == b; }

// Reductions in a fixed order. Every thread that takes part gets the same bits.
template <bool IsSum>
__device__ inline float warp_reduce(float value) {
  for (int distance = 16; distance != 0; distance /= 2) {
    const float other = __shfl_down_sync(0xffffffffu, value, distance);
    value = IsSum ? value + other : maximum(value, other);
  }
  return __shfl_sync(0xffffffffu, value, 0);
}
)";

constexpr std::string_view kIntegerPrelude = R"(
// Integer arithmetic wraps, and a division by zero gives 0.
using Int = long long;
using Bits = unsigned long long;
__device__ inline Int integer_add(Int a, Int b) { return Int(Bits(a) + Bits(b)); }
__device__ inline Int integer_subtract(Int a, Int b) { return Int(Bits(a) - Bits(b)); }
__device__ inline Int integer_multiply(Int a, Int b) { return Int(Bits(a) * Bits(b)); }
__device__ inline Int integer_absolute(Int a) { return a < 0 ? integer_subtract(0, a) : a; }
__device__ inline Int integer_larger(Int a, Int b) { return a > b ? a : b; }
__device__ inline Int integer_smaller(Int a, Int b) { return a < b ? a : b; }
__device__ inline Int integer_divide(Int a, Int b) {
  return b == 0 ? 0 : b == -1 ? integer_subtract(0, a) : a / b;
}
__device__ inline Int integer_power(Int a, Int b) {
  Int result = b >= 0 || a == 1 || a == -1 ? 1 : 0;
  for (Bits bits = Bits(b); bits != 0; bits /= 2, a = integer_multiply(a, a)) {
    result = bits % 2 != 0 ? integer_multiply(result, a) : result;
  }
  return result;
}
__device__ inline Int truncated(float a) {
  const Int most = 0x7fffffffffffffff;
  return a != a ? 0 : a >= 0x1p63f ? most : a <= -0x1p63f ? -most - 1 : Int(a);
}
)";

std::string_view cuda_type(bool integers) { return integers ? "Int" : "float"; }

std::string narrowed(std::string expression, ElementType type) {
  return type == ElementType::I32 ? fmt::format("int({})", expression) : std::move(expression);
}

std::string cuda_expression(TensorOp op, std::string_view a, std::string_view b) {
  return fmt::format(fmt::runtime(definition_of(op).cuda), a, b);
}

// An expression with exactly these bits.
std::string cuda_literal(float value) {
  if (!std::isfinite(value)) {
    return fmt::format("__uint_as_float({:#x}u)", std::bit_cast<std::uint32_t>(value));
  }
  const std::string digits = fmt::format("{}", value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

class StatementWriter {
 public:
  StatementWriter(const Kernel& kernel, const KernelPlacement& placement, std::size_t indent)
      : kernel_(kernel), placement_(placement), text_(indent) {
    // The margin keeps a loop's last increment in range.
    constexpr std::size_t kNarrowLimit = std::size_t{1} << 30;
    const auto is_far = [](const MemoryAccess& access) { return access.bytes > kNarrowLimit; };
    const bool is_wide = element_count(kernel.shape) > kNarrowLimit ||
                         std::ranges::any_of(accesses_of(BodyNode(kernel)), is_far);
    index_type_ = is_wide ? "unsigned long long" : "unsigned";
  }

  std::string write() && {
    for (std::size_t i = 0; placement_.address && i < kernel_.loads.size(); ++i) {
      text_.line("const {}* const in{} = {};", cuda_type(kernel_.loads[i].integers), i,
                 address(kernel_.loads[i]));
    }
    for (std::size_t i = 0; placement_.address && i < kernel_.stores.size(); ++i) {
      const View& view = kernel_.stores[i].view;
      text_.line("{}* const out{} = {};", cuda_type(view.integers), i, address(view));
    }
    if (kernel_.by_rows) {
      write_rows();
    } else {
      open_loop("point", placement_.thread, element_count(kernel_.shape), placement_.threads);
      write_indexes("point", kernel_.shape.size());
      for (std::uint32_t value = 0; value < kernel_.code.size(); ++value) {
        write_value(value);
      }
      write_stores(false);
      text_.close();
    }
    return text_.take();
  }

 private:
  std::string address(const View& view) const {
    const std::string floats = placement_.address(view);
    return view.integers ? fmt::format("reinterpret_cast<Int*>({})", floats) : floats;
  }

  bool has_integers(std::uint32_t value) const { return is_integer(kernel_.code[value].type); }

  // Of an elementwise op, or of one step of a reduction, whose first operand is then its total.
  std::string arithmetic(const Kernel::Instruction& instruction, std::uint32_t a,
                         std::uint32_t b) const {
    const OpDefinition& row = arithmetic_of(instruction.op);
    const bool of_integers = instruction.op != TensorOp::Where && has_integers(a);
    std::string expression;
    if (instruction.op != TensorOp::Cast || instruction.type == ElementType::Bool) {
      const std::string_view form =
          of_integers && row.integer != nullptr ? row.cuda_integer : row.cuda;
      expression = fmt::format(fmt::runtime(form), name(a), name(b), name(instruction.c));
    } else if (is_integer(instruction.type)) {
      expression = of_integers ? name(a) : fmt::format("truncated({})", name(a));
    } else {
      expression = fmt::format("float({})", name(a));
    }
    return narrowed(std::move(expression), instruction.type);
  }

  void write_rows() {
    const unsigned lanes = placement_.lanes;
    const std::size_t last = kernel_.shape.size() - 1;
    const std::size_t length = to_size(kernel_.shape[last]);
    const auto per_lanes = [&](const std::string& count) {
      return lanes == 1 ? count : fmt::format("({}) / {}", count, lanes);
    };
    if (lanes != 1) {
      text_.line("const unsigned lane = ({}) % {};", placement_.thread, lanes);
    }
    open_loop("row", per_lanes(placement_.thread), element_count(kernel_.shape) / length,
              per_lanes(placement_.threads));
    write_indexes("row", last);
    for (const KernelPass& pass : passes_of(kernel_)) {
      write_pass(pass, fmt::format("i{}", last), length);
    }
    if (has_stores(true) && lanes != 1) {
      text_.open("if (lane == 0)");
      write_stores(true);
      text_.close();
    } else {
      write_stores(true);
    }
    text_.close();
  }

  void write_pass(const KernelPass& pass, const std::string& index, std::size_t length) {
    const unsigned lanes = placement_.lanes;
    for (const std::uint32_t value : pass.per_row) {
      write_value(value);
    }
    if (pass.reductions.empty() && !has_stores(false)) {
      return;
    }
    for (const std::uint32_t total : pass.reductions) {
      const TensorOp op = kernel_.code[total].op;
      text_.line("{} v{} = {};", cuda_type(has_integers(total)), total,
                 has_integers(total) ? fmt::format("Int({:#x}ull)",
                                                   static_cast<std::uint64_t>(integer_identity(op)))
                                     : cuda_literal(definition_of(op).identity));
    }
    open_loop(index, lanes == 1 ? "0" : "lane", length, std::to_string(lanes));
    for (const std::uint32_t value : pass.per_element) {
      write_value(value);
    }
    for (const std::uint32_t total : pass.reductions) {
      const Kernel::Instruction& reduction = kernel_.code[total];
      text_.line("v{} = {};", total, arithmetic(reduction, total, reduction.a));
    }
    if (pass.reductions.empty()) {
      write_stores(false);
    }
    text_.close();
    for (const std::uint32_t total : lanes == 1 ? std::vector<std::uint32_t>() : pass.reductions) {
      text_.line("v{} = {};", total,
                 cuda_expression(kernel_.code[total].op, lanes == kWarpThreads ? "warp" : "block",
                                 name(total)));
    }
  }

  // Names the indexes along the first `axes` axes, which `flat` counts through.
  void write_indexes(std::string_view flat, std::size_t axes) {
    std::int64_t inner = 1;
    for (std::size_t axis = axes; axis-- != 0;) {
      const auto moves = [&](const View& view) { return view.strides[axis] != 0; };
      if (std::ranges::any_of(kernel_.loads, moves) ||
          std::ranges::any_of(kernel_.stores, moves, &Kernel::Store::view)) {
        text_.line("const {} i{} = {}{}{};", index_type_, axis, flat,
                   inner == 1 ? "" : fmt::format(" / {}", inner),
                   axis == 0 ? "" : fmt::format(" % {}", kernel_.shape[axis]));
      }
      inner *= kernel_.shape[axis];
    }
  }

  void write_value(std::uint32_t value) {
    const auto [op, a, b, scalar, c, type] = kernel_.code[value];
    text_.line("const {} v{} = {};", cuda_type(is_integer(type)), value,
               op == TensorOp::Input    ? fmt::format("in{}[{}]", a, position(kernel_.loads[a]))
               : op == TensorOp::Scalar ? cuda_literal(scalar)
                                        : arithmetic(kernel_.code[value], a, b));
  }

  bool has_stores(bool per_row) const {
    return std::ranges::any_of(kernel_.stores, [&](const Kernel::Store& store) {
      return kernel_.is_per_row(store.view) == per_row;
    });
  }

  void write_stores(bool per_row) {
    for (std::size_t i = 0; i < kernel_.stores.size(); ++i) {
      const Kernel::Store& store = kernel_.stores[i];
      if (kernel_.is_per_row(store.view) == per_row) {
        text_.line("out{}[{}] = v{};", i, position(store.view), store.value);
      }
    }
  }

  static std::string name(std::uint32_t value) { return fmt::format("v{}", value); }

  static std::string position(const View& view) {
    std::vector<std::string> terms;
    for (std::size_t axis = 0; axis < view.strides.size(); ++axis) {
      if (const std::int64_t stride = view.strides[axis]; stride != 0) {
        terms.push_back(stride == 1 ? fmt::format("i{}", axis)
                                    : fmt::format("i{} * {}", axis, stride));
      }
    }
    return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
  }

  void open_loop(std::string_view index, const std::string& first, std::size_t end,
                 const std::string& stride) {
    text_.open("for ({0} {1} = {2}; {1} < {3}; {1} += {4})", index_type_, index, first, end,
               stride);
  }

  const Kernel& kernel_;
  const KernelPlacement& placement_;
  CodeText text_;
  std::string_view index_type_;
};

}  // namespace

std::string_view cuda_prelude() { return kPrelude; }

std::string_view cuda_integer_prelude() { return kIntegerPrelude; }

// A thread for a short row, for integers, or where neighbouring rows lie side by side and are many;
// the widest where warps would leave most of the GPU idle.
unsigned lanes_for(const Kernel& kernel, unsigned widest) {
  constexpr std::size_t kShortRow = 8;
  constexpr std::size_t kLongRow = 1024;
  constexpr std::size_t kManyRows = 2048;
  const std::size_t length = to_size(kernel.shape.back());
  const bool has_many = element_count(kernel.shape) / length >= kManyRows;
  const bool is_strided =
      std::ranges::none_of(kernel.loads, [](const View& load) { return load.strides.back() == 1; });
  if (!kernel.by_rows || kernel.has_integers() || length <= kShortRow ||
      (is_strided && has_many && length <= kLongRow)) {
    return 1;
  }
  return length <= kLongRow || has_many ? kWarpThreads : widest;
}

std::size_t useful_threads(const Kernel& kernel, unsigned lanes) {
  return element_count(kernel.shape) / (kernel.by_rows ? to_size(kernel.shape.back()) : 1) * lanes;
}

std::string cuda_statements(const Kernel& kernel, const KernelPlacement& placement,
                            std::size_t indent) {
  return StatementWriter(kernel, placement, indent).write();
}

}  // namespace roe
