roe_add_library(extract EXCEPT dag/cbc_plugin.cpp TOGETHER dag formats tree USES roe::egraph nlohmann_json::nlohmann_json)

# CBC is in a plugin, because linking it would add 10 ms to every start.
roe_expect_plugin(roe_extract cbc)

if(NOT ROE_EGRAPH_ONLY)
  pkg_check_modules(CBC IMPORTED_TARGET cbc)
endif()
if(ROE_EGRAPH_ONLY OR NOT CBC_FOUND)
  message(STATUS "roe: building without CBC; exact extraction will prove less")
  return()
endif()

roe_add_plugin(roe_extract cbc dag/cbc_plugin.cpp)
target_link_libraries(roe_cbc PRIVATE PkgConfig::CBC)
