// Runs a kernel that has integers, a point at a time. Such kernels handle token ids, positions and
// masks, and are small beside those on floats.

#include <cstring>

#include "lowering/cpu/cpu_arena.h"
#include "lowering/program/kernel_passes.h"

namespace roe {
namespace {

// An instruction's type says which member holds its value.
struct Cell {
  std::int64_t integer = 0;
  float real = 0;
};

Cell integer_cell(std::int64_t value, ElementType type) {
  return {type == ElementType::I32 ? static_cast<std::int32_t>(value) : value};
}

Cell cast_cell(Cell from, bool from_integer, ElementType to) {
  if (is_integer(to)) {
    return integer_cell(from_integer ? from.integer : integer_math::truncated(from.real), to);
  }
  const float real = from_integer ? static_cast<float>(from.integer) : from.real;
  return {.real = to == ElementType::Bool ? static_cast<float>(real != 0) : real};
}

Cell combined_cell(const Kernel::Instruction& instruction, bool of_integers, Cell a, Cell b) {
  const OpDefinition& row = arithmetic_of(instruction.op);
  if (!of_integers) {
    return {.real = row.cpu(a.real, b.real)};
  }
  const std::int64_t result = row.integer(a.integer, b.integer);
  return row.gives_bools ? Cell{.real = static_cast<float>(result)}
                         : integer_cell(result, instruction.type);
}

class CpuIntegerKernel {
 public:
  CpuIntegerKernel(const Kernel& kernel, CpuArena& arena)
      : kernel_(kernel),
        arena_(arena),
        outer_(kernel.shape.begin(), kernel.shape.end() - 1),
        passes_(passes_of(kernel)),
        cells_(kernel.code.size()),
        starts_(kernel.loads.size() + kernel.stores.size()) {}

  void operator()(std::size_t step) {
    for (std::size_t row = 0, rows = element_count(outer_); row < rows; ++row) {
      const auto start_of = [&](const View& view) {
        return reinterpret_cast<char*>(arena_.at(view, step)) +
               strided_index(row, outer_, view.strides) * view.element_size();
      };
      const auto rest = std::ranges::transform(kernel_.loads, starts_.begin(), start_of).out;
      std::ranges::transform(kernel_.stores, rest, start_of, &Kernel::Store::view);
      for (const KernelPass& pass : passes_) {
        walk(pass);
      }
    }
  }

 private:
  bool is_integer_value(std::uint32_t value) const { return is_integer(kernel_.code[value].type); }

  void walk(const KernelPass& pass) {
    for (const std::uint32_t value : pass.per_row) {
      cells_[value] = computed(kernel_.code[value], 0);
    }
    for (const std::uint32_t total : pass.reductions) {
      const TensorOp op = kernel_.code[total].op;
      cells_[total] = {integer_identity(op), definition_of(op).identity};
    }
    for (std::size_t column = 0; column < to_size(kernel_.shape.back()); ++column) {
      for (const std::uint32_t value : pass.per_element) {
        cells_[value] = computed(kernel_.code[value], column);
      }
      for (const std::uint32_t total : pass.reductions) {
        const Kernel::Instruction& reduction = kernel_.code[total];
        cells_[total] =
            combined_cell(reduction, is_integer_value(total), cells_[total], cells_[reduction.a]);
      }
      for (std::size_t i = 0; pass.reductions.empty() && i < kernel_.stores.size(); ++i) {
        const auto& [value, view] = kernel_.stores[i];
        if (column == 0 || !kernel_.is_per_row(view)) {
          store(cells_[value], view, place(kernel_.loads.size() + i, view, column));
        }
      }
    }
  }

  char* place(std::size_t index, const View& view, std::size_t column) const {
    return starts_[index] + column * to_size(view.strides.back()) * view.element_size();
  }

  static void store(const Cell& cell, const View& view, char* to) {
    if (view.integers) {
      std::memcpy(to, &cell.integer, sizeof cell.integer);
    } else {
      std::memcpy(to, &cell.real, sizeof cell.real);
    }
  }

  Cell computed(const Kernel::Instruction& instruction, std::size_t column) const {
    const auto [op, a, b, scalar, c, type] = instruction;
    Cell cell{.real = scalar};
    if (op == TensorOp::Input && is_integer(type)) {
      std::memcpy(&cell.integer, place(a, kernel_.loads[a], column), sizeof cell.integer);
    } else if (op == TensorOp::Input) {
      std::memcpy(&cell.real, place(a, kernel_.loads[a], column), sizeof cell.real);
    } else if (op == TensorOp::Cast) {
      cell = cast_cell(cells_[a], is_integer_value(a), type);
    } else if (op == TensorOp::Where) {
      cell = cells_[cells_[a].real != 0 ? b : c];
    } else if (op != TensorOp::Scalar) {
      cell = combined_cell(instruction, is_integer_value(a), cells_[a], cells_[b]);
    }
    return cell;
  }

  const Kernel& kernel_;
  CpuArena& arena_;
  Shape outer_;
  std::vector<KernelPass> passes_;
  std::vector<Cell> cells_;
  std::vector<char*> starts_;  // Of the current row, for each load and then each store.
};

}  // namespace

CpuCall bind_integer_kernel(const Kernel& kernel, CpuArena& arena) {
  return CpuIntegerKernel(kernel, arena);
}

}  // namespace roe
