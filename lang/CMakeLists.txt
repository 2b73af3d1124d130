file(GLOB rule_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/rules/*.egg")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rule_files})
set(entries "")
foreach(path ${rule_files})
  cmake_path(GET path STEM name)
  file(READ "${path}" text)
  string(APPEND entries "      ShippedFile{\"${name}\", R\"egg(${text})egg\"},\n")
endforeach()
configure_file(shipped_files.cpp.in shipped_files.cpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
roe_add_library(lang
  SOURCES ${sources} "${CMAKE_CURRENT_BINARY_DIR}/shipped_files.cpp"
  USES roe::rewrite roe::extract)
