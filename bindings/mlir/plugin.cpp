// The pass `roe`, as a plug-in for mlir-opt and its kin. docs/mlir.md describes it.

#include <mlir/IR/Threading.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Tools/Plugins/PassPlugin.h>

#include "arith/arith_encoding.h"
#include "ops/op_encoding.h"
#include "rewriting/optimizing.h"

namespace roe::mlir_pass {
namespace {

// The default rows of one graph: for the shipped rules, for a user's, and for a file that says with
// its own schedule how far its rules should go.
constexpr std::size_t kShippedRows = 1000;
constexpr std::size_t kUsersRows = 20'000;
constexpr std::size_t kScheduledRows = 1'000'000;

constexpr std::size_t kShippedIterations = 8;

// Each op that is isolated from above and has ops with results of its own.
std::vector<mlir::Operation*> functions_in(mlir::Operation* top) {
  llvm::SetVector<mlir::Operation*> found;
  top->walk([&](mlir::Operation* op) {
    if (op != top && op->getNumResults() != 0) {
      mlir::Operation* const home = op->getParentWithTrait<mlir::OpTrait::IsIsolatedFromAbove>();
      found.insert(home != nullptr && top->isAncestor(home) ? home : top);
    }
  });
  return {found.begin(), found.end()};
}

class RoePass : public mlir::PassWrapper<RoePass, mlir::OperationPass<>> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RoePass)

  RoePass() = default;
  RoePass(const RoePass& other) : PassWrapper(other), text_(other.text_), loaded_(other.loaded_) {}

  llvm::StringRef getArgument() const override { return "roe"; }
  llvm::StringRef getName() const override { return "roe"; }
  llvm::StringRef getDescription() const override { return "Optimize by equality saturation"; }

  // Rules may build the ops of a dialect that the module does not use. Only the context can load
  // one by its name, so that is done in the place of a dialect's own constructor.
  void getDependentDialects(mlir::DialectRegistry& registry) const override {
    registry.insert(
        getTypeID(), "roe " + rules_, [path = rules_.getValue()](mlir::MLIRContext* context) {
          try {
            const RuleText text(path);
            for (const llvm::StringRef dialect : context->getAvailableDialects()) {
              if (text.mentions((dialect + "_").str())) {
                context->getOrLoadDialect(dialect);
              }
            }
          } catch (const Error&) {  // NOLINT(bugprone-empty-catch): `initialize` reports it.
          }
          return nullptr;
        });
  }

  mlir::LogicalResult initialize(mlir::MLIRContext* context) override {
    try {
      if (group_limit_ == 0 || !(time_limit_ >= 0)) {
        throw Error("group-limit must be positive, and time-limit must not be negative");
      }
      text_ = std::make_shared<const RuleText>(rules_);
      loaded_ = std::make_shared<Loaded>();
      return mlir::success();
    } catch (const Error& error) {
      report(error, mlir::UnknownLoc::get(context));
      return mlir::failure();
    }
  }

  void runOnOperation() override {
    try {
      const OpCatalog catalog(getOperation(), {pure_.begin(), pure_.end()});
      if (prints_declarations_) {
        print(text_->declarations(catalog));
      } else if (mlir::failed(rules_.empty() ? apply_shipped_rules()
                                             : apply_users_rules(catalog))) {
        signalPassFailure();
      }
    } catch (const Error& error) {
      report(error, getOperation()->getLoc());
      signalPassFailure();
    }
  }

 private:
  using MakeEncoding = std::function<std::unique_ptr<Encoding>(mlir::Operation* function)>;

  // Copies of the pass, which MLIR makes for its threads, load one file once for each set of ops.
  struct Loaded {
    std::mutex mutex;
    std::map<std::string, Rules> by_declarations;
  };

  void print(const std::string& declarations) {
    const std::scoped_lock lock(loaded_->mutex);
    llvm::outs() << declarations;
    llvm::outs().flush();
  }

  Options limits(std::size_t rows, std::size_t iterations) const {
    const auto chosen = [](const Option<std::size_t>& option, std::size_t otherwise) {
      return !option.hasValue() ? otherwise : option == 0 ? kUnlimited : option.getValue();
    };
    return {.iteration_limit = chosen(iteration_limit_, iterations),
            .row_limit = chosen(row_limit_, rows),
            .time_limit = time_limit_ == 0 ? Seconds::max() : Seconds(time_limit_),
            .memory_limit = memory_limit_ == 0 ? kUnlimited : std::size_t{memory_limit_} << 20U,
            .schedule = schedule_};
  }

  mlir::LogicalResult apply_shipped_rules() {
    const Options options = limits(kShippedRows, kShippedIterations);
    return apply([&](mlir::Operation* function) { return make_arith_encoding(function, options); },
                 [](bool) { return Graph(arith_rules()); });
  }

