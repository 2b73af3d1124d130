#pragma once

// The cpu folder is the CPU back end. It turns each node of a program into a call on the arena's
// memory: vector loops for fused kernels, and OpenBLAS or direct loops for matrix products.

#include <functional>

#include "lowering/program/program.h"
#include "support/buffer.h"
#include "support/workers.h"

namespace roe {

/// A node with all of its decisions made. It takes the step of the device scan that it is in, or 0.
using CpuCall = std::function<void(std::size_t step)>;

/// An arena in host memory, with the threads and scratch space of the calls that are bound to it.
class CpuArena {
 public:
  /// Starts as zeros. Throws `Error` if the memory is not there.
  CpuArena(std::size_t bytes, unsigned threads);

  float* at(std::size_t byte_offset) { return start_ + byte_offset / sizeof(float); }
  float* at(const View& view, std::size_t step) {
    return at(view.byte_offset) + step * to_size(view.step_stride);
  }

  Workers& workers() { return workers_; }

  /// Calls run one at a time and share the scratch space, which moves when it grows.
  void reserve_scratch(std::size_t floats);
  float* scratch() { return scratch_start_; }

  /// The node must outlive the call.
  CpuCall bind(const BodyNode& node, const HostOps& host_ops);

 private:
  Buffer<float> memory_;
  Buffer<float> scratch_;
  float* start_;
  float* scratch_start_ = nullptr;
  Workers workers_;
};

CpuCall bind_kernel(const Kernel& kernel, CpuArena& arena);
CpuCall bind_product(const Product& product, CpuArena& arena);

}  // namespace roe
