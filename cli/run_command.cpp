#include <unistd.h>

#include <iostream>

#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/report.h"
#include "egraph/files.h"
#include "lang/interpreter.h"
#include "lang/text_file.h"

namespace roe::cli {
namespace {

namespace fs = std::filesystem;

struct RunArguments {
  std::vector<std::string> files;
  unsigned threads = 1;
  Backend backend = Backend::Auto;
  std::string fact_directory;
  bool json = false;
  std::string report;
  std::optional<std::size_t> row_limit;
  std::optional<double> time_limit;
  std::optional<std::size_t> memory_limit;
  ExtractionMethod extractor = ExtractionMethod::Tree;
  std::optional<double> extract_time_limit;
  bool exact_floats = false;
  bool naive = false;
  bool strict = false;
  bool print_lets = false;
  bool to_json = false;
  bool to_dot = false;
};

void declare_run(Options options, RunArguments& arguments) {
  options.texts("files", arguments.files, "FILE",
                "Rule files, in order; standard input if there are none");
  options.threads(arguments.threads);
  options.fact_directory(arguments.fact_directory);
  options.backend(arguments.backend);
  options.flag("--json", arguments.json, "Print one JSON object a line");
  options.text("--report", arguments.report, "FILE",
               "Write each iteration's times and back end as JSON");
  options.amount("--row-limit", arguments.row_limit, "Stop saturating above this many rows");
  options.seconds("--time-limit", arguments.time_limit,
                  "Stop saturating this long after the start");
  options.bytes("--memory-limit", arguments.memory_limit,
                "Stop saturating near this size, such as 512M or 4G (default: 80% of free memory)");
  declare_method(options, "--extractor", arguments.extractor,
                 "Least tree cost (the default), low DAG cost or least DAG cost");
  options.seconds("--extract-time-limit", arguments.extract_time_limit,
                  "The longest search for one term of low DAG cost (default: 10)");
  options.flag("--exact-floats", arguments.exact_floats, "Keep 0.0 and -0.0 apart");
  options.flag("--naive", arguments.naive, "Fire rules on all matches, not only new ones");
  options.flag("--strict-mode", arguments.strict, "Require `$` on globals, and on nothing else");
  options.flag("--print-lets", arguments.print_lets, "Print each shared subterm once, with `let`");
  options.flag("--to-json", arguments.to_json,
               "After each FILE.egg, write the e-graph to FILE.json");
  options.flag("--to-dot", arguments.to_dot, "After each FILE.egg, write the e-graph to FILE.dot");
}

// Each command runs as soon as it is complete, so another program can hold a dialogue with roe.
void run_standard_input(Interpreter& interpreter) {
  if (isatty(STDIN_FILENO) != 0) {
    print_diagnostic(
        "roe: reading commands from standard input; end with Ctrl-D, or see roe --help");
  }
  FormBoundary boundary;
  std::string text;
  std::size_t first_line = 1;
  std::size_t lines = 0;
  const auto run_text = [&] {
    Source source = decode_source("<stdin>", std::exchange(text, {}));
    source.first_line = std::exchange(first_line, lines + 1);
    interpreter.run(std::move(source));
    flush_results();
  };
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    ++lines;
    text += line + '\n';
    if (text.size() > kMaxFileBytes) {
      throw Error("a command on standard input is longer than the limit of 1024 MiB");
    }
    if (boundary.feed(line)) {
      run_text();
    }
  }
  run_text();
}

void export_graph(const RunArguments& arguments, Interpreter& interpreter, const fs::path& file) {
  const auto write = [&](const char* extension, const auto& render_graph) {
    fs::path path = file;
    path =
        path.extension() == extension ? path.concat(extension) : path.replace_extension(extension);
    write_file(path, render_graph(interpreter.engine().graph, interpreter.globals()));
  };
  if (arguments.to_json) {
    write(".json", to_serialized_json);
  }
  if (arguments.to_dot) {
    write(".dot", to_dot);
  }
}

void run_files(const RunArguments& arguments, Interpreter& interpreter) {
  for (const std::string& file :
       arguments.files.empty() ? std::vector<std::string>{"-"} : arguments.files) {
    if (file == "-") {
      run_standard_input(interpreter);
    } else {
      interpreter.run_file(file);
    }
    export_graph(arguments, interpreter, file == "-" ? "stdin" : file);
  }
}

InterpreterOptions interpreter_options(const RunArguments& arguments) {
  InterpreterOptions options;
  options.runner.threads = arguments.threads;
  options.runner.limits = {
      arguments.row_limit, arguments.time_limit,
      arguments.memory_limit ? *arguments.memory_limit : default_memory_limit(),
      &catch_interrupt()};
  options.runner.naive = arguments.naive;
  options.extraction.method = arguments.extractor;
  options.extraction.time_limit =
      arguments.extract_time_limit.value_or(options.extraction.time_limit);
  options.extraction.cancel = options.runner.limits.cancel;
  options.exact_floats = arguments.exact_floats;
  options.strict = arguments.strict;
  options.print_lets = arguments.print_lets;
  options.fact_directory = arguments.fact_directory;
  options.on_output = [json = arguments.json](const printed::Output& output) {
    (json ? printed::write_json : printed::write_text)(output, print_result);
  };
  options.on_warning = print_diagnostic;
  return options;
}

ExitStatus run(const RunArguments& arguments) {
  const std::unique_ptr<Matcher> matcher = make_matcher(arguments.backend);
  InterpreterOptions options = interpreter_options(arguments);
  options.runner.matcher = matcher.get();
  Report report;
  if (!arguments.report.empty()) {
    options.runner.on_iteration = [&](const IterationReport& iteration) {
      report.add_iteration(iteration);
    };
    options.on_run = [&](Span place, StopReason reason) { report.end_run(place, reason); };
  }
  Interpreter interpreter(std::move(options));
  const auto write_report = [&](const std::string& error) {
    if (!arguments.report.empty()) {
      write_file(arguments.report, report.to_json(interpreter.runner().workers().threads(), error));
    }
  };
  try {
    run_files(arguments, interpreter);
  } catch (const Error& error) {
    print_diagnostic(error.what());
    write_report(error.cause());
    return ExitStatus::BadInput;
  }
  write_report("");
  return interpreter.cut_short() ? ExitStatus::CutShort : ExitStatus::Success;
}

}  // namespace

void add_run(CommandLine& line) {
  line.add("run", "Run rule files on one e-graph (the default command)", declare_run, run);
}

}  // namespace roe::cli
