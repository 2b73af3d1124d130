#pragma once

// Declarations and rules, from text and from C++. The two mix freely: text can name whatever C++
// has declared, and C++ finds what text has declared through `sort` and `op`.
//
// A callback runs on the thread that called roe, never on a worker or a device. It may read the
// graph that it is given, and only a primitive with `writes_graph` may change it. What it throws
// comes out unchanged.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "roe/lang/detail/callbacks.h"
#include "roe/lang/term.h"

namespace roe {

class Graph;

namespace printed {
class TermText;
}  // namespace printed

/// The values of a pattern's variables: literals, containers and classes.
class Match {
 public:
  /// Throws `Error` if the pattern has no such variable.
  const Term& operator[](const Term& variable) const;

  /// What the left side, or the first fact, matched.
  const Term& root() const { return values_.front(); }

 private:
  friend struct detail::Access;
  Match() = default;

  std::shared_ptr<const std::vector<Term>> variables_;
  std::vector<Term> values_;
};

/// A rule as lists and reports show it. Each direction of a `birewrite` is one.
struct RuleInfo {
  std::string name;  ///< Its own or, if it has none, its file and line.
  bool is_named = false;
  std::string arrow;  ///< "=>" or "<=" for a `birewrite`. A name of its own ends with it.
  std::string ruleset;
  std::optional<SourceLocation> place;
  std::string text;
};

/// One entry of a file of terms.
struct WrittenTerm {
  SourceLocation place;
  Term term;
  std::optional<Error> error = {};  ///< Why there is no term.
};

/// A constructor, function or relation.
struct TableInfo {
  Op op;
  bool is_function;
  bool is_hidden;  ///< `print-size` and extraction leave it out.
  bool is_extractable;
  std::uint64_t cost;
  std::size_t rows;
  bool is_relation = false;
};

struct LanguageOptions {
  /// Lets rule text read and write files: `include`, `input`, `output` and `:file`.
  bool allow_files = false;
  /// 0.0 and -0.0 are always two values. With this, `!=` tells them apart too.
  bool exact_floats = false;
  /// Records what `Graph::explain` and `Graph::prove` need, which makes runs slower and larger.
  bool explanations = false;
  std::function<void(const std::string& message)> on_warning = {};
  /// With `explanations`: records every match, and looks for short explanations and proofs.
  bool short_proofs = false;
  /// The names of globals must start with `$`, and those of other variables must not.
  bool strict = false;
  /// Every rule fires on all its matches in each iteration, and not only on the new ones.
  bool naive = false;
  /// Gives each sort its `Sort::opaque`. Without it there is only what the rules declare.
  bool opaque_leaves = true;
  /// No schedule runs a rule for which this holds. It must always answer alike for one rule.
  std::function<bool(const RuleInfo& rule)> leaves_out = {};
  /// Takes rewrites that state commutativity and associativity as declarations of those laws.
  /// `on_warning` is told which.
  bool modulo_ac = false;
};

struct ConstructorOptions {
  std::uint32_t cost = 1;
  bool extractable = true;
  /// As `:commutative` and `:associative`. The second needs the first.
  bool commutative = false;
  bool associative = false;
};

struct PrimitiveOptions {
  /// If so, a rule that calls it takes all its matches again in each iteration.
  bool reads_graph = true;
  /// Its last parameter may be given any number of times, or not at all. No checkpoint can keep it.
  bool is_variadic = false;
  /// What errors call it, and what `Graph::load` finds it by. By default, its name serves.
  std::string description = {};
  /// It may also `add`, `unite`, `set`, `subsume` and `remove`, so no query can call it. Its
  /// changes are part of the iteration, and it cannot read them back. It counts as reading the
  /// graph.
  bool writes_graph = false;
};

struct RuleOptions {
  std::string name = {};
  std::string ruleset = {};     ///< Declared if it is new.
  std::vector<Term> when = {};  ///< Further facts that must match.
  /// Sees the graph as it was when the iteration began.
  std::function<bool(const Graph& graph, const Match& match)> guard = {};
  bool subsume = false;  ///< Hides a rewrite's left side from rules and extraction.
  /// It takes the place of the ruleset's rule of the same name, which must exist.
  bool replace = false;
  /// Where it was written, if that is not the line of C++ that adds it.
  std::optional<SourceLocation> place = {};
};

/// A fact of type `T` about every class of a sort, which roe keeps up to date.
template <class T>
struct Analysis {
  /// The fact that one node gives. It can read `graph.data<T>` of the node's arguments.
  std::function<T(const Graph& graph, const Term& node)> make;

  /// What follows from two facts about one class. It must be commutative, associative and
  /// idempotent, and able to change a fact only finitely often.
  std::function<T(const T& a, const T& b)> join;

  /// Optional: a term that every class with this fact equals, such as a constant.
  std::function<std::optional<Term>(const T& fact)> equal_to = {};

  /// Any analysis converts to one without its type.
  operator detail::ErasedAnalysis() const {
    return detail::erase_analysis<T>(make, join, equal_to);
  }
};

enum class Container : std::uint8_t { Vec, Set, MultiSet, Map, Pair };

/// Sorts, operators, rules and analyses, with any terms that their text added. A copy is
/// independent. Threads may share `const` access. Bad input throws `Error`.
class Rules {
 public:
  using Primitive = detail::PrimitiveCallback;
  using RightSide = std::function<std::optional<Term>(const Graph& graph, const Match& match)>;

