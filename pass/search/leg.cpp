#include "pass/search/leg.h"

#include "lang/api/graph_pricing.h"
#include "pass/search/restarts.h"

namespace roe::search {
namespace {

// Many graphs saturate before they have grown by this much, and then nothing else is needed.
constexpr std::size_t kRowsOfHeadStart = 1000;

class Leg {
 public:
  explicit Leg(const Task& task) : task_(task), result_(task.account.result()), restarts_(task) {}

  void run() {
    Graph own = task_.workshop.graphs().take();
    const std::vector<Term> classes = own.add(terms_of(task_.start));
    first_rows_ = last_rows_ = own.rows();
    saturate(own, classes);
    const std::exception_ptr no_term = extract(own, std::span(classes).first(task_.roots));
    task_.workshop.graphs().give_back(std::move(own));
    if (!ending_ && first_rows_ < task_.options.row_limit) {
      ending_ = restarts_.run(kUnlimited, 0);
    } else if (!ending_ && task_.workshop.has_sums() && !task_.goal.empty()) {
      ending_ = restarts_.run_once();  // The laws may give the goal with no room for any rule.
    }
    restarts_.finish();
    if (no_term && !task_.account.has_best()) {
      std::rethrow_exception(no_term);
    }
    result_.stop_reason = ending_.value_or(StopReason::RowLimit);
  }

 private:
  void saturate(Graph& own, std::span<const Term> classes) {
    const Options options = task_.options_for(classes, 0);
    const bool is_watched =
        options.on_iteration || options.cost || options.total_cost || !options.goal.empty();
    detail::Session& session = session_of(own);
    session.last_run() = is_watched ? nullptr : &options.schedule;
    session.pace() = {task_.account.seconds_kept_for_a_row(), nullptr,
                      [this](const Progress& progress) { return goes_on(progress); }};
    const RunResult run = own.run(options);
    session.last_run() = nullptr;
    session.pace() = {};
    charge(run);
    result_.iterations = run.iterations;
    result_.matches = run.matches;
    result_.rows = run.rows;
    if (!ending_ && run.stop_reason != StopReason::RowLimit) {
      const bool is_other_graph = run.stop_reason == StopReason::Saturated && !is_first_;
      ending_ = is_other_graph ? StopReason::Finished : run.stop_reason;
    }
    task_.note_run(own, run, task_.start, options);
  }

  // A graph whose growth slows may be about to saturate. Any other waits until the small graphs
  // have stalled for about as long as its next iteration would take.
  bool goes_on(const Progress& progress) {
    const std::size_t growth = progress.rows - std::min(progress.rows, last_rows_);
    const bool is_slowing = growth <= last_growth_;
    last_growth_ = growth;
    last_rows_ = progress.rows;
    if (!is_slowing && progress.rows >= kRowsOfHeadStart + 2 * first_rows_) {
      charge(progress);
      ending_ = restarts_.run(2 * progress.rows, progress.rows);
    }
    return !ending_;
  }

  void charge(const Progress& progress) {
    const std::size_t work = std::max(charged_, task_.account.work_of(progress));
    result_.work += work - charged_;
    charged_ = work;
  }

  // Returns the error if a root has no term.
  std::exception_ptr extract(Graph& own, std::span<const Term> roots) {
    Options options = task_.options;
    options.extraction_time_limit = task_.account.time_for_extraction();
    if (own.rows() > 2 * first_rows_) {
      session_of(own).interpreter().printer().kept().expect_whole_graph();
    }
    std::exception_ptr no_term;
    const std::optional<Best> best = task_.account.extracting(
        own.rows(), [&] { return best_if_any(own, roots, options, no_term); });
    const auto inputs = std::span(task_.start).first(roots.size());
    if (best) {
      std::vector<Found> found;
      found.reserve(inputs.size());
      for (const Found& input : inputs) {
        found.push_back(input.then(own, best->terms[found.size()]));
      }
      task_.account.consider(own, found, best->cost, best->is_optimal, true);
    }
    if (is_first_) {
      result_.input_cost = cost_if_extracted(own, terms_of(inputs), options);
      if (result_.input_cost != kLeftOut) {
        task_.account.consider(own, inputs, result_.input_cost, false);
        result_.input_cost = std::max(result_.input_cost, result_.cost);  // Against a rounding.
      }
    }
    return no_term;
  }

  const Task& task_;
  Result& result_;
  bool is_first_ = result_.graphs == 0;
  Restarts restarts_;
  std::optional<StopReason> ending_;
  std::size_t charged_ = 0;
  std::size_t first_rows_ = 0;
  std::size_t last_rows_ = 0;
  std::size_t last_growth_ = 0;
};

}  // namespace

void run_leg(const Task& task) { Leg(task).run(); }

}  // namespace roe::search
