roe_add_library(cli EXCEPT main.cpp TOGETHER commands report terminal
  USES roe::pass roe::verify CLI11::CLI11 nlohmann_json::nlohmann_json)

# Nothing here is hot, and CLI11 takes long to optimize.
target_compile_options(roe_cli PRIVATE $<$<CONFIG:Release>:-O1>)

# The reports' page and its scripts are compiled in, as strings.
foreach(file report_page.html run_page.js search_page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/${file})
  file(READ report/${file} text)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"page(@text@)page\"\n" @ONLY)
endforeach()
target_include_directories(roe_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(roe main.cpp)
target_link_libraries(roe PRIVATE roe::cli)
roe_set_options(roe)

if(ROE_HAS_CUDA)
  set(built "with CUDA ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")
else()
  set(built "without CUDA")
endif()
target_compile_definitions(roe PRIVATE "ROE_VERSION_TEXT=\"roe ${PROJECT_VERSION}, built ${built}\"")
