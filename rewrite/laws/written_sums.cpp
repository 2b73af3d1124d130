#include "rewrite/laws/written_sums.h"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

namespace roe {
namespace {

const Law* law_of(const EGraph& graph, const Action::Instruction& step) {
  if (step.op != Action::Op::Add && step.op != Action::Op::AddTo) {
    return nullptr;
  }
  const std::optional<Law>& law = graph.schema(step.table()).law;
  return law && law->is_associative ? &*law : nullptr;
}

class WitnessWriter {
 public:
  WitnessWriter(const EGraph& graph, const Sums& sums) : graph_(graph), sums_(sums) {}

  void write(const Witnesses::Swap& swap) {
    const Schema& schema = graph_.schema(swap.table);
    std::vector<Register> key;
    key.reserve(swap.key.size());
    for (const Word word : swap.key) {
      key.push_back(action_.given(word));
    }
    const Register first = action_.on_table(Action::Op::Add, swap.table, key, {});
    const std::vector<Register> other = schema.law.value_or(Law()).swapped(key);
    action_.unite(schema.result(), first, action_.on_table(Action::Op::Add, swap.table, other, {}));
  }

  void write(const Witnesses::Regrouping& regrouping) {
    const Family& family = sums_.family(regrouping.family);
    const Register left = total(family, regrouping.left);
    action_.unite(graph_.schema(family.table).result(), left, total(family, regrouping.right));
  }

  Action finish() && { return std::move(action_); }

 private:
  Register join(const Family& family, Register left, Register right) {
    std::vector<Register> key(family.key.size(), left);
    key[family.law.second] = right;
    for (std::size_t column = 0; column < key.size(); ++column) {
      key[column] = family.law.is_operand(column) ? key[column] : action_.given(family.key[column]);
    }
    return action_.on_table(Action::Op::Add, family.table, key, {});
  }

  Register total(const Family& family, std::span<const Multiple> multiples) {
    std::optional<Register> sum;
    for (const auto [id, count] : multiples) {
      Register power = tree(id);
      for (std::int64_t left = count; left != 0; left /= 2) {
        if (left % 2 != 0) {
          sum = sum ? join(family, *sum, power) : power;
        }
        power = left > 1 ? join(family, power, power) : power;
      }
    }
    return sum.value_or(0);
  }

  Register tree(SumId root) {
    for (std::vector<SumId> open = {root}; !open.empty();) {
      const SumId id = open.back();
      const Sum& sum = sums_[id];
      if (written_.contains(id)) {
        open.pop_back();
      } else if (sum.is_operand()) {
        written_[id] = action_.given(sum.owner);
      } else if (written_.contains(sum.left) && written_.contains(sum.right)) {
        written_[id] = join(sums_.family(sum.family), written_[sum.left], written_[sum.right]);
      } else {
        open.insert(open.end(), {sum.right, sum.left});
      }
    }
    return written_[root];
  }

  const EGraph& graph_;
  const Sums& sums_;
  Action action_;
  std::unordered_map<SumId, Register> written_;
};

}  // namespace

void note_written_sums(const LawWork& work, Closure& closure, const Action& action, Key registers) {
  const EGraph& graph = work.graph;
  Sums& sums = closure.sums();
  std::vector<SumId> written(registers.size(), kNoSum);
  std::vector<bool> is_inner(registers.size());
  std::vector<Word> row;
  for (std::size_t i = 0; i < registers.size(); ++i) {
    const Action::Instruction& step = action.code()[i];
    const Law* law = law_of(graph, step);
    if (law == nullptr) {
      continue;
    }
    const Schema& schema = graph.schema(step.table());
    const std::span<const Register> operands = action.operands(step);
    row.resize(schema.arity());
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = graph.committed_form(schema.columns[column], registers[operands[column]]);
    }
    const Word owner = graph.read(step.table(), row);
    if (owner == kNoValue) {
      continue;
    }
    const FamilyId family = sums.family_of(step.table(), *law, row);
    const auto reading = [&](std::uint32_t column) {
      const SumId inner = written[operands[column]];
      const bool joins = inner != kNoSum && sums[inner].family == family;
      is_inner[operands[column]] = is_inner[operands[column]] || joins;
      return joins ? inner : closure.reading(row[column], family);
    };
    const SumId left = reading(law->first);
    written[i] = closure.note_row(work, family, left, reading(law->second), owner, false);
  }
  for (std::size_t i = 0; i < registers.size(); ++i) {
    if (written[i] != kNoSum && !is_inner[i]) {
      closure.name(sums[written[i]].owner);
    } else if (written[i] == kNoSum && action.code()[i].op == Action::Op::Add) {
      closure.name(graph.classes().settled_leader(registers[i]));
    }
  }
}

bool may_join(const EGraph& graph, const Action& action, Key registers,
              const Action::Instruction& outer, Register operand) {
  const Action::Instruction& inner = action.code()[operand];
  const Law* law = law_of(graph, outer);
  bool joins = law != nullptr && law_of(graph, inner) == law;
  for (std::size_t column = 0; joins && column < outer.operand_count; ++column) {
    joins = law->is_operand(column) ||
            registers[action.operands(outer)[column]] == registers[action.operands(inner)[column]];
  }
  return joins;
}

Word find_written_sum(const EGraph& graph, const Closure& closure, const Action& action,
                      Key registers, Register root) {
  const Sums& sums = closure.sums();
  const auto family_at = [&](Register index) {
    const Action::Instruction& step = action.code()[index];
    const Law* law = law_of(graph, step);
    std::vector<Word> key;
    for (const Register operand : action.operands(step)) {
      key.push_back(registers[operand]);
    }
    return law == nullptr ? kNoFamily : sums.find_family(step.table(), *law, key);
  };
  const FamilyId family = family_at(root);
  std::vector<Multiple> operands;
  std::uint64_t hash = 0;
  for (std::map<Register, std::int64_t, std::greater<>> open = {{root, 1}}; !open.empty();) {
    const auto [index, count] = *open.begin();
    open.erase(open.begin());
    if (family == kNoFamily || count > Sums::kMostOperands) {
      return kNoValue;
    }
    if (family_at(index) == family) {
      const Law& law = sums.family(family).law;
      open[action.operands(action.code()[index])[law.first]] += count;
      open[action.operands(action.code()[index])[law.second]] += count;
      continue;
    }
    const SumId reading = closure.known_reading(registers[index], family);
    if (reading == kNoSum) {
      return kNoValue;
    }
    operands.push_back({reading, count});
    hash += sums[reading].hash * static_cast<std::uint64_t>(count);
  }
  const SumId known = sums.find(family, hash);
  operands.push_back({known, -1});
  return known != kNoSum && sums.cancel(operands) ? sums[known].owner : kNoValue;
}

Action action_of(const Witnesses& witnesses, const EGraph& graph, const Sums& sums) {
  WitnessWriter writer(graph, sums);
  std::ranges::for_each(witnesses.swaps, [&](const auto& swap) { writer.write(swap); });
  std::ranges::for_each(witnesses.regroupings, [&](const auto& each) { writer.write(each); });
  return std::move(writer).finish();
}

}  // namespace roe
