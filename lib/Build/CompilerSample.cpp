//===- CompilerSample.cpp - Compile some of the files ---------------------===//

#include "CompileModule.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Measure/ObjectSummary.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

/// About an eighth of the instructions, and the same units each time.
static std::vector<unsigned> chooseSample(ArrayRef<Unit> Units,
                                          ArrayRef<uint64_t> Sizes) {
  constexpr size_t Share = 8, MinUnits = 12;
  std::multimap<std::string, unsigned> Shuffled;
  uint64_t Wanted = 0, Taken = 0;
  for (auto [Index, U] : enumerate(Units)) {
    Shuffled.emplace(digest(U.File), Index);
    Wanted += Sizes[Index] / Share;
  }
  std::vector<unsigned> Chosen;
  for (unsigned Index : make_second_range(Shuffled))
    // One huge unit would be all that the sample stood for.
    if (Units.size() <= MinUnits ||
        ((Taken < Wanted || Chosen.size() < MinUnits) &&
         Sizes[Index] <= Wanted)) {
      Chosen.push_back(Index);
      Taken += Sizes[Index];
    }
  return Chosen;
}

Expected<Artifact> Compiler::buildSample(const ResolvedPlan &R) {
  std::vector<uint64_t> Sizes;
  std::vector<unsigned> Copies(functions().size());
  for (const StringMap<unsigned> &Own : Table.units()) {
    uint64_t &Size = Sizes.emplace_back();
    for (const auto &Defined : Own) {
      Size += functions()[Defined.second].Instructions;
      ++Copies[Defined.second];
    }
  }

  Artifact Result;
  for (unsigned I : chooseSample(P.Units, Sizes)) {
    LLVMContext Context;
    Expected<std::unique_ptr<Module>> IR = read(I, Context);
    Expected<ResolvedPlan> Own = IR ? planFor(I, R) : IR.takeError();
    if (!Own)
      return Own.takeError();
    StripDebugInfo(**IR);
    // With LTO there would be no code to measure.
    Unit Alone = P.Units[I];
    erase_if(Alone.Frontend,
             [](StringRef Flag) { return Flag.starts_with("-flto"); });
    Expected<CompiledUnit> Compiled =
        compileModule(Alone, **IR, std::move(*Own));
    Expected<ObjectSummary> Summary =
        Compiled ? summarize(MemoryBufferRef(Compiled->Object, Alone.File))
                 : Compiled.takeError();
    if (!Summary)
      return Summary.takeError();
    Result.CodeHash = digest(Result.CodeHash + Summary->Digest);
    uint64_t &Bytes = Result.FileSizes.emplace_back(Summary->LoadedBytes);
    // The linker keeps one copy of an inline function.
    for (const auto &[Name, Size] : Summary->FunctionBytes)
      if (auto It = Table.units()[I].find(Name);
          It != Table.units()[I].end() && P.isLinked())
        Bytes -= std::min<uint64_t>(Bytes, Size - Size / Copies[It->second]);
    if (P.isLinked() || Queries.AsIfLinked)
      for (const auto &Saved : Summary->BytesSavedByLink)
        Bytes -= std::min<uint64_t>(Bytes, Saved.second);
    Result.Size = Result.OwnBytes += Bytes;
  }
  Result.IsEstimate = true;
  return Result;
}
