#pragma once

// The c folder is the C API: each function wraps one call of the public C++ API. This is what is
// behind its handles, and how exceptions become errors.

#include <memory>
#include <string>

#include "roe/pass/optimizer.h"
#include "roe/roe.h"

// NOLINTBEGIN(readability-identifier-naming): the names are those of roe.h.
struct roe_error {
  std::string message;
  std::size_t line = 0;
  std::size_t column = 0;
};

struct roe_rules : roe::Rules {};
struct roe_options : roe::Options {};
struct roe_stop : std::stop_source {};
struct roe_graph : roe::Graph {};
struct roe_optimizer : roe::Optimizer {};
struct roe_result : roe::Result {};
// NOLINTEND(readability-identifier-naming)

namespace roe::c {

// A `roe_term` is never defined, so that a call's own arguments can be handed out as such.
inline const Term& term_of(const roe_term* handle) {
  return *reinterpret_cast<const Term*>(handle);
}
inline const roe_term* handle_of(const Term& term) {
  return reinterpret_cast<const roe_term*>(&term);
}
inline roe_term* new_term(Term term) {
  return reinterpret_cast<roe_term*>(new Term(std::move(term)));
}

/// For `roe_text_free`.
char* new_text(const std::string& text);

/// Carries a callback's error, if there is one, out to the call of roe.
void throw_if(roe_error* error);

/// Call it in a `catch` block.
roe_error* current_error() noexcept;

template <class Work>
roe_error* guarded(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

/// Calls `release` when the last copy goes, or at once if it throws.
inline std::shared_ptr<void> keep_data(void* data, roe_release release) {
  return {data, [release](void* held) {
            if (release != nullptr) {
              release(held);
            }
          }};
}

}  // namespace roe::c
