// Cuts a product into tiles, each a band of rows by one panel of columns, and those into patches.
// A tile takes the inner axis in blocks, so that its stretch of the panel stays in the second-level
// cache while the rows pass by.

#include "lowering/cpu/packed_weights.h"
#include "lowering/cpu/product_patches.h"
#include "lowering/cpu/tile_copies.h"
#include "lowering/program/product_chain.h"

namespace roe {
namespace {

/// Multiply-adds that repay a thread.
constexpr double kProductWorkPerTask = 1 << 19;
constexpr std::size_t kMostBandRows = 264;
constexpr std::size_t kMostBlockDepth = 768;
/// An epilogue takes so many rows at a time, while they are still in the first-level cache.
constexpr std::size_t kRowsPerEpilogue = 48;

constexpr std::size_t parts_of(std::size_t size, std::size_t part) {
  return (size + part - 1) / part;
}

UnfoldedMatrix left_operand(const Product& product, const Kernel* before) {
  const Strides& strides = product.a.strides;
  return (before != nullptr ? unfolding_of(*before, product) : std::nullopt)
      .value_or(UnfoldedMatrix{product.a.byte_offset,
                               {product.rows},
                               {strides[strides.size() - 2]},
                               {product.inner},
                               {strides.back()}});
}

class CpuProduct {
 public:
  CpuProduct(const Product& product, CpuArena& arena, const PackedWeights* packed,
             const Kernel* before, const Kernel* after)
      : product_(product),
        arena_(arena),
        packed_(packed != nullptr ? packed->of(product) : nullptr),
        a_(left_operand(product, before)),
        rows_(to_size(product.rows)),
        columns_(to_size(product.columns)),
        width_(panel_width(arena.vector_floats())),
        panels_(parts_of(columns_, width_)),
        band_rows_(parts_of(parts_of(rows_, parts_of(rows_, kMostBandRows)), kPatchRows) *
                   kPatchRows),
        bands_(parts_of(rows_, band_rows_)),
        tiles_(element_count(product.batch) * bands_ * panels_) {
    if (const std::optional<Kernel> kernel =
            after != nullptr ? epilogue_of(product, *after) : std::nullopt) {
      epilogue_ = bind_epilogue(*kernel, product.c.byte_offset, width_, arena);
    }
    for (std::size_t row = 0; a_.rows.size() > 1 && row < rows_; ++row) {
      row_offsets_.push_back(strided_index(row, a_.rows, a_.row_strides));
    }
    cut_inner_axis();
    const double work =
        static_cast<double>(element_count(product.c_shape())) * static_cast<double>(product.inner);
    tasks_ = static_cast<std::size_t>(
        std::clamp(work / kProductWorkPerTask, 1.0,
                   static_cast<double>(std::min<std::size_t>(arena.workers().threads(), tiles_))));
    scratch_floats_ = (band_rows_ + kMostBlockDepth) * width_ + epilogue_.scratch_floats;
    arena.reserve_scratch(tasks_ * scratch_floats_);
  }

  void operator()(std::size_t step) const {
    arena_.workers().parallel_for(tasks_, [&](std::size_t task) {
      for (std::size_t i = tiles_ * task / tasks_; i < tiles_ * (task + 1) / tasks_; ++i) {
        multiply(tile_at(i, step, arena_.scratch() + task * scratch_floats_));
      }
    });
  }

 private:
  struct Block {
    std::size_t first = 0;  // Along the inner axis.
    std::size_t depth = 0;
    std::vector<InnerRun> runs = {};
  };

  struct Tile {
    std::size_t row;
    std::size_t rows;
    std::size_t column;
    std::size_t width;
    const float* a;  // The start of its matrix.
    const float* b;  // These two start at its corner.
    float* c;
    float* scratch;  // Room for its result, for a block of its panel, and for the epilogue.
  };

  void cut_inner_axis() {
    const std::size_t inner = to_size(product_.inner);
    const std::size_t length = to_size(a_.columns.back());
    const std::size_t most = parts_of(inner, parts_of(inner, kMostBlockDepth));
    for (std::size_t k = 0; k < inner;) {
      if (blocks_.empty() || blocks_.back().depth == most) {
        blocks_.push_back({k});
      }
      Block& block = blocks_.back();
      const std::size_t taken = std::min(length - k % length, most - block.depth);
      block.runs.push_back({strided_index(k, a_.columns, a_.column_strides), taken});
      block.depth += taken;
      k += taken;
    }
  }

  std::size_t stride_of(const View& view, std::size_t axis) const {
    return to_size(view.strides[product_.batch.size() + axis]);
  }

