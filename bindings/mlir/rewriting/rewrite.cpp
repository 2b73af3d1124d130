#include "rewriting/rewrite.h"

#include <mlir/IR/Verifier.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Support/DebugStringHelper.h>

#include "rewriting/traps.h"

namespace roe::mlir_pass {

void Lifted::add_to(Graph& graph) const {
  graph.add(terms);
  for (const auto& [leaf, structure] : equations) {
    graph.unite(leaf, structure);
  }
}

Rewrite::Rewrite(const Group& group, Function& function, Encoding& encoding, Graph& graph)
    : group_(group),
      function_(function),
      encoding_(encoding),
      graph_(graph),
      ir_(encoding.attribute_sorts()) {}

Rewrite::~Rewrite() { function_.discard(built_.getArrayRef()); }

Term Rewrite::lift(mlir::Value value) {
  return ir_.lift(value, [this](mlir::Value next) {
    mlir::Operation* const op = next.getDefiningOp();
    const bool is_open = group_.owns(op) || (function_.lifts(op) && Function::is_constant(op));
    return is_open ? encoding_.describe(llvm::cast<mlir::OpResult>(next), ir_)
                   : encoding_.leaf(next, ir_);
  });
}

Term Rewrite::structure_of(mlir::OpResult result) {
  llvm::for_each(result.getOwner()->getOperands(), [this](mlir::Value used) { lift(used); });
  return encoding_.describe(result, ir_);
}

Lifted Rewrite::lift() {
  Lifted lifted;
  for (const mlir::Value value : group_.visible) {
    const Term term = lifted.terms.emplace_back(lift(value));
    encoding_.add_facts(value, term, lifted.terms);
  }
  for (mlir::Operation* const op : group_.context) {
    for (const mlir::OpResult result : op->getResults()) {
      lifted.equations.emplace_back(lift(result), structure_of(result));
    }
  }
  llvm::transform(group_.roots, std::back_inserter(inputs_),
                  [this](mlir::Value root) { return lift(root); });
  return lifted;
}

Term Rewrite::term_of(mlir::Operation* op) {
  const Term term = lift(op->getResult(0));
  return op->getNumResults() == 1 ? term : term[1];
}

// Whether the node is a constant that the function will hold anyway.
bool Rewrite::is_held(const Term& node) {
  const mlir::TypedAttr value = encoding_.constant_of(graph_, node);
  mlir::Operation* const held =
      value ? function_.constant(value, value.getType(), group_.ops.back()) : nullptr;
  return held != nullptr &&
         !llvm::all_of(held->getUsers(), [&](mlir::Operation* user) { return group_.owns(user); });
}

// The group's own nodes win ties, so that an op changes only for a gain.
std::vector<Term> Rewrite::extract() {
  constexpr double kDiscount = 1e-5;
  std::vector<Term> arguments;
  for (mlir::Operation* const op : group_.ops) {
    const Term term = term_of(op);
    llvm::append_range(arguments, term.args());
  }
  arguments = graph_.add(arguments);
  std::unordered_set<Term> own;
  auto next = arguments.begin();
  for (mlir::Operation* const op : group_.ops) {
    const Term term = term_of(op);
    const auto first = std::exchange(next, next + std::ssize(term.args()));
    own.insert(term.op()({first, next}));
  }
  const auto cost = [&](const Graph& graph, const Term& node) {
    const double full = is_held(node) ? 0 : encoding_.cost(graph, node);
    return own.contains(node) ? std::max(full - kDiscount, 0.0) : full;
  };
  const Options options{.extraction = ExtractionMethod::Greedy,
                        .extraction_time_limit = Seconds::max(),
                        .cost = cost};
  return graph_.extract(inputs_, options).terms;
}

void Rewrite::propose() {
  const auto price = [&](mlir::Operation* op) {
    costs_.insert({op, encoding_.cost(graph_, term_of(op))});
  };
  for (mlir::Operation* const op : group_.ops) {
    for (const mlir::Value operand : op->getOperands()) {
      if (mlir::Operation* const source = operand.getDefiningOp();
          function_.lifts(source) && Function::is_constant(source)) {
        price(source);
      }
    }
    price(op);
  }
  const auto trap = std::find_if(group_.ops.rbegin(), group_.ops.rend(), may_trap);
  if (trap != group_.ops.rend() && group_.roots.size() > 1) {
    for (mlir::Operation* op = group_.ops.front(); op != *trap; op = op->getNextNode()) {
      last_guard_ = group_.owns(op) || mlir::isPure(op) ? last_guard_ : op;
    }
  }
  if (!inputs_.empty()) {
    best_ = extract();
  }
  replacements_ = ir_.place(
      group_.roots, best_,
      [this](mlir::Value value, mlir::Value root) {
        return function_.dominates(value, root.getDefiningOp());
      },
      [this](const Term& term, std::span<const mlir::Value> operands, mlir::Value root) {
        return build(term, operands, root.getDefiningOp());
      });
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    was_held_back_ =
        was_held_back_ || (replacements_[i] == group_.roots[i] && best_[i] != inputs_[i]);
    if (replacements_[i].getType() != group_.roots[i].getType()) {
      throw InvalidRewrite{"gives a value of type " +
                               mlir::debugString(replacements_[i].getType()) + " for one of type " +
                               mlir::debugString(group_.roots[i].getType()),
                           eq(inputs_[i], best_[i])};
    }
  }
  account();
}

