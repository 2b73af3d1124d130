#include "proof/laws.h"

#include <algorithm>
#include <map>

namespace roe::proof {
namespace {

// The places of a constructor's two operands among its arguments.
using Places = std::pair<std::size_t, std::size_t>;

struct Laws {
  std::optional<Places> commutes;
  bool associates = false;
};

bool has_word(Form form, std::string_view word) {
  return std::ranges::any_of(form.items(), [&](Form item) { return item.is(word); });
}

// The two arguments of its own sort, or else the only two that share one.
Laws declared_laws(const Program::Name& constructor) {
  if (!constructor.declaration || !has_word(*constructor.declaration, ":commutative")) {
    return {};
  }
  const std::vector<std::string_view>& sorts = constructor.columns;
  const bool has_own = std::ranges::count(sorts, constructor.sort) == 2;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < sorts.size(); ++i) {
    if (has_own ? sorts[i] == constructor.sort : std::ranges::count(sorts, sorts[i]) == 2) {
      places.push_back(i);
    }
  }
  return places.size() == 2 ? Laws{Places(places[0], places[1]),
                                   has_own && has_word(*constructor.declaration, ":associative")}
                            : Laws{};
}

// Of a rewrite without conditions, or of `(rule ((= e left)) ((union e right)))`.
std::optional<std::pair<Form, Form>> sides_of(Form rule, std::string_view& root) {
  if (rule.head() == "rewrite" || rule.head() == "birewrite") {
    const std::optional<Form> conditions = option_of(rule, ":when");
    return !conditions || conditions->size() == 0 ? std::optional(std::pair(rule[1], rule[2]))
                                                  : std::nullopt;
  }
  if (rule.head() != "rule" || rule[1].size() != 1 || rule[2].size() != 1) {
    return std::nullopt;
  }
  const Form fact = rule[1][0];
  const Form action = rule[2][0];
  if (fact.head() != "=" || fact.size() != 3 || action.head() != "union" || action.size() != 3) {
    return std::nullopt;
  }
  const std::size_t named = fact[1].is_name() ? 1 : 2;
  const std::size_t united = action[1].is_name() ? 1 : 2;
  if (!fact[named].is_name() || !action[united].is_name() ||
      fact[named].text() != action[united].text()) {
    return std::nullopt;
  }
  root = fact[named].text();
  return std::pair(fact[3 - named], action[3 - united]);
}

// Reads the rules that may state a law of one constructor.
class LawReader {
 public:
  LawReader(const Program& program, std::string_view name, std::size_t arity)
      : program_(program), name_(name), arity_(arity) {}

  Laws read(Laws laws) {
    for (const bool for_associativity : {false, true}) {
      for (const auto& [address, part] : program_.parts()) {
        command_ = address.command;
        root_ = {};
        const auto sides =
            part.is == Program::Part::Is::Rule ? sides_of(part.form, root_) : std::nullopt;
        if (!sides || !is_call(sides->first) || !is_call(sides->second)) {
          continue;
        }
        if (!laws.commutes && !for_associativity) {
          laws.commutes = swapped_places(sides->first, sides->second);
        } else if (laws.commutes && for_associativity && !laws.associates) {
          laws.associates = regroups(sides->first, sides->second, *laws.commutes);
        }
      }
    }
    return laws;
  }

 private:
  using Names = std::vector<std::string_view>;

  bool is_call(Form form) const { return form.callee() == name_ && form.size() == arity_ + 1; }

  // Empty unless the form is a variable.
  std::string_view variable(Form form) const {
    const Program::Name* known = form.is_name() ? program_.find(form.text(), command_) : nullptr;
    const bool is_global = known != nullptr && known->is == Program::Name::Is::Global;
    return form.is_name() && !form.is("_") && !is_global ? form.text() : "";
  }

  Names arguments(Form call) const {
    Names names;
    for (const Form item : call.items(1)) {
      names.push_back(variable(item));
    }
    return names;
  }

