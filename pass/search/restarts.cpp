#include "pass/search/restarts.h"

#include "lang/api/graph_pricing.h"
#include "rewrite/run/rations.h"

namespace roe::search {

namespace {

// Rules alone regroup a shorter sum well enough, and faster.
constexpr double kLongSum = 12;

// In distinct subterms, literals included. A detour seldom finds a cheaper form of so small a term.
constexpr std::size_t kSmallTerm = 18;

// As a share of the row limit. It is the wait of a search with the usual effort, but must not
// depend on the effort.
constexpr double kWorkBeforeADetour = 0.175;

}  // namespace

Restarts::Restarts(const Task& task)
    : task_(task),
      most_work_((task.options.effort - 1) * static_cast<double>(task.options.row_limit) -
                 static_cast<double>(task.account.result().work)),
      descent_(Position{task.start}, !task.workshop.explains()),
      owes_a_detour_(task.workshop.has_sums()) {}

// The longer the gains have gone on, the longer the wait for another. However large the graphs are,
// one of each kind is tried.
bool Restarts::has_stalled(double work) const {
  return static_cast<double>(work_ - work_at_last_gain_) >=
             work + static_cast<double>(work_at_last_gain_) / 2 &&
         fruitless_graphs_ >= Descent::kGraphsForOneThatGrows;
}

bool Restarts::can_go_on() const {
  return static_cast<double>(work_) < most_work_ &&
         (owes_a_detour_ || detour_ || !has_stalled(most_work_ / 40));
}

std::optional<StopReason> Restarts::run(std::size_t patience, std::size_t waiting_rows) {
  std::optional<StopReason> ending;
  while (!ending && can_go_on() && work_ - work_at_last_gain_ < patience) {
    ending = run_once(waiting_rows);
  }
  return ending;
}

Graph& Restarts::fresh_graph(bool modulo_laws) {
  GraphPool& pool = task_.workshop.graphs(modulo_laws);
  std::optional<Graph>& graph = graphs_[modulo_laws ? 1 : 0];
  if (!graph) {
    return graph.emplace(pool.take());
  }
  pool.renew(*graph);
  return *graph;
}

void Restarts::finish() {
  for (const bool modulo_laws : {false, true}) {
    if (std::optional<Graph>& graph = graphs_[modulo_laws ? 1 : 0]) {
      task_.workshop.graphs(modulo_laws).give_back(std::move(*graph));
    }
  }
}

std::optional<StopReason> Restarts::run_once(std::size_t waiting_rows) {
  if (!can_go_on()) {
    return std::nullopt;
  }
  const bool may_expand = !task_.workshop.roles().empty();
  if (work_ == 0 && task_.workshop.longest_sum(terms_of(task_.start)) >= kLongSum) {
    detour_.emplace(descent_.current(), may_expand, !task_.goal.empty());
  } else if (owes_a_detour_ && !detour_ &&
             has_stalled(kWorkBeforeADetour * static_cast<double>(task_.options.row_limit))) {
    detour_.emplace(best_.found.empty() ? descent_.current() : best_, may_expand,
                    !task_.goal.empty());
  }
  Graph& graph = fresh_graph(detour_.has_value());
  const Position& seeds = detour_ ? detour_->current() : descent_.current();
  const std::vector<Term> classes = plant(graph, seeds);
  const std::size_t nodes = session_of(graph).store().nodes();
  const Growth growth = detour_ ? detour_->growth(nodes) : descent_.growth(nodes);
  Options options = task_.options_for(classes, waiting_rows);
  // This stops the rules that get no rations.
  options.row_limit = std::min<std::size_t>(options.row_limit, graph.rows() + 16 * growth.room);
  // Rations do the job of a back-off. Any other scheduler may forbid matches, and is obeyed.
  if (detail::Access::back_off(options.scheduler)) {
    options.scheduler = {};
  }
  bool hook_has_stopped = false;
  if (options.on_iteration) {
    options.on_iteration = [&](Graph& now, const Progress& progress) {
      hook_has_stopped = !task_.options.on_iteration(now, progress);
      return !hook_has_stopped;
    };
  }
  const RunResult run = grow(graph, options, growth);
  work_ += task_.account.work_of(run);
  task_.account.result().work += task_.account.work_of(run);
  task_.note_run(graph, run, seeds.found, options);

  Position next = harvest(graph, classes, seeds, growth);
  note_graph(std::move(next), growth, run.stop_reason == StopReason::Saturated);
  const bool has_met_limit =
      is_cut_short(run.stop_reason) && run.stop_reason != StopReason::RowLimit;
  return hook_has_stopped || run.reached_goal || has_met_limit ? std::optional(run.stop_reason)
                                                               : std::nullopt;
}

void Restarts::note_graph(Position next, const Growth& growth, bool has_saturated) {
  ++fruitless_graphs_;
  if (!growth.expands && next.merit.beats(best_.merit)) {
    best_ = {next.found, next.merit};
    fruitless_graphs_ = 0;
    work_at_last_gain_ = work_;
    owes_a_detour_ = task_.workshop.has_sums() &&
                     (!task_.goal.empty() || subterms(terms_of(next.found)).size() > kSmallTerm);
    detour_has_gained_ = detour_.has_value();
  }
  if (!detour_) {
    if (descent_.advance(std::move(next), has_saturated)) {
      best_.merit = {};
      work_at_last_gain_ = work_;
    }
    return;
  }
  detour_->advance(std::move(next), has_saturated);
  if (detour_->is_over()) {
    detour_.reset();
    owes_a_detour_ = false;
    if (std::exchange(detour_has_gained_, false)) {
      descent_.advance(best_, false);
    }
  }
}

// Returns the classes of the seeds' terms, and then those of their parts. An explanation could not
// say why a part or a variant equals its seed, so rules that explain have neither.
std::vector<Term> Restarts::plant(Graph& graph, const Position& seeds) const {
  const std::size_t count = seeds.found.size() + seeds.parts.size();
  std::vector<Term> terms = terms_of(seeds.found);
  std::vector<std::size_t> equals;  // For each term past `count`, the place of one that it equals.
  for (const auto& part : seeds.parts) {
    terms.push_back(part.second);
  }
  const auto add_equal = [&](std::size_t place, const Term& term) {
    equals.push_back(place);
    terms.push_back(term);
  };
  for (std::size_t i = 0; i < seeds.parts.size(); ++i) {
    add_equal(seeds.found.size() + i, seeds.parts[i].first);
  }
  for (std::size_t i = 0; i < variants_.size(); ++i) {
    add_equal(i, variants_[i]);
  }
  // A hook may look for the terms that the caller gave.
  for (std::size_t i = 0; task_.options.on_iteration && i < task_.names.size(); ++i) {
    add_equal(i, task_.names[i]);
  }
  std::vector<Term> classes = graph.add(terms);
  for (std::size_t i = 0; i < equals.size(); ++i) {
    const Term& other = classes[count + i];
    if (other.kind() == Term::Kind::Class && other != classes[equals[i]]) {
      // An explanation shows the terms that a union was given.
      const std::vector<Term>& sides = task_.workshop.explains() ? terms : classes;
      graph.unite(sides[equals[i]], sides[count + i], "found equal in an earlier graph");
    }
  }
  classes.resize(count);
  return classes;
}

RunResult Restarts::grow(Graph& graph, const Options& options, const Growth& growth) const {
  detail::Session& session = session_of(graph);
  std::size_t nodes = session.store().nodes();
  std::size_t steps = 0;
  std::size_t closing_steps = 0;
  Rations rations{.seed = seed_, .matches_of = [&](RuleId rule) {
                    return growth.ration(task_.workshop.kind_of(rule), session.store().nodes(),
                                         closing_steps != 0);
                  }};
  const auto goes_on = [&](const Progress& /*progress*/) {
    const std::size_t before = std::exchange(nodes, session.store().nodes());
    steps += nodes > before ? 1 : 0;
    const bool is_full = closing_steps != 0 || nodes >= growth.room || steps >= growth.steps;
    return !is_full || ++closing_steps <= growth.closing_steps;
  };
  session.pace() = {task_.account.seconds_kept_for_a_row(), &rations, goes_on};
  const RunResult run = graph.run(options);
  session.pace() = {};
  return run;
}

// A term that the graph cannot give stays as it was.
Position Restarts::harvest(Graph& graph, std::span<const Term> classes, const Position& seeds,
                           const Growth& growth) {
  const Options& options = task_.options;
  Position next = seeds;
  if (session_of(graph).store().has_unfinished_costs() && !options.cost && !options.total_cost) {
    return next;
  }
  std::vector<std::optional<PricedTerm>> chosen = task_.account.extracting(graph.rows(), [&] {
    return wander(graph, classes, options, ++seed_,
                  growth.expands ? task_.workshop.roles() : std::span<const Role>());
  });
  const bool is_by_sums = options.extraction == ExtractionMethod::Tree && !options.total_cost;
  double cost = is_by_sums || growth.expands ? 0 : choose_as_asked(graph, classes, chosen);
  double others = 0;
  double weight = 0;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const std::optional<PricedTerm>& priced = chosen[i];
    if (!priced) {
      cost += i < task_.roots ? kLeftOut : 0;
    } else if (i >= seeds.found.size()) {
      next.parts[i - seeds.found.size()].second = priced->term;
    } else {
      next.found[i] = seeds.found[i].then(graph, priced->term);
      (i < task_.roots ? cost : others) += priced->cost;
      weight += priced->weight;
    }
  }
  const bool has_others = seeds.found.size() > task_.roots;
  next.merit = {growth.expands ? weight : cost + others,
                has_others ? subterms(terms_of(next.found)).size() : 0};

