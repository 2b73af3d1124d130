#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lowering/ir/shape.h"

namespace roe {

/// A row-major f32 tensor in host memory.
struct HostTensor {
  Shape shape;
  std::vector<float> values;
};

/// Reads NumPy's format: float32 or float64, in either byte order and either axis order. Throws
/// `Error` for anything else.
HostTensor from_npy(std::string_view bytes);

std::string to_npy(const HostTensor& tensor);

/// `NAME.npy`, with `%XX` for `%`, slashes and control characters, so that it stays in its folder.
std::string npy_file_name(std::string_view tensor_name);

}  // namespace roe
