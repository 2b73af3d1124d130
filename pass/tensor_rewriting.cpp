#include "pass/tensor_rewriting.h"

#include <fmt/core.h>

#include "extract/extraction.h"
#include "lang/commands/interpreter.h"
#include "lang/syntax/shipped_rules.h"
#include "lang/syntax/text_file.h"
#include "pass/backend.h"

namespace roe {
namespace {

// Bounds in rounds and rows, never in time, so that every run gives the same program.
constexpr int kMostRounds = 16;
constexpr std::size_t kRowsToStopAdding = 50'000;
constexpr std::size_t kMostRows = 2'000'000;

InterpreterOptions tensor_interpreter_options(const TensorCompileOptions& compile) {
  InterpreterOptions options;
  options.exact_floats = true;
  options.on_warning = compile.on_warning;
  return options;
}

void declare_dialect(Interpreter& interpreter, const HostOps& host_ops) {
  interpreter.run(shipped_source("tensor_dialect"));
  for (const HostOp& op : host_ops.all()) {
    std::string operands = "Tensor";
    for (std::size_t i = 1; i < op.operand_count; ++i) {
      operands += " Tensor";
    }
    interpreter.run({"<host ops>", fmt::format("(constructor {} ({}) Tensor)", op.name, operands)});
  }
}

// The interpreter does the reading and checks the sorts. Shapes are checked as each row is made,
// while it still has its place in the text.
class TensorReader {
 public:
  explicit TensorReader(const TensorCompileOptions& options)
      : interpreter_(with_hooks(tensor_interpreter_options(options))), builder_(options.host_ops) {
    declare_dialect(interpreter_, options.host_ops);
    tables_.emplace(interpreter_.engine().graph, options.host_ops);
  }

  TensorGraph read(const TensorText& text) && {
    interpreter_.run(decode_source(text.name, text.text));
    if (builder_.tensors().outputs().empty()) {
      throw Error(
          fmt::format(R"(`{}` has no result; name one with (Output "name" tensor))", text.name));
    }
    return std::move(builder_.tensors());
  }

 private:
  InterpreterOptions with_hooks(InterpreterOptions options) {
    options.on_command = [this](Form command) {
      const std::string_view head = command.head();
      if (tables_ && head != "let" && head != "Output" && head != "include") {
        command.fail(
            "a tensor program is made of `let`, `Output` and `include`; give rules with --rules");
      }
    };
    options.on_action = [this](const Action& action, Key registers) {
      for (std::size_t i = 0; tables_ && i < action.code().size(); ++i) {
        const Action::Instruction& instruction = action.code()[i];
        if (instruction.op == Action::Op::Add) {
          std::vector<Word> key(action.operands(instruction).size());
          std::ranges::transform(action.operands(instruction), key.begin(),
                                 [&](Register operand) { return registers[operand]; });
          located(instruction.span,
                  [&] { take(*tables_, instruction.table(), key, registers[i]); });
        }
      }
    };
    return options;
  }

  void take(const TensorTables& tables, TableId table, Key key, Word result) {
    if (std::optional<TensorRow> row = tables.decode(table, key)) {
      builder_.add(std::move(*row), result);
    } else {
      builder_.add_output(std::string(tables.graph().values().to_string(key[0])), key[1]);
    }
  }

  std::optional<TensorTables> tables_;  // Set once the dialect is declared.
  Interpreter interpreter_;
  TensorBuilder builder_;
};

void saturate_tensors(Interpreter& interpreter, TensorEGraph& terms, bool strict_math) {
  const auto ruleset = [&](std::string_view name) {
    return *interpreter.names().find<RulesetId>(name);
  };
  std::vector<RulesetId> rulesets = {ruleset("tensor-exact"), kDefaultRuleset};
  if (!strict_math) {
    rulesets.push_back(ruleset("tensor-rounding"));
  }
  Engine& engine = interpreter.engine();
  Runner& runner = interpreter.runner();
  const Schedule rewrite = Schedule::run(engine.rules.add_combined("tensor-rewrites", rulesets));
  const Schedule analysis =
      Schedule::repeat(Schedule::kForever, Schedule::run(ruleset("tensor-analysis")));
  const auto analyse = [&] {
    bool is_whole = true;
    do {
      is_whole = !is_cut_short(runner.run(analysis));
    } while (is_whole && terms.analyse_registered_ops());
    return is_whole;
  };
  bool goes_on = analyse();
  const std::size_t enough = 2 * engine.graph.size().rows + kRowsToStopAdding;
  for (int round = 0; goes_on && round < kMostRounds && engine.graph.size().rows < enough;
       ++round) {
    goes_on = runner.run(rewrite) == StopReason::Finished && analyse();
  }
}

}  // namespace

TensorGraph read_tensor_program(const TensorText& text, const TensorCompileOptions& options) {
  return TensorReader(options).read(text);
}

std::vector<TensorGraph> rewrite_tensor_program(const TensorGraph& program,
                                                const TensorCompileOptions& options,
                                                const WorkCost& cost) {
  const std::unique_ptr<Accelerator> accelerator = make_accelerator(options.backend);
  InterpreterOptions settings = tensor_interpreter_options(options);
  settings.runner.limits.rows = kMostRows;
  settings.runner.accelerator = accelerator.get();
  Interpreter interpreter(std::move(settings));
  declare_dialect(interpreter, program.host_ops());
  interpreter.run(shipped_source("tensor"));
  for (const TensorText& rules : options.rules) {
    interpreter.run(decode_source(rules.name, rules.text));
  }
  try {
    TensorEGraph terms(interpreter.engine().graph, interpreter.runner().workers(), program);
    saturate_tensors(interpreter, terms, options.strict_math);
    return terms.extract(cost);
  } catch (const NoTermError&) {
    return {};  // Rules have deleted or subsumed what the outputs need.
  } catch (const Error& error) {
    if (options.rules.empty() || (error.location() && error.location()->file != "tensor.egg")) {
      throw;
    }
    throw Error("the added rules must keep every shape: " + error.cause());
  }
}

}  // namespace roe
