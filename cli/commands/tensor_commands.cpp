#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "cli/commands.h"
#include "cli/terminal/interrupt.h"
#include "lowering/artifact/artifact_emitter.h"
#include "lowering/program/npy.h"
#include "roe/egraph/error.h"
#include "roe/lowering/catalog.h"
#include "roe/pass/tensor_compiler.h"
#include "support/files.h"
#include "support/staged_files.h"
#include "support/stopwatch.h"

namespace roe::cli {
namespace {

namespace fs = std::filesystem;

struct CompileArguments {
  std::string file;
  std::string folder;
  std::vector<std::string> rules;
  TensorCompileOptions options;
  unsigned sites = CudaArtifactOptions().sites;
  bool estimate_registers = false;
};

void declare_compile(Options options, CompileArguments& arguments) {
  options.required("program", arguments.file, "FILE", "A program in the tensor dialect");
  options.required("-o,--output", arguments.folder, "DIR", "The folder to write");
  options.backend(arguments.options.backend);
  options.texts("--rules", arguments.rules, "FILE", "More rules; may be repeated");
  options.flag("--strict-math", arguments.options.strict_math,
               "Leave out rules that change rounding");
  options.flag("--skip-rewriting", arguments.options.skip_rewriting,
               "Lower the program as it is written");
  const Choices<CostTarget> targets = {{"h100", CostTarget::H100}, {"cpu", CostTarget::Cpu}};
  options.choice("--target", targets, "The machine that costs are estimated for (default: h100)",
                 [&](CostTarget given) { arguments.options.target = given; });
  options.count("--sites", arguments.sites, 1, kMaxSites,
                "The most blocks of the CUDA artifact's per-site form (default: 132)");
  options.flag("--estimate-registers", arguments.estimate_registers,
               "Do not run nvcc to learn the CUDA artifact's registers");
}

struct ExecArguments {
  std::string folder;
  std::string inputs;
  std::string outputs;
  ExecutionOptions options = {.threads = 0};
  unsigned repeat = 0;
  std::optional<std::size_t> max_graphs;
  bool deterministic = false;
};

void declare_exec(Options options, ExecArguments& arguments) {
  options.required("program", arguments.folder, "DIR", "The folder that `roe compile` wrote");
  options.required("--inputs", arguments.inputs, "DIR", "Holds NAME.npy for each input and weight");
  options.required("--outputs", arguments.outputs, "DIR", "Gets NAME.npy for each output");
  const Choices<ExecutionDevice> devices = {{"auto", ExecutionDevice::Auto},
                                            {"cpu", ExecutionDevice::Cpu},
                                            {"cuda", ExecutionDevice::Cuda}};
  options.choice("--device", devices, "Where it runs (default: auto, a GPU if one is usable)",
                 [&](ExecutionDevice given) { arguments.options.device = given; });
  options.count("--repeat", arguments.repeat, 1, 100'000'000,
                "Run N more waves; print the median time and the catalog row");
  options.count("-j,--threads", arguments.options.threads, 0, 4096,
                "Threads for work on the CPU (default: 0, one a core)");
  options.amount("--max-graphs", arguments.max_graphs,
                 "The most segments to keep resident; with 0, every node is launched eagerly");
  options.flag("--deterministic", arguments.deterministic,
               "Refuse to run unless the catalog row is ready");
}

void print_artifact(std::string_view file, const CudaArtifact& artifact) {
  const PersistentBudget& budget = artifact.budget;
  print_result(fmt::format(
      "{}: {} form, {} x {} threads, {} bytes of shared memory, {} registers{}\n", file,
      artifact.form == PersistentForm::OneBlock ? "one-block" : "per-site", budget.blocks,
      budget.threads, budget.static_shared_bytes + budget.dynamic_shared_bytes, budget.registers,
      budget.registers_estimated ? " (estimated)" : ""));
}

ExitStatus compile(const CompileArguments& arguments) {
  TensorCompileOptions options = arguments.options;
  options.on_warning = print_diagnostic;
  options.cuda_artifact = {arguments.sites, !arguments.estimate_registers};
  std::ranges::transform(arguments.rules, std::back_inserter(options.rules), TensorText::from_file);
  const CompiledTensorProgram compiled =
      compile_tensor_program(TensorText::from_file(arguments.file), options);
  {
    const DeferredSignals until_saved;
    compiled.save(arguments.folder);
  }

  print_result(fmt::format("{:12}{:>16}{:>16}{:>16}\n", "", "as written", "fused", "optimized"));
  const auto print_row = [](std::string_view name, double written, double fused, double best) {
    print_result(fmt::format("{:12}{:16.0f}{:16.0f}{:16.0f}\n", name, written, fused, best));
  };
  for (const auto& [name, figure] :
       {std::pair("operations", &Work::operations), std::pair("bytes moved", &Work::bytes),
        std::pair("launches", &Work::launches)}) {
    print_row(name, compiled.work_as_written.*figure, compiled.unoptimized.work().*figure,
              compiled.program.work().*figure);
  }
  print_row("arena bytes", compiled.arena_bytes_as_written,
            static_cast<double>(compiled.unoptimized.arena_bytes()),
            static_cast<double>(compiled.program.arena_bytes()));
  if (const std::optional<CudaArtifact>& artifact = compiled.cuda_artifact) {
    print_artifact("program.cu", *artifact);
    if (artifact->general) {
      print_artifact("general/program.cu", *artifact->general);
    }
  } else {
    print_result(fmt::format("no CUDA artifact: {}\n", compiled.why_no_cuda_artifact));
  }
  return ExitStatus::Success;
}

// The tensors of one kind, in host memory.
class TensorFiles {
 public:
  TensorFiles(std::vector<TensorSpec> specs, fs::path folder)
      : specs_(std::move(specs)), folder_(std::move(folder)), tensors_(specs_.size()) {}

