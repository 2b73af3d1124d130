// A load thread's part of one operand's slab: `Width` rows of A, or columns of B, out of `Extent`.
// All of its loads are in flight together, and neighbouring threads read neighbouring addresses.
template <unsigned Width, unsigned Extent, unsigned Inner, size_t Stride, size_t InnerStride>
class Panel {
 public:
  __device__ Panel(const float* matrix, unsigned first, unsigned depth, unsigned thread)
      : thread_(thread) {
#pragma unroll
    for (unsigned i = 0; i < kCount; ++i) {
      const unsigned line = first + line_of(i);
      const unsigned k = depth + depth_of(i);
      values_[i] = line < Extent && k < Inner ? matrix[line * Stride + k * InnerStride] : 0.0f;
    }
  }

  template <class Lines>
  __device__ void copy_to(Lines& slab) const {
#pragma unroll
    for (unsigned i = 0; i < kCount; ++i) {
      slab[depth_of(i)][line_of(i)] = values_[i];
    }
  }

 private:
  static constexpr unsigned kCount = Width * kSlabDepth / kLoadThreads;

  __device__ unsigned line_of(unsigned i) const {
    return InnerStride == 1 ? thread_ / kSlabDepth + i * (kLoadThreads / kSlabDepth)
                            : thread_ % Width;
  }
  __device__ unsigned depth_of(unsigned i) const {
    return InnerStride == 1 ? thread_ % kSlabDepth : thread_ / Width + i * (kLoadThreads / Width);
  }

  unsigned thread_;
  float values_[kCount];
};

// The three engines' parts of a product. A site takes every `sites`-th tile, from `rank` on.

template <class Work>
__device__ __noinline__ void load_tiles(Engine& engine, unsigned rank, unsigned sites,
                                        const float* a, const float* b) {
  using A = typename Work::A;
  using B = typename Work::B;
  for (unsigned tile = rank; tile < Work::kTiles; tile += sites) {
    const unsigned matrix = Work::matrix_of(tile);
    for (unsigned depth = 0; depth < Work::kInner; depth += kSlabDepth) {
      const Panel<Work::kTileRows, Work::kRows, Work::kInner, A::kRowStride, A::kColumnStride> rows(
          a + A::offset(matrix, 0, 0), Work::top_of(tile), depth, engine.thread);
      const Panel<Work::kTileColumns, Work::kColumns, Work::kInner, B::kColumnStride, B::kRowStride>
          columns(b + B::offset(matrix, 0, 0), Work::left_of(tile), depth, engine.thread);
      Slab& slab = rings().operands.begin_put(engine);
      rows.copy_to(slab.a);
      columns.copy_to(slab.b);
      rings().operands.end_put(engine);
    }
  }
}

// The threads stand in a square, and each keeps its patch of the tile in registers.
template <class Work>
__device__ __noinline__ void multiply_tiles(Engine& engine, unsigned rank, unsigned sites) {
  constexpr unsigned kSide = 16;
  static_assert(kSide * kSide == kComputeThreads);
  constexpr unsigned kHeight = Work::kTileRows / kSide;
  constexpr unsigned kWidth = Work::kTileColumns / kSide;
  const unsigned top = engine.thread / kSide * kHeight;
  const unsigned left = engine.thread % kSide * kWidth;
  for (unsigned tile = rank; tile < Work::kTiles; tile += sites) {
    float sums[kHeight][kWidth] = {};
    for (unsigned depth = 0; depth < Work::kInner; depth += kSlabDepth) {
      const Slab& slab = rings().operands.begin_take(engine);
#pragma unroll 8
      for (unsigned k = 0; k < kSlabDepth; ++k) {
        for (unsigned i = 0; i < kHeight; ++i) {
          for (unsigned j = 0; j < kWidth; ++j) {
            sums[i][j] = fmaf(slab.a[k][top + i], slab.b[k][left + j], sums[i][j]);
          }
        }
      }
      rings().operands.end_take(engine);
    }
    Tile& result = rings().results.begin_put(engine);
    for (unsigned i = 0; i < kHeight; ++i) {
      for (unsigned j = 0; j < kWidth; ++j) {
        result.c[top + i][left + j] = sums[i][j];
      }
    }
    rings().results.end_put(engine);
  }
}

template <class Work>
__device__ __noinline__ void store_tiles(Engine& engine, unsigned rank, unsigned sites, float* c) {
  for (unsigned tile = rank; tile < Work::kTiles; tile += sites) {
    const Tile& result = rings().results.begin_take(engine);
    for (unsigned at = engine.thread; at < Work::kTileRows * Work::kTileColumns;
         at += kStoreThreads) {
      const unsigned i = at / Work::kTileColumns;
      const unsigned j = at % Work::kTileColumns;
      const unsigned row = Work::top_of(tile) + i;
      const unsigned column = Work::left_of(tile) + j;
      if (row < Work::kRows && column < Work::kColumns) {
        c[Work::C::offset(Work::matrix_of(tile), row, column)] = result.c[i][j];
      }
    }
    rings().results.end_take(engine);
  }
}
