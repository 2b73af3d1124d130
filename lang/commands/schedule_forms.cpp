#include "lang/commands/schedule_forms.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/commands/command.h"
#include "support/suggestion.h"
#include "syntax/keyword_options.h"

namespace roe {
namespace {

Schedule unknown_name(const Context& context, const Error& error) {
  if (!context.expects_failure) {
    throw Error(error);
  }
  return {.kind = Schedule::Kind::Command, .command = [error] { throw Error(error); }};
}

// NOLINTBEGIN(misc-no-recursion): bounded by kMaxScheduleDepth.
class ScheduleCompiler {
 public:
  ScheduleCompiler(Context& context, const CommandCompiler& commands)
      : context_(context), commands_(commands) {}

  Schedule loop(Span place, std::span<const Form> parts, std::uint64_t passes) {
    if (++depth_ > kMaxScheduleDepth) {
      throw error_at(place, fmt::format("schedules may nest at most {} deep", kMaxScheduleDepth));
    }
    const std::size_t outer_schedulers = schedulers_.size();
    Schedule schedule{.passes = passes};
    for (const Form form : parts) {
      schedule.has_commands |= schedule.parts.emplace_back(part(form)).has_commands;
    }
    schedulers_.resize(outer_schedulers);
    --depth_;
    return schedule;
  }

 private:
  Schedule part(Form form) {
    const std::string_view head = form.head();
    if (form.is_name()) {
      return compile_step(context_, {Symbol{form.text(), form.span()}});
    }
    if (head == "run") {
      return compile_step(context_, read_step(form, 1, first_keyword(form)));
    }
    if (head == "seq" || head == "run-schedule" || head == "saturate") {
      return loop(form.span(), form.items(1), head == "saturate" ? Schedule::kForever : 1);
    }
    if (head == "repeat") {
      return repeat(form);
    }
    if (head == "let-scheduler") {
      const auto [name, settings] =
          std::get<command::LetScheduler>(read_command(*find_command(head), form).body);
      schedulers_.push_back(name.text);
      return {.kind = Schedule::Kind::LetScheduler, .back_off = settings};
    }
    if (head == "run-with") {
      return run_with(form);
    }
    if (const CommandRow* row = find_command(head);
        row != nullptr && row->has(CommandRow::Scheduled)) {
      if (!commands_) {
        form.fail(fmt::format("only `run-schedule` can hold the command `{}`", head));
      }
      return {.kind = Schedule::Kind::Command, .has_commands = true, .command = commands_(form)};
    }
    std::vector<std::string_view> known = {"run",    "seq",           "saturate",
                                           "repeat", "let-scheduler", "run-with"};
    for (const CommandRow& row : command_table()) {
      known.insert(known.end(), row.has(CommandRow::Scheduled) ? 1 : 0, row.name);
    }
    form.fail("expected a schedule: a ruleset's name, `run`, `seq`, `repeat` or `saturate`" +
              (context_.scope.names.find<TableId>(head) != nullptr
                   ? "; to add a term here, put it in `(eval ...)`"
                   : suggestion(head, known)));
  }

  // egglog-experimental runs every pass. Passes after an idle one matter only to a command, or to a
  // rule that has just come off a ban and has yet to search.
  Schedule repeat(Form form) {
    form.require_size(2, kAnySize, "(repeat n schedules...)");
    const std::size_t steps_before = scheduled_steps_;
    Schedule schedule = loop(form.span(), form.items(2), form[1].count("a number of passes"));
    if (schedule.has_commands) {
      schedule.idle_passes = Schedule::kForever;
    } else if (scheduled_steps_ != steps_before) {
      schedule.idle_passes = 2;
    }
    return schedule;
  }

  Schedule run_with(Form form) {
    form.require_size(2, kAnySize, "(run-with scheduler [ruleset])");
    const std::string_view name = form[1].name("a scheduler's name");
    const auto local = std::find(schedulers_.rbegin(), schedulers_.rend(), name);
    const auto& lasting = context_.scope.schedulers;
    if (local == schedulers_.rend() && !lasting.contains(name)) {
      std::vector<std::string_view> known = schedulers_;
      for (const auto& entry : lasting) {
        known.emplace_back(entry.first);
      }
      return unknown_name(context_, error_at(form[1].span(), fmt::format("unknown scheduler `{}`{}",
                                                                         abbreviate(name),
                                                                         suggestion(name, known))));
    }
    Schedule schedule = compile_step(context_, read_step(form, 2, first_keyword(form)));
    if (local != schedulers_.rend()) {
      schedule.scheduler = static_cast<std::size_t>(schedulers_.rend() - local) - 1;
    } else {
      schedule.lasting_scheduler = lasting.find(name)->second;
    }
    ++scheduled_steps_;
    return schedule;
  }

  Context& context_;
  const CommandCompiler& commands_;
  std::size_t scheduled_steps_ = 0;
  std::vector<std::string_view> schedulers_;
  unsigned depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

RunStep read_step(Form list, std::size_t begin, std::size_t end) {
  RunStep step;
  if (begin < end) {
    step.ruleset = list[begin].symbol("the name of a ruleset");
  }
  if (begin + 1 < end) {
    list[begin + 1].fail_expecting(list[begin + 1].kind() == Form::Kind::Integer
                                       ? "`)` or :until (in a schedule, `repeat` takes the count)"
                                       : "`)` or :until");
  }
  if (const std::size_t until = first_keyword(list); until < list.size()) {
    if (!list[until].is(":until")) {
      list[until].fail_expecting(":until");
    }
    step.until = list.items(until + 1);
  }
  return step;
}

Schedule compile_step(Context& context, const RunStep& step) {
  Schedule schedule;
  try {
    schedule =
        Schedule::run(step.ruleset ? context.scope.names.ruleset(*step.ruleset) : kDefaultRuleset);
  } catch (const Error& error) {
    schedule = unknown_name(context, error);
  }
  if (step.until) {
    schedule.until = {compile_check(context, *step.until).query, ""};
    for (const Form fact : *step.until) {
      schedule.until->text.append(fact.span().text()).push_back('\n');
    }
  }
  return schedule;
}

Schedule compile_schedules(Context& context, std::span<const Form> schedules,
                           const CommandCompiler& commands) {
  return ScheduleCompiler(context, commands).loop({}, schedules, 1);
}

}  // namespace roe
