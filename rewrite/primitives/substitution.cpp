// `unstable-subst`, which copies the part of the graph between a root and the keys of a map.
//
// It walks down from the root, marks what reaches a key as touched, and orders the touched values
// so that each has one row whose touched arguments come earlier. Only then does it write: that row
// makes the value's image, and the other rows join it.

#include <unordered_map>

#include "rewrite/primitives/primitive_families.h"
#include "roe/support/error.h"

namespace roe {
namespace {

class Substitution {
 public:
  explicit Substitution(const Call& call) : call_(call), graph_(call.graph) {}

  Word run() && {
    if (!graph_.values().holds_classes(call_.primitive.result)) {
      return call_.args[0];
    }
    reach({call_.primitive.result, call_.args[0]});
    for (std::uint32_t next = 0; next != reached_.size();) {
      walk(next++);
    }
    mark_touched();
    for (const std::uint32_t node : founding_nodes()) {
      reached_[nodes_[node].owner].image = copy(nodes_[node]);
    }
    for (const Node& node : nodes_) {
      if (const Reached& owner = reached_[node.owner]; owner.is_touched && node.row.row != kNoRow) {
        graph_.unite(owner.value.sort, owner.image, copy(node));
        if (graph_.table(node.row.table).is_subsumed(node.row.row)) {
          graph_.subsume(node.row.table, words_);
        }
      }
    }
    return reached_.front().image;
  }

 private:
  static constexpr std::uint32_t kNone = ~0U;
  static constexpr std::size_t kWorkOfAWord = 32;

  // A class, or a container that holds classes.
  struct Reached {
    Value value;
    Word image;
    std::uint32_t last_use = kNone;
    bool is_key = false;
    bool is_touched = false;
    bool is_founded = false;
  };

  // A row of a class, or with no row, the elements of a container.
  struct Node {
    std::uint32_t owner;
    RowPlace row;
    std::size_t first_argument;
    std::size_t arity;
    std::uint32_t waiting = 0;  // Its touched arguments that have no image yet.
  };

  struct Argument {
    Word word;
    std::uint32_t reached;  // `kNone` if it holds no class.
    std::uint32_t node;
    std::uint32_t earlier_use;  // The argument before it with the same value.
  };

  std::uint32_t reach(Value value) {
    const auto [entry, is_new] = indexes_.try_emplace(value.key(), to_u32(reached_.size()));
    if (is_new) {
      reached_.push_back({value, value.word});
    }
    return entry->second;
  }

  void walk(std::uint32_t index) {
    const Values& values = graph_.values();
    const auto [sort, word] = reached_[index].value;
    if (values.sort(sort).is_container()) {
      const Key items = values.words(word);
      add_node(index, {{}, kNoRow}, items,
               [&, of = sort](std::size_t i) { return values.element_sort(of, items, i); });
      return;
    }
    if (sort == values.sort(call_.primitive.parameters[1]).parameters[0]) {
      if (const SortedPlace place = find_sorted(values, call_.args[1], 2, word); place.found) {
        reached_[index].is_key = true;
        reached_[index].image = call_.items(1)[place.position + 1];
        return;
      }
    }
    rows_.clear();
    graph_.list_nodes({sort, word}, rows_);
    for (const RowPlace row : rows_) {
      add_node(index, row, graph_.table(row.table).key(row.row),
               [&](std::size_t i) { return graph_.schema(row.table).columns[i]; });
    }
  }

  template <class SortAt>
  void add_node(std::uint32_t owner, RowPlace row, Key words, const SortAt& sort_at) {
    call_.meter.charge(kWorkOfAWord * (words.size() + 1));
    const std::uint32_t node = to_u32(nodes_.size());
    nodes_.push_back({owner, row, arguments_.size(), words.size()});
    for (std::size_t i = 0; i < words.size(); ++i) {
      Argument argument{words[i], kNone, node, kNone};
      if (graph_.values().holds_classes(sort_at(i))) {
        argument.reached = reach({sort_at(i), words[i]});
        argument.earlier_use =
            std::exchange(reached_[argument.reached].last_use, to_u32(arguments_.size()));
      }
      arguments_.push_back(argument);
    }
  }

  template <class Visit>
  void for_each_user(const Reached& used, const Visit& visit) {
    for (std::uint32_t use = used.last_use; use != kNone; use = arguments_[use].earlier_use) {
      visit(arguments_[use].node);
    }
  }

  void mark_touched() {
    std::vector<const Reached*> pending;
    for (const Reached& value : reached_) {
      if (value.is_key) {
        pending.push_back(&value);
      }
    }
    while (!pending.empty()) {
      const Reached& used = *pending.back();
      pending.pop_back();
      for_each_user(used, [&](std::uint32_t node) {
        nodes_[node].waiting += used.is_key ? 0 : 1;
        if (Reached& owner = reached_[nodes_[node].owner]; !std::exchange(owner.is_touched, true)) {
          pending.push_back(&owner);
        }
      });
    }
  }

  // For each touched value, the node that makes its image, after those of its arguments.
  std::vector<std::uint32_t> founding_nodes() {
    std::vector<std::uint32_t> order;
    const auto offer = [&](std::uint32_t node) {
      Reached& owner = reached_[nodes_[node].owner];
      if (owner.is_touched && nodes_[node].waiting == 0 && !std::exchange(owner.is_founded, true)) {
        order.push_back(node);
      }
    };
    for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
      offer(node);
    }
    for (std::size_t next = 0; next != order.size();) {
      for_each_user(reached_[nodes_[order[next++]].owner], [&](std::uint32_t node) {
        --nodes_[node].waiting;
        offer(node);
      });
    }
    if (std::ranges::any_of(reached_, [](auto& at) { return at.is_touched && !at.is_founded; })) {
      throw Error(
          "`unstable-subst` cannot copy a cycle in which no class has a finite term; rows that "
          "led out of it have been deleted");
    }
    return order;
  }

  // Leaves the copy's arguments in `words_`.
  Word copy(const Node& node) {
    call_.meter.charge(kWorkOfAWord * (node.arity + 1));
    words_.clear();
    for (const Argument& argument :
         std::span(arguments_).subspan(node.first_argument, node.arity)) {
      words_.push_back(argument.reached == kNone ? argument.word
                                                 : reached_[argument.reached].image);
    }
    return node.row.row != kNoRow
               ? graph_.add(node.row.table, words_)
               : graph_.values().make_container(reached_[node.owner].value.sort, words_);
  }

  const Call& call_;
  EGraph& graph_;
  std::unordered_map<std::uint64_t, std::uint32_t> indexes_;
  std::vector<Reached> reached_;  // The root is the first.
  std::vector<Node> nodes_;
  std::vector<Argument> arguments_;
  std::vector<RowPlace> rows_;
  std::vector<Word> words_;
};

}  // namespace

Word substitute(const Call& call) {
  if (call.graph.is_committing()) {
    throw Error("a :merge cannot use `unstable-subst`");
  }
  return Substitution(call).run();
}

}  // namespace roe