std::optional<mlir::Value> Rewrite::build(const Term& term, std::span<const mlir::Value> operands,
                                          mlir::Operation* root) {
  mlir::OpBuilder builder(root);
  mlir::Operation* const previous = root->getPrevNode();
  const mlir::Value value = encoding_.build(term, llvm::ArrayRef(operands.data(), operands.size()),
                                            builder, root->getLoc());
  if (!value || root->getPrevNode() == previous) {
    return value ? std::optional(value) : std::nullopt;
  }
  mlir::Operation* const made = value.getDefiningOp();
  // An op that may trap could stem from one that comes later, behind a guard.
  const bool may_hoist_trap =
      last_guard_ != nullptr && function_.is_before(root, last_guard_) && may_trap(made);
  if (may_hoist_trap || !function_.has_captures_of(made, root)) {
    function_.discard(made);
    return std::nullopt;
  }
  if (mlir::Operation* const twin = function_.adopt(made, root)) {
    return twin->getResult(0);
  }
  built_.insert(made);
  costs_[made] = encoding_.cost(graph_, term);
  return value;
}

// An op stays if a replacement, an op that stays, or an op outside the group uses it.
void Rewrite::account() {
  llvm::DenseMap<mlir::Value, mlir::Value> successors;
  for (const auto [root, replacement] : llvm::zip(group_.roots, replacements_)) {
    successors[root] = replacement;
  }
  llvm::SetVector<mlir::Operation*> staying;
  const auto keep = [&](mlir::Value value) {
    const auto successor = successors.find(value);
    mlir::Operation* const op =
        (successor == successors.end() ? value : successor->second).getDefiningOp();
    if (costs_.contains(op)) {
      staying.insert(op);
    }
  };
  llvm::for_each(group_.roots, keep);
  for (mlir::Operation* const op : llvm::make_first_range(costs_)) {
    if (!group_.owns(op) && !llvm::all_of(op->getUsers(), [&](mlir::Operation* user) {
          return costs_.contains(user);
        })) {
      staying.insert(op);
    }
  }
  for (std::size_t next = 0; next != staying.size();) {
    llvm::for_each(staying[next++]->getOperands(), keep);
  }
  for (const auto& [op, cost] : costs_) {
    const bool stays = staying.contains(op);
    if (!stays) {
      unused_.push_back(op);
    }
    if (stays == built_.contains(op)) {
      Change& change = stays ? added_ : removed_;
      change = {change.ops + 1, change.cost + cost};
    }
  }
}

mlir::Operation* Rewrite::commit() {
  built_.clear();
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    mlir::Value root = group_.roots[i];
    if (root == replacements_[i]) {
      continue;
    }
    const llvm::SetVector<mlir::Operation*> users(root.user_begin(), root.user_end());
    root.replaceAllUsesWith(replacements_[i]);
    for (mlir::Operation* const user : users) {
      // Verifying an op with regions visits their blocks, so those wait for the pass manager.
      if (!encoding_.needs_one_root() && !costs_.contains(user) && user->getNumRegions() == 0 &&
          mlir::failed(mlir::verify(user))) {
        throw InvalidRewrite{
            "gives `" + user->getName().getStringRef().str() + "` an operand that it cannot take",
            eq(inputs_[i], best_[i])};
      }
    }
  }
  mlir::Operation* const last =
      replacements_.empty() ? nullptr : replacements_.back().getDefiningOp();
  function_.erase(unused_);
  return last;
}

}  // namespace roe::mlir_pass
