#include "gpu/join/bulk_join.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "gpu/join/host_steps.h"
#include "gpu/join/rule_support.h"
#include "gpu/join/screening.h"
#include "rewrite/run/iteration_report.h"
#include "support/stopwatch.h"

namespace roe::gpu {
namespace {

// Keeps a round's two counts of marks within 32 bits each.
constexpr std::uint64_t kMostCandidates = std::uint64_t{1} << 30;

constexpr std::size_t kBytesPerCount = sizeof(std::uint64_t) + sizeof(Word);

// A batch is screened if it has this many candidates for each match, and enough in all (262,144
// under the usual budget) that the extra synchronisations do not matter.
constexpr std::size_t kLeastFanOut = 4;
constexpr std::size_t kBytesPerScreenedCandidate = 4096;

constexpr std::size_t kFilteredPerPoll = 1024;

bool is_computation(const PlanNode& node) {
  return !node.edges.empty() && node.edges.front().step->computes();
}

}  // namespace

void complete_words(Values& values, const Columns& columns, std::span<Word> match) {
  const Word* halves = match.data() + columns.vars.size();
  for (const auto& [column, sort] : columns.computed) {
    if (const std::uint64_t bits = halves[0] + halves[1] * kOneHigh; match[column] == kNoValue) {
      match[column] = sort == kI64Sort ? values.from_i64(static_cast<std::int64_t>(bits))
                                       : values.from_f64(std::bit_cast<double>(bits));
    }
    halves += 2;
  }
}

BulkJoin::BulkJoin(DeviceGraph& graph, std::span<const JoinRequest> requests, const Poll& poll)
    : graph_(graph),
      device_(graph.device()),
      requests_(requests),
      poll_(poll),
      searches_(requests.size()) {
  std::vector<RowRange> ranges;
  const std::vector<std::uint32_t> live_rows = graph.live_rows_by_table(graph.host());
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const Query& query = requests[i].plan->query();
    SearchState& search = searches_[i];
    for (const Query::Atom& atom : query.atoms) {
      search.atoms.push_back(graph.table(atom.table).rows_since(requests[i].since));
    }
    search.constant_results = constant_results(graph.host(), query);
    requests[i].plan->refresh(graph.host(), live_rows);
    most_steps_ = std::max(most_steps_, query.atoms.size() + 1);
    for_each_variant(search.atoms, requests[i].since, ranges, [&](std::uint32_t newest) {
      variants_.push_back({&requests[i], &search.constant_results, search.atoms, newest});
      return true;
    });
  }
  const auto empty_match = std::make_shared<Batch>(Batch{{}, 1, {}});
  for (const JoinVariant& variant : variants_) {
    Plan& plan = *variant.request->plan;
    tasks_.push_back({&variant, &plan.follow(plan.start(variant.newest)), empty_match});
  }
}

BulkJoin::BulkJoin(DeviceGraph& graph, const JoinVariant& variant, PlanNode& node, Batch partials,
                   const Poll& poll)
    : graph_(graph),
      device_(graph.device()),
      requests_(variant.request, 1),
      poll_(poll),
      searches_(1),
      variants_{variant},
      most_steps_(variant.atoms.size() + 1) {
  tasks_.push_back({&variants_.front(), &node, std::make_shared<Batch>(std::move(partials))});
}

// The bytes count against the budget for as long as anything shares the value.
template <class T>
std::shared_ptr<T> BulkJoin::hold(T value, std::size_t bytes) {
  held_bytes_ += bytes;
  return {new T(std::move(value)), [this, bytes](const T* held) {
            held_bytes_ -= bytes;
            delete held;
          }};
}

std::size_t BulkJoin::request_of(const Task& task) const {
  return static_cast<std::size_t>(task.variant->request - requests_.data());
}

