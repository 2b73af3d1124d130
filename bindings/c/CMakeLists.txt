add_library(roe_c SHARED errors.cpp graphs.cpp options.cpp terms.cpp)
add_library(roe::c ALIAS roe_c)
roe_set_options(roe_c)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(roe_c PROPERTIES
  OUTPUT_NAME roe
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}"
  BUILD_RPATH "$ORIGIN/roe"  # For the solver's plugin.
  INSTALL_RPATH "$ORIGIN/roe"
  LINK_DEPENDS "${exports}"
  UNITY_BUILD ON
  ROE_SEES_PRIVATE_HEADERS OFF)
target_include_directories(roe_c PUBLIC include)
target_compile_definitions(roe_c PRIVATE "ROE_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(roe_c PRIVATE roe::pass)
target_link_options(roe_c PRIVATE "LINKER:--version-script=${exports}")

if(NOT ROE_INSTALL)
  set_target_properties(roe_c PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()
install(TARGETS roe_c LIBRARY)
install(DIRECTORY include/ TYPE INCLUDE)
file(RELATIVE_PATH pc_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
configure_file(roe.pc.in roe.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/roe.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
