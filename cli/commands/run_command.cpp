#include <unistd.h>

#include "cli/commands.h"
#include "cli/commands/graph_exports.h"
#include "cli/output_guard.h"
#include "cli/report/egglog_report.h"
#include "cli/report/report.h"
#include "cli/report/report_files.h"
#include "cli/run_settings.h"
#include "cli/terminal/interrupt.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/standard_input.h"
#include "roe/pass/optimizer.h"
#include "support/files.h"

namespace roe::cli {
namespace {

namespace fs = std::filesystem;

enum class Mode : std::uint8_t { Normal, Interactive, NoMessages };

struct RunArguments {
  std::vector<std::string> files;
  RunSettings settings;
  bool json = false;
  bool print_lets = false;
  bool explain = false;
  std::vector<std::string> reports;
  bool profile = false;
  std::string egglog_report;
  bool reports_plans = false;
  GraphExports exports;
  Mode mode = Mode::Normal;
  bool has_idle_flag = false;
  std::string image;
  std::vector<std::string> distinct_literals;
  std::string save;
  std::string load;
  bool proofs = false;
  bool proof_testing = false;
  bool short_proofs = false;
  std::string saved_proofs;

  std::vector<std::string> inputs() const {
    return files.empty() ? std::vector<std::string>{"-"} : files;
  }

  std::vector<fs::path> programs() const {
    std::vector<fs::path> paths;
    for (const std::string& input : inputs()) {
      paths.emplace_back(input == "-" ? "/dev/stdin" : input);
    }
    return paths;
  }
};

std::vector<fs::path> outputs_of(const RunArguments& arguments) {
  std::vector<fs::path> outputs(arguments.reports.begin(), arguments.reports.end());
  for (const std::string& path :
       {arguments.image, arguments.egglog_report, arguments.save, arguments.saved_proofs}) {
    if (!path.empty()) {
      outputs.emplace_back(path);
    }
  }
  for (const std::string& file : arguments.inputs()) {
    std::ranges::copy(arguments.exports.paths(file), std::back_inserter(outputs));
  }
  return outputs;
}

// Only a newer checkpoint may replace the one that is loaded.
void guard_loaded_checkpoint(RunArguments arguments) {
  arguments.save.clear();
  std::error_code ignored;
  for (const fs::path& output : outputs_of(arguments)) {
    if (fs::equivalent(output, arguments.load, ignored)) {
      refuse_usage("`" + output.string() +
                   "` is the checkpoint that this run loads; give the output another name");
    }
  }
}

void write_output(const fs::path& path, std::string_view bytes) {
  const DeferredSignals until_written;
  write_file(path, bytes);
}

void declare_run(Options options, RunArguments& arguments) {
  options.texts("files", arguments.files, "FILE",
                "Rule files, in order; standard input if there are none");
  declare_settings(options, arguments.settings);
  options.flag("--json", arguments.json, "Print one JSON object a line");
  options.flag("--print-lets", arguments.print_lets, "Print each shared subterm once, with `let`");
  options.flag("--explain", arguments.explain,
               "Record why terms are equal, for `(explain a b)` and for errors");
  options.flag("--proofs", arguments.proofs,
               "Record why facts hold, for `prove` and `prove-exists`");
  options.flag("--proof-testing", arguments.proof_testing,
               "Also prove each `check`, and have the checker check that proof");
  options.flag("--short-proofs", arguments.short_proofs,
               "Record every match, and look for short proofs and explanations");
  options.file("--save-proofs", arguments.saved_proofs,
               "At the end, write the proofs for `roe check-proof`");
  options.texts("--distinct-literals", arguments.distinct_literals, "CONSTRUCTOR",
                "Stop, and say why, if two literals under this constructor become equal");
  options.file("--load", arguments.load, "Start from this checkpoint");
  options.file("--save", arguments.save,
               "At the end, write a checkpoint from which a later run can go on");
  options.texts("--report", arguments.reports, "FILE",
                "Write what each iteration and rule did: a page for FILE.html, or else JSON");
  options.flag("--profile", arguments.profile,
               "At the end, list the rules that took the most time");
  options.file("--save-report", arguments.egglog_report,
               "Write what each iteration and rule did, with the keys of egglog's report");
  options.choice<bool>("--report-level",
                       {{"time-only", false}, {"with-plan", true}, {"stage-info", true}},
                       "Whether that report has each rule's plan (default: time-only)",
                       [&](bool with_plans) { arguments.reports_plans = with_plans; });
  arguments.exports.declare(options);
  options.choice<Mode>("--mode",
                       {{"normal", Mode::Normal},
                        {"interactive", Mode::Interactive},
                        {"no-messages", Mode::NoMessages}},
                       "Answer each command with (done) or (error) and go on; or print no results",
                       [&](Mode mode) { arguments.mode = mode; });
  options.flag("--no-decomp,--term-encoding", arguments.has_idle_flag,
               "For egglog's command lines; they change nothing");
}

void declare_snapshot(Options options, RunArguments& arguments) {
  options.texts("files", arguments.files, "FILE",
                "Rule files, in order; standard input if there are none");
  options.required("-o,--output", arguments.image, "IMAGE", "The image to write");
  declare_settings(options, arguments.settings);
}

// Runs the files on one graph, with the progress line, the reports and the output files.
class ProgramRun {
 public:
  ProgramRun(const RunArguments& arguments, RunSetup setup)
      : arguments_(arguments),
        graph_(make_graph(language_options(std::move(setup.language)), arguments.settings.backend)),
        guard_(outputs_of(arguments), arguments.programs(), setup.commands.fact_directory),
        runner_(graph_, setup.options, command_options(std::move(setup.commands))) {
    if (wants_report()) {
      using enum RunReport::Findings;
      graph_.start_report(true, !arguments.reports.empty() ? All
                                : arguments.profile        ? Cycles
                                                           : None);
    }
  }

