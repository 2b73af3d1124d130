#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "cli/commands.h"
#include "cli/terminal/interrupt.h"
#include "lowering/artifact/artifact_emitter.h"
#include "lowering/program/npy.h"
#include "roe/egraph/error.h"
#include "roe/lowering/catalog.h"
#include "roe/pass/tensor_compiler.h"
#include "support/files.h"
#include "support/source.h"
#include "support/staged_files.h"
#include "support/stopwatch.h"

namespace roe::cli {
namespace {

namespace fs = std::filesystem;

struct CompileArguments {
  std::string file;
  std::string folder;
  std::vector<std::string> rules;
  std::vector<std::string> dims;
  std::vector<std::string> outputs;
  TensorCompileOptions options;
  unsigned sites = CudaArtifactOptions().sites;
  bool estimate_registers = false;
};

void declare_compile(Options options, CompileArguments& arguments) {
  options.required("program", arguments.file, "FILE",
                   "A program in the tensor dialect, or MODEL.onnx");
  options.text("-o", arguments.folder, "DIR", "The folder to write");
  options.texts("--dim", arguments.dims, "NAME=N",
                "The extent of one of a model's open dims; may be repeated");
  options.texts("--output", arguments.outputs, "NAME",
                "A tensor to compute in place of a model's outputs, such as logits or "
                "'logits[:,-1]'; may be repeated. Without -o, it is the folder");
  options.backend(arguments.options.backend);
  options.texts("--rules", arguments.rules, "FILE", "More rules; may be repeated");
  options.flag("--strict-math", arguments.options.strict_math,
               "Leave out rules that change rounding");
  options.flag("--skip-rewriting", arguments.options.skip_rewriting,
               "Lower the program as it is written");
  options.count("--max-rounds", arguments.options.max_rounds, 1, 1'000'000,
                "The most rounds of rewriting (default: 64)");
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
  bool profile = false;
};

void declare_exec(Options options, ExecArguments& arguments) {
  options.required("program", arguments.folder, "DIR", "The folder that `roe compile` wrote");
  options.required("--inputs", arguments.inputs, "DIR",
                   "Holds NAME.npy for each input, and each weight that is not stored");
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
  options.flag("--profile", arguments.profile,
               "Print the time of each node, under the model's names");
}

void print_artifact(std::string_view file, const CudaArtifact& artifact) {
  const PersistentBudget& budget = artifact.budget;
  print_result(fmt::format(
      "{}: {} form, {} x {} threads, {} bytes of shared memory, {} registers{}\n", file,
      artifact.form == PersistentForm::OneBlock ? "one-block" : "per-site", budget.blocks,
      budget.threads, budget.static_shared_bytes + budget.dynamic_shared_bytes, budget.registers,
      budget.registers_estimated ? " (estimated)" : ""));
}

std::map<std::string, std::int64_t> parse_dims(const std::vector<std::string>& given) {
  std::map<std::string, std::int64_t> dims;
  for (const std::string& dim : given) {
    const std::size_t sign = dim.rfind('=');
    const char* const last = dim.data() + dim.size();
    std::int64_t extent = -1;
    if (sign == std::string::npos || std::from_chars(&dim[sign] + 1, last, extent).ptr != last ||
        extent < 0 || extent > kMaxExtent) {
      refuse_usage(fmt::format("--dim takes NAME=N, with N from 0 to {}, and not `{}`", kMaxExtent,
                               abbreviate(dim)));
    }
    if (dims.try_emplace(dim.substr(0, sign), extent).first->second != extent) {
      refuse_usage(fmt::format("--dim gives `{}` two extents", abbreviate(dim.substr(0, sign))));
    }
  }
  return dims;
}

ExitStatus compile(const CompileArguments& arguments) {
  OnnxOptions onnx{parse_dims(arguments.dims), arguments.outputs};
  std::string folder = arguments.folder;
  if (folder.empty() && onnx.outputs.size() == 1) {
    folder = std::exchange(onnx.outputs, {})[0];  // `--output` is also the long form of `-o`.
  }
  const bool is_model = has_extension(arguments.file, ".onnx");
  if (folder.empty()) {
    refuse_usage("-o is required");
  }
  if (!is_model && !(onnx.dims.empty() && onnx.outputs.empty())) {
    refuse_usage("--dim, and --output beside -o, are for a model whose name ends in .onnx");
  }
  TensorCompileOptions options = arguments.options;
  options.on_warning = print_diagnostic;
  options.cuda_artifact = {arguments.sites, !arguments.estimate_registers};
  std::ranges::transform(arguments.rules, std::back_inserter(options.rules), TensorText::from_file);
  const CompiledTensorProgram compiled =
      is_model ? compile_onnx_model(arguments.file, onnx, options)
               : compile_tensor_program(TensorText::from_file(arguments.file), options);
  {
    const DeferredSignals until_saved;
    compiled.save(folder);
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
  TensorFiles(const std::vector<ExecutionProgram::Port>& ports, fs::path folder)
      : folder_(std::move(folder)) {
    std::ranges::copy_if(ports, std::back_inserter(specs_),
                         [](const ExecutionProgram::Port& port) { return !port.stored; });
    tensors_.resize(specs_.size());
  }

  std::vector<TensorBinding<const void>> read() {
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      const std::string bytes = read_file(path_of(i), to_size(kMaxElements) * sizeof(double));
      try {
        tensors_[i] = from_npy(bytes, specs_[i].type);
        if (tensors_[i].shape != specs_[i].shape) {
          throw Error(fmt::format("it must have shape {}, but has {}", to_string(specs_[i].shape),
                                  to_string(tensors_[i].shape)));
        }
      } catch (const Error& error) {
        throw Error(fmt::format("cannot read `{}`: {}", path_of(i).string(), error.cause()));
      }
    }
    return bindings<const void>();
  }

  std::vector<TensorBinding<void>> allocate() {
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      tensors_[i] = {specs_[i].shape, specs_[i].type, std::string(specs_[i].host_bytes(), '\0')};
    }
    return bindings<void>();
  }

