#include "rewrite/run/applier.h"

#include <algorithm>

#include "support/stopwatch.h"

namespace roe {
namespace {

// Large enough to share among many threads, and small enough for the registers to stay in cache.
constexpr std::size_t kMostMatches = 32768;
constexpr std::size_t kMostRegisterWords = std::size_t{1} << 18;

// An iteration with fewer pending rows and writes leaves its duplicates to the commit.
constexpr std::size_t kLeastPendingToMerge = std::size_t{1} << 21;

}  // namespace

// Batches are sized to pass the row limit by one match at most. A primitive can add any number.
Applier::Applier(Engine& engine, Workers& workers, LimitChecker& limits, const Poll& poll)
    : engine_(engine),
      graph_(engine.graph),
      workers_(workers),
      limits_(limits),
      unlimited_poll_(poll),
      poll_([this, &poll] {
        poll();
        if (limits_.excess_rows(graph_) > most_rows_a_match_) {
          throw Stop{StopReason::RowLimit};
        }
      }) {}

void Applier::begin_iteration() {
  most_pending_ = std::max(kLeastPendingToMerge, graph_.sealed_rows());
  recounts_ = 0;
  rows_left_ = limits_.rows_left(graph_);
}

void Applier::begin(RuleId id, bool direct) {
  const Rule& rule = engine_.rules[id].rule;
  rule_ = id;
  action_ = &rule.action;
  width_ = engine_.history ? rule.query.var_count : rule.query.outputs.size();
  direct_ = direct;
  sizes_.clear();
  appends_ = false;
  is_midway_ = false;
  waiting_.clear();
  waiting_count_ = 0;
  matches_before_rule_ = foreseen_ = matches_;
  most_rows_a_match_ = std::max<std::size_t>(1, action_->most_rows());
  most_rows_a_match_ *= 1 + graph_.most_rows_per_class();
}

// Only for an empty table, whose hash index is then built once, if anything needs it.
void Applier::expect_distinct_matches() {
  const std::optional<TableId> table = engine_.rules[rule_].distinct_rows;
  appends_ = table && graph_.table(*table).size() == 0 && !graph_.has_pending_unions();
}

std::size_t Applier::batch_size() const {
  return std::clamp<std::size_t>(std::min(kMostRegisterWords / (action_->code().size() + 1),
                                          rows_left_.value_or(0) / most_rows_a_match_),
                                 1, kMostMatches);
}

// At the row limit this returns false and does not throw, because throwing took 5% of a small run.
bool Applier::take(Key words, std::size_t count) {
  while (count != 0) {
    const std::size_t batch = batch_size();
    const std::size_t taken = std::min(count, batch - waiting_count_);
    matches_ += taken;
    if (taken == batch) {
      apply_and_check(words.data(), batch);
    } else {
      waiting_.append(words.first(taken * width_));
      waiting_count_ += taken;
      if (waiting_count_ == batch) {
        finish();
      }
    }
    if (waiting_count_ == 0 && is_past_limit()) {
      return false;
    }
    words = words.subspan(taken * width_);
    count -= taken;
  }
  return true;
}

void Applier::finish() {
  if (waiting_count_ != 0) {
    apply_and_check(waiting_.data(), std::exchange(waiting_count_, 0));
    waiting_.clear();
  }
}

void Applier::finish_first_pass() {
  finish();
  matches_ = matches_before_rule_;
  const Stopwatch stopwatch(seconds_);
  limits_.overlook_rows(0);
  graph_.merge_early(EGraph::Merging::Most, workers_, unlimited_poll_);
  count_rows();
}

std::size_t Applier::matches_within_limit() const {
  // An instruction may both add a row and leave a write.
  const std::size_t pending_room = most_pending_ - std::min(most_pending_, graph_.pending_items());
  const std::size_t room = std::min(rows_left_.value_or(0), pending_room / 2);
  return std::max(room / most_rows_a_match_, waiting_count_) - waiting_count_;
}

void Applier::make_room(std::size_t count) {
  using Op = Action::Op;
  const Stopwatch stopwatch(seconds_);
  std::map<TableId, std::size_t> rows;
  for (const Action::Instruction& instruction : action_->code()) {
    if ((instruction.op == Op::Add && !appends_) || instruction.op == Op::Subsume ||
        (instruction.op == Op::AddTo && direct_)) {
      rows[instruction.table()] += waiting_count_ + count;
    }
  }
  for (const auto& [table, more] : rows) {
    graph_.reserve(table, more, workers_);
  }
}

// Tells each table how many rows the rest of the search would add, at the rate since the last call.
void Applier::forecast_rows() {
  if (sizes_.empty()) {
    for (const Action::Instruction& instruction : action_->code()) {
      if (instruction.op == Action::Op::Add || instruction.op == Action::Op::AddTo) {
        sizes_.try_emplace(instruction.table(), graph_.table(instruction.table()).size());
      }
    }
  }
  const double batches =
      static_cast<double>(foreseen_ - matches_) / static_cast<double>(batch_size());
  for (auto& [table, before] : sizes_) {
    const RowId size = graph_.table(table).size();
    const double rows = batches * (size - std::min(size, std::exchange(before, size)));
    graph_.expect_rows(table, std::min(static_cast<std::size_t>(rows), rows_left_.value_or(0)));
  }
}

void Applier::apply_and_check(const Word* matches, std::size_t count) {
  const Stopwatch stopwatch(seconds_);
  const WorkMeter::Polling polling(graph_.meter(), poll_);
  // Smaller batches would number rows differently, so only the last one is cut to fit the time.
  const std::size_t in_time =
      std::clamp<std::size_t>(limits_.rows_in_time(graph_) / most_rows_a_match_, 1, count);
  is_midway_ = true;
  if (foreseen_ > matches_) {
    forecast_rows();
  }
  if (engine_.history) {
    apply_and_record(*engine_.history, matches, in_time);
  } else {
    apply(matches, in_time);
  }
  is_midway_ = false;
  if (in_time != count) {
    throw Stop{StopReason::TimeLimit};
  }
  limits_.check(graph_);
  if (graph_.pending_items() > most_pending_) {
    drop_duplicates();
  }
  count_rows();
}

void Applier::count_rows() {
  rows_left_ = limits_.rows_left(graph_);
  if (is_past_limit()) {
    count_rows_again();
    rows_left_ = limits_.rows_left(graph_);
  }
}

// This next runs when the pending items have doubled, so that all its calls take linear time.
void Applier::drop_duplicates() {
  if (can_merge_early(direct_)) {
    graph_.merge_early(EGraph::Merging::Most, workers_, unlimited_poll_);
  }
  graph_.drop_duplicates(can_merge_early(direct_), workers_);
  limits_.overlook_rows(0);
  most_pending_ = std::max(most_pending_, 2 * graph_.pending_items());
}

// The row limit counts the rows that a rebuild would leave, which are counted only near the limit.
// If counting is slow or frequent, the next count is put off until slightly past the limit.
void Applier::count_rows_again() {
  constexpr unsigned kExactRecounts = 64;
  limits_.overlook_rows(0);
  if (can_merge_early(direct_)) {
    graph_.merge_early(EGraph::Merging::All, workers_, unlimited_poll_);
  }
  const std::size_t counted = graph_.most_rows_after_commit();
  std::size_t rows = counted;
  std::size_t least_step = ++recounts_ > kExactRecounts ? counted / 256 : 0;
  if (limits_.has_too_many_rows(graph_) && graph_.may_have_duplicates(!direct_)) {
    rows = graph_.rows_after_commit(workers_, unlimited_poll_);
    least_step = counted / 64;
  }
  if (const std::size_t limit = limits_.row_limit(); rows <= limit) {
    limits_.overlook_rows(counted - std::min(rows, limit - std::min(limit, least_step)));
  }
}

// Returns how many times the instruction must run. If its operands are the same for every match it
// runs once, unless it writes: a merge such as `+` counts every write.
inline std::size_t Applier::load_operands(std::size_t index, std::size_t count) {
  const Action::Instruction& instruction = action_->code()[index];
  bool once = instruction.op != Action::Op::Write &&
              (instruction.op != Action::Op::Compute ||
               action_->primitive(instruction).effect != Effect::Writes);
  operands_.resize(instruction.operand_count);
  for (Column* column = operands_.data(); const Register operand : action_->operands(instruction)) {
    *column++ = registers_[operand];
    once = once && registers_[operand].stride == 0;
  }
  registers_[index] = {storage_.data() + index * count, once ? 0U : 1U};
  return once ? 1 : count;
}

void Applier::apply(const Word* matches, std::size_t count) {
  using Op = Action::Op;
  const std::span<const Action::Instruction> code = action_->code();
  storage_.resize(code.size() * count);
  registers_.resize(code.size());
  const bool follows = can_merge_early(direct_);
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Action::Instruction& instruction = code[i];
    if (instruction.op == Op::Input) {
      registers_[i] = {matches + instruction.subject, width_};
      continue;
    }
    const std::size_t times = load_operands(i, count);
    Word* results = storage_.data() + i * count;
    if (appends_) {
      graph_.add_distinct(instruction.table(), operands_, times, results, workers_);
      appended_rows_ += times;
    } else if (instruction.op == Op::Add) {
      graph_.add_many(instruction.table(), {operands_, times, follows}, results, workers_);
    } else if (instruction.op == Op::AddTo && direct_) {
      graph_.add_many_to(instruction.table(),
                         {std::span(operands_).first(operands_.size() - 1), times, follows},
                         operands_.end()[-1], workers_);
    } else if (times < 4 * grain::kKeys || !workers_.can_share() ||
               !action_->only_reads(instruction) || !run_shared(instruction, times, results)) {
      run_each(instruction, times, results);
    }
  }
}

