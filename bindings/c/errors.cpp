// Errors, and text that the caller frees.

#include <algorithm>
#include <cstring>

#include "handles.h"

namespace roe::c {
namespace {

// A limit may end a run before a callback's error has come out of it.
struct CallbackError {
  std::unique_ptr<roe_error, void (*)(roe_error*)> error;
};

// Short enough to need no memory. It is never changed or freed.
roe_error* out_of_memory() {
  static roe_error error{"out of memory"};
  return &error;
}

}  // namespace

// The size comes before the text.
char* new_text(const std::string& text) {
  const std::size_t size = text.size();
  char* const block = new char[sizeof(size) + size + 1];
  std::memcpy(block, &size, sizeof(size));
  return static_cast<char*>(std::memcpy(block + sizeof(size), text.c_str(), size + 1));
}

void require(std::initializer_list<Needed> pointers, std::source_location caller) {
  if (std::ranges::any_of(pointers, &Needed::is_null)) {
    throw Error(std::string("a pointer that must not be NULL is NULL in a call of ") +
                caller.function_name());
  }
}

void throw_if(roe_error* error) {
  if (error != nullptr) {
    throw CallbackError{{error, roe_error_free}};
  }
}

roe_error* current_error() noexcept {
  try {
    try {
      throw;
    } catch (CallbackError& thrown) {
      return thrown.error.release();
    } catch (const Error& error) {
      return new roe_error{error.what(), error.cause(),
                           error.location().value_or(SourceLocation{})};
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

size_t roe_text_size(const char* text) {
  size_t size = 0;
  if (text != nullptr) {
    std::memcpy(&size, text - sizeof(size), sizeof(size));
  }
  return size;
}

void roe_text_free(char* text) { delete[] (text != nullptr ? text - sizeof(size_t) : nullptr); }

roe_error* roe_error_new(const char* message) {
  return roe::c::guarded({message}, [&] { roe::c::throw_if(new roe_error{message}); });
}

void roe_error_free(roe_error* error) {
  if (error != roe::c::out_of_memory()) {
    delete error;
  }
}

const char* roe_error_message(const roe_error* error) {
  return error != nullptr ? error->message.c_str() : nullptr;
}

const char* roe_error_cause(const roe_error* error) {
  return error != nullptr ? error->cause.c_str() : nullptr;
}

const char* roe_error_file(const roe_error* error) {
  return error != nullptr ? error->place.file.c_str() : nullptr;
}

size_t roe_error_line(const roe_error* error) { return error != nullptr ? error->place.line : 0; }

size_t roe_error_column(const roe_error* error) {
  return error != nullptr ? error->place.column : 0;
}
