#pragma once

#include <string>
#include <string_view>

#include "lowering/ir/element_type.h"

namespace roe {

/// Reads NumPy's format, in either byte order and either axis order. For f32 it takes float32 or
/// float64; for the other types, bools and any integers that fit. Throws `Error` for anything else.
TypedTensor from_npy(std::string_view bytes, ElementType type);

/// What comes before the elements in a file.
std::string npy_header(const Shape& shape, ElementType type);

/// `NAME.npy`, with `%XX` for `%`, slashes and control characters, so that it stays in its folder.
std::string npy_file_name(std::string_view tensor_name);

}  // namespace roe
