#include "extract/formats/graph_picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "egraph/values/value_text.h"
#include "extract/formats/graph_listing.h"
#include "extract/tree/live_graph.h"
#include "support/source.h"

namespace roe {
namespace {

// Graphviz reads entities in labels, and a backslash starts an escape.
std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (c == '&') {
      quoted += "&amp;";
    } else {
      quoted += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return quoted + '"';
}

std::string value_label(const Values& values, SortId sort, Word word) {
  return values.sort(sort).is_container() ? container_head(values, sort, word)
                                          : base_value_text(values, sort, word);
}

using RowSet = std::set<std::pair<TableId, RowId>>;

RowSet rows_of_best_terms(const EGraph& graph, const PictureOptions& options) {
  RowSet rows;
  if (options.extracted.empty()) {
    return rows;
  }
  const LiveGraph live(graph, options.extracted);
  const Buffer<std::uint64_t> declared = live.declared_costs();
  const std::vector<double> costs(declared.begin(), declared.end());
  for (const Value value : options.extracted) {
    try {
      const ExtractionGraph::ClassIndex root = live.find(value);
      const Extraction best = extract(live.terms(), costs, {&root, 1}, options.extraction);
      for (const ExtractionGraph::ClassIndex index : best.order) {
        if (const ExtractionGraph::NodeIndex node = best.choices[index]; live.is_row(node)) {
          rows.emplace(live.row_of(node).table, live.row_of(node).row);
        }
      }
    } catch (const NoTermError&) {
      continue;  // Its rows have been deleted or subsumed since it was extracted.
    }
  }
  return rows;
}

class Picture {
 public:
  Picture(const EGraph& graph, std::span<const NamedValue> names, const PictureOptions& options)
      : graph_(graph),
        listing_(graph, names, options.shape, value_label),
        classes_(listing_.classes()),
        marked_(rows_of_best_terms(graph, options)),
        shown_(classes_.size()),
        is_found_(classes_.size()) {
    for (std::size_t index = 0; index < classes_.size(); ++index) {
      node_count_ += is_literal(index) ? 0 : classes_[index].nodes.size();
      class_count_ += is_literal(index) ? 0U : 1U;
    }
    room_ = options.most_nodes == 0 ? node_count_ : std::min(node_count_, options.most_nodes);
    is_whole_ = room_ == node_count_;
    for (const Value value : options.extracted) {
      if (const std::optional<std::size_t> index = listing_.find(value)) {
        find(*index);
      }
    }
    show_marked();
    for (std::size_t index = 0; index < classes_.size(); ++index) {
      if (!classes_[index].names.empty()) {
        find(index);
      }
    }
    show_neighbours();
  }

  std::string to_dot() const {
    std::string clusters;
    std::string edges;
    std::size_t nodes = 0;
    std::size_t classes = 0;
    for (const std::size_t index : found_) {
      if (!shown_[index].empty()) {
        clusters += cluster(index, edges);
        nodes += shown_[index].size();
        ++classes;
      }
    }
    std::string caption = marked_.empty() ? "" : "The extracted term is marked. ";
    if (!is_whole_) {
      caption += fmt::format(
          "Left out: {} of {} nodes, and {} of {} classes (shown as `...` among arguments).",
          node_count_ - nodes, node_count_, class_count_ - classes, class_count_);
    }
    return fmt::format(
        "digraph egraph {{\n  compound=true\n  fontname=Helvetica\n  labelloc=t\n  label={}\n"
        "  node [shape=box style=\"rounded,filled\" fillcolor=white fontname=Helvetica "
        "height=0.3]\n"
        "  edge [color=gray40 arrowsize=0.7 fontname=Helvetica fontsize=9]\n{}{}}}\n",
        dot_string(caption), clusters, edges);
  }

 private:
  using Node = GraphListing::Node;

  bool is_base(std::size_t index) const {
    const auto& sort = graph_.values().sort(classes_[index].value.sort);
    return !sort.is_class() && !sort.is_container();
  }

  // A base value is drawn as a cluster only if it is a function's value or has a name, and an
  // inlined class never is.
  bool is_literal(std::size_t index) const {
    const GraphListing::Class& listed = classes_[index];
    return listed.nodes.empty() ||
           (is_base(index) && listed.nodes.size() == 1 && listed.names.empty());
  }

  bool is_marked(const Node& node) const { return node.row && marked_.contains(*node.row); }

  void find(std::size_t index) {
    if (!is_found_[index] && !is_literal(index)) {
      is_found_[index] = true;
      found_.push_back(index);
    }
  }

  void show(std::size_t index, std::size_t position) {
    shown_[index].push_back(position);
    --room_;
    for (const std::size_t child : classes_[index].nodes[position].children) {
      if (!is_base(child)) {
        find(child);
      }
    }
  }

