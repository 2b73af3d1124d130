#include "lang/api/term_evaluator.h"

#include <fmt/format.h>

#include <algorithm>

#include "lang/api/term_text.h"
#include "lang/check/overloads.h"

namespace roe {

using detail::Access;

Value TermEvaluator::operator()(const Term& term, SortId expected) {
  open_.clear();
  done_.clear();
  enter(term, expected);
  while (!open_.empty()) {
    const Open open = open_.back();
    const std::size_t next = done_.size() - open.first;
    if (next < open.call->args().size()) {
      const SortId unless_table =
          open.only_overload != nullptr ? open.only_overload->parameter(next) : kAnySort;
      enter(open.call->args()[next],
            open.table ? context_.graph().schema(*open.table).columns[next] : unless_table);
      continue;
    }
    const std::span<const Value> arguments = std::span(done_).subspan(open.first);
    words_.resize(arguments.size());
    std::ranges::transform(arguments, words_.begin(), &Value::word);
    const Value value = open.table ? call_table(*open.table) : call_primitive(open, arguments);
    open_.pop_back();
    done_.resize(open.first);
    if (Access::may_be_shared(*open.call)) {
      shared_.insert_or_assign(Access::node(*open.call), value);
    }
    finish(*open.call, value, open.expected);
  }
  return done_.back();
}

std::vector<Word> TermEvaluator::key_of(const Term& call, TableId table) {
  std::vector<Word> key(call.args().size());
  for (std::size_t i = 0; i < key.size(); ++i) {
    key[i] = (*this)(call[i], context_.graph().schema(table).columns[i]).word;
  }
  return key;
}

void TermEvaluator::enter(const Term& term, SortId expected) {
  if (term.kind() != Term::Kind::Call) {
    auto [sort, word] = leaf_value(term);
    if (sort == kStringSort && expected != kStringSort) {
      sort = text_sort(term, expected);
    }
    finish(term, {sort, mode_ == Mode::Find ? word : action_.given(word)}, expected);
    return;
  }
  // One `(vec-empty)` can serve several sorts.
  if (const auto known = shared_.find(Access::node(term));
      known != shared_.end() && (expected == kAnySort || expected == known->second.sort)) {
    done_.push_back(known->second);
    return;
  }
  Open open{&term, expected, handles_.table_of(term.op()), nullptr, done_.size()};
  if (!open.table) {
    const std::vector<const Overload*> overloads = overloads_for(term, expected, {});
    open.only_overload = overloads.size() == 1 ? overloads.front() : nullptr;
  }
  open_.push_back(open);
}

void TermEvaluator::finish(const Term& term, Value value, SortId expected) {
  if (expected != kAnySort && value.sort != expected) {
    throw Error(fmt::format("expected sort {}, but {} has sort {}", handles_.sort(expected).name(),
                            brief(term), handles_.sort(value.sort).name()));
  }
  done_.push_back(value);
}

Value TermEvaluator::leaf_value(const Term& leaf) {
  Values& values = context_.values();
  switch (leaf.kind()) {
    case Term::Kind::Bool:
      return {kBoolSort, from_bool(leaf.as_bool())};
    case Term::Kind::I64:
      return {kI64Sort, values.from_i64(leaf.as_i64())};
    case Term::Kind::F64:
      return {kF64Sort, values.from_f64(leaf.as_f64())};
    case Term::Kind::String:
      return {kStringSort, values.from_string(leaf.as_string())};
    case Term::Kind::Class:
      return handles_.value_of(leaf);
    case Term::Kind::Variable:
      throw Error(fmt::format("{} is a variable, which only a pattern can hold", brief(leaf)));
    default:
      return {kUnitSort, kUnit};
  }
}

// A string may be of a sort that a binding has declared.
SortId TermEvaluator::text_sort(const Term& text, SortId expected) const {
  if (expected != kAnySort && context_.values().sort(expected).kind == SortKind::String) {
    return expected;
  }
  const std::optional<Sort>& own = static_cast<const detail::TextNode*>(Access::node(text))->sort;
  return own ? handles_.id_of(*own) : kStringSort;
}

// Only one whose target the rules have named, such as any that came out of the graph.
std::optional<Value> TermEvaluator::function_value(const Open& open,
                                                   std::span<const Value> arguments) {
  const std::optional<Sort>& own = Access::data(open.call->op()).result;
  if (open.call->op().name() != "unstable-fn" || arguments.empty() ||
      (*open.call)[0].kind() != Term::Kind::String) {
    return std::nullopt;
  }
  const SortId sort = own ? handles_.id_of(*own) : open.expected;
  std::vector<SortId> sorts(arguments.size() - 1);
  std::ranges::transform(arguments.subspan(1), sorts.begin(), &Value::sort);
  const auto callee = context_.scope.callees.find({(*open.call)[0].as_string(), sort, sorts});
  if (callee == context_.scope.callees.end()) {
    return std::nullopt;
  }
  sorts.insert(sorts.begin(), kStringSort);
  words_[0] = mode_ == Mode::Compile ? action_.given(callee->second) : callee->second;
  return apply({"unstable-fn", make_function_value, std::move(sorts), sort});
}

Value TermEvaluator::call_table(TableId table) {
  EGraph& graph = context_.graph();
  const Schema& schema = graph.schema(table);
  if (mode_ == Mode::Compile) {
    const Action::Op op = schema.is_function() ? Action::Op::Read : Action::Op::Add;
    return {schema.result(), action_.on_table(op, table, words_, {})};
  }
  return {schema.result(),
          std::ranges::count(words_, kNoValue) != 0 ? kNoValue : graph.read(table, words_)};
}

// `arguments` is empty until they have been evaluated. Leaves the call's sorts in `sorts_`.
std::vector<const Overload*> TermEvaluator::overloads_for(const Term& call, SortId expected,
                                                          std::span<const Value> arguments) {
  const std::optional<Sort>& result = Access::data(call.op()).result;
  sorts_.assign(call.args().size(), kAnySort);
  std::ranges::transform(arguments, sorts_.begin(), &Value::sort);
  sorts_.push_back(result ? handles_.id_of(*result) : expected);
  std::vector<const Overload*> fitting;
  for (const Overload& overload : context_.scope.catalog.overloads(call.op().name())) {
    if (may_fit(overload, sorts_)) {
      fitting.push_back(&overload);
    }
  }
  return fitting;
}

Value TermEvaluator::call_primitive(const Open& open, std::span<const Value> arguments) {
  const std::string& name = open.call->op().name();
  if (context_.scope.catalog.overloads(name).empty()) {
    if (const std::optional<Value> function = function_value(open, arguments)) {
      return *function;
    }
    throw Error(fmt::format("{} can be part of a rule, but not of a term", brief(*open.call)));
  }
  const std::vector<const Overload*> overloads =
      overloads_for(*open.call, open.expected, arguments);
  sorts_.back() = kAnySort;  // A generic result of the wrong sort is for `finish` to report.
  std::vector<Primitive> fitting;
  for (const Overload* overload : overloads) {
    if (std::optional<Primitive> resolved = resolve(*overload, sorts_)) {
      fitting.push_back(std::move(*resolved));
    }
  }
  if (fitting.size() != 1) {
    std::vector<std::string_view> sorts;
    sorts.reserve(arguments.size());
    for (const Value argument : arguments) {
      sorts.emplace_back(handles_.sort(argument.sort).name());
    }
    throw Error(
        fitting.empty()
            ? fmt::format("`{}` cannot be used here on ({})", name,
                          abbreviate(fmt::format("{}", fmt::join(sorts, " "))))
            : fmt::format("cannot infer which `{}` is meant: nothing fixes its sort", name));
  }
  return apply(std::move(fitting.front()));
}

Value TermEvaluator::apply(Primitive primitive) {
  const SortId result = primitive.result;
  if (mode_ == Mode::Compile) {
    return {result, action_.compute(std::move(primitive), words_, {})};
  }
  if (primitive.effect == Effect::Writes) {
    throw Error(fmt::format("`{}` changes the e-graph, so it cannot be looked up", primitive.name));
  }
  const bool lacks_argument = std::ranges::count(words_, kNoValue) != 0;
  return {result, lacks_argument ? kNoValue : evaluate_once(context_.graph(), primitive, words_)};
}

}  // namespace roe
