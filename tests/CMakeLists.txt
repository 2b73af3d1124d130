find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_executable(roe_tests
  cli/cli_test.cpp
  egraph/egraph_test.cpp egraph/snapshot_test.cpp egraph/table_test.cpp
  extract/tree_extractor_test.cpp
  gpu/device_matcher_test.cpp
  lang/errors_test.cpp lang/files_test.cpp lang/large_input_test.cpp lang/meaning_test.cpp
  lang/properties_test.cpp
  lowering/executor_test.cpp lowering/formats_test.cpp
  pass/tensor_compiler_test.cpp
  rewrite/host_matcher_test.cpp rewrite/primitives_test.cpp rewrite/runner_test.cpp
  support/matching.cpp support/programs.cpp support/property.cpp support/reference.cpp
  support/tensors.cpp)
target_include_directories(roe_tests PRIVATE .)
target_link_libraries(roe_tests PRIVATE roe::pass GTest::gmock_main rapidcheck)
target_compile_definitions(roe_tests PRIVATE $<$<BOOL:${ROE_HAS_CUDA}>:ROE_HAS_CUDA>)
# The tests' own code takes far longer to compile than to run.
target_compile_options(roe_tests PRIVATE -O0)
set_target_properties(roe_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
set_source_files_properties(support/property.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
roe_set_options(roe_tests)
add_dependencies(roe_tests roe)
gtest_discover_tests(roe_tests DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)

file(GLOB examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.egg")
foreach(example ${examples})
  cmake_path(GET example STEM name)
  add_test(NAME Example.${name} COMMAND roe run ${example})
endforeach()

# Without libFuzzer the target is only compiled, which keeps it in step with the library.
if(ROE_SANITIZE MATCHES "fuzzer")
  add_executable(roe_fuzzer fuzz/language_fuzzer.cpp)
  target_link_options(roe_fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(roe_fuzzer OBJECT fuzz/language_fuzzer.cpp)
endif()
target_link_libraries(roe_fuzzer PRIVATE roe::lang)
roe_set_options(roe_fuzzer)
