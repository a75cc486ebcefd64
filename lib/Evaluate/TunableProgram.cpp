//===- TunableProgram.cpp - A program, and what can be tuned --------------===//

#include "Poset/Evaluate/TunableProgram.h"
#include "Poset/Pipeline/ResolvedPlan.h"

using namespace llvm;
using namespace poset;

Model TunableProgram::modelWith(Plan P) const {
  Model M{Kind.str(), Captured.Level, Vocab};
  if (Captured.usesLTO())
    P.Link = {linkPart(Vocab, P.Compile.Module), {}};
  M.OnlySources = borrowsBuild();
  if (Kind == PipelineKind)
    for (const Unit &U : Captured.Units) {
      M.Sources.push_back({U.File, ""});
      if (std::string Level = levelOf(U.Frontend);
          Level != M.Level && !is_contained(M.OtherLevels, Level))
        M.OtherLevels.push_back(std::move(Level));
    }
  // Headers bring thousands of inline functions, of which few matter.
  for (const FunctionInfo &F : Functions)
    if (!F.IsInline || P.Compile.Functions.count(F.Key)) {
      std::string &Hashes = M.Sources[F.Unit].Functions;
      Hashes += (Hashes.empty() ? "" : " ") + F.Hash;
    }
  M.Verified = std::move(P);
  return M;
}
