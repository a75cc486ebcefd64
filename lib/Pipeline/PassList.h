//===- PassList.h - The passes of a pass manager ----------------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_PASSLIST_H
#define POSET_LIB_PIPELINE_PASSLIST_H

#include "llvm/IR/PassManager.h"

namespace poset {

/// Reaches the protected list of a pass manager's passes.
struct PassList : llvm::ModulePassManager {
  using Pass = PassConceptT;

  static auto &of(llvm::ModulePassManager &MPM) {
    return MPM.*&PassList::Passes;
  }
};

/// Each pass of \p MPM as text, with all that is nested in it.
inline std::vector<std::string> printPasses(llvm::ModulePassManager &MPM) {
  std::vector<std::string> Texts;
  for (auto &Pass : PassList::of(MPM)) {
    llvm::raw_string_ostream OS(Texts.emplace_back());
    Pass->printPipeline(OS,
                        [](llvm::StringRef ClassName) { return ClassName; });
  }
  return Texts;
}

} // namespace poset

#endif // POSET_LIB_PIPELINE_PASSLIST_H
