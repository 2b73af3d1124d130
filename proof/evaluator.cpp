#include "proof/evaluator.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "proof/primitives.h"
#include "syntax/fact_lines.h"

namespace roe::proof {
namespace {

using Is = Program::Name::Is;

constexpr std::string_view kCostTable = "cost_table_";
constexpr unsigned kDeepestCall = 400;

std::string shown(Form form) { return abbreviate(on_one_line(form.span().text())); }

// The value of one field in a line of a fact file.
Id field_value(Terms& terms, std::string_view sort, std::string_view field) {
  if (sort == "String") {
    return terms.make(Kind::String, field);
  }
  if (const auto number = sort == "i64" ? parse_i64(field) : std::nullopt) {
    return terms.i64(*number);
  }
  if (const auto number = sort == "f64" ? parse_f64(field) : std::nullopt) {
    return terms.f64(*number);
  }
  if (const auto truth = sort == "bool" ? parse_bool_field(field) : std::nullopt) {
    return terms.boolean(*truth);
  }
  throw Error(fmt::format("the field `{}` is no {}", abbreviate(field), abbreviate(sort)));
}

}  // namespace

void Evaluator::begin(Address address, bool in_query) {
  address_ = address;
  in_query_ = in_query;
  in_goal_ = false;
  depth_ = 0;
  fresh_calls_ = 0;
  matched_.clear();
  claims_.clear();
}

const std::vector<Claim>& Evaluator::run(Address address, const Program::Part& part) {
  using Part = Program::Part;
  const bool is_command = part.is == Part::Is::Command || part.is == Part::Is::Scheduled;
  begin(address, !is_command);
  in_goal_ = part.is == Part::Is::Goal;
  Frame frame{address.command};
  if (is_command) {
    command(frame, part.form);
  } else if (part.is != Part::Is::Goal) {
    rule(frame, part.form, part.is == Part::Is::Backwards);
  } else if (part.form.head() == "prove-exists") {
    part.form.require_size(2, 2, "(prove-exists table)");
    some_row(frame, part.form[1]);
  } else {
    facts(frame, part.form, 1);
  }
  return claims_;
}

const std::vector<Claim>& Evaluator::merge(Id key, Id old_value, Id new_value) {
  const Program::Name* function = program_.find(terms_.text(key), kNone);
  if (terms_.kind(key) != Kind::Key || function == nullptr || function->is != Is::Function ||
      !function->body) {
    throw Error(fmt::format("{} is no row of a function with a :merge", terms_.brief(key)));
  }
  begin({function->command, 0}, false);
  Frame frame{function->command, {{"old", old_value}, {"new", new_value}}};
  // If the merge calls a table, the engine runs it only on two values that it has not found equal.
  if (is_table(frame, function->body->callee())) {
    if (terms_.holds_classes(old_value)) {
      noted("!=", std::array{old_value, new_value}, terms_.unit());
    } else if (old_value == new_value) {
      throw Error("this merge does not run on equal values");
    }
  }
  const Id merged = require(frame, *function->body);
  claims_.push_back({terms_.row(key, merged)});
  return claims_;
}

Id Evaluator::fresh(Terms& terms, Address rule, std::int64_t number, const Variables& variables) {
  const std::multimap<std::string_view, Id> by_name(variables.begin(), variables.end());
  std::vector<Id> values(by_name.size());
  std::ranges::transform(by_name, values.begin(), [](const auto& entry) { return entry.second; });
  return terms.make(
      Kind::Call, fmt::format("{}{}.{}.{}", kFreshPrefix, rule.command, rule.part, number), values);
}

void Evaluator::rule(Frame& frame, Form form, bool is_backwards) {
  if (form.head() == "rule" || form.head() == "for") {
    facts(frame, form[1], 0);
    in_query_ = false;
    for (std::size_t i = 0; i < form[2].size(); ++i) {
      action(frame, form[2][i]);
    }
    return;
  }
  const Id left = require(frame, form[is_backwards ? 2 : 1]);
  if (const std::optional<Form> conditions = option_of(form, ":when")) {
    facts(frame, *conditions, 0);
  }
  in_query_ = false;
  unite(left, require(frame, form[is_backwards ? 1 : 2]));
}

void Evaluator::facts(Frame& frame, Form list, std::size_t first) {
  for (std::size_t i = first; i < list.size(); ++i) {
    list[i].head() == "=" ? equation(frame, list[i]) : void(require(frame, list[i]));
  }
}

// If one side of an equation has been added to the e-graph, so have the terms equal to it. So only
// the first constructor call needs a row.
void Evaluator::equation(Frame& frame, Form fact) {
  Id first = kNone;
  bool has_row = false;
  std::vector<Form> variables;
  const auto equate = [&](Id term) {
    if (first != kNone && term != first && !oracle_.are_equal(first, term)) {
      throw Error(
          fmt::format("nothing shows that {} equals {}", terms_.brief(first), terms_.brief(term)));
    }
    first = first == kNone ? term : first;
  };
  for (std::size_t i = 1; i < fact.size(); ++i) {
    if (is_new_variable(frame, fact[i]) && !fact[i].is("_")) {
      variables.push_back(fact[i]);
    } else {
      equate(require(frame, fact[i], !has_row));
      has_row = has_row || is_constructor(frame, fact[i].callee());
    }
  }
  for (const Form variable : variables) {
    equate(atom(frame, variable, first));
  }
}

void Evaluator::some_row(Frame& frame, Form name) {
  const Program::Name* table = program_.find(name.name("a table"), frame.command);
  if (table == nullptr || !is_table(frame, name.text())) {
    throw Error(fmt::format("`{}` is no table", shown(name)));
  }
  std::vector<Id> key(table->columns.size() - (table->is == Is::Function ? 1 : 0));
  std::ranges::generate(key, [this] { return oracle_.variable("_", kNone); });
  call(frame, name, name.text(), key, true);
}

void Evaluator::command(Frame& frame, Form form) {
  const std::string_view head = form.head();
  const bool yields = is_table(frame, head);
  const bool is_scheduled = program_.parts().at(address_).is == Program::Part::Is::Scheduled;
  if (head == "let" || (head == "declare" && !yields)) {
    form.require_size(3, 3, "a name and its value");
    const std::string_view name = form[1].text();
    const Id value = head == "let"
                         ? require(frame, form[2])
                         : claims_.emplace_back(Claim{terms_.make(Kind::Call, name)}).left;
    claims_.push_back({terms_.row(terms_.make(Kind::Global, name), value)});
  } else if (head == "input") {
    input(frame, form);
  } else if (is_one_of(head, {"extract", "output"}) || (is_scheduled && head == "eval") ||
             (!yields && is_one_of(head, {"extract-top", "multi-extract", "explain"}))) {
    for (std::size_t i = 1; i < form.size(); ++i) {
      if (form[i].is_list()) {
        require(frame, form[i]);
      }
    }
  } else {
    action(frame, form);
  }
}

void Evaluator::input(const Frame& frame, Form form) {
  form.require_size(3, 3, R"((input table "path"))");
  const std::string_view name = form[1].name("a table");
  const Program::Name* table = program_.find(name, frame.command);
  if (table == nullptr || !is_table(frame, name)) {
    throw Error(fmt::format("`{}` is no table", abbreviate(name)));
  }
  for (FactLines lines(program_.facts_of(form)); lines.next();) {
    std::size_t read = 0;
    const auto next_field = [&] {
      return read < lines.fields().size() ? lines.fields()[read++].text : "";
    };
    std::vector<Id> row;
    row.reserve(table->columns.size());
    for (const std::string_view sort : table->columns) {
      row.push_back(sort == "Unit" ? terms_.unit() : field_value(terms_, sort, next_field()));
    }
    claims_.push_back(
        {table->is == Is::Constructor
             ? terms_.make(Kind::Call, name, row)
             : terms_.row(terms_.make(Kind::Key, name, Ids(row).first(row.size() - 1)),
                          row.back())});
  }
}

void Evaluator::action(Frame& frame, Form form) {
  const std::string_view head = form.head();
  const bool sets_cost = is_one_of(head, {"set-cost", "unstable-cost"}) && !is_table(frame, head);
  if (sets_cost || is_one_of(head, {"let", "set", "union"})) {
    form.require_size(3, 3, "two operands");
  }
  if (head == "panic") {
    throw Error("it panics");
  }
  if (head == "let") {
    const Id value = require(frame, form[2]);
    frame.locals.emplace(form[1].name("a name"), value);
  } else if (head == "union" || (head == "set" && is_constructor(frame, form[1].callee()))) {
    const Id first = require(frame, form[1]);
    unite(first, require(frame, form[2]));
  } else if (head == "set" || sets_cost) {
    const std::vector<Id> key = arguments_of(frame, form[1]);
    if (sets_cost) {
      call(frame, form[1], form[1].callee(), key, true);
    }
    const std::string name = fmt::format("{}{}", sets_cost ? kCostTable : "", form[1].callee());
    const Id value = require(frame, form[2]);
    claims_.push_back({terms_.row(terms_.make(Kind::Key, name, key), value)});
  } else if (head == "delete" && form.size() == 2) {
    const std::string_view table = form[1].callee();
    const Kind kind = is_constructor(frame, table) ? Kind::Call : Kind::Key;
    oracle_.remove(terms_.make(kind, table, arguments_of(frame, form[1])));
  } else {
    require(frame, head == "subsume" && form.size() == 2 ? form[1] : form);
  }
}

std::vector<Id> Evaluator::arguments_of(Frame& frame, Form call) {
  std::vector<Id> arguments;
  for (std::size_t i = 1; i < call.size(); ++i) {
    arguments.push_back(require(frame, call[i]));
  }
  return arguments;
}

void Evaluator::unite(Id a, Id b) {
  if (terms_.kind(a) != Kind::Call || terms_.kind(b) != Kind::Call) {
    throw Error(fmt::format("{} cannot be united with {}", terms_.brief(a), terms_.brief(b)));
  }
  claims_.push_back({a, b});
}

Id Evaluator::require(Frame& frame, Form expression, bool must_exist) {
  const Id value = evaluate(frame, expression, must_exist);
  if (value == kNone) {
    throw Error(fmt::format("{} has no value", shown(expression)));
  }
  return value;
}

// A row's arguments have been added if it has, so a query asks only for the outermost rows.
// NOLINTNEXTLINE(misc-no-recursion): `primitive` bounds the depth.
Id Evaluator::evaluate(Frame& frame, Form expression, bool must_exist) {
  std::vector<std::pair<Form, std::vector<Id>>> open;
  for (Form next = expression;;) {
    Id value = kNone;
    if (next.head() == "unstable-fresh!" && !is_table(frame, next.head()) && !in_query_) {
      value = claims_.emplace_back(Claim{fresh(terms_, address_, fresh_calls_++, matched_)}).left;
    } else if (next.size() == 0) {
      value = atom(frame, next);
    } else {
      open.push_back({next, {}});
    }
    for (bool has_value = open.empty() || next.size() == 0 || value != kNone;; has_value = true) {
      if (has_value && (value == kNone || open.empty())) {
        return value;
      }
      auto& [form, arguments] = open.back();
      if (has_value) {
        arguments.push_back(value);
      }
      if (arguments.size() + 1 < form.size()) {
        next = form[arguments.size() + 1];
        break;
      }
      const bool is_outermost =
          open.size() == 1 ? must_exist : !is_table(frame, open[open.size() - 2].first.callee());
      value = call(frame, form, form.callee(), std::move(arguments), is_outermost);
      open.pop_back();
    }
  }
}

bool Evaluator::is_new_variable(const Frame& frame, Form form) const {
  if (!form.is_name() || !in_query_ || depth_ != 0) {
    return false;
  }
  const Program::Name* name = program_.find(form.text(), frame.command);
  return (form.is("_") || !frame.locals.contains(form.text())) &&
         (name == nullptr || name->is != Is::Global);
}

Id Evaluator::atom(Frame& frame, Form form, Id equated) {
  if (!form.is_name()) {
    return terms_.literal(form);
  }
  const std::string_view name = form.text();
  // A proof names a variable as it is written, which tells `@"_"` from the wildcard.
  if (const std::string_view written = form.span().text(); is_new_variable(frame, form)) {
    matched_.emplace_back(written, oracle_.variable(written, equated));
    if (!form.is("_")) {
      frame.locals.emplace(name, matched_.back().second);
    }
    return matched_.back().second;
  }
  if (const auto local = frame.locals.find(name); local != frame.locals.end()) {
    return local->second;
  }
  const Program::Name* global = program_.find(name, frame.command);
  if (global == nullptr || global->is != Is::Global) {
    return oracle_.foreign(form, {});
  }
  const Id value = oracle_.value(terms_.make(Kind::Global, name));
  if (value == kNone) {
    throw Error(fmt::format("nothing gives `{}` a value", abbreviate(name)));
  }
  return value;
}

bool Evaluator::is_constructor(const Frame& frame, std::string_view name) const {
  const Program::Name* found = program_.find(name, frame.command);
  return found != nullptr && found->is == Is::Constructor;
}

bool Evaluator::is_table(const Frame& frame, std::string_view name) const {
  const Program::Name* found = program_.find(name, frame.command);
  return found != nullptr ? found->is_table()
                          : name.starts_with(kCostTable) &&
                                is_constructor(frame, name.substr(kCostTable.size()));
}

// NOLINTNEXTLINE(misc-no-recursion): `primitive` bounds the depth.
Id Evaluator::call(const Frame& frame, Form form, std::string_view name, std::vector<Id> arguments,
                   bool must_exist) {
  if (is_constructor(frame, name)) {
    const Id term = terms_.make(Kind::Call, name, arguments);
    if (!in_query_) {
      claims_.push_back({term});
    } else if (in_goal_ && program_.may_delete(name)) {
      assume("current", term);
    }
    return !in_query_ || !must_exist || oracle_.holds(term) ? term : missing(term);
  }
  if (!is_table(frame, name)) {
    return primitive(frame, form, name, std::move(arguments));
  }
  const Id key = terms_.make(Kind::Key, name, arguments);
  const Id value = oracle_.value(key);
  // No premise can show that a value had not been replaced when it was read.
  const Program::Name* function = program_.find(name, frame.command);
  if (value != kNone && ((function != nullptr && function->body) || program_.may_delete(name))) {
    assume("current", terms_.row(key, value));
  }
  return value != kNone ? value : missing(key);
}

void Evaluator::assume(std::string_view that, Id row) {
  oracle_.assume(terms_.make(Kind::Key, that, Ids(&row, 1)));
}

// A primitive that applies a function may skip a call that has no row. Its result then depends on
// the row being absent, which is an assumption.
Id Evaluator::missing(Id row) {
  if (depth_ == 0) {
    throw Error(fmt::format("nothing shows that there is a row {}", terms_.brief(row)));
  }
  assume("absent", row);
  return kNone;
}

// A container does not say which sort it has, and neither does a fresh class.
bool Evaluator::may_have_sort(const Frame& frame, Id value, std::string_view sort) const {
  constexpr auto kBaseSorts = std::to_array<std::string_view>(
      {"Unit", "bool", "i64", "f64", "String", "BigInt", "BigRat", "Rational"});
  const Kind kind = terms_.kind(value);
  if (kind <= Kind::Rational) {
    return sort == kBaseSorts.at(static_cast<std::size_t>(kind));
  }
  const Program::Name* named = program_.find(sort, frame.command);
  if (named == nullptr || named->is != Is::ClassSort) {
    return is_container(kind) && (sort == "Rational" || std::ranges::count(kBaseSorts, sort) == 0);
  }
  const Program::Name* maker = program_.find(terms_.text(value), program_.size() + 1);
  return kind == Kind::Call && (maker == nullptr || maker->sort == sort);
}

// Null unless the program defines the primitive.
const Program::Name* Evaluator::definition(const Frame& frame, std::string_view name,
                                           Ids arguments) const {
  std::vector<const Program::Name*> overloads = program_.overloads(name, frame.command);
  if (overloads.size() > 1) {
    std::erase_if(overloads, [&](const Program::Name* overload) {
      return !std::ranges::equal(arguments, overload->columns, [&](Id value, auto sort) {
        return may_have_sort(frame, value, sort);
      });
    });
  }
  if (overloads.size() > 1) {
    throw Error(fmt::format("the arguments of `{}` do not show which of its overloads is meant",
                            abbreviate(name)));
  }
  return overloads.empty() ? nullptr : overloads.front();
}

// NOLINTNEXTLINE(misc-no-recursion): it bounds the depth.
Id Evaluator::primitive(const Frame& frame, Form form, std::string_view name,
                        std::vector<Id> arguments) {
  if (depth_ > kDeepestCall) {
    throw TooLarge("primitives call one another too deeply");
  }
  const Program::Name* defined = definition(frame, name, arguments);
  if (defined != nullptr && defined->body) {
    std::vector<std::string> names(arguments.size());
    Frame inner{defined->command};
    for (std::size_t i = 0; i < names.size(); ++i) {
      inner.locals.emplace(names[i] = fmt::format("_{}", i), arguments[i]);
    }
    ++depth_;
    const Id result = evaluate(inner, *defined->body, true);
    --depth_;
    return result;
  }
  const bool only_packs = is_one_of(name, {"vec-of", "pair", "maybe-some", "unstable-fn"});
  for (Id& argument : arguments) {
    argument =
        only_packs || !terms_.holds_classes(argument) ? argument : oracle_.representative(argument);
  }
  if (const std::optional<Id> result = higher_order(frame, form, name, arguments)) {
    return *result;
  }
  std::optional<Id> result = compute_container(terms_, name, arguments);
  result = result ? result : compute_scalar(terms_, name, arguments);
  if (!result) {
    return oracle_.foreign(form, arguments);
  }
  // That a primitive has no value can also rest on two terms being unequal.
  const bool may_differ =
      *result == kNone && depth_ != 0 &&
      std::ranges::any_of(arguments, [this](Id term) { return terms_.holds_classes(term); });
  return may_differ || tells_classes_apart(terms_, name, arguments)
             ? noted(name, arguments, *result)
             : *result;
}

Id Evaluator::noted(std::string_view name, Ids arguments, Id result) {
  const Id key = terms_.make(Kind::Key, name, arguments);
  if (result == kNone) {
    assume("absent", key);
  } else {
    oracle_.assume(terms_.kind(result) == Kind::Unit ? key : terms_.row(key, result));
  }
  return result;
}

}  // namespace roe::proof
