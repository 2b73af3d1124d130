#include "rewrite/engine/history.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace roe {
namespace {

const Word* literal_of(const Action& action, const Action::Instruction& instruction) {
  return instruction.op == Action::Op::Constant
             ? std::get_if<Word>(&action.givens()[instruction.subject])
             : nullptr;
}

bool is_stored(const Action& action, const Action::Instruction& instruction) {
  return instruction.op == Action::Op::Read || instruction.op == Action::Op::Compute ||
         (instruction.op == Action::Op::Constant && literal_of(action, instruction) == nullptr);
}

std::size_t words_a_firing(const Rule& rule) {
  return rule.query.var_count +
         static_cast<std::size_t>(std::ranges::count_if(
             rule.action.code(), [&](const auto& each) { return is_stored(rule.action, each); }));
}

}  // namespace

void History::throw_blamed(const Engine& engine, const Error& error) const {
  if (const std::optional<Error> blamed = blame_(engine, error)) {
    throw Error(*blamed);
  }
}

const History::Run* History::run_of(std::size_t firing) const {
  return std::ranges::upper_bound(runs_, firing, {}, &Run::first_firing) - 1;
}

History::Firing History::firing(const RuleBook& rules, std::size_t index) const {
  const Run& run = *run_of(index);
  const Rule& rule = run.is_top_level ? *actions_[run.subject] : rules[RuleId{run.subject}].rule;
  const Word* words =
      words_.data() + run.first_word + (index - run.first_firing) * words_a_firing(rule);
  const std::span<const Action::Instruction> code = rule.action.code();
  Firing fired{rule,
               run.is_top_level,
               run.is_by_analysis,
               run.is_by_laws,
               {words, rule.query.var_count},
               std::vector<Word>(code.size(), kNoValue)};
  words += rule.query.var_count;
  const std::size_t done = index + 1 == size_ ? failed_at_.value_or(code.size()) : code.size();
  for (std::size_t i = 0; i < done; ++i) {
    if (code[i].op == Action::Op::Input) {
      fired.registers[i] = fired.bindings[rule.query.outputs[code[i].subject]];
    } else if (const Word* literal = literal_of(rule.action, code[i])) {
      fired.registers[i] = *literal;
    } else {
      fired.registers[i] = is_stored(rule.action, code[i]) ? *words++ : kUnit;
    }
  }
  return fired;
}

History::Transaction History::transaction(const EGraph& graph, std::size_t first_firing) const {
  const Run* next =
      std::ranges::find(run_of(first_firing) + 1, runs_.end(), true, &Run::begins_transaction);
  return next == runs_.end() ? Transaction{size_, graph.recorded_merges().size()}
                             : Transaction{next->first_firing, next->merges_before};
}

void History::append(const EGraph& graph, const Rule& rule, Run run, Batch batch,
                     std::span<const std::uint8_t> matters) {
  const std::size_t count =
      matters.size() - static_cast<std::size_t>(std::ranges::count(matters, 0));
  if (count == 0) {
    return;
  }
  std::vector<Column> columns;
  columns.reserve(words_a_firing(rule));
  for (Var var = 0; var < rule.query.var_count; ++var) {
    columns.push_back({batch.matches + var, rule.query.var_count});
  }
  for (std::size_t i = 0; i < rule.action.code().size(); ++i) {
    if (is_stored(rule.action, rule.action.code()[i])) {
      columns.push_back(i < batch.registers.size() ? batch.registers[i] : Column{&kUnit, 0});
    }
  }
  run.first_firing = size_;
  run.first_word = words_.size();
  run.merges_before = graph.recorded_merges().size();
  run.begins_transaction = size_ == committed_;
  runs_.reserve(runs_.size() + 1);
  words_.reserve(words_.size() + (count + 1) * columns.size());
  // Every match is copied, and the next overwrites one that does not matter. That needs no branch.
  Word* out = words_.extend(count * columns.size());
  for (std::size_t match = 0; match < matters.size(); ++match) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      out[i] = columns[i][match];
    }
    out += matters[match] * columns.size();
  }
  runs_.push_back(run);
  size_ += count;
}

