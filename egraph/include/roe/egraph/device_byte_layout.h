#pragma once

#include <cstdint>

namespace roe {

/// A run of bytes in a snapshot image.
struct CudaEGraphDeviceByteSpan {
  std::uint64_t byte_offset = 0;
  std::uint64_t byte_length = 0;

  bool operator==(const CudaEGraphDeviceByteSpan&) const = default;
};

/// Where each column of 32-bit little-endian words lies in a snapshot image. Spans follow one
/// another in the order of the accessors, each on a 128-byte boundary. Trivially copyable.
class CudaEGraphDeviceByteLayout {
 public:
  using Span = CudaEGraphDeviceByteSpan;

  struct Counts {
    std::uint64_t rows = 0;
    std::uint64_t children = 0;
    std::uint64_t eclass_groups = 0;
    std::uint64_t grouped_rows = 0;  ///< Rows whose result is a class.
    std::uint64_t ops = 0;
    std::uint64_t columns = 0;  ///< Arguments and results, over all ops.
    std::uint64_t numbers = 0;  ///< Interned i64 and f64 values.

    bool operator==(const Counts&) const = default;
  };

  static constexpr std::uint64_t kAlignment = 128;

  /// The layout of an empty graph.
  CudaEGraphDeviceByteLayout() : CudaEGraphDeviceByteLayout(Counts{}) {}

  /// Throws `Error` if a count cannot be addressed by the image's 32-bit offsets.
  explicit CudaEGraphDeviceByteLayout(const Counts& counts);

  const Counts& counts() const { return counts_; }
  std::uint64_t row_count() const { return counts_.rows; }
  std::uint64_t child_count() const { return counts_.children; }
  std::uint64_t eclass_group_count() const { return counts_.eclass_groups; }
  std::uint64_t byte_size() const { return byte_size_; }

  /// Each row's class; for a function's row, its value.
  Span row_eclass_ids() const { return row_eclass_ids_; }
  /// Each row's table. Rows are ordered by table, and by age within one.
  Span row_language_op_ids() const { return row_language_op_ids_; }
  Span row_children_offsets() const { return row_children_offsets_; }
  Span row_children_lens() const { return row_children_lens_; }
  /// A hash of op, arity and children: a filter, never proof of equality.
  Span row_signatures() const { return row_signatures_; }
  Span children() const { return children_; }
  /// The classes that have a row, ascending.
  Span group_eclass_ids() const { return group_eclass_ids_; }
  /// Prefix offsets into `group_rows`: one more than there are groups.
  Span group_offsets() const { return group_offsets_; }
  /// Row indexes by class, ascending (and so ordered by op) within one.
  Span group_rows() const { return group_rows_; }
  /// Prefix offsets into the rows: one more than there are ops.
  Span op_row_offsets() const { return op_row_offsets_; }
  /// Prefix offsets into `column_kinds`: one more than there are ops.
  Span op_column_offsets() const { return op_column_offsets_; }
  /// The kind of sort of each op's arguments and result.
  Span column_kinds() const { return column_kinds_; }
  /// The epoch in which each row last changed.
  Span row_ages() const { return row_ages_; }
  /// Bit 0 is set for a subsumed row.
  Span row_flags() const { return row_flags_; }
  /// The words that stand for interned numbers, ascending.
  Span number_words() const { return number_words_; }
  /// The 64 bits of each of those numbers, low word first.
  Span number_payloads() const { return number_payloads_; }
  /// The kind of sort of each of those numbers.
  Span number_kinds() const { return number_kinds_; }

  bool operator==(const CudaEGraphDeviceByteLayout&) const = default;

 private:
  Counts counts_;
  std::uint64_t byte_size_ = 0;
  Span row_eclass_ids_;
  Span row_language_op_ids_;
  Span row_children_offsets_;
  Span row_children_lens_;
  Span row_signatures_;
  Span children_;
  Span group_eclass_ids_;
  Span group_offsets_;
  Span group_rows_;
  Span op_row_offsets_;
  Span op_column_offsets_;
  Span column_kinds_;
  Span row_ages_;
  Span row_flags_;
  Span number_words_;
  Span number_payloads_;
  Span number_kinds_;
};

}  // namespace roe
