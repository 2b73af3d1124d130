#pragma once

// Not part of the API: how the templates of rules.h hand typed callbacks to the library.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "roe/lang/term.h"

namespace roe {
class Graph;
}  // namespace roe

namespace roe::detail {

class Session;

using PrimitiveCallback =
    std::function<std::optional<Term>(Graph& graph, std::span<const Term> arguments)>;

struct ErasedPrimitive {
  std::vector<Sort> parameters;
  Sort result;
  PrimitiveCallback call;
};

template <class T>
Sort sort_for() {
  if constexpr (std::is_same_v<T, bool>) {
    return Sort::boolean();
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == sizeof(std::int64_t)) {
    return Sort::i64();
  } else if constexpr (std::is_same_v<T, double>) {
    return Sort::f64();
  } else {
    static_assert(std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>,
                  "a primitive works on 64-bit integers, double, bool and strings");
    return Sort::string();
  }
}

template <class T>
decltype(auto) literal_as(const Term& term) {
  if constexpr (std::is_same_v<T, bool>) {
    return term.as_bool();
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(term.as_i64());
  } else if constexpr (std::is_same_v<T, double>) {
    return term.as_f64();
  } else {
    return term.as_string();
  }
}

template <class T>
struct Returned {
  static Sort sort() { return sort_for<T>(); }
  static std::optional<Term> term(const T& value) { return Term(value); }
};

template <class T>
struct Returned<std::optional<T>> {
  static Sort sort() { return sort_for<T>(); }
  static std::optional<Term> term(const std::optional<T>& value) {
    return value ? std::optional(Term(*value)) : std::nullopt;
  }
};

template <>
struct Returned<bool> {
  static Sort sort() { return Sort::unit(); }
  static std::optional<Term> term(bool holds) {
    return holds ? std::optional(Term()) : std::nullopt;
  }
};

template <class Return, class... Parameters>
ErasedPrimitive erase_primitive(std::function<Return(Parameters...)> function) {
  using Result = Returned<std::remove_cvref_t<Return>>;
  auto call = [function = std::move(function)](const Graph&, std::span<const Term> arguments) {
    return [&]<std::size_t... kAt>(std::index_sequence<kAt...>) {
      return Result::term(function(literal_as<std::remove_cvref_t<Parameters>>(arguments[kAt])...));
    }(std::index_sequence_for<Parameters...>());
  };
  return {{sort_for<std::remove_cvref_t<Parameters>>()...}, Result::sort(), std::move(call)};
}

/// Its own address, which stands for the type. Compilers are often built without RTTI.
template <class T>
inline constexpr const void* kTypeTag = static_cast<const void*>(&kTypeTag<T>);

struct ErasedAnalysis {
  using Fact = std::shared_ptr<const void>;

  const void* type = nullptr;
  std::function<Fact(const Graph&, const Term&)> make;
  std::function<Fact(const void* known, const void* more)> join;  ///< Null if nothing is new.
  std::function<std::optional<Term>(const void*)> equal_to;
};

template <class T, class Make, class Join, class EqualTo>
ErasedAnalysis erase_analysis(Make make, Join join, EqualTo equal_to) {
  ErasedAnalysis erased;
  erased.type = kTypeTag<T>;
  if (make) {
    erased.make = [make = std::move(make)](const Graph& graph, const Term& node) {
      return std::make_shared<const T>(make(graph, node));
    };
  }
  if (join) {
    erased.join = [join = std::move(join)](const void* known, const void* more) {
      const T& before = *static_cast<const T*>(known);
      T joined = join(before, *static_cast<const T*>(more));
      return joined == before ? nullptr : std::make_shared<const T>(std::move(joined));
    };
  }
  if (equal_to) {
    erased.equal_to = [equal_to = std::move(equal_to)](const void* fact) {
      return equal_to(*static_cast<const T*>(fact));
    };
  }
  return erased;
}

}  // namespace roe::detail
