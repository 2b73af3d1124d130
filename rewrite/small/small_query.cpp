#include "rewrite/small/small_query.h"

#include <bitset>
#include <optional>

namespace roe {
namespace {

class Ordering {
 public:
  explicit Ordering(SmallQuery& made) : made_(made), query_(made.query) {}

  // Primitives wait until the old matches have been dropped, unless an atom may need their results.
  void run() {
    while (atoms_left_ != 0) {
      const auto [atom, column] = best_atom();
      if (column || slots_ == 1 || !add_computation()) {
        --atoms_left_;
        add(column ? Kind::Probe : Kind::Scan, atom, column);
      }
    }
    while (add_computation()) {
    }
  }

 private:
  using Kind = SmallQuery::Step::Kind;
  using KeyColumn = std::optional<std::uint32_t>;

  bool is_bound(Var var) const {
    return var < query_.givens.size() || made_.sources[var].slot != 0;
  }

  bool has_arguments(std::size_t item) const {
    const std::vector<Var>& vars = query_.vars_of(item);
    return std::all_of(vars.begin(), vars.end() - 1, [this](Var var) { return is_bound(var); });
  }

  // The atom that should have the fewest rows for a partial match, and the column to find them by.
  // Of equals it is the last, since an atom comes after those of its subpatterns.
  std::pair<std::uint32_t, KeyColumn> best_atom() const {
    enum Rank : std::uint8_t { Apart, ByGiven, ByArgument, ByResult, ByKey };
    std::tuple<Rank, std::uint32_t, KeyColumn> best = {Apart, 0, std::nullopt};
    for (std::uint32_t atom = 0; atom < query_.atoms.size(); ++atom) {
      if (is_done_[atom]) {
        continue;
      }
      const std::vector<Var>& vars = query_.atoms[atom].vars;
      std::pair<Rank, KeyColumn> way = {Apart, std::nullopt};
      for (std::uint32_t column = 0; column < vars.size(); ++column) {
        if (is_bound(vars[column])) {
          const Rank rank = column + 1 == vars.size() ? ByResult : ByArgument;
          way = std::max(way, {vars[column] < query_.givens.size() ? ByGiven : rank, column});
        }
      }
      best = std::max(best, {has_arguments(atom) ? ByKey : way.first, atom, way.second});
    }
    return {std::get<1>(best), std::get<2>(best)};
  }

  bool add_computation() {
    for (std::uint32_t item = to_u32(query_.atoms.size()); item < query_.item_count(); ++item) {
      if (!is_done_[item] && has_arguments(item)) {
        add(Kind::Compute, item, std::nullopt);
        return true;
      }
    }
    return false;
  }

  void add(Kind kind, std::uint32_t item, KeyColumn key) {
    const std::vector<Var>& vars = query_.vars_of(item);
    made_.steps.push_back(
        {kind, item, key.value_or(0), made_.sources[vars[key.value_or(0)]], atoms_left_ == 0});
    const std::span<const Var> row = std::span(vars).last(kind == Kind::Compute ? 1 : vars.size());
    for (std::uint32_t column = 0; column < row.size(); ++column) {
      if (!is_bound(row[column])) {
        made_.sources[row[column]] = {slots_, column};
      } else if (column != key) {
        made_.steps.push_back({Kind::Check, item, column, made_.sources[row[column]]});
      }
    }
    is_done_[item] = true;
    ++slots_;
  }

  SmallQuery& made_;
  const Query& query_;
  std::bitset<SmallQuery::kSlots> is_done_;  // By item.
  std::uint32_t slots_ = 1;
  std::size_t atoms_left_ = query_.atoms.size();
};

}  // namespace

// A container that is packed may have to be unpacked instead, which only a plan can do.
bool SmallQuery::suits(const Query& query) {
  return !query.atoms.empty() && query.item_count() < kSlots &&
         std::ranges::all_of(
             query.computations,
             [](const Query::Computation& call) {
               return call.primitive.is_pure() && call.primitive.effect != Effect::Packs;
             });
}

SmallQuery::SmallQuery(const Query& of) : query(of), sources(of.var_count) {
  for (Var var = 0; var < query.givens.size(); ++var) {
    sources[var] = {0, var};
  }
  steps.reserve(2 * query.item_count());
  Ordering(*this).run();
}

}  // namespace roe
