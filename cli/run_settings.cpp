#include "cli/run_settings.h"

#include "cli/commands.h"
#include "cli/terminal/interrupt.h"
#include "support/machine.h"
#include "support/source.h"

namespace roe::cli {

void declare_settings(Options options, RunSettings& settings) {
  options.threads(settings.threads);
  options.fact_directory(settings.fact_directory);
  options.backend(settings.backend);
  options.amount("--row-limit", settings.row_limit, "Stop saturating above this many rows");
  options.seconds("--time-limit", settings.time_limit,
                  "Stop this long after the start of the run, or of a term's search");
  options.bytes("--memory-limit", settings.memory_limit,
                "Stop working near this size, such as 512M or 4G (default: 80% of free memory)");
  options.choice<bool>(
      "--scheduler", {{"simple", false}, {"back-off", true}},
      "For runs that name none: apply every match (the default), or hold busy rules back",
      [&](bool backs_off) { settings.backs_off = backs_off; });
  options.amount("--match-limit", settings.match_limit,
                 "Back off from a rule above this many matches (default: 1000)");
  options.amount("--ban-length", settings.ban_length,
                 "Back off for this many iterations at first (default: 5)");
  declare_method(options, "--extractor",
                 "Least tree cost (the default), low DAG cost or least DAG cost",
                 [&settings](ExtractionMethod chosen) { settings.extractor = chosen; });
  options.seconds("--extract-time-limit", settings.extract_time_limit,
                  "The longest search for one term of low DAG cost (default: 10)");
  options.flag("--exact-floats", settings.exact_floats, "Have `!=` tell 0.0 from -0.0");
  options.flag("--modulo-ac", settings.modulo_ac,
               "Take rewrites of commutativity and associativity as laws, and match modulo those");
  options.flag("--naive", settings.naive, "Fire rules on all matches, not only new ones");
  options.flag("--strict-mode", settings.strict, "Require `$` on globals, and on nothing else");
}

void declare_search_settings(Options options, RunSettings& settings) {
  options.number("--effort", settings.effort,
                 "The most work for a term, in graphs that are full to the row limit, which is "
                 "10000 unless it is given (default: 8; 1 is the term's own graph alone)");
  options.amount("--iteration-limit", settings.iteration_limit,
                 "The most iterations of each graph (default: 30)");
  options.text("--schedule", settings.schedule, "SCHEDULE",
               "What one iteration runs, as after `run-schedule`");
}

std::string placed_cause(const Error& error) {
  const std::optional<SourceLocation>& place = error.location();
  return place ? place_text(*place) + ": " + error.cause() : error.cause();
}

std::size_t usual_memory_limit() { return free_memory("/") / 5 * 4; }

RunSetup::RunSetup(const RunSettings& settings)
    : language{.allow_files = true,
               .exact_floats = settings.exact_floats,
               .on_warning = print_diagnostic,
               .strict = settings.strict,
               .naive = settings.naive,
               .opaque_leaves = false,
               .modulo_ac = settings.modulo_ac},
      options{.row_limit = settings.row_limit.value_or(kUnlimited),
              .time_limit = settings.time_limit ? Seconds(*settings.time_limit) : Seconds::max(),
              .memory_limit = settings.memory_limit ? *settings.memory_limit : usual_memory_limit(),
              .threads = settings.threads,
              .extraction = settings.extractor},
      commands{.interrupt = &catch_interrupt(),
               .fact_directory = settings.fact_directory,
               .programs = settings.programs} {
  if (settings.backs_off || settings.match_limit || settings.ban_length) {
    options.scheduler = Scheduler::back_off(settings.match_limit.value_or(Scheduler::kMatchLimit),
                                            settings.ban_length.value_or(Scheduler::kBanLength));
  }
  if (settings.extract_time_limit) {
    options.extraction_time_limit = Seconds(*settings.extract_time_limit);
  }
}

}  // namespace roe::cli
