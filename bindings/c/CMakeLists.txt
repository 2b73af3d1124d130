# libroe.so is the C API with all that it needs. libroe_c.a is the same code, for static linking.
add_library(roe_c_static STATIC
  errors.cpp graphs.cpp optimizers.cpp options.cpp outputs.cpp rows.cpp rules.cpp terms.cpp)
roe_set_options(roe_c_static)
set_target_properties(roe_c_static PROPERTIES
  OUTPUT_NAME roe_c
  POSITION_INDEPENDENT_CODE ON
  UNITY_BUILD ON
  ROE_SEES_PRIVATE_HEADERS OFF)
target_include_directories(roe_c_static PRIVATE include)
target_compile_definitions(roe_c_static PRIVATE "ROE_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(roe_c_static PRIVATE roe::pass)

add_library(roe_c SHARED $<TARGET_OBJECTS:roe_c_static>)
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
  LINKER_LANGUAGE CXX)
target_include_directories(roe_c PUBLIC include)
target_link_libraries(roe_c PRIVATE roe::pass)
target_link_options(roe_c PRIVATE "LINKER:--version-script=${exports}")

if(NOT ROE_INSTALL)
  set_target_properties(roe_c roe_c_static PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()
install(TARGETS roe_c roe_c_static LIBRARY ARCHIVE)
install(DIRECTORY include/ TYPE INCLUDE)
file(RELATIVE_PATH pc_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
string(REGEX MATCH "^[0-9]+" fmt_major "${fmt_VERSION}")
if(ROE_HAS_CUDA)
  set(cuda_runtime "-lcudart_static -lrt")
endif()
foreach(file roe.pc roe-static.pc)
  configure_file(${file}.in ${file} @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${file}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()
