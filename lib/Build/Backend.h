//===- Backend.h - Clang's back end, from its -cc1 flags --------*- C++ -*-===//

#ifndef POSET_LIB_BUILD_BACKEND_H
#define POSET_LIB_BUILD_BACKEND_H

#include "Poset/Capture/Program.h"
#include "Poset/Pipeline/Optimize.h"
#include "llvm/Target/TargetMachine.h"

namespace poset {

/// Optimises and emits one module exactly as clang would with the given flags.
class Backend {
public:
  static llvm::Expected<Backend> create(const Unit &U);

  /// Gives LLVM the -mllvm options in \p Frontend, for the whole process.
  static llvm::Error applyGlobalOptions(const Command &Frontend);

  llvm::Error optimize(llvm::Module &M,
                       std::shared_ptr<const ResolvedPlan> R) const;
  /// Bitcode, under LTO.
  llvm::Expected<std::string> emitObject(llvm::Module &M) const;

private:
  explicit Backend(const llvm::Triple &Target)
      : Setup{llvm::TargetLibraryInfoImpl(Target)} {}

  std::unique_ptr<llvm::TargetMachine> TM;
  OptimizerSetup Setup;

  bool DiscardNames = false;
};

} // namespace poset

#endif // POSET_LIB_BUILD_BACKEND_H
