cmake_minimum_required(VERSION 3.25)
project(roe VERSION 0.1.0 DESCRIPTION "An equality-saturation optimizer" LANGUAGES CXX)

option(ROE_CUDA "Build the CUDA back end if the toolkit is found" ON)
option(ROE_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ROE_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
set(ROE_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(egraph)
add_subdirectory(rewrite)
add_subdirectory(extract)
add_subdirectory(lang)
