file(GLOB rule_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/rules/*.egg")
roe_text_entries(entries ${rule_files})
configure_file(syntax/shipped_files.cpp.in shipped_files.cpp @ONLY)

roe_add_library(lang
  GENERATED "${CMAKE_CURRENT_BINARY_DIR}/shipped_files.cpp"
  TOGETHER api commands
  USES roe::rewrite roe::extract)

# Little here loops over rows, and -O3 takes longer to compile.
target_compile_options(roe_lang PRIVATE $<$<CONFIG:Release>:-O2>)