  Tile tile_at(std::size_t index, std::size_t step, float* scratch) const {
    const std::size_t column = index % panels_ * width_;
    const std::size_t row = index / panels_ % bands_ * band_rows_;
    const auto into = [&](const View& view) {
      return step * to_size(view.step_stride) +
             strided_index(index / panels_ / bands_, product_.batch, view.strides);
    };
    const View& b = product_.b;
    const View& c = product_.c;
    return {row,
            std::min(band_rows_, rows_ - row),
            column,
            std::min(width_, columns_ - column),
            arena_.at(a_.byte_offset) + into(product_.a),
            arena_.at(b.byte_offset) + into(b) + column * stride_of(b, 1),
            arena_.at(c.byte_offset) + into(c) + row * stride_of(c, 0) + column,
            scratch};
  }

  // An operand that is not packed is copied, unless few patches read it or its rows lie close.
  DenseRows<const float> panel_of(const Tile& tile, const Block& block) const {
    if (packed_ != nullptr) {
      const DenseRows<const float> whole = packed_->from_column(tile.column);
      return {whole[block.first], whole.stride};
    }
    const TileBlock source{block.depth, tile.width, stride_of(product_.b, 0),
                           stride_of(product_.b, 1)};
    const float* start = tile.b + block.first * source.row_stride;
    const std::size_t whole = parts_of(tile.width, arena_.vector_floats()) * arena_.vector_floats();
    if (source.column_stride == 1 && whole == tile.width &&
        (tile.rows <= 2 * kPatchRows || source.row_stride <= 2 * width_)) {
      return {start, source.row_stride};
    }
    const DenseRows<float> copy{tile.scratch + band_rows_ * width_, whole};
    if (whole != tile.width) {
      std::fill_n(copy.data, block.depth * whole, 0.0F);
    }
    gather_block(start, source, copy);
    return {copy.data, copy.stride};
  }

  void multiply(const Tile& tile) const {
    const bool is_direct = !epilogue_.finish && tile.width % arena_.vector_floats() == 0;
    const DenseRows<float> c = is_direct ? DenseRows<float>{tile.c, stride_of(product_.c, 0)}
                                         : DenseRows<float>{tile.scratch, width_};
    // Patches are of about one height, since a low one would wait for memory.
    const std::size_t patches = parts_of(tile.rows, kPatchRows);
    for (const Block& block : blocks_) {
      Patch patch{{},         to_size(a_.column_strides.back()),
                  block.runs, panel_of(tile, block),
                  c,          block.first != 0,
                  nullptr,    0};
      // Packed blocks follow each other, and each patch fetches a share of the next.
      patch.ahead = packed_ != nullptr ? patch.b[block.depth] : patch.b.data;
      patch.ahead_step = packed_ != nullptr ? parts_of(width_, patches) : 0;
      for (std::size_t i = 0, row = 0, finished = 0; i < patches; ++i) {
        const std::size_t rows = parts_of(tile.rows - row, patches - i);
        for (std::size_t r = 0; r < rows; ++r) {
          patch.a[r] = tile.a + row_offset(tile.row + row + r);
        }
        patch.c.data = c[row];
        patch_loop(arena_.vector_floats(), rows, tile.width)(patch);
        patch.ahead += patch.ahead_step * block.depth;
        row += rows;
        if (!is_direct && &block == &blocks_.back() &&
            (row == tile.rows || row - finished >= kRowsPerEpilogue)) {
          finish(tile, std::exchange(finished, row), row);
        }
      }
    }
  }

  std::size_t row_offset(std::size_t row) const {
    return !row_offsets_.empty() ? row_offsets_[row]
           : a_.rows.empty()     ? 0
                                 : row * to_size(a_.row_strides[0]);
  }

  // Takes some of the tile's rows from the scratch space to where they belong.
  void finish(const Tile& tile, std::size_t begin, std::size_t end) const {
    const DenseRows<const float> values{tile.scratch + begin * width_, width_};
    const std::size_t stride = stride_of(product_.c, 0);
    if (epilogue_.finish) {
      epilogue_.finish({values, tile.row + begin, end - begin, tile.column, tile.width},
                       tile.scratch + (band_rows_ + kMostBlockDepth) * width_);
    } else {
      scatter_block(values, {end - begin, tile.width, stride, 1}, tile.c + begin * stride);
    }
  }

  const Product& product_;
  CpuArena& arena_;
  const PackedMatrix* packed_;
  UnfoldedMatrix a_;
  std::size_t rows_;
  std::size_t columns_;
  std::size_t width_;  // Of a whole panel.
  std::size_t panels_;
  std::size_t band_rows_;
  std::size_t bands_;
  std::size_t tiles_;
  CpuEpilogue epilogue_;
  std::vector<std::size_t> row_offsets_;  // Only where the rows of `a` run over several axes.
  std::vector<Block> blocks_;
  std::size_t tasks_ = 1;
  std::size_t scratch_floats_ = 0;  // For each task.
};

}  // namespace

CpuCall bind_product(const Product& product, CpuArena& arena, const PackedWeights* packed,
                     const Kernel* before, const Kernel* after) {
  return CpuProduct(product, arena, packed, before, after);
}

}  // namespace roe
