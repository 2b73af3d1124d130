#pragma once

// The terminal folder holds what belongs to the process and so not to the library: its standard
// streams, signals, line editing and heap.

#include <string>
#include <string_view>

namespace roe::cli {

/// To standard output. Throws `Error` if that fails.
void print_result(std::string_view text);
void flush_results();

/// A line to standard error, after whatever results came before it.
void print_diagnostic(const std::string& message);

/// A line on a terminal's standard error, which the next output of any kind replaces.
void show_status(const std::string& line);
void wipe_status();

}  // namespace roe::cli
