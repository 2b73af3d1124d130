__device__ inline unsigned at_most(unsigned index, unsigned last) {
  return index < last ? index : last;
}

// Each thread keeps a tile in registers. Past the matrix's edge it repeats the last row or column.
template <class Work>
__device__ __forceinline__ void multiply_by_threads(const float* a, const float* b, float* c) {
  for (unsigned tile = threadIdx.x; tile < Work::kTiles; tile += kThreads) {
    const unsigned matrix = Work::matrix_of(tile);
    const unsigned top = Work::top_of(tile);
    const unsigned left = Work::left_of(tile);
    float sums[Work::kTileRows][Work::kTileColumns] = {};
#pragma unroll 8
    for (unsigned k = 0; k < Work::kInner; ++k) {
      for (unsigned i = 0; i < Work::kTileRows; ++i) {
        for (unsigned j = 0; j < Work::kTileColumns; ++j) {
          sums[i][j] = fmaf(a[Work::A::offset(matrix, at_most(top + i, Work::kRows - 1), k)],
                            b[Work::B::offset(matrix, k, at_most(left + j, Work::kColumns - 1))],
                            sums[i][j]);
        }
      }
    }
    for (unsigned i = 0; i < Work::kTileRows; ++i) {
      for (unsigned j = 0; j < Work::kTileColumns; ++j) {
        if (top + i < Work::kRows && left + j < Work::kColumns) {
          c[Work::C::offset(matrix, top + i, left + j)] = sums[i][j];
        }
      }
    }
  }
}

// For a few long sums. A tile is one element, and a warp shares it.
template <class Work>
__device__ __forceinline__ void multiply_by_warps(const float* a, const float* b, float* c) {
  for (unsigned tile = threadIdx.x / 32; tile < Work::kTiles; tile += kThreads / 32) {
    const unsigned matrix = Work::matrix_of(tile);
    const unsigned row = Work::top_of(tile);
    const unsigned column = Work::left_of(tile);
    float sum = 0.0f;
    for (unsigned k = threadIdx.x % 32; k < Work::kInner; k += 32) {
      sum = fmaf(a[Work::A::offset(matrix, row, k)], b[Work::B::offset(matrix, k, column)], sum);
    }
    sum = warp_reduce<true>(sum);
    if (threadIdx.x % 32 == 0) {
      c[Work::C::offset(matrix, row, column)] = sum;
    }
  }
}
