#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace roe {

/// Reads a file, pipe or device to its end. Throws `Error` with the path and the cause, also if it
/// holds more than `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Writes under a temporary name and renames, so a failure leaves any earlier file as it was.
/// A pipe or device is written in place.
void write_file(const std::filesystem::path& path, std::string_view bytes);

void append_to_file(const std::filesystem::path& path, std::string_view bytes);

/// Makes a folder and its parents, unless they are there.
void make_folder(const std::filesystem::path& path);

}  // namespace roe
