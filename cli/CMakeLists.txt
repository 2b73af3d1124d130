roe_add_library(cli
  SOURCES bench_command.cpp command_line.cpp extract_command.cpp interrupt.cpp
    report.cpp run_command.cpp streams.cpp
    tensor_commands.cpp
  USES roe::pass CLI11::CLI11)

add_executable(roe main.cpp)
target_link_libraries(roe PRIVATE roe::cli)
roe_set_options(roe)

if(ROE_HAS_CUDA)
  set(built "with CUDA ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")
else()
  set(built "without CUDA")
endif()
target_compile_definitions(roe PRIVATE "ROE_VERSION_TEXT=\"roe ${PROJECT_VERSION}, built ${built}\"")
