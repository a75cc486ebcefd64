//===- CompilerSample.cpp - Compile a part of the program -----------------===//

#include "CompileModule.h"
#include "ObjectSummary.h"
#include "Poset/Build/Compiler.h"
#include "Slice.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include <numeric>

using namespace llvm;
using namespace poset;

Expected<std::unique_ptr<Module>>
Compiler::readSlice(size_t UnitIndex, uint64_t Instructions,
                    LLVMContext &Context) const {
  std::string Path =
      formatv("{0}/slice-{1}-{2}.bc", Scratch, UnitIndex, Instructions);
  if (!sys::fs::exists(Path)) {
    LLVMContext Own;
    Expected<std::unique_ptr<Module>> Whole = read(UnitIndex, Own);
    if (!Whole)
      return Whole;
    if (Error E =
            replaceFile(Path, bitcodeOf(*takeSlice(**Whole, Instructions))))
      return E;
  }
  return readIR(Path, P.Units[UnitIndex], Context);
}

Expected<Artifact> Compiler::buildSample(const ResolvedPlan &R,
                                         StringRef Directory,
                                         double Share) const {
  std::vector<uint64_t> Sizes;
  std::vector<unsigned> Copies(Functions.size());
  std::multimap<std::string, unsigned> Shuffled;
  for (auto [I, Own] : enumerate(Indices)) {
    Shuffled.emplace(digest(P.Units[I].File), I);
    uint64_t &Size = Sizes.emplace_back();
    for (const auto &Defined : Own) {
      Size += Functions[Defined.second].Instructions;
      ++Copies[Defined.second];
    }
  }
  auto Total = double(std::accumulate(Sizes.begin(), Sizes.end(), uint64_t(0)));
  auto Wanted = uint64_t(Share * Total);

  Artifact Result;
  uint64_t Taken = 0;
  for (unsigned I : make_second_range(Shuffled)) {
    // One huge unit would be all that the sample stood for.
    if (P.hasManyUnits() && (Taken >= Wanted || Sizes[I] > Wanted / 2))
      continue;
    Taken += Sizes[I];
    LLVMContext Context;
    Expected<std::unique_ptr<Module>> Slice =
        P.hasManyUnits()
            ? read(I, Context)
            : readSlice(I, uint64_t(Share * double(Sizes[I])), Context);
    Expected<ResolvedPlan> Own = Slice ? planFor(I, R) : Slice.takeError();
    if (!Own)
      return Own.takeError();
    if (all_of(**Slice, std::mem_fn(&Function::isDeclaration)))
      continue;
    StripDebugInfo(**Slice);

    // With LTO there would be no code to measure.
    Unit Alone = P.Units[I];
    erase_if(Alone.Frontend,
             [](StringRef Flag) { return Flag.starts_with("-flto"); });
    std::string Path = within(Directory, Alone.Object);
    if (Error E =
            writeObject(compileModule(Alone, **Slice, std::move(*Own)), Path))
      return E;
    Expected<ObjectSummary> Summary = summarize(Path);
    if (!Summary)
      return Summary.takeError();
    Result.CodeHash = digest(Result.CodeHash + Summary->Digest);
    Result.Size += Summary->LoadedBytes;
    // The linker keeps one copy of an inline function.
    for (const auto &[Name, Size] : Summary->FunctionBytes)
      if (auto It = Indices[I].find(Name); It != Indices[I].end())
        Result.Size -= Size - Size / Copies[It->second];
  }
  Result.OwnBytes = Result.Size;
  return Result;
}
