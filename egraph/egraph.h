#pragma once

// The egraph folder stores an e-graph as a database does. Each operator has a table, an e-node is a
// row of it, and an e-class is an id in one union-find. Adding a row is hash-consing, and a commit
// restores congruence. The folder knows nothing of rules.

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "egraph/changed_classes.h"
#include "egraph/commit_log.h"
#include "egraph/container_forwarding.h"
#include "egraph/early_merges.h"
#include "egraph/flag_log.h"
#include "egraph/input_rows.h"
#include "egraph/laws/law.h"
#include "egraph/origins.h"
#include "egraph/rebuild_scratch.h"
#include "egraph/table/table.h"
#include "egraph/table/union_find.h"
#include "egraph/table_uses.h"
#include "egraph/values/values.h"

namespace roe {

class EGraph;

/// The object that owns a graph with callbacks. Copies of a graph share their callbacks, so a
/// callback uses this to find the state that belongs to the copy it is called on.
class Embedder {
 public:
  virtual ~Embedder() = default;
};

/// Decides a function's value when a key gets a second one. May add terms and unions, or throw.
using MergeFunction = std::function<Word(EGraph& graph, Word old_value, Word new_value)>;

/// A merge function that only computes a number or a bool from its two values, on any thread.
using PureMerge =
    std::function<Word(EGraph& graph, WorkMeter& meter, Word old_value, Word new_value)>;

enum class TableKind : std::uint8_t { Constructor, Relation, Function };

struct Schema {
  std::string name;
  TableKind kind = TableKind::Constructor;
  std::vector<SortId> columns = {};  ///< The arguments, then the result.
  MergeFunction merge = {};          ///< A function without one refuses a second value.
  std::uint64_t cost = 1;
  /// A function with the same arguments whose i64, if it is not negative, replaces `cost`.
  std::optional<TableId> cost_table = {};
  bool extractable = true;
  bool hidden = false;  ///< Left out of listings and of extraction.
  /// For an analysis: how many rows a commit will add for each new class of its argument's sort.
  std::uint32_t rows_per_class = 0;
  /// True if repeating an earlier write changes nothing, as with `min` but not with `+`.
  bool merge_ignores_repeats = false;
  /// True if the order of the writes does not matter either, as with `min` but not with `old`.
  bool merge_is_join = false;
  PureMerge pure_merge = {};  ///< The same as `merge`, if that is pure.
  std::string spelling = {};  ///< How rule text writes the name, if it has to be quoted.
  std::optional<Law> law = {};

  const std::string& written_name() const { return spelling.empty() ? name : spelling; }
  SortId result() const { return columns.back(); }
  std::uint32_t arity() const { return to_u32(columns.size() - 1); }
  bool is_function() const { return kind == TableKind::Function; }

  /// True for a table that roe made: an analysis's, or one that holds a rule's fresh classes.
  bool is_generated() const { return rows_per_class != 0 || name.starts_with('@'); }

  /// Its rows are what egg would count as e-nodes.
  bool holds_nodes() const { return kind == TableKind::Constructor && !hidden; }

  /// Its rows may be in an extracted term.
  bool makes_terms() const { return !is_function() && extractable && !hidden; }
};

struct RowPlace {
  TableId table;
  RowId row;
};

/// A set of tables over one union-find, changed in transactions.
///
/// Between transactions every stored word is canonical and keys are unique. During a transaction
/// the committed ("sealed") rows do not change, so a matcher can read them while their matches are
/// applied. A word passed in must have been canonical when the transaction began, or be made in it.
class EGraph {
 public:
  explicit EGraph(bool exact_floats = false) : values_(exact_floats) {}

  Values& values() { return values_; }
  const Values& values() const { return values_; }
  const UnionFind& classes() const { return classes_; }

  /// Counts the work of actions, merge functions and commits.
  WorkMeter& meter() { return meter_; }

  /// The embedder is kept when a copy replaces the rest of the graph.
  void set_embedder(Embedder& embedder) { embedder_ = &embedder; }
  bool has_embedder() const { return embedder_ != nullptr; }
  Embedder& embedder() const { return *embedder_; }

  /// Invalidates references to tables.
  TableId add_table(Schema schema);
  void set_cost_table(TableId constructor, TableId costs);
  bool has_cost_tables() const { return has_cost_tables_; }

  /// A row with a law is removed and subsumed in both its orders. The rest is up to a `Closure`.
  void set_law(TableId constructor, std::optional<Law> law);
  std::span<const TableId> law_tables() const { return law_tables_; }
  bool has_laws() const { return !law_tables_.empty(); }
  bool has_sums() const { return has_sums_; }