  mlir::LogicalResult apply_users_rules(const OpCatalog& catalog) {
    const std::string declarations = text_->declarations(catalog);
    const OpRules rules(load(declarations), catalog, getOperation()->getLoc());
    const std::vector<Commands> runs = schedule_.empty() ? text_->runs() : std::vector<Commands>();
    const Options options =
        limits(runs.empty() ? kUsersRows : kScheduledRows, Options().iteration_limit);
    const auto make_graph = [&](bool explains) {
      return Graph(explains
                       ? text_->load(declarations, {.explanations = true, .modulo_ac = modulo_ac_})
                       : rules.rules);
    };
    // Any function may be the one in which a rule goes wrong, and then all must be as they were.
    const mlir::OwningOpRef<mlir::Operation*> before(getOperation()->clone());
    const auto make_encoding = [&](mlir::Operation*) {
      return make_op_encoding(&getContext(), rules, catalog, runs, options);
    };
    if (mlir::succeeded(apply(make_encoding, make_graph))) {
      return mlir::success();
    }
    for (auto [region, old] : llvm::zip(getOperation()->getRegions(), before.get()->getRegions())) {
      region.takeBody(old);
    }
    return mlir::failure();
  }

  Rules load(const std::string& declarations) {
    const std::scoped_lock lock(loaded_->mutex);
    auto found = loaded_->by_declarations.find(declarations);
    if (found == loaded_->by_declarations.end()) {
      found = loaded_->by_declarations
                  .emplace(declarations, text_->load(declarations, {.modulo_ac = modulo_ac_}))
                  .first;
    }
    return found->second;
  }

  // A function that holds others is rewritten alone, after them, since it may erase or copy them.
  mlir::LogicalResult apply(const MakeEncoding& make_encoding,
                            const std::function<Graph(bool)>& make_graph) {
    const Settings settings{group_limit_, has_remarks_, make_graph};
    std::map<int, std::vector<mlir::Operation*>> by_height;
    for (mlir::Operation* const function : functions_in(getOperation())) {
      int height = 0;
      for (mlir::Operation* op = function; op != getOperation(); op = op->getParentOp()) {
        --height;
      }
      by_height[height].push_back(function);
    }
    const auto optimize_one = [&](mlir::Operation* function) {
      Tally tally;
      const mlir::LogicalResult result =
          optimize(function, *make_encoding(function), settings, tally);
      graphs_ += tally.graphs;
      limits_ += tally.limits;
      rewrites_ += tally.rewrites;
      removed_ += tally.removed;
      added_ += tally.added;
      return result;
    };
    return mlir::success(llvm::all_of(llvm::make_second_range(by_height), [&](auto& functions) {
      return mlir::succeeded(mlir::failableParallelForEach(&getContext(), functions, optimize_one));
    }));
  }

  template <class T>
  Option<T> option(const char* name, const char* meaning, const T& initial = {}) {
    return {*this, name, llvm::cl::desc(meaning), llvm::cl::init(initial)};
  }

  Option<std::string> rules_ =
      option<std::string>("rules", "A rule file, in place of the rules for arith");
  Option<std::string> schedule_ = option<std::string>("schedule", "What one iteration runs");
  Option<std::size_t> iteration_limit_ =
      option<std::size_t>("iteration-limit", "For each e-graph; 0 is none");
  Option<std::size_t> row_limit_ = option<std::size_t>("row-limit", "For each e-graph; 0 is none");
  Option<double> time_limit_ =
      option<double>("time-limit", "Seconds for the rules of each e-graph; 0 is none");
  Option<unsigned> memory_limit_ =
      option<unsigned>("memory-limit", "MiB of the whole process; 0 is none");
  Option<unsigned> group_limit_ =
      option<unsigned>("group-limit", "The most ops in one e-graph of a rule file", 512);
  Option<bool> modulo_ac_ =
      option<bool>("modulo-ac", "Take commutativity and associativity as laws");
  Option<bool> has_remarks_ = option<bool>("remarks", "Remark on each rewrite and limit");
  Option<bool> prints_declarations_ =
      option<bool>("print-declarations", "Print the declarations, and change nothing");
  ListOption<std::string> pure_{*this, "pure",
                                llvm::cl::desc("Ops and dialects that have no effects")};

  Statistic graphs_{this, "graphs", "E-graphs that were saturated"};
  Statistic limits_{this, "limits", "E-graphs that a limit stopped"};
  Statistic rewrites_{this, "rewrites", "Groups of ops that were replaced"};
  Statistic removed_{this, "ops-removed", "Ops that the rewrites removed"};
  Statistic added_{this, "ops-added", "Ops that the rewrites added"};

  std::shared_ptr<const RuleText> text_;
  std::shared_ptr<Loaded> loaded_;
};

}  // namespace
}  // namespace roe::mlir_pass

// NOLINTNEXTLINE(readability-identifier-naming): MLIR looks for this name.
extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "roe", ROE_VERSION,
          [] { const mlir::PassRegistration<roe::mlir_pass::RoePass> registration; }};
}
