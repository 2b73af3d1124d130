#include "rewriting/optimizing.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>
#include <roe/lang/command_runner.h>

#include "rewriting/rewrite.h"
#include "rewriting/twins.h"

namespace roe::mlir_pass {
namespace {

// An op with one user waits for that user's graph, until its expression has this many ops.
constexpr unsigned kLargestWaiting = 12;

// A root that has been rewritten is tried again, since its new ops may show more.
constexpr int kMostTries = 3;

mlir::Location location_of(const SourceLocation& place, mlir::MLIRContext* context) {
  return mlir::FileLineColLoc::get(context, place.file, static_cast<unsigned>(place.line),
                                   static_cast<unsigned>(place.column));
}

// It has been reported.
struct Failure {};

class FunctionOptimizer {
 public:
  FunctionOptimizer(mlir::Operation* op, Encoding& encoding, const Settings& settings, Tally& tally)
      : function_(op, encoding),
        encoding_(encoding),
        settings_(settings),
        tally_(tally),
        graph_(settings.make_graph(false)) {}

  // Graphs with one root never meet, so twins are removed before them and after.
  void run(mlir::Operation* op) {
    tally_.removed += encoding_.needs_one_root() ? remove_twins(function_) : 0;
    visit(op);
    tally_.removed += encoding_.needs_one_root() ? remove_twins(function_) : 0;
  }

 private:
  struct Outcome {
    mlir::Operation* successor = nullptr;
    bool was_held_back = false;
  };

  void visit(mlir::Operation* parent) {  // NOLINT(misc-no-recursion): as deep as MLIR's own walks.
    for (mlir::Region& region : parent->getRegions()) {
      for (mlir::Block& block : region) {
        if (encoding_.needs_one_root()) {
          improve_cones(block.empty() ? nullptr : &block.front(), nullptr);
        } else {
          improve_runs(block);
        }
        for (mlir::Operation& op : block) {
          if (!op.hasTrait<mlir::OpTrait::IsIsolatedFromAbove>()) {
            visit(&op);
          }
        }
      }
    }
  }

  void improve_runs(mlir::Block& block) {
    for (mlir::Operation* first = block.empty() ? nullptr : &block.front(); first != nullptr;) {
      const Group group = Group::run_from(first, settings_.group_limit, function_, encoding_);
      if (group.ops.empty()) {
        return;
      }
      mlir::Operation* const end = group.ops.back()->getNextNode();
      const std::uint64_t start = function_.position(group.ops.front());
      if (improve(group).was_held_back && group.roots.size() > 1) {
        improve_cones(function_.first_from(start, block, end), end);
      }
      first = end;
    }
  }

  void improve_cones(mlir::Operation* first, mlir::Operation* end) {
    llvm::DenseMap<mlir::Value, unsigned> waiting;  // The sizes of their expressions.
    for (mlir::Operation* next = first; next != end;) {
      mlir::Operation* root = std::exchange(next, next->getNextNode());
      if (!function_.lifts(root) || Function::is_constant(root)) {
        continue;
      }
      unsigned size = 1;
      for (const mlir::Value operand : root->getOperands()) {
        size += waiting.lookup(operand);
        waiting.erase(operand);
      }
      if (size < kLargestWaiting && root->hasOneUse() &&
          can_wait_for(*root->use_begin(), root, end)) {
        waiting[root->use_begin()->get()] = size;
        continue;
      }
      for (int tries = 0; tries < kMostTries && root != nullptr; ++tries) {
        const std::uint64_t position = function_.position(root);
        root = improve(Group::cone_of(root, function_, encoding_)).successor;
        root = function_.was_built_at(root, position) && function_.lifts(root) ? root : nullptr;
      }
    }
  }

  bool can_wait_for(mlir::OpOperand& use, mlir::Operation* op, mlir::Operation* end) {
    mlir::Operation* const user = use.getOwner();
    return user->getBlock() == op->getBlock() && function_.lifts(user) && !encoding_.hides(use) &&
           (end == nullptr || function_.is_before(user, end));
  }

  Outcome improve(const Group& group) {
    const mlir::Location location = group.ops.back()->getLoc();
    CommandRunner(graph_).run(push_);
    Outcome outcome;
    Rewrite rewrite(group, function_, encoding_, graph_);
    const Lifted lifted = rewrite.lift();
    lifted.add_to(graph_);
    note_end(encoding_.saturate(graph_), location);
    try {
      rewrite.propose();
      outcome.was_held_back = rewrite.was_held_back();
      if (rewrite.is_cheaper()) {
        outcome.successor = rewrite.commit();
        note_gain(rewrite, location);
      }
    } catch (const InvalidRewrite& invalid) {
      blame(invalid, lifted, location);
      throw Failure();
    }
    CommandRunner(graph_).run(pop_);
    return outcome;
  }

