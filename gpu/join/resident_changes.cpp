#include "gpu/join/resident_changes.h"

#include <algorithm>

namespace roe::gpu {

const RightSide& ResidentChanges::right_side(std::size_t request) const {
  return requests_[request].right_side.value();  // NOLINT(bugprone-unchecked-optional-access)
}

void ResidentChanges::apply(std::span<const FoundMatches> found, LimitChecker& limits) {
  const auto is_insertion = [](const Action::Instruction& instruction) {
    return instruction.op != Action::Op::Input && instruction.op != Action::Op::Constant;
  };
  std::size_t first = 0;
  while (!found.empty()) {
    std::size_t room = std::min(
        inserter_.most_items(),
        std::max(limits.rows_left(graph_.host()).value_or(0), graph_.size().rows / 64 + 1));
    std::vector<Slice> slices;
    while (room != 0 && !found.empty()) {
      const Batch& batch = *found.front().on_device;
      const auto items = static_cast<std::size_t>(std::max<std::ptrdiff_t>(
          1,
          std::ranges::count_if(right_side(found.front().request).action->code(), is_insertion)));
      const std::size_t count = std::min(batch.count - first, (room + items - 1) / items);
      slices.push_back({found.front().request, &batch, first, count});
      room -= std::min(room, count * items);
      first = (first + count) % batch.count;
      found = found.subspan(first == 0 ? 1 : 0);
    }
    apply(slices);
    limits.set_remote_size(graph_.size());
    limits.check_rows(graph_.host());
    limits.check(graph_.host());
  }
}

void ResidentChanges::apply(std::span<const Slice> slices) {
  std::vector<std::vector<Inserter::Run>> levels;
  std::vector<DeviceArray<Word>> results;
  for (const Slice& slice : slices) {
    add_right_side(slice, levels, results);
  }
  for (std::vector<Inserter::Run>& level : levels) {
    // Keys that come with a class go first, so that an equal `Add` needs no fresh class.
    std::partition(level.begin(), level.end(), [](const Inserter::Run& run) {
      return run.insertion.kind == Insertion::Kind::AddTo;
    });
    inserter_.insert(level);
  }
}

void ResidentChanges::add_right_side(const Slice& slice,
                                     std::vector<std::vector<Inserter::Run>>& levels,
                                     std::vector<DeviceArray<Word>>& results) {
  using Op = Action::Op;
  const RightSide& right = right_side(slice.request);
  const std::span<const Action::Instruction> code = right.action->code();
  std::vector<ItemColumn> registers(code.size());
  std::vector<std::size_t> ready_at(code.size());
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Op op = code[i].op;
    if (right.constants[i] != kNoValue || op == Op::Input) {
      registers[i] = op == Op::Input ? ItemColumn{slice.batch->column(code[i].subject)
                                                      .words.subspan(slice.first, slice.count)}
                                     : ItemColumn{{}, right.constants[i]};
      continue;
    }
    // What is the same for every match is done once.
    const Insertion::Kind kind =
        op == Op::Add ? Insertion::Kind::Add
                      : (op == Op::AddTo ? Insertion::Kind::AddTo : Insertion::Kind::Unite);
    Inserter::Run pending{
        op == Op::Unite ? 0 : code[i].subject, {kind, to_u32(slice.request)}, 1, {}};
    std::size_t level = 0;
    for (const Register operand : right.action->operands(code[i])) {
      pending.columns.push_back(registers[operand]);
      pending.count = std::max(pending.count, registers[operand].words.size());
      level = std::max(level, ready_at[operand]);
    }
    if (op == Op::Add) {
      pending.insertion.results =
          results.emplace_back(graph_.device().allocate<Word>(pending.count)).view();
      registers[i] = {pending.insertion.results};
      ready_at[i] = level + 1;
    }
    levels.resize(std::max(levels.size(), level + 1));
    levels[level].push_back(std::move(pending));
  }
}

}  // namespace roe::gpu
