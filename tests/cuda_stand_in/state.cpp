#include "cuda_stand_in/state.h"

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace roe::test::stand_in {
namespace {

std::recursive_mutex state_mutex;
thread_local cudaError_t last_error = cudaSuccess;

struct CallEnded : std::runtime_error {
  CallEnded(const std::string& violation, cudaError_t error)
      : std::runtime_error(violation), status(error) {}

  cudaError_t status;
};

bool is_any_stream_captured() {
  return std::ranges::any_of(all_live<Stream>(),
                             [](const Stream* stream) { return stream->captured.has_value(); });
}

}  // namespace

State& state() {
  static State the_state;
  return the_state;
}

int& current_device() {
  thread_local int device = 0;
  return device;
}

void require(bool condition, const std::string& otherwise) {
  if (!condition) {
    throw CallEnded(otherwise, cudaErrorInvalidValue);
  }
}

void fail_unless(bool condition, cudaError_t status) {
  if (!condition) {
    throw CallEnded("", status);
  }
}

cudaError_t library_call(const char* name, Role role, const std::function<void()>& body) {
  const std::scoped_lock lock(state_mutex);
  State& now = state();
  const int index = static_cast<int>(now.calls.size());
  const int failing = now.machine.failing_call;
  now.calls.emplace_back(name);
  now.is_failing =
      failing >= 0 && (index == failing || (index > failing && now.machine.failure_lasts));
  try {
    require(role == Role::Capturable || role == Role::EndsCapture || !is_any_stream_captured(),
            "a stream is being captured");
    if (!now.is_failing || role == Role::Releases || role == Role::EndsCapture) {
      body();
    }
  } catch (const CallEnded& end) {
    if (*end.what() != '\0') {
      now.violations.push_back(std::string(name) + ": " + end.what());
    }
    return end.status;
  }
  return now.is_failing ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t runtime_call(const char* name, Role role, const std::function<void()>& body) {
  const cudaError_t status = library_call(name, role, [&] {
    const Machine& machine = state().machine;
    fail_unless(machine.driver_version / 1000 >= CUDART_VERSION / 1000,
                cudaErrorInsufficientDriver);
    fail_unless(machine.devices != 0, cudaErrorNoDevice);
    body();
  });
  last_error = status == cudaSuccess ? last_error : status;
  return status;
}

void start(const Machine& machine) {
  const std::scoped_lock lock(state_mutex);
  state() = {};
  state().machine = machine;
  last_error = cudaSuccess;
  current_device() = 0;
}

std::vector<std::string> calls() {
  const std::scoped_lock lock(state_mutex);
  return state().calls;
}

std::vector<std::string> violations() {
  const std::scoped_lock lock(state_mutex);
  return state().violations;
}

std::vector<std::string> leaks() {
  const std::scoped_lock lock(state_mutex);
  std::vector<std::string> kinds;
  for (const Resource* resource : all_live<Resource>()) {
    if (resource->needs_release) {
      kinds.push_back(resource->kind);
    }
  }
  return kinds;
}

std::size_t live_bytes() {
  const std::scoped_lock lock(state_mutex);
  std::size_t bytes = 0;
  for (const Allocation* allocation : all_live<Allocation>()) {
    bytes += allocation->is_on_device ? allocation->size : 0;
  }
  for (const Pool* pool : all_live<Pool>()) {
    bytes += pool->reserved - pool->used;
  }
  return bytes;
}

// A function with C linkage is the same in every namespace, so these are the ones CUDA declares.
extern "C" {

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorInsufficientDriver:
      return "CUDA driver version is insufficient for CUDA runtime version";
    case cudaErrorNoDevice:
      return "no CUDA-capable device is detected";
    case cudaErrorNoKernelImageForDevice:
      return "no kernel image is available for execution on the device";
    default:
      return "unknown error";
  }
}

}  // extern "C"
}  // namespace roe::test::stand_in
