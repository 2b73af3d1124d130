roe_add_library(lowering
  SOURCES
    cpu_executor.cpp cuda_source.cpp executor.cpp npy.cpp program.cpp program_json.cpp shape.cpp
    shared_library.cpp tensor_graph.cpp tensor_op.cpp tensor_terms.cpp
  USES roe::extract ${CMAKE_DL_LIBS})

# OpenBLAS, NVRTC and cuBLAS are loaded on first use, so only their headers are needed here.
target_include_directories(roe_lowering SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIRS})

if(ROE_HAS_CUDA)
  target_sources(roe_lowering PRIVATE cuda_executor.cpp nvrtc_compiler.cpp)
  target_link_libraries(roe_lowering PRIVATE CUDA::cudart_static)
else()
  target_sources(roe_lowering PRIVATE no_cuda.cpp)
endif()
