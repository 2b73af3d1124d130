#pragma once

#include <functional>
#include <vector>

#include "egraph/laws/grouping.h"

namespace roe {

/// From a + b = c, gives a + b + d the form c + d. Doing so in every way is completion, which can
/// take exponential time. So a sum takes equations one at a time only while its class has room for
/// more sums. Besides, it takes as many as fit at once, where that makes it lighter than it was.
class Carrying {
 public:
  /// What a class adds to a sum of the table, as one operand. Infinity rules it out.
  using Weight = std::function<double(TableId table, Word id)>;

  /// `is_full` is asked after each change, and ends the work.
  Carrying(const LawWork& work, Closure& closure, std::function<bool()> is_full)
      : work_(work),
        closure_(closure),
        sums_(closure.sums()),
        grouping_(work, closure),
        is_full_(std::move(is_full)) {}

  /// Adds to `due` the classes that the closure's changes from `first` on may concern.
  void list_due(std::size_t first, std::vector<Word>& due);

  /// Works through those, and puts `kNoValue` in the place of each that is done. Past so many rows
  /// in the graph, or so many steps, it goes on only with the input's classes.
  void carry(std::vector<Word>& due, std::size_t shared_rows, std::size_t shared_steps);

  /// The equations that have been tried on long sums.
  std::size_t steps() const { return steps_; }

  /// Gives each visible class the lightest sum that a greedy choice of equations finds.
  void lighten(const Weight& weight);

  /// Whether some sum had no room for an equation.
  bool has_left_any() const { return has_left_any_; }

 private:
  struct Packing {
    double weight;
    SumId sum = kNoSum;
    std::vector<Multiple> equations = {};
  };

  std::vector<SumId> long_sums(Word id) const;
  void list_equations(SumId sum);
  void look_up_parts(SumId sum);
  std::int64_t times_within(SumId equation);
  void take_out(Multiple equation);
  void lighten(Word id, const Weight& weight);
  Packing pack(SumId sum, const Weight& weight);
  bool carry_singly(Word id);
  void replace(SumId sum, std::span<const Multiple> before, std::span<const Multiple> after);

  const LawWork& work_;
  Closure& closure_;
  Sums& sums_;
  Grouping grouping_;
  std::function<bool()> is_full_;
  bool has_left_any_ = false;
  std::size_t steps_ = 0;

  std::vector<Summand> rest_;     // Of the sum at hand.
  std::vector<SumId> equations_;  // Those that fit into it.
};

}  // namespace roe
