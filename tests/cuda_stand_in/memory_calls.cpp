// The stand-in's allocations, pools and copies.

#include <algorithm>
#include <cstring>

#include "cuda_stand_in/state.h"

namespace roe::test::stand_in {
namespace {

Allocation& allocate(void** address, std::size_t size, const char* kind) {
  auto allocation = std::make_unique<Allocation>();
  Allocation& made = *allocation;
  made.kind = kind;
  made.size = size;
  made.bytes = std::make_unique_for_overwrite<char[]>(size + 1);
  *address = made.bytes.get();
  state().resources[*address] = std::move(allocation);
  return made;
}

void require_room_for(std::size_t size) {
  fail_unless(size <= state().machine.memory_bytes - live_bytes(), cudaErrorMemoryAllocation);
}

// Both cudaFree and cudaFreeHost wait for the whole device.
void wait_and_free(void* address, const std::string& kind) {
  if (address != nullptr) {
    require(live<Allocation>(address).kind == kind, "this is not " + kind);
    release<Allocation>(address);
    std::ranges::for_each(all_live<Stream>(), &Stream::wait);
  }
}

bool is_device(const Allocation* allocation) {
  return allocation != nullptr && allocation->is_on_device;
}

void require_direction(cudaMemcpyKind kind, bool to_device, bool from_device) {
  const cudaMemcpyKind actual =
      from_device ? (to_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost)
                  : (to_device ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost);
  require(kind == cudaMemcpyDefault || kind == actual, "the direction does not fit the addresses");
}

}  // namespace

void Pool::trim_to(std::uint64_t bytes) {
  reserved = std::min(reserved, std::max(bytes, used + being_freed));
}

const Allocation* allocation_of(const void* address, std::size_t bytes) {
  auto after = state().resources.upper_bound(address);
  if (after == state().resources.begin()) {
    return nullptr;
  }
  const auto* allocation = dynamic_cast<const Allocation*>((--after)->second.get());
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(after->first);
  if (allocation == nullptr || offset > allocation->size) {
    return nullptr;
  }
  require(allocation->is_live, "the " + allocation->kind + " has been released");
  require(bytes <= allocation->size - offset, "it runs past the end of an allocation");
  return allocation;
}

void require_on_device(const void* address, std::size_t bytes) {
  require(is_device(allocation_of(address, bytes)), "the address is not on the device");
}

extern "C" {

cudaError_t cudaMalloc(void** address, std::size_t size) {
  return runtime_call(__func__, Role::Plain, [&] {
    require_room_for(size);
    allocate(address, size, "device memory");
  });
}

cudaError_t cudaFree(void* address) {
  return runtime_call(__func__, Role::Releases, [&] { wait_and_free(address, "device memory"); });
}

cudaError_t cudaMallocHost(void** address, std::size_t size) {
  return runtime_call(__func__, Role::Plain,
                      [&] { allocate(address, size, "pinned memory").is_on_device = false; });
}

cudaError_t cudaFreeHost(void* address) {
  return runtime_call(__func__, Role::Releases, [&] { wait_and_free(address, "pinned memory"); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return runtime_call(__func__, Role::Plain, [&] {
    fail_unless(state().machine.has_memory_pools, cudaErrorNotSupported);
    require(properties->allocType == cudaMemAllocationTypePinned &&
                properties->location.type == cudaMemLocationTypeDevice &&
                properties->location.id == current_device(),
            "the pool is not of the current device's memory");
    create<Pool>(pool, "pool");
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return runtime_call(__func__, Role::Releases, [&] { release<Pool>(pool); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return runtime_call(__func__, Role::Plain, [&] {
    auto& changed = live<Pool>(pool);
    const std::uint64_t number = *static_cast<std::uint64_t*>(value);
    if (attribute == cudaMemPoolAttrReservedMemHigh) {
      require(number == 0, "a high-water mark can only be set to 0");
      changed.most_reserved = changed.reserved;
    } else {
      require(attribute == cudaMemPoolAttrReleaseThreshold, "the stand-in lacks this attribute");
      changed.release_threshold = number;
    }
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return runtime_call(__func__, Role::Plain, [&] {
    const auto& asked = live<Pool>(pool);
    const std::map<cudaMemPoolAttr, std::uint64_t> values = {
        {cudaMemPoolAttrReleaseThreshold, asked.release_threshold},
        {cudaMemPoolAttrReservedMemCurrent, asked.reserved},
        {cudaMemPoolAttrReservedMemHigh, asked.most_reserved},
        {cudaMemPoolAttrUsedMemCurrent, asked.used}};
    require(values.contains(attribute), "the stand-in lacks this attribute");
    *static_cast<std::uint64_t*>(value) = values.at(attribute);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t bytes) {
  return runtime_call(__func__, Role::Releases, [&] { live<Pool>(pool).trim_to(bytes); });
}

cudaError_t cudaMallocFromPoolAsync(void** address, std::size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return runtime_call(__func__, Role::Plain, [&] {
    live<Stream>(stream);
    auto& source = live<Pool>(pool);
    const std::uint64_t reserved = std::max(source.reserved, source.used + size);
    require_room_for(reserved - source.reserved);
    allocate(address, size, "pool memory").pool = &source;
    source.used += size;
    source.reserved = reserved;
    source.most_reserved = std::max(source.most_reserved, reserved);
  });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  return runtime_call(__func__, Role::Releases, [&] {
    auto& queue = live<Stream>(stream);
    require(live<Allocation>(address).pool != nullptr, "this is not pool memory");
    const auto& freed = release<Allocation>(address);
    freed.pool->used -= freed.size;
    freed.pool->being_freed += freed.size;
    queue.submit({[&freed] { freed.pool->being_freed -= freed.size; }});
  });
}

cudaError_t cudaMemsetAsync(void* address, int byte, std::size_t size, cudaStream_t stream) {
  return runtime_call(__func__, Role::Capturable, [&] {
    live<Stream>(stream).submit(
        {[=] { std::memset(address, byte, size); }, [=] { require_on_device(address, size); }});
  });
}

// Ordinary host memory is read at once, as CUDA stages it. As a target it holds NaNs until the
// wait.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return runtime_call(__func__, Role::Plain, [&] {
    auto& queue = live<Stream>(stream);
    const Allocation* target = allocation_of(to, size);
    const Allocation* source = allocation_of(from, size);
    require_direction(kind, is_device(target), is_device(source));
    const auto* const first = static_cast<const char*>(from);
    if (source == nullptr) {
      queue.submit({[=, held = std::string(first, size)] { std::memcpy(to, held.data(), size); }});
    } else {
      require(source != target || first + size <= to || static_cast<char*>(to) + size <= first,
              "the source and the target overlap");
      queue.submit({[=] { std::memcpy(to, from, size); }});
      if (!source->is_on_device) {
        queue.pinned_sources.emplace_back(first, std::string(first, size));
      }
    }
    if (target == nullptr) {
      std::memset(to, 0xff, size);
    }
  });
}

}  // extern "C"
}  // namespace roe::test::stand_in
