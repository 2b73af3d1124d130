#pragma once

#include <filesystem>

#include "lowering/ir/tensor_graph.h"
#include "roe/lowering/onnx_options.h"

namespace roe {

/// The front end that turns an ONNX model into the tensor IR, with its weights stored. Throws one
/// `Error` that lists all that it found wrong or unsupported.
TensorGraph import_onnx_model(const std::filesystem::path& path, const OnnxOptions& options);

}  // namespace roe
