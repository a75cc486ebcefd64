//===- SlotBuilder.h - Add one slot to a pass manager -----------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_SLOTBUILDER_H
#define POSET_LIB_PIPELINE_SLOTBUILDER_H

#include "Poset/Pipeline/Splice.h"
#include "llvm/Passes/PassBuilder.h"

namespace poset {

/// Constructs the passes of slots as clang's own pipeline does. Pipeline text
/// cannot say all of that, so some are made in C++.
class SlotBuilder {
public:
  /// \p R must outlive this.
  SlotBuilder(llvm::PassBuilder &PB, const ResolvedPlan &R, HostOptions Host)
      : PB(PB), Vocab(R.Vocab), Level(R.Level), Host(Host) {}

  const HostOptions &host() const { return Host; }

  llvm::Error add(llvm::ModulePassManager &MPM, const Slot &S) const;
  llvm::Error add(llvm::CGSCCPassManager &CGPM, const Slot &S) const;

  /// Adds function and loop slots. Neighbouring loop slots share an adaptor.
  llvm::Error add(llvm::FunctionPassManager &FPM,
                  llvm::ArrayRef<const Slot *> Slots, const Point &X) const;

private:
  /// Whether the host's own pipeline would not run the pass of \p S here.
  bool isLeftOut(const Slot &S) const;
  llvm::Error addProfilePasses(llvm::FunctionPassManager &FPM,
                               const Slot &Peephole) const;
  llvm::Error add(llvm::FunctionPassManager &FPM, const Slot &S,
                  const Point &X) const;
  llvm::Error add(llvm::LoopPassManager &LPM, const Slot &S) const;

  llvm::PassBuilder &PB;
  const Vocabulary &Vocab;
  llvm::OptimizationLevel Level;
  HostOptions Host;
};

} // namespace poset

#endif // POSET_LIB_PIPELINE_SLOTBUILDER_H
