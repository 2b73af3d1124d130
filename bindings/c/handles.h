#pragma once

// The c folder is the C API: each function wraps one call of the public C++ API. This is what is
// behind its handles, and how exceptions become errors.

#include <initializer_list>
#include <memory>
#include <source_location>
#include <string>

#include "roe/pass/optimizer.h"
#include "roe/roe.h"

// NOLINTBEGIN(readability-identifier-naming): the names are those of roe.h.
struct roe_error {
  std::string message;
  std::string cause = message;
  roe::SourceLocation place = {};
};

struct roe_options : roe::Options {};
struct roe_stop : std::stop_source {};
struct roe_optimizer : roe::Optimizer {};
struct roe_result : roe::Result {};
struct roe_rows : roe::RowList {};
// NOLINTEND(readability-identifier-naming)

namespace roe::c {

// These three handles are never defined, so that objects which belong to others can be lent as
// such: a call's arguments, a graph's rules, and the graph that calls a primitive.
inline const Term& term_of(const roe_term* handle) {
  return *reinterpret_cast<const Term*>(handle);
}
inline const roe_term* handle_of(const Term& term) {
  return reinterpret_cast<const roe_term*>(&term);
}
inline roe_term* new_term(Term term) {
  return reinterpret_cast<roe_term*>(new Term(std::move(term)));
}

inline Rules& rules_of(roe_rules* handle) { return *reinterpret_cast<Rules*>(handle); }
inline const Rules& rules_of(const roe_rules* handle) {
  return *reinterpret_cast<const Rules*>(handle);
}
inline Graph& graph_of(roe_graph* handle) { return *reinterpret_cast<Graph*>(handle); }

/// Throws `Error` if one of them is null.
std::vector<Term> terms_of(const roe_term* const* handles, std::size_t count);

/// Either may be null.
Options options_of(const roe_options* given, const roe_stop* stop);

/// For `roe_text_free`.
char* new_text(const std::string& text);

/// Carries a callback's error, if there is one, out to the call of roe.
void throw_if(roe_error* error);

/// Call it in a `catch` block.
roe_error* current_error() noexcept;

/// A pointer that a call cannot do without.
struct Needed {
  template <class Pointer>
  Needed(Pointer* pointer) : is_null(pointer == nullptr) {}

  bool is_null;
};

/// Throws `Error`, naming the caller, if one of them is null.
void require(std::initializer_list<Needed> pointers,
             std::source_location caller = std::source_location::current());

template <class Work>
roe_error* guarded(std::initializer_list<Needed> pointers, const Work& work,
                   std::source_location caller = std::source_location::current()) noexcept {
  try {
    require(pointers, caller);
    work();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

/// `guarded` for a call that adds a callback. `work` gets the callback's data, which is released
/// when its last copy goes, whatever fails.
template <class Work>
roe_error* guarded_with(void* data, roe_release release, std::initializer_list<Needed> pointers,
                        const Work& work,
                        std::source_location caller = std::source_location::current()) noexcept {
  return guarded({}, [&] {
    const std::shared_ptr<void> kept(data, [release](void* held) {
      if (release != nullptr) {
        release(held);
      }
    });
    require(pointers, caller);
    work(kept);
  });
}

}  // namespace roe::c