  ExitStatus run() {
    std::ranges::for_each(outputs_of(arguments_), require_writable);
    arguments_.exports.require_tools();
    std::string failure;
    bool has_met_limit = false;
    try {
      check_outputs_of_later_files();
      if (!arguments_.load.empty()) {
        graph_.restore_file(arguments_.load);
      }
      for (const std::string& file : arguments_.inputs()) {
        run_file(file);
        export_graph(file);
      }
      runner_.require_literals_declared();
      if (!arguments_.image.empty() && !guard_.has_refused()) {
        write_output(arguments_.image, graph_.snapshot().to_bytes());
      }
      if (!arguments_.save.empty() && !guard_.has_refused()) {
        const std::string checkpoint = graph_.to_bytes();
        const DeferredSignals until_written;
        write_synced_file(arguments_.save, checkpoint);
      }
      if (!arguments_.saved_proofs.empty() && !guard_.has_refused()) {
        write_output(arguments_.saved_proofs, runner_.proof_file());
      }
    } catch (const Error& error) {
      print_diagnostic(error.what());
      failure = error.cause();
      has_met_limit = dynamic_cast<const LimitError*>(&error) != nullptr;
    } catch (const std::bad_alloc&) {
      failure = "out of memory";
      print_diagnostic("error: " + failure);
    }
    wipe_status();
    report(failure);
    if (!failure.empty()) {
      answer("(error)\n");
    }
    if ((!failure.empty() && !has_met_limit) || guard_.has_refused()) {
      return ExitStatus::BadInput;
    }
    return runner_.cut_short() ? ExitStatus::CutShort : ExitStatus::Success;
  }

 private:
  bool wants_report() const {
    return arguments_.profile || !arguments_.reports.empty() || !arguments_.egglog_report.empty();
  }

  LanguageOptions language_options(LanguageOptions options) const {
    options.explanations = arguments_.explain || !arguments_.distinct_literals.empty() ||
                           arguments_.proofs || arguments_.proof_testing ||
                           arguments_.short_proofs || !arguments_.saved_proofs.empty();
    options.short_proofs = arguments_.short_proofs;
    return options;
  }

