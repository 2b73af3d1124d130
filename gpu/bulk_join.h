#pragma once

#include <algorithm>
#include <vector>

#include "gpu/device_image.h"
#include "rewrite/step_evaluation.h"

namespace roe::ROE_BACKEND {

/// Runs one semi-naive variant of a search on the device.
///
/// Each step of the plan joins a whole batch of partial matches: find every one's candidates, scan
/// the counts, check the candidates with a thread each, and write the survivors. Candidates are
/// taken a chunk at a time, depth first, so memory stays within the budget and no match is dropped.
/// A batch goes to the host and back for primitives.
class BulkJoin {
 public:
  BulkJoin(Device& device, DeviceImage& image, const DeviceOptions& options, EGraph& graph,
           const Search& search, std::span<const RowRange> ranges, MatchSink& sink,
           DeviceActivity& activity)
      : device_(device),
        image_(image),
        options_(options),
        graph_(graph),
        search_(search),
        query_(search.plan.query()),
        ranges_(ranges),
        sink_(sink),
        activity_(activity) {}

  /// Returns false if the sink ended the search.
  bool run(std::uint32_t newest) {
    bool goes_on = enter(search_.plan.follow(search_.plan.start(newest)), Partials{{}, 1, {}});
    while (goes_on && !joins_.empty()) {
      if (search_.poll) {
        search_.poll();
      }
      Join& join = joins_.back();
      PlanNode& next = search_.plan.follow(*join.step);
      Partials extended = extend(join, next);
      if (join.taken == join.total) {
        joins_.pop_back();
      }
      goes_on = extended.count == 0 || enter(next, std::move(extended));
    }
    return goes_on;
  }

 private:
  struct Partials {
    std::vector<Var> vars;  // One for each column, ascending.
    std::size_t count = 0;
    DeviceArray<Word> words;

    PartialsView view() const { return {words.view(), count}; }
  };

  struct Join {
    Step* step = nullptr;
    Access access{};
    DeviceArray<std::uint32_t> starts;
    DeviceArray<std::uint64_t> offsets;
    std::uint64_t total = 0;
    std::uint64_t taken = 0;
    Partials partials;
  };

  static bool is_computation(const PlanNode& node) {
    return !node.steps.empty() &&
           (node.steps[0].kind == Step::Kind::Compute || node.steps[0].kind == Step::Kind::Unpack);
  }

  bool enter(PlanNode& node, Partials partials) {
    if (node.steps.empty() || is_computation(node)) {
      return visit_host(node, partials);
    }
    start_join(node, std::move(partials));
    return true;
  }

  // Takes the step with the fewest candidates over the whole batch.
  void start_join(PlanNode& node, Partials partials) {
    Join best;
    for (Step& step : node.steps) {
      Join join = count_candidates(step, partials);
      if (best.step == nullptr || join.total < best.total) {
        best = std::move(join);
      }
      if (best.total <= partials.count) {
        break;
      }
    }
    if (best.total != 0) {
      best.partials = std::move(partials);
      joins_.push_back(std::move(best));
    }
  }

  // Synchronises once, to learn the total.
  Join count_candidates(Step& step, const Partials& partials) {
    Join join;
    join.step = &step;
    join.access = image_.access(graph_, step);
    join.starts = device_.allocate<std::uint32_t>(partials.count);
    join.offsets = device_.allocate<std::uint64_t>(partials.count + 1);
    const DeviceArray<Operand> key = upload_operands(step.key_vars, step, partials);
    const RowRange rows = ranges_[step.item];
    device_.for_each(partials.count + 1,
                     FindCandidates{image_.view(), partials.view(), join.access,
                                    index_of(step.table), key.view(), options_.hash_mask,
                                    rows.begin, rows.end, join.starts.view(), join.offsets.view()});
    device_.exclusive_scan(join.offsets.view());
    device_.download(join.offsets.view().subspan(partials.count, 1), &join.total);
    return join;
  }

  // Extends the partial matches by the next chunk of candidates. Synchronises once.
  Partials extend(Join& join, const PlanNode& next) {
    Partials extended{carried_vars(next), 0, {}};
    const std::size_t chunk =
        std::min<std::uint64_t>(join.total - join.taken, chunk_size(extended.vars.size()));

    // Compare each candidate in full.
    const auto candidates = device_.allocate<Candidate>(chunk);
    const auto fits = device_.allocate<std::uint8_t>(chunk);
    const DeviceArray<Operand> equalities = upload_equalities(*join.step, join.partials);
    device_.for_each(
        chunk, CheckCandidates{image_.view(), join.partials.view(), join.access, join.starts.view(),
                               join.offsets.view(), join.taken, equalities.view(),
                               query_.sees_subsumed ? 0U : 1U, candidates.view(), fits.view()});
    join.taken += chunk;

    // Allocate exactly, and write those that fit.
    const auto kept = device_.allocate<std::uint32_t>(chunk);
    extended.count = device_.select(fits.view(), kept.view());
    if (extended.count != 0) {
      extended.words = device_.allocate<Word>(extended.count * extended.vars.size());
      const DeviceArray<Operand> columns =
          upload_operands(extended.vars, *join.step, join.partials);
      device_.for_each(extended.count,
                       BindRows{image_.view(), join.partials.view(), candidates.view(), kept.view(),
                                columns.view(), extended.view()});
    }
    return extended;
  }

