// One thread's view of the group of warps that it works with.
struct Engine {
  Launch launch;
  unsigned role;              // An index into kEngineNames.
  unsigned thread;            // Within the engine.
  unsigned turns[2] = {};     // How many items it has handled on each ring.
  bool has_given_up = false;  // After a fault it runs to the end without waiting.
};

// The sites that own a stage: `Count` of them, from `First` on and around.
template <unsigned First, unsigned Count>
struct Share {
  static constexpr unsigned kCount = Count;

  static __device__ unsigned rank() { return (blockIdx.x + kSites - First) % kSites; }
  static __device__ bool is_here() { return rank() < Count; }
};

// Every wait goes through here. If `seconds` pass first, it records `wait`, an index into
// kWaitNames, as the fault.
template <class IsOver>
__device__ inline void wait_until(Engine& engine, unsigned wait, double seconds, IsOver is_over) {
  constexpr double kCyclesPerSecond = 2e9;
  constexpr long long kUsualCycles = 1 << 20;  // Short waits leave the fault word alone.
  if (is_over() || engine.has_given_up) {
    return;
  }
  const long long start = clock64();
  while (!is_over()) {
    const long long waited = clock64() - start;
    if (waited < kUsualCycles) {
      continue;
    }
    if (static_cast<double>(waited) > seconds * kCyclesPerSecond) {
      atomicCAS(engine.launch.fault, 0u,
                (wait + 1) | engine.role << kFaultEngineShift | blockIdx.x << kFaultSiteShift);
    }
    if (*static_cast<const volatile unsigned*>(engine.launch.fault) != 0) {
      engine.has_given_up = true;
      return;
    }
  }
}

// These two are not inlined, which keeps a program of many stages quick to compile.

__device__ __noinline__ void raise_count(const Engine& engine, unsigned semaphore) {
  __syncwarp();
  if (engine.thread % 32 == 0) {
    __threadfence();
    atomicAdd(engine.launch.semaphores + semaphore * kSemaphoreSpacing, 1ull);
  }
}

__device__ __noinline__ void await_count(Engine& engine, unsigned semaphore,
                                         unsigned long long per_wave,
                                         unsigned long long in_this_wave) {
  if (engine.thread % 32 == 0) {
    const volatile unsigned long long* count =
        engine.launch.semaphores + semaphore * kSemaphoreSpacing;
    const unsigned long long wanted = engine.launch.wave * per_wave + in_this_wave;
    wait_until(engine, kFirstSemaphoreWait + semaphore, kWaitSeconds, [=] {
      if (*count >= wanted) {
        return true;
      }
      __nanosleep(20);
      return false;
    });
    __threadfence();
  }
  __syncwarp();
}

// Counts the warps that have finished a stage. It is never reset: each wave waits for more.
template <unsigned Index, unsigned long long WarpsPerRun, unsigned RunsPerWave>
struct Semaphore {
  static __device__ void signal(const Engine& engine) { raise_count(engine, Index); }

  // Until the stage has run so many times in this wave.
  static __device__ void wait(Engine& engine, unsigned runs) {
    await_count(engine, Index, RunsPerWave * WarpsPerRun, runs * WarpsPerRun);
  }
};
