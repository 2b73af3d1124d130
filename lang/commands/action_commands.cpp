// `let` and the top-level actions, and the evaluation of any command's expressions.

#include <fmt/core.h>

#include "lang/check/ground_term.h"
#include "lang/check/rule_compiler.h"
#include "lang/commands/evaluation.h"
#include "lang/commands/interpreter.h"

namespace roe {

Evaluation::Evaluation(Interpreter& interpreter, std::span<const Expression> expressions)
    : interpreter_(&interpreter), results_(expressions.size()) {
  std::size_t ground = 0;
  for (const auto& [form, sort] : expressions) {
    const std::optional<Value> result =
        compile_ground_term(interpreter.context(), form, sort, action_);
    if (!result) {
      break;
    }
    results_[ground++] = *result;
  }
  if (ground == results_.size()) {
    return;
  }
  RuleCompiler compiler(interpreter.context(), true);
  for (std::size_t i = 0; i < results_.size(); ++i) {
    results_[i].word = compiler.add_value(expressions[i].form, expressions[i].sort);
  }
  action_ = compiler.finish_action();
  for (Value& result : results_) {
    result = {compiler.sort_of(result.word), compiler.register_of(result.word)};
  }
}

std::vector<Value> Evaluation::operator()() const {
  const std::vector<Word> registers = interpreter_->perform(action_);
  std::vector<Value> values = results_;
  for (Value& value : values) {
    value.word = interpreter_->engine().graph.canonical(value.sort, registers[value.word]);
  }
  return values;
}

void check_global_name(const Context& context, Form name) {
  const Symbol symbol = name.symbol("a name");
  context.scope.names.check_free(symbol);
  if (context.strict && !symbol.text.starts_with('$')) {
    name.fail(fmt::format("under --strict-mode a global's name starts with `$`; write `${}`",
                          abbreviate(symbol.text)));
  }
}

Execution command::Let::check(Interpreter& in, Form /*form*/) const {
  check_global_name(in.context(), name);
  return [&in, global = name, evaluate = Evaluation(in, {{value}})] {
    in.runner().command_poll()();
    const GlobalId id = declare_global(in.context(), global, evaluate().front());
    if (std::optional<History>& history = in.engine().history) {
      history->define(id, evaluate.result(0));
    }
  };
}

Execution command::Act::check(Interpreter& in, Form /*form*/) const {
  Action compiled;
  if (find_command(action.head()) != nullptr ||
      !compile_ground_term(in.context(), action, std::nullopt, compiled)) {
    RuleCompiler compiler(in.context(), true);
    compiler.add_action(action);
    compiled = compiler.finish_action();
  }
  return [&in, compiled = std::move(compiled)] {
    in.runner().command_poll()();
    in.perform(compiled);
  };
}

Execution command::Eval::check(Interpreter& in, Form /*form*/) const {
  std::vector<Evaluation> steps;
  steps.reserve(expressions.size());
  for (const Form expression : expressions) {
    steps.push_back(Evaluation(in, {{expression}}));
  }
  return [steps = std::move(steps)] { std::ranges::for_each(steps, &Evaluation::operator()); };
}

}  // namespace roe
