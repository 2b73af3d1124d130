roe_add_library(lowering
  SOURCES
    arena.cpp catalog.cpp cost.cpp cpu_arena.cpp cpu_device.cpp cpu_kernel.cpp cpu_product.cpp
    cublas_calls.cpp cuda_source.cpp cuda_statements.cpp direct_product.cpp executor.cpp fusion.cpp
    host_calls.cpp host_functions.cpp host_ops.cpp kernel_passes.cpp layout.cpp lower.cpp
    node_text.cpp npy.cpp openblas.cpp program.cpp program_check.cpp program_json.cpp
    reusable_program.cpp shape.cpp staged_files.cpp tensor_device.cpp tensor_extraction.cpp
    tensor_graph.cpp tensor_op.cpp tensor_program.cpp tensor_rows.cpp vector_loops.cpp
  USES roe::extract)

# OpenBLAS, NVRTC and cuBLAS are loaded on first use, so only their headers are needed here.
target_include_directories(roe_lowering SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIRS})

# Neither changes a value. They let square roots and comparisons be vectorised.
target_compile_options(roe_lowering PRIVATE -fno-math-errno -fno-trapping-math)

if(ROE_HAS_CUDA)
  target_sources(roe_lowering PRIVATE cuda_device.cpp nvrtc_compiler.cpp)
  target_link_libraries(roe_lowering PRIVATE CUDA::cudart_static)
else()
  target_sources(roe_lowering PRIVATE no_cuda.cpp)
endif()
