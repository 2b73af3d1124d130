#pragma once

#include <cstdint>
#include <vector>

#include "support/buffer.h"

namespace roe {

/// A `Buffer` that can go back to a mark, in time that depends only on the elements which have been
/// reached for writing since. Marks nest.
template <class T>
class UndoBuffer {
 public:
  std::size_t size() const { return items_.size(); }
  const T& operator[](std::size_t index) const { return items_[index]; }
  T& operator[](std::size_t index) {
    if (index < marked_ && saved_for_[index] != marks_.size()) [[unlikely]] {
      save(index);
    }
    return items_[index];
  }

  void push_back(const T& item) { resize(size() + 1, item); }
  void resize(std::size_t size, const T& item) {
    for (std::size_t index = size; index < std::min(marked_, items_.size()); ++index) {
      (*this)[index] = item;
    }
    items_.resize(size, item);
  }

  void push_mark() {
    saved_for_.resize(std::max(saved_for_.size(), size()), 0);
    marks_.push_back({saved_.size(), marked_});
    marked_ = size();
  }

  void pop_mark() {
    items_.resize(marked_);
    for (; saved_.size() > marks_.back().saved; saved_.pop_back()) {
      items_[saved_.back().index] = saved_.back().item;
      saved_for_[saved_.back().index] = saved_.back().saved_for;
    }
    marked_ = marks_.back().outer_size;
    marks_.pop_back();
  }

 private:
  struct Mark {
    std::size_t saved;
    std::size_t outer_size;
  };

  struct Saved {
    T item;
    std::size_t index;
    std::uint32_t saved_for;
  };

  [[gnu::noinline]] void save(std::size_t index) {
    saved_.push_back({items_[index], index, saved_for_[index]});
    saved_for_[index] = static_cast<std::uint32_t>(marks_.size());
  }

  Buffer<T> items_;
  std::size_t marked_ = 0;  // The size at the newest mark.
  std::vector<Mark> marks_;
  std::vector<Saved> saved_;
  Buffer<std::uint32_t> saved_for_;  // By element: how many marks there were when it was saved.
};

}  // namespace roe
