find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(roe_python STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
# nanobind's own files are compiled again for each wheel, and they all parse the same headers.
foreach(library nanobind-static nanobind-static-abi3)
  if(TARGET ${library})
    set_target_properties(${library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()
roe_set_options(roe_python)
set_target_properties(roe_python PROPERTIES
  OUTPUT_NAME _native
  INSTALL_RPATH "$ORIGIN/${ROE_PLUGIN_FOLDER}"  # For the solver's plugin.
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  ROE_SEES_PRIVATE_HEADERS OFF)
target_compile_definitions(roe_python PRIVATE "ROE_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(roe_python PRIVATE roe::pass)
target_link_options(roe_python PRIVATE "LINKER:--exclude-libs,ALL")

# The package's folder is a prefix, with the command in bin/ and the plugins beside it. That way
# the command and the module share the plugins and the libraries that a wheel carries.
if(SKBUILD)
  install(TARGETS roe_python LIBRARY DESTINATION roe)
  install(TARGETS roe RUNTIME DESTINATION roe/bin)
  install(PROGRAMS launcher.py DESTINATION "${SKBUILD_SCRIPTS_DIR}" RENAME roe)
  foreach(plugin roe_cbc roe_onnx)
    if(TARGET ${plugin})
      install(TARGETS ${plugin} LIBRARY DESTINATION "roe/${ROE_PLUGIN_FOLDER}")
    endif()
  endforeach()
endif()
