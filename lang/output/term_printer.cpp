#include "lang/output/term_printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "egraph/values/value_text.h"
#include "extract/dag_variants.h"
#include "extract/live_extraction.h"
#include "extract/live_terms.h"
#include "extract/tree/reach.h"
#include "lang/output/regrouping.h"

namespace roe {
namespace {

std::uint64_t whole_cost(double cost) {
  return cost < 0x1p64 ? static_cast<std::uint64_t>(cost) : ~std::uint64_t{0};
}

std::vector<RootedTerm> written(const LiveTerms& terms, const LiveTerms::Ids& ids) {
  const auto dag = std::make_shared<TermDag>();
  std::vector<RootedTerm> list;
  for (const TermDag::Id term : terms.write(ids, *dag)) {
    list.push_back({dag, term});
  }
  return list;
}

}  // namespace

void TermPrinter::check_costs() {
  if (const std::string& warning = cost_warning(); warning != last_warning_) {
    last_warning_ = warning;
    if (!warning.empty()) {
      warn_(warning);
    }
  }
}

void TermPrinter::fail_without_term(Value value) const {
  throw Error(fmt::format(
      "cannot extract this value of sort {}: each of its terms is endless, or uses a row that is "
      "unextractable, subsumed or deleted, or a multiset that is too long to print",
      graph_.values().sort(value.sort).name));
}

bool TermPrinter::is_base(Value value) const {
  const SortInfo& sort = graph_.values().sort(value.sort);
  return !sort.is_class() && !sort.is_container();
}

printed::TermText TermPrinter::text(std::shared_ptr<const TermDag> dag, TermDag::Id term) const {
  return {std::move(dag), term, uses_lets_};
}

Value TermPrinter::redirect(Value value) const {
  const auto name = scope_.redirections.find(value.sort);
  const auto* id =
      name == scope_.redirections.end() ? nullptr : scope_.names.find<TableId>(name->second);
  if (id == nullptr) {
    return value;
  }
  const std::vector<SortId>& columns = graph_.schema(*id).columns;
  const Table& table = graph_.table(*id);
  const bool fits = columns.size() > 1 && columns[0] == value.sort && columns[1] == value.sort;
  for (RowId row = 0; fits && row < table.size(); ++row) {
    if (!table.is_dead(row) && table.value(row, 0) == value.word) {
      return {value.sort, table.value(row, 1)};
    }
  }
  return value;
}

printed::BestTerm TermPrinter::best_tree(Value value) {
  BestTerms& terms = kept_.terms_for({&value, 1});
  const std::optional<BestTerms::Term> term = terms.best(value);
  if (!term) {
    fail_without_term(value);
  }
  return printed::BestTerm{term->cost, text(terms.shared_dag(), term->id)};
}

// An earlier call may have displaced the value.
std::optional<InputRows> TermPrinter::regroup(Value& value, const CostModel& costs,
                                              const ExtractionOptions& options) {
  value = redirect({value.sort, graph_.canonical(value.sort, value.word)});
  const Poll poll = [this] {
    try {
      poll_();
    } catch (const Stop& stop) {
      limit_ = stop.reason;
      throw;
    }
  };
  return graph_.has_sums() ? regroup_for_extraction(laws_, {&value, 1}, costs, options, poll)
                           : std::nullopt;
}

printed::BestTerm TermPrinter::best_dag(Value value, const ExtractionOptions& options,
                                        const std::optional<InputRows>& start) const try {
  const LiveExtraction extraction(reached_part(graph_, {&value, 1}, pricing_.costs.has_callback()),
                                  {&value, 1}, pricing_.costs, options, start);
  const Extraction& result = extraction.result();
  if (!result.warning.empty()) {
    warn_(result.warning);
  }
  LiveExtraction::Terms terms = extraction.terms();
  return printed::BestTerm{whole_cost(result.dag_cost),
                           text(std::make_shared<TermDag>(std::move(terms.dag)), terms.roots[0]),
                           whole_cost(result.lower_bound)};
} catch (const NoTermError&) {
  fail_without_term(value);
}

printed::BestTerm TermPrinter::best(Value value, const CostModel& costs) try {
  check_costs();
  regroup(value, costs, {ExtractionMethod::Tree});
  const WorkMeter::Polling polling(graph_.meter(), poll_);
  LiveTerms terms(graph_, {&value, 1}, costs);
  const auto [ids, is_optimal] = terms.cheapest({&value, 1});
  if (!is_optimal) {
    warn_("this term may not be the cheapest: the cost is not monotone, or falls without end");
  }
  const auto [dag, term] = written(terms, ids).front();
  return {whole_cost(terms.space().cost(ids.front())), text(dag, term)};
} catch (const NoTermError&) {
  fail_without_term(value);
}

ExtractionOptions TermPrinter::options_for(Extractor extractor) {
  ExtractionOptions options = pricing_.extraction;
  options.is_over_limit = [this] {
    try {
      poll_();
    } catch (const Stop& stop) {
      limit_ = stop.reason;
    }
    return limit_.has_value();
  };
  if (extractor == Extractor::GreedyDag && options.method == ExtractionMethod::Tree) {
    options.method = ExtractionMethod::Greedy;
  }
  return options;
}

printed::BestTerm TermPrinter::best(Value value, Extractor extractor) {
  const ExtractionOptions options = options_for(extractor);
  const bool as_tree = options.method == ExtractionMethod::Tree;
  if (is_base(value)) {
    return {1, printed::TermText(base_value_text(graph_.values(), value.sort, value.word)),
            as_tree ? std::nullopt : std::optional<std::uint64_t>(1)};
  }
  if (as_tree && pricing_.costs.has_callback()) {
    return best(value, pricing_.costs);
  }
  check_costs();
  const std::optional<InputRows> start = regroup(value, pricing_.costs, options);
  return as_tree ? best_tree(value) : best_dag(value, options, start);
}

bool TermPrinter::takes_excerpts(SortId sort) const {
  return pricing_.extraction.method == ExtractionMethod::Tree && !pricing_.costs.has_callback() &&
         graph_.values().sort(sort).is_class() && !scope_.redirections.contains(sort);
}

printed::BestTerm TermPrinter::best(SortId sort, const Excerpt& excerpt) const {
  const Value root{sort, excerpt.roots.front()};
  BestTerms terms(LiveGraph(graph_, {&root, 1}, &excerpt));
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): an excerpt's roots have terms.
  const BestTerms::Term term = terms.best(root).value();
  return {term.cost, text(terms.shared_dag(), term.id)};
}