  /// Changes with the laws, and whenever an associative row is removed or subsumed.
  std::uint64_t laws_version() const { return laws_version_; }

  /// The ids that commits have displaced since the last call, while some law was associative.
  Buffer<Word> take_united() { return std::move(united_); }

  /// True if a commit's rows or errors can depend on when it learns of each union.
  bool sees_order_of_unions() const { return sees_order_of_unions_; }

  /// A constructor's costs are unfinished if a run ended before its `set-cost` rules saturated.
  void set_costs_finished(TableId constructor, bool are_finished);
  bool has_unfinished_costs() const { return !unfinished_costs_.empty(); }
  bool has_unfinished_costs(TableId constructor) const {
    return unfinished_costs_.contains(constructor);
  }

  /// Counts of declarations. `take_back` removes all later ones, whose tables must be empty.
  struct Declared {
    std::size_t sorts;
    std::size_t callees;
    std::size_t tables;
    std::size_t globals;

    bool operator==(const Declared&) const = default;
  };
  Declared declared() const {
    return {values_.sort_count(), values_.callee_count(), tables_.size(), globals_.size()};
  }
  void take_back(const Declared& kept);

  std::size_t table_count() const { return tables_.size(); }
  const Schema& schema(TableId id) const { return *schemas_[index_of(id)]; }
  const Table& table(TableId id) const { return tables_[index_of(id)]; }

  /// The tables with a column of this sort.
  std::span<const TableId> tables_using(SortId sort) const {
    return index_of(sort) < tables_using_.size() ? tables_using_[index_of(sort)]
                                                 : std::span<const TableId>();
  }

  /// An index over the sealed rows. It keeps its address while `index_version` stays the same, but
  /// may fall behind.
  const ColumnIndex& index(TableId id, std::span<const std::uint32_t> columns, Workers& workers,
                           const Poll& poll);
  void drop_indexes();
  std::uint64_t index_version() const { return index_version_; }

  /// A global's value follows unions once they are committed.
  GlobalId add_global(SortId sort, Word value, std::string name = {});
  Word global(GlobalId id);
  Word global(GlobalId id) const {
    return committed_form(global_sort(id), globals_[index_of(id)].word);
  }
  void set_global(GlobalId id, Word value) { globals_[index_of(id)].word = value; }
  std::size_t global_count() const { return globals_.size(); }
  SortId global_sort(GlobalId id) const { return globals_[index_of(id)].sort; }

  /// Clears the values of all named globals except `kept`. A query that names a cleared global has
  /// no match, and an action that uses one is an error.
  void clear_globals(const std::set<GlobalId>& kept);
  bool has_cleared_globals() const { return !cleared_globals_.empty(); }
  bool is_cleared(GlobalId id) const { return cleared_globals_.contains(id); }

  /// The globals that have a name and a value.
  const std::map<std::string, GlobalId, std::less<>>& named_globals() const {
    return named_globals_;
  }

  /// The leader of a class under all unions so far. The class comment says which ids are allowed.
  Word find(Word id) { return classes_.find(id); }
  bool has_pending_unions() const { return !displaced_.empty(); }

  /// Classes for rows that are yet to be written, with consecutive ids. Returns the first.
  Word make_classes(std::size_t count) { return classes_.make_sets(count); }

  /// See `Table::reserve` and `Table::expect`.
  void reserve(TableId id, std::size_t more, Workers& workers) { touch(id).reserve(more, workers); }
  void expect_rows(TableId id, std::size_t more) { touch(id).expect(more); }

  /// The class of a constructor's or relation's row, which is added if it is absent.
  Word add(TableId id, Key key);

  struct Batch {
    std::span<const Column> keys;
    std::size_t count;
    /// Its classes are replaced by their leaders, since a stale key would add a duplicate. This has
    /// the conditions of `merge_early`.
    bool follows_unions = false;
  };
  void add_many(TableId id, Batch batch, Word* results, Workers& workers);

  /// `add_many` for keys that differ from each other and from those of all the table's rows.
  void add_distinct(TableId id, std::span<const Column> keys, std::size_t count, Word* results,
                    Workers& workers) {
    touch(id).append_distinct(keys, count, classes_, results, workers.threads());
  }

  /// Puts each row in its class at once, so that later calls of `add` return that class.
  void add_many_to(TableId id, Batch batch, Column classes, Workers& workers);

  /// This form also sets `changed[i]` if item `i` added a row or joined two classes.
  void add_many_to(TableId id, std::span<const Column> keys, std::span<std::uint8_t> changed,
                   Column classes, Workers& workers);

