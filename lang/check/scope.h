#pragma once

// The check folder resolves the names in forms, infers their sorts, and compiles them to the
// engine's tables, queries, actions and schedules.

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "lang/check/journal.h"
#include "rewrite/engine/engine.h"
#include "rewrite/primitives/primitive_catalog.h"
#include "rewrite/run/schedule.h"
#include "syntax/reader.h"

namespace roe {

struct Global {
  GlobalId id;
  SortId sort;

  bool operator==(const Global&) const = default;
};

using Meaning = std::variant<SortId, TableId, RulesetId, Global>;

/// The names that a program has declared. Sorts, tables, rulesets and globals share one space.
class Names {
 public:
  explicit Names(const Values& values);

  /// Both throw `Error` if the name is taken.
  void check_free(Symbol name) const;
  void declare(Symbol name, Meaning meaning);

  /// Frees one name, or each whose meaning `is_gone`.
  void forget(const std::string& name) { entries_.erase(name); }
  void forget_if(const std::function<bool(const Meaning&)>& is_gone);

  /// Null if the name means nothing, or something of another kind.
  template <class T>
  const T* find(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : std::get_if<T>(&found->second.meaning);
  }

  /// Each throws `Error`, with a suggestion, unless `name` names such a thing.
  SortId sort(Symbol name) const { return require<SortId>(name); }
  TableId table(Symbol name) const { return require<TableId>(name); }
  RulesetId ruleset(Symbol name) const { return require<RulesetId>(name); }

  /// "a sort", "a global" and so on, or "" for a name that is not declared.
  std::string_view kind_of(std::string_view name) const;

  /// Where a name was declared, if it was, and in a text.
  Span place_of(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? Span() : found->second.place;
  }

  /// In no particular order.
  template <class T>
  std::vector<std::string_view> all() const {
    std::vector<std::string_view> names;
    for (const auto& [name, entry] : entries_) {
      if (std::holds_alternative<T>(entry.meaning)) {
        names.push_back(name);
      }
    }
    return names;
  }

 private:
  struct Entry {
    Meaning meaning;
    Span place;
  };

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

  std::unordered_map<std::string, Entry, TextHash, std::equal_to<>> entries_;
};

/// What `push` saves beside the engine.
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

  EGraph& graph() const { return engine.graph; }
  Values& values() const { return engine.graph.values(); }

  /// Keeps the literals of what is compiled during its life for that long, or for a history's.
  Pool::Keeping keep_literals() const {
    return {values().pool(), engine.history ? Pool::Keep::ForEver : Pool::Keep::ForCall};
  }
};

}  // namespace roe