std::vector<std::vector<RootedTerm>> TermPrinter::variant_terms(std::span<const Value> values,
                                                                std::size_t most,
                                                                Extractor extractor) {
  check_costs();
  const WorkMeter::Polling polling(graph_.meter(), poll_);
  std::vector<Value> roots(values.size());
  std::ranges::transform(values, roots.begin(), [this](Value value) { return redirect(value); });
  std::vector<std::vector<RootedTerm>> lists;
  if (extractor == Extractor::GreedyDag) {
    for (auto& variants :
         dag_variants(graph_, roots, most, pricing_.costs, options_for(extractor))) {
      lists.emplace_back();
      for (LiveExtraction::Terms& term : variants) {
        lists.back().push_back({std::make_shared<TermDag>(std::move(term.dag)), term.roots[0]});
      }
    }
    return lists;
  }
  if (pricing_.costs.has_callback()) {
    LiveTerms terms(graph_, roots, pricing_.costs);
    for (const Value root : roots) {
      lists.push_back(written(terms, terms.variants(root, is_base(root) ? 1 : most)));
    }
    return lists;
  }
  BestTerms& terms = kept_.terms_for(roots);
  for (const Value root : roots) {
    lists.emplace_back();
    for (const TermDag::Id term : terms.variants(root, is_base(root) ? 1 : most)) {
      lists.back().push_back({terms.shared_dag(), term});
    }
  }
  return lists;
}

