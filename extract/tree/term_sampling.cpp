#include "extract/tree/term_sampling.h"

#include <numeric>
#include <random>
#include <unordered_map>

namespace roe {
namespace {

class Sampler {
 public:
  Sampler(TermSpace& space, std::uint64_t seed) : space_(space), random_(seed) {}

  TermSpace::Id sample(ExtractionGraph::ClassIndex root, double cost_limit) {
    choices_ = 0;
    return draw(root, cost_limit - space_.trees().cost(root), 0);
  }

 private:
  // A cycle may cost nothing. Beyond either of these, a term is finished with best terms.
  static constexpr unsigned kMostDepth = 256;
  static constexpr std::size_t kMostChoices = 1 << 14;

  // A term that costs at most `slack` more than the best.
  // NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
  TermSpace::Id draw(ExtractionGraph::ClassIndex index, double slack, unsigned depth) {
    if (depth == kMostDepth || ++choices_ > kMostChoices) {
      return space_.best(index);
    }
    const auto [entry, is_new] = nodes_.try_emplace(index);
    std::vector<ExtractionGraph::NodeIndex>& nodes = entry->second;
    if (is_new) {
      nodes = space_.nodes(index);
    }
    const auto excess = [&](ExtractionGraph::NodeIndex node) {
      return space_.least_cost(node) - space_.trees().cost(index);
    };
    const auto end = std::ranges::upper_bound(nodes, std::max(slack, 0.0), {}, excess);
    const auto node = nodes[random_() % static_cast<std::size_t>(end - nodes.begin())];
    slack -= excess(node);

    // The first child to be drawn may take all the slack, so their order is random.
    const std::span<const ExtractionGraph::ClassIndex> classes = space_.graph().children(node);
    std::vector<std::size_t> order(classes.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<TermSpace::Id> children(classes.size());
    double cost = space_.own_cost(node);
    for (std::size_t i = 0; i < order.size(); ++i) {
      std::swap(order[i], order[i + random_() % (order.size() - i)]);
      const TermSpace::Id child = children[order[i]] = draw(classes[order[i]], slack, depth + 1);
      slack -= space_.cost(child) - space_.trees().cost(classes[order[i]]);
      cost = add_costs(cost, space_.cost(child));
    }
    return space_.add(node, children, cost);
  }

  TermSpace& space_;
  std::mt19937_64 random_;  // The standard fixes its output, but not that of a distribution.
  std::unordered_map<ExtractionGraph::ClassIndex, std::vector<ExtractionGraph::NodeIndex>> nodes_;
  std::size_t choices_ = 0;
};

}  // namespace

std::vector<TermSpace::Id> sample_terms(TermSpace& space, ExtractionGraph::ClassIndex root,
                                        std::size_t count, std::uint64_t seed, double cost_limit) {
  std::vector<TermSpace::Id> terms;
  if (space.trees().solve(root) && space.trees().cost(root) <= cost_limit) {
    Sampler sampler(space, seed);
    std::generate_n(std::back_inserter(terms), count,
                    [&] { return sampler.sample(root, cost_limit); });
  }
  return terms;
}

}  // namespace roe
