#include "extract/dag/dag_search.h"

#include <algorithm>
#include <memory>

#include "extract/dag/bottom_up.h"
#include "extract/dag/part_search.h"
#include "extract/dag/windows.h"
#include "roe/egraph/error.h"

namespace roe::dag {
namespace {

// Each stage of the greedy search may take this many passes over a small problem, and fewer over a
// large one.
std::uint64_t greedy_passes(const Problem& problem) {
  return std::min<std::uint64_t>(60, 4 + 1'000'000 / (problem.size() + 1));
}

// A larger problem is not simplified, because too few passes would be left to search it.
constexpr std::uint64_t kLargestGreedySplit = 1'000'000;

constexpr std::uint64_t kFirstExactPasses = 300;
constexpr std::uint64_t kMostPasses = 1 << 24;

// The solver cannot be interrupted while it loads or factorises, which takes about this long.
constexpr double kSolverSecondsPerStep = 2e-6;

// The problem as fixed nodes and independent parts, and the best answer that they have given.
class Search {
 public:
  Search(const Problem& problem, const Selection& start, const Deadline& deadline)
      : problem_(problem),
        deadline_(deadline),
        answer_{start},
        cost_(cost_of(problem, start)),
        assembled_(problem.class_count(), kNone) {}

  void descend_from(const Selection& selection) {
    LocalSearch search(problem_, selection);
    Effort effort(greedy_passes(problem_) * problem_.size(), deadline_);
    search.descend_from(selection, effort);
    if (search.best_cost() <= cost_) {
      answer_.selection = search.best();
      cost_ = search.best_cost();
    }
    if (getenv("V") && problem_.size() > 50000)
      fprintf(stderr, "%.2f size %lu descend %g -> %g\n", seconds_since(deadline_.start),
              problem_.size(), cost_of(problem_, selection), search.best_cost());
  }

  void descend_from_cheapest_dags() {
    if (!deadline_.has_passed()) {
      Effort counting(2 * greedy_passes(problem_) * problem_.size(), deadline_);
      descend_from(cheapest_dags(problem_, problem_.costs(), counting).selection);
    }
  }

  void descend_from_inputs(const Start& start) {
    const std::vector<bool> is_input = start.inputs();
    std::vector<double> costs(problem_.node_count(), kLeftOut);
    for (const Class index : problem_.classes()) {
      const bool has_input =
          std::ranges::any_of(problem_.nodes(index), [&](Node node) { return is_input[node]; });
      for (const Node node : problem_.nodes(index)) {
        if (has_input ? is_input[node] : node == start.selection[index]) {
          costs[node] = problem_.cost(node);
        }
      }
    }
    Effort counting(2 * greedy_passes(problem_) * problem_.size(), deadline_);
    Selection selection = cheapest_dags(problem_, costs, counting).selection;
    for (const Class index : problem_.classes()) {
      selection[index] = selection[index] == kNone ? start.selection[index] : selection[index];
    }
    descend_from(selection);
  }

  void kicks(std::uint64_t passes) {
    LocalSearch search(problem_, answer_.selection);
    Effort effort(passes * problem_.size(), deadline_);
    search.run(0, effort);
    answer_.selection = search.best();
    cost_ = search.best_cost();
  }

  void sweep() {
    Windows windows(problem_, answer_.selection);
    const auto env = [](const char* n, int d) {
      return std::size_t(getenv(n) ? atoi(getenv(n)) : d);
    };
    for (std::size_t i = 0; i < env("S", 0); ++i) {
      windows.begin_sweep(env("W", 100) + i % 5, env("Z", 10000));
      std::uint64_t total = 0;
      while (const Windows::Window* window = windows.next()) {
        Search inner(window->problem, window->selection, deadline_);
        total += window->problem.size();
        if (env("M", 0) == 0)
          inner.split_and_search(env("P", 10));
        if (env("M", 0) == 1)
          inner.kicks(env("P", 10));
        if (env("M", 0) == 2) {
          inner.split_and_search(env("P", 10));
          const Deadline soon{Clock::now(), 0.001 * (double)env("T", 100)};
          Search x(window->problem, inner.answer_.selection, soon);
          x.split_and_search(10);
          x.close_gaps(load_solver);
          inner.answer_ = x.answer_;
        }
        windows.offer(inner.answer_.selection);
      }
      fprintf(stderr, "%.2f sweep %lu -> %g\n", seconds_since(deadline_.start), total,
              cost_of(problem_, windows.selection()));
    }
    answer_.selection = windows.selection();
    cost_ = cost_of(problem_, answer_.selection);
    if (env("K", 0))
      kicks(env("K", 0));
    fprintf(stderr, "%.2f end %g\n", seconds_since(deadline_.start), cost_);
  }

  void split_and_search(std::uint64_t passes) {
    Effort effort(2 * passes * problem_.size(), deadline_);
    if (!deadline_.has_passed() &&
        add(presolve(as_part(problem_, answer_.selection), std::vector(problem_.node_count(), true),
                     effort))) {
      search_parts(passes);
    }
  }

