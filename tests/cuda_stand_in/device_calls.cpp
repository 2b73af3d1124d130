// The stand-in's devices.

#include <string_view>

#include "cuda_stand_in/state.h"

namespace roe::test::stand_in {
namespace {

void require_device(int device) {
  require(device >= 0 && device < state().machine.devices, "there is no such device");
}

}  // namespace

extern "C" {

cudaError_t cudaDriverGetVersion(int* version) {
  return library_call(__func__, Role::Capturable,
                      [&] { *version = state().machine.driver_version; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call(__func__, Role::Capturable, [&] { *count = state().machine.devices; });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call(__func__, Role::Capturable, [&] { *device = current_device(); });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call(__func__, Role::Capturable, [&] {
    require_device(device);
    current_device() = device;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return runtime_call(__func__, Role::Capturable, [&] {
    require_device(device);
    *properties = {};
    std::string_view("stand-in").copy(&properties->name[0], sizeof properties->name);
    properties->major = state().machine.architecture / 10;
    properties->minor = state().machine.architecture % 10;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return runtime_call(__func__, Role::Capturable, [&] {
    require_device(device);
    const Machine& machine = state().machine;
    const std::map<cudaDeviceAttr, int> values = {
        {cudaDevAttrComputeCapabilityMajor, machine.architecture / 10},
        {cudaDevAttrComputeCapabilityMinor, machine.architecture % 10},
        {cudaDevAttrMemoryPoolsSupported, machine.has_memory_pools ? 1 : 0}};
    require(values.contains(attribute), "the stand-in lacks this attribute");
    *value = values.at(attribute);
  });
}

}  // extern "C"
}  // namespace roe::test::stand_in
