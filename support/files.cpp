#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "roe/support/error.h"

namespace roe {
namespace {

namespace fs = std::filesystem;

Error file_error(std::string_view verb, const fs::path& path, int code) {
  return Error(fmt::format("cannot {} `{}`: {}", verb, path.string(),
                           std::generic_category().message(code)));
}

class File {
 public:
  // Errors name `shown`, the path that the user gave.
  File(const fs::path& path, int flags, std::string_view verb, fs::path shown)
      : verb_(verb),
        shown_(std::move(shown)),
        descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    check(descriptor_ >= 0);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  std::size_t stated_size() const {
    struct stat status{};
    check(fstat(descriptor_, &status) == 0);
    return S_ISREG(status.st_mode) ? static_cast<std::size_t>(status.st_size) : 0;
  }

  std::size_t read_some(char* into, std::size_t room) const {
    const ssize_t got = read(descriptor_, into, room);
    check(got >= 0);
    return static_cast<std::size_t>(got);
  }

  void write_all(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
      check(written >= 0);
      bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }

  void check(bool ok) const {
    if (!ok) {
      throw file_error(verb_, shown_, errno);
    }
  }

 private:
  std::string_view verb_;
  fs::path shown_;
  int descriptor_;
};

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  const File file(path, O_RDONLY, "read", path);
  const auto check_size = [&](std::size_t size) {
    if (size > max_bytes) {
      throw Error(fmt::format("cannot read `{}`: it is larger than the limit of {} MiB",
                              path.string(), max_bytes >> 20));
    }
  };
  check_size(file.stated_size());
  std::string bytes(file.stated_size() + 1, '\0');
  std::size_t size = 0;
  while (const std::size_t got = file.read_some(bytes.data() + size, bytes.size() - size)) {
    check_size(size += got);
    if (size == bytes.size()) {
      bytes.resize(std::min(2 * size + 4096, max_bytes + 1));
    }
  }
  bytes.resize(size);
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
    File(path, O_WRONLY, "write", path).write_all(bytes);
    return;
  }
  const fs::path linked = fs::canonical(path, ignored);
  const fs::path& target = linked.empty() ? path : linked;
  const fs::path temporary =
      target.parent_path() / fmt::format(".roe-{:08x}.tmp", std::random_device()());
  const File file(temporary, O_WRONLY | O_CREAT | O_EXCL, "write", path);
  try {
    file.write_all(bytes);
    file.check(rename(temporary.c_str(), target.c_str()) == 0);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

void append_to_file(const fs::path& path, std::string_view bytes) {
  File(path, O_WRONLY | O_CREAT | O_APPEND, "write", path).write_all(bytes);
}

void make_folder(const fs::path& path) {
  std::error_code code;
  fs::create_directories(path, code);
  if (code) {
    throw file_error("create the folder", path, code.value());
  }
}

}  // namespace roe
