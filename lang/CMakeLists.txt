roe_add_library(lang TOGETHER api commands output COLD checkpoint diagnose lint prove
  USES roe::syntax roe::proof roe::rewrite roe::extract)

# Little here loops over rows, and -O3 takes longer to compile.
target_compile_options(roe_lang PRIVATE $<$<CONFIG:Release>:-O2>)
