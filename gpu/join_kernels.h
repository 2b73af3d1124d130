#pragma once

// The kernels of a bulk join, as functors that take one thread's index.

#include "gpu/device.h"

namespace roe::ROE_BACKEND {

using Words = DeviceSpan<std::uint32_t>;

/// The columns of a snapshot image that matching reads.
struct ImageView {
  Words results;
  Words children_offsets;
  Words children_lens;
  Words signatures;
  Words children;
  Words group_ids;
  Words group_offsets;
  Words group_rows;
  Words flags;

  /// An argument of a row or, one past those, its result.
  ROE_DEVICE std::uint32_t value(std::uint32_t row, std::uint32_t column) const {
    return column < children_lens[row] ? children[children_offsets[row] + column] : results[row];
  }
};

/// Where a kernel finds a word.
struct Operand {
  enum class Kind : std::uint8_t { Literal, Partial, Row };

  Kind kind;
  std::uint32_t value;  ///< The word itself, a column of the partial match, or one of the row.
};

/// Partial matches, a column after a column.
struct PartialsView {
  Words words;
  std::size_t count;

  ROE_DEVICE std::uint32_t get(Operand operand, std::size_t match) const {
    return operand.kind == Operand::Kind::Literal ? operand.value
                                                  : words[operand.value * count + match];
  }
};

/// The first position in `[low, high)` whose item is not below `key`.
template <class T>
ROE_DEVICE std::size_t first_not_below(DeviceSpan<T> items, std::size_t low, std::size_t high,
                                       std::uint64_t key) {
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    if (items[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// Pairs each row of a table with the hash of some columns. With no columns, with its signature.
struct HashRows {
  ImageView image;
  std::uint32_t op;
  std::uint32_t first_row;
  Words columns;
  std::uint32_t hash_mask;
  Words hashes;
  Words rows;

  ROE_DEVICE void operator()(std::size_t i) const {
    const auto row = static_cast<std::uint32_t>(first_row + i);
    RowSignature hash(op, static_cast<std::uint32_t>(columns.size()));
    for (std::size_t k = 0; k < columns.size(); ++k) {
      hash.add(image.value(row, columns[k]));
    }
    hashes[i] = (columns.size() == 0 ? image.signatures[row] : hash.value()) & hash_mask;
    rows[i] = row;
  }
};

/// How a step reaches rows. Each way gives a run of `rows` that ascends.
struct Access {
  enum class Kind : std::uint8_t { Scan, ByClass, ByHash };

  Kind kind;
  Words keys;  ///< Sorted: classes, or hashes beside `rows`.
  Words rows;

  ROE_DEVICE std::uint32_t row_at(std::size_t position) const {
    return kind == Kind::Scan ? static_cast<std::uint32_t>(position) : rows[position];
  }
};

/// Finds each partial match's run of candidate rows. One more thread ends `counts` with a zero.
struct FindCandidates {
  ImageView image;
  PartialsView partials;
  Access access;
  std::uint32_t op;
  DeviceSpan<Operand> key;
  std::uint32_t hash_mask;
  std::uint32_t first_row;
  std::uint32_t end_row;
  Words starts;
  DeviceSpan<std::uint64_t> counts;

  ROE_DEVICE void operator()(std::size_t match) const {
    if (match == partials.count) {
      counts[match] = 0;
      return;
    }
    std::size_t begin = first_row;
    std::size_t end = end_row;
    if (access.kind != Access::Kind::Scan) {
      const std::uint64_t sought = key_of(match);
      begin = first_not_below(access.keys, 0, access.keys.size(), sought);
      end = first_not_below(access.keys, begin, access.keys.size(), sought + 1);
      if (access.kind == Access::Kind::ByClass) {
        begin = image.group_offsets[begin];
        end = image.group_offsets[end];
      }
      begin = first_not_below(access.rows, begin, end, first_row);
      end = first_not_below(access.rows, begin, end, end_row);
    }
    starts[match] = static_cast<std::uint32_t>(begin);
    counts[match] = end - begin;
  }

  ROE_DEVICE std::uint32_t key_of(std::size_t match) const {
    if (access.kind == Access::Kind::ByClass) {
      return partials.get(key[0], match);
    }
    RowSignature hash(op, static_cast<std::uint32_t>(key.size()));
    for (std::size_t k = 0; k < key.size(); ++k) {
      hash.add(partials.get(key[k], match));
    }
    return hash.value() & hash_mask;
  }
};

/// A partial match and a row that may extend it.
struct Candidate {
  std::uint32_t match;
  std::uint32_t row;

  ROE_DEVICE std::uint32_t get(Operand operand, const ImageView& image,
                               const PartialsView& partials) const {
    return operand.kind == Operand::Kind::Row ? image.value(row, operand.value)
                                              : partials.get(operand, match);
  }
};

/// Gives each candidate a thread, however they are spread over the partial matches, and compares
/// it in full. `equalities` holds pairs of operands.
struct CheckCandidates {
  ImageView image;
  PartialsView partials;
  Access access;
  Words starts;
  DeviceSpan<std::uint64_t> offsets;
  std::uint64_t first_candidate;
  DeviceSpan<Operand> equalities;
  std::uint32_t hidden_flags;
  DeviceSpan<Candidate> candidates;
  DeviceSpan<std::uint8_t> fits;

  ROE_DEVICE void operator()(std::size_t i) const {
    const std::uint64_t number = first_candidate + i;
    const std::size_t match = first_not_below(offsets, 0, offsets.size(), number + 1) - 1;
    const Candidate candidate{static_cast<std::uint32_t>(match),
                              access.row_at(starts[match] + (number - offsets[match]))};
    bool holds = (image.flags[candidate.row] & hidden_flags) == 0;
    for (std::size_t k = 0; holds && k < equalities.size(); k += 2) {
      holds = candidate.get(equalities[k], image, partials) ==
              candidate.get(equalities[k + 1], image, partials);
    }
    candidates[i] = candidate;
    fits[i] = holds ? 1 : 0;
  }
};

/// Writes the columns of each candidate that was kept.
struct BindRows {
  ImageView image;
  PartialsView partials;
  DeviceSpan<Candidate> candidates;
  Words kept;
  DeviceSpan<Operand> columns;
  PartialsView extended;

  ROE_DEVICE void operator()(std::size_t i) const {
    const Candidate candidate = candidates[kept[i]];
    for (std::size_t k = 0; k < columns.size(); ++k) {
      extended.words[k * extended.count + i] = candidate.get(columns[k], image, partials);
    }
  }
};

}  // namespace roe::ROE_BACKEND
