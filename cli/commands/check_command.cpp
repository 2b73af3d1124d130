#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "lang/lint/program_check.h"
#include "support/json_writer.h"

namespace roe::cli {
namespace {

struct CheckArguments {
  std::vector<std::string> files;
  bool strict = false;
  bool json = false;
};

void declare_check(Options options, CheckArguments& arguments) {
  options.texts("files", arguments.files, "FILE", "The program's rule files, in order");
  options.flag("--strict-mode", arguments.strict,
               "Globals must start with `$`, and other variables must not");
  options.flag("--json", arguments.json, "Print one JSON object");
}

std::string_view severity_of(const Finding& finding) {
  return finding.is_error ? "error" : "warning";
}

std::string findings_as_json(const std::vector<Finding>& findings) {
  return json_text([&](JsonWriter& json) {
    const auto list = json.each(findings, [&](const Finding& finding) {
      const bool has_place = finding.place.source != nullptr;
      json.object({{"severity", severity_of(finding)},
                   {"place", has_place ? std::optional(locate(finding.place)) : std::nullopt},
                   {"cause", finding.cause}});
    });
    json.object({{"format", "roe-check"}, {"version", 1}, {"findings", list}});
  });
}

ExitStatus check_files(const CheckArguments& arguments) {
  if (arguments.files.empty()) {
    refuse_usage("check needs the program's rule files");
  }
  const std::vector<std::filesystem::path> files(arguments.files.begin(), arguments.files.end());
  const CheckedProgram checked = check_program(files, {.strict = arguments.strict});
  const auto errors = std::ranges::count(checked.findings, true, &Finding::is_error);
  const auto warnings = std::ssize(checked.findings) - errors;
  if (arguments.json) {
    print_result(findings_as_json(checked.findings) + '\n');
  } else {
    for (const Finding& finding : checked.findings) {
      print_diagnostic(render(finding.place, severity_of(finding), finding.cause));
    }
    print_result(fmt::format("{} error{}, {} warning{}\n", errors, errors == 1 ? "" : "s", warnings,
                             warnings == 1 ? "" : "s"));
  }
  flush_results();
  return errors == 0 ? ExitStatus::Success : ExitStatus::BadInput;
}

}  // namespace

void add_check(CommandLine& line) {
  line.add("check", "List the errors and likely slips in rule files, without running them",
           declare_check, check_files);
}

}  // namespace roe::cli
