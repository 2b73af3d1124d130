#include "support/staged_files.h"

#include <fmt/core.h>

#include <random>

#include "roe/support/error.h"
#include "support/files.h"

namespace roe {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, std::string_view cause) {
  throw Error(fmt::format("cannot write `{}`: {}", path.string(), cause));
}

// The error names the file that is aside, which means nothing to the user.
[[noreturn]] void cannot_write(const fs::path& path, const Error& error) {
  cannot_write(path, error.cause().substr(error.cause().rfind(": ") + 2));
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

}  // namespace

StagedFiles::StagedFiles(fs::path folder)
    : folder_(std::move(folder)),
      is_new_(!is_there(folder_)),
      aside_(folder_ / fmt::format(".roe-{:08x}", std::random_device()())) {
  make_folder(folder_);
  make_folder(aside_);
  std::error_code ignored;
  fs::permissions(aside_, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                  ignored);
}

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  fs::remove_all(aside_, ignored);
  if (is_new_) {
    fs::remove(folder_, ignored);  // Only if it is empty.
  }
}

void StagedFiles::add(const fs::path& name, std::string_view bytes) {
  std::error_code ignored;
  if (fs::is_directory(folder_ / name, ignored)) {
    cannot_write(folder_ / name, "it is a folder");
  }
  try {
    make_folder((aside_ / name).parent_path());
    write_file(aside_ / name, bytes);
    copy_permissions(folder_ / name, aside_ / name);
  } catch (const Error& error) {
    cannot_write(folder_ / name, error);
  }
  names_.push_back(name);
}

void StagedFiles::append(const fs::path& name, std::string_view bytes) {
  try {
    append_to_file(aside_ / name, bytes);
  } catch (const Error& error) {
    cannot_write(folder_ / name, error);
  }
}

void StagedFiles::commit() {
  for (const fs::path& name : names_) {
    make_folder((folder_ / name).parent_path());
  }
  for (const fs::path& name : names_) {
    std::error_code error;
    fs::rename(aside_ / name, folder_ / name, error);
    if (error) {
      cannot_write(folder_ / name, error.message());
    }
  }
  for (const fs::path& name : dropped_) {
    std::error_code error;
    if (is_there(folder_ / name) && !fs::remove(folder_ / name, error)) {
      throw Error(fmt::format("cannot remove the outdated `{}`: {}", (folder_ / name).string(),
                              error.message()));
    }
    if (name.has_parent_path() &&
        fs::is_directory(fs::symlink_status(folder_ / name.parent_path(), error))) {
      fs::remove(folder_ / name.parent_path(), error);  // Only if it is empty.
    }
  }
}

}  // namespace roe