  std::vector<TensorBinding<const float>> read() {
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      const std::string bytes = read_file(path_of(i), to_size(kMaxElements) * sizeof(double));
      try {
        tensors_[i] = from_npy(bytes);
        if (tensors_[i].shape != specs_[i].shape) {
          throw Error(fmt::format("it must have shape {}, but has {}", to_string(specs_[i].shape),
                                  to_string(tensors_[i].shape)));
        }
      } catch (const Error& error) {
        throw Error(fmt::format("cannot read `{}`: {}", path_of(i).string(), error.cause()));
      }
    }
    return bindings<const float>();
  }

  std::vector<TensorBinding<float>> allocate() {
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      tensors_[i] = {specs_[i].shape, std::vector<float>(element_count(specs_[i].shape))};
    }
    return bindings<float>();
  }

  void write() const {
    const DeferredSignals until_written;
    StagedFiles files(folder_);
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      files.add(npy_file_name(specs_[i].name), to_npy(tensors_[i]));
    }
    files.commit();
  }

 private:
  fs::path path_of(std::size_t i) const { return folder_ / npy_file_name(specs_[i].name); }

  template <class Element>
  std::vector<TensorBinding<Element>> bindings() {
    std::vector<TensorBinding<Element>> all(specs_.size());
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      all[i] = {specs_[i].name, tensors_[i].values};
    }
    return all;
  }

  std::vector<TensorSpec> specs_;
  fs::path folder_;
  std::vector<HostTensor> tensors_;
};

fs::path kernel_cache_folder() {
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", "roe/kernels"), std::pair("HOME", ".cache/roe/kernels")}) {
    if (const char* base = std::getenv(variable); base != nullptr && base[0] == '/') {
      return fs::path(base) / below;
    }
  }
  return {};
}

double median_seconds(unsigned waves, const std::function<void()>& wave) {
  std::vector<double> times(waves);
  for (double& seconds : times) {
    const Stopwatch stopwatch(seconds);
    wave();
  }
  std::ranges::sort(times);
  return times[waves / 2];
}

ExitStatus exec(const ExecArguments& arguments) {
  const TensorProgram program = TensorProgram::load(arguments.folder);
  TensorFiles input_files(program.inputs(), arguments.inputs);
  const auto inputs = input_files.read();

  ExecutionOptions options = arguments.options;
  options.kernel_cache = kernel_cache_folder();
  options.on_warning = print_diagnostic;
  ExecutionCatalog catalog(options);
  // Recording the launches takes two trial runs, so a program that runs once is not recorded.
  if (arguments.repeat != 0 || arguments.deterministic || arguments.max_graphs) {
    catalog.open_preparation(arguments.max_graphs.value_or(program.node_count()));
  }
  PreparedProgram prepared =
      catalog.prepare(program, TensorFiles(program.weights(), arguments.inputs).read());
  catalog.seal();

  TensorFiles output_files(program.outputs(), arguments.outputs);
  const auto outputs = output_files.allocate();
  const auto wave = [&] {
    prepared.run(inputs, outputs,
                 arguments.deterministic ? Determinism::Required : Determinism::NotRequired);
  };
  wave();
  const double seconds = arguments.repeat == 0 ? 0 : median_seconds(arguments.repeat, wave);
  output_files.write();
  if (arguments.repeat != 0) {
    const std::optional<DeviceReusableExecutionProgram> row = prepared.row();
    print_result(fmt::format("{:.4f} ms a wave on {}, the median of {}\n{}\n", 1e3 * seconds,
                             prepared.device_name(), arguments.repeat,
                             row ? row->to_json() : "no catalog row: no node runs on the device"));
  }
  return ExitStatus::Success;
}

}  // namespace

void add_compile_and_exec(CommandLine& line) {
  line.add("compile", "Optimize a tensor program and lower it", declare_compile, compile);
  line.add("exec", "Run a compiled program on .npy files", declare_exec, exec);
}

}  // namespace roe::cli
