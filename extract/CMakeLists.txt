roe_add_library(extract
  SOURCES
    best_terms.cpp bottom_up.cpp dag_problem.cpp dag_search.cpp extraction.cpp graph_export.cpp
    live_extraction.cpp live_graph.cpp local_search.cpp serialized_graph.cpp
    tree_extractor.cpp working_dag.cpp
  USES roe::egraph nlohmann_json::nlohmann_json)
