#include "rewrite/run/limit_checker.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

namespace roe {
namespace {

constexpr double kSecondsBetweenMemoryReads = 0.001;

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

// No less than `resident_bytes`, and far quicker to read.
std::size_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) * 1024;
}

}  // namespace

std::string_view name_of(StopReason reason) {
  constexpr std::array<std::string_view, 6> kNames = {"saturated",  "finished",     "row_limit",
                                                      "time_limit", "memory_limit", "cancelled"};
  return kNames.at(static_cast<std::size_t>(reason));
}

std::ostream& operator<<(std::ostream& stream, StopReason reason) {
  return stream << name_of(reason);
}

void LimitChecker::check(const EGraph& graph) { check(graph, 0); }

void LimitChecker::check_with_grace(const EGraph& graph) {
  check(graph, std::max(0.03, 0.02 * limits_.seconds.value_or(0)));
}

// The memory kept free for extraction. It also covers the largest single step, which is a hash
// index doubling or a primitive copying a value. Rows that are only on a device will need tables
// too.
std::size_t LimitChecker::reserved_bytes(const EGraph& graph) const {
  const EGraph::Size size = size_of(graph);
  const Pool& pool = graph.values().pool();
  return 16 * (size.rows + size.words + pool.words()) + 32 * std::size_t{pool.size()} +
         (remote_size_ ? 24 * size.rows + sizeof(Word) * size.words : 0);
}

void LimitChecker::check(const EGraph& graph, double grace) {
  if (!limits_.seconds && !limits_.memory_bytes && !cancelled_at_ &&
      (limits_.cancel == nullptr || !limits_.cancel->load())) {
    return;
  }
  const double now = seconds_since(start_);
  if (!cancelled_at_ && limits_.cancel != nullptr && limits_.cancel->load()) {
    cancelled_at_ = now;
  }
  if (cancelled_at_ && now >= *cancelled_at_ + grace) {
    throw Stop{StopReason::Cancelled};
  }
  if (limits_.seconds && now >= *limits_.seconds + grace) {
    throw Stop{StopReason::TimeLimit};
  }
  if (limits_.memory_bytes && now >= memory_read_at_ + kSecondsBetweenMemoryReads) {
    const auto is_over = [&](std::size_t bytes) {
      return bytes + reserved_bytes(graph) > *limits_.memory_bytes;
    };
    if (is_over(peak_resident_bytes()) && is_over(resident_bytes())) {
      throw Stop{StopReason::MemoryLimit};
    }
    memory_read_at_ = now;
  }
}

std::size_t resident_bytes() {
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * page_bytes();
}

std::size_t default_memory_limit() {
  std::size_t bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    if (std::size_t kibibytes = 0; word == "MemAvailable:" && meminfo >> kibibytes) {
      bytes = kibibytes * 1024;
      break;
    }
  }
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::size_t allowed = 0; std::ifstream(path) >> allowed) {
      bytes = std::min(bytes, allowed);
    }
  }
  return bytes / 5 * 4;
}

}  // namespace roe