// NOLINTNEXTLINE(misc-no-recursion): see `screen`.
std::vector<FoundMatches> BulkJoin::next() {
  const auto is_finished = [](const Task& task) { return task.stage == Task::Stage::Finished; };
  while (!tasks_.empty()) {
    if (poll_) {
      poll_();
    }
    if (is_finished(tasks_.front()) && (held_bytes_ > device_.options().match_bytes / 4 ||
                                        std::ranges::all_of(tasks_, is_finished))) {
      break;
    }
    admit_arrivals();
    expand();
  }
  std::vector<FoundMatches> found;
  for (; !tasks_.empty() && is_finished(tasks_.front()); tasks_.pop_front()) {
    Task& task = tasks_.front();
    found.push_back({request_of(task), std::move(task.batch), std::move(task.on_host)});
  }
  return found;
}

// NOLINTNEXTLINE(misc-no-recursion): see `screen`.
void BulkJoin::admit_arrivals() {
  std::vector<TaskAt> branching;
  for (auto task = tasks_.begin(); task != tasks_.end(); ++task) {
    if (task->stage == Task::Stage::Arrived && needs_host(*task->variant, *task->node)) {
      filter_on_host(*task);
    }
    if (task->stage == Task::Stage::Arrived && branches(*task->node) && task->batch->count != 0) {
      branching.push_back(task);
    } else if (task->stage == Task::Stage::Arrived) {
      task->stage = Task::Stage::Joining;
      task->end_candidate = task->batch->count;
    }
  }
  if (!branching.empty()) {
    count_candidates(branching);
  }
}

// Downloads the batch and runs the primitives that come next. What survives is finished, or goes
// back to the device.
void BulkJoin::filter_on_host(Task& task) {
  const JoinVariant& variant = *task.variant;
  std::vector<const Step*> steps;
  for (; is_computation(*task.node);
       task.node = &variant.request->plan->follow(task.node->edges.front())) {
    steps.push_back(task.node->edges.front().step);
  }
  const std::shared_ptr<Batch> batch = std::move(task.batch);
  std::vector<Word> columns(batch->words.size());
  {
    const Stopwatch stopwatch(device_.activity().download_seconds);
    device_.download(batch->words.view(), columns.data());
  }

  Columns carried{carried_vars(variant, *task.node)};
  std::vector<Word> bindings = variant.request->givens;
  bindings.resize(variant.query().var_count);
  std::vector<Word> match(batch->columns.count());
  std::vector<Word> scratch;
  MatchList& kept = task.on_host;
  WorkMeter meter;
  const WorkMeter::Polling polling(meter, poll_);
  for (std::size_t i = 0; i < batch->count; ++i) {
    for (std::size_t column = 0; column < match.size(); ++column) {
      match[column] = columns[column * batch->count + i];
    }
    complete_words(graph_.host().values(), batch->columns, match);
    for (std::size_t column = 0; column < batch->columns.vars.size(); ++column) {
      bindings[batch->columns.vars[column]] = match[column];
    }
    if (std::ranges::all_of(steps, [&](const Step* step) {
          return run_computation(graph_.host(), meter, variant.query(), *step, bindings.data(),
                                 scratch);
        })) {
      std::ranges::transform(carried.vars, kept.words.extend(carried.vars.size()),
                             [&](Var var) { return bindings[var]; });
      ++kept.count;
    }
    if ((i + 1) % kFilteredPerPoll == 0 && poll_) {
      poll_();
    }
  }

  const std::size_t bytes = kept.words.size() * sizeof(Word);
  if (task.node->edges.empty()) {
    searches_[request_of(task)].matches += kept.count;
    task.batch = hold(Batch{std::move(carried), 0, {}}, bytes);
    task.stage = Task::Stage::Finished;
    return;
  }
  task.batch = hold(upload_matches(device_, std::move(carried), kept), bytes);
  kept = {};
}

