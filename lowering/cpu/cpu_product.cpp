// Cuts a product into tiles by its shape alone, so that its bits are the same on any number of
// threads, and gives each to OpenBLAS or to the direct loops.

#include "lowering/cpu/cpu_arena.h"
#include "lowering/cpu/direct_product.h"
#include "lowering/cpu/openblas.h"
#include "lowering/cpu/vector_loops.h"

namespace roe {
namespace {

/// Multiply-adds that repay a thread.
constexpr double kProductWorkPerTask = 1 << 19;

class CpuProduct {
 public:
  CpuProduct(const Product& product, CpuArena& arena)
      : product_(product),
        arena_(arena),
        a_(matrix_layout(product.a_shape(), product.a.strides).value_or(MatrixLayout{})),
        b_(matrix_layout(product.b_shape(), product.b.strides).value_or(MatrixLayout{})),
        c_(matrix_layout(product.c_shape(), product.c.strides).value_or(MatrixLayout{})),
        rows_(to_size(product.rows)),
        columns_(to_size(product.columns)),
        blas_(suits_direct_loops() ? nullptr : &OpenBlas::get()) {
    choose_tiles();
  }

  void operator()(std::size_t step) const {
    std::optional<OpenBlas::OnCallingThread> alone;
    if (blas_ != nullptr) {
      alone.emplace();
    }
    arena_.workers().for_pieces(tiles_, tiles_per_task_, [&](std::size_t begin, std::size_t end) {
      for (std::size_t tile = begin; tile < end; ++tile) {
        multiply(tile_at(tile, step));
      }
    });
  }

 private:
  bool suits_direct_loops() const {
    constexpr std::int64_t kFewRows = 16;
    constexpr std::int64_t kFewColumns = 96;
    return has_avx2() && !b_.transposed &&
           (product_.rows <= kFewRows || product_.columns <= kFewColumns);
  }

  // Halves the longer side while the halves stay large, as each tile reads its operands anew.
  void choose_tiles() {
    constexpr std::size_t kEnoughTiles = 64;
    const std::size_t shortest_side = blas_ != nullptr ? 192 : 512;
    const std::size_t batch = element_count(product_.batch);
    const auto work = [&] {
      return static_cast<double>(rows_ * columns_) * static_cast<double>(product_.inner);
    };
    const auto count = [](std::int64_t extent, std::size_t piece) {
      return (to_size(extent) + piece - 1) / piece;
    };
    for (tiles_ = batch; tiles_ < kEnoughTiles && work() >= 2 * kProductWorkPerTask;) {
      std::size_t& side = rows_ > columns_ ? rows_ : columns_;
      if (side < (tiles_ == 1 ? 32 : 2 * shortest_side)) {
        break;
      }
      side = (side + 31) / 32 * 16;
      row_tiles_ = count(product_.rows, rows_);
      column_tiles_ = count(product_.columns, columns_);
      tiles_ = batch * row_tiles_ * column_tiles_;
    }
    tiles_per_task_ = static_cast<std::size_t>(std::max(1.0, kProductWorkPerTask / work()));
  }

  DirectProduct tile_at(std::size_t index, std::size_t step) const {
    const std::size_t column = index % column_tiles_ * columns_;
    const std::size_t row = index / column_tiles_ % row_tiles_ * rows_;
    const std::size_t matrix = index / column_tiles_ / row_tiles_;
    const auto stride = [&](const View& view, std::size_t axis) {
      return to_size(view.strides[product_.batch.size() + axis]);
    };
    const auto corner = [&](const View& view, std::size_t down, std::size_t across) {
      return arena_.at(view, step) + strided_index(matrix, product_.batch, view.strides) +
             down * stride(view, 0) + across * stride(view, 1);
    };
    return {corner(product_.a, row, 0),      corner(product_.b, 0, column),
            corner(product_.c, row, column), std::min(rows_, to_size(product_.rows) - row),
            to_size(product_.inner),         std::min(columns_, to_size(product_.columns) - column),
            stride(product_.a, 0),           stride(product_.a, 1),
            stride(product_.b, 0),           stride(product_.c, 0)};
  }

  void multiply(const DirectProduct& tile) const {
#if defined(__x86_64__)
    if (blas_ == nullptr) {
      multiply_directly(tile);
      return;
    }
#endif
    blas_->sgemm(CblasRowMajor, a_.transposed ? CblasTrans : CblasNoTrans,
                 b_.transposed ? CblasTrans : CblasNoTrans, static_cast<int>(tile.rows),
                 static_cast<int>(tile.columns), static_cast<int>(tile.inner), 1, tile.a,
                 a_.leading, tile.b, b_.leading, 0, tile.c, c_.leading);
  }

  const Product& product_;
  CpuArena& arena_;
  MatrixLayout a_;
  MatrixLayout b_;
  MatrixLayout c_;
  std::size_t rows_;  // A whole tile's.
  std::size_t columns_;
  const OpenBlas* blas_;  // Null for the direct loops.
  std::size_t row_tiles_ = 1;
  std::size_t column_tiles_ = 1;
  std::size_t tiles_ = 0;
  std::size_t tiles_per_task_ = 0;
};

}  // namespace

CpuCall bind_product(const Product& product, CpuArena& arena) { return CpuProduct(product, arena); }

}  // namespace roe
