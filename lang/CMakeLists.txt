roe_add_library(lang
  SOURCES
    declarations.cpp explaining_commands.cpp
    expressions.cpp fact_file.cpp inference.cpp interpreter.cpp
    keyword_options.cpp older_commands.cpp printed.cpp printing_commands.cpp reader.cpp
    rule_compiler.cpp rule_forms.cpp schedule_forms.cpp scope.cpp suggestion.cpp term_printer.cpp
    text_file.cpp
  USES roe::rewrite roe::extract)
