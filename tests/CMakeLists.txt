find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Each folder is one translation unit, because parsing GoogleTest is most of a file's time.
add_executable(roe_tests)
foreach(folder cli egraph extract gpu lang lowering pass proof rewrite rules support)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  target_sources(roe_tests PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_include_directories(roe_tests PRIVATE .)
target_link_libraries(roe_tests PRIVATE roe::pass roe::verify GTest::gmock_main rapidcheck)
target_compile_definitions(roe_tests PRIVATE "ROE_TESTS_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
if(ROE_HAS_CUDA)
  target_compile_definitions(roe_tests PRIVATE ROE_HAS_CUDA "ROE_NVCC=\"${CMAKE_CUDA_COMPILER}\"")
endif()
# The tests' own code takes far longer to compile than to run.
target_compile_options(roe_tests PRIVATE -O0)
set_target_properties(roe_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(support/property.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
roe_set_options(roe_tests)
add_dependencies(roe_tests roe)
gtest_discover_tests(roe_tests DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)

add_executable(roe_allocation_tests allocation/allocation_test.cpp)
target_include_directories(roe_allocation_tests PRIVATE .)
target_link_libraries(roe_allocation_tests PRIVATE roe::lang GTest::gtest_main)
target_link_options(roe_allocation_tests PRIVATE -Wl,--wrap=realloc)
target_compile_options(roe_allocation_tests PRIVATE -O0)
roe_set_options(roe_allocation_tests)
gtest_discover_tests(roe_allocation_tests DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)

add_executable(roe_big_number_tests allocation/big_number_test.cpp)
target_link_libraries(roe_big_number_tests PRIVATE roe::lang GTest::gtest_main)
target_link_options(roe_big_number_tests PRIVATE -Wl,--wrap=malloc)
if(ROE_SANITIZE)
  target_compile_definitions(roe_big_number_tests PRIVATE ROE_SANITIZED)
endif()
target_compile_options(roe_big_number_tests PRIVATE -O0)
roe_set_options(roe_big_number_tests)
gtest_discover_tests(roe_big_number_tests DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)

add_executable(roe_c_tests bindings/c_api_test.cpp bindings/c_graph_test.cpp)
set_target_properties(roe_c_tests PROPERTIES UNITY_BUILD ON)
target_link_libraries(roe_c_tests PRIVATE roe::c GTest::gmock_main)
target_compile_options(roe_c_tests PRIVATE -O0)
roe_set_options(roe_c_tests)
gtest_discover_tests(roe_c_tests DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)

# The tests of the device and of the host's threads, which scripts/check-races builds with ThreadSanitizer.
if(ROE_SANITIZE MATCHES "thread")
  file(GLOB sources CONFIGURE_DEPENDS gpu/*.cpp)
  add_executable(roe_race_tests ${sources} egraph/column_index_test.cpp egraph/table_test.cpp
    rewrite/host_matcher_test.cpp rewrite/threads_test.cpp support/matching.cpp support/programs.cpp
    support/property.cpp support/reference.cpp)
  target_include_directories(roe_race_tests PRIVATE .)
  target_link_libraries(roe_race_tests PRIVATE roe::lang roe::gpu GTest::gmock_main rapidcheck)
  target_compile_options(roe_race_tests PRIVATE -O0)
  roe_set_options(roe_race_tests)
endif()

if(ROE_HAS_CUDA)
  add_subdirectory(cuda_stand_in)
endif()

# The tests compile emitted CUDA for the host, with headers that they look for beside themselves.
file(GLOB shims CONFIGURE_DEPENDS cuda_on_host/*.h)
file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cuda_on_host")
foreach(shim ${shims})
  configure_file(${shim} "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cuda_on_host/" COPYONLY)
endforeach()

# A toolkit that is too old is passed over, with the reason.
set(old_toolkit "${CMAKE_CURRENT_BINARY_DIR}/old_toolkit")
file(WRITE "${old_toolkit}/nvcc" "#!/bin/sh\necho 'Cuda compilation tools, release 12.6, V12.6.85'\n")
file(CHMOD "${old_toolkit}/nvcc" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
add_test(NAME Build.old_toolkit COMMAND ${CMAKE_COMMAND} --fresh -S "${PROJECT_SOURCE_DIR}"
  -B "${old_toolkit}/build" -G "${CMAKE_GENERATOR}" -DROE_BUILD_TESTS=OFF
  "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DCMAKE_CUDA_COMPILER=${old_toolkit}/nvcc")
set_tests_properties(Build.old_toolkit PROPERTIES PASS_REGULAR_EXPRESSION
  "-- roe: building without CUDA, because [^\n]* is of CUDA 12.6, and roe needs CUDA 12.8")

file(GLOB examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.egg")
foreach(example ${examples})
  cmake_path(GET example STEM name)
  add_test(NAME Example.${name} COMMAND roe run ${example})
endforeach()

# The tutorial holds the C++ examples' expected output.
find_program(ROE_PYTHON python3 REQUIRED)
foreach(name start memory analysis)
  roe_set_options(example_${name})
  add_test(NAME Example.${name} COMMAND ${ROE_PYTHON}
    ${CMAKE_CURRENT_SOURCE_DIR}/examples/check_tutorial.py $<TARGET_FILE:example_${name}>)
endforeach()
roe_set_options(example_serve)
add_test(NAME Example.serve COMMAND example_serve)
set_tests_properties(Example.serve PROPERTIES PASS_REGULAR_EXPRESSION "^class 0\nclass 2\n$")
roe_set_options(example_c)
target_compile_options(example_c PRIVATE -Wall -Wextra -Wpedantic -Werror)
set_target_properties(example_c PROPERTIES LINKER_LANGUAGE CXX)  # For the sanitizers' C++ parts.
add_test(NAME Example.c COMMAND ${ROE_PYTHON}
  ${CMAKE_CURRENT_SOURCE_DIR}/examples/check_tutorial.py $<TARGET_FILE:example_c>)
add_test(NAME Scripts.gpu_check COMMAND ${ROE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/scripts/check_gpu_check.py)
# The first line of these scripts names Debian's Python, which has python3-onnx.
foreach(name models ops)
  add_test(NAME Onnx.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/onnx/check_${name}.py $<TARGET_FILE:roe>)
endforeach()
add_test(NAME Guide.experiments COMMAND ${ROE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/cli/run_guide.py
  ${PROJECT_SOURCE_DIR}/docs/experiments.md ${PROJECT_SOURCE_DIR}/examples/taming $<TARGET_FILE:roe>)
if(TARGET roe_llvm)
  roe_set_options(roe_llvm)
  target_compile_options(roe_llvm PRIVATE -O0)
  add_test(NAME Example.llvm COMMAND ${ROE_PYTHON}
    ${CMAKE_CURRENT_SOURCE_DIR}/examples/check_llvm.py ${ROE_LLVM_CONFIG} $<TARGET_FILE:roe_llvm>)
endif()

# Without libFuzzer these are only compiled, which keeps them in step with the library.
foreach(input language checkpoint)
  if(ROE_SANITIZE MATCHES "fuzzer")
    add_executable(roe_${input}_fuzzer fuzz/${input}_fuzzer.cpp)
    target_link_options(roe_${input}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    add_library(roe_${input}_fuzzer OBJECT fuzz/${input}_fuzzer.cpp)
  endif()
  target_link_libraries(roe_${input}_fuzzer PRIVATE roe::lang)
  roe_set_options(roe_${input}_fuzzer)
endforeach()
