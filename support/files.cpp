#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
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
  File(int stream, fs::path shown)
      : verb_("write"), shown_(std::move(shown)), descriptor_(fcntl(stream, F_DUPFD_CLOEXEC, 0)) {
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

  // Appends to `bytes` until it has `most`, or the file ends.
  void read_up_to(std::size_t most, std::string& bytes) const {
    std::size_t size = bytes.size();
    while (size < most) {
      if (size == bytes.size()) {
        bytes.resize(std::min(most, size <= stated_size() ? stated_size() + 1 : 2 * size + 4096));
      }
      const ssize_t got = read(descriptor_, bytes.data() + size, bytes.size() - size);
      check(got >= 0);
      if (got == 0) {
        break;
      }
      size += static_cast<std::size_t>(got);
    }
    bytes.resize(size);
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

bool names_descriptor(const fs::path& path) {
  std::error_code ignored;
  return fs::equivalent(path.parent_path(), "/proc/self/fd", ignored);
}

// Follows symbolic links, also to a file that is not there yet, but not out of /proc/self/fd.
fs::path link_target(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int link = 0; link < kMostLinks && fs::is_symlink(path, ignored) && !names_descriptor(path);
       ++link) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

// Opening such a file anew would write over what the stream has written, or the reverse.
bool write_to_own_stream(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  const fs::path target = link_target(path);
  int stream = -1;
  if (const std::string name = target.filename(); names_descriptor(target)) {
    std::from_chars(name.data(), name.data() + name.size(), stream);
  } else if (fs::is_regular_file(path, ignored)) {
    stream = fs::equivalent(path, "/dev/stderr", ignored) ? STDERR_FILENO : stream;
    stream = fs::equivalent(path, "/dev/stdout", ignored) ? STDOUT_FILENO : stream;
  }
  if (stream >= 0) {
    std::fflush(stdout);
    File(stream, path).write_all(bytes);
  }
  return stream >= 0;
}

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
  std::string bytes;
  file.read_up_to(max_bytes + 1, bytes);
  check_size(bytes.size());
  return bytes;
}

std::string read_file_start(const fs::path& path, std::size_t first,
                            const std::function<std::size_t(std::string_view)>& wanted) {
  const File file(path, O_RDONLY, "read", path);
  std::string bytes;
  file.read_up_to(first, bytes);
  file.read_up_to(wanted(bytes), bytes);
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  if (write_to_own_stream(path, bytes)) {
    return;
  }
  std::error_code ignored;
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
    File(path, O_WRONLY, "write", path).write_all(bytes);
    return;
  }
  const fs::path target = link_target(path);
  const fs::path temporary =
      target.parent_path() / fmt::format(".roe-{:08x}.tmp", std::random_device()());
  const File file(temporary, O_WRONLY | O_CREAT | O_EXCL, "write", path);
  try {
    copy_permissions(target, temporary);
    file.write_all(bytes);
    file.check(rename(temporary.c_str(), target.c_str()) == 0);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

void append_to_file(const fs::path& path, std::string_view bytes) {
  if (!write_to_own_stream(path, bytes)) {
    File(path, O_WRONLY | O_CREAT | O_APPEND, "write", path).write_all(bytes);
  }
}

void copy_permissions(const fs::path& model, const fs::path& file) {
  struct stat status{};
  if (stat(model.c_str(), &status) != 0) {
    return;
  }
  // The group's rights must not pass to another group.
  const bool keeps_group = chown(file.c_str(), status.st_uid, status.st_gid) == 0 ||
                           chown(file.c_str(), static_cast<uid_t>(-1), status.st_gid) == 0;
  chmod(file.c_str(), status.st_mode & (keeps_group ? 0777U : 0707U));
}

bool has_extension(const fs::path& path, std::string_view extension) {
  return std::ranges::equal(path.extension().string(), extension, {},
                            [](unsigned char c) { return std::tolower(c); });
}

void make_folder(const fs::path& path) {
  std::error_code code;
  fs::create_directories(path, code);
  if (code) {
    throw file_error("create the folder", path, code.value());
  }
}

}  // namespace roe
