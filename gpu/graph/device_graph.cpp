#include "gpu/graph/device_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "rewrite/run/device_failure.h"
#include "rewrite/run/iteration_report.h"
#include "support/stopwatch.h"

namespace roe::gpu {

DeviceGraph::DeviceGraph(Device& device, EGraph& host)
    : device_(device), host_(host), numbers_(device), use_lists_(device) {
  DeviceActivity& activity = device_.activity();
  Snapshot snapshot;
  {
    const Stopwatch stopwatch(activity.pack_seconds);
    snapshot.pack(host_);
  }
  const Stopwatch stopwatch(activity.upload_seconds);
  ++activity.images;
  const DeviceArray<Word> image = device_.upload(snapshot.words());
  add_tables();
  unpack(snapshot, image.view());
  device_.synchronise();
  mark_in_step();
}

void DeviceGraph::add_tables() {
  for (std::size_t op = tables_.size(); op < host_.table_count(); ++op) {
    tables_.emplace_back(device_, host_, TableId{to_u32(op)});
  }
  differs_.resize(tables_.size());
}

void DeviceGraph::unpack(const Snapshot& snapshot, Words image) {
  const CudaEGraphDeviceByteLayout& layout = snapshot.layout();
  const auto column = [&](CudaEGraphDeviceByteSpan span) { return span_of(image, span); };
  for (std::uint32_t op = 0; op < tables_.size(); ++op) {
    const RowRange rows = snapshot.rows_of(TableId{op});
    if (rows.size() == 0) {
      continue;
    }
    DeviceTable& table = tables_[op];
    table.extend(rows.size());
    const auto of_rows = [&](CudaEGraphDeviceByteSpan span) {
      return column(span).subspan(rows.begin, rows.size());
    };
    const Words children = column(layout.children())
                               .subspan(snapshot.column(layout.row_children_offsets())[rows.begin],
                                        std::size_t{rows.size()} * (table.width() - 1));
    device_.launch(rows.size(), UnpackRows{of_rows(layout.row_eclass_ids()), children,
                                           of_rows(layout.row_signatures()),
                                           of_rows(layout.row_flags()), table.view()});
    for (const Table::Age age : host_.table(TableId{op}).ages()) {
      table.seal(age.epoch, snapshot.first_after(TableId{op}, age.epoch) - rows.begin);
    }
  }
  numbers_.unpack(host_.values(), column(layout.number_words()), column(layout.number_payloads()),
                  column(layout.number_kinds()));
}

bool DeviceGraph::update() {
  if (is_ahead_ || host_.version() == host_version_) {
    add_tables();
    return true;
  }
  const std::optional<Key> log = host_.flag_log().since(log_ticket_);
  if (!log) {
    return false;
  }
  const Stopwatch stopwatch(device_.activity().upload_seconds);
  add_tables();
  send_flags(*log);
  for (std::uint32_t op = 0; op < tables_.size(); ++op) {
    send_new_rows(TableId{op});
  }
  mark_in_step();
  return true;
}

void DeviceGraph::send_flags(Key log) {
  std::vector<std::uint64_t> starts;
  for (std::size_t at = 0; at < log.size(); at += tables_[log[at]].width() + 1) {
    starts.push_back(at);
  }
  const auto entries = device_.upload(log);
  const auto entry_starts = device_.upload(starts);
  const auto rows = device_.allocate<Word>(starts.size());
  const KeyLog keys{tables(), entries.view(), entry_starts.view()};
  device_.launch(starts.size(), FindLoggedRows{keys, rows.view()});
  device_.launch(starts.size(), FlagRows{keys, rows.view()});
}

Word DeviceGraph::find(TableId id, Key key) {
  std::vector<Word> log = {index_of(id), 0};
  log.insert(log.end(), key.begin(), key.end());
  const auto entry = device_.upload(log);
  const auto start = device_.zeroed<std::uint64_t>(1);
  const auto found = device_.allocate<Word>(1);
  device_.launch(1, FindLoggedRows{{tables(), entry.view(), start.view()}, found.view()});
  const std::size_t row = device_.download(found.view()).front();
  if (row == kNoRow) {
    return kNoValue;
  }
  const Words result = table(id).view().words.subspan((row + 1) * table(id).width() - 1, 1);
  return device_.download(result).front() & kValueMask;
}

void DeviceGraph::canonicalise(std::span<Word> ids) {
  const auto list = device_.upload(ids);
  device_.launch(ids.size(), FindLeaders{classes(), list.view()});
  device_.download(list.view(), ids.data());
}

void DeviceGraph::send_new_rows(TableId id) {
  const Table& from = host_.table(id);
  DeviceTable& to = table(id);
  const std::span<const Table::Age> ages = from.ages();
  Buffer<Word> words;
  for (auto age = std::ranges::upper_bound(ages, epoch_, {}, &Table::Age::epoch); age != ages.end();
       ++age) {
    const RowId end = age + 1 != ages.end() ? (age + 1)->first : from.sealed();
    for (RowId row = age->first; row < end; ++row) {
      if (!from.is_dead(row)) {
        words.append({from.row(row), from.width()});
      }
    }
    to.seal(age->epoch, to.size() + to_u32(words.size() / from.width()));
  }
  const std::size_t count = words.size() / from.width();
  const RowId first = to.extend(count);
  device_.upload<Word>(words,
                       to.view().words.subspan(std::size_t{first} * from.width(), words.size()));
  device_.launch(count, LinkRows{to.view(), first});
  to.set_live(from.live_when_sealed());
  to.tidy();
}

void DeviceGraph::mark_in_step() {
  epoch_ = host_.epoch();
  host_version_ = host_.version();
  log_ticket_ = host_.flag_log().restart();
}

Tables DeviceGraph::tables() {
  const auto is_current = [](const DeviceTable& table, const TableView& view) {
    const TableView now = table.view();
    return now.words == view.words && now.slots == view.slots;
  };
  if (!std::ranges::equal(tables_, views_, is_current)) {
    views_.resize(tables_.size());
    std::ranges::transform(tables_, views_.begin(), &DeviceTable::view);
    views_on_device_ = device_.upload(views_);
  }
  return views_on_device_.view();
}

NumbersView DeviceGraph::numbers() {
  numbers_.update(host_.values());
  return numbers_.view();
}

void DeviceGraph::begin_iteration() {
  if (epoch_ == std::numeric_limits<Epoch>::max()) {
    throw DeviceFailure("the e-graph has been through too many iterations");
  }
  if (!is_ahead_) {
    // Every stored word is canonical, so the unions that the host has made do not matter here.
    class_count_ = 0;
    unions_ = 0;
    extend_classes(host_.classes().size());
    device_.launch(class_count_, MakeClasses{classes()});
    differs_.assign(tables_.size(), false);
    is_ahead_ = true;
  }
  for (DeviceTable& table : tables_) {
    if (table.tidy()) {
      use_lists_.clear();
    }
  }
}

Word DeviceGraph::extend_classes(std::size_t count) {
  if (class_count_ + count > kPooled) {
    throw DeviceFailure(fmt::format("an e-graph can create at most {} classes", kPooled));
  }
  device_.reserve(parents_, class_count_, class_count_ + count);
  return to_u32(std::exchange(class_count_, class_count_ + count));
}

bool DeviceGraph::commit(std::size_t unions) {
  const auto has_grown = [](const DeviceTable& table) { return table.size() > table.sealed(); };
  if (unions == 0 && std::ranges::none_of(tables_, has_grown)) {
    return false;
  }
  ++epoch_;
  unions_ += unions;
  globals_.clear();
  for (std::size_t op = 0; op < tables_.size(); ++op) {
    DeviceTable& table = tables_[op];
    differs_[op] =
        differs_[op] || has_grown(table) || table.live() != host_.table(TableId{to_u32(op)}).live();
    table.seal(epoch_, table.size());
  }
  return true;
}

void DeviceGraph::write_back(Workers& workers) {
  if (epoch_ != host_.epoch()) {
    const Stopwatch stopwatch(device_.activity().download_seconds);
    EGraph::Outcome outcome{{}, {}, epoch_};
    outcome.leaders.resize(class_count_);
    device_.launch(class_count_, FlattenClasses{classes()});
    device_.download(classes().parents, outcome.leaders.data(), &workers);
    for (std::uint32_t op = 0; op < differs_.size(); ++op) {
      if (differs_[op]) {
        outcome.tables.emplace_back(TableId{op}, tables_[op].download(workers));
      }
    }
    host_.adopt(std::move(outcome), workers);
    mark_in_step();
  }
  globals_.clear();
  use_lists_.clear();
  is_ahead_ = false;
}

EGraph::Size DeviceGraph::size() const {
  EGraph::Size size;
  for (const DeviceTable& table : tables_) {
    size.rows += table.live();
    size.words += std::size_t{table.live()} * table.width();
  }
  return size;
}

std::size_t DeviceGraph::leader_count() const {
  return host_.leader_count() + (is_ahead_ ? class_count_ - host_.classes().size() - unions_ : 0);
}

Epoch DeviceGraph::newest_epoch(TableId id) const {
  const std::span<const Table::Age> ages = tables_[index_of(id)].ages();
  return ages.empty() ? 0 : ages.back().epoch;
}

Word DeviceGraph::global(GlobalId id) {
  Word word = host_.global(id);
  if (!is_ahead_ || unions_ == 0 || !host_.values().sort(host_.global_sort(id)).is_class()) {
    return word;
  }
  if (const auto found = globals_.find(id); found != globals_.end()) {
    return found->second;
  }
  canonicalise({&word, 1});
  return globals_[id] = word;
}

}  // namespace roe::gpu
