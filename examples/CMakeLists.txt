# Part of roe's build, and also a project of its own that finds an installed roe or fetches one:
#
#   cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX
#   cmake -S examples -B build -DROE_GIT_URL=URL -DROE_GIT_TAG=COMMIT

cmake_minimum_required(VERSION 3.25)
project(roe_examples LANGUAGES C CXX)

option(ROE_LLVM_EXAMPLE "Build the LLVM plugin, if LLVM is found" ON)

if(ROE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(roe GIT_REPOSITORY "${ROE_GIT_URL}" GIT_TAG "${ROE_GIT_TAG}")
  FetchContent_MakeAvailable(roe)
elseif(NOT TARGET roe::lang)
  find_package(roe 0.1 REQUIRED)
endif()

function(add_example name library)
  if(TARGET ${library})
    add_executable(example_${name} ${name}.cpp)
    target_link_libraries(example_${name} PRIVATE ${library})
  endif()
endfunction()

add_example(start roe::pass)
add_example(memory roe::pass)
add_example(analysis roe::lang)

if(TARGET roe::pass)
  add_executable(example_serve tensor/serve.cpp)
  target_link_libraries(example_serve PRIVATE roe::pass)
  add_subdirectory(circuit)
endif()

if(TARGET roe::c)
  add_executable(example_c c/start.c)
  target_link_libraries(example_c PRIVATE roe::c)
  set_target_properties(example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
endif()

if(ROE_LLVM_EXAMPLE AND TARGET roe::pass)
  # A plugin takes LLVM's code from the `opt` that loads it, so only headers are needed.
  find_program(ROE_LLVM_CONFIG NAMES llvm-config-19)
  if(ROE_LLVM_CONFIG)
    execute_process(COMMAND "${ROE_LLVM_CONFIG}" --includedir
      OUTPUT_VARIABLE llvm_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  if(EXISTS "${llvm_headers}/llvm/Passes/PassPlugin.h")
    add_library(roe_llvm MODULE llvm/plugin.cpp llvm/arithmetic.cpp)
    target_include_directories(roe_llvm SYSTEM PRIVATE "${llvm_headers}")
    target_link_libraries(roe_llvm PRIVATE roe::pass)
    set_target_properties(roe_llvm PROPERTIES PREFIX "" UNITY_BUILD ON)
  endif()
endif()
