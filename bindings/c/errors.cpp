#include <cstring>

#include "handles.h"

namespace roe::c {
namespace {

struct CallbackError {
  roe_error* error;
};

// Short enough to need no memory. It is never changed or freed.
roe_error* out_of_memory() {
  static roe_error error{"out of memory"};
  return &error;
}

}  // namespace

char* new_text(const std::string& text) {
  return static_cast<char*>(std::memcpy(new char[text.size() + 1], text.c_str(), text.size() + 1));
}

void throw_if(roe_error* error) {
  if (error != nullptr) {
    throw CallbackError{error};
  }
}

roe_error* current_error() noexcept {
  try {
    try {
      throw;
    } catch (const CallbackError& thrown) {
      return thrown.error;
    } catch (const Error& error) {
      const SourceLocation place = error.location().value_or(SourceLocation{});
      return new roe_error{error.what(), place.line, place.column};
    } catch (const std::bad_alloc&) {
      return out_of_memory();
    } catch (const std::exception& error) {
      return new roe_error{error.what()};
    } catch (...) {
      return new roe_error{"a callback threw an exception"};
    }
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
}

}  // namespace roe::c

const char* roe_version() { return ROE_VERSION; }

void roe_text_free(char* text) { delete[] text; }

roe_error* roe_error_new(const char* message) {
  return roe::c::guarded([&] { roe::c::throw_if(new roe_error{message}); });
}

void roe_error_free(roe_error* error) {
  if (error != roe::c::out_of_memory()) {
    delete error;
  }
}

const char* roe_error_message(const roe_error* error) { return error->message.c_str(); }
size_t roe_error_line(const roe_error* error) { return error->line; }
size_t roe_error_column(const roe_error* error) { return error->column; }
