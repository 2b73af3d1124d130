// Takes a small compiler's IR through roe and back. It has loads, stores and calls, whose order is
// kept by a state operand: each names the state of memory that it sees, and a store or a call is
// itself the next state. Two loads are then the same term only if nothing came between them.

#include <roe/pass/optimizer.h>

#include <cstdint>
#include <deque>
#include <iostream>
#include <map>
#include <vector>

namespace {

enum class Code : std::uint8_t { Entry, Call, Store, Load, Const, Add };

struct Instruction {
  Code code;
  std::vector<const Instruction*> operands;  // Any state comes first.
  std::int64_t number = 0;                   // A constant, or a slot of memory.
};

using Value = const Instruction*;

constexpr std::string_view kRules = R"(
  (sort State)
  (datatype Value (Const i64) (Add Value Value) (Load State i64 :cost 10))
  (constructor Store (State i64 Value) State :cost 10)
  (constructor Call (State) State)

  (rewrite (Load (Store state slot value) slot) value)
  (rewrite (Load (Store state other value) slot) (Load state slot) :when ((!= slot other)))
  (rewrite (Store (Store state slot first) slot second) (Store state slot second))
  (rewrite (Store state slot (Load state slot)) state)
  (rewrite (Add (Const a) (Const b)) (Const sum) :when ((= sum (+ a b))))
)";

class Function {
 public:
  Value make(Code code, std::vector<Value> operands = {}, std::int64_t number = 0) {
    return &instructions_.emplace_back(Instruction{code, std::move(operands), number});
  }

 private:
  std::deque<Instruction> instructions_;
};

// Returns a new last state and result for the function.
std::vector<Value> optimize(const roe::Optimizer& optimizer, Function& function, Value last_state,
                            Value result) {
  const roe::Rules& rules = optimizer.rules();
  const roe::Op constant = rules.op("Const"), add = rules.op("Add"), load = rules.op("Load"),
                store = rules.op("Store"), call = rules.op("Call");
  roe::Adapter<Value> ir;
  const auto describe = [&](Value value) {
    const auto operand = [&](std::size_t i) { return ir.operand(value->operands[i]); };
    switch (value->code) {
      case Code::Const:
        return constant(value->number);
      case Code::Add:
        return add(operand(0), operand(1));
      case Code::Load:
        return load(operand(0), value->number);
      case Code::Store:
        return store(operand(0), value->number, operand(1));
      case Code::Call:
        return call(operand(0));
      default:
        return ir.opaque(value, rules.sort("State"));
    }
  };
  const std::vector<roe::Term> roots = {ir.lift(last_state, describe), ir.lift(result, describe)};

  const auto build = [&](const roe::Term& term, std::span<const Value> operands) {
    if (const std::optional<Value> unchanged = ir.original(term)) {
      return *unchanged;
    }
    const std::vector<Value> list(operands.begin(), operands.end());
    if (term.is(constant)) {
      return function.make(Code::Const, list, term[0].as_i64());
    }
    if (term.is(load) || term.is(store)) {
      return function.make(term.is(load) ? Code::Load : Code::Store, list, term[1].as_i64());
    }
    return function.make(term.is(add) ? Code::Add : Code::Call, list);
  };
  return ir.lower(optimizer.optimize(roots).terms, build);
}

// Puts the instructions that the roots need in an order that can run on real memory: a state's
// loads come before the store or call that replaces it.
std::vector<Value> schedule(const std::vector<Value>& roots) {
  std::map<Value, std::vector<Value>> after;
  std::map<Value, std::size_t> waiting;
  std::vector<Value> needed;
  for (std::vector<Value> pending = roots; !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    if (waiting.emplace(value, value->operands.size()).second) {
      needed.push_back(value);
      for (const Value operand : value->operands) {
        after[operand].push_back(value);
        pending.push_back(operand);
      }
    }
  }
  for (const Value load : needed) {
    for (const Value next :
         load->code == Code::Load ? after[load->operands[0]] : std::vector<Value>()) {
      if (next->code != Code::Load) {
        after[load].push_back(next);
        ++waiting[next];
      }
    }
  }
  std::erase_if(needed, [&](Value value) { return waiting[value] != 0; });
  for (std::size_t i = 0; i < needed.size(); ++i) {
    for (const Value next : after[needed[i]]) {
      if (--waiting[next] == 0) {
        needed.push_back(next);
      }
    }
  }
  return needed;
}

// Runs the function on a memory that starts as 10, 20. A call doubles every slot.
void run_and_report(const char* title, const std::vector<Value>& roots) {
  std::vector<std::int64_t> memory = {10, 20};
  std::map<Value, std::int64_t> values;
  std::map<Code, int> counts;
  for (const Value value : schedule(roots)) {
    const auto slot = static_cast<std::size_t>(value->number);
    ++counts[value->code];
    if (value->code == Code::Call) {
      memory = {2 * memory[0], 2 * memory[1]};
    } else if (value->code == Code::Store) {
      memory[slot] = values.at(value->operands[1]);
    } else if (value->code == Code::Add) {
      values[value] = values.at(value->operands[0]) + values.at(value->operands[1]);
    } else {
      values[value] = value->code == Code::Load ? memory[slot] : value->number;
    }
  }
  std::cout << title << ": loads " << counts[Code::Load] << ", stores " << counts[Code::Store]
            << ", result " << values.at(roots[1]) << ", memory " << memory[0] << ' ' << memory[1]
            << '\n';
}

}  // namespace

int main() {
  // m[0] = 1; m[0] = m[0] + 2; before = m[1]; call(); m[1] = m[1]; return before + m[1] + m[0];
  Function f;
  Value state = f.make(Code::Store, {f.make(Code::Entry), f.make(Code::Const, {}, 1)}, 0);
  const Value sum = f.make(Code::Add, {f.make(Code::Load, {state}, 0), f.make(Code::Const, {}, 2)});
  state = f.make(Code::Store, {state, sum}, 0);
  const Value before = f.make(Code::Load, {state}, 1);
  state = f.make(Code::Call, {state});
  state = f.make(Code::Store, {state, f.make(Code::Load, {state}, 1)}, 1);
  const Value both = f.make(Code::Add, {before, f.make(Code::Load, {state}, 1)});
  const Value result = f.make(Code::Add, {both, f.make(Code::Load, {state}, 0)});

  const roe::Optimizer optimizer(roe::Rules::from_text(kRules));
  run_and_report("before", {state, result});
  run_and_report("after", optimize(optimizer, f, state, result));
}
