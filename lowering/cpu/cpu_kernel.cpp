// Runs a fused kernel a tile at a time. A tile is a few rows, or a stretch of some long ones, and
// is small enough that its values stay in cache; each instruction is one vector loop over it.

#include <array>
#include <numeric>

#include "lowering/cpu/cpu_arena.h"
#include "lowering/cpu/vector_loops.h"
#include "lowering/program/kernel_passes.h"
#include "support/numbers.h"

namespace roe {
namespace {

constexpr std::size_t kTileElements = 1024;
constexpr std::size_t kLongestWholeRow = 4096;
constexpr std::size_t kLineFloats = 16;
/// Below this many instructions times elements, a thread is not worth waking.
constexpr std::size_t kKernelWorkPerThread = 32768;

constexpr std::size_t whole_lines(std::size_t floats) {
  return (floats + kLineFloats - 1) / kLineFloats * kLineFloats;
}

struct TileBlock {
  std::size_t rows;
  std::size_t width;
  std::size_t row_stride;
  std::size_t column_stride;

  bool is_dense() const {
    return (width == 1 || column_stride == 1) && (rows == 1 || row_stride == width);
  }
};

void gather_block(const float* from, const TileBlock& block, float* to) {
  for (std::size_t row = 0; row < block.rows; ++row, from += block.row_stride, to += block.width) {
    if (block.column_stride == 1) {
      std::copy_n(from, block.width, to);
    } else if (block.column_stride == 0) {
      std::fill_n(to, block.width, *from);
    } else {
      for (std::size_t column = 0; column < block.width; ++column) {
        to[column] = from[column * block.column_stride];
      }
    }
  }
}

void scatter_block(const float* from, const TileBlock& block, float* to) {
  if (block.is_dense()) {
    std::copy_n(from, block.rows * block.width, to);
    return;
  }
  for (std::size_t row = 0; row < block.rows; ++row, from += block.width, to += block.row_stride) {
    if (block.column_stride == 1) {
      std::copy_n(from, block.width, to);
    } else {
      for (std::size_t column = 0; column < block.width; ++column) {
        to[column * block.column_stride] = from[column];
      }
    }
  }
}

class CpuKernel {
 public:
  CpuKernel(Kernel kernel, CpuArena& arena)
      : kernel_(std::move(kernel)), arena_(arena), per_row_(per_row_values(kernel_)) {
    choose_tiles();
    schedule();
    const std::size_t work = element_count(kernel_.shape) * (kernel_.code.size() + 1);
    tasks_ = std::clamp<std::size_t>(work / kKernelWorkPerThread, 1,
                                     std::min<std::size_t>(arena.workers().threads(), tiles_));
    arena.reserve_scratch(tasks_ * scratch_floats_);
  }

  void operator()(std::size_t step) const {
    arena_.workers().parallel_for(tasks_, [&](std::size_t task) {
      Tile tile;
      tile.step = step;
      tile.scratch = arena_.scratch() + task * scratch_floats_;
      for (std::size_t i = tiles_ * task / tasks_; i < tiles_ * (task + 1) / tasks_; ++i) {
        run_tile(i, tile);
      }
    });
  }

 private:
  struct Tile {
    std::size_t step = 0;
    float* scratch = nullptr;
    std::size_t outer = 0;  // Among the points of all but the last two axes.
    std::size_t row = 0;
    std::size_t rows = 0;
    std::size_t column = 0;
    std::size_t width = 0;
    std::array<const float*, kMaxKernelInstructions> values;  // Each is set before it is read.
  };

  // One instruction, and where in the scratch space its value goes.
  struct Call {
    std::uint32_t value;
    Kernel::Instruction instruction;
    std::size_t slot = 0;
    bool per_row = false;
    Repeated repeated = Repeated::Neither;
    MapLoop map = nullptr;
    MapLoop map_repeated = nullptr;
    FoldLoop fold = nullptr;
  };

  // Calls that are made for each stretch of the rows. Totals start with the first stretch.
  struct Walk {
    std::vector<Call> before;
    std::vector<Call> along;
  };