  // Each step of the plan may hold one chunk: its columns, and eight words for the join.
  std::size_t chunk_size(std::size_t width) const {
    constexpr std::size_t kMostCandidates = std::size_t{1} << 30;
    const std::size_t words = options_.match_bytes / sizeof(Word) / (query_.atoms.size() + 1);
    return std::clamp<std::size_t>(words / (width + 8), 1, kMostCandidates);
  }

  // Downloads the batch and runs the primitives that come next. What survives goes to the sink if
  // the plan is at its end, and otherwise back to the device.
  bool visit_host(PlanNode& first, const Partials& partials) {
    std::vector<const Step*> computations;
    PlanNode* node = &first;
    for (; is_computation(*node); node = &search_.plan.follow(node->steps.front())) {
      computations.push_back(&node->steps.front());
    }
    if (node->steps.empty()) {
      const MatchList found = filter(partials, computations, query_.outputs);
      activity_.matches += found.count;
      return found.count == 0 || sink_.take(found.words, found.count);
    }
    Partials kept{carried_vars(*node), 0, {}};
    const MatchList found = filter(partials, computations, kept.vars);
    if (found.count != 0) {
      std::vector<Word> columns(found.words.size());
      for (std::size_t i = 0; i < columns.size(); ++i) {
        columns[i] = found.words[i % found.count * kept.vars.size() + i / found.count];
      }
      kept.count = found.count;
      kept.words = device_.upload<Word>(columns);
      start_join(*node, std::move(kept));
    }
    return true;
  }

  MatchList filter(const Partials& partials, std::span<const Step* const> computations,
                   std::span<const Var> wanted) {
    Buffer<Word> columns;
    columns.resize(partials.words.view().size());
    device_.synchronise();
    {
      const Stopwatch stopwatch(activity_.download_seconds);
      device_.download(partials.words.view(), columns.data());
    }
    std::vector<Word> bindings(search_.givens.begin(), search_.givens.end());
    bindings.resize(query_.var_count);
    std::vector<Word> scratch;
    MatchList found;
    for (std::size_t match = 0; match < partials.count; ++match) {
      for (std::size_t k = 0; k < partials.vars.size(); ++k) {
        bindings[partials.vars[k]] = columns[k * partials.count + match];
      }
      if (std::ranges::all_of(computations, [&](const Step* step) {
            return run_computation(graph_, query_, *step, bindings.data(), scratch);
          })) {
        std::ranges::transform(wanted, found.words.extend(wanted.size()),
                               [&](Var var) { return bindings[var]; });
        ++found.count;
      }
      if (match % 1024 == 1023 && search_.poll) {
        search_.poll();
      }
    }
    return found;
  }

  std::vector<Var> carried_vars(const PlanNode& node) const {
    std::vector<Var> vars = search_.plan.live_vars(node);
    std::erase_if(vars, [this](Var var) { return var < search_.givens.size(); });
    return vars;
  }

  Operand operand(Var var, const Step& step, const Partials& partials) const {
    if (var < search_.givens.size()) {
      return {Operand::Kind::Literal, search_.givens[var]};
    }
    if (const auto bind = std::ranges::find(step.binds, var, &Step::Field::var);
        bind != step.binds.end()) {
      return {Operand::Kind::Row, bind->position};
    }
    return {Operand::Kind::Partial,
            static_cast<std::uint32_t>(std::ranges::lower_bound(partials.vars, var) -
                                       partials.vars.begin())};
  }

  DeviceArray<Operand> upload_operands(std::span<const Var> vars, const Step& step,
                                       const Partials& partials) {
    std::vector<Operand> operands;
    for (const Var var : vars) {
      operands.push_back(operand(var, step, partials));
    }
    return device_.upload<Operand>(operands);
  }

  // The key is compared too, because a hash is only a filter.
  DeviceArray<Operand> upload_equalities(const Step& step, const Partials& partials) {
    std::vector<Operand> pairs;
    const auto require = [&](std::uint32_t column, Var var) {
      pairs.push_back({Operand::Kind::Row, column});
      pairs.push_back(operand(var, step, partials));
    };
    for (std::size_t k = 0; k < step.key_vars.size(); ++k) {
      require(step.key_columns[k], step.key_vars[k]);
    }
    for (const Step::Field& check : step.checks) {
      require(check.position, check.var);
    }
    return device_.upload<Operand>(pairs);
  }

  Device& device_;
  DeviceImage& image_;
  const DeviceOptions& options_;
  EGraph& graph_;
  const Search& search_;
  const Query& query_;
  std::span<const RowRange> ranges_;
  MatchSink& sink_;
  DeviceActivity& activity_;
  std::vector<Join> joins_;
};

}  // namespace roe::ROE_BACKEND
