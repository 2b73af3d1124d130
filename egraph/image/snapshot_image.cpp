// The image's file format, which docs/gpu.md describes.

#include "roe/egraph/snapshot_image.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

#include "egraph/image/image_contents.h"
#include "roe/egraph/error.h"
#include "support/files.h"

namespace roe {
namespace {

constexpr std::array<char, 8> kImageMagic = {'R', 'O', 'E', 'I', 'M', 'A', 'G', 'E'};

struct ImageHeader {
  std::array<char, 8> magic = kImageMagic;
  std::uint64_t version = SnapshotImage::kFormatVersion;
  std::uint64_t checksum = 0;  // Of all that follows it.
  std::uint64_t file_bytes = 0;
  std::uint64_t exact_floats = 0;
  CudaEGraphDeviceByteLayout::Counts counts = {};
  std::array<std::uint64_t, 4> zeros = {};
};
static_assert(sizeof(ImageHeader) == CudaEGraphDeviceByteLayout::kAlignment);

std::uint64_t checksum_of(std::string_view file) {
  file.remove_prefix(offsetof(ImageHeader, file_bytes));
  return XXH64(file.data(), file.size(), 0);
}

// The names and values are numbers, each a word, and lists that start with their length.
class NameWriter {
 public:
  explicit NameWriter(std::string& file) : file_(file) {}

  void number(std::size_t value) {
    const Word word = to_u32(value);
    file_.append(reinterpret_cast<const char*>(&word), sizeof word);
  }

  template <class Items>
  void list(const Items& items) {
    number(items.size());
    if (!items.empty()) {
      file_.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]);
    }
  }

 private:
  std::string& file_;
};

class NameReader {
 public:
  explicit NameReader(std::string_view rest) : rest_(rest) {}

  bool is_at_end() const { return rest_.empty(); }

  Word number() {
    Word word = 0;
    std::memcpy(&word, take(sizeof word).data(), sizeof word);
    return word;
  }

  template <class Kind>
  Kind kind(Kind last) {
    const Word word = number();
    if (word > static_cast<Word>(last)) {
      throw Error(fmt::format("it is malformed: {} is no kind of sort or table", word));
    }
    return static_cast<Kind>(word);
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
  std::string_view take(std::size_t bytes) {
    if (bytes > rest_.size()) {
      throw Error("it is malformed: its names and values run past its end");
    }
    return std::exchange(rest_, rest_.substr(bytes)).substr(0, bytes);
  }

  std::string_view rest_;
};

void write_names(const ImageContents& image, NameWriter out) {
  out.number(image.sorts.size());
  for (const auto& [name, kind, parameters] : image.sorts) {
    out.list(name);
    out.number(static_cast<Word>(kind));
    out.list(parameters);
  }
  for (const auto& [name, kind, columns] : image.ops) {
    out.list(name);
    out.number(static_cast<Word>(kind));
    out.list(columns);
  }
  out.number(image.callees.size());
  for (const auto& [name, bound] : image.callees) {
    out.list(name);
    out.list(bound);
  }
  out.number(image.values.size());
  for (const auto& [word, value] : image.values) {
    out.number(word);
    out.number(index_of(value.sort));
    out.list(value.text);
    out.list(value.words);
  }
}

void read_names(NameReader in, ImageContents& image) {
  for (Word left = in.number(); left != 0; --left) {
    image.sorts.push_back({in.text(), in.kind(SortKind::Maybe), in.list<SortId>()});
  }
  while (image.ops.size() < image.layout.counts().ops) {
    image.ops.push_back({in.text(), in.kind(TableKind::Function), in.list<SortId>()});
  }
  for (Word left = in.number(); left != 0; --left) {
    image.callees.push_back({in.text(), in.list<SortId>()});
  }
  for (Word left = in.number(); left != 0; --left) {
    const Word word = in.number();
    image.values[word] = {SortId{in.number()}, in.text(), in.list<Word>()};
  }
  if (!in.is_at_end()) {
    throw Error("it is malformed: there are bytes after its last value");
  }
}

ImageHeader read_header(std::string_view file) {
  const std::string_view magic(kImageMagic.data(), kImageMagic.size());
  if (file.empty() || !magic.starts_with(file.substr(0, magic.size()))) {
    throw Error("it is not a snapshot image; `roe snapshot` writes those");
  }
  ImageHeader header;
  std::ranges::copy(file.substr(0, sizeof header), reinterpret_cast<char*>(&header));
  if (file.size() >= offsetof(ImageHeader, checksum) &&
      header.version != SnapshotImage::kFormatVersion) {
    throw Error(fmt::format("it has format version {}, and this roe reads version {}",
                            header.version, SnapshotImage::kFormatVersion));
  }
  if (file.size() < sizeof header) {
    throw Error(
        fmt::format("it is truncated: it has {} bytes, which is less than a header", file.size()));
  }
  if (file.size() != header.file_bytes) {
    throw Error(fmt::format("it is {}: it has {} bytes, and its header says {}",
                            file.size() < header.file_bytes ? "truncated" : "altered", file.size(),
                            header.file_bytes));
  }
  if (checksum_of(file) != header.checksum) {
    throw Error("it is altered or damaged: its checksum does not match");
  }
  return header;
}

ImageContents parse_image(std::string_view file) {
  const ImageHeader header = read_header(file);
  ImageContents image;
  image.layout = CudaEGraphDeviceByteLayout(header.counts);
  image.exact_floats = header.exact_floats != 0;
  file.remove_prefix(sizeof header);
  if (image.layout.byte_size() > file.size()) {
    throw Error("it is malformed: its counts need more bytes than it has");
  }
  image.words.resize(image.layout.byte_size() / sizeof(Word));
  std::memcpy(image.words.data(), file.data(), image.layout.byte_size());
  read_names(NameReader(file.substr(image.layout.byte_size())), image);
  validate(image);
  return image;
}

SnapshotImage open_image(std::string_view file, const std::string& name) {
  try {
    return parse_image(file).into_image();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot use {}: {}", name, error.cause()));
  }
}

}  // namespace

SnapshotImage SnapshotImage::read(const std::filesystem::path& path) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 38;
  return open_image(read_file(path, kMostBytes), fmt::format("`{}`", path.string()));
}

SnapshotImage SnapshotImage::from_bytes(std::string_view bytes) {
  return open_image(bytes, "this image");
}

void SnapshotImage::write(const std::filesystem::path& path) const { write_file(path, to_bytes()); }

std::string SnapshotImage::to_bytes() const {
  std::string file(sizeof(ImageHeader), '\0');
  file.append(reinterpret_cast<const char*>(words().data()), words().size_bytes());
  write_names(*contents_, NameWriter(file));
  ImageHeader header{.file_bytes = file.size(),
                     .exact_floats = contents_->exact_floats ? 1U : 0U,
                     .counts = layout().counts()};
  std::memcpy(file.data(), &header, sizeof header);
  header.checksum = checksum_of(file);
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

const CudaEGraphDeviceByteLayout& SnapshotImage::layout() const { return contents_->layout; }
std::span<const std::uint32_t> SnapshotImage::words() const { return contents_->words; }

std::span<const std::uint32_t> SnapshotImage::column(CudaEGraphDeviceByteSpan span) const {
  return contents_->column(span);
}

const std::string& SnapshotImage::op_name(std::size_t op) const {
  return contents_->ops.at(op).name;
}

}  // namespace roe
