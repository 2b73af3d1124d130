#include "extract/best_terms.h"

#include <algorithm>

namespace roe {

BestTerms::BestTerms(const EGraph& graph, std::span<const Value> roots, const Excerpt* excerpt)
    : graph_(graph),
      version_(graph.version()),
      live_(graph, roots, excerpt),
      costs_(live_.declared_costs()),
      extractor_(live_.terms(), costs_),
      built_(Buffer<TermDag::Id>::zeroed(live_.terms().class_count())) {}

bool BestTerms::serves(std::span<const Value> roots) const {
  return version_ == graph_.version() && live_.is_whole() &&
         std::ranges::none_of(
             roots, [this](Value root) { return live_.find(root) == ExtractionGraph::kNone; });
}

std::optional<BestTerms::Term> BestTerms::best(Value root) {
  const ClassIndex index = live_.find(root);
  if (!extractor_.solve(index)) {
    return std::nullopt;
  }
  if (built_[index] == 0) {
    build_children(extractor_.choice(index));
    built_[index] = add_term(extractor_.choice(index)) + 1;
  }
  return Term{built_[index] - 1, extractor_.cost(index)};
}

std::uint32_t BestTerms::rank(Value value) {
  extractor_.solve(live_.find(value));
  return extractor_.rank(live_.find(value));
}

std::vector<TermDag::Id> BestTerms::variants(Value root, std::size_t most) {
  std::vector<NodeIndex> nodes;
  for (const NodeIndex node : nodes_of(live_.find(root))) {
    if (std::ranges::all_of(live_.terms().children(node),
                            [this](ClassIndex child) { return extractor_.solve(child); })) {
      nodes.push_back(node);
    }
  }
  std::ranges::sort(nodes, [this](NodeIndex a, NodeIndex b) { return extractor_.is_better(a, b); });
  std::vector<TermDag::Id> terms;
  for (const NodeIndex node : std::span(nodes).first(std::min(most, nodes.size()))) {
    build_children(node);
    terms.push_back(add_term(node));
  }
  return terms;
}

std::span<const ExtractionGraph::NodeIndex> BestTerms::nodes_of(ClassIndex index) {
  if (!nodes_by_class_) {
    nodes_by_class_ = live_.terms().nodes_by_class();
  }
  return (*nodes_by_class_)[index];
}

void BestTerms::build_children(NodeIndex root) {
  const std::span<const ClassIndex> first = live_.terms().children(root);
  std::vector<ClassIndex> pending(first.begin(), first.end());
  while (!pending.empty()) {
    const ClassIndex index = pending.back();
    const std::size_t before = pending.size();
    if (built_[index] == 0) {
      std::ranges::copy_if(live_.terms().children(extractor_.choice(index)),
                           std::back_inserter(pending),
                           [this](ClassIndex child) { return built_[child] == 0; });
    }
    if (pending.size() == before) {
      pending.pop_back();
      built_[index] = built_[index] != 0 ? built_[index] : add_term(extractor_.choice(index)) + 1;
    }
  }
}

TermDag::Id BestTerms::add_term(NodeIndex node) {
  children_.clear();
  for (const ClassIndex child : live_.terms().children(node)) {
    children_.push_back(built_[child] - 1);
  }
  return live_.add_term(node, children_, *dag_);
}

}  // namespace roe
