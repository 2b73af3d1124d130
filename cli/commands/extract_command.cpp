#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/terminal/interrupt.h"
#include "egraph/term_dag.h"
#include "extract/formats/serialized_graph.h"
#include "extract/tree/top_terms.h"
#include "support/files.h"

namespace roe::cli {
namespace {

struct ExtractArguments {
  std::string file;
  std::optional<ExtractionMethod> method;
  std::optional<std::size_t> top;
  std::optional<double> time_limit;
  std::vector<std::string> roots;
  bool json = false;
};

void declare_extract(Options options, ExtractArguments& arguments) {
  options.required("graph", arguments.file, "GRAPH.json",
                   "An e-graph in the egraph-serialize format; - for standard input");
  declare_method(options, "--method",
                 "Least tree cost, low DAG cost (the default) or least DAG cost",
                 [&arguments](ExtractionMethod chosen) { arguments.method = chosen; });
  options.amount("--top", arguments.top,
                 "List this many terms of each root, cheapest first by tree cost");
  options.seconds("--time-limit", arguments.time_limit,
                  "Give the best answer so far after this long (default: 10)");
  options.texts("--root", arguments.roots, "CLASS", "Extract this class, and not the file's roots");
  options.flag("--json", arguments.json, "Print the choices and costs as one JSON object");
}

std::string quoted_name(const std::string& name) { return nlohmann::json(name).dump(); }

std::string shown_name(const std::string& name) {
  const bool is_plain = !name.empty() && std::ranges::none_of(name, [](unsigned char c) {
    return c <= ' ' || c == 0x7F || c == '(' || c == ')' || c == ';';
  });
  return is_plain ? name : quoted_name(name);
}

void print_as_json(const SerializedGraph& graph, const Extraction& result) {
  print_result(R"({"choices":{)");
  for (const ExtractionGraph::ClassIndex index : result.order) {
    print_result(fmt::format("{}{}:{}", index == result.order.front() ? "" : ",",
                             quoted_name(graph.class_ids[index]),
                             quoted_name(graph.node_ids[result.choices[index]])));
  }
  print_result(fmt::format(
      R"(}},"tree_cost":{},"dag_cost":{},"lower_bound":{},"optimal":{},"seconds":{:.6f}}})"
      "\n",
      result.tree_cost, result.dag_cost, result.lower_bound, result.optimal, result.seconds));
}

// A line for each class, since a term written out in full can be exponentially longer.
void print_as_text(const SerializedGraph& graph, const Extraction& result) {
  for (const ExtractionGraph::ClassIndex index : result.order) {
    const ExtractionGraph::NodeIndex node = result.choices[index];
    std::string term = shown_name(graph.ops[graph.terms.label(node)]);
    for (const ExtractionGraph::ClassIndex child : graph.terms.children(node)) {
      term += ' ' + shown_name(graph.class_ids[child]);
    }
    print_result(fmt::format("{} = {}\n", shown_name(graph.class_ids[index]),
                             graph.terms.children(node).empty() ? term : '(' + term + ')'));
  }
  print_result(fmt::format(
      "; tree cost {:.10g}, DAG cost {:.10g}, {}\n", result.tree_cost, result.dag_cost,
      result.optimal ? "optimal" : fmt::format("lower bound {:.10g}", result.lower_bound)));
}

std::vector<TermDag::Id> write_terms(const SerializedGraph& graph, const TermSpace& space,
                                     std::span<const TermSpace::Id> terms, TermDag& dag) {
  return space.convert<TermDag::Id>(terms, [&](auto node, const auto& children) {
    const std::string& op = graph.ops[graph.terms.label(node)];
    std::string name = op.starts_with("$t") ? quoted_name(op) : shown_name(op);
    return children.empty() ? dag.add_literal(name) : dag.add_call(name, children);
  });
}

void print_top_terms(const SerializedGraph& graph, std::size_t most, bool as_json) {
  constexpr std::uint64_t kLongestInFull = 1 << 16;
  graph.extract({.method = ExtractionMethod::Tree});  // Names a root that has no term.
  nlohmann::ordered_json lists = nlohmann::ordered_json::array();
  TermSpace space(graph.terms, graph.costs);
  for (const ExtractionGraph::ClassIndex root : graph.roots) {
    const std::vector<TermSpace::Id> terms = top_terms(space, root, most, {.of_nodes = true});
    TermDag dag;
    const std::vector<TermDag::Id> ids = write_terms(graph, space, terms, dag);
    nlohmann::ordered_json list = nlohmann::ordered_json::array();
    if (!as_json) {
      print_result(fmt::format("; class {}\n", shown_name(graph.class_ids[root])));
    }
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const std::string text = dag.text_bytes(ids[i]) <= kLongestInFull
                                   ? dag.to_string(ids[i])
                                   : dag.to_string_with_lets(ids[i]);
      if (as_json) {
        list.push_back({{"term", text}, {"tree_cost", space.cost(terms[i])}});
      } else {
        print_result(fmt::format("{} ; tree cost {:.10g}\n", text, space.cost(terms[i])));
      }
    }
    lists.push_back({{"class", graph.class_ids[root]}, {"terms", std::move(list)}});
  }
  if (as_json) {
    print_result(nlohmann::ordered_json{{"top", std::move(lists)}}.dump() + "\n");
  }
}

SerializedGraph load_graph(const ExtractArguments& arguments) {
  const bool is_piped = arguments.file == "-";
  return read_serialized_json(
      {is_piped ? "<stdin>" : arguments.file,
       read_file(is_piped ? "/dev/stdin" : arguments.file, kMaxSerializedBytes)},
      arguments.roots);
}

ExitStatus extract_from_file(const ExtractArguments& arguments) {
  if (arguments.top &&
      arguments.method.value_or(ExtractionMethod::Tree) != ExtractionMethod::Tree) {
    refuse_usage("--top goes by tree cost, and this --method by DAG cost; leave one out");
  }
  const SerializedGraph graph = load_graph(arguments);
  if (graph.roots.empty()) {
    print_diagnostic("warning: this graph has no roots; name a class with --root");
  }
  if (arguments.top) {
    print_top_terms(graph, *arguments.top, arguments.json);
    return ExitStatus::Success;
  }
  ExtractionOptions options{.cancel = &catch_interrupt()};
  options.method = arguments.method.value_or(options.method);
  options.time_limit = arguments.time_limit.value_or(options.time_limit);
  const Extraction result = graph.extract(options);
  if (!result.warning.empty()) {
    print_diagnostic("warning: " + result.warning);
  }
  (arguments.json ? print_as_json : print_as_text)(graph, result);
  return ExitStatus::Success;
}

}  // namespace

void declare_method(Options options, const std::string& name, const std::string& help,
                    const std::function<void(ExtractionMethod)>& take) {
  options.choice<ExtractionMethod>(name,
                                   {{"tree", ExtractionMethod::Tree},
                                    {"greedy", ExtractionMethod::Greedy},
                                    {"exact", ExtractionMethod::Exact}},
                                   help, take);
}

void add_extract(CommandLine& line) {
  line.add("extract", "Choose the cheapest terms of an e-graph in JSON", declare_extract,
           extract_from_file);
}

}  // namespace roe::cli
