#include "lang/diagnose/rule_text.h"

#include <algorithm>
#include <ranges>

namespace roe {

Form form_around(Form root, Span span) {
  for (;;) {
    const auto positions = std::views::iota(std::size_t{0}, root.size());
    const auto after = std::ranges::partition_point(
        positions, [&](std::size_t at) { return root[at].span().offset <= span.offset; });
    const auto count = static_cast<std::size_t>(after - positions.begin());
    if (count == 0 || !contains(root[count - 1].span(), span)) {
      return root;
    }
    root = root[count - 1];
  }
}

std::optional<RuleText> RuleTexts::of(const RuleBook& rules, RuleId id) const {
  const Span span = rules[id].rule.span;
  std::optional<Form> found;
  for (std::size_t step = 0; step < journal_.size(); ++step) {
    const std::size_t at = (last_ + step) % journal_.size();
    const Declaration& declaration = journal_[at];
    if (declaration.form && contains(declaration.form->span(), span)) {
      found = form_around(*declaration.form, span);
      last_ = at;
      break;
    }
  }
  if (!found || found->size() < 3) {
    return std::nullopt;
  }
  const Form form = *found;
  RuleText text{form};
  for (std::size_t at = 3; at + 1 < form.size(); ++at) {
    text.when = form[at].is(":when") ? form[at + 1] : text.when;
    text.ruleset = form[at].is(":ruleset") ? form[at + 1] : text.ruleset;
  }
  if (form.head() == "rule" || form.head() == "for") {
    text.facts = form[1].items();
    text.actions = form[2].items();
    return text;
  }
  // The directions of a `birewrite` are neighbours.
  const bool is_reversed = form.head() == "birewrite" && index_of(id) != 0 &&
                           contains(span, rules[RuleId{index_of(id) - 1}].rule.span);
  text.facts = text.when ? text.when->items() : std::vector<Form>();
  text.facts.insert(text.facts.begin(), form[is_reversed ? 2 : 1]);
  text.right = form[is_reversed ? 1 : 2];
  return text;
}

std::optional<Form> RuleText::equation_of(Span side) const {
  for (const Form fact : facts) {
    if (fact.head() == "=" && std::ranges::any_of(fact.items(1), [&](Form item) {
          return item.span().offset == side.offset;
        })) {
      return fact;
    }
  }
  return std::nullopt;
}

std::string RuleText::without(std::vector<Span> blanks) const {
  std::ranges::sort(blanks, {}, [](Span blank) { return std::pair(blank.offset, ~blank.length); });
  const std::string_view source = whole.span().source->text;
  std::string text;
  const auto copy = [&](std::size_t begin, std::size_t end) {
    bool is_comment = false;
    bool is_string = false;
    for (std::size_t at = begin; at < end; ++at) {
      is_comment = (is_comment || (source[at] == ';' && !is_string)) && source[at] != '\n';
      is_string = is_string != (!is_comment && source[at] == '"' && source[at - 1] != '\\');
      text.append(is_comment ? 0 : 1, source[at]);
    }
  };
  for (const Form fact : facts) {
    std::size_t done = fact.span().offset;
    text += text.empty() ? "" : " ";
    for (const Span blank : blanks) {
      if (blank.offset >= done && contains(fact.span(), blank)) {
        copy(std::exchange(done, blank.offset + blank.length), blank.offset);
        text += '_';
      }
    }
    copy(done, fact.span().offset + fact.span().length);
  }
  return on_one_line(text);
}

}  // namespace roe
