#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <utility>

#include "roe/lang/term.h"

namespace roe {

/// Converts an IR's types or attributes to terms and back, each once. A value that has been given a
/// term comes back as itself, so its term need not say everything about it. `Value` is a handle.
///
/// A callback may call the map for the parts of what it is given. Over 500 levels are an `Error`.
template <class Value, class Hash = std::hash<Value>>
class AttributeMap {
 public:
  /// `describe` gives the term of a new value. Throws `Error` if another value has that term, since
  /// a graph would take the two for one.
  Term term_of(const Value& value, const std::function<Term(const Value&)>& describe) {
    if (const auto known = terms_.find(value); known != terms_.end()) {
      return known->second;
    }
    const Level level(depth_);
    Term term = describe(value);
    if (is_taken(term, value)) {
      throw Error("two different attributes have the term " + term.to_string_with_lets());
    }
    values_.try_emplace(term, value);
    return terms_.try_emplace(value, std::move(term)).first->second;
  }

  /// `build` gives the value of a term that rules have made.
  Value value_of(const Term& term, const std::function<Value(const Term&)>& build) {
    if (const auto known = values_.find(term); known != values_.end()) {
      return known->second;
    }
    const Level level(depth_);
    return values_.try_emplace(term, build(term)).first->second;
  }

  /// Whether the term stands for a value other than this one.
  bool is_taken(const Term& term, const Value& value) const {
    const auto known = values_.find(term);
    return known != values_.end() && !(known->second == value);
  }

 private:
  class Level {
   public:
    explicit Level(unsigned& depth) : depth_(depth) {
      constexpr unsigned kMostLevels = 500;
      if (depth_ == kMostLevels) {
        throw Error("a type or an attribute may nest at most " + std::to_string(depth_) + " deep");
      }
      ++depth_;
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --depth_; }

   private:
    unsigned& depth_;
  };

  std::unordered_map<Value, Term, Hash> terms_;
  std::unordered_map<Term, Value> values_;
  unsigned depth_ = 0;
};

}  // namespace roe
