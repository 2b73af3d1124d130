#include "rewrite/laws/sum_matcher.h"

#include <algorithm>

namespace roe {

void SumMatcher::begin(const LawWork& work, Closure& closure) {
  work_ = &work;
  closure_ = &closure;
  grouping_.emplace(work, closure);
  changes_ = closure.changes().size();
  all_sums_.clear();
}

Coverage SumMatcher::search(const Request& request) {
  request_ = &request;
  const SumPattern& pattern = request.pattern;
  if (!list_near_changes(near_.emplace())) {
    near_.reset();
  }
  bindings_.assign(request.query.var_count, {});
  for (std::size_t var = 0; var < request.givens.size(); ++var) {
    bindings_[var].word = request.givens[var];
  }
  frames_.resize(std::max(frames_.size(), pattern.steps.size()));
  opened_.resize(std::max(opened_.size(), pattern.parts.size()));
  binding_trail_.clear();
  taking_trail_.clear();
  std::size_t matches = 0;
  std::size_t steps = 0;
  is_for_input_alone_ = work_->graph.size().rows >= request.shared_rows;
  has_passed_over_ = false;
  const auto enter = [&](std::size_t step) {
    list_options(step);
    frames_[step].next = 0;
    frames_[step].bindings = binding_trail_.size();
    frames_[step].takings = taking_trail_.size();
    steps += 1 + frames_[step].options.size();
    is_for_input_alone_ = is_for_input_alone_ || steps > request.shared_steps;
    work_->meter.charge(16 + 8 * frames_[step].options.size());
  };
  enter(0);
  for (std::size_t step = 0; steps < request.most_steps;) {
    if (!advance(step)) {
      if (step-- == 0) {
        return has_passed_over_ ? Coverage::Input : Coverage::All;
      }
    } else if (step + 1 != pattern.steps.size()) {
      enter(++step);
    } else if (frames_[step].is_new) {
      const std::size_t before = grouping().changes();
      for (std::uint32_t part = 0; part < pattern.parts.size(); ++part) {
        add_rows(part);
      }
      if (grouping().changes() != before &&
          (++matches == request.most_matches || request.is_full())) {
        return Coverage::Part;
      }
      is_for_input_alone_ = is_for_input_alone_ || work_->graph.size().rows >= request.shared_rows;
      step = pattern.last_close;
    }
  }
  return Coverage::Part;
}

bool SumMatcher::advance(std::size_t step) {
  using Kind = SumPattern::Step::Kind;
  const SumPattern::Step& planned = request_->pattern.steps[step];
  Frame& frame = frames_[step];
  for (bool fits = false; !fits;) {
    undo(frame);
    if (planned.kind == Kind::Take && opened_[planned.item].waiting == planned.slot) {
      opened_[planned.item].waiting = kNone;
    }
    if (frame.next == frame.options.size()) {
      return false;
    }
    const std::uint32_t option = frame.options[frame.next++];
    frame.is_new = step == 0 ? request_->since.epoch == 0 : frames_[step - 1].is_new;
    switch (planned.kind) {
      case Kind::Compute:
        fits = compute(request_->query.computations[planned.item]);
        break;
      case Kind::Row:
        fits = choose_row(request_->query.atoms[planned.item], option, frame);
        break;
      case Kind::Open:
        fits = open(planned.item, option, frame);
        break;
      case Kind::Take:
        fits = take(step, option);
        break;
      case Kind::Close:
        fits = close(step);
    }
  }
  return true;
}

void SumMatcher::undo(const Frame& frame) {
  for (; binding_trail_.size() > frame.bindings; binding_trail_.pop_back()) {
    bindings_[binding_trail_.back().first] = binding_trail_.back().second;
  }
  for (; taking_trail_.size() > frame.takings; taking_trail_.pop_back()) {
    const auto [from, operand, count] = taking_trail_.back();
    operand->count += count;
    from->size += count;
  }
}

void SumMatcher::bind(Var var, Binding binding) {
  binding_trail_.emplace_back(var, std::exchange(bindings_[var], binding));
}

bool SumMatcher::unify(Var var, Word word) {
  if (bindings_[var].is_free()) {
    bind(var, {word});
  }
  return bindings_[var].word == word;
}

bool SumMatcher::leave_unknown(std::span<const Var> vars) {
  for (const Var var : vars) {
    if (bindings_[var].is_free()) {
      bind(var, {.is_unknown = true});
    }
  }
  return true;
}

bool SumMatcher::compute(const Query::Computation& call) {
  words_.clear();
  for (const Var var : std::span(call.vars).first(call.vars.size() - 1)) {
    words_.push_back(bindings_[var].is_plain() ? bindings_[var].word : kNoValue);
  }
  if (call.primitive.native || call.primitive.definition || call.primitive.effect > Effect::Packs ||
      std::ranges::count(words_, kNoValue) != 0) {
    return leave_unknown(call.vars);
  }
  try {
    const Word result = evaluate({work_->graph, work_->meter, call.primitive, words_, true});
    return result != kNoValue && unify(call.vars.back(), result);
  } catch (const Error&) {
    return leave_unknown(call.vars);  // The ordinary matcher reports it, if it gets that far.
  }
}

bool SumMatcher::choose_row(const Query::Atom& atom, RowId row, Frame& frame) {
  if (row == kNone) {
    return leave_unknown(atom.vars);
  }
  const Table& table = work_->graph.table(atom.table);
  if (row >= table.sealed() || table.is_dead(row) ||
      (table.is_subsumed(row) && !request_->query.sees_subsumed)) {
    return false;
  }
  for (std::uint32_t column = 0; column < atom.vars.size(); ++column) {
    if (!unify(atom.vars[column], table.value(row, column))) {
      return false;
    }
  }
  frame.is_new = frame.is_new || row >= table.first_after(request_->since.epoch);
  return true;
}

bool SumMatcher::open(std::uint32_t index, SumId sum, Frame& frame) {
  const SumPattern::Part& part = request_->pattern.parts[index];
  const Query::Atom& atom = request_->query.atoms[part.atom];
  Sums& sums = closure_->sums();
  const Frame* holder = sum == kNone ? &frames_[bindings_[atom.vars.back()].bag] : nullptr;
  const FamilyId family = holder != nullptr ? holder->family : sums[sum].family;
  // A lone node of two operands is in the graph in both orders.
  const std::uint32_t least = std::max(part.size, request_->pattern.parts.size() == 1 ? 3U : 2U);
  if (sums.family(family).table != atom.table ||
      (holder == nullptr &&
       (sums[sum].size < least || (part.is_any_split && closure_->is_long_rest(sum))))) {
    return false;
  }
  for (std::size_t column = 0; column + 1 < atom.vars.size(); ++column) {
    if (!part.law.is_operand(column) &&
        !unify(atom.vars[column], sums.family(family).key[column])) {
      return false;
    }
  }
  if (is_for_input_alone_ && holder == nullptr && sums[sum].size > 2 &&
      !closure_->owner(sums[sum].owner).is_input) {
    has_passed_over_ = true;
    return false;
  }
  const Operands operands = holder != nullptr ? holder->bag : sums.operands(sum);
  work_->meter.charge(operands.size());
  std::uint64_t tables = 0;
  std::int64_t size = 0;
  for (const auto [id, count] : operands) {
    tables |= closure_->owner(id).tables;
    size += count;
  }
  if ((tables & part.tables) != part.tables) {
    return false;
  }
  Opened& opened = opened_[index];
  opened.sum = sum;
  opened.family = family;
  opened.rest.assign(operands.begin(), operands.end());
  opened.size = opened.whole_size = size;
  opened.waiting = kNone;
  opened.taken.resize(part.slots.size());
  frame.is_new =
      frame.is_new || (holder == nullptr && sums[sum].changed_at > request_->since.changes);
  return true;
}

bool SumMatcher::take(std::size_t step, std::uint32_t option) {
  const SumPattern::Step& planned = request_->pattern.steps[step];
  const SumPattern::Slot& slot = request_->pattern.parts[planned.item].slots[planned.slot];
  Opened& from = opened_[planned.item];
  Frame& frame = frames_[step];
  const Binding binding = bindings_[slot.var];
  from.taken[planned.slot] = option == kAsRest || option == kAsCommon ? kAsBag : option;
  switch (option) {
    case kAsRest:
      from.waiting = planned.slot;
      return true;
    case kAsCommon:
      list_common(planned.item, slot, frame.bag);
      return bind_bag(slot.var, step, from.family) && take_out(from, frame.bag, slot.times);
    case kAsBag:
      return take_out(from, frames_[binding.bag].bag, slot.times);
    case kAsOperand:
      return take_out(from, std::array{Summand{binding.word, 1}}, slot.times);
    default:
      break;
  }
  if (!binding.is_free()) {
    frame.is_new = frame.is_new || closure_->sums()[option].changed_at > request_->since.changes;
    return take_out(from, closure_->sums().operands(option), slot.times);
  }
  from.taken[planned.slot] = kAsOperand;
  bind(slot.var, {from.rest[option].id});
  taking_trail_.push_back({&from, &from.rest[option], slot.times});
  from.rest[option].count -= slot.times;
  from.size -= slot.times;
  return true;
}

bool SumMatcher::take_out(Opened& from, Operands operands, std::int64_t times) {
  for (const auto [id, count] : operands) {
    Summand* found = find_operand(from.rest, id);
    if (found == nullptr || found->count < count * times) {
      return false;
    }
    taking_trail_.push_back({&from, found, count * times});
    found->count -= count * times;
    from.size -= count * times;
  }
  return true;
}

// The most that the variable can stand for, here and in the sums that are open around this one.
void SumMatcher::list_common(std::uint32_t index, const SumPattern::Slot& slot,
                             std::vector<Summand>& bag) {
  const std::vector<SumPattern::Part>& parts = request_->pattern.parts;
  bag = opened_[index].rest;
  work_->meter.charge(bag.size());
  for (Summand& operand : bag) {
    operand.count /= slot.times;
  }
  for (const std::uint32_t other : slot.shared_with) {
    const std::int64_t times =
        std::ranges::find(parts[other].slots, slot.var, &SumPattern::Slot::var)->times;
    for (Summand& operand :
         opened_[other].family == opened_[index].family ? std::span(bag) : std::span<Summand>()) {
      const Summand* found = find_operand(opened_[other].rest, operand.id);
      operand.count = found == nullptr ? 0 : std::min(operand.count, found->count / times);
    }
  }
}

// Returns false unless the step's bag has several operands. One alone is an option of its own.
bool SumMatcher::bind_bag(Var var, std::size_t step, FamilyId family) {
  Frame& frame = frames_[step];
  std::erase_if(frame.bag, [](const Summand& operand) { return operand.count == 0; });
  if (frame.bag.empty() || (frame.bag.size() == 1 && frame.bag.front().count == 1)) {
    return false;
  }
  frame.family = family;
  const SumId known = grouping().find(family, frame.bag);
  bind(var, {known == kNoSum ? kNoValue : closure_->sums()[known].owner, to_u32(step)});
  return true;
}

bool SumMatcher::close(std::size_t step) {
  const std::uint32_t index = request_->pattern.steps[step].item;
  const SumPattern::Part& part = request_->pattern.parts[index];
  const Opened& opened = opened_[index];
  const Var& result = request_->query.atoms[part.atom].vars.back();
  if (opened.waiting != kNone) {
    const SumPattern::Slot& slot = part.slots[opened.waiting];
    work_->meter.charge(8 * opened.rest.size());
    for (Summand& operand : frames_[step].bag = opened.rest) {
      if (operand.count % slot.times != 0) {
        return false;
      }
      operand.count /= slot.times;
    }
    if (!bind_bag(slot.var, step, opened.family)) {
      return false;
    }
  } else if (opened.size != 0) {
    return part.may_be_inside && leave_unknown({&result, 1});
  }
  return opened.sum == kNoSum || unify(result, closure_->sums()[opened.sum].owner);
}

SumId SumMatcher::build(const Binding& binding) {
  return grouping().build(frames_[binding.bag].family, frames_[binding.bag].bag);
}

void SumMatcher::add_rows(std::uint32_t index) {
  const SumPattern::Part& part = request_->pattern.parts[index];
  const Opened& opened = opened_[index];
  if (opened.whole_size == 2 && opened.sum != kNoSum) {
    return;
  }
  const std::size_t before = grouping().changes();
  built_.clear();
  for (const std::uint32_t slot : part.shape) {
    if (slot == SumPattern::Part::kJoin) {
      const SumId right = built_.back();
      built_.pop_back();
      built_.back() = grouping().join(opened.family, built_.back(), right);
      continue;
    }
    const Binding& binding = bindings_[part.slots[slot].var];
    const SumId taken = opened.taken[slot];
    built_.push_back(taken == kAsBag       ? build(binding)
                     : taken == kAsOperand ? closure_->operand(binding.word)
                                           : taken);
  }
  const bool is_inside = opened.waiting == kNone && opened.size != 0;
  if (work_->witnesses != nullptr && is_inside && grouping().changes() != before) {
    std::vector<Multiple> parts = {{built_.back()}};
    for (const auto [id, count] : opened.rest) {
      if (count != 0) {
        parts.push_back({closure_->operand(id), count});
      }
    }
    const Var result = request_->query.atoms[part.atom].vars.back();
    const SumId whole = opened.sum != kNoSum ? opened.sum : build(bindings_[result]);
    work_->witness(opened.family, std::array{Multiple{whole}}, parts);
  }
}

}  // namespace roe
