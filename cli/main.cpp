#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <map>

#include "cli/commands.h"
#include "roe/egraph/error.h"

namespace roe::cli {
namespace {

template <class Choice>
using Choices = std::vector<std::pair<std::string, Choice>>;

// Calls `take` each time the flag is given.
template <class Choice, class Take>
void add_choice(CLI::App& app, const std::string& flag, const Choices<Choice>& names,
                const std::string& help, Take take) {
  const auto take_all = [names, take](const std::vector<std::string>& given) {
    for (const std::string& name : given) {
      take(std::ranges::find(names, name, &Choices<Choice>::value_type::first)->second);
    }
  };
  app.add_option_function<std::vector<std::string>>(flag, take_all, help)
      ->check(CLI::IsMember(names))
      ->allow_extra_args(false)
      ->type_name("NAME");
}

template <class Take>
void add_backend(CLI::App& app, const std::string& help, Take take) {
  const Choices<Backend> names = {{"auto", Backend::Auto},
                                  {"cpu", Backend::Cpu},
                                  {"cuda", Backend::Cuda},
                                  {"emulated", Backend::Emulated}};
  add_choice(app, "--backend", names, help, take);
}

void add_backend(CLI::App& app, Backend& backend) {
  add_backend(app, "Where rules are matched (default: auto)",
              [&](Backend given) { backend = given; });
}

void add_threads_and_facts(CLI::App& app, unsigned& threads, std::string& fact_directory) {
  app.add_option("-j,--threads", threads, "Threads; 0 for one a core (default: 1)")
      ->check(CLI::Range(0, 1024).description(""))
      ->type_name("N");
  app.add_option("-F,--fact-directory", fact_directory, "The folder for `input` and `output`")
      ->type_name("DIR");
}

// A number that is not negative, and what follows it.
std::pair<double, std::string> split_amount(const std::string& flag, const std::string& text) {
  double amount = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), amount).ptr;
  if (!(amount >= 0) || std::isinf(amount)) {
    throw CLI::ValidationError(flag, "`" + text + "` is not a number, 0 or more");
  }
  return {amount, CLI::detail::to_lower(CLI::detail::trim_copy(end))};
}

template <class Number>
void add_limit(CLI::App& app, const std::string& flag, std::optional<Number>& limit,
               const std::map<std::string, double>& units, const std::string& type,
               const std::string& help) {
  const auto set = [&limit, flag, units](const std::string& text) {
    const auto [amount, unit] = split_amount(flag, text);
    if (!units.contains(unit)) {
      throw CLI::ValidationError(flag, "`" + text + "` has an unknown unit; see --help");
    }
    limit = static_cast<Number>(std::min(amount * units.at(unit), 0x1p62));
  };
  app.add_option_function<std::string>(flag, set, help)->type_name(type);
}

std::map<std::string, double> byte_units() {
  std::map<std::string, double> units = {{"", 1}, {"b", 1}};
  double factor = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    factor *= 1024;
    units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = factor;
  }
  return units;
}

CLI::App* add_run(CLI::App& roe, RunArguments& arguments) {
  CLI::App& app = *roe.add_subcommand("run", "Run rule files on one e-graph (the default command)");
  app.add_option("files", arguments.files, "Rule files, in order; standard input if there are none")
      ->type_name("FILE");
  add_threads_and_facts(app, arguments.threads, arguments.fact_directory);
  add_backend(app, arguments.backend);
  app.add_flag("--json", arguments.json, "Print one JSON object a line");
  app.add_option("--report", arguments.report, "Write each iteration's times and back end as JSON")
      ->type_name("FILE");
  add_limit(app, "--row-limit", arguments.row_limit, {{"", 1}}, "N",
            "Stop saturating above this many rows");
  add_limit(app, "--time-limit", arguments.time_limit, {{"", 1}, {"s", 1}}, "SECONDS",
            "Stop saturating this long after the start");
  add_limit(app, "--memory-limit", arguments.memory_limit, byte_units(), "SIZE",
            "Stop saturating near this size, such as 512M or 4G (default: 80% of free memory)");
  app.add_flag("--exact-floats", arguments.exact_floats, "Keep 0.0 and -0.0 apart");
  app.add_flag("--naive", arguments.naive, "Fire rules on all matches, not only new ones");
  app.add_flag("--strict-mode", arguments.strict, "Require `$` on globals, and on nothing else");
  app.add_flag("--print-lets", arguments.print_lets, "Print each shared subterm once, with `let`");
  app.add_flag("--to-json", arguments.to_json,
               "After each FILE.egg, write the e-graph to FILE.json");
  app.add_flag("--to-dot", arguments.to_dot, "After each FILE.egg, write the e-graph to FILE.dot");
  return &app;
}

