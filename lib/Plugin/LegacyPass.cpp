//===- LegacyPass.cpp - Entry point for the legacy pass manager -----------===//
//
// Most transforms no longer have a legacy form, so this one pass runs the whole
// tuned pipeline under the new pass manager.
//
//===----------------------------------------------------------------------===//

#include "ModelSource.h"
#include "Poset/Pipeline/Optimize.h"
#include "Poset/Pipeline/Splice.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

namespace {
class LegacyTunedPipeline : public ModulePass {
public:
  static char ID;
  LegacyTunedPipeline() : ModulePass(ID) {}

  bool runOnModule(Module &M) override {
    std::string Path = defaultModelPath();
    if (Error E = optimize(M, Path))
      M.getContext().diagnose(ModelDiagnostic(Path, std::move(E)));
    return true;
  }

private:
  Error optimize(Module &M, StringRef Path);
};
} // namespace

Error LegacyTunedPipeline::optimize(Module &M, StringRef Path) {
  Expected<std::shared_ptr<const ResolvedPlan>> R =
      loadResolvedPlan(Path, /*Tries=*/"");
  if (!R)
    return R.takeError();

  warnOfMisfit(M, **R, Path);
  if (!defaultTries().empty())
    M.getContext().diagnose(
        ModelDiagnostic("tries cannot work under the legacy pass manager"));
  // Without a target there are no costs, and nothing would be vectorised.
  Triple Machine = compat::tripleOf(M);
  OptimizerSetup Setup{TargetLibraryInfoImpl(Machine),
                       defaultTuning((*R)->Level)};
  std::unique_ptr<TargetMachine> Own;
  std::string Unknown;
  if (auto *Config = getAnalysisIfAvailable<TargetPassConfig>()) {
    Setup.TM = &Config->getTM<TargetMachine>();
  } else if (const Target *T = TargetRegistry::lookupTarget(
                 compat::machineName(Machine), Unknown)) {
    Own.reset(T->createTargetMachine(compat::machineName(Machine), "", "",
                                     TargetOptions(), std::nullopt));
    Setup.TM = Own.get();
  }
  return optimizeModule(M, *R, Setup);
}

char LegacyTunedPipeline::ID;
static RegisterPass<LegacyTunedPipeline>
    Registration("tuned-pipeline", "Optimise as an llvm-poset model says");
