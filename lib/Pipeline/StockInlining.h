//===- StockInlining.h - Inline as clang would ------------------*- C++ -*-===//

#ifndef POSET_PIPELINE_STOCKINLINING_H
#define POSET_PIPELINE_STOCKINLINING_H

#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/Host.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/PassManager.h"

namespace poset {

/// Has \p Call inlined, unless the source forbids it or the inliner would find
/// caller and callee incompatible.
void forceInlining(llvm::CallBase &Call);

/// Inlined code has its caller's section, hardening, frame and registers. Where
/// that matters, this makes a call inlined or not as it is by the stock
/// pipeline, whatever \p R does to others. It must come before any global
/// option is set.
void pinInlining(llvm::Module &M, const ResolvedPlan &R,
                 const HostOptions &Host, llvm::ModuleAnalysisManager &AM);

/// Runs where inlining is over, and holds each function that has taken in
/// constant-time code as that code is held.
class HoldHostsPass : public llvm::PassInfoMixin<HoldHostsPass> {
public:
  /// Takes note of \p M, before anything is inlined.
  explicit HoldHostsPass(llvm::Module &M);

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);

  /// Holds those of \p M that have such code once they make the calls in \p
  /// Left.
  void hold(llvm::Module &M, const CallCounts &Left) const;

private:
  CallCounts Written;
  llvm::StringSet<> ConstantTime;
};

} // namespace poset

#endif // POSET_PIPELINE_STOCKINLINING_H
