// One axis of a batch of matrices. `Below` matrices lie within each step along it.
template <size_t Below, size_t Extent, size_t Stride>
struct Axis {
  static __device__ size_t offset(unsigned matrix) { return matrix / Below % Extent * Stride; }
};

template <size_t RowStride, size_t ColumnStride, class... Axes>
struct Layout {
  static constexpr size_t kRowStride = RowStride;
  static constexpr size_t kColumnStride = ColumnStride;

  static __device__ size_t offset([[maybe_unused]] unsigned matrix, unsigned row, unsigned column) {
    return ((row * RowStride + column * ColumnStride) + ... + Axes::offset(matrix));
  }
};

// C = A B for each matrix of a batch, cut into tiles of the result.
template <unsigned Batch, unsigned Rows, unsigned Inner, unsigned Columns, unsigned TileRows,
          unsigned TileColumns, class LayoutA, class LayoutB, class LayoutC>
struct Product {
  using A = LayoutA;
  using B = LayoutB;
  using C = LayoutC;
  static constexpr unsigned kRows = Rows;
  static constexpr unsigned kInner = Inner;
  static constexpr unsigned kColumns = Columns;
  static constexpr unsigned kTileRows = TileRows;
  static constexpr unsigned kTileColumns = TileColumns;
  static constexpr unsigned kTilesDown = (Rows + TileRows - 1) / TileRows;
  static constexpr unsigned kTilesAcross = (Columns + TileColumns - 1) / TileColumns;
  static constexpr unsigned kTiles = Batch * kTilesDown * kTilesAcross;

  static __device__ unsigned matrix_of(unsigned tile) { return tile / kTilesAcross / kTilesDown; }
  static __device__ unsigned top_of(unsigned tile) {
    return tile / kTilesAcross % kTilesDown * TileRows;
  }
  static __device__ unsigned left_of(unsigned tile) { return tile % kTilesAcross * TileColumns; }
};
