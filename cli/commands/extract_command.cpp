#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/terminal/interrupt.h"
#include "extract/formats/serialized_graph.h"
#include "support/files.h"

namespace roe::cli {
namespace {

struct ExtractArguments {
  std::string file;
  ExtractionMethod method = ExtractionOptions{}.method;
  std::optional<double> time_limit;
  std::vector<std::string> roots;
  bool json = false;
};

void declare_extract(Options options, ExtractArguments& arguments) {
  options.required("graph", arguments.file, "GRAPH.json",
                   "An e-graph in the egraph-serialize format; - for standard input");
  declare_method(options, "--method", arguments.method,
                 "Least tree cost, low DAG cost (the default) or least DAG cost");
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

SerializedGraph load_graph(const ExtractArguments& arguments) {
  const bool is_piped = arguments.file == "-";
  return read_serialized_json(
      {is_piped ? "<stdin>" : arguments.file,
       read_file(is_piped ? "/dev/stdin" : arguments.file, kMaxSerializedBytes)},
      arguments.roots);
}

ExitStatus extract_from_file(const ExtractArguments& arguments) {
  const SerializedGraph graph = load_graph(arguments);
  if (graph.roots.empty()) {
    print_diagnostic("warning: this graph has no roots; name a class with --root");
  }
  ExtractionOptions options{.method = arguments.method, .cancel = &catch_interrupt()};
  options.time_limit = arguments.time_limit.value_or(options.time_limit);
  const Extraction result = graph.extract(options);
  if (!result.warning.empty()) {
    print_diagnostic("warning: " + result.warning);
  }
  (arguments.json ? print_as_json : print_as_text)(graph, result);
  return ExitStatus::Success;
}

}  // namespace

void declare_method(Options options, const std::string& name, ExtractionMethod& method,
                    const std::string& help) {
  options.choice<ExtractionMethod>(name,
                                   {{"tree", ExtractionMethod::Tree},
                                    {"greedy", ExtractionMethod::Greedy},
                                    {"exact", ExtractionMethod::Exact}},
                                   help, [&method](ExtractionMethod chosen) { method = chosen; });
}

void add_extract(CommandLine& line) {
  line.add("extract", "Choose the cheapest terms of an e-graph in JSON", declare_extract,
           extract_from_file);
}

}  // namespace roe::cli
