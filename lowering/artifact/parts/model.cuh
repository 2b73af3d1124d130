inline void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string(call) + " failed: " + cudaGetErrorString(status));
  }
}
#define ROE_CHECK(call) check(call, #call)

// Nothing can be thrown from a destructor, so a failure there is printed.
inline void report(cudaError_t status, const char* call) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s failed: %s\n", call, cudaGetErrorString(status));
  }
}
#define ROE_REPORT(call) report(call, #call)

template <class Element>
class DeviceArray {
 public:
  explicit DeviceArray(size_t count) : bytes_((count == 0 ? 1 : count) * sizeof(Element)) {
    ROE_CHECK(cudaMalloc(&data_, bytes_));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { ROE_REPORT(cudaFree(data_)); }

  Element* data() const { return data_; }
  void fill(int byte) { ROE_CHECK(cudaMemset(data_, byte, bytes_)); }

 private:
  size_t bytes_;
  Element* data_ = nullptr;
};

// The program on the current device, with its weights in place. It uses the default stream.
class Model {
 public:
  explicit Model(const float* const* weights) {
    if (kDynamicSharedBytes != 0) {
      claim_shared_memory();
    }
    check_occupancy();
    global_.fill(0xff);  // NaNs.
    reset_handoffs();
    copy_in(kWeights, weights);
    if (kHasPreparation) {
      launch(true);
    }
    finish();
  }

  // A copy within the device may return before it is done. So this ends with a wait, even when it
  // fails: the caller may then reuse its memory.
  void run(const float* const* inputs, float* const* outputs) {
    try {
      copy_in(kInputs, inputs);
      start_wave();
      if (!kWaitNames.empty()) {
        finish();
      }
      copy_out(outputs);
    } catch (...) {
      ROE_REPORT(cudaStreamSynchronize(nullptr));
      throw;
    }
    ROE_CHECK(cudaStreamSynchronize(nullptr));
  }

  // Does not wait.
  void start_wave() {
    launch(false);
    ++waves_;
  }

  // Waits for all waves, and checks the fault word. A copy to the host is itself a wait.
  void finish() {
    unsigned fault = 0;
    ROE_CHECK(cudaMemcpy(&fault, fault_.data(), sizeof fault, cudaMemcpyDefault));
    if (fault != 0) {
      reset_handoffs();
      throw std::runtime_error(
          std::string("the ") +
          kEngineNames.at(fault % (1u << kFaultSiteShift) >> kFaultEngineShift) +
          " engine of site " + std::to_string(fault >> kFaultSiteShift) + " stalled, waiting for " +
          kWaitNames.at(fault % (1u << kFaultEngineShift) - 1));
    }
  }

 private:
  template <cudaDeviceAttr Attribute>
  static int device_attribute() {
    int device = 0;
    int value = 0;
    ROE_CHECK(cudaGetDevice(&device));
    ROE_CHECK(cudaDeviceGetAttribute(&value, Attribute, device));
    return value;
  }

  // Code for one architecture also runs on later ones, which may have less shared memory.
  static void claim_shared_memory() {
    const int most = device_attribute<cudaDevAttrMaxSharedMemoryPerBlockOptin>();
    if (most < kDynamicSharedBytes) {
      throw std::runtime_error("this GPU gives a block " + std::to_string(most) +
                               " bytes of shared memory, and the kernel needs " +
                               std::to_string(kDynamicSharedBytes) + "; use `roe exec` on it");
    }
    ROE_CHECK(cudaFuncSetAttribute(persistent_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   kDynamicSharedBytes));
  }

  // Sites wait for each other, so all must be resident at once.
  static void check_occupancy() {
    const int multiprocessors = device_attribute<cudaDevAttrMultiProcessorCount>();
    int blocks_each = 0;
    ROE_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, persistent_kernel,
                                                            kThreads, kDynamicSharedBytes));
    if (const int room = multiprocessors * blocks_each; room < static_cast<int>(kSites)) {
      throw std::runtime_error("this GPU holds " + std::to_string(room) + " of the " +
                               std::to_string(kSites) +
                               " sites at once; give `roe compile` a smaller --sites");
    }
  }

  void reset_handoffs() {
    fault_.fill(0);
    semaphores_.fill(0);
    waves_ = 0;
  }

  void copy_in(const std::vector<Port>& ports, const float* const* values) {
    for (size_t i = 0; i < ports.size(); ++i) {
      ROE_CHECK(cudaMemcpy(global_.data() + ports[i].offset, values[i],
                           ports[i].elements * sizeof(float), cudaMemcpyDefault));
    }
  }

  void copy_out(float* const* values) {
    for (size_t i = 0; i < kOutputs.size(); ++i) {
      ROE_CHECK(cudaMemcpy(values[i], global_.data() + kOutputs[i].offset,
                           kOutputs[i].elements * sizeof(float), cudaMemcpyDefault));
    }
  }

  void launch(bool is_preparation) {
    Launch argument{global_.data(), fault_.data(), semaphores_.data(), waves_, is_preparation};
    void* arguments[] = {&argument};
    if (kSites == 1) {
      ROE_CHECK(cudaLaunchKernel(persistent_kernel, 1, kThreads, arguments, kDynamicSharedBytes));
    } else {
      ROE_CHECK(cudaLaunchCooperativeKernel(persistent_kernel, kSites, kThreads, arguments,
                                            kDynamicSharedBytes));
    }
  }

  DeviceArray<float> global_{kGlobalFloats};
  DeviceArray<unsigned> fault_{1};
  DeviceArray<unsigned long long> semaphores_{size_t{kSemaphores} * kSemaphoreSpacing};
  unsigned long long waves_ = 0;
};

// Null if `work` succeeds, else why not. The text lasts until this thread's next failure.
template <class Work>
const char* failure_of(Work work) {
  static thread_local std::string message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

// Tensors in host memory, one for each of some ports.
struct HostTensors {
  explicit HostTensors(const std::vector<Port>& ports) {
    for (const Port& port : ports) {
      pointers.push_back(values.emplace_back(port.elements).data());
    }
  }
  HostTensors(const HostTensors&) = delete;
  HostTensors& operator=(const HostTensors&) = delete;

  std::deque<std::vector<float>> values;
  std::vector<float*> pointers;
};
