#include "lang/output/regrouping.h"

#include <map>
#include <queue>

#include "egraph/laws/carrying.h"
#include "egraph/laws/sharing.h"
#include "extract/live_extraction.h"
#include "extract/live_terms.h"
#include "extract/tree/reach.h"

namespace roe {
namespace {

// Each round prices what the one before has added, and one is nearly always enough.
constexpr unsigned kMostRounds = 4;

// One node of some chosen terms. Children come first.
struct Chosen {
  std::optional<LiveGraph::Row> row;
  std::vector<std::uint32_t> children;
  double cost = 0;
  bool is_outermost = false;  // It is a root, or an argument of anything but a sum that it joins.
  SumId sum = kNoSum;
};

std::optional<LiveGraph::Row> row_of(const LiveGraph& live, LiveGraph::NodeIndex node) {
  return live.is_row(node) ? std::optional(live.row_of(node)) : std::nullopt;
}

class Regrouper {
 public:
  Regrouper(LawKeeper& laws, std::span<Value> roots, const CostModel& costs, const Poll& poll)
      : laws_(laws), graph_(laws.graph()), roots_(roots), costs_(costs), poll_(poll) {}

  void follow_unions() {
    for (Value& root : roots_) {
      root.word = graph_.canonical(root.sort, root.word);
    }
  }

  void lighten() {
    for (unsigned round = 0; round < kMostRounds && laws_.is_abridged(); ++round) {
      const LiveGraph live(graph_, roots_);
      const Buffer<double> node_costs = costs_.node_costs(live);
      TreeExtractor<double> trees(live.terms(), node_costs);
      std::vector<double> least(graph_.table_count(), kLeftOut);
      for (LiveGraph::NodeIndex node = 0; live.is_row(node); ++node) {
        double& of_table = least[index_of(live.row_of(node).table)];
        of_table = std::min(of_table, node_costs[node]);
      }
      const auto weight = [&](TableId table, Word id) {
        const LiveGraph::ClassIndex index = live.find_class(id);
        const bool has_term = index != ExtractionGraph::kNone && trees.solve(index);
        return has_term ? trees.cost(index) + least[index_of(table)] : kLeftOut;
      };
      lighten_sums(laws_, weight, poll_);
      follow_unions();
    }
  }

  void balance() {
    for (unsigned round = 0; round < kMostRounds; ++round) {
      LiveTerms terms(graph_, roots_, costs_);
      const LiveTerms::Ids ids = terms.cheapest(roots_).terms;
      const TermSpace& space = terms.space();
      chosen_.clear();
      std::vector<std::uint32_t> places(space.size());
      for (const TermSpace::Id id : space.subterms(ids)) {
        places[id] = choose(row_of(terms.live(), space.node(id)), space.children(id), places);
        chosen_.back().cost = space.cost(id);
      }
      std::ranges::for_each(ids,
                            [&](TermSpace::Id id) { chosen_[places[id]].is_outermost = true; });
      const Epoch before = graph_.epoch();
      laws_.change(std::bind_front(&Regrouper::balance_chosen, this), poll_);
      follow_unions();
      if (graph_.epoch() == before) {
        return;
      }
    }
  }

  InputRows share(ExtractionOptions options) {
    options.method = ExtractionMethod::Greedy;
    options.time_limit /= 2;
    const LiveExtraction first(reached_part(graph_, roots_, costs_.has_callback()), roots_, costs_,
                               options);
    const LiveGraph& live = first.live();
    InputRows before;
    chosen_.clear();
    std::vector<std::uint32_t> places(live.terms().class_count());
    for (const LiveGraph::ClassIndex index : first.result().order) {
      const LiveGraph::NodeIndex node = first.result().choices[index];
      places[index] = choose(row_of(live, node), live.terms().children(node), places);
      if (const std::optional<LiveGraph::Row> row = chosen_.back().row) {
        before.add(row->table, graph_.table(row->table).key(row->row));
      }
    }
    for (const Value root : roots_) {
      chosen_[places[live.find(root)]].is_outermost = true;
    }
    const double cost = first.result().dag_cost;
    InputRows after;
    laws_.change([&](const LawWork& work, Closure& closure) { share_chosen(work, closure, after); },
                 poll_);
    follow_unions();
    return dag_cost_of(after) < cost ? after : before;
  }

 private:
  std::uint32_t choose(std::optional<LiveGraph::Row> row, std::span<const std::uint32_t> children,
                       std::span<const std::uint32_t> places) {
    Chosen& node = chosen_.emplace_back(Chosen{row, {}});
    for (const std::uint32_t child : children) {
      node.children.push_back(places[child]);
    }
    return to_u32(chosen_.size() - 1);
  }

  // Reads the chosen rows as sums. Those that would be slow to list are left as they are.
  void read_sums(const LawWork& work, Closure& closure) {
    Sums& sums = closure.sums();
    for (Chosen& node : chosen_) {
      const Law law = node.row ? graph_.schema(node.row->table).law.value_or(Law()) : Law();
      FamilyId family = kNoFamily;
      if (node.row && law.is_associative) {
        const Table& table = graph_.table(node.row->table);
        const Key key = table.key(node.row->row);
        family = sums.family_of(node.row->table, law, key);
        const auto reading = [&](std::uint32_t column) {
          const SumId inner = chosen_[node.children[column]].sum;
          return inner != kNoSum && sums[inner].family == family ? inner
                                                                 : closure.operand(key[column]);
        };
        const SumId left = reading(law.first);
        node.sum = closure.note_row(work, family, left, reading(law.second),
                                    table.result(node.row->row), false);
      }
      for (const std::uint32_t place : node.children) {
        Chosen& child = chosen_[place];
        child.is_outermost = child.is_outermost || child.sum == kNoSum || node.sum == kNoSum ||
                             sums[child.sum].family != family;
      }
    }
    std::size_t left = 16 * chosen_.size() + 4096;
    for (Chosen& node : chosen_) {
      if (node.sum != kNoSum && node.is_outermost) {
        node.is_outermost = sums[node.sum].size <= left;
        left -= node.is_outermost ? sums[node.sum].size : 0;
        node.sum = node.is_outermost ? node.sum : kNoSum;
      }
    }
  }

