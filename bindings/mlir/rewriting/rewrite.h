#pragma once

#include "rewriting/group.h"

namespace roe::mlir_pass {

/// What a graph is given for one group.
struct Lifted {
  std::vector<Term> terms;
  std::vector<std::pair<Term, Term>> equations;

  void add_to(Graph& graph) const;
};

/// One try at replacing a group by something cheaper. The IR is left as it was unless `commit` is
/// called.
class Rewrite {
 public:
  Rewrite(const Group& group, Function& function, Encoding& encoding, Graph& graph);
  Rewrite(const Rewrite&) = delete;
  Rewrite& operator=(const Rewrite&) = delete;
  ~Rewrite();

  Lifted lift();

  /// Once the rules have run: builds the best terms beside the old ops, and works out which ops
  /// would go. Throws `InvalidRewrite`.
  void propose();

  struct Change {
    std::size_t ops = 0;
    double cost = 0;
  };
  Change removed() const { return removed_; }
  Change added() const { return added_; }
  bool is_cheaper() const { return added_.cost < removed_.cost * (1 - 1e-12); }

  /// Whether some root has kept its ops only because the better ones could not go there.
  bool was_held_back() const { return was_held_back_; }

  /// Gives the op that the last root has become, if there is one; it may since have been erased.
  /// Throws `InvalidRewrite`.
  mlir::Operation* commit();

 private:
  Term lift(mlir::Value value);
  Term structure_of(mlir::OpResult result);
  Term term_of(mlir::Operation* op);
  std::vector<Term> extract();
  bool is_held(const Term& node);
  std::optional<mlir::Value> build(const Term& term, std::span<const mlir::Value> operands,
                                   mlir::Operation* root);
  void account();

  const Group& group_;
  Function& function_;
  Encoding& encoding_;
  Graph& graph_;
  ValueAdapter ir_;
  std::vector<Term> inputs_;  // By root, as are the next two.
  std::vector<Term> best_;
  std::vector<mlir::Value> replacements_;
  llvm::MapVector<mlir::Operation*, double> costs_;  // Of the ops that could go, old and new.
  llvm::SetVector<mlir::Operation*> built_;
  std::vector<mlir::Operation*> unused_;
  mlir::Operation* last_guard_ = nullptr;  // The last op with effects before one that may trap.
  Change removed_;
  Change added_;
  bool was_held_back_ = false;
};

}  // namespace roe::mlir_pass
