#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "egraph/files.h"
#include "egraph/stopwatch.h"
#include "lang/text_file.h"
#include "lowering/executor.h"
#include "pass/tensor_compiler.h"

namespace roe::cli {
namespace {

namespace fs = std::filesystem;

struct CompileArguments {
  std::string file;
  std::string folder;
  Backend backend = Backend::Auto;
  std::vector<std::string> rules;
  bool strict_math = false;
};

void declare_compile(Options options, CompileArguments& arguments) {
  options.required("program", arguments.file, "FILE", "A program in the tensor dialect");
  options.required("-o,--output", arguments.folder, "DIR", "The folder to write");
  options.backend(arguments.backend);
  options.texts("--rules", arguments.rules, "FILE", "More rules; may be repeated");
  options.flag("--strict-math", arguments.strict_math, "Leave out rules that change rounding");
}

struct ExecArguments {
  std::string folder;
  std::string inputs;
  std::string outputs;
  ExecutionDevice device = ExecutionDevice::Auto;
  unsigned repeat = 0;
};

void declare_exec(Options options, ExecArguments& arguments) {
  options.required("program", arguments.folder, "DIR", "The folder that `roe compile` wrote");
  options.required("--inputs", arguments.inputs, "DIR", "Holds NAME.npy for each input and weight");
  options.required("--outputs", arguments.outputs, "DIR", "Gets NAME.npy for each output");
  const Choices<ExecutionDevice> devices = {{"auto", ExecutionDevice::Auto},
                                            {"cpu", ExecutionDevice::Cpu},
                                            {"cuda", ExecutionDevice::Cuda}};
  options.choice("--device", devices, "Where it runs (default: auto, a GPU if there is one)",
                 [&](ExecutionDevice given) { arguments.device = given; });
  options.count("--repeat", arguments.repeat, 1, 100'000'000,
                "Run N more times and print the median time");
}

NamedTensors read_sources(const ExecutionProgram& program, const fs::path& folder) {
  NamedTensors sources;
  for (const auto* list : {&program.inputs, &program.weights}) {
    for (const ExecutionProgram::NamedTensor& source : *list) {
      const fs::path path = folder / npy_file_name(source.name);
      const std::string bytes =
          read_file(path, static_cast<std::size_t>(kMaxElements) * sizeof(double));
      try {
        sources[source.name] = from_npy(bytes);
      } catch (const Error& error) {
        throw Error(fmt::format("cannot read `{}`: {}", path.string(), error.cause()));
      }
    }
  }
  return sources;
}

double median_seconds(Executor& executor, unsigned runs) {
  std::vector<double> times(runs);
  for (double& seconds : times) {
    const Stopwatch stopwatch(seconds);
    executor.run();
  }
  std::ranges::sort(times);
  return times[runs / 2];
}

ExitStatus compile(const CompileArguments& arguments) {
  CompileOptions options{.backend = arguments.backend,
                         .strict_math = arguments.strict_math,
                         .on_warning = print_diagnostic};
  for (const std::string& rules : arguments.rules) {
    options.rules.push_back(load_source(rules));
  }
  const CompiledTensors compiled = compile_tensors(load_source(arguments.file), options);
  save(compiled, arguments.folder);

  const Work before = compiled.original.work();
  const Work after = compiled.optimized.work();
  print_result(fmt::format("{:12}{:>16}{:>16}\n", "", "before", "after"));
  const auto print_row = [](std::string_view name, double was, double is) {
    print_result(fmt::format("{:12}{:16.0f}{:16.0f}\n", name, was, is));
  };
  print_row("operations", before.operations, after.operations);
  print_row("bytes moved", before.bytes, after.bytes);
  print_row("launches", before.launches, after.launches);
  print_row("arena bytes", static_cast<double>(lower(compiled.original).arena_bytes),
            static_cast<double>(compiled.program.arena_bytes));
  return ExitStatus::Success;
}

ExitStatus exec(const ExecArguments& arguments) {
  const ExecutionProgram program = load_program(arguments.folder);
  const std::unique_ptr<Executor> executor = make_executor(program, arguments.device);
  bind_sources(*executor, program, read_sources(program, arguments.inputs));
  executor->run();
  if (arguments.repeat != 0) {
    print_result(fmt::format("{:.4f} ms a run on {}, the median of {}\n",
                             1e3 * median_seconds(*executor, arguments.repeat),
                             executor->device_name(), arguments.repeat));
  }
  const NamedTensors outputs = fetch_outputs(*executor, program);
  make_folder(arguments.outputs);
  for (const auto& [name, tensor] : outputs) {
    write_file(fs::path(arguments.outputs) / npy_file_name(name), to_npy(tensor));
  }
  return ExitStatus::Success;
}

}  // namespace

void add_compile_and_exec(CommandLine& line) {
  line.add("compile", "Optimize a tensor program and lower it", declare_compile, compile);
  line.add("exec", "Run a compiled program on .npy files", declare_exec, exec);
}

}  // namespace roe::cli
