#include "extract/tree/tree_extractor.h"

#include <algorithm>

namespace roe {
template <class Cost>
TreeExtractor<Cost>::TreeExtractor(const ExtractionGraph& graph, std::span<const Cost> node_costs)
    : graph_(graph),
      node_costs_(node_costs),
      classes_(graph.class_count(), Best{}),
      parents_(graph.class_count(), [&](const auto& add) {
        for (NodeIndex node = 0; node < graph.node_count(); ++node) {
          for (const ClassIndex child : graph.children(node)) {
            add(child, node);
          }
        }
      }) {
  unsettled_children_.resize(graph.node_count());
  for (NodeIndex node = 0; node < graph.node_count(); ++node) {
    unsettled_children_[node] = to_u32(graph.children(node).size());
    if (unsettled_children_[node] == 0) {
      offer(node);
    }
  }
}

template <class Cost>
bool TreeExtractor<Cost>::solve(ClassIndex root) {
  while (rank(root) == ExtractionGraph::kNone && !offers_.empty()) {
    settle_level();
  }
  return rank(root) != ExtractionGraph::kNone;
}

template <class Cost>
void TreeExtractor<Cost>::settle_level() {
  const Level level = offers_.top().level();
  level_.clear();
  for (; !offers_.empty() && offers_.top().level() == level; offers_.pop()) {
    if (rank(offers_.top().index) == ExtractionGraph::kNone) {
      level_.push_back(offers_.top().index);
    }
  }
  rank_level();
  // In two loops, so that the memory can fetch many nodes at once.
  ready_.clear();
  for (const ClassIndex index : level_) {
    for (const NodeIndex parent : parents_[index]) {
      if (--unsettled_children_[parent] == 0) {
        ready_.push_back(parent);
      }
    }
  }
  constexpr std::size_t kAhead = 8;
  for (std::size_t at = 0; at < ready_.size(); ++at) {
    if (at + 2 * kAhead < ready_.size()) {
      graph_.prefetch(ready_[at + 2 * kAhead]);
      __builtin_prefetch(&node_costs_[ready_[at + 2 * kAhead]]);
      __builtin_prefetch(graph_.children(ready_[at + kAhead]).data());
      __builtin_prefetch(&classes_[graph_.owner(ready_[at + kAhead])]);
    }
    offer(ready_[at]);
  }
}

// A level can hold most of the graph, so what decides nearly every tie is looked up only once.
template <class Cost>
void TreeExtractor<Cost>::rank_level() {
  keys_.resize(level_.size());
  std::ranges::transform(level_, keys_.begin(), [this](ClassIndex index) {
    const std::span<const ClassIndex> children = graph_.children(choice(index));
    const auto rank_at = [&](std::size_t at) {
      return at < children.size() ? rank(children[at]) + 1 : 0;
    };
    return TieKey{std::uint64_t{graph_.label(choice(index))} << 32 | rank_at(0), rank_at(1), index};
  });
  std::ranges::sort(keys_, [this](const TieKey& a, const TieKey& b) {
    if (a.head != b.head) {
      return a.head < b.head;
    }
    return a.second != b.second ? a.second < b.second : wins_tie(choice(a.index), choice(b.index));
  });
  for (const TieKey& key : keys_) {
    classes_[key.index].rank = settled_++;
  }
}

template <class Cost>
void TreeExtractor<Cost>::offer(NodeIndex node) {
  Best& best = classes_[graph_.owner(node)];
  if (best.rank != ExtractionGraph::kNone || node_costs_[node] > std::numeric_limits<Cost>::max()) {
    return;
  }
  const Level level = level_of(node);
  const Level so_far{best.cost, best.height};
  if (best.node == ExtractionGraph::kNone || level < so_far) {
    best.cost = level.cost;
    best.height = level.height;
    best.node = node;
    offers_.push({level.cost, level.height, graph_.owner(node)});
  } else if (level == so_far && wins_tie(node, best.node)) {
    best.node = node;
  }
}

template <class Cost>
typename TreeExtractor<Cost>::Level TreeExtractor<Cost>::level_of(NodeIndex node) const {
  Level level{node_costs_[node], 0};
  for (const ClassIndex child : graph_.children(node)) {
    level.cost = add_costs(level.cost, classes_[child].cost);
    level.height = std::max(level.height, classes_[child].height + 1);
  }
  return level;
}

template <class Cost>
bool TreeExtractor<Cost>::wins_tie(NodeIndex a, NodeIndex b) const {
  if (graph_.label(a) != graph_.label(b)) {
    return graph_.label(a) < graph_.label(b);
  }
  const auto rank_of = [this](ClassIndex index) { return rank(index); };
  return std::ranges::lexicographical_compare(graph_.children(a), graph_.children(b), {}, rank_of,
                                              rank_of);
}

template <class Cost>
bool TreeExtractor<Cost>::is_better(NodeIndex a, NodeIndex b) const {
  const Level first = level_of(a);
  const Level second = level_of(b);
  return first == second ? wins_tie(a, b) : first < second;
}

template class TreeExtractor<std::uint64_t>;
template class TreeExtractor<double>;

}  // namespace roe