  CommandOptions command_options(CommandOptions options) {
    options.on_output = [this](const printed::Output& output) {
      if (arguments_.mode != Mode::NoMessages) {
        (arguments_.json ? printed::write_json : printed::write_text)(output, print_result);
      }
    };
    if (Progress::has_terminal()) {
      options.on_progress = [this](const IterationProgress& report) { progress_.show(report); };
      options.counts_classes = true;
    }
    options.print_lets = arguments_.print_lets;
    options.programs = arguments_.programs();
    // A checkpoint, an image or an export holds ids, and standard input is not known ahead.
    options.runs_only_programs = arguments_.load.empty() && arguments_.save.empty() &&
                                 arguments_.image.empty() && !arguments_.exports.any() &&
                                 std::ranges::count(arguments_.inputs(), "-") == 0;
    options.on_read = [this](const fs::path& path) { guard_.check_read(path); };
    options.distinct_literals = arguments_.distinct_literals;
    options.proves_checks = arguments_.proof_testing;
    options.keeps_proofs = !arguments_.saved_proofs.empty();
    return options;
  }

  // The runner checks a file's outputs when it comes to the file. In a dialogue, a command that
  // cannot write gets an answer of its own, and ends nothing.
  void check_outputs_of_later_files() {
    const std::vector<fs::path> programs = arguments_.programs();
    for (std::size_t i = 1; i < programs.size(); ++i) {
      if (arguments_.mode != Mode::Interactive || arguments_.files[i] != "-") {
        runner_.check_outputs(programs[i]);
      }
    }
  }

  void run_file(const std::string& file) {
    const auto forget_progress = [this] { progress_ = {}; };
    if (file != "-") {
      runner_.run_file(file);
      answer("(done)\n");
    } else if (arguments_.mode == Mode::Interactive) {
      answer_piped_input(runner_, forget_progress);
      runner_.restart_limits();  // Each answer has said how its command ended.
    } else if (isatty(STDIN_FILENO) != 0) {
      run_repl(runner_, graph_.rules(), forget_progress);
    } else {
      run_piped_input(runner_);
    }
  }

  // As in egglog, a whole file gets one answer.
  void answer(std::string_view line) const {
    if (arguments_.mode == Mode::Interactive) {
      print_result(line);
      flush_results();
    }
  }

  void export_graph(const std::string& file) {
    if (!guard_.has_refused()) {
      arguments_.exports.write(file, graph_, write_output);
    }
  }

  void report(const std::string& failure) {
    if (!wants_report() || guard_.has_refused()) {
      return;
    }
    const RunReport log = graph_.take_report();
    if (arguments_.profile) {
      print_diagnostic(profile_table(log));
    }
    if (!arguments_.reports.empty()) {
      write_reports(arguments_.reports, ReportKind::Runs, report_json(log, failure));
    }
    if (!arguments_.egglog_report.empty()) {
      write_output(arguments_.egglog_report, egglog_report_json(log, arguments_.reports_plans));
    }
  }

  const RunArguments& arguments_;
  Graph graph_;
  OutputGuard guard_;
  Progress progress_;
  CommandRunner runner_;
};

// A reader that leaves early, as `head` does, ends the process only once its files are written.
ExitStatus run(const RunArguments& arguments) {
  if (!arguments.load.empty()) {
    if (!arguments.saved_proofs.empty()) {
      refuse_usage("a saved proof cites the program's files, so it cannot start from --load");
    }
    guard_loaded_checkpoint(arguments);
  }
  std::optional<DeferredSignals> until_written;
  if (!outputs_of(arguments).empty()) {
    until_written.emplace({SIGPIPE});
  }
  // The process is about to end, and freeing the graph and its plans took a tenth of some runs.
  static ProgramRun* volatile never_freed = nullptr;
  never_freed = new ProgramRun(arguments, RunSetup(arguments.settings));
  return never_freed->run();
}

}  // namespace

void add_run(CommandLine& line) {
  line.add("run", "Run rule files on one e-graph (the default command)", declare_run, run);
}

void add_snapshot(CommandLine& line) {
  line.add("snapshot", "Run rule files, then write their e-graph as an image", declare_snapshot,
           run);
}

}  // namespace roe::cli