  void unite(SortId sort, Word a, Word b) {
    if (a != b) {
      displaced_.reserve(displaced_.size() + 1);
      if (const std::optional<Word> loser = classes_.unite(a, b)) {
        displaced_.push_back({sort, *loser});
        ++unions_;
      }
    }
  }

  /// These three take effect at `commit`, removals first. Writing to a constructor's row unites its
  /// class with `value`.
  void write(TableId id, Key key, Word value);
  void remove(TableId id, Key key);
  void subsume(TableId id, Key key);

  /// From now on, subsuming a row makes it new, so that rules which match subsumed rows see it.
  void renew_subsumed_rows() { renews_subsumed_rows_ = true; }

  /// A row's result before this transaction, or `kNoValue`. Within `commit`, its current result.
  Word read(TableId id, Key key) const;

  /// Appends the live rows of constructors and relations in a class, subsumed ones too. As with
  /// `read`, those are the committed rows, or within `commit` the current ones. There it takes time
  /// in proportion to the transaction.
  void list_nodes(Value a_class, std::vector<RowPlace>& rows);

  /// The form in which `read` and `list_nodes` know a word.
  Word readable_form(SortId sort, Word word) const {
    return committing_ ? canonical(sort, word) : committed_form(sort, word);
  }
  bool is_committing() const { return committing_; }

  /// The rows that the transaction has appended so far, and its unions.
  struct Effects {
    std::size_t rows = 0;
    std::size_t unions = 0;
  };
  Effects effects() const;

  /// Adds to `account` what the transaction has done since its effects were `before`.
  void credit(Effects& account, Effects before) const;

  /// Has `commit` credit `account` with the effects of the writes queued since the last call.
  void credit_writes(Effects& account) { creditors_.push_back({writes_.size(), &account}); }

  /// Each round of merging sweeps the tables, so `Most` leaves a tail of small ones for later.
  enum class Merging : std::uint8_t { All, Most };

  /// Within a transaction, merges its new rows that its unions have made equal. Sealed rows stay as
  /// they are. The commit then gives the same graph, provided that the transaction removes nothing,
  /// that no action can tell a fresh class from the class that it will join, and that
  /// `sees_order_of_unions` is false. If the poll throws, the transaction can still be committed.
  void merge_early(Merging merging, Workers& workers, const Poll& poll);

  /// Frees the rows that `merge_early` has merged, and the queued writes that repeat others. Pass
  /// `has_merged` if the conditions of `merge_early` hold.
  void drop_duplicates(bool has_merged, Workers& workers);

  /// The rows and the waiting writes that the transaction holds in memory, dead rows included.
  std::size_t pending_items() const { return effects().rows - early_.rows_offset + write_count_; }

  /// An upper bound on the rows after a commit, not counting rows that merge functions add.
  std::size_t most_rows_after_commit() const {
    return size().rows - early_.twinned_rows + promised_rows();
  }

  /// False if that bound is exact. Pass `writes_may_unite` if a constructor's write may be queued.
  bool may_have_duplicates(bool writes_may_unite) const;

  /// The exact rows after a commit, found by committing a copy. It runs no merge function.
  std::size_t rows_after_commit(Workers& workers, const Poll& poll) const;

  /// Applies the queued changes and restores congruence. Returns true if the transaction added a
  /// row, altered a value, subsumed a row or joined two classes. If it throws, call `roll_back`.
  bool commit(Workers& workers, const Poll& poll = {});

  /// Undoes the transaction.
  void roll_back(Workers& workers);

  /// Runs `changes` and commits, or rolls back and rethrows.
  template <class Changes>
  bool transact(Workers& workers, const Changes& changes, const Poll& poll = {}) {
    try {
      const WorkMeter::Polling polling(meter_, poll);
      changes();
      return commit(workers, poll);
    } catch (...) {
      roll_back(workers);
      throw;
    }
  }

  /// Between transactions. Closing the newest scope goes back to where it was opened, declarations
  /// included, in time that depends on what has changed since. `version` still increases.
  void open_scope(Workers& workers);
  void close_scope(Workers& workers);

  /// Has the newest scope go back to `earlier`, whose own scopes are those outside it.
  void set_scope_start(EGraph earlier);

  /// How many of a table's rows are from before the newest scope, and so are not compacted. That
  /// can be set once for a table that has been adopted.
  RowId rows_before_scope(TableId id) const;
  void set_rows_before_scope(TableId id, RowId rows);

  /// Goes back to an earlier copy of this graph, and reuses a small graph's memory. If it throws,
  /// destroy the graph.
  void rewind(const EGraph& earlier);

