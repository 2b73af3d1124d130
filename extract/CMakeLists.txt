roe_add_library(extract
  SOURCES best_terms.cpp graph_export.cpp live_graph.cpp tree_extractor.cpp
  USES roe::egraph nlohmann_json::nlohmann_json)
