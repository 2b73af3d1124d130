// Extraction by egglog's cost models. Their costs are any Python objects that compare, and roe's
// are numbers, so the search is here. It covers what the root reaches, children before their users,
// and prices a node again only if a child has become cheaper. Without cycles, that is once.

#include <algorithm>
#include <unordered_map>

#include "egglog_values.h"
#include "engine.h"

namespace roe::python {
namespace {

// How a model's answers make the cost of a term.
enum class Pricing : std::uint8_t { Folded, TreeSum, DagSum };

class ModelSearch {
 public:
  ModelSearch(Self engine, const EgglogValue& root, nb::handle model, std::string_view pricing)
      : pricing_(static_cast<Pricing>(position_of(pricing, {"fold", "tree", "greedy-dag"}))),
        enode_cost_(model.attr("enode_cost")),
        container_cost_(model.attr("container_cost")),
        base_value_cost_(model.attr("base_value_cost")),
        fold_(pricing_ == Pricing::Folded ? nb::object(model.attr("fold")) : nb::none()) {
    reach(*Use(engine), root.term);
    settle();
  }

  // The cost and the term, or None.
  nb::object best() const {
    return values_[0].best == kNone ? nb::none() : answer(values_[0].best);
  }

  // The same for each of the root's nodes that has a term.
  nb::list variants() {
    nb::list found;
    for (Index node = values_[0].first_node; node < values_[0].end_node; ++node) {
      if (std::optional<Choice> choice = choose(node)) {
        choices_.push_back(std::move(*choice));
        found.append(answer(choices_.size() - 1));
      }
    }
    return found;
  }

 private:
  using Index = std::size_t;
  static constexpr Index kNone = kUnlimited;

  struct Reached {
    EgglogValue value;
    nb::object object = {};  // The value, for the model.
    Index first_node = kNone;
    Index end_node = kNone;
    std::vector<Index> users = {};  // Nodes.
    Index best = kNone;             // A choice.
  };

  // One way to write a value: a row of a class, or else the value itself.
  struct Node {
    Index owner;
    Term call;
    nb::handle name;  // Null unless it is a row.
    std::vector<Index> children;
    nb::object own_cost = {};
    bool is_due = true;
  };

  // A node over earlier choices. None ever changes, so no later one can make a term endless.
  struct Choice {
    Index node;
    std::vector<Index> below;
    nb::object cost;
    std::size_t size = 1;  // Under `DagSum`, the number of distinct choices in its term.
    Index seen_by = kNone;
  };

  Index index_of(const Term& term) {
    const auto [entry, is_new] = indexes_.try_emplace(term, values_.size());
    if (is_new) {
      values_.push_back({{term}, nb::cast(EgglogValue{term})});
    }
    return entry->second;
  }

  void add_node(Index owner, const Term& call, nb::handle name, std::span<const Term> children) {
    Node node{owner, call, name, std::vector<Index>(children.size())};
    for (std::size_t i = 0; i < children.size(); ++i) {
      node.children[i] = index_of(children[i]);
      values_[node.children[i]].users.push_back(nodes_.size());
    }
    nodes_.push_back(std::move(node));
  }

  void add_nodes(const Graph& graph, Index owner) {
    const EgglogValue value = values_[owner].value;
    values_[owner].first_node = nodes_.size();
    if (value.term.kind() != Term::Kind::Class) {
      add_node(owner, value.term, {},
               value.is_container() ? value.elements() : std::span<const Term>());
    } else {
      for (const Term& call : graph.nodes(value.term)) {
        if (const auto name = names_.find(call.op().name()); name != names_.end()) {
          add_node(owner, call, name->second, call.args());
        }
      }
    }
    values_[owner].end_node = nodes_.size();
  }

  // A depth-first walk, which lists the nodes of each value as it leaves that value.
  void reach(const Graph& graph, const Term& root) {
    for (const TableInfo& table : graph.rules().list_tables()) {
      if (table.rows != 0 && table.is_extractable && !table.is_hidden) {
        names_.emplace(table.op.name(), nb::cast(table.op.name()));
      }
    }
    std::vector<std::pair<Index, bool>> pending = {
        {index_of(graph.find(root).value_or(root)), false}};
    while (!pending.empty()) {
      const auto [value, is_leaving] = pending.back();
      pending.pop_back();
      if (is_leaving) {
        order_.push_back(value);
      } else if (values_[value].first_node == kNone) {
        pending.emplace_back(value, true);
        add_nodes(graph, value);
        for (const Node& node : std::span(nodes_).subspan(values_[value].first_node)) {
          for (const Index child : node.children) {
            pending.emplace_back(child, false);
          }
        }
      }
    }
  }

  void settle() {
    for (bool has_gained = true; has_gained;) {
      check_signals();
      has_gained = false;
      for (const Index value : order_) {
        for (Index node = values_[value].first_node; node < values_[value].end_node; ++node) {
          has_gained |= std::exchange(nodes_[node].is_due, false) && improves(node);
        }
      }
    }
  }

  bool improves(Index node) {
    Reached& owner = values_[nodes_[node].owner];
    std::optional<Choice> choice = choose(node);
    if (!choice || (owner.best != kNone && !(choice->cost < choices_[owner.best].cost))) {
      return false;
    }
    owner.best = choices_.size();
    choices_.push_back(std::move(*choice));
    for (const Index user : owner.users) {
      nodes_[user].is_due = true;
    }
    return true;
  }

