#include "lang/api/graph_pricing.h"

#include <map>
#include <numeric>

#include "lang/api/limits.h"
#include "lang/api/plain_term.h"

namespace roe {

using detail::Session;

namespace {

// Prices the subterms of some terms, arguments first.
class PricedTerms {
 public:
  PricedTerms(const Graph& graph, std::span<const Term> terms, const Options& options)
      : graph_(graph),
        options_(options),
        session_(detail::Access::tidy_session(graph.rules())),
        model_(pricing_of(session_, graph, options, nullptr).costs),
        ground_(session_.ground_terms(false)),
        roots_(terms.size()) {
    if (!is_tree()) {
      model_.require_sums();
    }
    std::ranges::transform(terms, roots_.begin(), [&](auto& term) { return ground_.add(term); });
    registers_ = passing_failures([&] { return ground_.look_up(); });
  }

  // Infinite if a term is not in the graph.
  double cost(bool must_be_extractable) {
    if (std::ranges::count(registers_, kNoValue) != 0) {
      return kLeftOut;
    }
    const auto busy = session_.doing(Session::Activity::Busy);
    while (parts_.size() < nodes().size()) {
      parts_.push_back(price(to_u32(parts_.size()), must_be_extractable));
    }
    double sum = 0;
    std::vector<bool> is_used(is_tree() ? 0 : parts_.size());
    for (const NodeId root : roots_) {
      is_tree() ? void(sum += parts_[root].total) : void(is_used[parts_[root].first] = true);
    }
    for (NodeId id = to_u32(is_used.size()); id-- != 0;) {
      if (is_used[id]) {
        sum += parts_[id].own;
        std::ranges::for_each(children(id),
                              [&](NodeId child) { is_used[parts_[child].first] = true; });
      }
    }
    return sum;
  }

 private:
  struct Part {
    double own;
    double total;
    NodeId first;  // For a DAG, the first subterm that equals this one, and alone is paid for.
  };

  bool is_tree() const { return options_.extraction == ExtractionMethod::Tree; }
  const Expressions& nodes() { return ground_.compiler().expressions(); }
  Value value(NodeId id) const { return ground_.value_of(id, registers_); }
  const SortInfo& sort(NodeId id) const { return session_.store().values().sort(value(id).sort); }

  bool is_row(NodeId id) {
    return nodes()[id].kind == Expressions::Node::Kind::Table &&
           !session_.store().schema(TableId{nodes()[id].subject}).is_function();
  }

  // The laws subsume such a node, which says nothing against the term.
  bool holds_own_class(NodeId id) {
    const TableId table{nodes()[id].subject};
    const Law law = session_.store().schema(table).law.value_or(Law());
    return law.is_associative &&
           (key_[law.first] == value(id).word || key_[law.second] == value(id).word);
  }

  // A function value's name is not one of them.
  std::span<const NodeId> children(NodeId id) {
    const std::span<const NodeId> all = nodes().children(id);
    if (!is_row(id) && (!sort(id).is_container() || all.empty())) {
      return {};
    }
    return all.subspan(sort(id).kind == SortKind::Function ? 1 : 0);
  }

  NodeId first_equal(NodeId id) {
    std::vector<Word> identity = {is_row(id) ? nodes()[id].subject : kNoValue,
                                  index_of(value(id).sort), value(id).word};
    for (const NodeId child : children(id)) {
      identity.push_back(parts_[child].first);
    }
    return firsts_.try_emplace(std::move(identity), id).first->second;
  }

  Part price(NodeId id, bool must_be_extractable) {
    const EGraph& store = session_.store();
    const bool is_call = is_row(id) || sort(id).is_container();
    key_.clear();
    below_.assign(sort(id).kind == SortKind::Function ? 1 : 0, 0);
    for (const NodeId child : children(id)) {
      key_.push_back(value(child).word);
      below_.push_back(parts_[child].total);
    }
    const TableId table{nodes()[id].subject};
    const LiveGraph::Row row{table, is_row(id) ? store.table(table).find(key_) : 0};
    const auto node = [&] {
      const Handles& handles = session_.handles();
      return is_row(id) ? handles.node_of(table, row.row) : handles.term_of(value(id));
    };
    Part part{0, 0, is_tree() ? id : first_equal(id)};
    if (!is_call) {
      part.own = sort(id).is_class() ? graph_.best_cost(node(), options_) : model_.base_value;
    } else if (is_row(id)) {
      const bool is_left_out = must_be_extractable &&
                               (!store.schema(table).makes_terms() ||
                                (store.table(table).is_subsumed(row.row) && !holds_own_class(id)));
      part.own = is_left_out     ? kLeftOut
                 : options_.cost ? options_.cost(graph_, node())
                                 : static_cast<double>(LiveGraph::declared_cost(store, row));
    }
    part.total = std::accumulate(below_.begin(), below_.end(), part.own);
    if (is_call && options_.total_cost && part.total != kLeftOut) {
      part.total = options_.total_cost(graph_, node(), below_);
    }
    return part;
  }

  const Graph& graph_;
  const Options& options_;
  Session& session_;
  CostModel model_;
  GroundTerms ground_;
  std::vector<NodeId> roots_;
  std::vector<Word> registers_;
  std::vector<Part> parts_;  // By node.
  std::map<std::vector<Word>, NodeId> firsts_;
  std::vector<Word> key_;
  std::vector<double> below_;
};

// The declared cost of plain trees, if every row of theirs may be extracted.
std::optional<double> cost_of_plain_trees(Session& session, std::span<const Term> terms) {
  EGraph& store = session.store();
  const Pool::Keeping literals = session.context().keep_literals();
  double cost = 0;
  bool is_plain = true;
  const auto leaf = [&](Value value) {
    is_plain = is_plain && !store.values().sort(value.sort).is_class();
    cost += 1;
    return value.word;
  };
  const auto call = [&](TableId id, Key key) {
    const Table& table = store.table(id);
    const RowId row = table.find(key);
    is_plain = is_plain && row < table.sealed() && !table.is_subsumed(row) &&
               store.schema(id).makes_terms();
    cost += is_plain ? static_cast<double>(LiveGraph::declared_cost(store, {id, row})) : 0;
    return is_plain ? table.result(row) : kNoValue;
  };
  for (const Term& term : terms) {
    is_plain = fold_plain_term<Word>(store, session.handles(), term, leaf, call) && is_plain;
  }
  return is_plain ? std::optional(cost) : std::nullopt;
}

}  // namespace

double cost_if_extracted(const Graph& graph, std::span<const Term> terms, const Options& options) {
  const std::optional<double> plain =
      options.extraction == ExtractionMethod::Tree && !options.cost && !options.total_cost
          ? cost_of_plain_trees(detail::Access::tidy_session(graph.rules()), terms)
          : std::nullopt;
  return plain ? *plain : PricedTerms(graph, terms, options).cost(true);
}

double Graph::cost(const Term& term, const Options& options) const {
  Session& session = detail::Access::tidy_session(rules_);
  session.require_found(term);
  if (session.store().has_sums() && session.may_change()) {
    GroundTerms ground = session.ground_terms(false);  // The graph may have another grouping.
    ground.add(term);
    session.change(ground.compiler().finish_action());
  }
  return PricedTerms(*this, {&term, 1}, options).cost(false);
}

}  // namespace roe
