#include "roe/rewrite/explanation.h"

#include <fmt/core.h>

#include "support/source.h"

namespace roe {
namespace {

// A rule's name is the user's text, and must not end the comment that it is in.
std::string reason_text(const Explanation::Step& step) {
  if (step.reason == Explanation::Reason::Reordering ||
      step.reason == Explanation::Reason::Analysis) {
    return step.rule.empty() ? "the same entries" : on_one_line(step.rule);
  }
  std::string text =
      step.reason == Explanation::Reason::Union && step.rule.empty() ? "a union" : step.rule;
  if (step.place) {
    const std::string place = place_text(*step.place);
    text = fmt::format("{} at {}", place.find(text + ':') != std::string::npos ? "the rule" : text,
                       place);
  }
  return on_one_line(text) +
         (step.is_reversed && step.reason == Explanation::Reason::Rule ? ", backwards" : "");
}

}  // namespace

std::string Explanation::to_text() const {
  std::string text = fmt::format("  {}\n", start);
  for (const Step& step : steps) {
    text += fmt::format("= {}  ; {}\n", step.term, reason_text(step));
    for (const std::string& fact : step.facts) {
      text += fmt::format("    ; given {}\n", fact);
    }
  }
  return text;
}

}  // namespace roe