AccessPath BulkJoin::access(const Task& task, const Step& step, std::vector<Operand>& operands) {
  AccessPath access{index_of(step.table),
                    task.variant->rows_of(step.item),
                    {},
                    to_u32(operands.size()),
                    to_u32(step.key_vars.size())};
  for (const Var var : step.key_vars) {
    operands.push_back(operand_of(var, *task.variant, task.batch->columns));
  }
  if (!step.key_vars.empty()) {
    access.index = graph_.table(step.table).index(step.key_columns);
  }
  return access;
}

// Replaces each task by one for each of its node's steps. Synchronises once.
// NOLINTNEXTLINE(misc-no-recursion): see `screen`.
void BulkJoin::count_candidates(std::span<const TaskAt> arrivals) {
  Ends task_sizes;
  Ends stretches;
  std::vector<CountTask> tasks;
  std::vector<AccessPath> accesses;
  std::vector<Operand> operands;
  for (const auto& task : arrivals) {
    tasks.push_back({task->batch->view(), to_u32(accesses.size()), to_u32(task->node->edges.size()),
                     stretches.total()});
    task_sizes.add(task->batch->count);
    for (const Edge& edge : task->node->edges) {
      accesses.push_back(access(*task, *edge.step, operands));
      stretches.add(task->batch->count);
    }
  }
  const std::shared_ptr<Counts> counts =
      hold(Counts{device_.allocate<std::uint64_t>(stretches.total()),
                  device_.allocate<Word>(stretches.total())},
           stretches.total() * kBytesPerCount);
  const auto sizes = device_.upload(task_sizes.list());
  const auto task_list = device_.upload(tasks);
  const auto access_list = device_.upload(accesses);
  const auto operand_list = device_.upload(operands);
  device_.launch(task_sizes.total(), CountCandidates{graph_.tables(),
                                                     {sizes.view()},
                                                     task_list.view(),
                                                     access_list.view(),
                                                     operand_list.view(),
                                                     counts->totals.view(),
                                                     counts->starts.view()});
  const std::vector<std::uint64_t> candidates =
      device_.tally(counts->totals.view(), stretches.list());

  std::size_t stretch = 0;
  std::size_t first_count = 0;
  std::uint64_t first_candidate = 0;
  for (const auto& task : arrivals) {
    const std::size_t count = task->batch->count;
    const auto own = std::span(candidates).subspan(stretch, task->node->edges.size());
    const bool starts_again = screen(*task, std::reduce(own.begin(), own.end()));
    for (Edge& edge : task->node->edges) {
      if (candidates[stretch] != 0 && !starts_again) {
        tasks_.insert(task, {task->variant,
                             task->node,
                             task->batch,
                             Task::Stage::Joining,
                             {},
                             true,
                             &edge,
                             accesses[stretch].index.entries,
                             counts,
                             first_count,
                             first_candidate,
                             first_candidate + candidates[stretch]});
      }
      first_count += count;
      first_candidate += candidates[stretch++];
    }
    if (!starts_again) {
      tasks_.erase(task);
    }
  }
}

// Before a batch is multiplied, drops the partial matches that are not needed, where that is likely
// to repay the search for them. Returns true if any were dropped.
// NOLINTNEXTLINE(misc-no-recursion): a join under a projection starts no other.
bool BulkJoin::screen(Task& task, std::uint64_t candidates) {
  const Batch& batch = *task.batch;
  if (std::exchange(task.is_screened, true) || candidates < kLeastFanOut * batch.count ||
      candidates < device_.options().match_bytes / kBytesPerScreenedCandidate) {
    return false;
  }
  const std::optional<Marks> needed =
      task.variant->projection != nullptr
          ? mark_distinct(device_, batch, batch.all_columns())
          : mark_completable(graph_, *task.variant, *task.node, batch, poll_);
  if (!needed || needed->total == batch.count) {
    return false;
  }
  task.batch = hold(select_marked(device_, batch, *needed),
                    needed->total * batch.columns.count() * sizeof(Word));
  return true;
}

