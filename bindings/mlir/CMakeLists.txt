# The plug-in takes MLIR's code from the program that loads it, so it needs only the headers.
find_path(ROE_MLIR_HEADERS mlir/Tools/Plugins/PassPlugin.h HINTS /usr/lib/llvm-19/include)
if(NOT ROE_MLIR_HEADERS)
  message(FATAL_ERROR "ROE_MLIR needs the headers of MLIR 19: run scripts/install-packages mlir")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(roe_mlir MODULE ${sources})
roe_set_options(roe_mlir)
# Symbols stay visible, because MLIR tells traits apart by variables that the program exports.
set_target_properties(roe_mlir PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  ROE_SEES_PRIVATE_HEADERS OFF)
target_include_directories(roe_mlir PRIVATE .)
target_include_directories(roe_mlir SYSTEM PRIVATE "${ROE_MLIR_HEADERS}")
target_compile_definitions(roe_mlir PRIVATE "ROE_VERSION=\"${PROJECT_VERSION}\"")
# The time goes to roe's libraries, and MLIR's headers are slow to optimize.
target_compile_options(roe_mlir PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(roe_mlir PRIVATE roe::lang)
target_link_options(roe_mlir PRIVATE "LINKER:--exclude-libs,ALL")
if(ROE_INSTALL)
  install(TARGETS roe_mlir LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
