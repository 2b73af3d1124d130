#include "lang/check/schedule_forms.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/check/rule_forms.h"
#include "lang/syntax/keyword_options.h"
#include "support/suggestion.h"

namespace roe {
namespace {

// `[ruleset] [:until facts...]`, where the ruleset may stand in `[at, end)` and `:until` at
// `until`.
Schedule step(Context& context, Form form, std::size_t at, std::size_t end, std::size_t until) {
  Schedule schedule =
      Schedule::run(at < end ? context.scope.names.ruleset(form[at]) : kDefaultRuleset);
  if (at + 1 < end) {
    form[at + 1].fail_expecting(form[at + 1].kind() == Form::Kind::Integer
                                    ? "`)` or :until (in a schedule, `repeat` takes the count)"
                                    : "`)` or :until");
  }
  if (until < form.size()) {
    if (!form[until].is(":until")) {
      form[until].fail_expecting(":until");
    }
    schedule.until = compile_check(context, form, until + 1);
  }
  return schedule;
}

// NOLINTBEGIN(misc-no-recursion): bounded by kMaxScheduleDepth.
class ScheduleCompiler {
 public:
  explicit ScheduleCompiler(Context& context) : context_(context) {}

  Schedule loop(Form list, std::size_t begin, std::size_t end, std::uint64_t passes) {
    if (++depth_ > kMaxScheduleDepth) {
      list.fail(fmt::format("schedules may nest at most {} deep", kMaxScheduleDepth));
    }
    const std::size_t outer_schedulers = schedulers_.size();
    Schedule schedule{.passes = passes};
    for (std::size_t i = begin; i < end; ++i) {
      schedule.parts.push_back(part(list[i]));
    }
    schedulers_.resize(outer_schedulers);
    --depth_;
    return schedule;
  }

 private:
  Schedule part(Form form) {
    const std::string_view head = form.head();
    if (form.is_name()) {
      return Schedule::run(context_.scope.names.ruleset(form));
    }
    if (head == "run") {
      return step(context_, form, 1, first_keyword(form), first_keyword(form));
    }
    if (head == "seq" || head == "saturate") {
      return loop(form, 1, form.size(), head == "seq" ? 1 : Schedule::kForever);
    }
    if (head == "repeat") {
      form.require_size(2, kAnySize, "(repeat n schedules...)");
      return loop(form, 2, form.size(), form[1].count("a number of passes"));
    }
    if (head == "let-scheduler") {
      return let_scheduler(form);
    }
    if (head == "run-with") {
      return run_with(form);
    }
    const std::vector<std::string_view> known = {"run",    "seq",           "saturate",
                                                 "repeat", "let-scheduler", "run-with"};
    form.fail("expected a schedule: a ruleset's name, `run`, `seq`, `repeat` or `saturate`" +
              suggestion(head, known));
  }

  Schedule let_scheduler(Form form) {
    form.require_size(3, 3, "(let-scheduler name (back-off))");
    if (form[2].head() != "back-off") {
      form[2].fail_expecting("(back-off [:match-limit n] [:ban-length n])");
    }
    const KeywordOptions options(form[2], 1, {":match-limit", ":ban-length"});
    Schedule schedule{.kind = Schedule::Kind::LetScheduler};
    if (const std::optional<Form> limit = options[":match-limit"]) {
      schedule.back_off.match_limit = limit->count("a number of matches");
    }
    if (const std::optional<Form> length = options[":ban-length"]) {
      schedule.back_off.ban_length = length->count("a number of steps");
    }
    schedulers_.push_back(form[1].name("a scheduler's name"));
    return schedule;
  }

  Schedule run_with(Form form) {
    form.require_size(2, kAnySize, "(run-with scheduler [ruleset])");
    const std::string_view name = form[1].name("a scheduler's name");
    const auto found = std::find(schedulers_.rbegin(), schedulers_.rend(), name);
    if (found == schedulers_.rend()) {
      form[1].fail(
          fmt::format("unknown scheduler `{}`{}", abbreviate(name), suggestion(name, schedulers_)));
    }
    Schedule schedule = step(context_, form, 2, first_keyword(form), first_keyword(form));
    schedule.scheduler = static_cast<std::size_t>(schedulers_.rend() - found) - 1;
    return schedule;
  }

  Context& context_;
  std::vector<std::string_view> schedulers_;
  unsigned depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Schedule compile_run(Context& context, Form form) {
  const std::size_t until = first_keyword(form);
  if (until < 2) {
    form.fail("expected (run [ruleset] n), with a number of iterations");
  }
  const std::uint64_t passes = form[until - 1].count("a number of iterations");
  return Schedule::repeat(passes, step(context, form, 1, until - 1, until));
}

Schedule compile_schedules(Context& context, Form list, std::size_t begin, std::size_t end) {
  return ScheduleCompiler(context).loop(list, begin, end, 1);
}

}  // namespace roe
