#pragma once

// Terms, and the sorts and operators that they are made of. All three are immutable and cheap to
// copy, and threads may share them. Nothing here recurses on a term's depth.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "roe/egraph/sort_kind.h"
#include "roe/support/error.h"

namespace roe {

namespace detail {
struct Access;
struct OpData;
struct SortData;
struct TermNode;
}  // namespace detail

class Op;
class Term;

/// The type of a term. Its name, like any other, may be any UTF-8 text but the empty one. It stands
/// for its name, so it serves any `Rules` that declare that name.
class Sort {
 public:
  static Sort unit();
  static Sort boolean();
  static Sort i64();
  static Sort f64();
  static Sort string();

  /// For a sort that is known by its parts, as in another process. `Rules` check it on each use.
  Sort(std::string name, SortKind kind);

  Sort(const Sort&) = default;
  Sort& operator=(const Sort&) = default;
  ~Sort() = default;

  const std::string& name() const;
  SortKind kind() const;

  /// True for a `datatype` or plain `sort`, whose terms can be united.
  bool is_class() const;

  /// The constructor `(NAME.opaque i64)`, which every class sort has: a numbered leaf for
  /// something that roe should not look into.
  Op opaque() const;

  bool operator==(const Sort& other) const;

 private:
  friend struct detail::Access;
  explicit Sort(std::shared_ptr<const detail::SortData> data) : data_(std::move(data)) {}

  std::shared_ptr<const detail::SortData> data_;
};

/// A constructor, function, relation or primitive. It stands for its name and signature, so it
/// serves any `Rules` that declare the same.
class Op {
 public:
  /// For an op that is known by its parts, as in another process. `Rules` check it on each use.
  Op(std::string name, std::vector<Sort> parameters, const Sort& result);

  /// One of the language's own primitives, or a word such as `panic`. `result` is the sort of its
  /// calls, for where nothing else would tell.
  static Op overloaded(std::string name, std::optional<Sort> result = {});

  Op(const Op&) = default;
  Op& operator=(const Op&) = default;
  ~Op() = default;

  const std::string& name() const;

  /// The language's own primitives are overloaded, so they have neither parameters nor a result.
  std::span<const Sort> parameters() const;
  std::optional<Sort> result() const;

  bool is_opaque() const;

  /// The term that calls this. Throws `Error` if the arguments do not fit the parameters.
  template <std::convertible_to<Term>... Arguments>
  Term operator()(Arguments&&... arguments) const;
  Term operator()(std::vector<Term> arguments) const;

  bool operator==(const Op& other) const;

 private:
  friend struct detail::Access;
  explicit Op(std::shared_ptr<const detail::OpData> data) : data_(std::move(data)) {}

  std::shared_ptr<const detail::OpData> data_;
};

/// A literal, a call, a pattern's variable, or a class of an e-graph. A call shares its arguments
/// with whatever else holds them, so a term is a DAG.
class Term {
 public:
  enum class Kind : std::uint8_t { Unit, Bool, I64, F64, String, Call, Variable, Class };

  /// The unit value, `()`.
  Term() = default;

  /// Literals convert. An integer or enumerator of any type is an i64 with the same 64 bits.
  template <std::integral T>
  Term(T value)
      : kind_(std::same_as<T, bool> ? Kind::Bool : Kind::I64),
        bits_(static_cast<std::uint64_t>(value)) {}
  template <class T>
    requires std::is_enum_v<T>
  Term(T value) : Term(static_cast<std::int64_t>(value)) {}
  Term(double value);
  Term(std::string_view text);
  Term(const std::string& text) : Term(std::string_view(text)) {}
  Term(const char* text) : Term(std::string_view(text)) {}
  Term(std::nullptr_t) = delete;

  Term(const Term& other) noexcept;
  Term(Term&& other) noexcept
      : kind_(std::exchange(other.kind_, Kind::Unit)),
        bits_(std::exchange(other.bits_, 0)),
        node_(std::exchange(other.node_, nullptr)) {}
  Term& operator=(Term other) noexcept {
    std::swap(kind_, other.kind_);
    std::swap(bits_, other.bits_);
    std::swap(node_, other.node_);
    return *this;
  }
  ~Term() {
    if (node_ != nullptr) {
      release(node_);
    }
  }

  Kind kind() const { return kind_; }

  /// Nothing for a variable, or for a call whose overload is not yet known.
  std::optional<Sort> sort() const;

  /// True for a call of `op`.
  bool is(const Op& op) const;

  /// A call's arguments. Other terms have none.
  std::span<const Term> args() const;

  /// Each throws `Error` if the term has no such part. References last as long as the term.
  const Op& op() const;
  const Term& operator[](std::size_t argument) const;
  bool as_bool() const;
  std::int64_t as_i64() const;
  double as_f64() const;
  const std::string& as_string() const;
  const std::string& variable_name() const;

  /// A class's number in its graph, for a reader's own arrays, and nothing for any other term. Two
  /// classes that the graph has handed out since it last changed are equal just if these are.
  std::optional<std::uint32_t> class_id() const {
    return kind_ == Kind::Class ? std::optional(static_cast<std::uint32_t>(bits_)) : std::nullopt;
  }

  /// The term in the rule language. Written in full, a DAG can be exponentially long: over 2 GiB
  /// is an `Error`. With `let`s, each shared call is written once.
  std::string to_string() const;
  std::string to_string_with_lets() const;

  /// By structure. Whether a graph has united two terms is `Graph::equal`.
  bool operator==(const Term& other) const;
  std::size_t hash() const;

 private:
  friend struct detail::Access;
  static void release(detail::TermNode* node) noexcept;

  Kind kind_ = Kind::Unit;
  std::uint64_t bits_ = 0;
  detail::TermNode* node_ = nullptr;
};

template <std::convertible_to<Term>... Arguments>
Term Op::operator()(Arguments&&... arguments) const {
  std::vector<Term> terms;
  terms.reserve(sizeof...(arguments));
  (terms.emplace_back(std::forward<Arguments>(arguments)), ...);
  return (*this)(std::move(terms));
}

std::ostream& operator<<(std::ostream& stream, const Term& term);

/// A pattern's variable. Equal names are one variable, but each use of "_" is a new one.
Term var(std::string_view name);

/// The same with a sort. Alone, as a rewrite's left side or a rule's fact, it matches every class
/// of that sort.
Term var(std::string_view name, const Sort& sort);

/// The fact that two patterns match the same value.
Term eq(Term a, Term b);

/// For a goal: the fact that one of these facts holds.
Term any_of(std::vector<Term> facts);

/// What a rule can do beside adding a term.
namespace actions {
Term unite(Term a, Term b);
Term set(Term function_call, Term value);
Term subsume(Term call);
Term remove(Term call);
}  // namespace actions

/// Every call in `roots`, after its arguments. One that is shared is listed once.
std::vector<Term> subterms(const std::vector<Term>& roots);
std::vector<Term> subterms(const Term& root);

}  // namespace roe

template <>
struct std::hash<roe::Term> {
  std::size_t operator()(const roe::Term& term) const { return term.hash(); }
};
