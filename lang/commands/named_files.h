#pragma once

// The files that a program names in `include` and `input`.

#include <filesystem>
#include <set>

namespace roe {

/// The program itself, and every file that running it could read, found without running it. What is
/// no regular file, or cannot be parsed, is not looked into.
std::set<std::filesystem::path> files_read_by(const std::filesystem::path& program,
                                              const std::filesystem::path& fact_directory);

}  // namespace roe
