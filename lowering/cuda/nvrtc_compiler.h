#pragma once

// The cuda folder is the CUDA back end. It compiles fused kernels with NVRTC, and leaves matrix
// products to cuBLAS. Both libraries are loaded on first use.

#include <filesystem>
#include <string>

#include "support/shared_library.h"

namespace roe {

/// Loads `lib<name>.so` of the CUDA version that roe was built with, from the usual places.
SharedLibrary load_toolkit_library(std::string_view name);

/// Throws `Error`, with the mend, unless NVRTC is there and makes code for this architecture.
void require_nvrtc_for(int architecture);

/// Compiles CUDA source to a cubin for an architecture such as 90. Needs NVRTC but no GPU. Throws
/// `Error` with the compiler's log.
std::string compile_with_nvrtc(const std::string& source, int architecture);

/// The same, through a folder that keeps each cubin by its source, unless the path is empty. A
/// folder that cannot be read or written is passed over.
std::string compile_with_cache(const std::string& source, int architecture,
                               const std::filesystem::path& folder);

}  // namespace roe
