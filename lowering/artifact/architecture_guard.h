#pragma once

#include <string>

#include "lowering/artifact/persistent_kernel.h"

namespace roe {

/// Preprocessor lines that refuse each architecture on which the kernel could not run, and name the
/// flag to pass instead. Without them it would compile, and then trap or fail to launch.
std::string architecture_guard(const PersistentKernel& kernel);

}  // namespace roe
