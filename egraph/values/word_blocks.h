#pragma once

#include <memory>
#include <span>
#include <vector>

#include "egraph/values/word.h"
#include "support/buffer.h"

namespace roe {

/// Stores sequences of words side by side in large blocks. A copy shares the words stored so far.
class WordBlocks {
 public:
  /// Where its owner keeps the address of a stored sequence.
  struct Stored {
    const Word** words;
    std::size_t size;
  };

  WordBlocks() = default;
  WordBlocks(const WordBlocks& other) : blocks_(other.blocks_) {}
  WordBlocks& operator=(const WordBlocks& other);
  ~WordBlocks() = default;

  /// The address is aligned to 8 bytes, and is never null.
  const Word* store(Key words);

  /// Frees each block that `kept` fills less than half of, and moves what is kept in it. One block
  /// is emptied at a time, so this needs little memory. If it throws, every address is still valid.
  void keep_only(std::vector<Stored> kept);

 private:
  std::vector<std::shared_ptr<Buffer<Word>>> blocks_;
  std::size_t room_ = 0;  // Free words at the end of the last block.
};

}  // namespace roe
