#include "support/buffer.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <new>

#include "support/workers.h"

namespace roe {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

// The sanitizers see bounds and reuse only in memory that comes from malloc.
#if defined(ROE_SANITIZED)
constexpr std::size_t kMapFrom = std::numeric_limits<std::size_t>::max();
#else
constexpr std::size_t kMapFrom = kHugePage;
#endif

char* map_aligned(std::size_t bytes) {
  void* region =
      mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (region == MAP_FAILED) {
    throw std::bad_alloc();
  }
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(region) % kHugePage;
  char* start = static_cast<char*>(region) + lead;
  if (lead != 0) {
    munmap(region, lead);
  }
  munmap(start + bytes, kHugePage - lead);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

}  // namespace

Allocation::~Allocation() {
  if (is_mapped()) {
    munmap(data_, bytes_);
  } else {
    std::free(data_);
  }
}

bool Allocation::is_mapped() const { return bytes_ >= kMapFrom; }

void Allocation::release_after(std::size_t used) const noexcept {
  const std::size_t kept = (used + kHugePage - 1) / kHugePage * kHugePage;
  if (is_mapped() && kept < bytes_) {
    madvise(static_cast<char*>(data_) + kept, bytes_ - kept, MADV_DONTNEED);
  }
}

std::size_t Allocation::take_pages(std::size_t begin, std::size_t end, Workers& workers) const {
  if (!is_mapped() || workers.threads() == 1) {
    return end;
  }
  const std::size_t first = (begin + kHugePage - 1) / kHugePage;
  const std::size_t last = std::min(
      bytes_ / kHugePage, std::max((end + kHugePage - 1) / kHugePage,
                                   first + std::min<std::size_t>(first / 2, workers.threads())));
  workers.parallel_for(last - first, [&](std::size_t page) {
    char zero = 0;  // A write that changes nothing.
    std::atomic_ref(static_cast<char*>(data_)[(first + page) * kHugePage])
        .compare_exchange_strong(zero, 0);
  });
  return last * kHugePage;
}

void Allocation::grow(std::size_t bytes, std::size_t used) {
  // A buffer that outgrows its first allocation skips the next few.
  bytes = std::max<std::size_t>(bytes, bytes_ == 0 ? 256 : 1024);
  if (bytes < kMapFrom) {
    void* grown = std::realloc(data_, bytes);
    if (grown == nullptr) {
      throw std::bad_alloc();
    }
    data_ = grown;
    bytes_ = bytes;
    return;
  }
  Allocation grown;
  bytes = (bytes + kHugePage - 1) / kHugePage * kHugePage;
  grown.data_ = map_aligned(bytes);
  grown.bytes_ = bytes;
  if (is_mapped() &&
      mremap(data_, bytes_, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, grown.data_) != MAP_FAILED) {
    data_ = nullptr;
    bytes_ = 0;
  } else if (is_mapped()) {
    throw std::bad_alloc();
  } else if (used != 0) {
    std::memcpy(grown.data_, data_, used);
  }
  swap(grown);
}

}  // namespace roe
