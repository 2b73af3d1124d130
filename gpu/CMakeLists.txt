roe_add_library(gpu EXCEPT driver/cuda_driver.cpp driver/no_cuda.cpp TOGETHER driver graph join
  USES roe::rewrite)

set_source_files_properties(driver/emulated_driver.cpp PROPERTIES
  COMPILE_DEFINITIONS THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)

if(ROE_HAS_CUDA)
  target_sources(roe_gpu PRIVATE driver/cuda_driver.cpp driver/cuda_kernels.cu)
  # A kernel that spills registers is a warning, and so an error in CI.
  set_source_files_properties(driver/cuda_kernels.cu PROPERTIES COMPILE_OPTIONS -Xptxas=-warn-spills)
  target_link_libraries(roe_gpu PRIVATE CUDA::cudart_static)
  find_path(ROE_THRUST_DIR thrust/scan.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl REQUIRED)
else()
  target_sources(roe_gpu PRIVATE driver/no_cuda.cpp)
  find_path(ROE_THRUST_DIR thrust/scan.h PATHS /usr/local/cuda/include PATH_SUFFIXES cccl REQUIRED)
endif()
target_include_directories(roe_gpu SYSTEM PRIVATE "${ROE_THRUST_DIR}")
