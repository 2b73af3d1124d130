#include "support/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "roe/support/error.h"

namespace roe {

SharedLibrary::SharedLibrary(std::initializer_list<std::string> files, std::string_view remedy) {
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

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) {
    throw Error(fmt::format("cannot find the function {} in its library", name));
  }
  return address;
}

}  // namespace roe