  /// The outcome of iterations that ran elsewhere, on a copy of this graph.
  struct Outcome {
    Buffer<Word> leaders;                           ///< By class id, new ones included.
    std::vector<std::pair<TableId, Table>> tables;  ///< Those that differ.
    Epoch epoch = 0;
  };

  /// Takes over an outcome between transactions, wholly or not at all. No container may hold a
  /// class that was united.
  void adopt(Outcome outcome, Workers& workers);

  InputRows& input_rows() { return input_rows_; }
  const InputRows& input_rows() const { return input_rows_; }

  TableUses& table_uses() { return table_uses_; }
  FlagLog& flag_log() { return flag_log_; }
  const CommitLog& commit_log() const { return commit_log_; }

  /// This log also stops whenever a `set-cost` changes a cost.
  ChangedClasses& changed_classes() { return changed_classes_; }

  /// From now on, records the row for which each class is made, and each merge of values.
  void keep_origins() { origins_.emplace(); }
  std::optional<Origins::Origin> origin(Word id) const {
    return origins_ ? origins_->find(id) : std::nullopt;
  }

  Key recorded_merges() const { return origins_ ? origins_->merges() : Key(); }

  /// Forgets the origins of the classes from `first` on, which must all have been rolled back.
  void forget_origins(std::size_t first) {
    if (origins_) {
      origins_->truncate(first);
    }
  }

  /// Between transactions: drops dead rows from the tables that have many.
  void compact(Workers& workers);

  /// Between transactions: frees the interned values that no row, global or word of `held` reaches,
  /// unless the pool keeps them (see `Pool::Keeping`).
  void collect_values(std::span<const Key> held);

  /// True once enough values have been made since the last collection to repay another.
  bool is_due_for_collection() const { return values_.pool().bytes() > collect_at_; }

  /// The canonical form of a word, as it was when the current transaction began.
  Word committed_form(SortId sort, Word word) const {
    return values_.sort(sort).is_class() ? classes_.settled_leader(word) : canonical(sort, word);
  }

  /// What a word stands for under all unions so far. Containers follow them only in `commit`.
  Word canonical(SortId sort, Word word) const {
    if (!values_.holds_classes(sort)) {
      return word;
    }
    return word < kPooled ? classes_.leader(word) : containers_.leader(word);
  }

  /// The number of commits that have changed the graph. The newest rows carry it.
  Epoch epoch() const { return epoch_; }

  /// Changes whenever the committed rows, their ids or their indexes may have changed.
  std::uint64_t version() const { return version_; }

  /// Live rows and their words, those of the transaction included.
  struct Size {
    std::size_t rows = 0;
    std::size_t words = 0;
  };
  Size size() const;
  std::size_t sealed_rows() const { return sealed_size_.rows; }
  std::size_t sealed_words() const { return sealed_size_.words; }

  /// The live e-nodes, including the transaction's. After `count_waiting_rows(true)`, queued writes
  /// count too.
  std::size_t nodes() const;

  /// Rows that are expected but not in a table yet: those that analyses and laws will add, and,
  /// after `count_waiting_rows(true)`, those of queued writes to absent keys.
  std::size_t promised_rows() const {
    return waiting_keys_.size() + (most_rows_per_class_ == 0 ? 0 : derived_rows());
  }
  void count_waiting_rows(bool counts) { counts_waiting_rows_ = counts; }

  /// The most of those for one row that is added.
  std::size_t most_rows_per_class() const { return most_rows_per_class_; }

  /// Distinct classes. Each row of a relation has one of its own.
  std::size_t leader_count() const { return classes_.size() - retired_classes_ - unions_; }

 private:
  friend class Rebuild;

  struct TableState {
    bool touched = false;
    bool untidy = false;
    bool holds_costs = false;
    std::uint8_t class_columns = 0;  // A bit for each of the first eight.
    std::size_t scopes = 0;          // How many were open when the table was last marked.
    std::size_t swept = 0;           // Rows that rebuilds swept for want of an index.
  };

  struct Creditor {
    std::size_t writes_end;
    Effects* account;
  };

  // The graph as it was when a scope was opened, and what is needed to go back there.
  struct Scope {
    Declared declared;
    std::size_t classes;
    std::size_t values;
    std::size_t merges;
    InputRows::Mark input_rows;
    Epoch epoch;
    Size sealed_size;
    std::size_t sealed_nodes;
    std::size_t retired_classes;
    std::size_t collect_at;
    std::uint64_t laws_version;
    bool has_cost_tables;
    bool sees_order_of_unions;
    bool renews_subsumed_rows;
    std::size_t most_rows_per_class;
    Buffer<Word> united;
    std::set<TableId> unfinished_costs;

