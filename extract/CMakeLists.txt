roe_add_library(extract EXCEPT dag/cbc_plugin.cpp TOGETHER dag formats tree USES roe::egraph nlohmann_json::nlohmann_json)

# CBC is in a plugin, because linking it would add 10 ms to every start. The plugin's interface is
# private, so its name has the version.
include(GNUInstallDirs)
set(plugin "roe_cbc-${PROJECT_VERSION}")
set(plugin_folder "${CMAKE_INSTALL_LIBDIR}/roe")
target_compile_definitions(roe_extract PRIVATE
  "ROE_CBC_PLUGIN=\"lib${plugin}.so\"" "ROE_PLUGIN_FOLDER=\"${plugin_folder}\"")

if(NOT ROE_EGRAPH_ONLY)
  pkg_check_modules(CBC IMPORTED_TARGET cbc)
endif()
if(ROE_EGRAPH_ONLY OR NOT CBC_FOUND)
  message(STATUS "roe: building without CBC; exact extraction will prove less")
  return()
endif()

add_library(roe_cbc MODULE dag/cbc_plugin.cpp)
target_include_directories(roe_cbc PRIVATE $<TARGET_PROPERTY:roe_extract,INCLUDE_DIRECTORIES>)
target_link_libraries(roe_cbc PRIVATE PkgConfig::CBC)
set_target_properties(roe_cbc PROPERTIES
  OUTPUT_NAME "${plugin}"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${plugin_folder}"
  CXX_VISIBILITY_PRESET hidden)
roe_set_options(roe_cbc)
add_dependencies(roe_extract roe_cbc)
if(ROE_INSTALL)
  install(TARGETS roe_cbc LIBRARY DESTINATION "${plugin_folder}")
endif()

# roe's own programs find the plugin beside them. Other projects' programs get a run path to it.
if(NOT PROJECT_IS_TOP_LEVEL)
  target_link_options(roe_extract INTERFACE
    "$<BUILD_INTERFACE:LINKER:-rpath,${PROJECT_BINARY_DIR}/${plugin_folder}>")
endif()