  void write() const {
    const DeferredSignals until_written;
    StagedFiles files(folder_);
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      files.add(npy_file_name(specs_[i].name), npy_header(specs_[i].shape, specs_[i].type));
      files.append(npy_file_name(specs_[i].name), tensors_[i].bytes);
    }
    files.commit();
  }

 private:
  fs::path path_of(std::size_t i) const { return folder_ / npy_file_name(specs_[i].name); }

  template <class Element>
  std::vector<TensorBinding<Element>> bindings() {
    std::vector<TensorBinding<Element>> all;
    all.reserve(specs_.size());
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      all.emplace_back(specs_[i].name, specs_[i].type, tensors_[i].bytes.data(),
                       element_count(specs_[i].shape));
    }
    return all;
  }

  std::vector<ExecutionProgram::Port> specs_;
  fs::path folder_;
  std::vector<TypedTensor> tensors_;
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

constexpr unsigned kProfiledWaves = 5;

void print_profile(const std::vector<NodeTime>& times) {
  double total = 0;
  std::size_t width = 0;
  for (const NodeTime& time : times) {
    total += time.seconds;
    width = std::max(width, time.description.size());
  }
  std::string text =
      fmt::format("{:>10} {:>6}  {:{}}  {}\n", "ms", "share", "node", width, "names");
  for (const NodeTime& time : times) {
    std::vector<std::string> names(time.names.size());
    std::ranges::transform(time.names, names.begin(), on_one_line);
    text += fmt::format("{:10.4f} {:5.1f}%  {:{}}  {}\n", 1e3 * time.seconds,
                        total == 0 ? 0 : 100 * time.seconds / total, time.description, width,
                        fmt::join(names, ", "));
  }
  print_result(text + fmt::format("{:10.4f} in all\n", 1e3 * total));
}

ExitStatus exec(const ExecArguments& arguments) {
  const TensorProgram program = TensorProgram::load(arguments.folder);
  TensorFiles input_files(program.plan().inputs, arguments.inputs);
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
      catalog.prepare_typed(program, TensorFiles(program.plan().weights, arguments.inputs).read());
  catalog.seal();

  TensorFiles output_files(program.plan().outputs, arguments.outputs);
  const auto outputs = output_files.allocate();
  const auto wave = [&] {
    prepared.run_typed(inputs, outputs,
                       arguments.deterministic ? Determinism::Required : Determinism::NotRequired);
  };
  wave();
  const double seconds = arguments.repeat == 0 ? 0 : median_seconds(arguments.repeat, wave);
  const std::vector<NodeTime> times =
      arguments.profile
          ? prepared.profile(inputs, arguments.repeat == 0 ? kProfiledWaves : arguments.repeat)
          : std::vector<NodeTime>();
  output_files.write();
  if (arguments.profile) {
    print_profile(times);
  }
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
  line.add("compile", "Optimize a tensor program or an ONNX model and lower it", declare_compile,
           compile);
  line.add("exec", "Run a compiled program on .npy files", declare_exec, exec);
}

}  // namespace roe::cli
