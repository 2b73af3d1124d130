#include "support/framed_file.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "roe/support/error.h"
#include "support/files.h"

namespace roe {
namespace {

struct FrameHeader {
  std::array<char, 8> magic;
  std::uint64_t version;
  std::uint64_t checksum;
  std::uint64_t file_bytes;
};
static_assert(sizeof(FrameHeader) == FileFrame::kBytes);

FrameHeader header_of(std::string_view file) {
  FrameHeader header{};
  file.copy(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

std::uint64_t checksum_of(std::string_view file) {
  file.remove_prefix(offsetof(FrameHeader, file_bytes));
  return xxh64(file, 0);
}

}  // namespace

void FileFrame::close(std::string& file) const {
  FrameHeader header{{}, version, 0, file.size()};
  magic.copy(header.magic.data(), header.magic.size());
  std::memcpy(file.data(), &header, sizeof header);
  header.checksum = checksum_of(file);
  std::memcpy(file.data(), &header, sizeof header);
}

std::string_view FileFrame::open(std::string_view file) const {
  if (file.empty() || !magic.starts_with(file.substr(0, magic.size()))) {
    throw Error(std::string(if_foreign));
  }
  const FrameHeader header = header_of(file);
  if (file.size() >= offsetof(FrameHeader, checksum) && header.version - 1 >= version) {
    throw Error(fmt::format("it has format version {}, and this roe reads up to version {}",
                            header.version, version));
  }
  if (file.size() < kBytes) {
    throw Error(
        fmt::format("it is truncated: it has {} bytes, which is less than a header", file.size()));
  }
  if (file.size() < header.file_bytes) {
    throw Error(fmt::format("it is truncated: it has {} bytes, and its header says {}", file.size(),
                            header.file_bytes));
  }
  if (file.size() > header.file_bytes) {
    throw Error(fmt::format("it is altered: it goes on past the {} bytes that its header gives",
                            header.file_bytes));
  }
  if (checksum_of(file) != header.checksum) {
    throw Error("it is altered or damaged: its checksum does not match");
  }
  return file.substr(kBytes);
}

std::string FileFrame::read(const std::filesystem::path& path) const {
  return read_file_start(path, kBytes, [this](std::string_view start) {
    const FrameHeader header = header_of(start);
    const bool is_known = start.starts_with(magic) && header.version - 1 < version;
    return is_known ? std::max(header.file_bytes, header.file_bytes + 1) : 0;
  });
}

std::string_view ByteReader::take(std::size_t bytes) {
  require_well_formed(bytes <= rest_.size(), "its contents run past its end");
  return std::exchange(rest_, rest_.substr(bytes)).substr(0, bytes);
}

std::uint32_t ByteReader::number_below(std::size_t bound, std::string_view what) {
  const std::uint32_t value = number();
  if (value >= bound) {
    fail_malformed(fmt::format("{} is out of range for {}", value, what));
  }
  return value;
}

void fail_malformed(std::string_view fault) {
  throw Error(fmt::format("it is malformed: {}", fault));
}

std::uint64_t xxh64(std::string_view bytes, std::uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

}  // namespace roe
