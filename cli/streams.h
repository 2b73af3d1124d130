#pragma once

#include <string>
#include <string_view>

namespace roe::cli {

/// To standard output. Throws `Error` if that fails.
void print_result(std::string_view text);
void flush_results();

/// A line to standard error, after whatever results came before it.
void print_diagnostic(const std::string& message);

}  // namespace roe::cli