CLI::App* add_compile(CLI::App& roe, CompileArguments& arguments) {
  CLI::App& app = *roe.add_subcommand("compile", "Optimize a tensor program and lower it");
  app.add_option("program", arguments.file, "A program in the tensor dialect")
      ->required()
      ->type_name("FILE");
  app.add_option("-o,--output", arguments.folder, "The folder to write")
      ->required()
      ->type_name("DIR");
  add_backend(app, arguments.backend);
  app.add_option("--rules", arguments.rules, "More rules; may be repeated")
      ->allow_extra_args(false)
      ->type_name("FILE");
  app.add_flag("--strict-math", arguments.strict_math, "Leave out rules that change rounding");
  return &app;
}

void add_exec(CLI::App& roe, ExecArguments& arguments) {
  CLI::App& app = *roe.add_subcommand("exec", "Run a compiled program on .npy files");
  app.add_option("program", arguments.folder, "The folder that `roe compile` wrote")
      ->required()
      ->type_name("DIR");
  app.add_option("--inputs", arguments.inputs, "Holds NAME.npy for each input and weight")
      ->required()
      ->type_name("DIR");
  app.add_option("--outputs", arguments.outputs, "Gets NAME.npy for each output")
      ->required()
      ->type_name("DIR");
  const Choices<ExecutionDevice> devices = {{"auto", ExecutionDevice::Auto},
                                            {"cpu", ExecutionDevice::Cpu},
                                            {"cuda", ExecutionDevice::Cuda}};
  add_choice(app, "--device", devices, "Where it runs (default: auto, a GPU if there is one)",
             [&](ExecutionDevice given) { arguments.device = given; });
  app.add_option("--repeat", arguments.repeat, "Run N more times and print the median time")
      ->check(CLI::Range(1, 100'000'000).description(""))
      ->type_name("N");
}

CLI::App* add_bench(CLI::App& roe, BenchArguments& arguments) {
  CLI::App& app =
      *roe.add_subcommand("bench", "Run a rule file, then time matching alone on its e-graph");
  app.add_option("file", arguments.file, "A rule file")->required()->type_name("FILE");
  add_backend(app, "A back end to time; may be repeated (default: cpu)",
              [&](Backend given) { arguments.backends.push_back(given); });
  add_threads_and_facts(app, arguments.threads, arguments.fact_directory);
  app.add_flag("--json", arguments.json, "Print one JSON object instead of a table");
  return &app;
}

ExitStatus dispatch(std::vector<std::string> words) {
  CLI::App roe("An equality-saturation optimizer", "roe");
  roe.set_version_flag("--version", ROE_VERSION_TEXT);
  roe.require_subcommand(1);
  RunArguments run_arguments;
  CompileArguments compile_arguments;
  ExecArguments exec_arguments;
  BenchArguments bench_arguments;
  const CLI::App* run_command = add_run(roe, run_arguments);
  const CLI::App* compile_command = add_compile(roe, compile_arguments);
  add_exec(roe, exec_arguments);
  const CLI::App* bench_command = add_bench(roe, bench_arguments);

  const std::vector<std::string> leading = {"run", "compile", "exec",     "bench",
                                            "-h",  "--help",  "--version"};
  if (words.empty() || std::ranges::count(leading, words.front()) == 0) {
    words.insert(words.begin(), "run");
  }
  std::ranges::reverse(words);
  try {
    roe.parse(words);
  } catch (const CLI::Success& request) {
    roe.exit(request);
    return ExitStatus::Success;
  } catch (const CLI::ParseError& error) {
    print_diagnostic(std::string("error: ") + error.what() + "\nRun with --help for the options.");
    return ExitStatus::WrongUsage;
  }
  if (run_command->parsed()) {
    return run(run_arguments);
  }
  if (bench_command->parsed()) {
    return bench(bench_arguments);
  }
  return compile_command->parsed() ? compile(compile_arguments) : exec(exec_arguments);
}

}  // namespace
}  // namespace roe::cli

int main(int argc, char** argv) {
  using roe::cli::ExitStatus;
  try {
    const ExitStatus status = roe::cli::dispatch({argv + 1, argv + argc});
    if (status != ExitStatus::BadInput) {
      roe::cli::flush_results();
    }
    return static_cast<int>(status);
  } catch (const roe::Error& error) {
    roe::cli::print_diagnostic(error.what());
  } catch (const std::bad_alloc&) {
    roe::cli::print_diagnostic("error: out of memory");
  } catch (const std::exception& error) {
    roe::cli::print_diagnostic(std::string("error: ") + error.what());
  }
  return static_cast<int>(ExitStatus::BadInput);
}
