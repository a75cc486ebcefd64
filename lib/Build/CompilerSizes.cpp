//===- CompilerSizes.cpp - Find the size of each function -----------------===//
//
// An experiment on functions needs only their sizes. So it starts where
// inlining ended, generates no code for a function whose IR and settings are as
// before, and links nothing.
//
//===----------------------------------------------------------------------===//

#include "CompileModule.h"

#include "Poset/Build/Compiler.h"
#include "Poset/Measure/PartMeter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"

#include "llvm/IR/Module.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace poset;

/// Puts \p Latest before the older forms in \p Stored, of which a few stay.
static CompiledUnit withLatest(const CompiledUnit &Stored,
                               std::vector<Part> Latest) {
  constexpr size_t FormsOfEach = 6;
  size_t Capacity = FormsOfEach * Latest.size();
  StringSet<> Digests;
  for (const Part &Own : Latest)
    Digests.insert(Own.Symbol);
  CompiledUnit All;
  All.Parts = std::move(Latest);
  for (const Part &Own : Stored.Parts)
    if (All.Parts.size() < Capacity && !Digests.contains(Own.Symbol))
      All.Parts.push_back(Own);
  return All;
}

/// Runs the late half on \p Midpoint, and gives its parts their figures. \p
/// Cache has, under \p Key, the forms that its functions have had.
static Expected<CompiledUnit> finishAndMeasure(const Unit &U, ResolvedPlan Own,
                                               CompiledUnit Midpoint,
                                               const ObjectCache &Cache,
                                               StringRef Key, bool IsLinked) {
  LLVMContext Context;
  auto M = parseBitcodeFile({Midpoint.Object, U.File}, Context);
  if (!M)
    return M.takeError();
  CompiledUnit Stored = Cache.find(Key).value_or(CompiledUnit()), Result;
  PartMeter Meter(std::move(Midpoint.Parts), Stored.Parts);
  Own.Runs = Half::Late;
  Expected<CompiledUnit> Compiled = compileModule(
      U, **M, Own, [&](Module &Optimized) { Meter.prepare(Optimized, Own); });
  Expected<MeasuredParts> Measured =
      Compiled ? Meter.read(Compiled->Object, Compiled->LargeFrames, IsLinked)
               : Compiled.takeError();
  if (!Measured)
    return Measured.takeError();
  if (Error E = Cache.add(Key, withLatest(Stored, std::move(Measured->Forms))))
    return E;
  Result.Parts = std::move(Measured->Parts);
  return Result;
}

/// Whether \p Step, in a process of its own, ends without a crash.
static bool survives(function_ref<void()> Step) {
  pid_t Child = fork();
  if (Child == 0) {
    Step();
    _exit(0);
  }
  int Status = 0;
  return Child < 0 || waitpid(Child, &Status, 0) < 0 || Status == 0;
}

Expected<CompiledUnit> Compiler::measureModule(size_t Index,
                                               const ResolvedPlan &R,
                                               StringRef Directory,
                                               bool MayCrash) {
  Expected<ResolvedPlan> Own = planForModule(Index, R);
  if (!Own)
    return Own.takeError();
  auto Measure = [&]() -> Expected<CompiledUnit> {
    auto Midpoint = runEarlyHalf(Index, *Own, Directory, /*Linkable=*/false);
    if (!Midpoint)
      return Midpoint;
    return finishAndMeasure(unitOfModule(Index), *Own, std::move(*Midpoint),
                            ObjectCache(Scratch + "/objects"),
                            "functions-" + utostr(Index),
                            P.isLinked() || Queries.AsIfLinked);
  };
  auto MeasureOnce = [&] { return cached("sizes", Index, *Own, Measure); };
  if (!MayCrash)
    return MeasureOnce();
  // The result comes back from the other process by way of the cache.
  return cached("sizes or crash", Index, *Own, [&]() -> Expected<CompiledUnit> {
    if (survives([&] { consumeError(MeasureOnce().takeError()); }))
      return MeasureOnce();
    CompiledUnit Nothing;
    Nothing.Crashed = true;
    return Nothing;
  });
}

Error Compiler::measureParts(const ResolvedPlan &R, StringRef Directory,
                             ArrayRef<unsigned> Modules, bool ToleratesCrashes,
                             Artifact &Built) {
  std::vector<Part> Parts;
  for (unsigned Index : Modules) {
    Expected<CompiledUnit> Measured =
        measureModule(Index, R, Directory,
                      ToleratesCrashes && P.hasManyUnits() && !P.usesLTO());
    if (!Measured)
      return Measured.takeError();
    if (Measured->Crashed)
      Built.CrashedUnits.push_back(Index);
    llvm::move(Measured->Parts, std::back_inserter(Parts));
  }
  Built.addUp(std::move(Parts));
  // Nothing will be sampled, so the store need not keep the names.
  for (Part &Own : Built.Parts)
    Own.Symbol.clear();
  return Error::success();
}
