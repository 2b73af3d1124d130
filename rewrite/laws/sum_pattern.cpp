#include "rewrite/laws/sum_pattern.h"

#include <algorithm>
#include <ranges>

#include "egraph/laws/closure.h"
#include "support/distinct.h"

namespace roe {
namespace {

using Kind = SumPattern::Step::Kind;
constexpr std::uint32_t kNone = ~0U;

class SumPlanner {
 public:
  SumPlanner(const EGraph& graph, const Query& query, SumPattern& pattern)
      : graph_(graph),
        query_(query),
        pattern_(pattern),
        vars_(query.var_count),
        part_of_(query.atoms.size(), kNone),
        is_done_(query.item_count()) {
    for (Var var = 0; var < query.givens.size(); ++var) {
      vars_[var].is_bound = true;
    }
    for (std::uint32_t atom = 0; atom < query.atoms.size(); ++atom) {
      if (is_node(atom)) {
        vars_[result_of(atom)].maker = atom;
        ++vars_[result_of(atom)].makers;
        for (const Var var : arguments_of(atom)) {
          vars_[var].user = atom;
          ++vars_[var].uses;
        }
      }
    }
  }

  void flatten(const Action& action) {
    for (std::uint32_t atom = 0; atom < query_.atoms.size(); ++atom) {
      is_done_[atom] = is_nested(atom);
      if (is_sum(atom) && !is_done_[atom]) {
        part_of_[atom] = to_u32(pattern_.parts.size());
        pattern_.parts.push_back(part_at(atom, action));
      }
    }
    for (SumPattern::Part& part : pattern_.parts) {
      is_taken_.emplace_back(part.slots.size());
      for (SumPattern::Slot& slot : part.slots) {
        slot.is_repeated = vars_[slot.var].slots > 1;
      }
    }
  }

  void plan() {
    std::size_t roots = 0;
    while (!pattern_.parts.empty()) {
      if (check_what_is_bound() || go_down() || take_variable() || (roots != 0 && go_sideways())) {
        continue;
      }
      const auto waiting = std::ranges::find_if(
          pattern_.parts, [this](const SumPattern::Part& part) { return !is_done_[part.atom]; });
      if (waiting == pattern_.parts.end()) {
        break;
      }
      pattern_.root = pattern_.steps.size();
      ++roots;
      const std::uint32_t top = root_above(waiting->atom);
      note_tree(top);
      start(top);
    }
    for (std::uint32_t atom = 0; atom < query_.atoms.size(); ++atom) {
      const bool is_below = !is_below_.empty() && is_below_[atom];
      (is_below ? pattern_.below : pattern_.others).push_back(query_.atoms[atom].table);
      if (roots != 1 || (!is_below && is_sum(atom))) {
        pattern_.root.reset();
      }
    }
    keep_distinct(pattern_.below);
    keep_distinct(pattern_.others);
  }

 private:
  struct Variable {
    std::uint32_t maker = kNone;  // The last constructor atom that has it as its result.
    std::uint32_t makers = 0;
    std::uint32_t user = kNone;  // The last that has it as an argument.
    std::uint32_t uses = 0;
    std::uint32_t slots = 0;
    bool is_bound = false;
  };

  const Schema& schema_of(std::uint32_t atom) const {
    return graph_.schema(query_.atoms[atom].table);
  }
  Law law_of(std::uint32_t atom) const { return schema_of(atom).law.value_or(Law()); }
  bool is_node(std::uint32_t atom) const { return schema_of(atom).kind == TableKind::Constructor; }
  bool is_sum(std::uint32_t atom) const { return law_of(atom).is_associative; }
  Var result_of(std::size_t item) const { return query_.vars_of(item).back(); }
  std::span<const Var> arguments_of(std::size_t item) const {
    return std::span(query_.vars_of(item)).first(query_.vars_of(item).size() - 1);
  }
  bool is_bound(Var var) const { return vars_[var].is_bound; }

  bool is_nested(std::uint32_t atom) const {
    const Variable& result = vars_[result_of(atom)];
    if (!is_sum(atom) || result.is_bound || result.makers != 1 || result.uses != 1 ||
        query_.atoms[result.user].table != query_.atoms[atom].table) {
      return false;
    }
    for (std::size_t column = 0; column < arguments_of(atom).size(); ++column) {
      if (!law_of(atom).is_operand(column) &&
          arguments_of(atom)[column] != arguments_of(result.user)[column]) {
        return false;
      }
    }
    return true;
  }

