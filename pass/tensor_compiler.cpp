#include "pass/tensor_compiler.h"

#include <fmt/core.h>

#include "egraph/files.h"
#include "lang/interpreter.h"
#include "lang/text_file.h"
#include "lowering/cuda_source.h"
#include "lowering/program_json.h"
#include "lowering/tensor_terms.h"
#include "pass/shipped_rules.h"

namespace roe {
namespace {

// Bounds in rounds and rows, never in time, so that every run gives the same program.
constexpr int kMostRounds = 16;
constexpr std::size_t kRowsToStopAdding = 50'000;
constexpr std::size_t kMostRows = 1'000'000;

class TensorCompiler {
 public:
  explicit TensorCompiler(const CompileOptions& options)
      : options_(options),
        matcher_(make_matcher(options.backend)),
        interpreter_(interpreter_options()),
        rows_(interpreter_.engine().graph) {}

  CompiledTensors compile(Source program) {
    interpreter_.run({"tensor_dialect.egg", std::string(shipped_rules::tensor_dialect)});
    interpreter_.run({"tensor.egg", std::string(shipped_rules::tensor)});
    for (const Source& rules : options_.rules) {
      interpreter_.run(rules);
    }
    const std::string name = program.name;
    reading_program_ = true;
    interpreter_.run(std::move(program));
    if (rows_.output_classes().empty()) {
      throw Error(fmt::format(R"(`{}` has no result; name one with (Output "name" tensor))", name));
    }
    saturate();
    TensorGraph best = extract_cheapest(interpreter_.engine().graph,
                                        *interpreter_.names().find<TableId>("tensor-shape"), rows_);
    ExecutionProgram lowered = lower(best);
    return {rows_.tensors(), std::move(best), std::move(lowered)};
  }

 private:
  InterpreterOptions interpreter_options() {
    InterpreterOptions options;
    options.runner.limits.rows = kMostRows;
    options.runner.matcher = matcher_.get();
    options.exact_floats = true;
    options.on_warning = options_.on_warning;
    options.on_command = [this](Form command) { check_command(command); };
    options.on_action = [this](const Action& action, Key registers) {
      take_rows(action, registers);
    };
    return options;
  }

  void check_command(Form command) const {
    const std::string_view head = command.head();
    if (reading_program_ && head != "let" && head != "Output" && head != "include") {
      command.fail(
          "a tensor program is made of `let`, `Output` and `include`; give rules with --rules");
    }
  }

  // Shapes are checked here, where each row still has its place in the text.
  void take_rows(const Action& action, Key registers) {
    for (std::size_t i = 0; reading_program_ && i < action.code().size(); ++i) {
      const Action::Instruction& instruction = action.code()[i];
      if (instruction.op == Action::Op::Add) {
        std::vector<Word> key;
        for (const Register operand : action.operands(instruction)) {
          key.push_back(registers[operand]);
        }
        located(instruction.span, [&] { rows_.add(instruction.table(), key, registers[i]); });
      }
    }
  }

  void saturate() {
    const auto ruleset = [this](std::string_view name) {
      return *interpreter_.names().find<RulesetId>(name);
    };
    std::vector<RulesetId> rewrites = {ruleset("tensor-exact"), kDefaultRuleset};
    if (!options_.strict_math) {
      rewrites.push_back(ruleset("tensor-rounding"));
    }
    Engine& engine = interpreter_.engine();
    const Schedule analyse =
        Schedule::repeat(Schedule::kForever, Schedule::run(ruleset("tensor-shapes")));
    const Schedule rewrite = Schedule::run(engine.rules.add_combined("tensor-rewrites", rewrites));
    Runner& runner = interpreter_.runner();
    runner.run(analyse);
    const std::size_t enough = engine.graph.size().rows + kRowsToStopAdding;
    for (int round = 0; round < kMostRounds && engine.graph.size().rows < enough; ++round) {
      if (runner.run(rewrite) != StopReason::Finished || is_cut_short(runner.run(analyse))) {
        break;
      }
    }
  }

  const CompileOptions& options_;
  std::unique_ptr<Matcher> matcher_;
  bool reading_program_ = false;
  Interpreter interpreter_;
  TensorRows rows_;
};

}  // namespace

CompiledTensors compile_tensors(Source program, const CompileOptions& options) {
  return TensorCompiler(options).compile(std::move(program));
}

void save(const CompiledTensors& compiled, const std::filesystem::path& folder) {
  make_folder(folder);
  write_file(folder / "optimized.egg", compiled.optimized.to_egg());
  write_file(folder / "kernels.cu", cuda_source(compiled.program));
  write_file(folder / "program.json", to_json(compiled.program));
}

ExecutionProgram load_program(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "program.json";
  const std::string text = read_file(path, kMaxFileBytes);
  try {
    return program_from_json(text);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load `{}`: {}", path.string(), error.cause()));
  }
}

}  // namespace roe
