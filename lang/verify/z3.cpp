#include "lang/verify/z3.h"

#include "roe/support/error.h"
#include "support/shared_library.h"

namespace roe::verify {
namespace {

// These few are declared here, so that building roe needs nothing of Z3's.
struct Z3Functions {
  SharedLibrary library{{"libz3.so.4", "libz3.so"}, "install Z3 (libz3-4 on Debian)"};
  void* (*make_context)(void*) = library.function<void*(void*)>("Z3_mk_context");
  void (*free_context)(void*) = library.function<void(void*)>("Z3_del_context");
  void (*set_error_handler)(void*,
                            void*) = library.function<void(void*, void*)>("Z3_set_error_handler");
  const char* (*evaluate)(void*, const char*) =
      library.function<const char*(void*, const char*)>("Z3_eval_smtlib2_string");
};

const Z3Functions& z3_functions() {
  static const Z3Functions functions;
  return functions;
}

}  // namespace

Z3::Z3() : context_(z3_functions().make_context(nullptr)) {
  z3_functions().set_error_handler(context_, nullptr);
}

Z3::~Z3() { z3_functions().free_context(context_); }

std::string Z3::run(const std::string& commands) {
  std::string printed = z3_functions().evaluate(context_, commands.c_str());
  // An error is a line `(error "line 1 column 2: cause")`.
  if (printed.starts_with("(error \"")) {
    const std::size_t cause = printed.starts_with("(error \"line ") ? printed.find(": ") + 2 : 8;
    throw Error(printed.substr(cause, printed.find("\")\n", cause) - cause));
  }
  printed.erase(printed.find_last_not_of('\n') + 1);
  return printed;
}

}  // namespace roe::verify
