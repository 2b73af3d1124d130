#pragma once

#include <span>
#include <vector>

#include "rewrite/rule/query.h"

namespace roe {

/// A value in an action: one of its inputs, or the result of one of its instructions.
using Register = std::uint32_t;

/// A right side, as straight-line code. Instruction `i` sets register `i`.
class Action {
 public:
  enum class Op : std::uint8_t {
    Input,     ///< A column of the match.
    Constant,  ///< A literal or a global.
    Add,       ///< A constructor's or relation's class, adding the row if it is absent.
    Read,      ///< A function's value.
    Compute,   ///< A primitive.
    AddTo,     ///< Operands: a constructor's key, then the class that its row must be in.
    Write,     ///< Operands: a function's key, then its value.
    Unite,
    Remove,
    Subsume,
    Panic,  ///< Operand: the message.
  };

  struct Instruction {
    Op op;
    std::uint32_t subject;  ///< By `op`: a column, a given, a table, a primitive or a sort.
    std::uint32_t first_operand;
    std::uint32_t operand_count;
    Span span;

    TableId table() const { return TableId{subject}; }
  };

  /// Makes room for about so many instructions.
  void reserve(std::size_t instructions) {
    code_.reserve(instructions);
    operands_.reserve(instructions);
  }

  Register input(std::uint32_t column) { return push(Op::Input, column, {}, {}); }
  Register given(Given value, Span span = {}) {
    givens_.push_back(value);
    return push(Op::Constant, to_u32(givens_.size() - 1), {}, span);
  }
  Register on_table(Op op, TableId table, std::span<const Register> operands, Span span) {
    return push(op, index_of(table), operands, span);
  }
  Register compute(Primitive primitive, std::span<const Register> operands, Span span);
  void unite(SortId sort, Register a, Register b);
  void panic(Register message, Span span) { push(Op::Panic, 0, {&message, 1}, span); }

  std::span<const Instruction> code() const { return code_; }
  std::span<const Given> givens() const { return givens_; }
  std::span<const Register> operands(const Instruction& instruction) const {
    return std::span(operands_).subspan(instruction.first_operand, instruction.operand_count);
  }
  const Primitive& primitive(const Instruction& instruction) const {
    return primitives_[instruction.subject];
  }

  /// How many of the instructions may add a row.
  std::size_t most_rows() const { return most_rows_; }

  /// True if the action could behave differently under `Applier`'s `direct` mode. That is so if it
  /// deletes, or inspects a class that it has just made and that a union may be about to replace.
  bool observes_pending_rows(const EGraph& graph) const;

  /// True if running it again on the same inputs changes nothing, and calls no code of the
  /// embedder's.
  bool is_idempotent(const EGraph& graph) const;

  /// Runs one instruction that has operands, on their values. Throws `Error` at its span.
  Word execute(EGraph& graph, const Instruction& instruction, Key values) const;

  /// True if the instruction only reads a function or computes, so that any thread may run it.
  bool only_reads(const Instruction& instruction) const;

  /// `execute` for a `Read` or a `Compute`, with its work charged to `meter`.
  Word read_or_compute(EGraph& graph, WorkMeter& meter, const Instruction& instruction,
                       Key values) const;

  /// Runs the action for one match, inside a transaction. `registers` has room for `code()`.
  void run(EGraph& graph, Key inputs, std::span<Word> registers) const;

  /// Runs only the expressions of an action with no inputs, and stops at the first that fails.
  void add_terms(EGraph& graph, std::span<Word> registers) const;

 private:
  void step(EGraph& graph, std::size_t index, std::span<Word> registers) const;
  Register push(Op op, std::uint32_t subject, std::span<const Register> operands, Span span) {
    code_.push_back({op, subject, to_u32(operands_.size()), to_u32(operands.size()), span});
    for (const Register operand : operands) {
      operands_.push_back(operand);
    }
    most_rows_ += op != Op::Input && op != Op::Constant && op != Op::Unite ? 1 : 0;
    return to_u32(code_.size() - 1);
  }

  std::vector<Instruction> code_;
  std::vector<Register> operands_;
  std::vector<Given> givens_;
  std::vector<Primitive> primitives_;
  std::size_t most_rows_ = 0;
};

/// The merge function that runs `action` on the old and new values and gives register `result`.
MergeFunction make_merge(Action action, Register result);

/// Like `make_merge`, but gives a `PureMerge`. Empty unless the merge only computes an i64, f64 or
/// bool from its inputs and literals.
PureMerge make_pure_merge(const Action& action, Register result, SortId sort);

/// See `Schema::merge_ignores_repeats`.
bool merge_ignores_repeats(const Action& action, Register result);

}  // namespace roe