  // The node over the best choices of its children, if they all have one.
  std::optional<Choice> choose(Index index) {
    Node& node = nodes_[index];
    Choice choice{index, node.children, {}};
    std::ranges::transform(node.children, choice.below.begin(),
                           [this](Index child) { return values_[child].best; });
    if (std::ranges::count(choice.below, kNone) != 0) {
      return std::nullopt;
    }
    if (pricing_ == Pricing::DagSum) {
      return price_as_dag(choice) ? std::optional(std::move(choice)) : std::nullopt;
    }
    if (pricing_ == Pricing::TreeSum) {
      choice.cost = own_cost(node);
      for (const Index child : choice.below) {
        choice.cost = choice.cost + choices_[child].cost;
      }
      return choice;
    }
    const Reached& owner = values_[node.owner];
    const nb::list costs = list_of(choice.below, [this](Index of) { return choices_[of].cost; });
    if (node.name.is_valid()) {
      choice.cost = fold_(node.name, own_cost(node), costs);
    } else {
      choice.cost = owner.value.is_container()
                        ? container_cost_(owner.value.sort(), owner.object, costs)
                        : own_cost(node);
    }
    return choice;
  }

  const nb::object& own_cost(Node& node) {
    if (node.own_cost.is_valid()) {
      return node.own_cost;
    }
    const Reached& owner = values_[node.owner];
    if (node.name.is_valid()) {
      const auto object_of = [this](Index child) { return values_[child].object; };
      node.own_cost = enode_cost_(node.name, list_of(node.children, object_of));
    } else {
      const nb::object& price = owner.value.is_container() ? container_cost_ : base_value_cost_;
      node.own_cost = price(owner.value.sort(), owner.object);
    }
    return node.own_cost;
  }

  // Starts from the total of the largest child, and adds what the others do not share with it.
  // Returns false if the term would contain its own class.
  bool price_as_dag(Choice& choice) {
    Node& node = nodes_[choice.node];
    choice.cost = own_cost(node);
    if (choice.below.empty()) {
      return true;
    }
    const Index largest =
        std::ranges::max(choice.below, {}, [this](Index child) { return choices_[child].size; });
    choice.cost = choice.cost + choices_[largest].cost;
    choice.size += choices_[largest].size;
    bool is_cyclic = false;
    ++walks_;
    walk(largest, [&](const Node& shared) { is_cyclic |= shared.owner == node.owner; });
    for (const Index child : choice.below) {
      walk(child, [&](const Node& more) {
        is_cyclic |= more.owner == node.owner;
        choice.cost = choice.cost + more.own_cost;
        ++choice.size;
      });
    }
    return !is_cyclic;
  }

  // Visits the node of each choice in a term that has not been seen since `walks_` changed.
  template <class Visit>
  void walk(Index root, const Visit& visit) {
    unwalked_.assign(1, root);
    while (!unwalked_.empty()) {
      Choice& choice = choices_[unwalked_.back()];
      unwalked_.pop_back();
      if (std::exchange(choice.seen_by, walks_) != walks_) {
        visit(nodes_[choice.node]);
        for (const Index child : choice.below) {
          unwalked_.push_back(child);
        }
      }
    }
  }

  // A choice comes after those below it.
  nb::object answer(Index root) const {
    std::vector<bool> is_needed(root + 1);
    is_needed[root] = true;
    for (Index index = root + 1; index-- > 0;) {
      for (const Index child : choices_[index].below) {
        is_needed[child] = is_needed[child] || is_needed[index];
      }
    }
    std::vector<Term> terms(root + 1);
    for (Index index = 0; index <= root; ++index) {
      if (is_needed[index]) {
        terms[index] = term_of(choices_[index], terms);
      }
    }
    return nb::make_tuple(choices_[root].cost, to_python(terms[root]));
  }

  Term term_of(const Choice& choice, std::span<const Term> terms) const {
    const Term& call = nodes_[choice.node].call;
    if (choice.below.empty()) {
      return call;
    }
    std::vector<Term> arguments(call.args().begin(), call.args().end());
    std::ranges::transform(choice.below, std::span(arguments).last(choice.below.size()).begin(),
                           [&](Index child) { return terms[child]; });
    return call.op()(std::move(arguments));
  }

  Pricing pricing_;
  nb::object enode_cost_;
  nb::object container_cost_;
  nb::object base_value_cost_;
  nb::object fold_;
  std::unordered_map<std::string, nb::object> names_;  // Of the tables that extraction may use.
  std::unordered_map<Term, Index> indexes_;
  std::vector<Reached> values_;  // The root is the first.
  std::vector<Index> order_;
  std::vector<Node> nodes_;
  std::vector<Choice> choices_;
  std::vector<Index> unwalked_;
  Index walks_ = 0;
};

}  // namespace

void bind_egglog_cost_models(nb::module_& module) {
  module.def("best_by_model",
             [](Self engine, const EgglogValue& root, nb::handle model, std::string_view pricing) {
               return ModelSearch(engine, root, model, pricing).best();
             });
  module.def("variants_by_model", [](Self engine, const EgglogValue& root, nb::handle model) {
    return ModelSearch(engine, root, model, "fold").variants();
  });
}

}  // namespace roe::python
