# What `cmake --install` and CPack put in place.

include(CMakePackageConfigHelpers)

set(ROE_LIBRARIES support syntax proof egraph rewrite extract lang)
if(NOT ROE_EGRAPH_ONLY)
  list(APPEND ROE_LIBRARIES gpu lowering pass)
endif()
set(ROE_PRIVATE_LIBDIR "${CMAKE_INSTALL_LIBDIR}/roe")
set(ROE_RULES_DIR "${CMAKE_INSTALL_DATADIR}/roe/rules")

foreach(name ${ROE_LIBRARIES})
  install(TARGETS roe_${name} ARCHIVE)
  if(EXISTS "${PROJECT_SOURCE_DIR}/${name}/include")
    install(DIRECTORY ${name}/include/ TYPE INCLUDE)
  endif()
endforeach()
if(ROE_BUILD_COMMAND)
  install(TARGETS roe RUNTIME)
endif()
if(ROE_HAS_CUDA)
  # With its own copy of the runtime, a consumer links without the toolkit.
  get_target_property(cuda_runtime CUDA::cudart_static IMPORTED_LOCATION)
  file(REAL_PATH "${cuda_runtime}" cuda_runtime)
  install(FILES "${cuda_runtime}" DESTINATION "${ROE_PRIVATE_LIBDIR}" RENAME libcudart_static.a)
endif()
install(DIRECTORY rules/ DESTINATION "${ROE_RULES_DIR}")
install(FILES README.md TYPE DOC)
install(DIRECTORY docs editors examples TYPE DOC)

set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/roe")
string(REGEX MATCH "^[0-9]+" ROE_FMT_MAJOR "${fmt_VERSION}")
configure_package_config_file(cmake/roeConfig.cmake.in roeConfig.cmake
  INSTALL_DESTINATION "${config_dir}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR ROE_PRIVATE_LIBDIR ROE_RULES_DIR)
write_basic_package_version_file(roeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/roeConfig.cmake" "${PROJECT_BINARY_DIR}/roeConfigVersion.cmake"
  DESTINATION "${config_dir}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The roe project" CACHE STRING "The maintainer of the .deb")
  set(CPACK_PACKAGE_DESCRIPTION "The roe command, with the libraries, headers and rules.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  # dpkg-shlibdeps would require the solver and ONNX's library, which are loaded only when used.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libc6, libstdc++6, libfmt${ROE_FMT_MAJOR}, libtbb12, libgmp10, libgmpxx4ldbl")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "coinor-libcbc3, libonnx1, graphviz, libedit2, libz3-4")
  include(CPack)
endif()