JoinTask BulkJoin::take_chunk(Task& task, const CodeRange& code, std::uint64_t size) {
  JoinTask chunk{.partials = task.batch->view(),
                 .first_candidate = std::exchange(task.next_candidate, task.next_candidate + size),
                 .hidden_flags = kDead | (task.variant->query().sees_subsumed ? 0 : kSubsumed),
                 .code = code};
  if (task.edge != nullptr) {
    chunk.table = index_of(task.edge->step->table);
    chunk.entries = task.entries;
    chunk.candidates = {task.counts->totals.view()};
    chunk.starts = task.counts->starts.view();
    chunk.first_count = task.first_count;
  }
  return chunk;
}

// Half of the budget is free to all. The rest leaves each step of the deepest plan a share, so the
// front can always go on. Synchronises once.
void BulkJoin::expand() {
  const std::size_t half = device_.options().match_bytes / 2;
  std::size_t room = std::max(half - std::min(half, held_bytes_), half / most_steps_ + 1);

  // Choose the chunks, and compile what each has to do.
  JoinCode code;
  Ends sizes;
  std::vector<JoinTask> chunks;
  std::vector<std::pair<TaskAt, JoinCode::Stretch>> sources;
  for (auto task = tasks_.begin();
       task != tasks_.end() && room != 0 && sizes.total() < kMostCandidates; ++task) {
    if (task->stage == Task::Stage::Joining && task->next_candidate != task->end_candidate) {
      JoinCode::Stretch stretch = code.add(graph_.host().values(), *task->variant,
                                           task->batch->columns, task->edge, *task->node);
      const std::size_t bytes =
          1 + stretch.columns.count() * sizeof(Word) + stretch.next->edges.size() * kBytesPerCount;
      const std::uint64_t size =
          std::min({task->end_candidate - task->next_candidate, (room + bytes - 1) / bytes,
                    kMostCandidates - sizes.total()});
      room -= std::min(room, size * bytes);
      chunks.push_back(take_chunk(*task, stretch.range, size));
      sizes.add(size);
      sources.emplace_back(task, std::move(stretch));
    }
  }

  // Check every candidate.
  const auto size_list = device_.upload(sizes.list());
  const auto chunk_list = device_.upload(chunks);
  const auto instructions = device_.upload(code.instructions);
  const auto operands = device_.upload(code.operands);
  const auto outputs = device_.upload(code.outputs);
  const Round round{graph_.tables(),     graph_.numbers(), {size_list.view()}, chunk_list.view(),
                    instructions.view(), operands.view(),  outputs.view()};
  const Marks marks = device_.mark(sizes.list(), CheckCandidates{round});
  const std::vector<std::uint64_t>& counts = marks.by_stretch;

  // Allocate exactly, and write the survivors.
  std::vector<PartialsView> targets(chunks.size());
  bool writes = false;
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    auto& [task, stretch] = sources[i];
    const bool is_last = stretch.next->edges.empty();
    searches_[request_of(*task)].matches += is_last ? high_half(counts[i]) : 0;
    if (const std::size_t kept = low_half(counts[i]); kept != 0) {
      const std::size_t words = kept * stretch.columns.count();
      const auto batch =
          hold(Batch{std::move(stretch.columns), kept, device_.allocate<Word>(words)},
               words * sizeof(Word));
      tasks_.insert(task, {task->variant, stretch.next, batch,
                           is_last ? Task::Stage::Finished : Task::Stage::Arrived});
      targets[i] = batch->view();
      writes = writes || words != 0;
    }
  }
  if (writes) {
    const auto target_list = device_.upload(targets);
    device_.launch(marks.total, WriteMatches{round, marks.view(), target_list.view()});
  }
  tasks_.remove_if([](const Task& task) {
    return task.stage == Task::Stage::Joining && task.next_candidate == task.end_candidate;
  });
}

}  // namespace roe::gpu
