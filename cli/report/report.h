#pragma once

// The report folder logs what each iteration and rule did, and writes that as JSON, a page or a
// table.

#include <string>

#include "cli/report/run_log.h"

namespace roe::cli {

/// `error` is what ended the program, or "".
std::string report_json(const RunLog& log, const std::string& error);

/// One page that needs no other file, around a report's JSON.
std::string report_page(std::string_view json);

/// The rules that took the most time, as a table.
std::string profile_table(const RunLog& log);

}  // namespace roe::cli
