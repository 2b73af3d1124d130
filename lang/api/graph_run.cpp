// The calls of Graph that take Options.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "extract/live_extraction.h"
#include "extract/negative_costs.h"
#include "lang/api/schedulers.h"
#include "lang/api/session.h"
#include "lang/api/term_text.h"
#include "lang/syntax/text_file.h"
#include "roe/lang/graph.h"

namespace roe {

using detail::Access;
using detail::Session;

namespace {

// A stop token as the flag that the engine polls.
class StopFlag {
 public:
  explicit StopFlag(const std::stop_token& token) : callback_(token, Raise{&raised_}) {}

  const std::atomic<bool>* get() const { return &raised_; }

 private:
  struct Raise {
    std::atomic<bool>* flag;

    void operator()() const { flag->store(true); }
  };

  std::atomic<bool> raised_ = false;
  std::stop_callback<Raise> callback_;
};

// While this lives, the session has the options' limits, and its iterations are added up.
class Limited {
 public:
  Limited(Session& session, const Options& options, Session::Listeners listeners)
      : session_(session), stop_(options.stop) {
    session.require(Session::Activity::Idle);
    const auto unless_unlimited = [](std::size_t limit) {
      return limit == kUnlimited ? std::nullopt : std::optional(limit);
    };
    session.runner().workers().set_threads(options.threads);
    session.runner().set_limits({.rows = unless_unlimited(options.row_limit),
                                 .seconds = options.time_limit == Seconds::max()
                                                ? std::nullopt
                                                : std::optional(options.time_limit.count()),
                                 .memory_bytes = unless_unlimited(options.memory_limit),
                                 .cancel = stop_.get()});
    session.listeners() = listeners;
  }
  Limited(const Limited&) = delete;
  Limited& operator=(const Limited&) = delete;
  ~Limited() {
    session_.runner().set_limits({});
    session_.listeners() = {};
    session_.note_run();
  }