void Applier::apply_and_record(History& history, const Word* matches, std::size_t count) {
  using Op = Action::Op;
  const std::span<const Action::Instruction> code = action_->code();
  storage_.resize(code.size() * count);
  registers_.resize(code.size());
  matters_.assign(count, history.keeps_all() ? 1 : 0);
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i].op == Op::Input) {
      registers_[i] = {matches + engine_.rules[rule_].rule.query.outputs[code[i].subject], width_};
      continue;
    }
    const std::size_t times = load_operands(i, count);
    Word* results = storage_.data() + i * count;
    if (code[i].op == Op::Add) {
      // New classes are numbered in the order of the matches that first need them.
      Word fresh = to_u32(graph_.classes().size());
      graph_.add_many(code[i].table(), {operands_, times}, results, workers_);
      for (std::size_t match = 0; match < times; ++match) {
        const std::uint8_t is_first = results[match] == fresh ? 1 : 0;
        matters_[match] |= is_first;
        fresh += is_first;
      }
    } else if (code[i].op == Op::AddTo && direct_) {
      graph_.add_many_to(code[i].table(), std::span(operands_).first(operands_.size() - 1),
                         std::span(matters_).first(times), operands_.end()[-1], workers_);
    } else {
      run_noting(history, {rule_, matches, std::span(registers_).first(i)}, times, results);
    }
  }
  history.record(graph_, engine_.rules, {rule_, matches, registers_}, matters_);
}

