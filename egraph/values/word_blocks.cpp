#include "egraph/values/word_blocks.h"

#include <algorithm>

namespace roe {
namespace {

std::size_t padded_size(std::size_t size) { return std::max<std::size_t>(2, size + size % 2); }

}  // namespace

WordBlocks& WordBlocks::operator=(const WordBlocks& other) {
  if (this != &other) {
    blocks_ = other.blocks_;
    room_ = 0;
  }
  return *this;
}

const Word* WordBlocks::store(Key words) {
  const std::size_t padded = padded_size(words.size());
  if (padded > room_) {
    const std::size_t usual = std::size_t{256} << std::min<std::size_t>(blocks_.size(), 11);
    auto block = std::make_shared<Buffer<Word>>();
    block->resize(std::max(usual, padded));
    blocks_.push_back(std::move(block));
    room_ = blocks_.back()->size();
  }
  Word* stored = blocks_.back()->end() - room_;
  room_ -= padded;
  std::ranges::copy(words, stored);
  return stored;
}

void WordBlocks::keep_only(std::vector<Stored> kept) {
  const auto address = [](const Stored& stored) { return *stored.words; };
  std::ranges::sort(kept, {}, address);
  std::vector<std::span<const Stored>> contents;
  contents.reserve(blocks_.size());
  for (const auto& block : blocks_) {
    contents.emplace_back(std::ranges::lower_bound(kept, block->begin(), {}, address),
                          std::ranges::lower_bound(kept, block->end(), {}, address));
  }
  room_ = 0;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    std::size_t used = 0;
    for (const Stored& stored : contents[i]) {
      used += padded_size(stored.size);
    }
    if (2 * used < blocks_[i]->size()) {
      for (const auto& [words, size] : contents[i]) {
        *words = store({*words, size});
      }
      blocks_[i] = std::make_shared<Buffer<Word>>();
    }
  }
  std::erase_if(blocks_, [](const auto& block) { return block->empty(); });
}

}  // namespace roe
