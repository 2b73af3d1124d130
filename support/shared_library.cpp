#include "support/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <filesystem>

#include "roe/support/error.h"

// A program that cannot be given a run path, as one that Cargo links, may define this instead.
extern "C" [[gnu::weak]] const char* roe_plugin_folder();

namespace roe {

SharedLibrary::SharedLibrary(const std::vector<std::string>& files, std::string_view remedy) {
  std::string first_failure;
  for (const std::string& file : files) {
    handle_ = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) {
      return;
    }
    first_failure = first_failure.empty() ? dlerror() : first_failure;
  }
  throw Error(fmt::format("cannot load {}; {}", first_failure, remedy));
}

// Looks beside the program only if it is in a bin/: another folder's parent may be world-writable.
SharedLibrary SharedLibrary::plugin(const char* folder, const char* file, std::string_view remedy) {
  std::error_code ignored;
  const std::filesystem::path own =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  const std::filesystem::path beside = own.filename() == "bin" ? own.parent_path() / folder : "";
  const std::filesystem::path first = roe_plugin_folder != nullptr ? roe_plugin_folder() : beside;
  return {{(first / file).string(), (beside / file).string(), file}, remedy};
}

std::filesystem::path SharedLibrary::folder() const {
  const link_map* entry = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0
             ? std::filesystem::path(entry->l_name).parent_path()
             : "";
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) {
    throw Error(fmt::format("cannot find the function {} in its library", name));
  }
  return address;
}

}  // namespace roe
