#include "cli/terminal/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace roe::cli {

void put_heap_on_huge_pages() {
#if defined(__GLIBC__)
  constexpr int kStretch = 64 << 20;  // Address space only, until it is used.
  constexpr int kUsualPad = 128 << 10;
  constexpr std::uintptr_t kHugePage = std::uintptr_t{2} << 20;

  // malloc is told to keep medium blocks in the heap, and never to shrink the heap.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 * kStretch);

  // Allocating a block that does not fit makes malloc grow the heap by the whole stretch at once.
  char* const old_end = static_cast<char*>(sbrk(0));
  mallopt(M_TOP_PAD, kStretch);
  void* volatile block = std::malloc(std::size_t{2} * kUsualPad);
  std::free(block);
  mallopt(M_TOP_PAD, kUsualPad);

  char* const start = old_end + -reinterpret_cast<std::uintptr_t>(old_end) % kHugePage;
  if (char* const end = static_cast<char*>(sbrk(0)); start < end) {
    madvise(start, static_cast<std::size_t>(end - start), MADV_HUGEPAGE);
  }
#endif
}

}  // namespace roe::cli
