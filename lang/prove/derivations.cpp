#include "lang/prove/derivations.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "proof/primitives.h"

namespace roe::proof {

Derivations::Derivations(const Engine& engine, const History& history, const Program& program,
                         const Names& names, const Poll& poll)
    : Replay(engine, history, poll, &program),
      program_(program),
      names_(names),
      evaluator_(program, terms_, *this) {}

std::span<const Derivations::Need> Derivations::needs_of(std::uint32_t derivation) const {
  const std::size_t first = derivation == 0 ? 0 : derivations_[derivation - 1].needs_end;
  return std::span(needs_).subspan(first, derivations_[derivation].needs_end - first);
}

std::uint32_t Derivations::reach(Address address, const Program::Part& part, const Rule& goal,
                                 Key bindings) {
  terms_.catch_up([this] { forest_.count_step(); });
  while (history_.keeps_all() && firings_done() < history_.committed()) {
    replay_transaction();
  }
  // An assumption must hold at the goal's place in the program. So if the goal makes one, the whole
  // history is replayed first.
  const auto assumes_too_soon = [this] {
    waiting_.clear();
    const std::span<const Need> needs = needs_of(to_u32(derivations_.size() - 1));
    return firings_done() != history_.committed() &&
           std::ranges::count(needs, Need::Of::Assumption, &Need::of) != 0;
  };
  while (!evaluate(address, part, {goal, false, false, false, bindings, {}}) ||
         assumes_too_soon()) {
    if (firings_done() == history_.committed()) {
      const std::string cause =
          fmt::format("the facts hold, but roe cannot prove them: {}{}", failure_, first_gap_);
      has_known_gap_ ? throw Unprovable(cause) : throw Error(cause);
    }
    replay_transaction();
  }
  return to_u32(derivations_.size() - 1);
}

// Rules see the e-graph as it was at the start of their iteration. Merges come afterwards, and see
// the iteration's writes and unions.
void Derivations::replay_transaction() {
  const auto [firings_end, merges_end] = history_.transaction(engine_.graph, firings_done());
  while (firings_done() < firings_end) {
    advance();
  }
  conclude();
  while (merges_done_ < merges_end) {
    const Key words = engine_.graph.recorded_merges().subspan(merges_done_);
    const TableId table{words[0]};
    const std::size_t size = engine_.graph.schema(table).arity() + 2;
    merges_done_ += 1 + size;
    replay_merge(table, words.subspan(1, size));
  }
}

template <class Work>
bool Derivations::attempt(Step::By by, Address address, const Rule* rule, const Work& work) {
  const std::size_t needs = needs_.size();
  const std::size_t waiting = waiting_.size();
  try {
    for (const Claim claim : work()) {
      waiting_.emplace_back(claim, to_u32(derivations_.size()));
    }
  } catch (const Error& error) {
    failure_ = error.cause();
    has_known_gap_ = has_known_gap_ || dynamic_cast<const TooLarge*>(&error) != nullptr;
    needs_.resize(needs);
    waiting_.resize(waiting);
    return false;
  }
  derivations_.push_back({by, address, rule, forest_.now(), needs_.size()});
  return true;
}

// The first attempt gives primitives the oldest term of each class, as the engine does. But deleted
// rows are kept here, so two terms may be equal that were not equal in the run. If the first
// attempt fails, a second gives primitives the terms as they are written.
bool Derivations::evaluate(Address address, const Program::Part& part,
                           const History::Firing& firing) {
  firing_ = &firing;
  const Step::By by = part.is == Program::Part::Is::Goal ? Step::By::Goal
                      : firing.is_top_level              ? Step::By::Command
                                                         : Step::By::Rule;
  const auto run = [&](bool replaces) {
    replaces_ = replaces;
    wildcards_ = 0;
    return attempt(by, address, by == Step::By::Goal ? nullptr : &firing.rule,
                   [&]() -> const std::vector<Claim>& { return evaluator_.run(address, part); });
  };
  const bool is_last_chance = by != Step::By::Goal || firings_done() == history_.committed();
  const bool holds = run(true) || (is_last_chance && run(false));
  firing_ = nullptr;
  return holds;
}

// The terms that the laws add are the arguments of terms that equal ones which have been added.
void Derivations::replay_laws(const History::Firing& firing) {
  std::vector<Id> calls;
  for (const Claim claim : follow(firing).claims) {
    if (claim.is_equality()) {
      attempt(Step::By::Reordering, {}, nullptr, [&] { return std::array{claim}; });
    } else if (claim.left != kNone) {
      calls.push_back(claim.left);
    }
  }
  conclude();
  for (std::size_t waiting = 0; std::exchange(waiting, calls.size()) != calls.size();) {
    std::vector<Id> later;
    for (const Id call : calls | std::views::reverse) {
      if (forest_.marked(call) == kNone) {
        later.push_back(call);
        continue;
      }
      for (const Id part :
           std::vector(terms_.children(call).begin(), terms_.children(call).end())) {
        if (terms_.kind(part) == Kind::Call && forest_.marked(part) == kNone) {
          attempt(Step::By::Transport, {}, nullptr, [&] {
            holds(call);
            return std::array{Claim{part}};
          });
          conclude();
        }
      }
    }
    calls.assign(later.rbegin(), later.rend());
  }
}

void Derivations::replay(const History::Firing& firing, std::uint32_t /*index*/) {
  if (firing.is_by_laws) {
    replay_laws(firing);
    return;
  }
  // An embedder's action has no text to evaluate, so the proof asserts what its code did.
  if (firing.rule.span.source == nullptr && firing.is_top_level) {
    std::vector<Claim> claims = follow(firing).claims;
    std::erase(claims, Claim{});
    attempt(Step::By::Asserted, {}, &firing.rule, [&] { return claims; });
    return;
  }
  const std::optional<Address> address = terms_.address_of(firing.rule);
  const auto part = address ? program_.parts().find(*address) : program_.parts().end();
  if (part == program_.parts().end()) {
    failure_ = "a proof cannot cite it";
    has_known_gap_ = true;
  } else if (evaluate(part->first, part->second, firing)) {
    return;
  }
  if (first_gap_.empty() && firing.rule.span.source != nullptr) {
    first_gap_ = fmt::format("; the {} at {} was left out, since {}",
                             firing.is_top_level ? "command" : "rule",
                             place_text(locate(firing.rule.span)), failure_);
  }
}

void Derivations::replay_merge(TableId table, Key words) {
  const Schema& schema = engine_.graph.schema(table);
  const Id key = terms_.call_on_values(table, words.first(schema.arity()));
  const Id old_value = terms_.of_value({schema.result(), words[schema.arity()]});
  const Id new_value = terms_.of_value({schema.result(), words.back()});
  replaces_ = false;
  const bool holds = attempt(Step::By::Merge, {}, nullptr, [&]() -> const std::vector<Claim>& {
    for (const Id row : {terms_.row(key, old_value), terms_.row(key, new_value)}) {
      needs_.push_back({Need::Of::Row, row, take_write(row, !schema.merge_ignores_repeats)});
    }
    return evaluator_.merge(key, old_value, new_value);
  });
  if (!holds && first_gap_.empty()) {
    first_gap_ =
        fmt::format("; a merge of `{}` was left out, since {}", abbreviate(schema.name), failure_);
  }
  conclude();
}

void Derivations::conclude() {
  for (const auto& [claim, derivation] : waiting_) {
    forest_.count_step();
    if (claim.is_equality()) {
      forest_.join(claim.left, claim.right, derivation);
    } else if (terms_.kind(claim.left) == Kind::Row) {
      const std::uint32_t write = to_u32(writes_.size());
      writes_.push_back({claim.left, derivation});
      writes_of_.try_emplace(claim.left, WritesOfRow{write})
          .first->second.unmerged.push_back(write);
      latest_[terms_.children(claim.left)[0]] = {++clock_, write};
    } else if (adder_of(claim.left) == kNone) {
      adders_.resize(terms_.size(), kNone);
      adders_[claim.left] = derivation;
      forest_.mark(claim.left);
    }
  }
  waiting_.clear();
}

template <class Visit>
void Derivations::for_each_equal(Id term, const Visit& visit) {
  const Id first = forest_.leader(term);
  Id member = first;
  do {
    visit(member);
  } while ((member = forest_.next_member(member)) != first);
}

std::uint32_t Derivations::first_write(Id row) {
  std::uint32_t first = kNone;
  for_each_equal(row, [&](Id equal) {
    const auto found = writes_of_.find(equal);
    first = found == writes_of_.end() ? first : std::min(first, found->second.first);
  });
  return first;
}

// Finds a write of this row for a merge to cite. Under a merge such as `+`, no write may be cited
// twice.
std::uint32_t Derivations::take_write(Id row, bool is_used_up) {
  std::uint32_t taken = is_used_up ? kNone : first_write(row);
  for_each_equal(row, [&](Id equal) {
    const auto found = writes_of_.find(equal);
    if (taken == kNone && found != writes_of_.end() && !found->second.unmerged.empty()) {
      taken = found->second.unmerged.back();
      found->second.unmerged.pop_back();
    }
  });
  if (taken == kNone) {
    throw Error(fmt::format("nothing shows that {}", terms_.brief(row)));
  }
  return taken;
}

// The write of the value that the firing's query matched for this key. Nothing if the query has no
// atom with the key, and `kNone` if that value has not been derived.
std::optional<std::uint32_t> Derivations::matched_write(Id key) {
  for (const Query::Atom& atom : firing_->rule.query.atoms) {
    const Schema& schema = engine_.graph.schema(atom.table);
    if (schema.is_function() && schema.name == terms_.text(key)) {
      std::vector<Word> words(atom.vars.size());
      std::ranges::transform(atom.vars, words.begin(),
                             [&](Var var) { return firing_->bindings[var]; });
      const Id matched = terms_.call_on_values(atom.table, Key(words).first(schema.arity()));
      const Id row = terms_.row(matched, terms_.of_value({schema.result(), words.back()}));
      if (forest_.leader(matched) == forest_.leader(key)) {
        return first_write(row);
      }
    }
  }
  return std::nullopt;
}

std::uint32_t Derivations::latest_write(Id key) {
  std::pair<std::size_t, std::uint32_t> latest = {0, kNone};
  for_each_equal(key, [&](Id equal) {
    const auto found = latest_.find(equal);
    latest = found == latest_.end() ? latest : std::max(latest, found->second);
  });
  return latest.second == kNone ? kNone : first_write(writes_[latest.second].row);
}

Id Derivations::value(Id key) {
  const std::optional<std::uint32_t> matched =
      firing_ != nullptr ? matched_write(key) : std::nullopt;
  const std::uint32_t write = matched ? *matched : latest_write(key);
  if (write == kNone) {
    return kNone;
  }
  const Id value = terms_.children(writes_[write].row)[1];
  needs_.push_back({Need::Of::Row, terms_.row(key, value), write});
  forest_.leader(needs_.back().a);
  return value;
}

// If the query equates a variable with a term, the variable stands for that term. The proof then
// needs no chain from it to the first term of its class.
Id Derivations::variable(std::string_view name, Id equated) {
  std::size_t skipped = name == "_" ? wildcards_++ : 0;
  for (const auto& [known, var, sort] : firing_->rule.variables) {
    if (known == name && skipped-- == 0) {
      const Id term = equated != kNone ? equated : terms_.of_value({sort, firing_->bindings[var]});
      needs_.push_back({Need::Of::Variable, term, terms_.make(Kind::Global, name)});
      return term;
    }
  }
  return recorded_global(name);
}

bool Derivations::holds(Id call) {
  const Id added = forest_.marked(call);
  if (added != kNone) {
    needs_.push_back({Need::Of::Holds, call, added});
  }
  return added != kNone;
}

bool Derivations::are_equal(Id a, Id b) {
  needs_.push_back({Need::Of::Equal, a, b});
  return forest_.leader(a) == forest_.leader(b);
}

Id Derivations::representative(Id term) {
  const Id oldest = replaces_ ? oldest_form(term) : term;
  // If two keys of a map have become equal, the oldest form has lost an entry. No step can show
  // that, so the term is kept.
  const Id taken = forest_.leader(oldest) == forest_.leader(term) ? oldest : term;
  needs_.push_back({Need::Of::Replacement, term, taken});
  return taken;
}

// The value as the engine would hold it: with each class replaced by its oldest term, at any depth
// of containers.
Id Derivations::oldest_form(Id term) {
  std::unordered_map<Id, Id> done;
  for (std::vector<Id> open = {term}; !open.empty();) {
    const Id top = open.back();
    const std::size_t waiting = open.size();
    const bool is_opened = is_container(terms_.kind(top)) && terms_.holds_classes(top);
    std::vector<Id> elements;
    for (const Id element : is_opened ? terms_.children(top) : Ids()) {
      done.contains(element) ? elements.push_back(done[element]) : open.push_back(element);
    }
    if (open.size() == waiting) {
      open.pop_back();
      done[top] = !is_opened ? (terms_.kind(top) == Kind::Call ? forest_.oldest(top) : top)
                  : terms_.kind(top) == Kind::Function
                      ? terms_.with_children(top, elements)
                      : terms_.container(terms_.kind(top), std::move(elements));
    }
  }
  return done[term];
}

}  // namespace roe::proof
