roe_add_library(rewrite USES roe::egraph)
