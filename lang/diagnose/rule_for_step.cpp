#include "lang/diagnose/rule_for_step.h"

#include <algorithm>
#include <map>

#include "lang/diagnose/rule_text.h"

namespace roe {
namespace {

using FormPair = std::pair<Form, Form>;

// A step is compared with rules at so many of the places around its change, the innermost first.
constexpr std::size_t kMostPlaces = 8;

bool is_same_term(Form a, Form b) {
  for (std::vector<FormPair> pending = {{a, b}}; !pending.empty();) {
    const auto [x, y] = pending.back();
    pending.pop_back();
    if (x.kind() != y.kind() || x.size() != y.size() || (!x.is_list() && x.text() != y.text())) {
      return false;
    }
    for (std::size_t i = 0; i < x.size(); ++i) {
      pending.emplace_back(x[i], y[i]);
    }
  }
  return true;
}

// The two terms, and then their subterms for as long as only one argument differs.
std::vector<FormPair> places_of_change(Form from, Form to) {
  constexpr std::size_t kDeepest = 1000;
  std::vector<FormPair> places = {{from, to}};
  while (places.size() < kDeepest && !from.head().empty() && from.head() == to.head() &&
         from.size() == to.size()) {
    std::vector<FormPair> differing;
    for (std::size_t i = 1; i < from.size(); ++i) {
      differing.insert(differing.end(), is_same_term(from[i], to[i]) ? 0 : 1, {from[i], to[i]});
    }
    if (differing.size() != 1) {
      break;
    }
    std::tie(from, to) = places.emplace_back(differing.front());
  }
  std::ranges::reverse(places);
  places.erase(places.begin() + static_cast<std::ptrdiff_t>(std::min(places.size(), kMostPlaces)),
               places.end());
  return places;
}

// Compares the sides of one rule with terms. A primitive's call is like anything.
class Likeness {
 public:
  Likeness(const Names& names, const RuleText& text) : names_(names) {
    for (const std::vector<Form>& forms : {text.facts, text.actions}) {
      for (const Form form : forms) {
        if (form.size() == 3 && (form.head() == "=" || form.head() == "let") &&
            form[1].is_name() != form[2].is_name()) {
          definitions_.emplace(form[form[1].is_name() ? 1 : 2].text(),
                               form[form[1].is_name() ? 2 : 1]);
        }
      }
    }
  }

  Form resolved(Form pattern) const {
    const auto found = pattern.is_name() ? definitions_.find(pattern.text()) : definitions_.end();
    return found != definitions_.end() ? found->second : pattern;
  }

  // How many parts differ, and how many are alike.
  std::pair<int, int> compare(std::vector<FormPair> pending) const {
    std::map<std::string_view, Form> values;
    int unlike = 0;
    int alike = 0;
    while (!pending.empty()) {
      const auto [written, term] = pending.back();
      pending.pop_back();
      if (written.is_name() && names_.find<Global>(written.text()) == nullptr) {
        const auto [value, is_new] = values.try_emplace(written.text(), term);
        if (is_new && resolved(written).is_list()) {
          pending.emplace_back(resolved(written), term);
        } else if (!is_new && !written.is("_")) {
          ++(is_same_term(value->second, term) ? alike : unlike);
        }
      } else if (!written.is_list()) {
        ++(is_same_term(written, term) ? alike : unlike);
      } else if (names_.find<TableId>(written.callee()) != nullptr) {
        ++(written.callee() == term.callee() ? alike : unlike);
        for (std::size_t i = written.size() == term.size() ? written.size() : 0; i-- > 1;) {
          pending.emplace_back(written[i], term[i]);
        }
      }
    }
    return {unlike, alike};
  }

 private:
  const Names& names_;
  std::map<std::string_view, Form> definitions_;
};

// The pairs of terms that a rule unites, with the side that it matches first.
std::vector<FormPair> equations_of(const RuleText& text) {
  std::vector<FormPair> equations;
  if (text.right) {
    equations.emplace_back(text.facts.front(), *text.right);
  }
  for (const Form action : text.actions) {
    if (action.head() == "union") {
      const bool is_turned = !action[1].is_name() && action[2].is_name();
      equations.emplace_back(action[is_turned ? 2 : 1], action[is_turned ? 1 : 2]);
    }
  }
  return equations;
}

}  // namespace

std::optional<RuleForStep> rule_for_step(const Context& context, Form from, Form to) {
  const std::vector<FormPair> places = places_of_change(from, to);
  const RuleTexts texts(context.journal);
  std::optional<RuleForStep> best;
  std::tuple<int, bool, int> best_rank;
  for (std::uint32_t index = 0; index < context.engine.rules.rule_count(); ++index) {
    const std::optional<RuleText> text = texts.of(context.engine.rules, RuleId{index});
    if (!text) {
      continue;
    }
    const Likeness likeness(context.scope.names, *text);
    for (const auto& [left, right] : equations_of(*text)) {
      for (const auto& [earlier, later] : places) {
        for (const bool is_reversed : {false, true}) {
          const Form source = is_reversed ? later : earlier;
          const auto [unlike, alike] =
              likeness.compare({{right, is_reversed ? earlier : later}, {left, source}});
          const std::tuple rank(unlike, is_reversed, -alike);
          const bool may_be_meant =
              alike > unlike ||
              (!source.callee().empty() && likeness.resolved(left).callee() == source.callee());
          if (may_be_meant && (!best || rank < best_rank)) {
            best = {RuleId{index}, source, unlike == 0, is_reversed};
            best_rank = rank;
          }
        }
      }
    }
  }
  return best;
}

}  // namespace roe
