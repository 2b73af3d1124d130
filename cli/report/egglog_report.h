#pragma once

#include <string>

#include "cli/report/run_log.h"

namespace roe::cli {

/// The log with the keys of egglog's `RunReport`, for tools that read its --save-report.
std::string egglog_report_json(const RunLog& log, bool with_plans);

}  // namespace roe::cli
