// The interpreter's commands that run rules.

#include <fmt/core.h>

#include "lang/check/rule_forms.h"
#include "lang/check/schedule_forms.h"
#include "lang/commands/interpreter.h"

namespace roe {

Interpreter::Execution Interpreter::run_iterations(Form form) {
  return [this, form, schedule = std::make_shared<Schedule>(compile_run(context_, form))] {
    note_stop(form, runner_.run(*schedule));
  };
}

Interpreter::Execution Interpreter::run_schedule(Form form) {
  const auto schedule = std::make_shared<Schedule>(compile_schedules(
      context_, form, 1, form.size(), [this](Form command) { return scheduled_command(command); }));
  return [this, form, schedule] {
    // The schedule has been compiled for this scope's tables and rules, so it must not leave it.
    saved_before_schedule_ = saved_.size();
    try {
      note_stop(form, runner_.run(*schedule));
    } catch (...) {
      saved_before_schedule_ = 0;
      throw;
    }
    saved_before_schedule_ = 0;
  };
}

Interpreter::Execution Interpreter::scheduled_command(Form form) {
  std::vector<Execution> steps;
  if (form.head() == "eval") {
    for (std::size_t i = 1; i < form.size(); ++i) {
      steps.emplace_back(evaluator({{form[i], {}}}));
    }
  } else {
    steps.push_back(prepare(form));
  }
  return [this, form, steps = std::move(steps)] {
    runner_.update_host();
    std::optional<History>& history = engine_.history;
    const Span outer = history ? history->place() : Span();
    for (const Execution& step : steps) {
      if (history) {
        history->set_place(form.span());
      }
      located(form.span(), step);
    }
    if (history) {
      history->set_place(outer);
    }
  };
}

Interpreter::Execution Interpreter::for_each(Form form) {
  const RuleId rule = engine_.rules.add_rule(engine_.graph, compile_for(context_, form));
  return [this, form, rule] { note_stop(form, runner_.run(rule)); };
}

Interpreter::Execution Interpreter::let_scheduler(Form form) {
  return [this, form, settings = read_scheduler(form)] {
    const std::string_view name = form[1].span().text();
    if (scope_.schedulers.contains(name)) {
      form[1].fail(fmt::format("`{}` is already the name of a scheduler", abbreviate(name)));
    }
    scope_.schedulers.emplace(name, runner_.start_scheduler(settings));
  };
}

}  // namespace roe