  void note_end(StopReason reason, mlir::Location location) {
    ++tally_.graphs;
    if (reason == StopReason::RowLimit || reason == StopReason::TimeLimit ||
        reason == StopReason::MemoryLimit) {
      ++tally_.limits;
      if (settings_.has_remarks) {
        mlir::emitRemark(location)
            << "roe: a limit stopped the rules at " << graph_.rows() << " rows";
      }
    }
  }

  void note_gain(const Rewrite& rewrite, mlir::Location location) {
    ++tally_.rewrites;
    tally_.removed += static_cast<unsigned>(rewrite.removed().ops);
    tally_.added += static_cast<unsigned>(rewrite.added().ops);
    if (settings_.has_remarks) {
      mlir::emitRemark(location) << llvm::formatv(
          "roe: removed {0} ops of cost {1:F2}, and added {2} of cost {3:F2}",
          rewrite.removed().ops, rewrite.removed().cost, rewrite.added().ops, rewrite.added().cost);
    }
  }

  // Makes the graph again with explanations, which no run pays for until it has gone wrong.
  void blame(const InvalidRewrite& invalid, const Lifted& lifted, mlir::Location location) {
    std::vector<Proof::Step> rules;
    try {
      Graph graph = settings_.make_graph(true);
      lifted.add_to(graph);
      encoding_.saturate(graph);
      llvm::copy_if(graph.prove(invalid.fact).steps, std::back_inserter(rules),
                    [](const Proof::Step& step) { return step.reason == Proof::Reason::Rule; });
    } catch (const Error& error) {
      mlir::emitError(location) << "roe: some rule " << invalid.cause
                                << "; it cannot be named, because " << error.cause();
      return;
    }
    const auto suspect = std::find_if(rules.rbegin(), rules.rend(), [&](const Proof::Step& rule) {
      return is_suspect(rule.claim, invalid.fact);
    });
    if (suspect != rules.rend()) {
      std::rotate(rules.rbegin(), suspect, suspect + 1);
    }
    mlir::InFlightDiagnostic error = mlir::emitError(location, "roe: ");
    error << (rules.empty() ? "the input" : name_of(rules.back())) << " " << invalid.cause;
    llvm::StringSet<> seen;
    for (const Proof::Step& rule : llvm::reverse(rules)) {
      if (rule.place && seen.insert(name_of(rule)).second) {
        error.attachNote(location_of(*rule.place, location.getContext()))
            << name_of(rule) << (seen.size() == 1 ? " is here" : " led to it");
      }
    }
  }

  // The step that made such a call, or that united two terms whose last arguments, their types,
  // differ.
  static bool is_suspect(const Term& claim, const Term& fact) {
    if (claim.kind() != Term::Kind::Call || claim.op().name() != fact.op().name()) {
      return false;
    }
    return claim.op().name() != "=" || (!claim[0].args().empty() && !claim[1].args().empty() &&
                                        claim[0].args().back() != claim[1].args().back());
  }

  static std::string name_of(const Proof::Step& rule) {
    return !rule.name.empty() || !rule.place
               ? "the rule `" + rule.name + "`"
               : llvm::formatv("the rule at {0}:{1}", rule.place->file, rule.place->line).str();
  }

  Function function_;
  Encoding& encoding_;
  const Settings& settings_;
  Tally& tally_;
  Graph graph_;
  Commands push_{"(push)"};
  Commands pop_{"(pop)"};
};

}  // namespace

void report(const Error& error, mlir::Location otherwise) {
  const std::optional<SourceLocation>& place = error.location();
  mlir::emitError(place ? location_of(*place, otherwise.getContext()) : otherwise)
      << "roe: " << error.cause();
}

mlir::LogicalResult optimize(mlir::Operation* op, Encoding& encoding, const Settings& settings,
                             Tally& tally) {
  try {
    FunctionOptimizer(op, encoding, settings, tally).run(op);
    return mlir::success();
  } catch (const Failure&) {
    return mlir::failure();
  } catch (const Error& error) {
    report(error, op->getLoc());
  } catch (const std::exception& error) {
    mlir::emitError(op->getLoc()) << "roe: " << error.what();
  }
  return mlir::failure();
}

}  // namespace roe::mlir_pass
