#pragma once

// The check folder resolves the names in forms, infers their sorts, and compiles them to the
// engine's tables, queries, actions and schedules.

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lang/check/journal.h"
#include "rewrite/engine/engine.h"
#include "rewrite/primitives/primitive_catalog.h"
#include "rewrite/run/schedule.h"
#include "syntax/reader.h"

namespace roe {

class Expressions;

struct Global {
  GlobalId id;
  SortId sort;

  auto operator<=>(const Global&) const = default;
};

using Meaning = std::variant<SortId, TableId, RulesetId, Global>;

/// The names that a program has declared. Sorts, tables, rulesets and globals share one space.
class Names {
 public:
  explicit Names(const Values& values);

  /// Both throw `Error` if the name is taken.
  void check_free(Symbol name) const;
  void declare(Symbol name, Meaning meaning);

  /// How many have been declared. `take_back` frees all but the first `count`.
  std::size_t size() const { return entries_.size(); }
  void take_back(std::size_t count);
  const std::string& name_at(std::size_t position) const { return entries_[position].name; }

  /// Null if the name means nothing, or something of another kind.
  template <class T>
  const T* find(std::string_view name) const {
    return std::get_if<T>(meaning(name));
  }
  const Meaning* meaning(std::string_view name) const {
    const Entry* entry = entry_of(name);
    return entry == nullptr ? nullptr : &entry->meaning;
  }

  /// False only if no name starts with `$`.
  bool has_had_dollar() const { return has_had_dollar_; }

  /// Each throws `Error`, with a suggestion, unless `name` names such a thing.
  SortId sort(Symbol name) const { return require<SortId>(name); }
  TableId table(Symbol name) const { return require<TableId>(name); }
  RulesetId ruleset(Symbol name) const { return require<RulesetId>(name); }

  /// "a sort", "a global" and so on, or "" for a name that is not declared.
  std::string_view kind_of(std::string_view name) const;

  /// Where a name was declared, if it was, and in a text.
  Span place_of(std::string_view name) const {
    const Entry* entry = entry_of(name);
    return entry == nullptr ? Span() : entry->place;
  }

  /// Oldest first.
  template <class T>
  std::vector<std::string_view> all() const {
    std::vector<std::string_view> names;
    for (const Entry& entry : entries_) {
      if (std::holds_alternative<T>(entry.meaning) && entry_of(entry.name) == &entry) {
        names.push_back(entry.name);
      }
    }
    return names;
  }

 private:
  struct Entry {
    std::string name;
    Meaning meaning;
    Span place;
  };

  // Each bucket is a chain from its newest name, which so hides an older one and is the first to
  // go.
  struct Link {
    std::uint32_t hash;
    std::uint32_t older;
  };
  static constexpr std::uint32_t kNone = ~0U;

  const Entry* entry_of(std::string_view name) const;
  std::uint32_t& bucket(std::uint32_t hash) { return buckets_[hash & (buckets_.size() - 1)]; }

  template <class T>
  T require(Symbol name) const {
    const T* found = find<T>(name.text);
    if (found == nullptr) {
      fail_unknown(name, Meaning(T{}), all<T>());
    }
    return *found;
  }

  [[noreturn]] void fail_unknown(Symbol name, const Meaning& wanted,
                                 const std::vector<std::string_view>& candidates) const;

  bool has_had_dollar_ = false;
  std::deque<Entry> entries_;
  Buffer<Link> links_;  // By entry.
  Buffer<std::uint32_t> buckets_{256, kNone};
};

/// What a program has declared, beside what is in its engine.
struct Scope {
  Names names;
  PrimitiveCatalog catalog = {};
  std::set<SortId> relation_sorts = {};
  std::set<TableId> older_constructors = {};  ///< Declared with `function`; `set` on one unites.
  std::map<SortId, std::string> redirections = {};  ///< From `:internal-uf`.
  /// By name, function sort and bound sorts, so that equal `unstable-fn` forms give equal values.
  std::map<std::tuple<std::string, SortId, std::vector<SortId>>, Word> callees = {};
  std::map<std::string, SchedulerId, std::less<>> schedulers = {};  ///< From the top level.
  std::size_t fresh_tables = 0;                                     ///< Made for `unstable-fresh!`.
};

/// What the compilers of forms work in.
struct Context {
  Engine& engine;
  Scope& scope;
  Journal& journal;
  bool strict = false;  ///< Globals must start with `$`, and other variables must not.

  /// Warns that `place` is written in an older form, once for each `advice`.
  std::function<void(Span place, std::string_view advice)> note_older_form;

  /// Within `fail`: a schedule that names an unknown ruleset or scheduler fails only when it runs.
  bool expects_failure = false;
  /// A combined ruleset may name one that is declared later.
  bool combines_later_rulesets = true;
  /// Sees the expressions of each rule or command once their sorts are known.
  std::function<void(const Expressions&)> on_solved = {};

  EGraph& graph() const { return engine.graph; }
  Values& values() const { return engine.graph.values(); }

  /// Keeps the literals of what is compiled during its life for that long, or for a history's.
  Pool::Keeping keep_literals() const {
    return {values().pool(), engine.history ? Pool::Keep::ForEver : Pool::Keep::ForCall};
  }
};

}  // namespace roe
