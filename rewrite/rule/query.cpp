#include "rewrite/rule/query.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory_resource>
#include <unordered_map>

#include "support/hash.h"

namespace roe {

// An item's arguments determine its result.
bool Query::is_determined(std::span<const Var> known,
                          const std::function<bool(std::size_t item)>& counts) const {
  std::vector<bool> is_known(var_count);
  std::fill_n(is_known.begin(), givens.size(), true);
  for (const Var var : known) {
    is_known[var] = true;
  }
  bool has_choice = true;
  for (bool has_grown = true; has_grown && has_choice;) {
    has_grown = has_choice = false;
    for (std::size_t item = 0; item < item_count(); ++item) {
      if (!counts(item)) {
        continue;
      }
      const std::vector<Var>& vars = vars_of(item);
      if (std::all_of(vars.begin(), vars.end() - 1, [&](Var var) { return is_known[var]; })) {
        has_grown = has_grown || !is_known[vars.back()];
        is_known[vars.back()] = true;
      } else {
        has_choice = true;
      }
    }
  }
  return !has_choice;
}

Var QueryBuilder::fresh() { return vars_.make_sets(1); }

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

Var QueryBuilder::atom(TableId table, std::vector<Var> arguments) {
  const Var result = add_result(arguments);
  query_.atoms.push_back({table, std::move(arguments)});
  return result;
}

Var QueryBuilder::compute(Primitive primitive, std::vector<Var> arguments, Span span) {
  const Var result = add_result(arguments);
  query_.computations.push_back({std::move(primitive), std::move(arguments), span});
  return result;
}

void QueryBuilder::equate(Var a, Var b) { vars_.unite(a, b); }

std::vector<bool> QueryBuilder::grounded() {
  std::vector<bool> known(vars_.size());
  const auto is_known = [&](Var var) { return known[vars_.find(var)]; };
  for (const auto& [value, var] : givens_) {
    known[vars_.find(var)] = true;
  }
  for (const Query::Atom& atom : query_.atoms) {
    for (const Var var : atom.vars) {
      known[vars_.find(var)] = true;
    }
  }
  for (bool grew = true; grew;) {
    grew = false;
    for (const Query::Computation& computation : query_.computations) {
      const std::vector<Var>& vars = computation.vars;
      if (!is_known(vars.back()) && std::all_of(vars.begin(), vars.end() - 1, is_known)) {
        known[vars_.find(vars.back())] = grew = true;
      }
    }
  }
  for (Var var = 0; var < known.size(); ++var) {
    known[var] = is_known(var);
  }
  return known;
}

// A key has one row, so two atoms with the same arguments are one atom.
void QueryBuilder::fold_repeated_atoms() {
  std::array<std::byte, 4096> room;
  std::pmr::monotonic_buffer_resource arena(room.data(), room.size());
  std::pmr::unordered_map<std::pmr::vector<Word>, Var, WordsHash> results(&arena);
  results.reserve(query_.atoms.size());
  const auto is_repeat = [&](const Query::Atom& atom) {
    std::pmr::vector<Word> key(atom.vars.size(), index_of(atom.table), &arena);
    std::transform(atom.vars.begin(), atom.vars.end() - 1, key.begin(),
                   [this](Var var) { return vars_.find(var); });
    const auto [earlier, is_new] = results.emplace(std::move(key), atom.vars.back());
    equate(earlier->second, atom.vars.back());
    return !is_new;
  };
  while (query_.atoms.size() > 1 && std::erase_if(query_.atoms, is_repeat) != 0) {
    results = decltype(results)(&arena);
    arena.release();
  }
}

Query QueryBuilder::finish(const std::vector<Var>& outputs) && {
  fold_repeated_atoms();
  constexpr Var kUnnumbered = ~Var{0};
  std::vector<Var> numbers(vars_.size(), kUnnumbered);
  std::vector<std::pair<Var, Var>> must_agree;
  for (const auto& [value, var] : givens_) {
    Var& number = numbers[vars_.find(var)];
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
      Var& number = numbers[vars_.find(var)];
      var = number = number == kUnnumbered ? query_.var_count++ : number;
    }
  };
  for (Query::Atom& atom : query_.atoms) {
    renumber(atom.vars);
  }
  for (Query::Computation& computation : query_.computations) {
    renumber(computation.vars);
  }
  query_.outputs = outputs;
  renumber(query_.outputs);
  for (const auto& [a, b] : must_agree) {
    query_.computations.push_back(
        {{"value-eq", words_equal, {}, kUnitSort}, {a, b, query_.var_count++}, {}});
  }
  return std::move(query_);
}

}  // namespace roe