  // A fact about a few of a sum's operands is of no use where a variable can take them all.
  bool is_only_described(Var var, const Action& action) const {
    bool is_used = false;
    for (const Action::Instruction& step : action.code()) {
      for (const Register& operand : action.operands(step)) {
        const Action::Instruction& source = action.code()[operand];
        if (source.op != Action::Op::Input || query_.outputs[source.subject] != var) {
          continue;
        }
        if (step.op == Action::Op::Unite || step.op == Action::Op::Compute ||
            (step.op == Action::Op::AddTo && &operand == &action.operands(step).back())) {
          return false;
        }
        is_used = true;
      }
    }
    return is_used;
  }

  SumPattern::Part part_at(std::uint32_t atom, const Action& action) {
    SumPattern::Part part{atom, law_of(atom)};
    const Var root = result_of(atom);
    std::vector<Var> open = {kNone, arguments_of(atom)[part.law.second],
                             arguments_of(atom)[part.law.first]};
    while (!open.empty()) {
      const Var var = open.back();
      open.pop_back();
      const std::uint32_t maker = var == kNone ? kNone : vars_[var].maker;
      if (var == kNone) {
        part.shape.push_back(SumPattern::Part::kJoin);
      } else if (maker != kNone && is_nested(maker)) {
        open.insert(open.end(), {kNone, arguments_of(maker)[part.law.second],
                                 arguments_of(maker)[part.law.first]});
      } else {
        add_operand(part, var);
      }
    }
    const bool has_variable = std::ranges::any_of(
        part.slots, [](const SumPattern::Slot& slot) { return !slot.call && slot.times == 1; });
    part.may_be_inside = !(has_variable && is_only_described(root, action));
    return part;
  }

  void add_operand(SumPattern::Part& part, Var var) {
    auto slot = std::ranges::find(part.slots, var, &SumPattern::Slot::var);
    if (slot == part.slots.end()) {
      slot = part.slots.insert(slot, SumPattern::Slot{var});
      ++vars_[var].slots;
      const std::uint32_t maker = vars_[var].maker;
      if (maker != kNone && query_.atoms[maker].table != query_.atoms[part.atom].table) {
        slot->call = query_.atoms[maker].table;
      }
    }
    ++slot->times;
    ++part.size;
    part.shape.push_back(to_u32(static_cast<std::size_t>(slot - part.slots.begin())));
  }

  void bind(std::span<const Var> vars) {
    for (const Var var : vars) {
      vars_[var].is_bound = true;
    }
  }

  bool start(std::size_t item) {
    is_done_[item] = true;
    if (item >= query_.atoms.size() || part_of_[item] == kNone) {
      const bool computes = item >= query_.atoms.size();
      pattern_.steps.push_back({computes ? Kind::Compute : Kind::Row,
                                to_u32(computes ? item - query_.atoms.size() : item)});
      bind(query_.vars_of(item));
      return true;
    }
    SumPattern::Part& part = pattern_.parts[open_.emplace_back(part_of_[item])];
    part.may_be_inside = part.may_be_inside && !is_bound(result_of(item));
    pattern_.steps.push_back({Kind::Open, part_of_[item]});
    for (std::size_t column = 0; column < arguments_of(item).size(); ++column) {
      bind(arguments_of(item).subspan(column, part.law.is_operand(column) ? 0 : 1));
    }
    return true;
  }

  bool take(std::uint32_t index, std::size_t slot) {
    SumPattern::Part& part = pattern_.parts[index];
    is_taken_[index][slot] = true;
    const bool is_last = std::ranges::count(is_taken_[index], false) == 0;
    pattern_.steps.push_back({Kind::Take, index, to_u32(slot), is_last});
    // A call that is bound already may stand for several operands.
    if (const std::optional<TableId> call = part.slots[slot].call;
        call && !is_bound(part.slots[slot].var)) {
      part.tables |= Closure::bit_of(*call);
      bind({&part.slots[slot].var, 1});
    }
    if (is_last) {
      pattern_.last_close = pattern_.steps.size();
      pattern_.steps.push_back({Kind::Close, index});
      std::erase(open_, index);
      bind(std::span(query_.atoms[part.atom].vars).last(1));
      for (const SumPattern::Slot& each : part.slots) {
        bind({&each.var, 1});
      }
    }
    return true;
  }

