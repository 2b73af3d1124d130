#include "lang/diagnose/probe.h"

#include <algorithm>

#include "egraph/values/value_text.h"

namespace roe {
namespace {

constexpr unsigned kDeepestShown = 4;
constexpr std::size_t kLongestShown = 100;
constexpr std::size_t kMostNodesShown = 3;

// Keeps the first matches, or only counts them.
struct FirstMatches final : MatchSink {
  FirstMatches(std::size_t at_most, bool keeps_them) : most(at_most), keeps(keeps_them) {}

  bool take(Key more, std::size_t more_count) override {
    const std::size_t taken = std::min(more_count, most - count);
    if (keeps && taken != 0) {
      std::ranges::copy(more.first(more.size() / more_count * taken), std::back_inserter(words));
    }
    count += taken;
    return count != most;
  }

  std::size_t most;
  bool keeps;
  std::size_t count = 0;
  std::vector<Word> words;
};

}  // namespace

std::vector<Word> words_of(std::span<const Var> vars, const Assignment& values) {
  std::vector<Word> words(vars.size());
  std::ranges::transform(vars, words.begin(), [&](Var var) { return values[var]; });
  return words;
}

Query without_items(Query query, const std::function<bool(Span)>& is_dropped) {
  const auto drops = [&](const auto& item) { return is_dropped(item.span); };
  std::erase_if(query.atoms, drops);
  std::erase_if(query.computations, drops);
  return query;
}

// Its outputs are the variables that it binds, which are listed in `bound`.
Query Probe::rebuilt(const Query& query, std::vector<Var>& bound) const {
  QueryBuilder builder;
  std::vector<Var> own(query.var_count);
  std::vector<bool> is_bound(query.var_count);
  for (Var var = 0; var < query.var_count; ++var) {
    own[var] = var < query.givens.size() ? builder.given(query.givens[var]) : builder.fresh();
    is_bound[var] = var < query.givens.size() || is_pinned(var);
  }
  if (pinned_) {
    builder.equate(own[pinned_->first], builder.given(pinned_->second));
  }
  const auto arguments_of = [&](const std::vector<Var>& vars) {
    std::vector<Var> arguments(vars.size() - 1);
    for (const Var var : vars) {
      is_bound[var] = true;
    }
    std::transform(vars.begin(), vars.end() - 1, arguments.begin(),
                   [&](Var var) { return own[var]; });
    return arguments;
  };
  for (const Query::Atom& atom : query.atoms) {
    builder.equate(own[atom.vars.back()], builder.atom(atom.table, arguments_of(atom.vars)));
  }
  std::vector<bool> is_added(query.computations.size());
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (std::size_t i = 0; i < is_added.size(); ++i) {
      const auto& [primitive, vars, span] = query.computations[i];
      if (!is_added[i] && !leaves_out(primitive) &&
          std::all_of(vars.begin(), vars.end() - 1, [&](Var var) { return is_bound[var]; })) {
        builder.equate(own[vars.back()], builder.compute(primitive, arguments_of(vars), span));
        is_added[i] = has_grown = true;
      }
    }
  }
  std::vector<Var> outputs;
  for (Var var = 0; var < query.var_count; ++var) {
    if (is_bound[var]) {
      bound.push_back(var);
      outputs.push_back(own[var]);
    }
  }
  Query made = std::move(builder).finish(std::move(outputs));
  made.sees_subsumed = query.sees_subsumed;
  return made;
}

std::vector<Assignment> Probe::matches(const Query& query, std::size_t most, Epoch since) const {
  poll_();
  std::vector<Var> bound;
  FirstMatches first(most, true);
  runner_.search(rebuilt(query, bound), since, first, poll_);
  std::vector<Assignment> found(first.count, Assignment(query.var_count, kNoValue));
  for (std::size_t at = 0; at < first.words.size(); ++at) {
    found[at / bound.size()][bound[at % bound.size()]] = first.words[at];
  }
  return found;
}

