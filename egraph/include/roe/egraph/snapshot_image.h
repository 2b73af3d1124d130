#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "roe/egraph/device_byte_layout.h"

namespace roe {

struct ImageContents;

/// A frozen e-graph: the buffer that a device is sent, with the names and values that its words
/// stand for. It is always valid as a whole. Copies share one immutable buffer.
class SnapshotImage {
 public:
  static constexpr std::uint32_t kFormatVersion = 1;

  /// Both throw `Error` with the reason for a truncated or altered image, or one of another
  /// version.
  static SnapshotImage read(const std::filesystem::path& path);
  static SnapshotImage from_bytes(std::string_view bytes);

  /// Under a temporary name, which is then renamed.
  void write(const std::filesystem::path& path) const;
  std::string to_bytes() const;

  const CudaEGraphDeviceByteLayout& layout() const;

  /// The whole buffer, and one of the layout's spans of it.
  std::span<const std::uint32_t> words() const;
  std::span<const std::uint32_t> column(CudaEGraphDeviceByteSpan span) const;

  /// `op` is below `layout().counts().ops`.
  const std::string& op_name(std::size_t op) const;

 private:
  friend struct ImageContents;

  explicit SnapshotImage(std::shared_ptr<const ImageContents> contents)
      : contents_(std::move(contents)) {}

  std::shared_ptr<const ImageContents> contents_;
};

}  // namespace roe