  bool are_distinct_variables(Names names) const {
    const Program::Name* root = program_.find(root_, command_);
    if (!root_.empty()) {
      names.push_back(root != nullptr && root->is == Program::Name::Is::Global ? "" : root_);
    }
    std::ranges::sort(names);
    return !names.front().empty() && std::ranges::adjacent_find(names) == names.end();
  }

  std::optional<Places> swapped_places(Form left, Form right) const {
    Names before = arguments(left);
    const Names after = arguments(right);
    std::vector<std::size_t> moved;
    for (std::size_t i = 0; i < arity_; ++i) {
      if (before[i] != after[i]) {
        moved.push_back(i);
      }
    }
    if (moved.size() != 2 || !are_distinct_variables(before)) {
      return std::nullopt;
    }
    std::swap(before[moved[0]], before[moved[1]]);
    return before == after ? std::optional(Places(moved[0], moved[1])) : std::nullopt;
  }

  // Of two nested calls with the same attributes: the outer operand, the inner two, the attributes.
  Names nesting(Form call, Places places) const {
    const bool is_first = is_call(call[places.first + 1]);
    const Form inner = call[(is_first ? places.first : places.second) + 1];
    if (!is_call(inner)) {
      return {};
    }
    Names names = {variable(call[(is_first ? places.second : places.first) + 1]),
                   variable(inner[places.first + 1]), variable(inner[places.second + 1])};
    for (std::size_t i = 0; i < arity_; ++i) {
      if (i != places.first && i != places.second) {
        names.push_back(variable(call[i + 1]) == variable(inner[i + 1]) ? variable(call[i + 1])
                                                                        : "");
      }
    }
    return names;
  }

  bool regroups(Form left, Form right, Places places) const {
    const Names before = nesting(left, places);
    const Names after = nesting(right, places);
    return !before.empty() && !after.empty() && are_distinct_variables(before) &&
           before[0] != after[0] &&
           std::is_permutation(before.begin(), before.begin() + 3, after.begin()) &&
           std::equal(before.begin() + 3, before.end(), after.begin() + 3);
  }

  const Program& program_;
  std::string_view name_;
  std::size_t arity_;
  std::uint32_t command_ = 0;
  std::string_view root_;
};

// A term is made after its children, so the newest has been counted in full when it is opened.
bool have_same_operands(const Terms& terms, Id left, Id right, Places places) {
  const auto joins = [&](Id term) {
    bool is_like = terms.label(term) == terms.label(left) &&
                   terms.children(term).size() == terms.children(left).size();
    for (std::size_t i = 0; is_like && i < terms.children(left).size(); ++i) {
      is_like = i == places.first || i == places.second ||
                terms.children(term)[i] == terms.children(left)[i];
    }
    return is_like;
  };
  std::map<Id, std::int64_t, std::greater<>> counts = {{left, 1}};
  for (--counts[right]; !counts.empty(); counts.erase(counts.begin())) {
    const auto [term, count] = *counts.begin();
    if (count == 0) {
      continue;
    }
    for (const std::size_t place : {places.first, places.second}) {
      if (!joins(term)) {
        return false;
      }
      std::int64_t& total = counts[terms.children(term)[place]];
      if (__builtin_add_overflow(total, count, &total)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

bool are_equal_by_laws(const Program& program, const Terms& terms, Id left, Id right) {
  const Program::Name* name =
      terms.kind(left) == Kind::Call ? program.find(terms.text(left), kNone) : nullptr;
  if (name == nullptr || name->is != Program::Name::Is::Constructor ||
      terms.label(left) != terms.label(right) ||
      terms.children(left).size() != name->columns.size()) {
    return false;
  }
  const Laws laws =
      LawReader(program, terms.text(left), name->columns.size()).read(declared_laws(*name));
  if (!laws.commutes) {
    return false;
  }
  if (laws.associates) {
    return have_same_operands(terms, left, right, *laws.commutes);
  }
  std::vector<Id> swapped(terms.children(left).begin(), terms.children(left).end());
  std::swap(swapped[laws.commutes->first], swapped[laws.commutes->second]);
  return left == right || std::ranges::equal(swapped, terms.children(right));
}

}  // namespace roe::proof
