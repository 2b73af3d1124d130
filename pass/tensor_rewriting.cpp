#include "pass/tensor_rewriting.h"

#include "extract/extraction.h"
#include "lang/syntax/shipped_rules.h"
#include "lang/syntax/text_file.h"
#include "pass/backend.h"
#include "pass/tensor_dialect.h"

namespace roe {
namespace {

// Bounds in rounds and rows, never in time, so that every run gives the same program.
constexpr int kMostRounds = 16;
constexpr std::size_t kRowsToStopAdding = 50'000;
constexpr std::size_t kMostRows = 2'000'000;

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

std::vector<TensorGraph> rewrite_tensor_program(const TensorGraph& program,
                                                const TensorCompileOptions& options,
                                                const WorkCost& cost) {
  const std::unique_ptr<Accelerator> accelerator = make_accelerator(options.backend);
  InterpreterOptions settings = tensor_interpreter_options(options);
  settings.runner.limits.rows = kMostRows;
  settings.runner.accelerator = accelerator.get();
  Interpreter interpreter(std::move(settings));
  declare_tensor_dialect(interpreter, program.host_ops());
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
