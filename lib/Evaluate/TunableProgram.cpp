//===- TunableProgram.cpp - A program, and what can be tuned --------------===//

#include "Poset/Evaluate/TunableProgram.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/ResolvedPlan.h"

using namespace llvm;
using namespace poset;

Model TunableProgram::modelWith(Plan P) const {
  Model M{Kind.str(), Captured.Level, Vocab};
  P.From = Origin::Given;
  P.Builds = Extent::Whole;
  if (Captured.usesLTO())
    P.Link = {linkPart(Vocab, P.Compile.Module, Captured.usesThinLTO()), {}};
  M.OnlySources = borrowsBuild();
  M.Roles = Roles;
  if (!Commands.Trained.Binaries.empty())
    M.Program = Commands.Trained;
  // A few are easier to read in full.
  constexpr size_t MaxInFull = 64;
  M.SharesOverrides = P.Compile.Functions.size() > MaxInFull;
  if (Kind == PipelineKind)
    for (const Unit &U : Captured.Units) {
      M.Sources.push_back({U.File});
      if (auto It = Commands.Namesakes.find(U.File);
          It != Commands.Namesakes.end())
        M.Sources.back().Namesakes = It->second;
      if (std::string Level = levelOf(U.Frontend);
          Level != M.Level && !is_contained(M.OtherLevels, Level))
        M.OtherLevels.push_back(std::move(Level));
    }
  // Headers bring thousands of inline functions, of which few matter.
  for (const FunctionInfo &F : Functions)
    if (!F.IsInline || P.Compile.Functions.count(F.Key)) {
      auto AddTo = [&](std::string &Hashes) {
        Hashes += (Hashes.empty() ? "" : " ") + F.Hash;
      };
      AddTo(M.Sources[F.Unit].Functions);
      if (Unused.contains(F.Hash))
        AddTo(M.Sources[F.Unit].Unused);
    }
  // Rules that were measured have acted on every function.
  M.Rules = std::exchange(P.Rules, {});
  if (!M.Rules.empty()) {
    M.Sources.clear();
    M.OnlySources = false;
    M.Roles.reset();
    M.Program.reset();
  }
  M.Verified = std::move(P);
  return M;
}

void TunableProgram::findUnused(const Images &Own) {
  StringSet<> Symbols;
  for (const Image &Built : Own)
    for (const ImageSymbol &S : Built.Symbols)
      Symbols.insert(stemOf(S.Name));
  std::vector<unsigned> Pending;
  for (auto [Index, F] : enumerate(Functions))
    if (Symbols.contains(stemOf(F.Key.Symbol)))
      Pending.push_back(Index);
  // A callee that has no symbol has been inlined.
  std::vector<bool> IsUsed(Functions.size());
  while (!Pending.empty()) {
    unsigned Index = Pending.back();
    Pending.pop_back();
    if (!IsUsed[Index])
      append_range(Pending, Functions[Index].Callees);
    IsUsed[Index] = true;
  }
  Unused.clear();
  for (auto [Index, F] : enumerate(Functions))
    if (!IsUsed[Index])
      Unused.insert(F.Hash);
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