  void choose_tiles() {
    if (kernel_.shape.size() == 1) {
      kernel_.shape = padded(kernel_.shape, 2, 1);
      for_views([](View& view) { view.strides = padded(view.strides, 2, 0); });
    }
    outer_ = batch_axes(kernel_.shape);
    height_ = to_size(kernel_.shape[outer_.size()]);
    length_ = to_size(kernel_.shape.back());
    bool is_transposed = false;
    for_views([&](View& view) {
      is_transposed |= view.strides.back() > 1 && view.strides[outer_.size()] == 1;
    });
    // A view that runs across the rows needs enough of them to use each cache line whole.
    const std::size_t widest = is_transposed     ? kTileElements / std::min(height_, kLineFloats)
                               : kernel_.by_rows ? kLongestWholeRow
                                                 : kTileElements;
    width_ = length_ <= widest ? length_ : std::min(widest, kTileElements);
    rows_ = std::clamp<std::size_t>(kTileElements / width_, 1, height_);
    row_tiles_ = (height_ + rows_ - 1) / rows_;
    column_tiles_ = kernel_.by_rows ? 1 : (length_ + width_ - 1) / width_;
    tiles_ = element_count(outer_) * row_tiles_ * column_tiles_;
  }

  template <class Visit>
  void for_views(const Visit& visit) {
    std::ranges::for_each(kernel_.loads, visit);
    std::ranges::for_each(kernel_.stores, visit, &Kernel::Store::view);
  }

  void schedule() {
    scratch_floats_ = whole_lines(rows_ * width_);  // The first slot is for spreading row values.
    if (kernel_.by_rows && width_ < length_) {
      for (KernelPass& pass : passes_of(kernel_)) {
        pass.per_element.insert(pass.per_element.end(), pass.reductions.begin(),
                                pass.reductions.end());
        walks_.push_back({calls_for(pass.per_row), calls_for(pass.per_element)});
      }
    } else {
      std::vector<std::uint32_t> all(kernel_.code.size());
      std::iota(all.begin(), all.end(), 0);
      walks_.push_back({{}, calls_for(all)});
    }
  }

  std::vector<Call> calls_for(const std::vector<std::uint32_t>& values) {
    std::vector<std::uint32_t> last_use(kernel_.code.size());
    for (const std::uint32_t value : values) {
      for (const std::uint32_t operand : kernel_.code[value].operands()) {
        last_use[operand] = value;
      }
    }
    for (const Kernel::Store& store : kernel_.stores) {
      last_use[store.value] = to_u32(kernel_.code.size());
    }
    std::vector<Call> calls;
    calls.reserve(values.size());
    std::vector<std::size_t> slots(kernel_.code.size());
    std::vector<std::size_t> free_slots;
    for (const std::uint32_t value : values) {
      Call& call = calls.emplace_back(call_for(value));
      if (call.per_row || free_slots.empty()) {
        call.slot = scratch_floats_;
        scratch_floats_ += whole_lines(call.per_row ? rows_ : rows_ * width_);
      } else {
        call.slot = free_slots.back();
        free_slots.pop_back();
      }
      slots[value] = call.slot;
      for (const std::uint32_t operand : call.instruction.operands()) {
        if (!per_row_[operand] && last_use[operand] == value) {
          free_slots.push_back(slots[operand]);
          last_use[operand] = 0;
        }
      }
    }
    return calls;
  }

  Call call_for(std::uint32_t value) const {
    Call call{.value = value, .instruction = kernel_.code[value], .per_row = per_row_[value]};
    const auto [op, a, b, scalar] = call.instruction;
    if (op == TensorOp::Input || op == TensorOp::Scalar) {
      return call;
    }
    if (is_reduction(op)) {
      call.fold = fold_loop(op);
      return call;
    }
    call.map = map_loop(op);
    if (is_unary(op)) {
      call.instruction.b = a;
    } else if (per_row_[a] != per_row_[b]) {
      call.repeated = per_row_[a] ? Repeated::First : Repeated::Second;
      call.map_repeated = map_loop(op, call.repeated);
    }
    return call;
  }

  void run_tile(std::size_t index, Tile& tile) const {
    const std::size_t first = index % column_tiles_ * width_;
    const std::size_t end = kernel_.by_rows ? length_ : std::min(length_, first + width_);
    tile.row = index / column_tiles_ % row_tiles_ * rows_;
    tile.rows = std::min(rows_, height_ - tile.row);
    tile.outer = index / column_tiles_ / row_tiles_;
    for (const Walk& walk : walks_) {
      tile.column = first;
      for (const Call& call : walk.before) {
        run_call(call, tile);
      }
      for (; tile.column < end; tile.column += width_) {
        tile.width = std::min(width_, end - tile.column);
        for (const Call& call : walk.along) {
          run_call(call, tile);
        }
        if (&walk == &walks_.back()) {
          store(tile);
        }
      }
    }
  }

