// An LLVM pass that optimizes integer arithmetic with rules/bitvector.egg:
//
//   opt -load-pass-plugin=roe_llvm.so -passes='default<O2>,roe' input.ll -S

#include <llvm/IR/PassManager.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

#include "arithmetic.h"

namespace {

struct RoePass : llvm::PassInfoMixin<RoePass> {
  llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager&) const {
    if (!optimizer.optimize(function)) {
      return llvm::PreservedAnalyses::all();
    }
    return llvm::PreservedAnalyses::allInSet<llvm::CFGAnalyses>();
  }

  ArithmeticOptimizer optimizer;
};

bool add_pass(llvm::StringRef name, llvm::FunctionPassManager& passes,
              llvm::ArrayRef<llvm::PassBuilder::PipelineElement>) {
  if (name == "roe") {
    passes.addPass(RoePass());
  }
  return name == "roe";
}

}  // namespace

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "roe", "1",
          [](llvm::PassBuilder& builder) { builder.registerPipelineParsingCallback(add_pass); }};
}
