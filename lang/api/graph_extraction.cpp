// The calls of Graph that choose terms.

#include <fmt/core.h>

#include <algorithm>

#include "extract/live_extraction.h"
#include "extract/live_terms.h"
#include "extract/tree/reach.h"
#include "lang/api/graph_pricing.h"
#include "lang/api/limits.h"
#include "lang/api/term_text.h"
#include "lang/output/regrouping.h"
#include "roe/lang/graph.h"

namespace roe {

using detail::Access;
using detail::Session;

namespace {

// One call's roots and costs. Nothing else can change the graph while this lives.
class Chooser {
 public:
  Chooser(Session& session, const Graph& graph, const Options& options)
      : session_(session),
        stop_(options.stop),
        pricing_(pricing_of(session, graph, options, stop_.get())),
        may_regroup_(session.store().has_sums() && session.may_change()),
        busy_(session.doing(Session::Activity::Busy)),
        limits_({.memory_bytes = unless_unlimited(options.memory_limit), .cancel = stop_.get()}) {
    limits_.accept_size(session.store());
    pricing_.extraction.is_over_limit = [this] {
      try {
        limits_.check_work(session_.store());
        return false;
      } catch (const Stop&) {
        return true;
      }
    };
  }

  Best best(std::span<Value> roots, const Excerpt* excerpt) {
    if (excerpt != nullptr) {
      return by_choices(LiveGraph(session_.store(), roots, excerpt), roots);
    }
    warn_of_costs();
    if (may_regroup_) {
      const Poll poll = [this] { limits_.check_work(session_.store()); };
      start_ = regroup_for_extraction(session_.runner().laws(), roots, pricing_.costs,
                                      pricing_.extraction, poll);
    }
    const bool by_tree = pricing_.extraction.method == ExtractionMethod::Tree;
    if (by_tree && pricing_.costs.total) {
      return by_total(roots);
    }
    const bool has_callback = pricing_.costs.has_callback();
    std::optional<Best> found = by_tree && !has_callback ? kept(roots) : std::nullopt;
    return found ? std::move(*found)
                 : by_choices(reached_part(session_.store(), roots, has_callback), roots);
  }

  template <class List>
  std::vector<Best> several(Value root, const List& list) {
    warn_of_costs();
    LiveTerms space(session_.store(), {&root, 1}, pricing_.costs);
    const Poll poll = [this] {
      try {
        limits_.check_work(session_.store());
      } catch (const Stop& stop) {
        throw Error(fmt::format("not all terms were listed: {}", describe_limit(stop.reason)));
      }
    };
    const WorkMeter::Polling polling(session_.store().meter(), poll);
    const LiveTerms::Ids ids = list(space);
    std::vector<Best> found;
    if (!ids.empty()) {
      const double least = space.space().cost(space.cheapest({&root, 1}).terms.front());
      for (const Term& term : public_terms(space, ids)) {
        const double cost = space.space().cost(ids[found.size()]);
        found.push_back({term, {term}, cost, cost <= least});
      }
    }
    return found;
  }

 private:
  void warn(const std::string& warning) {
    if (!warning.empty()) {
      session_.warn("warning: " + warning);
    }
  }

  void warn_of_costs() {
    if (!pricing_.costs.has_callback()) {
      warn(session_.interpreter().printer().cost_warning());
    }
  }

  // `terms` has those of the node's children, by class.
  Term public_term_over(const LiveGraph& live, LiveGraph::NodeIndex node,
                        std::span<const Term> terms) const {
    std::vector<Term> arguments(live.terms().children(node).size());
    std::ranges::transform(live.terms().children(node), arguments.begin(),
                           [&](LiveGraph::ClassIndex child) { return terms[child]; });
    return session_.handles().term_of(live, node, std::move(arguments));
  }

  std::vector<Term> public_terms(const LiveTerms& terms, const LiveTerms::Ids& ids) const {
    return terms.space().convert<Term>(ids, [&](auto node, std::vector<Term> arguments) {
      return session_.handles().term_of(terms.live(), node, std::move(arguments));
    });
  }

  // Nothing if a cost is too large for whole numbers.
  std::optional<Best> kept(std::span<const Value> roots) {
    struct PublicTerms {
      std::vector<Term> terms;
      std::vector<bool> is_built;
    };
    KeptTerms& store = session_.interpreter().printer().kept();
    try {
      BestTerms& best = store.terms_for(roots);
      const LiveGraph& live = best.live();
      if (!best.other_terms().has_value()) {
        const std::size_t classes = live.terms().class_count();
        best.other_terms() = PublicTerms{std::vector<Term>(classes), std::vector<bool>(classes)};
      }
      auto& built = std::any_cast<PublicTerms&>(best.other_terms());
      TreeExtractor<std::uint64_t>& trees = best.extractor();
      Best found{.term = {}, .terms = {}, .is_optimal = true};
      for (const Value root : roots) {
        const LiveGraph::ClassIndex index = live.find(root);
        if (!trees.solve(index)) {
          throw NoTermError(found.terms.size());
        }
        if (trees.cost(index) == std::numeric_limits<std::uint64_t>::max()) {
          return std::nullopt;
        }
        trees.build_term(
            index, [&](auto part) -> bool { return built.is_built[part]; },
            [&](auto part) {
              built.terms[part] = public_term_over(live, trees.choice(part), built.terms);
              built.is_built[part] = true;
            });
        found.terms.push_back(built.terms[index]);
        found.cost += static_cast<double>(trees.cost(index));
      }
      return found;
    } catch (const std::bad_alloc&) {
      store.forget();  // It may be half done.
      throw;
    }
  }

