#include "handles.h"

using roe::c::graph_of;
using roe::c::guarded;
using roe::c::options_of;
using roe::c::rules_of;
using roe::c::term_of;

namespace {

roe_graph* new_graph(roe::Graph graph) {
  return reinterpret_cast<roe_graph*>(new roe::Graph(std::move(graph)));
}

}  // namespace

roe_error* roe_graph_new(const roe_rules* rules, roe_graph** graph) {
  return guarded({rules, graph}, [&] { *graph = new_graph(roe::Graph(rules_of(rules))); });
}

roe_error* roe_graph_copy(roe_graph* original, roe_graph** graph) {
  return guarded({original, graph}, [&] { *graph = new_graph(graph_of(original)); });
}

void roe_graph_free(roe_graph* graph) { delete reinterpret_cast<roe::Graph*>(graph); }

roe_rules* roe_graph_rules(roe_graph* graph) {
  return graph != nullptr ? reinterpret_cast<roe_rules*>(&graph_of(graph).rules()) : nullptr;
}

roe_error* roe_graph_insert(roe_graph* graph, const roe_term* term, roe_term** value) {
  return guarded({graph, term, value},
                 [&] { *value = roe::c::new_term(graph_of(graph).add(term_of(term))); });
}

roe_error* roe_graph_find(roe_graph* graph, const roe_term* term, roe_term** value) {
  return guarded({graph, term, value}, [&] {
    const std::optional<roe::Term> found = graph_of(graph).find(term_of(term));
    *value = found ? roe::c::new_term(*found) : nullptr;
  });
}

roe_error* roe_graph_add(roe_graph* graph, const roe_term* term) {
  return guarded({graph, term}, [&] { graph_of(graph).add(term_of(term)); });
}

roe_error* roe_graph_set(roe_graph* graph, const roe_term* function_call, const roe_term* value) {
  return guarded({graph, function_call, value},
                 [&] { graph_of(graph).set(term_of(function_call), term_of(value)); });
}

roe_error* roe_graph_subsume(roe_graph* graph, const roe_term* call) {
  return guarded({graph, call}, [&] { graph_of(graph).subsume(term_of(call)); });
}

roe_error* roe_graph_remove(roe_graph* graph, const roe_term* call) {
  return guarded({graph, call}, [&] { graph_of(graph).remove(term_of(call)); });
}

roe_error* roe_graph_unite(roe_graph* graph, const roe_term* a, const roe_term* b) {
  return guarded({graph, a, b}, [&] { graph_of(graph).unite(term_of(a), term_of(b)); });
}

roe_error* roe_graph_equal(roe_graph* graph, const roe_term* a, const roe_term* b, bool* is_equal) {
  return guarded({graph, a, b, is_equal},
                 [&] { *is_equal = graph_of(graph).equal(term_of(a), term_of(b)); });
}

roe_error* roe_graph_run(roe_graph* graph, const roe_options* options, const roe_stop* stop,
                         roe_result** result) {
  return guarded({graph, result}, [&] {
    *result = new roe_result{{{}, graph_of(graph).run(options_of(options, stop))}};
  });
}

roe_error* roe_graph_extract(roe_graph* graph, const roe_term* term, const roe_options* options,
                             const roe_stop* stop, roe_result** result) {
  return guarded({graph, term, result}, [&] {
    *result =
        new roe_result{{graph_of(graph).extract(term_of(term), options_of(options, stop)), {}}};
  });
}

roe_error* roe_graph_execute(roe_graph* graph, const char* commands, const roe_options* options,
                             const roe_stop* stop, char** printed) {
  return guarded({graph, commands, printed}, [&] {
    *printed = roe::c::new_text(graph_of(graph).execute(commands, options_of(options, stop)));
  });
}

roe_error* roe_graph_to_json(roe_graph* graph, const roe_term* const* roots, size_t count,
                             char** text) {
  return guarded({graph, text}, [&] {
    *text = roe::c::new_text(graph_of(graph).to_json(roe::c::terms_of(roots, count)));
  });
}

roe_error* roe_graph_save(roe_graph* graph, const char* path) {
  return guarded({graph, path}, [&] { graph_of(graph).save(path); });
}

roe_error* roe_graph_load(const char* path, const roe_rules* callbacks, roe_graph** graph) {
  return guarded({path, graph}, [&] {
    *graph = new_graph(callbacks != nullptr ? roe::Graph::load(path, rules_of(callbacks))
                                            : roe::Graph::load(path));
  });
}
