find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(roe_bench ${sources})
target_link_libraries(roe_bench PRIVATE roe::pass benchmark::benchmark)
set_target_properties(roe_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
roe_set_options(roe_bench)

add_executable(roe_kernel_profile kernel_profile/main.cpp)
target_link_libraries(roe_kernel_profile PRIVATE roe::lang roe::gpu)
roe_set_options(roe_kernel_profile)
add_test(NAME Bench.KernelsAreProfiled
  COMMAND roe_kernel_profile emulated ${PROJECT_SOURCE_DIR}/examples/algebra.egg)
set_tests_properties(Bench.KernelsAreProfiled PROPERTIES PASS_REGULAR_EXPRESSION "all kernels +[1-9]")

add_test(NAME Bench.TheSmallestCasesRun
  COMMAND roe_bench --benchmark_min_time=0.001
    "--benchmark_filter=^(add|pack|match/cpu|apply|extract)/rows:4096|rows:65536/unions|variables:7|iterations:4|idle|terms:100$|^optimize(_afresh)?/")