  // Each round gives every part more effort, the smallest first, so that none starves the others.
  void close_gaps(MakeSolver* (*load)()) {
    std::uint64_t passes = kFirstExactPasses;
    for (bool is_first = true;
         !parts_.empty() && !meets(answer_.lower_bound, cost_) && !deadline_.has_passed();
         is_first = false) {
      const bool has_new_parts = shrink_parts(is_first);
      search_parts(has_new_parts ? kFirstExactPasses : 8 * passes);
      if (std::ranges::none_of(parts_, &PartSearch::has_shrunk)) {
        solve_parts(load, 20 * passes);
        passes = std::min(3 * passes, kMostPasses);
      }
    }
  }

  Answer take_answer() { return std::move(answer_); }

 private:
  bool add(std::optional<Presolved> presolved) {
    if (!presolved) {
      return false;
    }
    for (const Node node : presolved->fixed) {
      assembled_[problem_.owner(node)] = node;
    }
    settled_cost_ += presolved->fixed_cost;
    for (Part& part : presolved->parts) {
      parts_.push_back(std::make_unique<PartSearch>(std::move(part)));
    }
    return true;
  }

  // The first round simplifies every part, because the greedy search may have stopped halfway.
  bool shrink_parts(bool all) {
    bool any = false;
    for (std::unique_ptr<PartSearch>& part : std::exchange(parts_, {})) {
      Effort effort(10 * kFirstExactPasses * part->part().problem.size(), deadline_);
      if (!effort.is_late() && (all || part->has_shrunk()) && add(part->presolve_rest(effort))) {
        any = true;
      } else {
        parts_.push_back(std::move(part));
      }
    }
    std::ranges::sort(parts_, {}, [](const std::unique_ptr<PartSearch>& part) {
      return std::pair(part->part().problem.size(), part->part().origins[0]);
    });
    return any;
  }

  void search_parts(std::uint64_t passes) {
    for (const std::unique_ptr<PartSearch>& part : parts_) {
      if (!deadline_.has_passed()) {
        Effort bounding(passes * part->part().problem.size(), deadline_);
        Effort searching(passes * part->part().problem.size(), deadline_);
        part->raise_bound(bounding);
        part->search_locally(searching);
      }
    }
    take_stock();
  }

  void solve_parts(MakeSolver* (*load)(), std::uint64_t passes) {
    for (const std::unique_ptr<PartSearch>& part : parts_) {
      const std::uint64_t size = part->part().problem.size();
      if (!deadline_.has_passed() &&
          static_cast<double>(size) * kSolverSecondsPerStep < deadline_.seconds_left() &&
          has_solver(load)) {
        Effort effort(passes * (size + 1000), deadline_);
        part->solve(*make_solver_, effort);
      }
    }
    take_stock();
  }

  bool has_solver(MakeSolver* (*load)()) {
    if (make_solver_ == nullptr && answer_.warning.empty()) {
      try {
        make_solver_ = load();
      } catch (const Error& error) {
        answer_.warning = "exact extraction went on without its solver: " + error.cause();
      }
    }
    return make_solver_ != nullptr;
  }

  // Puts the parts' selections together, and retires the parts that are solved.
  void take_stock() {
    double bound = settled_cost_;
    for (const std::unique_ptr<PartSearch>& part : parts_) {
      for (const Class index : used_classes(part->part().problem, part->best())) {
        const Node node = part->part().origins[part->best()[index]];
        assembled_[problem_.owner(node)] = node;
      }
      bound += part->bound();
      settled_cost_ += part->is_solved() ? part->cost() : 0;
    }
    std::erase_if(parts_, [](const auto& part) { return part->is_solved(); });
    answer_.lower_bound = std::max(answer_.lower_bound, bound);
    if (const double cost = cost_of(problem_, assembled_); cost < cost_) {
      answer_.selection = assembled_;
      cost_ = cost;
    }
  }

  const Problem& problem_;
  const Deadline& deadline_;
  Answer answer_;
  double cost_;
  std::vector<std::unique_ptr<PartSearch>> parts_;
  Selection assembled_;
  double settled_cost_ = 0;  // Of the fixed nodes and the solved parts.
  MakeSolver* make_solver_ = nullptr;
};

}  // namespace

Answer search_greedily(const Problem& problem, const Start& start, const Deadline& deadline) {
  Search search(problem, start.selection, deadline);
  if (start.inputs)
    search.descend_from_inputs(start);
  search.descend_from(start.selection);
  search.descend_from_cheapest_dags();
  if (problem.size() <= kLargestGreedySplit) {
    search.split_and_search(greedy_passes(problem));
  }
  search.sweep();
  return search.take_answer();
}

Answer search_exactly(const Problem& problem, const Start& start, const Deadline& deadline,
                      MakeSolver* (*load)()) {
  Search search(problem, start.selection, deadline);
  search.split_and_search(greedy_passes(problem));
  search.close_gaps(load);
  return search.take_answer();
}

}  // namespace roe::dag
