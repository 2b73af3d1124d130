#include "proof/checker.h"

#include <fmt/core.h>

#include <algorithm>

#include "proof/laws.h"
#include "support/distinct.h"
#include "support/numbers.h"

namespace roe::proof {
namespace {

void demand(bool holds, const char* otherwise) {
  if (!holds) {
    throw Error(otherwise);
  }
}

std::set<std::pair<Id, Id>> as_set(const std::vector<Claim>& claims) {
  std::set<std::pair<Id, Id>> pairs;
  for (const Claim& claim : claims) {
    pairs.insert(std::minmax(claim.left, claim.right));
  }
  return pairs;
}

}  // namespace

void Checker::check(const Step& step) {
  using By = Step::By;
  step_ = &step;
  demand(!has_reached_goal_, "it comes after the goal");
  demand((step.claim.left == kNone) == (step.by == By::Goal), "only a goal has no claim");
  const bool cites_part = step.by == By::Rule || step.by == By::Command || step.by == By::Goal;
  demand(cites_part || step.substitution.empty(), "it has no variables to give values to");
  const auto is_earlier = [this](std::uint32_t cited) { return cited < checked_.size(); };
  demand(std::ranges::all_of(step.premises, is_earlier) &&
             std::ranges::all_of(step.replacements, is_earlier, &Step::Replacement::step),
         "it cites a step that does not come before it");
  std::uint32_t write = to_u32(checked_.size());
  if (cites_part) {
    write = check_part();
  } else if (step.by == By::Merge) {
    check_merge();
  } else if (step.by == By::Transport) {
    write = check_transport();
  } else {
    demand(step.by != By::Asserted, "the program does not give it");
    demand(step.claim.is_equality(), "it must claim an equality");
    step.by == By::Chain ? check_chain()
                         : (step.by == By::Congruence ? check_congruence() : check_reordering());
  }
  checked_.push_back({step.claim, write});
  has_reached_goal_ = step.by == By::Goal;
}

// Returns the write that the step stands for. A command runs once, however many steps cite it.
std::uint32_t Checker::check_part() {
  using Is = Program::Part::Is;
  const Address address = step_->address;
  const auto found = program_.parts().find(address);
  demand(found != program_.parts().end(),
         "it cites a command that is not in scope, or does nothing");
  const Program::Part& part = found->second;
  const Step::By by = part.is == Is::Goal                               ? Step::By::Goal
                      : part.is == Is::Rule || part.is == Is::Backwards ? Step::By::Rule
                                                                        : Step::By::Command;
  demand(step_->by == by, "it cites a command of another kind");
  const std::uint32_t own = to_u32(checked_.size());
  if (by == Step::By::Goal) {
    demand(address.command == program_.size(), "it proves another command's goal");
    evaluate(part);
    return own;
  }
  const Firing firing = {address, step_->substitution, step_->premises, step_->replacements};
  auto known = firings_.find(firing);
  if (known == firings_.end()) {
    known = firings_.emplace(firing, as_set(evaluate(part))).first;
  }
  require_among(known->second);
  const bool is_only_write = part.is == Is::Command && part.form.head() == "set" &&
                             terms_.kind(step_->claim.left) == Kind::Row;
  return is_only_write ? command_writes_.try_emplace(address, own).first->second : own;
}

const std::vector<Claim>& Checker::evaluate(const Program::Part& part) {
  is_asked_.assign(step_->substitution.size(), false);
  const std::vector<Claim>& claims = evaluator_.run(step_->address, part);
  demand(std::ranges::count(is_asked_, false) == 0, "it gives a value to an unknown variable");
  return claims;
}

void Checker::check_merge() {
  const auto parts_of = [this](Claim row) {
    demand(!row.is_equality() && terms_.kind(row.left) == Kind::Row &&
               terms_.is_value(terms_.children(row.left)[1]),
           "its first two premises must be rows of a function");
    return terms_.children(row.left);
  };
  const Ids older = parts_of(premise(0));
  const Ids newer = parts_of(premise(1));
  demand(older[0] == newer[0], "it merges the rows of two different keys");
  require_among(as_set(evaluator_.merge(older[0], older[1], newer[1])));
  const Program::Name& function = *program_.find(terms_.text(older[0]), kNone);
  if (program_.ignores_repeats(function)) {
    return;
  }
  const std::array writes = {checked_[step_->premises[0]].write,
                             checked_[step_->premises[1]].write};
  demand(writes[0] != writes[1], "it merges a write with itself");
  // Only the step that claims the merged row uses up the two writes. Other steps may cite the same
  // merge for the terms that it adds.
  for (const std::uint32_t write : writes) {
    demand(terms_.kind(step_->claim.left) != Kind::Row ||
               !std::exchange(checked_[write].is_merged, true),
           "it merges a write that has been merged already");
  }
}

void Checker::check_chain() {
  Id reached = step_->claim.left;
  for (std::size_t i = 0; i < step_->premises.size(); ++i) {
    const Claim link = premise(i);
    if (!link.is_equality() || (link.left != reached && link.right != reached)) {
      throw Error(fmt::format("step {} is no equality of {}", step_->premises[i] + 1,
                              terms_.brief(reached)));
    }
    reached = link.left == reached ? link.right : link.left;
  }
  demand(reached == step_->claim.right, "its chain ends at another term");
}

void Checker::check_congruence() {
  const auto [left, right] = step_->claim;
  demand(terms_.label(left) == terms_.label(right), "its sides have different heads");
  demand(std::ranges::equal(terms_.children(left), terms_.children(right),
                            [this](Id a, Id b) { return are_equal(a, b); }),
         "nothing shows that its sides have equal children");
}

void Checker::check_reordering() {
  const auto [left, right] = step_->claim;
  const Kind kind = terms_.kind(left);
  if (kind == Kind::Call) {
    demand(are_equal_by_laws(program_, terms_, left, right),
           "no law of commutativity or associativity makes its sides equal");
    return;
  }
  demand(terms_.label(left) == terms_.label(right) &&
             (kind == Kind::Set || kind == Kind::MultiSet || kind == Kind::Map),
         "its sides must be two sets, two multisets or two maps");
  const auto entries_of = [&](Id container) {
    const Ids items = terms_.children(container);
    const std::size_t stride = kind == Kind::Map ? 2 : 1;
    demand(items.size() % stride == 0, "a map has a key with no value");
    std::vector<std::pair<Id, Id>> entries;
    for (std::size_t i = 0; i < items.size(); i += stride) {
      entries.emplace_back(items[i], items[i + stride - 1]);
    }
    kind == Kind::MultiSet ? void(std::ranges::sort(entries)) : keep_distinct(entries);
    return entries;
  };
  demand(entries_of(left) == entries_of(right), "its sides have different entries");
}

std::uint32_t Checker::check_transport() {
  demand(!step_->claim.is_equality() && !premise(0).is_equality(),
         "it and its first premise must be rows");
  if (const Id whole = premise(0).left; step_->premises.size() == 1) {
    demand(terms_.kind(whole) == Kind::Call && terms_.kind(step_->claim.left) == Kind::Call &&
               std::ranges::count(terms_.children(whole), step_->claim.left) != 0,
           "its claim is no argument of its premise");
    return to_u32(checked_.size());
  }
  demand(premise(1) == Claim{premise(0).left, step_->claim.left},
         "its second premise does not equate the first with its claim");
  return checked_[step_->premises[0]].write;
}

void Checker::require_among(const Claims& claims) const {
  const Claim claim = step_->claim;
  if (!claims.contains(std::minmax(claim.left, claim.right))) {
    throw Error(fmt::format("what it cites does not give {}{}", terms_.brief(claim.left),
                            claim.is_equality() ? " = " + terms_.brief(claim.right) : ""));
  }
}

Claim Checker::premise(std::size_t position) const {
  demand(position < step_->premises.size(), "it has too few premises");
  return checked_[step_->premises[position]].claim;
}

bool Checker::cites(Claim claim) const {
  return std::ranges::any_of(step_->premises,
                             [&](std::uint32_t cited) { return checked_[cited].claim == claim; });
}

Id Checker::variable(std::string_view name, Id /*equated*/) {
  for (std::size_t i = 0; i < step_->substitution.size(); ++i) {
    if (!is_asked_[i] && step_->substitution[i].first == name) {
      is_asked_[i] = true;
      demand(terms_.is_value(step_->substitution[i].second), "it gives a variable no proper value");
      return step_->substitution[i].second;
    }
  }
  throw Error(fmt::format("it gives the variable `{}` no value", abbreviate(name)));
}

Id Checker::value(Id key) {
  for (const std::uint32_t cited : step_->premises) {
    const Claim row = checked_[cited].claim;
    if (!row.is_equality() && terms_.kind(row.left) == Kind::Row &&
        terms_.children(row.left)[0] == key && terms_.is_value(terms_.children(row.left)[1])) {
      return terms_.children(row.left)[1];
    }
  }
  return kNone;
}

Id Checker::representative(Id term) {
  const auto found = std::ranges::find(step_->replacements, term, &Step::Replacement::term);
  if (found == step_->replacements.end()) {
    return term;
  }
  const Claim equality = checked_[found->step].claim;
  const Id other = equality.left == term ? equality.right : equality.left;
  demand(other != kNone && equality == Claim{term, other} && terms_.is_value(other),
         "it replaces a term without showing that the two are equal");
  return other;
}

void Checker::assume(Id fact) {
  auto when = Assumption::When::AtCommand;
  if (step_->by == Step::By::Merge) {
    when = Assumption::When::InMerge;
  } else if (step_->by == Step::By::Rule &&
             program_.parts().at(step_->address).form.head() != "for") {
    when = Assumption::When::InRuns;
  }
  assumptions_.push_back({fact, to_u32(checked_.size()), when, step_->address.command});
}

Id Checker::foreign(Form form, Ids /*arguments*/) {
  throw Error(
      fmt::format("the checker cannot compute {}", abbreviate(on_one_line(form.span().text()))));
}

}  // namespace roe::proof
