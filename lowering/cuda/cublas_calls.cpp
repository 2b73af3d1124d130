#include "lowering/cuda/cublas_calls.h"

namespace roe {

// A row-major matrix is its own transpose in column-major order, so this asks for c' = b' a'.
CublasCalls::CublasCalls(const Product& product) : product_(&product), outer_(product.batch) {
  const bool is_batched = !outer_.empty() && outer_.back() <= kMaxExtent;
  const int count = is_batched ? static_cast<int>(outer_.back()) : 1;
  outer_.resize(outer_.size() - (is_batched ? 1 : 0));
  const auto matrices = [&](const View& view, const Shape& shape) {
    const MatrixLayout layout = matrix_layout(shape, view.strides).value_or(MatrixLayout{});
    return CublasCall::Matrices{view.byte_offset, layout.transposed, layout.leading,
                                is_batched ? view.strides[outer_.size()] : 0};
  };
  first_ = {static_cast<int>(product.columns),      static_cast<int>(product.rows),
            static_cast<int>(product.inner),        count,
            matrices(product.b, product.b_shape()), matrices(product.a, product.a_shape()),
            matrices(product.c, product.c_shape())};
}

CublasCall CublasCalls::at(std::size_t index, std::size_t step) const {
  const auto skipped = [&](const View& view) {
    return (strided_index(index, outer_, view.strides) + step * to_size(view.step_stride)) *
           sizeof(float);
  };
  CublasCall call = first_;
  call.a.byte_offset += skipped(product_->b);
  call.b.byte_offset += skipped(product_->a);
  call.c.byte_offset += skipped(product_->c);
  return call;
}

}  // namespace roe