// Runs the next instruction (number `batch.registers.size()`), and notes which matches matter.
void Applier::run_noting(History& history, History::Batch batch, std::size_t count, Word* results) {
  const Action::Instruction& instruction = action_->code()[batch.registers.size()];
  const auto counts = [this] { return std::pair(graph_.classes().size(), graph_.leader_count()); };
  values_.resize(operands_.size());
  for (std::size_t match = 0; match < count; ++match) {
    std::ranges::transform(operands_, values_.begin(),
                           [match](Column operand) { return operand[match]; });
    const auto before = counts();
    try {
      results[match] = action_->execute(graph_, instruction, values_);
    } catch (const Error&) {
      history.record_failure(graph_, engine_.rules, batch, match);
      throw;
    }
    if (matters_[match] == 0 && (counts() != before || may_change_row(instruction))) {
      matters_[match] = 1;
    }
  }
}

// Whether the instruction, on `values_`, left a write for the commit that could have an effect.
bool Applier::may_change_row(const Action::Instruction& instruction) const {
  if (instruction.op != Action::Op::AddTo && instruction.op != Action::Op::Write) {
    return instruction.op == Action::Op::Compute &&
           action_->primitive(instruction).effect == Effect::Writes;
  }
  const Schema& schema = graph_.schema(instruction.table());
  const Table& table = graph_.table(instruction.table());
  const RowId row = table.find(Key(values_).first(schema.arity()));
  if (row == kNoRow) {
    return true;
  }
  return schema.merge ? !schema.merge_ignores_repeats || table.result(row) != values_.back()
                      : graph_.canonical(schema.result(), table.result(row)) !=
                            graph_.canonical(schema.result(), values_.back());
}

void Applier::run_each(const Action::Instruction& instruction, std::size_t count, Word* results) {
  values_.resize(operands_.size());
  for (std::size_t match = 0; match < count; ++match) {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      values_[i] = operands_[i][match];
    }
    results[match] = action_->execute(graph_, instruction, values_);
  }
}

// Returns false on any error. The caller then runs the matches in order, to report the first.
bool Applier::run_shared(const Action::Instruction& instruction, std::size_t count, Word* results) {
  const SharedPoll shared(poll_);
  try {
    workers_.for_pieces(count, grain::kKeys, [&](std::size_t begin, std::size_t end) {
      WorkMeter meter;
      const WorkMeter::Polling polling(meter, shared.poll());
      std::vector<Word> values(operands_.size());
      for (std::size_t match = begin; match < end; ++match) {
        std::ranges::transform(operands_, values.begin(),
                               [&](Column operand) { return operand[match]; });
        results[match] = action_->read_or_compute(graph_, meter, instruction, values);
      }
    });
  } catch (const Error&) {
    return false;
  }
  return true;
}

}  // namespace roe
