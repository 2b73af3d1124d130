#include "cli/report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace roe::cli {
namespace {

using Json = nlohmann::ordered_json;

// File names need not be UTF-8.
std::string text_of(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void append_item(std::string& list, std::string_view indent, const std::string& item) {
  list += fmt::format("{}\n{}{}", list.empty() ? "" : ",", indent, item);
}

std::string run_text(const Json& place, std::string_view reason, const std::string& iterations) {
  return fmt::format(R"({{"place":{},"stop_reason":"{}","iterations":[{}]}})", text_of(place),
                     reason, iterations);
}

}  // namespace

void Report::add_iteration(const IterationReport& iteration) {
  Json record = {{"ruleset", iteration.ruleset},
                 {"backend", iteration.backend},
                 {"matches", iteration.matches},
                 {"rows", iteration.rows},
                 {"changed", iteration.changed},
                 {"search_seconds", iteration.search_seconds},
                 {"apply_seconds", iteration.apply_seconds},
                 {"rebuild_seconds", iteration.rebuild_seconds}};
  if (iteration.backend != "cpu") {
    record["device"] = {{"matches_downloaded", iteration.device.matches_downloaded},
                        {"launches", iteration.device.launches},
                        {"pack_seconds", iteration.device.pack_seconds},
                        {"upload_seconds", iteration.device.upload_seconds},
                        {"download_seconds", iteration.device.download_seconds}};
  }
  append_item(iterations_, "    ", text_of(record));
}

void Report::end_run(Span place, StopReason reason) {
  const SourceLocation at = locate(place);
  append_item(runs_, "  ",
              run_text({{"file", at.file}, {"line", at.line}, {"column", at.column}},
                       name_of(reason), iterations_));
  iterations_.clear();
}

std::string Report::to_json(unsigned threads, const std::string& error) const {
  std::string runs = runs_;
  if (!iterations_.empty()) {
    append_item(runs, "  ", run_text(nullptr, "error", iterations_));
  }
  return fmt::format(
      R"({{"format":"roe-report","version":1,"threads":{},"seconds":{},"error":{},"runs":[{}]}})"
      "\n",
      threads, seconds_since(start_), text_of(error.empty() ? Json() : Json(error)), runs);
}

}  // namespace roe::cli
