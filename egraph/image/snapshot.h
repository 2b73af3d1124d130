#pragma once

// The image folder packs an e-graph into one flat buffer, for a GPU or a file, and reads such a
// buffer back.

#include <cstddef>
#include <span>

#include "egraph/egraph.h"
#include "roe/egraph/device_byte_layout.h"
#include "support/buffer.h"

namespace roe {

/// One span of an image, on the host or on a device.
template <class Words>
Words span_of(Words image, CudaEGraphDeviceByteSpan span) {
  return image.subspan(span.byte_offset / sizeof(Word), span.byte_length / sizeof(Word));
}

/// The i64 and f64 values in a pool from entry `first` on, as an image's spans hold them.
struct InternedNumbers {
  InternedNumbers(const Values& values, std::uint32_t first);

  Buffer<Word> words;
  Buffer<Word> payloads;
  Buffer<Word> kinds;
};

/// The committed rows of an e-graph in one contiguous buffer, ready to be uploaded in one copy.
/// Dead rows are left out, so row numbers differ from the tables'.
class Snapshot {
 public:
  /// Replaces the image, reusing its memory. May be called while a transaction is open.
  void pack(const EGraph& graph);

  const CudaEGraphDeviceByteLayout& layout() const { return layout_; }
  Key words() const { return words_; }

  Key column(CudaEGraphDeviceByteSpan span) const { return span_of(words(), span); }
  Buffer<Word> take_words() && { return std::move(words_); }

  /// A table's rows in the image, and the first of them that was stamped after `epoch`.
  RowRange rows_of(TableId table) const;
  RowId first_after(TableId table, Epoch epoch) const;

 private:
  Word* start_of(CudaEGraphDeviceByteSpan span) {
    return words_.data() + span.byte_offset / sizeof(Word);
  }

  CudaEGraphDeviceByteLayout::Counts count(const EGraph& graph, std::size_t numbers);
  void pack_ops(const EGraph& graph);
  void pack_rows(const EGraph& graph);
  void pack_groups(const EGraph& graph);

  CudaEGraphDeviceByteLayout layout_;
  Buffer<Word> words_;
  Buffer<std::uint32_t> class_rows_;  // Scratch: by class, a count and then a position.
};

}  // namespace roe
