#include "gpu/join/resident_changes.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace roe::gpu {

ResidentChanges::ResidentChanges(DeviceGraph& graph, std::span<const JoinRequest> requests)
    : graph_(graph),
      device_(graph.device()),
      requests_(requests),
      effects_(requests.size() + 1),
      unions_(device_.zeroed<Word>(effects_.size())) {}

const RightSide& ResidentChanges::right_side(std::size_t request) const {
  return requests_[request].right_side.value();  // NOLINT(bugprone-unchecked-optional-access)
}

std::size_t ResidentChanges::most_items() const {
  constexpr std::size_t kBytesPerItem = 56;  // Two marks, a result, and both sides of a sort.
  return std::clamp<std::size_t>(device_.options().match_bytes / kBytesPerItem, 1,
                                 TupleBatch::kMost / 2);
}

void ResidentChanges::apply(std::span<const FoundMatches> found, LimitChecker& limits) {
  const auto is_insertion = [](const Action::Instruction& instruction) {
    return instruction.op != Action::Op::Input && instruction.op != Action::Op::Constant;
  };
  std::size_t first = 0;
  while (!found.empty()) {
    std::size_t room = std::min(
        most_items(), std::max(limits.rows_left(graph_.host()), graph_.size().rows / 64 + 1));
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
  std::vector<std::vector<Pending>> levels;
  std::vector<DeviceArray<Word>> results;
  for (const Slice& slice : slices) {
    add_right_side(slice, levels, results);
  }
  for (std::vector<Pending>& level : levels) {
    // A key that comes with a class goes first, and so needs no fresh one.
    std::partition(level.begin(), level.end(),
                   [](const Pending& run) { return run.insertion.kind == Insertion::Kind::AddTo; });
    insert(level);
  }
}

void ResidentChanges::add_right_side(const Slice& slice, std::vector<std::vector<Pending>>& levels,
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
    Pending pending{op == Op::Unite ? 0 : code[i].subject, {kind, to_u32(slice.request)}, 1, {}};
    std::size_t level = 0;
    for (const Register operand : right.action->operands(code[i])) {
      pending.columns.push_back(registers[operand]);
      pending.count = std::max(pending.count, registers[operand].words.size());
      level = std::max(level, ready_at[operand]);
    }
    if (op == Op::Add) {
      pending.insertion.results =
          results.emplace_back(device_.allocate<Word>(pending.count)).view();
      registers[i] = {pending.insertion.results};
      ready_at[i] = level + 1;
    }
    levels.resize(std::max(levels.size(), level + 1));
    levels[level].push_back(std::move(pending));
  }
}

// Synchronises once, and again if any key is absent.
void ResidentChanges::insert(std::span<const Pending> pending) {
  TupleBatch items;
  std::vector<Insertion> insertions;
  for (const Pending& run : pending) {
    const bool adds = run.insertion.kind == Insertion::Kind::Add;
    const std::size_t key_size =
        run.insertion.kind == Insertion::Kind::Unite ? 0 : run.columns.size() - (adds ? 0 : 1);
    items.add(run.count, {run.table, to_u32(key_size), adds ? 1 + kOneHigh : 1}, run.columns);
    insertions.push_back(run.insertion);
  }
  const ItemsView view = items.upload(device_);
  const auto insertion_list = device_.upload(insertions);
  {
    const auto absent = device_.allocate<std::uint64_t>(items.size());
    device_.launch(items.size(),
                   MarkAbsent{graph_.tables(), view, insertion_list.view(), absent.view()});
    if (const std::uint64_t count = device_.tally(absent.view(), items.ends().last(1)).front();
        count != 0) {
      append_absent(items, view, pending, {absent.view()}, count);
    }
  }
  device_.launch(items.size(), ResolveItems{graph_.tables(), view, insertion_list.view(),
                                            graph_.classes(), unions_.view()});
}