    std::vector<std::pair<TableId, std::size_t>> tables = {};  // Each with its former `scopes`.
    Buffer<Word> displaced = {};  // Classes from before the scope, and any containers.
    std::vector<std::pair<TableId, std::shared_ptr<const Schema>>> schemas = {};
    std::vector<std::pair<std::string, GlobalId>> cleared_globals = {};
    std::vector<std::string> named_globals = {};
    // A copy to go back to instead, once the graph has been replaced as a whole.
    std::shared_ptr<const EGraph> start = {};
  };

  // In bulk_adding.cpp.
  std::span<const Column> follow_unions(TableId id, std::span<const Column> keys, std::size_t count,
                                        Workers& workers);
  void find_or_append(TableId id, Batch batch, std::optional<Column> given, Word* results,
                      Workers& workers);
  void unite_shared(SortId sort, Column a, Key b, Workers& workers);

  // In scopes.cpp.
  void mark(TableId id);
  void keep_scope_start(Workers& workers);
  void restore(EGraph&& earlier);

  void change_schema(TableId id, const std::function<void(Schema&)>& change);
  Table& touch(TableId id) {
    return states_[index_of(id)].touched ? tables_[index_of(id)] : touch_first(id);
  }
  Table& touch_first(TableId id);
  Word append_fresh(TableId id, Key key);
  void note_waiting(TableId id, Key key);
  void forget_waiting_keys();
  std::size_t analysis_rows() const;
  std::size_t derived_rows() const;
  void list_laws();
  void fold_writes(bool follows_unions);
  void note_dead_rows(TableId id);
  void note_changed_classes(TableId id, std::span<const Table::Flagging> flaggings, RowId first);
  void seal();

  // In value_collection.cpp. The oldest `kept` values stay in any case.
  void free_values(std::size_t kept, std::span<const Key> held);
  std::size_t next_collection(std::span<const Key> held) const;

  Embedder* embedder_ = nullptr;
  Values values_;
  UnionFind classes_;
  ContainerForwarding containers_;
  std::vector<Table> tables_;
  std::vector<std::shared_ptr<const Schema>> schemas_;
  std::vector<TableState> states_;
  std::vector<std::vector<TableId>> tables_using_;  // By sort.
  std::vector<Value> globals_;
  std::map<std::string, GlobalId, std::less<>> named_globals_;
  std::set<GlobalId> cleared_globals_;
  std::set<TableId> unfinished_costs_;
  bool has_cost_tables_ = false;
  bool sees_order_of_unions_ = false;
  bool joins_containers_ = false;  // Some function's merge may be a join of containers.
  std::vector<TableId> law_tables_;
  bool has_sums_ = false;
  std::uint64_t laws_version_ = 0;
  Buffer<Word> united_;
  std::vector<TableId> untidy_;
  Epoch epoch_ = 0;
  std::uint64_t version_ = 1;
  std::uint64_t index_version_ = 1;  // An earlier value of `version_`.
  Size sealed_size_;
  std::size_t sealed_nodes_ = 0;
  std::size_t committed_classes_ = 0;
  std::size_t retired_classes_ = 0;  // Displaced, or made by a transaction that was undone.
  InputRows input_rows_;
  FlagLog flag_log_;
  CommitLog commit_log_;
  ChangedClasses changed_classes_;
  TableUses table_uses_;
  std::vector<Scope> scopes_;
  std::optional<Origins> origins_;
  WorkMeter meter_;
  std::size_t collect_at_ = std::size_t{1} << 20;  // Collect when the pool has this many bytes.
  std::vector<std::uint32_t> rows_per_class_;      // By sort.
  std::size_t most_rows_per_class_ = 0;
  bool counts_waiting_rows_ = false;
  bool renews_subsumed_rows_ = false;

  // The transaction.
  std::vector<TableId> touched_;
  Buffer<Displaced> displaced_;
  Buffer<Word> removals_;  // A table, then a key.
  Buffer<Word> writes_;    // A table, a key, then a value that may carry `kSubsumed`.
  std::size_t write_count_ = 0;
  Table waiting_keys_{2};  // A hash of each absent key that a write waits to add.
  std::size_t waiting_nodes_ = 0;
  std::vector<Creditor> creditors_;
  std::size_t unions_ = 0;
  EarlyMerges early_;
  bool committing_ = false;
  bool marked_subsumed_ = false;

  // Scratch.
  Buffer<Word> found_;
  Buffer<Word> leaders_;
  Buffer<Column> leader_columns_;
  RebuildScratch rebuild_scratch_;
};

}  // namespace roe
