// Divides what is left of a query at one node of its plan into connected parts.

#include <algorithm>
#include <ranges>

#include "rewrite/match/plan.h"
#include "support/distinct.h"

namespace roe {

// A "tail" is a computation whose result no atom needs, even through others. It connects nothing.
// It joins a part that gives it all its unbound arguments, and is otherwise applied afterwards.
class PartFinder {
 public:
  PartFinder(Plan& plan, PlanNode& node)
      : plan_(plan), query_(plan.query_), node_(node), is_tail_(query_.item_count()) {
    plan.last_planned_ = nullptr;
    plan.mark_bound(node.state);
    bound_ = plan.bound_;
    find_tails();
  }

  std::vector<Part> find() {
    std::vector<Items> found;
    std::vector<bool> is_taken = is_tail_;
    for (std::uint32_t first = 0; first < query_.atoms.size(); ++first) {
      if (is_left(first) && !is_taken[first]) {
        found.push_back(connected_to(first, is_taken));
      }
    }
    std::ranges::sort(found, {},
                      [](const Items& items) { return std::pair(items.size(), items.front()); });
    std::vector<Part> parts;
    parts.reserve(found.size());
    for (const Items& items : found) {
      // A filter that enlarges the key is worth it only if keys can still repeat.
      const Items wide = with_tails(items, true);
      parts.push_back(
          make(plan_.is_determined(node_, key_of(wide)) ? with_tails(items, false) : wide));
    }
    return parts;
  }

 private:
  using Items = std::vector<std::uint32_t>;

  bool is_left(std::size_t item) const { return !Plan::is_closed(node_.state, item); }

  // Each tail comes before those whose results it reads.
  void find_tails() {
    for (bool has_grown = true; has_grown;) {
      has_grown = false;
      for (std::uint32_t item = to_u32(query_.item_count()); item-- > query_.atoms.size();) {
        const Query::Computation& call = query_.computations[item - query_.atoms.size()];
        const auto needs_result = [&](Plan::Use use) {
          return use.item != item && is_left(use.item) && !is_tail_[use.item];
        };
        if (is_left(item) && !is_tail_[item] && call.primitive.effect != Effect::Packs &&
            (bound_[call.vars.back()] != 0 ||
             std::ranges::none_of(plan_.uses_of(call.vars.back()), needs_result))) {
          is_tail_[item] = has_grown = true;
          tails_.push_back(item);
        }
      }
    }
  }

  Items connected_to(std::uint32_t first, std::vector<bool>& is_taken) const {
    Items items = {first};
    is_taken[first] = true;
    for (std::size_t next = 0; next < items.size(); ++next) {
      for (const Var var : query_.vars_of(items[next])) {
        for (const Plan::Use use :
             bound_[var] == 0 ? plan_.uses_of(var) : std::span<const Plan::Use>()) {
          if (is_left(use.item) && !is_taken[use.item]) {
            is_taken[use.item] = true;
            items.push_back(use.item);
          }
        }
      }
    }
    return items;
  }

  std::vector<Var> vars_of(const Items& items) const {
    std::vector<Var> vars;
    for (const std::uint32_t item : items) {
      std::ranges::copy_if(query_.vars_of(item), std::back_inserter(vars),
                           [&](Var var) { return var >= query_.givens.size(); });
    }
    keep_distinct(vars);
    return vars;
  }

  std::vector<Var> key_of(const Items& items) const {
    std::vector<Var> key = vars_of(items);
    std::erase_if(key, [&](Var var) { return bound_[var] == 0; });
    return key;
  }

  // `!=` seldom fails, so it never enlarges a key.
  Items with_tails(Items items, bool may_enlarge_key) const {
    std::vector<bool> is_own(query_.var_count);
    for (const Var var : vars_of(items)) {
      is_own[var] = true;
    }
    for (const auto tail : std::views::reverse(tails_)) {
      const Query::Computation& call = query_.computations[tail - query_.atoms.size()];
      const bool enlarges = may_enlarge_key && call.primitive.name != "!=";
      const auto is_known = [&](Var var) {
        return is_own[var] || var < query_.givens.size() || (enlarges && bound_[var] != 0);
      };
      const auto arguments = std::span(call.vars).first(call.vars.size() - 1);
      if (std::ranges::all_of(arguments, is_known) &&
          std::ranges::any_of(arguments, [&](Var var) { return bound_[var] == 0; }) &&
          (bound_[call.vars.back()] == 0 || is_known(call.vars.back()))) {
        is_own[call.vars.back()] = true;
        items.push_back(tail);
      }
    }
    return items;
  }

  Part make(const Items& items) {
    std::vector<bool> is_member(query_.item_count());
    for (const std::uint32_t item : items) {
      is_member[item] = true;
    }
    const std::size_t words = plan_.state_words();
    const auto set = [](Word* bits, std::size_t item) { bits[item / 32] |= 1U << (item % 32); };
    std::vector<Word> alone(node_.state.size());
    std::vector<Word> after(node_.state.begin(), node_.state.end());
    for (std::size_t item = 0; item < is_member.size(); ++item) {
      set(is_member[item] ? after.data() : alone.data(), item);
    }
    alone.back() = kNoAtom;
    if (after.back() != kNoAtom && is_member[after.back()]) {
      std::swap(alone.back(), after.back());
    }

    const std::vector<Var> key = key_of(items);
    std::vector<Var> outputs;
    std::vector<Step::Field> binds;
    for (const Var var : vars_of(items)) {
      bool is_needed = std::ranges::count(query_.outputs, var) != 0;
      for (const Plan::Use use : plan_.uses_of(var)) {
        if (bound_[var] == 0 && !is_member[use.item]) {
          set(alone.data() + words, use.item);
          is_needed = true;
        }
      }
      if (is_needed && bound_[var] == 0) {
        binds.push_back({to_u32(outputs.size()), var});
        outputs.push_back(var);
      }
    }
    std::vector<Var> shown = key;
    shown.insert(shown.end(), outputs.begin(), outputs.end());
    Step step;
    step.binds = plan_.keep<Step::Field>(binds);

    Part part;
    part.start.next = &node_for(std::move(alone));
    part.rest = {plan_.keep<Step>({&step, 1}).data(), &node_, &node_for(std::move(after))};
    part.key = plan_.keep<Var>(key);
    part.outputs = plan_.keep<Var>(outputs);
    part.key_can_repeat = !plan_.is_determined(node_, key);
    part.hides_variables =
        !query_.is_determined(shown, [&](std::size_t item) { return is_member[item]; });
    const auto is_unbound = [&](Var var) { return bound_[var] == 0; };
    part.is_one_atom =
        items.size() == 1 && std::ranges::count_if(query_.vars_of(items.front()), is_unbound) ==
                                 std::ranges::count_if(vars_of(items), is_unbound);
    return part;
  }

  PlanNode& node_for(std::vector<Word> state) {
    plan_.state_ = std::move(state);
    return plan_.node_of_state(nullptr, 0);
  }

  Plan& plan_;
  const Query& query_;
  PlanNode& node_;
  std::vector<std::uint8_t> bound_;  // By variable.
  std::vector<bool> is_tail_;        // By item.
  Items tails_;
};

std::span<Part> Plan::parts_of(PlanNode& node) {
  if (!node.parts) {
    node.parts = keep<Part>(PartFinder(*this, node).find());
  }
  return *node.parts;
}

}  // namespace roe
