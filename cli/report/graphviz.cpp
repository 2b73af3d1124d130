#include "cli/report/graphviz.h"

#include <fmt/core.h>

#include "support/source.h"
#include "support/subprocess.h"

namespace roe::cli {

std::string render_svg(const std::string& dot) {
  ProgramOutcome outcome;
  try {
    outcome = run_program({"dot", "-Tsvg"}, dot);
  } catch (const Error& error) {
    throw Error(fmt::format(
        "--to-svg cannot start Graphviz's `dot` ({}); install graphviz, or use --to-dot",
        error.cause()));
  }
  if (!outcome.succeeded) {
    throw Error(fmt::format("Graphviz's `dot` failed ({}); --to-dot writes what it was given",
                            abbreviate(outcome.errors.substr(0, outcome.errors.find('\n')))));
  }
  return std::move(outcome.output);
}

}  // namespace roe::cli
