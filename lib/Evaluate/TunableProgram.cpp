//===- TunableProgram.cpp - A program, and what can be tuned --------------===//

#include "Poset/Evaluate/TunableProgram.h"
#include "Poset/Pipeline/ResolvedPlan.h"

using namespace llvm;
using namespace poset;

Model TunableProgram::modelWith(Plan P) const {
  Model M{Kind.str(), Captured.Level, Vocab};
  if (Captured.usesLTO())
    P.Link = {linkPart(Vocab, P.Compile.Module, Captured.usesThinLTO()), {}};
  M.OnlySources = borrowsBuild();
  M.Roles = Roles;
  // A few are easier to read in full.
  constexpr size_t MaxInFull = 64;
  M.SharesOverrides = P.Compile.Functions.size() > MaxInFull;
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
  // Rules that were measured have acted on every function.
  M.Rules = std::exchange(P.Rules, {});
  if (!M.Rules.empty()) {
    M.Sources.clear();
    M.OnlySources = false;
    M.Roles.reset();
  }
  M.Verified = std::move(P);
  return M;
}

uint64_t TunableProgram::numInstructions() const {
  uint64_t Total = 0;
  for (const FunctionInfo &F : Functions)
    Total += F.Instructions;
  return Total;
}

static std::vector<uint64_t> unitSizes(const TunableProgram &Code) {
  std::vector<uint64_t> Sizes(Code.Captured.Units.size(), 1);
  for (const FunctionInfo &F : Code.Functions)
    Sizes[F.Unit] += F.Instructions;
  return Sizes;
}

std::vector<std::vector<unsigned>>
TunableProgram::splitUnits(unsigned Count) const {
  std::multimap<uint64_t, unsigned, std::greater<>> BySize;
  for (auto [Index, Size] : enumerate(unitSizes(*this)))
    BySize.emplace(Size, Index);
  std::vector<std::vector<unsigned>> Parts(
      std::min<size_t>(Count, BySize.size()));
  std::vector<uint64_t> Loads(Parts.size());
  for (auto [Size, Index] : BySize) {
    auto Lightest = min_element(Loads);
    *Lightest += Size;
    Parts[Lightest - Loads.begin()].push_back(Index);
  }
  return Parts;
}

double TunableProgram::parallelism(unsigned Jobs) const {
  std::vector<uint64_t> Sizes = unitSizes(*this);
  return std::clamp(double(numInstructions()) / double(*max_element(Sizes)),
                    1.0, double(Jobs));
}
