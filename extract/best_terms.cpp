#include "extract/best_terms.h"

namespace roe {

BestTerms::BestTerms(LiveGraph live)
    : live_(std::move(live)),
      costs_(live_.declared_costs()),
      extractor_(live_.terms(), costs_),
      built_(Buffer<TermDag::Id>::zeroed(live_.terms().class_count())) {}

void BestTerms::refill(std::span<const Value> roots) {
  live_.refill(roots);
  costs_ = live_.declared_costs();
  extractor_.restart(costs_);
  if (dag_->size() != 0 || dag_.use_count() != 1) {
    dag_ = std::make_shared<TermDag>();
  }
  built_.clear();
  built_.resize(live_.terms().class_count(), 0);
  nodes_by_class_.reset();
  other_terms_.reset();
}

std::optional<BestTerms::Term> BestTerms::best(Value root) {
  const ClassIndex index = live_.find(root);
  if (!extractor_.solve(index)) {
    return std::nullopt;
  }
  return Term{build(index), extractor_.cost(index)};
}

std::uint32_t BestTerms::rank(Value value) {
  extractor_.solve(live_.find(value));
  return extractor_.rank(live_.find(value));
}

std::vector<TermDag::Id> BestTerms::variants(Value root, std::size_t most) {
  if (!nodes_by_class_) {
    nodes_by_class_ = live_.terms().nodes_by_class();
  }
  std::vector<TermDag::Id> terms;
  for (const NodeIndex node : extractor_.best_first((*nodes_by_class_)[live_.find(root)], most)) {
    for (const ClassIndex child : live_.terms().children(node)) {
      build(child);
    }
    terms.push_back(add_term(node));
  }
  return terms;
}

TermDag::Id BestTerms::build(ClassIndex root) {
  extractor_.build_term(
      root, [this](ClassIndex index) { return built_[index] != 0; },
      [this](ClassIndex index) { built_[index] = add_term(extractor_.choice(index)) + 1; });
  return built_[root] - 1;
}

TermDag::Id BestTerms::add_term(NodeIndex node) {
  children_.clear();
  for (const ClassIndex child : live_.terms().children(node)) {
    children_.push_back(built_[child] - 1);
  }
  return live_.add_term(node, children_, *dag_);
}

}  // namespace roe
