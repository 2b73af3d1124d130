set(definitions "")
foreach(name tensor_dialect tensor)
  set(path "${PROJECT_SOURCE_DIR}/rules/${name}.egg")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  string(APPEND definitions "const std::string_view roe::shipped_rules::${name} = R\"egg(${text})egg\";\n")
endforeach()
file(CONFIGURE OUTPUT shipped_rules.cpp CONTENT "#include \"pass/shipped_rules.h\"\n\n@definitions@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
roe_add_library(pass
  SOURCES ${sources} "${CMAKE_CURRENT_BINARY_DIR}/shipped_rules.cpp"
  USES roe::lang roe::gpu roe::lowering)
