#pragma once

#include <functional>

#include "egraph/laws/grouping.h"
#include "rewrite/laws/sum_pattern.h"

namespace roe {

/// What a pattern has been matched against.
struct SumProgress {
  Epoch epoch = 0;
  std::size_t changes = 0;  ///< See `Closure::changes`.
  std::vector<Word> givens = {};
};

/// How far a search has come.
enum class Coverage : std::uint8_t { All, Input, Part };

/// Matches patterns against the operands of sums, and adds the rows with which the ordinary matcher
/// finds the same matches. docs/laws.md says which those are.
///
/// A condition on a class that does not exist yet, or one that would call the embedder, is taken to
/// hold. The ordinary matcher decides it later.
class SumMatcher {
 public:
  struct Request {
    const Query& query;
    const SumPattern& pattern;
    Key givens;
    const SumProgress& since;
    std::size_t most_matches;  ///< Of those that add a row.
    std::size_t most_steps;
    const std::function<bool()>& is_full;  ///< Asked after each of those.
    /// Past either of these, in the graph's rows or in steps, it goes on only with the input's
    /// sums.
    std::size_t shared_rows = ~std::size_t{0};
    std::size_t shared_steps = ~std::size_t{0};
    /// If it is set, the search is a sample. It starts at operands that the seed chooses, and a
    /// variable that can take the rest of a sum takes nothing less.
    std::optional<std::uint32_t> seed = {};
  };

  /// The matcher serves one transaction at a time, and keeps its memory for the next.
  void begin(const LawWork& work, Closure& closure);

  Coverage search(const Request& request);

 private:
  static constexpr std::uint32_t kNone = ~0U;

  // How a slot is filled, beside the options that are numbers.
  static constexpr std::uint32_t kAsRest = kNone - 1;     // With what the other slots leave.
  static constexpr std::uint32_t kAsCommon = kNone - 2;   // See `list_common`.
  static constexpr std::uint32_t kAsBag = kNone - 3;      // With the variable's operands.
  static constexpr std::uint32_t kAsOperand = kNone - 4;  // With the variable's class.

  // A variable is unbound, or has a word, or several operands that may have a class, or both.
  struct Binding {
    Word word = kNoValue;
    std::uint32_t bag = kNone;  // The step that holds those operands.
    bool is_unknown = false;

    bool is_free() const { return word == kNoValue && bag == kNone; }
    bool is_plain() const { return word != kNoValue && bag == kNone; }
  };

  struct Frame {
    std::vector<std::uint32_t> options;
    std::size_t next = 0;
    std::size_t bindings = 0;  // The lengths of the trails before this step.
    std::size_t takings = 0;
    bool is_new = false;  // Something up to here is newer than the last search.
    FamilyId family = kNoFamily;
    std::vector<Summand> bag;
  };

  struct Opened {
    SumId sum = kNoSum;  // Or else the operands come from a variable.
    FamilyId family = kNoFamily;
    std::vector<Summand> rest;
    std::int64_t size = 0;  // Of the rest.
    std::int64_t whole_size = 0;
    std::uint32_t waiting = kNone;  // The slot that gets the rest.
    std::vector<SumId> taken;       // By slot: the sum that its class stood for, or an option.
  };

  struct Taking {
    Opened* from;
    Summand* operand;
    std::int64_t count;
  };

  bool list_near_changes(std::vector<Word>& classes);
  void list_all_sums(TableId table, std::vector<std::uint32_t>& options);
  void list_options(std::size_t step);
  void list_rows(const Query::Atom& atom, bool is_root, std::vector<std::uint32_t>& options);
  void list_sums(const SumPattern::Part& part, bool is_root, std::vector<std::uint32_t>& options);
  void list_takings(const SumPattern::Step& step, std::vector<std::uint32_t>& options);

  bool advance(std::size_t step);
  void undo(const Frame& frame);
  void bind(Var var, Binding binding);
  bool unify(Var var, Word word);
  bool leave_unknown(std::span<const Var> vars);
  bool compute(const Query::Computation& call);
  bool choose_row(const Query::Atom& atom, RowId row, Frame& frame);
  bool open(std::uint32_t index, SumId sum, Frame& frame);
  bool take(std::size_t step, std::uint32_t option);
  bool take_out(Opened& from, Operands operands, std::int64_t times);
  void list_common(std::uint32_t index, const SumPattern::Slot& slot, std::vector<Summand>& bag);
  bool bind_bag(Var var, std::size_t step, FamilyId family);
  bool close(std::size_t step);

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `begin` has made it.
  Grouping& grouping() { return *grouping_; }
  void add_rows(std::uint32_t index);
  SumId build(const Binding& binding);

  const LawWork* work_ = nullptr;
  Closure* closure_ = nullptr;
  std::optional<Grouping> grouping_;
  std::size_t changes_ = 0;  // The closure's, before this transaction.
  std::map<std::pair<TableId, bool>, std::vector<SumId>>
      all_sums_;  // With the passive ones or not.

  const Request* request_ = nullptr;
  std::optional<std::vector<Word>> near_;  // The classes where a new match can have its root.
  bool is_for_input_alone_ = false;
  bool has_passed_over_ = false;  // For that reason.
  std::vector<Binding> bindings_;
  std::vector<Frame> frames_;
  std::vector<Opened> opened_;
  std::vector<std::pair<Var, Binding>> binding_trail_;
  std::vector<Taking> taking_trail_;
  std::vector<Word> words_;
  std::vector<SumId> built_;
};

}  // namespace roe
