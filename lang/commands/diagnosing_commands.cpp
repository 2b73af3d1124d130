// The commands that say why a rule has not fired.

#include <fmt/core.h>

#include "lang/commands/evaluation.h"
#include "lang/commands/interpreter.h"
#include "lang/diagnose/rule_for_step.h"
#include "lang/prove/blame.h"

namespace roe {
namespace {

// Its word is `kNoValue` if the graph lacks the term.
Value look_up(Interpreter& in, const Evaluation& term) {
  return {term.sort(0), in.probe().look_up(term.action(), {})[term.result(0)]};
}

std::string shown(Form term) { return abbreviate(on_one_line(term.span().text())); }

// A global is compared with rules as the term that it stands for. Null for any other term.
std::unique_ptr<const Document> spelled_out(Interpreter& in, Form term) {
  try {
    return term.is_name() ? std::make_unique<const Document>(Source{
                                "", in.probe().term_text(look_up(in, Evaluation(in, {{term}})))})
                          : nullptr;
  } catch (const Error&) {  // A long string has been cut short.
    return nullptr;
  }
}

std::string notes_on_step(Interpreter& in, Form from, Form to) {
  const std::array texts = {spelled_out(in, from), spelled_out(in, to)};
  const std::optional<RuleForStep> near = rule_for_step(
      in.context(), texts[0] ? texts[0]->forms()[0] : from, texts[1] ? texts[1]->forms()[0] : to);
  if (!near) {
    return "note: no rule is like this step\n";
  }
  const Engine& engine = in.engine();
  std::string note =
      fmt::format("note: `{}` {}{}, from {}\n", abbreviate(label_of(engine.rules[near->rule].rule)),
                  near->is_exact ? "would make this step" : "comes nearest",
                  near->is_reversed ? " backwards" : "", shown(near->subterm));
  try {
    const WhyNot answer = why_not(in.probe(), RuleTexts(in.context().journal), near->rule,
                                  in.totals().activity_of(engine, near->rule),
                                  look_up(in, Evaluation(in, {{near->subterm}})));
    return note + answer.text +
           (answer.reason == WhyNot::Reason::Fired ? "note: so it gives another term\n" : "");
  } catch (const Error&) {  // By itself the subterm has no sort, or not the rule's.
    return note;
  }
}

}  // namespace

std::vector<WhyNot> ask_why_not(Interpreter& in, std::string_view rule, std::optional<Value> term) {
  std::vector<WhyNot> answers;
  for (const RuleId id : rules_named(in.engine().rules, rule)) {
    answers.push_back(why_not(in.probe(), RuleTexts(in.context().journal), id,
                              in.totals().activity_of(in.engine(), id), term));
  }
  return answers;
}

namespace command {

AskWhyNot AskWhyNot::read(Form form) {
  form[1].string("the rule's name");
  return {form[1], form.size() == 3 ? std::optional(form[2]) : std::nullopt};
}

Execution AskWhyNot::check(Interpreter& in, Form /*form*/) const {
  return [&in, name = rule,
          sought = term ? std::optional(Evaluation(in, {{*term}})) : std::nullopt] {
    const std::optional<Value> value = sought ? std::optional(look_up(in, *sought)) : std::nullopt;
    for (const WhyNot& answer :
         located(name.span(), [&] { return ask_why_not(in, name.string(""), value); })) {
      in.print(answer);
    }
  };
}

Execution CheckSteps::check(Interpreter& in, Form /*form*/) const {
  std::vector<Evaluation> steps = {Evaluation(in, {{terms.front()}})};
  for (const Form term : std::span(terms).subspan(1)) {
    steps.push_back(Evaluation(in, {{term, steps.front().sort(0)}}));
  }
  return [&in, forms = terms, steps = std::move(steps)] {
    const Word start = look_up(in, steps.front()).word;
    if (start == kNoValue) {
      forms.front().fail("check-steps failed: the first term is not in the graph");
    }
    for (std::size_t step = 1; step < steps.size(); ++step) {
      if (const Word reached = look_up(in, steps[step]).word; reached != start) {
        const Error error =
            error_at(forms[step].span(),
                     fmt::format("check-steps failed at step {}: this term {}", step,
                                 reached == kNoValue
                                     ? "is not in the graph"
                                     : "is in the graph, but does not equal the one before"));
        throw in.failures().are_expected
            ? error
            : with_notes(error, notes_on_step(in, forms[step - 1], forms[step]));
      }
    }
  };
}

}  // namespace command
}  // namespace roe