  // Shows the marked nodes from the top down, and leaves a third of the room for alternatives.
  void show_marked() {
    const std::size_t reserved = is_whole_ ? 0 : room_ / 3;
    std::size_t next = 0;
    while (next < found_.size()) {  // It grows as nodes are shown.
      const std::size_t index = found_[next++];
      const bool is_container = graph_.values().sort(classes_[index].value.sort).is_container();
      for (std::size_t position = 0; position < classes_[index].nodes.size() && room_ > reserved;
           ++position) {
        if (is_marked(classes_[index].nodes[position]) || (is_container && position == 0)) {
          show(index, position);
        }
      }
    }
  }

  // Breadth first, taking from each class the few nodes that bring the fewest new classes in.
  void show_neighbours() {
    constexpr std::size_t kMostOfAClass = 4;
    std::size_t seed = 0;
    for (std::size_t next = 0; room_ != 0; ++next) {
      for (; next == found_.size() && seed < classes_.size(); ++seed) {
        find(seed);
      }
      if (next == found_.size()) {
        return;
      }
      const std::size_t index = found_[next];
      const std::vector<Node>& nodes = classes_[index].nodes;
      std::vector<std::pair<std::ptrdiff_t, std::size_t>> choices;
      for (std::size_t position = 0; position < nodes.size(); ++position) {
        if (std::ranges::count(shown_[index], position) == 0) {
          choices.emplace_back(std::ranges::count_if(nodes[position].children,
                                                     [&](std::size_t child) {
                                                       return !is_found_[child] && !is_base(child);
                                                     }),
                               position);
        }
      }
      std::ranges::sort(choices);
      for (const auto& choice : choices) {
        if (room_ != 0 && (is_whole_ || shown_[index].size() < kMostOfAClass)) {
          show(index, choice.second);
        }
      }
    }
  }

  std::string cluster(std::size_t index, std::string& edges) const {
    const GraphListing::Class& listed = classes_[index];
    std::string label = abbreviate(listed.names.empty() ? listing_.sort_name(index) : listed.names);
    if (shown_[index].size() < listed.nodes.size()) {
      label += fmt::format(", {} more", listed.nodes.size() - shown_[index].size());
    }
    std::string text = fmt::format(
        "  subgraph cluster_{} {{\n    style=\"dashed,rounded,filled\"\n    fillcolor=gray96\n    "
        "fontsize=10\n    label={}\n",
        index, dot_string(label));
    for (const std::size_t position : shown_[index]) {
      const Node& node = listed.nodes[position];
      const std::string_view style = is_marked(node)
                                         ? R"( fillcolor="#ffd9a8" color="#d55e00" penwidth=2)"
                                         : (node.subsumed ? " color=gray fontcolor=gray" : "");
      text += fmt::format("    n{}_{} [label={}{}]\n", index, position,
                          dot_string(node_label(node)), style);
      edges += edges_of(index, position);
    }
    return text + "  }\n";
  }

  bool is_drawn(std::size_t child) const { return !is_base(child) && !shown_[child].empty(); }

  // Arguments are listed only if one of them has no edge.
  std::string node_label(const Node& node) const {
    std::string label = abbreviate(node.op);
    if (!std::ranges::all_of(node.children,
                             [this](std::size_t child) { return is_drawn(child); })) {
      for (const std::size_t child : node.children) {
        label +=
            ' ' + (is_drawn(child)
                       ? "_"
                       : (is_base(child) ? abbreviate(classes_[child].nodes.front().op) : "..."));
      }
    }
    return label;
  }

  std::string edges_of(std::size_t index, std::size_t position) const {
    const Node& node = classes_[index].nodes[position];
    std::string text;
    for (std::size_t argument = 0; argument < node.children.size(); ++argument) {
      if (const std::size_t child = node.children[argument]; is_drawn(child)) {
        text += fmt::format("  n{}_{} -> n{}_{} [taillabel=\"{}\"{}{}]\n", index, position, child,
                            shown_[child].front(),
                            node.children.size() > 1 ? std::to_string(argument) : "",
                            child == index ? "" : fmt::format(" lhead=cluster_{}", child),
                            is_marked(node) ? R"( color="#d55e00" penwidth=2 weight=8)" : "");
      }
    }
    return text;
  }

  const EGraph& graph_;
  GraphListing listing_;
  const std::vector<GraphListing::Class>& classes_;
  RowSet marked_;
  std::vector<std::vector<std::size_t>> shown_;  // By class, positions among its nodes.
  std::vector<bool> is_found_;
  std::vector<std::size_t> found_;  // Nearest first.
  std::size_t node_count_ = 0;
  std::size_t class_count_ = 0;
  std::size_t room_ = 0;
  bool is_whole_ = false;
};

}  // namespace

std::string to_dot(const EGraph& graph, std::span<const NamedValue> names,
                   const PictureOptions& options) {
  return Picture(graph, names, options).to_dot();
}

}  // namespace roe
