#pragma once

// What roe's binary files share: a header ("frame") that detects a foreign, truncated, altered or
// other-version file, and little-endian numbers and lists after it.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/numbers.h"

namespace roe {

/// A file starts with 8 bytes of magic, and its version, checksum and size in 64 bits each. The
/// checksum is XXH64 of all that follows it.
struct FileFrame {
  static constexpr std::size_t kBytes = 32;

  std::string_view magic;
  std::uint64_t version;        ///< The one that is written. Any from 1 to this is read.
  std::string_view if_foreign;  ///< The cause that is given for a file of another kind.

  /// Fills in the first `kBytes` of a file.
  void close(std::string& file) const;

  /// Checks the frame and returns what follows. Throws `Error` with a cause that starts with "it".
  std::string_view open(std::string_view file) const;

  /// Reads the file, but only its start if that is enough for `open` to refuse it.
  std::string read(const std::filesystem::path& path) const;
};

class ByteWriter {
 public:
  explicit ByteWriter(std::string& file) : file_(file) {}

  template <class Items>
  void items(const Items& items) {
    if (!items.empty()) {
      file_.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]);
    }
  }

  /// Its length, and then its items.
  template <class Items>
  void list(const Items& items) {
    number(items.size());
    this->items(items);
  }

  template <class T>
  void plain(T value) {
    file_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  /// In 32 bits.
  void number(std::size_t value) { plain(to_u32(value)); }

 private:
  std::string& file_;
};

/// A read past the end throws `Error`, before it allocates anything.
class ByteReader {
 public:
  explicit ByteReader(std::string_view rest) : rest_(rest) {}

  std::size_t left() const { return rest_.size(); }
  std::string_view take(std::size_t bytes);

  template <class T>
  T plain() {
    T value{};
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::uint32_t number() { return plain<std::uint32_t>(); }
  std::uint32_t number_below(std::size_t bound, std::string_view what);
  bool flag() { return number_below(2, "a flag") != 0; }

  template <class Kind>
  Kind kind(Kind last) {
    return static_cast<Kind>(number_below(static_cast<std::size_t>(last) + 1, "a kind"));
  }

  std::string text() { return std::string(take(number())); }

  template <class T>
  std::vector<T> list() {
    const std::string_view bytes = take(std::size_t{number()} * sizeof(T));
    std::vector<T> items(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, reinterpret_cast<char*>(items.data()));
    return items;
  }

 private:
  std::string_view rest_;
};

/// Throws `Error`, "it is malformed: " and the fault.
[[noreturn]] void fail_malformed(std::string_view fault);

inline void require_well_formed(bool holds, std::string_view fault) {
  if (!holds) {
    fail_malformed(fault);
  }
}

/// The checksum of frames, for other files to use too.
std::uint64_t xxh64(std::string_view bytes, std::uint64_t seed);

}  // namespace roe
