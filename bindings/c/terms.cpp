#include <algorithm>
#include <array>

#include "handles.h"

using roe::Term;
using roe::c::guarded;
using roe::c::handle_of;
using roe::c::new_term;
using roe::c::term_of;

static_assert(ROE_CLASS == static_cast<int>(Term::Kind::Class));

std::vector<Term> roe::c::terms_of(const roe_term* const* handles, std::size_t count) {
  if (count != 0 && (handles == nullptr || std::count(handles, handles + count, nullptr) != 0)) {
    throw Error("a list of terms is NULL, or has a NULL in it");
  }
  std::vector<Term> terms(count);
  std::transform(handles, handles + count, terms.begin(), term_of);
  return terms;
}

roe_error* roe_term_parse(const roe_rules* rules, const char* text, roe_term** term) {
  return guarded({rules, text, term},
                 [&] { *term = new_term(roe::c::rules_of(rules).parse(text)); });
}

roe_error* roe_term_call(const roe_rules* rules, const char* name, const roe_term* const* arguments,
                         size_t count, roe_term** term) {
  return guarded({rules, name, term}, [&] {
    *term = new_term(roe::c::rules_of(rules).op(name)(roe::c::terms_of(arguments, count)));
  });
}

roe_error* roe_term_unit(roe_term** term) {
  return guarded({term}, [&] { *term = new_term({}); });
}

roe_error* roe_term_bool(bool value, roe_term** term) {
  return guarded({term}, [&] { *term = new_term(value); });
}

roe_error* roe_term_i64(int64_t value, roe_term** term) {
  return guarded({term}, [&] { *term = new_term(value); });
}

roe_error* roe_term_f64(double value, roe_term** term) {
  return guarded({term}, [&] { *term = new_term(value); });
}

roe_error* roe_term_string(const char* bytes, size_t size, roe_term** term) {
  return guarded({size != 0 ? bytes : "", term},
                 [&] { *term = new_term(std::string_view(bytes, size)); });
}

roe_error* roe_term_copy(const roe_term* original, roe_term** term) {
  return guarded({original, term}, [&] { *term = new_term(term_of(original)); });
}

void roe_term_free(roe_term* term) { delete reinterpret_cast<Term*>(term); }

roe_kind roe_term_kind(const roe_term* term) {
  return term != nullptr ? static_cast<roe_kind>(term_of(term).kind()) : ROE_UNIT;
}

const char* roe_term_name(const roe_term* term) {
  return roe_term_kind(term) == ROE_CALL ? term_of(term).op().name().c_str() : nullptr;
}

size_t roe_term_arity(const roe_term* term) {
  return term != nullptr ? term_of(term).args().size() : 0;
}

const roe_term* roe_term_argument(const roe_term* term, size_t index) {
  return index < roe_term_arity(term) ? handle_of(term_of(term)[index]) : nullptr;
}

bool roe_term_as_bool(const roe_term* term) {
  return roe_term_kind(term) == ROE_BOOL && term_of(term).as_bool();
}

int64_t roe_term_as_i64(const roe_term* term) {
  return roe_term_kind(term) == ROE_I64 ? term_of(term).as_i64() : 0;
}

double roe_term_as_f64(const roe_term* term) {
  return roe_term_kind(term) == ROE_F64 ? term_of(term).as_f64() : 0;
}

const char* roe_term_as_string(const roe_term* term, size_t* size) {
  const bool is_string = roe_term_kind(term) == ROE_STRING;
  if (size != nullptr) {
    *size = is_string ? term_of(term).as_string().size() : 0;
  }
  return is_string ? term_of(term).as_string().c_str() : nullptr;
}

const char* roe_term_sort(const roe_term* term) {
  // A literal does not hold its sort, as a call or a class does.
  constexpr std::array kOfLiterals = {"Unit", "bool", "i64", "f64", "String"};
  if (roe_term_kind(term) <= ROE_STRING) {
    return term != nullptr ? kOfLiterals[roe_term_kind(term)] : nullptr;
  }
  const std::optional<roe::Sort> sort = term_of(term).sort();
  return sort ? sort->name().c_str() : nullptr;
}

uint32_t roe_term_class_id(const roe_term* term) {
  return term != nullptr ? term_of(term).class_id().value_or(ROE_NO_CLASS) : ROE_NO_CLASS;
}

roe_error* roe_term_equal(const roe_term* a, const roe_term* b, bool* is_equal) {
  return guarded({a, b, is_equal}, [&] { *is_equal = term_of(a) == term_of(b); });
}

size_t roe_term_hash(const roe_term* term) { return term != nullptr ? term_of(term).hash() : 0; }

const void* roe_term_identity(const roe_term* term) { return roe_term_argument(term, 0); }

roe_error* roe_term_to_text(const roe_term* term, char** text) {
  return guarded({term, text}, [&] { *text = roe::c::new_text(term_of(term).to_string()); });
}
