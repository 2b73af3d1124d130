// What the kernel is launched with.
struct Launch {
  float* global;
  unsigned* fault;  // 0, or the first wait that was given up.
  unsigned long long* semaphores;
  unsigned long long wave;  // How many waves the semaphores have counted.
  bool is_preparation;      // Do the work on weights alone, in place of a wave.
};

// The fault word holds, from its lowest bit: 1 + an index into kWaitNames, an engine and a site.
constexpr unsigned kFaultEngineShift = 16;
constexpr unsigned kFaultSiteShift = 18;

// Each semaphore has a cache line to itself.
constexpr unsigned kSemaphoreSpacing = 16;