  // The innermost part goes first.
  template <class Test>
  bool take_first(const Test& test) {
    for (const std::uint32_t index : open_ | std::views::reverse) {
      const std::vector<SumPattern::Slot>& slots = pattern_.parts[index].slots;
      for (std::size_t slot = 0; slot < slots.size(); ++slot) {
        if (!is_taken_[index][slot] && test(slots[slot])) {
          return take(index, slot);
        }
      }
    }
    return false;
  }

  template <class Test>
  bool start_first(const Test& test) {
    for (std::size_t item = 0; item < query_.item_count(); ++item) {
      if (!is_done_[item] && test(to_u32(item))) {
        return start(item);
      }
    }
    return false;
  }

  bool check_what_is_bound() {
    return start_first([this](std::uint32_t item) {
             return (item >= query_.atoms.size() || part_of_[item] == kNone) &&
                    std::ranges::all_of(arguments_of(item), [&](Var var) { return is_bound(var); });
           }) ||
           take_first([this](const SumPattern::Slot& slot) { return is_bound(slot.var); });
  }

  bool go_down() {
    return start_first([this](std::uint32_t item) {
             return item < query_.atoms.size() && is_node(item) && is_bound(result_of(item));
           }) ||
           take_first([](const SumPattern::Slot& slot) { return slot.call.has_value(); });
  }

  // The variables of one part are taken together, since one of them may wait for the rest.
  bool take_variable() {
    if (open_.empty()) {
      return false;
    }
    const std::uint32_t index = open_.back();
    SumPattern::Part& part = pattern_.parts[index];
    part.has_only_variables =
        part.slots.size() > 1 && std::ranges::count(is_taken_[index], true) == 0;
    part.is_any_split =
        part.has_only_variables && std::ranges::none_of(part.slots, &SumPattern::Slot::is_repeated);
    for (SumPattern::Slot& slot : part.slots) {
      std::ranges::copy_if(open_, std::back_inserter(slot.shared_with), [&](std::uint32_t other) {
        return other != index && std::ranges::count(pattern_.parts[other].slots, slot.var,
                                                    &SumPattern::Slot::var) != 0;
      });
    }
    for (const bool repeated : {true, false}) {
      for (std::size_t slot = 0; slot < is_taken_[index].size(); ++slot) {
        if (!is_taken_[index][slot] && part.slots[slot].is_repeated == repeated) {
          take(index, slot);
        }
      }
    }
    return true;
  }

  bool go_sideways() {
    return start_first([this](std::uint32_t item) {
      return item < query_.atoms.size() && part_of_[item] == kNone &&
             std::ranges::any_of(
                 query_.vars_of(item),
                 [this](Var var) { return var >= query_.givens.size() && is_bound(var); });
    });
  }

  // The count ends a cycle.
  std::uint32_t root_above(std::uint32_t atom) const {
    std::uint32_t top = atom;
    for (std::size_t left = query_.atoms.size(); left != 0; --left) {
      atom = vars_[result_of(atom)].user;
      if (atom == kNone) {
        break;
      }
      top = is_done_[atom] ? top : atom;
    }
    return top;
  }

  void note_tree(std::uint32_t top) {
    is_below_.assign(query_.atoms.size(), false);
    for (std::vector<std::uint32_t> level = {top}; !level.empty(); ++pattern_.depth) {
      for (const std::uint32_t atom : std::exchange(level, {})) {
        is_below_[atom] = true;
        for (const Var var : arguments_of(atom)) {
          if (vars_[var].maker != kNone && !is_below_[vars_[var].maker]) {
            level.push_back(vars_[var].maker);
          }
        }
      }
      keep_distinct(level);
    }
  }

  const EGraph& graph_;
  const Query& query_;
  SumPattern& pattern_;
  std::vector<Variable> vars_;
  std::vector<std::uint32_t> part_of_;       // By atom.
  std::vector<bool> is_done_;                // By item.
  std::vector<bool> is_below_;               // By atom.
  std::vector<std::vector<bool>> is_taken_;  // By part and slot.
  std::vector<std::uint32_t> open_;
};

}  // namespace

SumPattern::SumPattern(const EGraph& graph, const Query& query, const Action& action) {
  SumPlanner planner(graph, query, *this);
  planner.flatten(action);
  planner.plan();
}

}  // namespace roe