void History::record(const EGraph& graph, const RuleBook& rules, Batch batch,
                     std::span<const std::uint8_t> matters) {
  append(graph, rules[batch.rule].rule, {.subject = index_of(batch.rule)}, batch, matters);
}

void History::record_failure(const EGraph& graph, const RuleBook& rules, Batch batch,
                             std::size_t match) {
  std::vector<std::uint8_t> matters(match + 1);
  matters.back() = 1;
  record(graph, rules, batch, matters);
  failed_at_ = batch.registers.size();
}

void History::set_place(Span place, std::string reason, bool is_by_analysis) {
  place_ = place;
  reason_ = std::move(reason);
  is_by_analysis_ = is_by_analysis;
}

void History::perform(EGraph& graph, const Action& action, std::span<Word> registers) {
  auto rule = std::make_shared<Rule>();
  rule->name = reason_;
  rule->action = action;
  rule->span = place_;
  actions_.push_back(rule);
  const Run run{.subject = to_u32(actions_.size() - 1),
                .is_top_level = true,
                .is_by_analysis = is_by_analysis_};
  const auto record = [&] {
    std::vector<Column> columns;
    for (std::size_t i = 0; i < registers.size() && registers[i] != kNoValue; ++i) {
      columns.push_back({&registers[i], 0});
    }
    append(graph, *rule, run, {{}, nullptr, columns}, std::array<std::uint8_t, 1>{1});
    return columns.size();
  };
  std::ranges::fill(registers, kNoValue);
  last_action_ = size_;
  try {
    action.run(graph, {}, registers);
  } catch (const Error&) {
    failed_at_ = record();
    throw;
  }
  record();
}

void History::note_laws(const EGraph& graph, Action action) {
  auto rule = std::make_shared<Rule>();
  rule->action = std::move(action);
  actions_.push_back(rule);
  append(graph, *rule,
         {.subject = to_u32(actions_.size() - 1), .is_top_level = true, .is_by_laws = true}, {},
         std::array<std::uint8_t, 1>{1});
}

void History::begin() {
  if (committed_ < size_) {
    const Run* first = run_of(committed_);
    words_.resize(first->first_word);
    runs_.resize(static_cast<std::size_t>(first - runs_.begin()));
    size_ = committed_;
    words_.release_spare();
    runs_.release_spare();
  }
  failed_at_.reset();
}

void History::commit() { committed_ = size_; }

void History::take_back(const Mark& mark) {
  committed_ = mark.firings;
  begin();
  actions_.resize(mark.actions);
  definitions_.resize(mark.definitions);
  last_action_ = mark.last_action;
  place_ = mark.place;
}

Query with_all_outputs(Query query) {
  query.outputs.resize(query.var_count);
  std::iota(query.outputs.begin(), query.outputs.end(), 0);
  return query;
}

std::vector<SortId> variable_sorts(const EGraph& graph, const Query& query) {
  std::vector<SortId> sorts(query.var_count, kUnitSort);
  for (Var var = 0; var < query.givens.size(); ++var) {
    if (const auto* global = std::get_if<GlobalId>(&query.givens[var])) {
      sorts[var] = graph.global_sort(*global);
    }
  }
  for (const Query::Computation& computation : query.computations) {
    const std::vector<SortId>& parameters = computation.primitive.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      sorts[computation.vars[i]] = parameters[i];
    }
    sorts[computation.vars.back()] = computation.primitive.result;
  }
  for (const Query::Atom& atom : query.atoms) {
    for (std::size_t i = 0; i < atom.vars.size(); ++i) {
      sorts[atom.vars[i]] = graph.schema(atom.table).columns[i];
    }
  }
  return sorts;
}

}  // namespace roe