  Best by_choices(LiveGraph part, std::span<const Value> roots) {
    const LiveExtraction extraction(std::move(part), roots, pricing_.costs, pricing_.extraction,
                                    start_);
    const LiveGraph& live = extraction.live();
    const Extraction& result = extraction.result();
    warn(result.warning);
    std::vector<Term> terms(live.terms().class_count());
    for (const LiveGraph::ClassIndex index : result.order) {
      terms[index] = public_term_over(live, result.choices[index], terms);
    }
    const bool by_tree = pricing_.extraction.method == ExtractionMethod::Tree;
    Best found{{}, {}, by_tree ? result.tree_cost : result.dag_cost, by_tree || result.optimal};
    for (const Value root : roots) {
      found.terms.push_back(terms[live.find(root)]);
    }
    return found;
  }

  Best by_total(std::span<const Value> roots) {
    LiveTerms terms(session_.store(), roots, pricing_.costs);
    const auto [ids, is_optimal] = terms.cheapest(roots);
    Best found{{}, public_terms(terms, ids), 0, is_optimal};
    for (const TermSpace::Id id : ids) {
      found.cost = add_costs(found.cost, terms.space().cost(id));
    }
    return found;
  }

  Session& session_;
  StopFlag stop_;
  TermPrinter::Pricing pricing_;
  bool may_regroup_;
  std::optional<InputRows> start_;
  ScopedValue<Session::Activity> busy_;
  LimitChecker limits_;
};

// The rows that a tree extraction of classes needs, if a device has the graph and can find them.
// `values` then has the roots as the excerpt numbers them.
std::optional<Excerpt> cheapest_on_device(Session& session, std::span<const Term> roots,
                                          const Options& options, std::span<Value> values) {
  const auto is_class = [](const Term& root) { return root.kind() == Term::Kind::Class; };
  if (!session.runner().is_host_behind() || options.extraction != ExtractionMethod::Tree ||
      options.cost || options.total_cost || !session.context().scope.redirections.empty() ||
      !std::ranges::all_of(roots, is_class)) {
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

Value root_of(Session& session, const Term& root) {
  return session.interpreter().printer().redirect(session.require_found(root));
}

template <class List>
std::vector<Best> several_terms(const Graph& graph, const Term& root, const Options& options,
                                const List& list) {
  Session& session = Access::session(graph.rules());
  const Value value = root_of(session, root);
  return passing_failures([&] {
    return Chooser(session, graph, options).several(value, [&](LiveTerms& terms) {
      return list(terms, value);
    });
  });
}

}  // namespace

Best Graph::extract(const Term& root, const Options& options) const {
  return extract(std::vector{root}, options);
}

Best Graph::extract(const std::vector<Term>& roots, const Options& options) const {
  std::exception_ptr why_not;
  std::optional<Best> best = best_if_any(*this, roots, options, why_not);
  if (!best) {
    std::rethrow_exception(why_not);
  }
  return std::move(*best);
}

std::optional<Best> best_if_any(const Graph& graph, std::span<const Term> roots,
                                const Options& options, std::exception_ptr& why_not) {
  Session& session = Access::resident_session(graph.rules());
  std::vector<Value> values(roots.size());
  const std::optional<Excerpt> excerpt = cheapest_on_device(session, roots, options, values);
  if (!excerpt) {
    session.update_host();
    std::ranges::transform(roots, values.begin(),
                           [&](const Term& root) { return root_of(session, root); });
  }
  return passing_failures([&]() -> std::optional<Best> {
    try {
      Best best = Chooser(session, graph, options).best(values, excerpt ? &*excerpt : nullptr);
      best.term = best.terms.empty() ? Term() : best.terms.front();
      return best;
    } catch (const NoTermError& error) {
      why_not = std::make_exception_ptr(Error(fmt::format(
          "{} has no term to extract: each uses a node that is unextractable, subsumed or of "
          "infinite cost, or a multiset that is too long to write out",
          brief(roots[error.root()]))));
      return std::nullopt;
    }
  });
}

std::vector<Best> Graph::extract_top(const Term& root, std::size_t count,
                                     const Options& options) const {
  return several_terms(*this, root, options,
                       [=](LiveTerms& terms, Value value) { return terms.top(value, count); });
}

std::vector<Best> Graph::variants(const Term& root, std::size_t count,
                                  const Options& options) const {
  return several_terms(*this, root, options,
                       [=](LiveTerms& terms, Value value) { return terms.variants(value, count); });
}

std::vector<Best> Graph::sample(const Term& root, std::size_t count, double cost_limit,
                                std::uint64_t seed, const Options& options) const {
  return several_terms(*this, root, options, [=](LiveTerms& terms, Value value) {
    return terms.sample(value, count, seed, cost_limit);
  });
}

}  // namespace roe
