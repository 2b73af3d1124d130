roe_add_library(pass USES roe::lang roe::gpu roe::lowering)