std::optional<Assignment> Probe::match(const Query& query) const {
  std::vector<Assignment> found = matches(query, 1);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::size_t Probe::count(const Query& query, std::size_t most) const {
  std::vector<Var> bound;
  FirstMatches first(most, false);
  runner_.search(rebuilt(query, bound), 0, first, poll_);
  return first.count;
}

std::vector<Word> Probe::look_up(const Action& action, Key inputs) const {
  using Code = Action::Op;
  runner_.update_host();
  std::vector<Word> registers;
  std::vector<Word> words;
  const auto value_of_instruction = [&](const Action::Instruction& instruction) {
    const auto stored = [&] {
      return graph().read(instruction.table(),
                          Key(words).first(graph().table(instruction.table()).arity()));
    };
    switch (instruction.op) {
      case Code::Input:
        return inputs[instruction.subject];
      case Code::Constant:
        return value_of(graph(), action.givens()[instruction.subject]);
      case Code::Add:
      case Code::Read:
        return stored();
      case Code::Compute: {
        const Primitive& primitive = action.primitive(instruction);
        const bool can_run = primitive.effect != Effect::Writes && !leaves_out(primitive);
        return can_run ? evaluate_once(graph(), primitive, words) : kNoValue;
      }
      case Code::AddTo:
      case Code::Write:
        return unit_if(stored() == words.back());
      case Code::Unite:
        return unit_if(words[0] == words[1]);
      case Code::Remove:
        return unit_if(stored() == kNoValue);
      case Code::Subsume: {
        const Table& table = graph().table(instruction.table());
        return unit_if(stored() != kNoValue && table.is_subsumed(table.find(words)));
      }
      case Code::Panic:
        break;
    }
    return kNoValue;
  };
  for (const Action::Instruction& instruction : action.code()) {
    words.clear();
    for (const Register operand : action.operands(instruction)) {
      words.push_back(registers[operand]);
    }
    const bool has_operands = std::ranges::count(words, kNoValue) == 0;
    registers.push_back(has_operands ? value_of_instruction(instruction) : kNoValue);
  }
  return registers;
}

// The oldest id leads a class, so a node with old arguments was there early, and is mostly small.
std::vector<RowPlace> Probe::nodes_by_age(Value a_class) const {
  std::vector<RowPlace> rows;
  graph().list_nodes(a_class, rows);
  const auto youngest_argument = [&](RowPlace place) {
    const Schema& schema = graph().schema(place.table);
    Word youngest = 0;
    for (std::uint32_t column = 0; column < schema.arity(); ++column) {
      if (graph().values().holds_classes(schema.columns[column])) {
        youngest = std::max(youngest, graph().table(place.table).value(place.row, column) + 1);
      }
    }
    return std::tuple(schema.is_generated(), youngest, place.table, place.row);
  };
  const std::size_t kept = std::min(rows.size(), kMostNodesShown + 1);
  std::ranges::partial_sort(rows, rows.begin() + static_cast<std::ptrdiff_t>(kept), {},
                            youngest_argument);
  rows.resize(kept);
  return rows;
}

// NOLINTBEGIN(misc-no-recursion): bounded by kDeepestShown.
std::string Probe::call_text(std::string_view name, std::span<const SortId> sorts, Key words,
                             unsigned depth) const {
  std::string text = '(' + std::string(name);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (text.size() > kLongestShown) {
      return text + " ...)";
    }
    text += ' ' + term_text({sorts[i], words[i]}, depth + 1);
  }
  return text + ')';
}

std::string Probe::row_text(RowPlace place, unsigned depth) const {
  const Schema& schema = graph().schema(place.table);
  std::vector<Word> words(schema.arity());
  for (std::uint32_t column = 0; column < words.size(); ++column) {
    words[column] = graph().table(place.table).value(place.row, column);
  }
  return call_text(schema.written_name(), schema.columns, words, depth);
}

std::string Probe::term_text(Value value, unsigned depth) const {
  const Values& values = graph().values();
  const SortInfo& sort = values.sort(value.sort);
  if (value.word == kNoValue) {
    return "_";
  }
  if (!sort.is_class() && !sort.is_container()) {
    return abbreviate(base_value_text(values, value.sort, value.word));
  }
  if (depth >= kDeepestShown) {
    return "...";
  }
  if (sort.is_class()) {
    const std::vector<RowPlace> rows = nodes_by_age(value);
    return rows.empty() ? "..." : row_text(rows.front(), depth);
  }
  std::vector<SortId> sorts;
  std::vector<Word> words;
  for_each_element(values, value.sort, value.word, [&](SortId element_sort, Word element) {
    sorts.push_back(element_sort);
    words.push_back(element);
  });
  return call_text(container_head(values, value.sort, value.word), sorts, words, depth);
}
// NOLINTEND(misc-no-recursion)

std::vector<std::string> Probe::node_texts(Value value) const {
  if (value.word == kNoValue || !graph().values().sort(value.sort).is_class()) {
    return {term_text(value)};
  }
  std::vector<std::string> texts;
  for (const RowPlace place : nodes_by_age(value)) {
    texts.push_back(texts.size() == kMostNodesShown ? "..." : row_text(place, 1));
  }
  return texts;
}

}  // namespace roe
