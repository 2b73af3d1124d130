#pragma once

#include <atomic>

namespace roe {

/// For plain data that one thread writes while another reads it, where either value will do.
template <class T>
T load_relaxed(const T& place) {
  return std::atomic_ref(const_cast<T&>(place)).load(std::memory_order_relaxed);
}

template <class T>
void store_relaxed(T& place, T value) {
  std::atomic_ref(place).store(value, std::memory_order_relaxed);
}

}  // namespace roe