void ResidentChanges::append_absent(const TupleBatch& items, ItemsView view,
                                    std::span<const Pending> pending, Totals absent,
                                    std::size_t count) {
  const TupleBatch::Firsts firsts = items.find_firsts(device_, absent, count);

  // Each table grows once, since growing links the rows that it has.
  std::map<std::uint32_t, RowId> added;
  std::vector<RowId> first_rows(pending.size());
  std::size_t classes = 0;
  for (std::size_t i = 0; i < pending.size(); ++i) {
    if (const std::uint32_t rows = low_half(firsts.by_run[i]); rows != 0) {
      RowId& so_far = added[pending[i].table];
      first_rows[i] =
          graph_.table(TableId{pending[i].table}).size() + std::exchange(so_far, so_far + rows);
      classes += high_half(firsts.by_run[i]);
      effects_[pending[i].insertion.account].rows += rows;
    }
  }
  for (const auto& [table, rows] : added) {
    graph_.table(TableId{table}).extend(rows);
  }
  const Word first_class = graph_.extend_classes(classes);
  const auto first_row_list = device_.upload(first_rows);
  device_.launch(items.size(), AppendRows{graph_.tables(),
                                          view,
                                          {firsts.totals.view()},
                                          first_row_list.view(),
                                          graph_.classes(),
                                          first_class});
}

bool ResidentChanges::commit() {
  std::size_t unions = count_unions();
  if (unions != 0) {
    while (rewrite_stale_rows()) {
    }
    unions = count_unions();
  }
  return graph_.commit(unions);
}

// One round of congruence. Returns false if every row was canonical.
bool ResidentChanges::rewrite_stale_rows() {
  device_.launch(graph_.classes().parents.size(), FlattenClasses{graph_.classes()});

  // No function holds a class that can have been united.
  std::vector<Word> ops;
  Ends sizes;
  for (std::uint32_t op = 0; op < graph_.host().table_count(); ++op) {
    if (graph_.live_rows(TableId{op}) != 0 && !graph_.host().schema(TableId{op}).is_function()) {
      ops.push_back(op);
      sizes.add(graph_.table(TableId{op}).size());
    }
  }
  std::vector<DeviceArray<Word>> rewritten;
  {
    const auto op_list = device_.upload(ops);
    const auto size_list = device_.upload(sizes.list());
    const Sweep sweep{graph_.tables(), {size_list.view()}, op_list.view(), graph_.classes()};
    const auto marks = device_.allocate<std::uint64_t>(sizes.total());
    device_.launch(sizes.total(), MarkStaleRows{sweep, marks.view()});
    const std::vector<std::uint64_t> stale = device_.tally(marks.view(), sizes.list());
    if (std::accumulate(stale.begin(), stale.end(), std::uint64_t{0}) == 0) {
      return false;
    }
    std::vector<Words> targets;
    for (std::size_t i = 0; i < ops.size(); ++i) {
      DeviceTable& table = graph_.table(TableId{ops[i]});
      targets.push_back(
          rewritten.emplace_back(device_.allocate<Word>(stale[i] * table.width())).view());
      table.set_live(table.live() - low_half(stale[i]));
    }
    const auto target_list = device_.upload(targets);
    device_.launch(sizes.total(), RetireStaleRows{sweep, {marks.view()}, target_list.view()});
  }
  reinsert(ops, rewritten);
  return true;
}

void ResidentChanges::reinsert(std::span<const Word> ops, std::span<const DeviceArray<Word>> rows) {
  const std::size_t most = most_items();
  std::vector<Pending> pending;
  std::size_t room = most;
  for (std::size_t i = 0; i < ops.size(); ++i) {
    const std::size_t width = graph_.table(TableId{ops[i]}).width();
    const std::size_t count = rows[i].size() / width;
    for (std::size_t done = 0; done < count;) {
      Pending run{ops[i],
                  {Insertion::Kind::AddTo, to_u32(requests_.size())},
                  std::min(room, count - done),
                  std::vector<ItemColumn>(width)};
      for (std::size_t column = 0; column < width; ++column) {
        run.columns[column] = {rows[i].view(column * count + done, run.count)};
      }
      done += run.count;
      room -= run.count;
      pending.push_back(std::move(run));
      if (room == 0) {
        insert(pending);
        pending.clear();
        room = most;
      }
    }
  }
  if (!pending.empty()) {
    insert(pending);
  }
}

// Synchronises.
std::size_t ResidentChanges::count_unions() {
  std::vector<Word> unions(effects_.size());
  device_.download(unions_.view(), unions.data());
  for (std::size_t account = 0; account < unions.size(); ++account) {
    effects_[account].unions = unions[account];
  }
  return std::accumulate(unions.begin(), unions.end(), std::size_t{0});
}

}  // namespace roe::gpu