  explicit Rules(LanguageOptions options = {});
  static Rules from_text(std::string_view text, LanguageOptions options = {});
  static Rules from_file(const std::filesystem::path& path, LanguageOptions options = {});

  /// One of the files that ship with roe, such as "arithmetic". They are in the library.
  static Rules shipped(std::string_view name, LanguageOptions options = {});

  Rules(const Rules& other);
  Rules(Rules&& other) noexcept = default;
  Rules& operator=(Rules other);
  ~Rules() = default;

  /// Each runs more commands. After an error, those before it stay in effect.
  void load_text(std::string_view text, std::string_view name = "<text>");
  void load_file(const std::filesystem::path& path);
  void load_shipped(std::string_view name);

  /// Replaces the options' `on_warning`. Copies that have been made keep theirs.
  void set_on_warning(std::function<void(const std::string& message)> handler);

  Sort sort(std::string_view name) const;
  Op op(std::string_view name) const;

  /// Reads one term or pattern. A global stands for its value, and any other name is a variable.
  Term parse(std::string_view text) const;

  /// A term that a command gave, with its sharing.
  Term parse(const printed::TermText& printed) const;

  /// Reads the terms of a file, given its bytes and name. One that is wrong spoils no other, as
  /// long as each term starts a line. Throws `Error` only if the bytes are not text.
  std::vector<WrittenTerm> parse_all(std::string bytes, std::string name) const;

  /// What has been declared, oldest first. The ops are the tables, and then the primitives by name.
  std::vector<Sort> list_sorts() const;
  std::vector<Op> list_ops() const;
  std::vector<TableInfo> list_tables() const;
  std::vector<RuleInfo> list_rules() const;
  std::vector<std::pair<std::string, Term>> list_globals() const;

  /// The value of a global. Throws `Error` if there is none of this name.
  Term global(std::string_view name) const;

  /// The sort of what the first fact matches, and the facts' variables, each with its sort.
  /// Errors name `place`.
  std::pair<Sort, std::vector<Term>> infer_sorts(const std::vector<Term>& facts,
                                                 const SourceLocation& place = {"<pattern>", 1});

  Sort add_sort(std::string_view name);
  Sort add_sort(std::string_view name, Container container, const std::vector<Sort>& elements);

  /// A sort of values that stand for the caller's own objects. `(name "text")` makes one from a
  /// string, and is how one comes out. No checkpoint can keep such a sort.
  Sort add_text_sort(std::string_view name);

  Op add_constructor(std::string_view name, const std::vector<Sort>& parameters, const Sort& result,
                     ConstructorOptions options = {});
  Op add_relation(std::string_view name, const std::vector<Sort>& parameters);

  /// `merge` combines a key's old and new values. Without it, a second value is an error.
  Op add_function(std::string_view name, const std::vector<Sort>& parameters, const Sort& result,
                  const std::optional<Op>& merge = {});

  /// A pure function of `std::int64_t`, `std::uint64_t`, `double`, `bool` and strings. It returns
  /// one of those, or a `std::optional` where it can have no value. If it returns a plain `bool` it
  /// is a test, like `<`: it has no value where it returns false.
  template <class Function>
  Op add_primitive(std::string_view name, Function function) {
    auto [parameters, result, call] = detail::erase_primitive(std::function(std::move(function)));
    return add_primitive(name, parameters, result, std::move(call), {.reads_graph = false});
  }

  /// A primitive on any sorts, which may read the graph. In a query, the term that it returns is
  /// only looked up. The program's own primitives may share a name if their parameters differ.
  Op add_primitive(std::string_view name, const std::vector<Sort>& parameters, const Sort& result,
                   Primitive primitive, const PrimitiveOptions& options = {});

  /// Unites each match of `left` with `right`. A callback returns nothing to pass a match over.
  void add_rewrite(const Term& left, const Term& right, const RuleOptions& options = {},
                   std::source_location where = std::source_location::current());
  void add_rewrite(const Term& left, RightSide right, const RuleOptions& options = {},
                   std::source_location where = std::source_location::current());

  /// For each match of all `facts`, adds the terms in `actions` and takes the `roe::actions`.
  void add_rule(const std::vector<Term>& facts, const std::vector<Term>& actions,
                const RuleOptions& options = {},
                std::source_location where = std::source_location::current());

  /// Takes the rules whose `RuleInfo::name` this is out of the ruleset. What they have added to the
  /// graph stays. Throws `Error` if there is none.
  void remove_rule(std::string_view name, std::string_view ruleset = {});

  /// A sort can have one analysis of each type.
  template <std::equality_comparable T>
  void add_analysis(const Sort& sort, const Analysis<T>& analysis) {
    add_erased_analysis(sort, analysis);
  }

 private:
  friend struct detail::Access;
  explicit Rules(std::shared_ptr<detail::Session> session) : session_(std::move(session)) {}

  void add_erased_analysis(const Sort& sort, detail::ErasedAnalysis analysis);

  std::shared_ptr<detail::Session> session_;
};

}  // namespace roe