std::vector<std::vector<printed::TermText>> TermPrinter::variants(std::span<const Value> values,
                                                                  std::size_t most,
                                                                  Extractor extractor) {
  std::uint64_t bytes = 0;
  std::vector<std::vector<printed::TermText>> lists;
  for (const std::vector<RootedTerm>& list : variant_terms(values, most, extractor)) {
    lists.push_back(texts(list, bytes));
  }
  return lists;
}

std::vector<printed::TermText> TermPrinter::top(Value value, std::size_t most) {
  check_costs();
  value = redirect(value);
  const WorkMeter::Polling polling(graph_.meter(), poll_);
  LiveTerms terms(graph_, {&value, 1}, pricing_.costs);
  std::uint64_t bytes = 0;
  return texts(written(terms, terms.top(value, most)), bytes);
}

std::vector<printed::TermText> TermPrinter::texts(std::span<const RootedTerm> terms,
                                                  std::uint64_t& bytes) const {
  std::vector<printed::TermText> list;
  for (const auto& [dag, term] : terms) {
    bytes += list.emplace_back(text(dag, term)).size();
    graph_.meter().charge(uses_lets_ ? list.back().size() : 1);
    if (bytes > TermDag::kMaxTextBytes) {
      throw Error(fmt::format(
          "together these variants are longer than the limit of {} MiB; ask for fewer{}",
          TermDag::kMaxTextBytes >> 20, uses_lets_ ? "" : ", or use --print-lets"));
    }
  }
  return list;
}

void TermPrinter::sort_by_term(std::vector<Value>& values) {
  BestTerms& terms = kept_.terms_for(values);
  std::ranges::sort(values, {}, [&](Value value) { return terms.rank(value); });
}

printed::Rows TermPrinter::rows(TableId id, std::size_t most, bool as_csv) {
  const Table& table = graph_.table(id);
  const Schema& schema = graph_.schema(id);
  const std::size_t width = table.width();
  std::vector<Value> cells;
  for (RowId row = 0; row < table.size(); ++row) {
    for (std::uint32_t column = 0; column < width && !table.is_dead(row); ++column) {
      cells.push_back({schema.columns[column], table.value(row, column)});
    }
  }
  BestTerms& terms = kept_.terms_for(cells);
  std::vector<std::uint32_t> ranks(cells.size());
  std::ranges::transform(cells, ranks.begin(), [&](Value cell) { return terms.rank(cell); });
  std::vector<std::size_t> order(table.live());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    return std::ranges::lexicographical_compare(std::span(ranks).subspan(a * width, width),
                                                std::span(ranks).subspan(b * width, width));
  });
  order.resize(std::min(order.size(), most));

  printed::Rows printed{schema.name, {}, as_csv};
  const WorkMeter::Polling polling(graph_.meter(), poll_);
  std::size_t bytes = 0;
  for (const std::size_t row : order) {
    std::vector<printed::TermText> texts;
    for (const Value cell : std::span(cells).subspan(row * width, width)) {
      const std::optional<BestTerms::Term> term = terms.best(cell);
      texts.push_back(term ? printed::TermText(terms.shared_dag(), term->id)
                           : printed::TermText("Unextractable"));
      bytes += texts.back().size();
      graph_.meter().charge(texts.back().size());
    }
    if (bytes > TermDag::kMaxTextBytes) {
      throw Error(fmt::format("these rows are longer than the limit of {} MiB; print fewer",
                              TermDag::kMaxTextBytes >> 20));
    }
    printed::TermText value = std::move(texts.back());
    texts.pop_back();
    printed.rows.push_back({std::move(texts), schema.result() == kUnitSort
                                                  ? std::nullopt
                                                  : std::optional(std::move(value))});
  }
  return printed;
}

}  // namespace roe