  void run_call(const Call& call, Tile& tile) const {
    const auto [op, a, b, scalar] = call.instruction;
    float* out = tile.scratch + call.slot;
    tile.values[call.value] = out;
    if (call.map_repeated != nullptr) {
      map_with_row_value(call, tile, out);
    } else if (call.map != nullptr) {
      call.map(tile.values[a], tile.values[b], out, tile.rows * (call.per_row ? 1 : tile.width));
    } else if (call.fold != nullptr) {
      if (tile.column == 0) {
        std::fill_n(out, tile.rows, definition_of(op).identity);
      }
      call.fold(spread(a, tile), tile.rows, tile.width, out);
    } else if (op == TensorOp::Scalar) {
      std::fill_n(out, tile.rows, scalar);
    } else if (op == TensorOp::Input) {
      load(call, tile, out);
    }
  }

  // A dense block is read where it lies, and any other is gathered into `out`.
  void load(const Call& call, Tile& tile, float* out) const {
    const View& view = kernel_.loads[call.instruction.a];
    if (const TileBlock block = block_of(view, tile); block.is_dense() && !call.per_row) {
      tile.values[call.value] = corner_of(view, tile);
    } else {
      gather_block(corner_of(view, tile), block, out);
    }
  }

  void map_with_row_value(const Call& call, const Tile& tile, float* out) const {
    const auto [op, a, b, scalar] = call.instruction;
    const bool first = call.repeated == Repeated::First;
    if (kernel_.code[first ? a : b].op == TensorOp::Scalar) {
      call.map_repeated(tile.values[a], tile.values[b], out, tile.rows * tile.width);
    } else if (tile.width < kLineFloats) {
      call.map(spread(a, tile), spread(b, tile), out, tile.rows * tile.width);
    } else {
      for (std::size_t row = 0; row < tile.rows; ++row) {
        const std::size_t start = row * tile.width;
        call.map_repeated(tile.values[a] + (first ? row : start),
                          tile.values[b] + (first ? start : row), out + start, tile.width);
      }
    }
  }

  // The value at every point of the tile. Valid until another row value is spread.
  const float* spread(std::uint32_t value, const Tile& tile) const {
    if (!per_row_[value]) {
      return tile.values[value];
    }
    gather_block(tile.values[value], {tile.rows, tile.width, 1, 0}, tile.scratch);
    return tile.scratch;
  }

  void store(const Tile& tile) const {
    for (const auto& [value, view] : kernel_.stores) {
      const float* from = kernel_.is_per_row(view) ? tile.values[value] : spread(value, tile);
      if (float* to = corner_of(view, tile); to != from) {
        scatter_block(from, block_of(view, tile), to);
      }
    }
  }

  TileBlock block_of(const View& view, const Tile& tile) const {
    return {tile.rows, kernel_.is_per_row(view) ? 1 : tile.width,
            to_size(view.strides[outer_.size()]), to_size(view.strides.back())};
  }

  float* corner_of(const View& view, const Tile& tile) const {
    return arena_.at(view, tile.step) + strided_index(tile.outer, outer_, view.strides) +
           tile.row * to_size(view.strides[outer_.size()]) +
           tile.column * to_size(view.strides.back());
  }

  Kernel kernel_;
  CpuArena& arena_;
  std::vector<bool> per_row_;
  Shape outer_;
  std::size_t height_ = 0;  // The last two extents.
  std::size_t length_ = 0;
  std::size_t rows_ = 0;  // A whole tile's.
  std::size_t width_ = 0;
  std::size_t row_tiles_ = 0;
  std::size_t column_tiles_ = 0;
  std::size_t tiles_ = 0;
  std::size_t tasks_ = 0;
  std::size_t scratch_floats_ = 0;  // For each task.
  std::vector<Walk> walks_;
};

}  // namespace

CpuCall bind_kernel(const Kernel& kernel, CpuArena& arena) { return CpuKernel(kernel, arena); }

}  // namespace roe
