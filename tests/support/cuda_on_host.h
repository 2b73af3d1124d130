#pragma once

// Lets g++ compile and run emitted CUDA. Only such source includes it; see host_cuda_module.h.
//
// Each CUDA thread is a fiber. One runs until it ends, waits or makes an atomic access, and the
// next is drawn at random from a seed, so a missing barrier shows as a wrong value. Blocks run one
// after another, in a random order, which is why a `static` can stand for shared memory.

#include <math.h>
#include <string.h>
#include <ucontext.h>

#include <vector>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static

struct dim3 {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

static dim3 threadIdx;
static dim3 blockIdx;
static dim3 blockDim;
static dim3 gridDim;

namespace cuda_on_host {

constexpr unsigned kWarpSize = 32;
constexpr size_t kStackBytes = 64 << 10;

struct Barrier {
  unsigned members = 0;  // That have not ended.
  std::vector<unsigned> waiting;
};

struct Warp {
  Barrier barrier;
  float posted[2]
              [kWarpSize];  // By turns, so that a fast lane cannot overwrite what a slow one needs.
};

struct Fiber {
  ucontext_t context;
  std::vector<char> stack = std::vector<char>(kStackBytes);
  unsigned shuffles = 0;
};

class Scheduler {
 public:
  /// False if some threads wait for ever.
  bool launch(unsigned blocks, unsigned threads, unsigned seed, void (*body)(void*),
              void* argument) {
    random_ = seed;
    body_ = body;
    argument_ = argument;
    gridDim = {blocks};
    blockDim = {threads};
    fibers_.resize(fibers_.size() < threads ? threads : fibers_.size());
    std::vector<unsigned> pending(blocks);
    for (unsigned block = 0; block < blocks; ++block) {
      pending[block] = block;
    }
    while (!pending.empty()) {
      blockIdx = {take_any(pending), 0, 0};
      if (!run_block()) {
        return false;
      }
    }
    return true;
  }

  void sync_block() { wait_at(block_); }
  void sync_warp() { wait_at(warp().barrier); }

  float shuffle(float value, unsigned from_lane) {
    float* posted = warp().posted[fibers_[threadIdx.x].shuffles++ % 2];
    posted[threadIdx.x % kWarpSize] = value;
    sync_warp();
    return from_lane < kWarpSize ? posted[from_lane] : value;
  }

  /// Lets any other thread go first.
  void yield() {
    ready_.push_back(threadIdx.x);
    suspend();
  }

  static Scheduler& get() {
    static Scheduler scheduler;
    return scheduler;
  }

 private:
  bool run_block() {
    block_ = {blockDim.x, {}};
    warps_.assign((blockDim.x + kWarpSize - 1) / kWarpSize, {});
    for (unsigned thread = 0; thread < blockDim.x; ++thread) {
      Fiber& fiber = fibers_[thread];
      fiber.shuffles = 0;
      getcontext(&fiber.context);
      fiber.context.uc_stack = {fiber.stack.data(), 0, kStackBytes};
      fiber.context.uc_link = &home_;
      makecontext(&fiber.context, [] { get().run_thread(); }, 0);
      ++warps_[thread / kWarpSize].barrier.members;
      ready_.push_back(thread);
    }
    while (!ready_.empty()) {
      threadIdx = {take_any(ready_), 0, 0};
      swapcontext(&home_, &fibers_[threadIdx.x].context);
    }
    return block_.members == 0;
  }

  void run_thread() {
    body_(argument_);
    for (Barrier* barrier : {&block_, &warp().barrier}) {
      --barrier->members;
      release_if_full(*barrier);
    }
  }

  void wait_at(Barrier& barrier) {
    barrier.waiting.push_back(threadIdx.x);
    release_if_full(barrier);
    suspend();
  }

  void release_if_full(Barrier& barrier) {
    if (barrier.waiting.size() == barrier.members) {
      ready_.insert(ready_.end(), barrier.waiting.begin(), barrier.waiting.end());
      barrier.waiting.clear();
    }
  }

  void suspend() { swapcontext(&fibers_[threadIdx.x].context, &home_); }
  Warp& warp() { return warps_[threadIdx.x / kWarpSize]; }

  unsigned take_any(std::vector<unsigned>& items) {
    random_ = random_ * 6364136223846793005ULL + 1442695040888963407ULL;
    unsigned& slot = items[(random_ >> 33) % items.size()];
    const unsigned item = slot;
    slot = items.back();
    items.pop_back();
    return item;
  }

  unsigned long long random_ = 0;
  void (*body_)(void*) = nullptr;
  void* argument_ = nullptr;
  ucontext_t home_;
  std::vector<Fiber> fibers_;
  std::vector<Warp> warps_;
  std::vector<unsigned> ready_;
  Barrier block_;
};

template <class Body>
bool launch(unsigned blocks, unsigned threads, unsigned seed, Body body) {
  return Scheduler::get().launch(
      blocks, threads, seed, [](void* argument) { (*static_cast<Body*>(argument))(); }, &body);
}

}  // namespace cuda_on_host

inline void __syncthreads() { cuda_on_host::Scheduler::get().sync_block(); }
inline void __syncwarp(unsigned = ~0U) { cuda_on_host::Scheduler::get().sync_warp(); }
inline void __threadfence() {}

// Every lane of the warp that has not ended takes part, whatever the mask.
inline float __shfl_sync(unsigned, float value, unsigned lane) {
  return cuda_on_host::Scheduler::get().shuffle(value, lane % cuda_on_host::kWarpSize);
}
inline float __shfl_down_sync(unsigned, float value, unsigned distance) {
  return cuda_on_host::Scheduler::get().shuffle(value,
                                                threadIdx.x % cuda_on_host::kWarpSize + distance);
}

template <class Number>
Number atomicExch(Number* address, Number value) {
  cuda_on_host::Scheduler::get().yield();
  const Number old = *address;
  *address = value;
  return old;
}

template <class Number>
Number atomicAdd(Number* address, Number amount) {
  cuda_on_host::Scheduler::get().yield();
  const Number old = *address;
  *address = old + amount;
  return old;
}

template <class Number>
Number atomicCAS(Number* address, Number expected, Number value) {
  cuda_on_host::Scheduler::get().yield();
  const Number old = *address;
  *address = old == expected ? value : old;
  return old;
}

inline float __uint_as_float(unsigned bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
