// What each step of a `SumMatcher` can choose from.

#include <algorithm>

#include "rewrite/laws/sum_matcher.h"
#include "support/distinct.h"

namespace roe {
namespace {

// Pairs of operands say all that a pattern of variables alone can, and splitting a long sum into
// each operand and the rest would only add rows.
constexpr std::int64_t kLongestSplitByVariables = 8;

}  // namespace

// Returns false if so much has changed that it is quicker to look everywhere.
bool SumMatcher::list_near_changes(std::vector<Word>& classes) {
  EGraph& graph = work_->graph;
  const SumPattern& pattern = request_->pattern;
  const SumProgress& since = request_->since;
  const auto has_changed = [&](TableId id) { return graph.table(id).newest_epoch() > since.epoch; };
  std::size_t changes = changes_ - since.changes;
  for (const TableId id : pattern.below) {
    changes += graph.table(id).sealed() - graph.table(id).first_after(since.epoch);
  }
  if (!pattern.root || changes > graph.sealed_rows() / 16 ||
      std::ranges::any_of(pattern.others, has_changed)) {
    return false;
  }
  for (const SumId sum : closure_->changes().first(changes_).subspan(since.changes)) {
    classes.push_back(closure_->sums()[sum].owner);
  }
  for (const TableId id : pattern.below) {
    const Table& table = graph.table(id);
    for (RowId row = table.first_after(since.epoch); row < table.sealed(); ++row) {
      classes.push_back(graph.classes().settled_leader(table.result(row)));
    }
  }
  closure_->sums().begin_walk();
  for (std::size_t level = 0; level < pattern.depth; ++level) {
    keep_distinct(classes);
    for (const Word id : std::vector(classes)) {
      closure_->list_holders(id, classes);
      for (const TableId user : pattern.below) {
        const Schema& schema = graph.schema(user);
        for (std::uint32_t column = 0; column < schema.arity(); ++column) {
          if (!schema.law.value_or(Law()).is_associative &&
              graph.values().sort(schema.columns[column]).is_class()) {
            for (const RowId row : graph.index(user, {&column, 1}, work_->workers, {}).find(id)) {
              classes.push_back(graph.table(user).result(row));
            }
          }
        }
      }
    }
  }
  keep_distinct(classes);
  return true;
}

// The newest first, since those tend to be the simplest.
void SumMatcher::list_all_sums(TableId table, std::vector<std::uint32_t>& options) {
  const auto [known, is_new] = all_sums_.try_emplace({table, request_->query.sees_subsumed});
  const Sums& sums = closure_->sums();
  for (SumId id = is_new ? to_u32(sums.size()) : 0; id-- != 0;) {
    const Sum& sum = sums[id];
    if (!sum.is_operand() && sums.family(sum.family).table == table && sum.changed_at <= changes_ &&
        (sum.is_active || request_->query.sees_subsumed) && !sums.is_repeat(id) &&
        closure_->owner(sum.owner).is_visible()) {
      known->second.push_back(id);
    }
  }
  options = known->second;
}

void SumMatcher::list_options(std::size_t step) {
  using Kind = SumPattern::Step::Kind;
  const SumPattern::Step& planned = request_->pattern.steps[step];
  std::vector<std::uint32_t>& options = frames_[step].options;
  options.clear();
  const bool is_root = near_ && request_->pattern.root == step;
  if (planned.kind == Kind::Row) {
    list_rows(request_->query.atoms[planned.item], is_root, options);
  } else if (planned.kind == Kind::Open) {
    list_sums(request_->pattern.parts[planned.item], is_root, options);
  } else if (planned.kind == Kind::Take) {
    list_takings(planned, options);
  } else {
    options.push_back(0);
  }
}

// `kNone` stands for a row that cannot be looked for yet.
void SumMatcher::list_rows(const Query::Atom& atom, bool is_root,
                           std::vector<std::uint32_t>& options) {
  EGraph& graph = work_->graph;
  const Table& table = graph.table(atom.table);
  const bool is_node = graph.schema(atom.table).kind == TableKind::Constructor;
  std::uint32_t known = kNone;
  bool has_key = true;
  for (std::uint32_t column = 0; column < atom.vars.size(); ++column) {
    const Binding& binding = bindings_[atom.vars[column]];
    if (!is_node && (binding.is_unknown || binding.bag != kNone)) {
      options.push_back(kNone);
      return;
    }
    if (binding.word == kNoValue && binding.bag != kNone) {
      return;
    }
    known = binding.word != kNoValue ? column : known;
    has_key = has_key && (binding.word != kNoValue || column == table.arity());
  }
  const auto add_group = [&](std::uint32_t column, Word word) {
    const std::span<const RowId> rows =
        graph.index(atom.table, {&column, 1}, work_->workers, {}).find(word);
    options.insert(options.end(), rows.begin(), rows.end());
  };
  if (has_key) {
    const RowId row =
        table.find_sealed_by([&](std::uint32_t i) { return bindings_[atom.vars[i]].word; });
    options.assign(row == kNoRow ? 0 : 1, row);
  } else if (is_root && near_) {
    std::ranges::for_each(*near_, [&](Word id) { add_group(table.arity(), id); });
  } else if (known != kNone) {
    add_group(known, bindings_[atom.vars[known]].word);
  } else {
    for (RowId row = table.sealed(); row-- != 0;) {
      options.push_back(row);
    }
  }
}

// `kNone` stands for the operands that a variable holds.
void SumMatcher::list_sums(const SumPattern::Part& part, bool is_root,
                           std::vector<std::uint32_t>& options) {
  const Query::Atom& atom = request_->query.atoms[part.atom];
  const Binding& result = bindings_[atom.vars.back()];
  const auto add = [&](SumId sum) { options.push_back(sum); };
  if (result.bag != kNone) {
    options.push_back(kNone);
  } else if (result.word != kNoValue) {
    request_->query.sees_subsumed ? closure_->for_each_sum(result.word, add)
                                  : closure_->for_each_active(result.word, add);
  } else if (is_root && near_) {
    for (const Word id : *near_) {
      if (closure_->owner(id).is_visible()) {
        closure_->for_each_active(id, add);
      }
    }
  } else {
    list_all_sums(atom.table, options);
  }
}

// For a variable that is bound, an option is a sum of its class. For any other, it is an operand.
void SumMatcher::list_takings(const SumPattern::Step& step, std::vector<std::uint32_t>& options) {
  const SumPattern::Part& part = request_->pattern.parts[step.item];
  const SumPattern::Slot& slot = part.slots[step.slot];
  const Opened& from = opened_[step.item];
  const Binding& binding = bindings_[slot.var];
  if (!binding.is_free()) {
    const bool is_bag = binding.bag != kNone && frames_[binding.bag].family == from.family;
    options.assign(is_bag ? 1 : 0, kAsBag);
    if (binding.word == kNoValue) {
      return;
    }
    options.push_back(kAsOperand);
    const auto add = [&](SumId id) {
      if (const Sum& sum = closure_->sums()[id];
          sum.family == from.family && sum.size <= from.size) {
        options.push_back(id);
      }
    };
    if (request_->query.sees_subsumed) {
      closure_->for_each_sum(binding.word, add);
    } else if (!is_bag && !closure_->owner(binding.word).has_leaf) {
      closure_->for_each_active(binding.word, add);
    }
    return;
  }
  const bool is_sample = request_->seed.has_value();
  const bool is_repeated = slot.is_repeated || slot.times > 1;
  if (!slot.call && from.size >= 2 * slot.times) {
    const bool is_too_long =
        part.may_be_inside && part.has_only_variables && from.whole_size > kLongestSplitByVariables;
    if (is_repeated) {
      options.push_back(kAsCommon);
    }
    if (from.waiting == kNone && !is_too_long) {
      options.push_back(kAsRest);
      if (is_sample && step.is_last_slot && !is_repeated && !part.has_only_variables) {
        return;
      }
    }
  }
  if (step.is_last_slot && !part.may_be_inside && from.waiting == kNone &&
      from.size != slot.times) {
    return;
  }
  const auto first = static_cast<std::ptrdiff_t>(options.size());
  const std::uint64_t table = slot.call ? Closure::bit_of(*slot.call) : 0;
  for (std::uint32_t index = 0; index < from.rest.size(); ++index) {
    const auto [id, count] = from.rest[index];
    if (count >= slot.times && (closure_->owner(id).tables & table) == table) {
      options.push_back(index);
    }
  }
  if (const auto operands = std::span(options).subspan(static_cast<std::size_t>(first));
      is_sample && operands.size() > 2) {
    const std::uint64_t start =
        hash_words(std::array{request_->seed.value_or(0), operands.back()}) % operands.size();
    std::ranges::rotate(operands, operands.begin() + static_cast<std::ptrdiff_t>(start));
  }
}

}  // namespace roe
