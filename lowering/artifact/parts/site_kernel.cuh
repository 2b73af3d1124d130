__global__ void __launch_bounds__(kThreads, 1) persistent_kernel(Launch launch) {
  if (threadIdx.x == 0) {
    rings().operands.open(kLoadThreads, kComputeThreads);
    rings().results.open(kComputeThreads, kStoreThreads);
  }
  __syncthreads();
  if (threadIdx.x < kComputeThreads) {
    compute_engine({launch, 0, threadIdx.x});
  } else if (threadIdx.x < kComputeThreads + kLoadThreads) {
    load_engine({launch, 1, threadIdx.x - kComputeThreads});
  } else {
    store_engine({launch, 2, threadIdx.x - kComputeThreads - kLoadThreads});
  }
}
