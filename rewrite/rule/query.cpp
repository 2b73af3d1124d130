#include "rewrite/rule/query.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/hash.h"

namespace roe {

// An item's arguments determine its result.
bool Query::is_determined(std::span<const Var> known,
                          const std::function<bool(std::size_t item)>& counts) const {
  std::vector<std::uint8_t> is_known(var_count);
  std::fill_n(is_known.begin(), givens.size(), 1);
  for (const Var var : known) {
    is_known[var] = 1;
  }
  bool has_choice = true;
  for (bool has_grown = true; has_grown && has_choice;) {
    has_grown = has_choice = false;
    for (std::size_t item = 0; item < item_count(); ++item) {
      if (!counts(item)) {
        continue;
      }
      const std::vector<Var>& vars = vars_of(item);
      if (std::all_of(vars.begin(), vars.end() - 1, [&](Var var) { return is_known[var] != 0; })) {
        has_grown = has_grown || is_known[vars.back()] == 0;
        is_known[vars.back()] = 1;
      } else {
        has_choice = true;
      }
    }
  }
  return !has_choice;
}

void QueryBuilder::reserve(std::size_t nodes) {
  parents_.reserve(nodes);
  query_.atoms.reserve(nodes / 2);
}

Var QueryBuilder::given(Given value) {
  const auto found = givens_.find(value);
  return found != givens_.end() ? found->second : givens_[value] = fresh();
}

Var QueryBuilder::add_result(std::vector<Var>& arguments) {
  if (query_.atoms.size() + query_.computations.size() == kMaxQueryAtoms) {
    throw Error(fmt::format("a query may have at most {} calls; name large terms with `let` first",
                            kMaxQueryAtoms));
  }
  return arguments.emplace_back(fresh());
}

Var QueryBuilder::atom(TableId table, std::vector<Var> arguments, Span span) {
  const Var result = add_result(arguments);
  query_.atoms.push_back({table, std::move(arguments), span});
  return result;
}

Var QueryBuilder::compute(Primitive primitive, std::vector<Var> arguments, Span span) {
  const Var result = add_result(arguments);
  query_.computations.push_back({std::move(primitive), std::move(arguments), span});
  return result;
}

void QueryBuilder::equate(Var a, Var b) {
  a = leader(a);
  b = leader(b);
  parents_[std::max(a, b)] = std::min(a, b);
}

std::pmr::vector<std::uint8_t> QueryBuilder::grounded() {
  std::pmr::vector<std::uint8_t> known(parents_.size(), parents_.get_allocator());
  const auto is_known = [&](Var var) { return known[leader(var)] != 0; };
  for (const auto& [value, var] : givens_) {
    known[leader(var)] = 1;
  }
  for (const Query::Atom& atom : query_.atoms) {
    for (const Var var : atom.vars) {
      known[leader(var)] = 1;
    }
  }
  for (bool grew = true; grew;) {
    grew = false;
    for (const Query::Computation& computation : query_.computations) {
      const std::vector<Var>& vars = computation.vars;
      if (!is_known(vars.back()) && std::all_of(vars.begin(), vars.end() - 1, is_known)) {
        known[leader(vars.back())] = 1;
        grew = true;
      }
    }
  }
  for (Var var = 0; var < known.size(); ++var) {
    known[var] = known[leader(var)];
  }
  return known;
}

// A key has one row, so two atoms with the same arguments are one atom.
void QueryBuilder::fold_repeated_atoms() {
  std::vector<Query::Atom>& atoms = query_.atoms;
  std::pmr::vector<std::uint32_t> slots(parents_.get_allocator());  // Each is an atom, plus one.
  const auto arguments = [](const Query::Atom& atom) {
    return Key(atom.vars).first(atom.vars.size() - 1);
  };
  const auto leader_of = [this](Var var) { return leader(var); };
  for (std::size_t before = 0; atoms.size() > 1 && atoms.size() != before;) {
    before = atoms.size();
    slots.assign(std::bit_ceil(2 * before), 0);
    std::uint32_t kept = 0;
    for (Query::Atom& atom : atoms) {
      WordHasher hasher;
      hasher.add(index_of(atom.table));
      for (const Var var : arguments(atom)) {
        hasher.add(leader(var));
      }
      std::size_t at = hasher.finish() & (slots.size() - 1);
      while (slots[at] != 0 && (atoms[slots[at] - 1].table != atom.table ||
                                !std::ranges::equal(arguments(atoms[slots[at] - 1]),
                                                    arguments(atom), {}, leader_of, leader_of))) {
        at = (at + 1) & (slots.size() - 1);
      }
      if (slots[at] != 0) {
        equate(atoms[slots[at] - 1].vars.back(), atom.vars.back());
      } else {
        std::swap(atoms[kept], atom);
        slots[at] = ++kept;
      }
    }
    atoms.resize(kept);
  }
}

Query QueryBuilder::finish(std::vector<Var> outputs) && {
  fold_repeated_atoms();
  constexpr Var kUnnumbered = ~Var{0};
  std::pmr::vector<Var> numbers(parents_.size(), kUnnumbered, parents_.get_allocator());
  query_.givens.reserve(givens_.size());
  std::vector<std::pair<Var, Var>> must_agree;
  for (const auto& [value, var] : givens_) {
    Var& number = numbers[leader(var)];
    if (number == kUnnumbered) {
      number = query_.var_count;
    } else {
      must_agree.emplace_back(number, query_.var_count);
    }
    query_.givens.push_back(value);
    ++query_.var_count;
  }
  const auto renumber = [&](std::vector<Var>& vars) {
    for (Var& var : vars) {
      Var& number = numbers[leader(var)];
      var = number = number == kUnnumbered ? query_.var_count++ : number;
    }
  };
  for (Query::Atom& atom : query_.atoms) {
    renumber(atom.vars);
  }
  for (Query::Computation& computation : query_.computations) {
    renumber(computation.vars);
  }
  query_.outputs = std::move(outputs);
  renumber(query_.outputs);
  for (const auto& [a, b] : must_agree) {
    query_.computations.push_back(
        {{"value-eq", words_equal, {}, kUnitSort}, {a, b, query_.var_count++}, {}});
  }
  return std::move(query_);
}

}  // namespace roe
