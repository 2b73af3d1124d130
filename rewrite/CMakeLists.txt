roe_add_library(rewrite TOGETHER engine laws primitives rule USES roe::egraph)