  // Joins the two cheapest operands first, as Huffman's method does. A node is taken to add to its
  // dearer argument what the sum's present root adds.
  void balance_chosen(const LawWork& work, Closure& closure) {
    read_sums(work, closure);
    Grouping grouping(work, closure);
    std::vector<double> hopes(chosen_.size());
    std::map<Word, double> hope_of_class;
    for (std::size_t place = 0; place < chosen_.size(); ++place) {
      const Chosen& node = chosen_[place];
      double dearest = 0;
      for (const std::uint32_t child : node.children) {
        dearest = std::max(dearest, chosen_[child].cost);
        hopes[place] = std::max(hopes[place], hopes[child]);
      }
      const double step = node.cost - dearest;
      hopes[place] += step;
      if (node.sum != kNoSum && node.is_outermost && closure.sums()[node.sum].size > 2) {
        const FamilyId family = closure.sums()[node.sum].family;
        using Part = std::pair<double, SumId>;
        std::priority_queue<Part, std::vector<Part>, std::greater<>> parts;
        for (const auto [id, count] : closure.sums().operands(node.sum)) {
          for (std::int64_t copy = 0; copy < count; ++copy) {
            parts.emplace(hope_of_class[id], closure.operand(id));
          }
        }
        while (parts.size() > 1) {
          work.meter.charge(64);
          const SumId cheaper = parts.top().second;
          parts.pop();
          const auto [cost, dearer] = parts.top();
          parts.pop();
          parts.emplace(cost + step, grouping.join(family, cheaper, dearer));
        }
        hopes[place] = std::min(hopes[place], parts.top().first);
      }
      if (node.row) {
        hope_of_class[graph_.table(node.row->table).result(node.row->row)] = hopes[place];
      }
    }
  }

  void share_chosen(const LawWork& work, Closure& closure, InputRows& rows) {
    read_sums(work, closure);
    std::map<FamilyId, std::vector<SumId>> outermost;
    for (const Chosen& node : chosen_) {
      if (node.sum != kNoSum && node.is_outermost) {
        outermost[closure.sums()[node.sum].family].push_back(node.sum);
      }
    }
    // The inner rows of a sum that is left as it is must stay too.
    std::vector<bool> stays(chosen_.size());
    for (std::size_t place = chosen_.size(); place-- != 0;) {
      const Chosen& node = chosen_[place];
      if (node.row && (node.sum == kNoSum || (stays[place] && !node.is_outermost))) {
        rows.add(node.row->table, graph_.table(node.row->table).key(node.row->row));
        std::ranges::for_each(node.children, [&](std::uint32_t child) { stays[child] = true; });
      }
    }
    for (const auto& [family, sums] : outermost) {
      share_parts(work, closure, family, sums, rows);
    }
  }

  double dag_cost_of(const InputRows& listed) const try {
    std::vector<LiveGraph::Row> rows;
    const std::vector<std::vector<bool>> flags = listed.find(graph_);
    for (std::uint32_t table = 0; table < flags.size(); ++table) {
      for (RowId row = 0; row < flags[table].size(); ++row) {
        if (flags[table][row] && !graph_.table(TableId{table}).is_subsumed(row)) {
          rows.push_back({TableId{table}, row});
        }
      }
    }
    return LiveExtraction(LiveGraph(graph_, roots_, rows), roots_, costs_, {ExtractionMethod::Tree})
        .result()
        .dag_cost;
  } catch (const NoTermError&) {
    return kLeftOut;
  }

  LawKeeper& laws_;
  EGraph& graph_;
  std::span<Value> roots_;
  const CostModel& costs_;
  const Poll& poll_;
  std::vector<Chosen> chosen_;
};

}  // namespace

void lighten_sums(LawKeeper& laws, const std::function<double(TableId, Word)>& weight,
                  const Poll& poll) {
  const Epoch before = laws.graph().epoch();
  laws.change(
      [&](const LawWork& work, Closure& closure) {
        Carrying(work, closure, [] { return false; }).lighten(weight);
      },
      poll);
  if (laws.graph().epoch() == before) {
    laws.note_lightest();
  }
}

std::optional<InputRows> regroup_for_extraction(LawKeeper& laws, std::span<Value> roots,
                                                const CostModel& costs,
                                                const ExtractionOptions& options,
                                                const Poll& poll) {
  Regrouper regrouper(laws, roots, costs, poll);
  try {
    laws.settle(poll);
    regrouper.follow_unions();
    regrouper.lighten();
    if (options.method != ExtractionMethod::Tree) {
      return regrouper.share(options);
    }
    if (costs.total) {
      regrouper.balance();
    }
  } catch (const Stop&) {
    regrouper.follow_unions();
  } catch (const NoTermError&) {
    regrouper.follow_unions();  // The extraction itself says which root it is.
  }
  return std::nullopt;
}

}  // namespace roe
