__global__ void __launch_bounds__(kThreads, 1) persistent_kernel(Launch launch) {
  compute_engine({launch, 0, threadIdx.x});
}
