roe_add_library(rewrite TOGETHER engine explain primitives rule USES roe::egraph)
