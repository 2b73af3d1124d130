#pragma once

#include "egraph/laws/closure.h"
#include "rewrite/rule/action.h"

namespace roe {

/// Reads the sums of an action that has been committed as they are written, whatever their inner
/// nodes have come to equal. Rules are then matched against the outermost ones.
void note_written_sums(const LawWork& work, Closure& closure, const Action& action, Key registers);

/// Whether an instruction and one of its operands are nodes of one sum.
bool may_join(const EGraph& graph, const Action& action, Key registers,
              const Action::Instruction& outer, Register operand);

/// The class that has the operands of the sum in register `root`, in any grouping, or `kNoValue`.
/// `registers` must have the values of the attributes and of the operands that are not such sums.
Word find_written_sum(const EGraph& graph, const Closure& closure, const Action& action,
                      Key registers, Register root);

/// The equations, as an action that could make them.
Action action_of(const Witnesses& witnesses, const EGraph& graph, const Sums& sums);

}  // namespace roe