  // A new term may be one that a rule has yet to subsume. It counts once it has lasted as a seed.
  const bool is_in_doubt = task_.workshop.can_retract();
  const auto roots = std::span((is_in_doubt ? seeds : next).found).first(task_.roots);
  cost = is_in_doubt || (growth.expands && !is_by_sums)
             ? cost_if_extracted(graph, terms_of(roots), options)
             : cost;
  if (cost != kLeftOut) {
    task_.account.consider(graph, roots, cost, is_by_sums && !is_in_doubt && !growth.expands);
  }
  return next;
}

// For a DAG cost or a `total_cost`, which `wander` does not follow. The roots get the terms of the
// extractor that was asked for, and their cost is returned. What they had is kept as a variant.
double Restarts::choose_as_asked(Graph& graph, std::span<const Term> classes,
                                 std::span<std::optional<PricedTerm>> chosen) {
  Options options = task_.options;
  options.extraction = std::min(options.extraction, ExtractionMethod::Greedy);
  options.extraction_time_limit = task_.account.time_for_extraction();
  std::exception_ptr why_not;
  const std::optional<Best> best = task_.account.extracting(graph.rows(), [&] {
    return best_if_any(graph, classes.first(task_.roots), options, why_not);
  });
  variants_.clear();
  for (std::size_t i = 0; best && i < task_.roots; ++i) {
    const PricedTerm asked = {best->terms[i], 0};
    const PricedTerm variant = std::exchange(chosen[i], asked).value_or(asked);
    if (!task_.workshop.explains()) {
      variants_.push_back(variant.term);
    }
  }
  return best ? best->cost : kLeftOut;
}

}  // namespace roe::search
