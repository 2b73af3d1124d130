roe_add_library(rewrite
  SOURCES
    action.cpp applier.cpp back_off.cpp base_primitives.cpp big_number_primitives.cpp catalog.cpp
    container_primitives.cpp cursor.cpp higher_order_primitives.cpp host_matcher.cpp multiset.cpp
    plan.cpp query.cpp rule_book.cpp runner.cpp watch.cpp
  USES roe::egraph)