 private:
  Session& session_;
  StopFlag stop_;
};

// Takes a public term for each chosen node, arguments first.
std::vector<Term> chosen_terms(const Handles& handles, const LiveExtraction& extraction,
                               std::span<const Value> roots) {
  const LiveGraph& live = extraction.live();
  std::vector<Term> terms(live.terms().class_count());
  for (const ExtractionGraph::ClassIndex index : extraction.result().order) {
    const ExtractionGraph::NodeIndex node = extraction.result().choices[index];
    std::vector<Term> arguments(live.terms().children(node).size());
    std::ranges::transform(live.terms().children(node), arguments.begin(),
                           [&](ExtractionGraph::ClassIndex child) { return terms[child]; });
    if (live.is_row(node)) {
      terms[index] = Access::call(handles.op(live.row_of(node).table), std::move(arguments));
    } else {
      terms[index] = arguments.empty()
                         ? handles.term_of(live.value_of(node))
                         : handles.container_term(live.value_of(node), std::move(arguments));
    }
  }
  std::vector<Term> found(roots.size());
  std::ranges::transform(roots, found.begin(), [&](Value root) { return terms[live.find(root)]; });
  return found;
}

// The rows that a tree extraction of classes needs, if a device has the graph and can find them.
// `values` then has the roots as the excerpt numbers them.
std::optional<Excerpt> cheapest_on_device(Session& session, std::span<const Term> roots,
                                          const Options& options, std::span<Value> values) {
  const auto is_class = [](const Term& root) { return root.kind() == Term::Kind::Class; };
  if (!session.runner().is_host_behind() || options.extraction != ExtractionMethod::Tree ||
      options.cost || !std::ranges::all_of(roots, is_class)) {
    return std::nullopt;
  }
  std::vector<Word> ids(roots.size());
  for (std::size_t i = 0; i < roots.size(); ++i) {
    values[i] = session.handles().value_of(roots[i]);
    ids[i] = values[i].word;
  }
  std::optional<Excerpt> excerpt =
      passing_failures([&] { return session.runner().cheapest_rows(ids); });
  for (std::size_t i = 0; excerpt && i < roots.size(); ++i) {
    values[i].word = excerpt->roots[i];
  }
  return excerpt;
}

}  // namespace

RunResult Graph::run(const Options& options) {
  const Clock::time_point start = Clock::now();
  Session& session = Access::resident_session(rules_);
  RunResult result;
  const Limited limited(session, options, {.progress = &result});
  const Session::Doing busy(session, Session::Activity::Busy);
  const auto note_progress = [&] {
    result.rows = session.runner().state().size().rows;
    result.timings.total = Clock::now() - start;
  };
  bool is_settled = false;
  const auto wants_more = [&](bool goes_on) {
    bool hook_agrees = true;
    if (options.on_iteration && result.iterations != 0) {
      session.runner().update_host();
      note_progress();
      const std::uint64_t version = session.store().version();
      const Session::Doing hook(session, Session::Activity::Hook);
      hook_agrees = options.on_iteration(*this, result);
      goes_on = goes_on || session.store().version() != version;
    }
    is_settled = !goes_on;
    const bool more = goes_on && hook_agrees && result.iterations < options.iteration_limit;
    result.iterations += more ? 1 : 0;
    return more;
  };
  result.stop_reason = passing_failures([&] {
    const Schedule& schedule = session.schedule(options.schedule);
    const auto scheduler = make_rule_scheduler(options.scheduler, session.context().engine, result);
    session.analyses().settle(session);
    const StopReason reason =
        session.runner().run_passes(schedule, scheduler.get(), std::ref(wants_more));
    const bool has_more = !is_settled || (scheduler && scheduler->has_backlog());
    return has_more && !is_cut_short(reason) ? StopReason::Finished : reason;
  });
  note_progress();
  return result;
}

std::string Graph::execute(std::string_view commands, const Options& options) {
  Session& session = Access::resident_session(rules_);
  std::string printed;
  const Limited limited(session, options, {.printed = &printed});
  session.declare([&](Interpreter& interpreter) {
    interpreter.run(decode_source("<commands>", std::string(commands)));
  });
  return printed;
}

Best Graph::extract(const Term& root, const Options& options) const {
  return extract(std::vector{root}, options);
}

Best Graph::extract(const std::vector<Term>& roots, const Options& options) const {
  Session& session = Access::resident_session(rules_);
  std::vector<Value> values(roots.size());
  const std::optional<Excerpt> excerpt = cheapest_on_device(session, roots, options, values);
  if (!excerpt) {
    session.update_host();
    std::ranges::transform(roots, values.begin(),
                           [&](const Term& root) { return session.require_found(root); });
  }
  CostModel costs;
  if (options.cost) {
    costs.base_value = 0;
    costs.by_row = [&](LiveGraph::Row row, double /*declared*/) {
      const Term node = session.handles().node_of(row.table, row.row);
      return call_embedder([&] { return options.cost(*this, node); });
    };
  }
  const StopFlag stop(options.stop);
  const Session::Doing busy(session, Session::Activity::Busy);
  return passing_failures([&] {
    try {
      const LiveExtraction extraction(session.store(), values, costs,
                                      {.method = options.extraction,
                                       .time_limit = options.extraction_time_limit.count(),
                                       .cancel = stop.get()},
                                      excerpt ? &*excerpt : nullptr);
      Best best{{}, chosen_terms(session.handles(), extraction, values)};
      best.term = best.terms.empty() ? Term() : best.terms.front();
      const Extraction& found = extraction.result();
      const bool by_tree = options.extraction == ExtractionMethod::Tree;
      best.cost = by_tree ? found.tree_cost : found.dag_cost;
      best.is_optimal = by_tree || found.optimal;
      const bool uses_set_costs = !options.cost && !excerpt;
      for (const std::string& warning :
           {found.warning, uses_set_costs ? negative_cost_warning(session.store()) : ""}) {
        if (!warning.empty()) {
          session.warn("warning: " + warning);
        }
      }
      return best;
    } catch (const NoTermError& error) {
      throw Error(fmt::format(
          "{} has no term to extract: each uses a node that is unextractable, subsumed or of "
          "infinite cost, or a multiset that is too long to write out",
          brief(roots[error.root()])));
    }
  });
}

}  // namespace roe
