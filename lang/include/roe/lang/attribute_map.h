#pragma once

#include <functional>
#include <unordered_map>
#include <utility>

#include "roe/lang/term.h"

namespace roe {

/// Converts an IR's types or attributes to terms and back, each once. A value that has been given a
/// term comes back as itself, so its term need not say everything about it. `Value` is a handle.
template <class Value, class Hash = std::hash<Value>>
class AttributeMap {
 public:
  /// `describe(value)` gives the term of a new value, and may call this for the value's parts.
  /// Throws `Error` if another value has that term, since a graph would take the two for one.
  template <class Describe>
  Term term_of(const Value& value, Describe&& describe) {
    if (const auto known = terms_.find(value); known != terms_.end()) {
      return known->second;
    }
    Term term = describe(value);
    if (is_taken(term, value)) {
      throw Error("two different attributes have the term " + term.to_string_with_lets());
    }
    values_.try_emplace(term, value);
    return terms_.try_emplace(value, std::move(term)).first->second;
  }

  /// `build(term)` gives the value of a term that rules have made, and may call this for its parts.
  template <class Build>
  Value value_of(const Term& term, Build&& build) {
    const auto known = values_.find(term);
    return known != values_.end() ? known->second
                                  : values_.try_emplace(term, build(term)).first->second;
  }

  /// Whether the term stands for a value other than this one.
  bool is_taken(const Term& term, const Value& value) const {
    const auto known = values_.find(term);
    return known != values_.end() && !(known->second == value);
  }

 private:
  std::unordered_map<Value, Term, Hash> terms_;
  std::unordered_map<Term, Value> values_;
};

}  // namespace roe
