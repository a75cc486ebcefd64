//===- CompilerPatch.cpp - Recompile only what has changed ----------------===//
//
// A timed experiment needs a program that runs. Each module is compiled once
// without any override, and with weak definitions: its base. A candidate then
// compiles only the functions whose IR or settings differ from the base's, and
// links them on top.
//
//===----------------------------------------------------------------------===//

#include "CompileModule.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Build/Linker.h"
#include "Poset/Measure/Emit.h"
#include "Poset/Measure/ObjectSummary.h"
#include "Separate.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

/// Compiles the functions \p Only of \p Midpoint, or if that is null, all.
Expected<CompiledUnit> Compiler::finishModule(size_t Index, ResolvedPlan Own,
                                              const CompiledUnit &Midpoint,
                                              const StringSet<> *Only) const {
  Unit U = unitOfModule(Index);
  LLVMContext Context;
  auto M = getLazyBitcodeModule({Midpoint.Object, U.File}, Context);
  if (!M)
    return M.takeError();
  if (Error E = Only ? keepOnly(**M, *Only) : (*M)->materializeAll())
    return E;
  Own.Runs = Half::Late;
  Expected<CompiledUnit> Compiled =
      compileModule(U, **M, std::move(Own), [&](Module &Optimized) {
        if (!Only)
          makeReplaceable(Optimized);
        for (Function &F : Optimized)
          reportFrame(F);
      });
  Expected<ObjectSummary> Summary =
      Compiled ? summarize(MemoryBufferRef(Compiled->Object, U.File))
               : Compiled.takeError();
  if (!Summary)
    return Summary.takeError();
  for (Part Each : Midpoint.Parts) {
    Each.Bytes = Summary->FunctionBytes.lookup(Each.Symbol);
    Each.Frame = Compiled->LargeFrames[Each.Symbol];
    Each.Code = Summary->CodeHashes.lookup(Each.Symbol);
    Compiled->Parts.push_back(std::move(Each));
  }
  Compiled->Digests = Midpoint.Digests;
  return Compiled;
}

/// The symbols of \p Now that \p Base lacks as they are now. Unset unless a
/// patch can replace them all.
static std::optional<StringSet<>> findChanged(const CompiledUnit &Base,
                                              const CompiledUnit &Now,
                                              const Phase &Orderings,
                                              const FunctionTable &Functions) {
  StringSet<> Changed;
  for (const Part &Own : Now.Parts)
    if (Orderings.Functions.count(Functions[Own.Function].Key))
      Changed.insert(Own.Symbol);
  for (const auto &[Name, Digest] : Now.Digests) {
    auto Before = Base.Digests.find(Name);
    bool IsNew = Before == Base.Digests.end();
    if (IsNew || Before->second != Digest)
      Changed.insert(Name);
    if (Changed.contains(Name) &&
        (StringRef(Digest).starts_with(IrreplaceableMark) ||
         (!IsNew && StringRef(Before->second).starts_with(IrreplaceableMark))))
      return std::nullopt;
  }
  return Changed;
}

Error Compiler::patchModule(size_t Index, const ResolvedPlan &R,
                            LinkRequest &Request, std::vector<Part> &Parts) {
  Expected<ResolvedPlan> Own = planForModule(Index, R);
  if (!Own)
    return Own.takeError();
  ResolvedPlan Plain = *Own;
  Plain.Orderings.Functions.clear();
  Expected<CompiledUnit> Base =
      cached("base", Index, Plain, [&]() -> Expected<CompiledUnit> {
        auto Midpoint =
            runEarlyHalf(Index, Plain, Request.Output, /*Linkable=*/true);
        return Midpoint ? finishModule(Index, Plain, *Midpoint, nullptr)
                        : Midpoint.takeError();
      });
  if (!Base)
    return Base.takeError();
  const std::string &Object = P.Units[Index].Object;
  std::string Path = within(Request.Output, Object);
  if (Own->Orderings.Functions.empty()) {
    append_range(Parts, Base->Parts);
    return writeObject(std::move(Base), Path);
  }

  auto Midpoint = runEarlyHalf(Index, *Own, Request.Output, /*Linkable=*/true);
  if (!Midpoint)
    return Midpoint.takeError();
  std::optional<StringSet<>> Changed =
      findChanged(*Base, *Midpoint, Own->Orderings, functions());
  // The linker keeps the first copy of an inline function.
  std::string Step = "patch";
  for (const Part &Earlier : Parts)
    if (Changed && Changed->erase(Earlier.Symbol))
      Step += " but for " + Earlier.Symbol;
  Expected<CompiledUnit> Patch = cached(Step, Index, *Own, [&] {
    return finishModule(Index, *Own, *Midpoint, Changed ? &*Changed : nullptr);
  });
  if (!Patch)
    return Patch.takeError();
  StringMap<const Part *> InBase;
  for (const Part &Each : Base->Parts)
    InBase[Each.Symbol] = &Each;
  for (const Part &Each : Patch->Parts)
    if (!Changed || Changed->contains(Each.Symbol))
      Parts.push_back(Each);
    else if (const Part *Same = InBase.lookup(Each.Symbol))
      Parts.push_back(*Same);

  if (!Changed)
    return writeObject(std::move(Patch), Path);
  return joinErrors(writeObject(std::move(Base), Path),
                    writeObject(std::move(Patch),
                                Request.Patches[Object] = Path + ".patch.o"));
}

Expected<Artifact> Compiler::buildPatched(const ResolvedPlan &R,
                                          StringRef Directory) {
  LinkRequest Request{Directory.str(), Directory.str()};
  std::vector<Part> Parts;
  for (size_t Index = 0; Index != numModules(); ++Index)
    if (Error E = patchModule(Index, R, Request, Parts))
      return E;

  // The merged module has the code of the other units.
  ResolvedPlan Stock = stockPlan(R.Level);
  for (const Unit &U : drop_begin(P.Units, numModules())) {
    auto CompileNothing = [&]() -> Expected<CompiledUnit> {
      LLVMContext Context;
      Expected<std::unique_ptr<Module>> First = read(0, Context);
      if (!First)
        return First.takeError();
      Module Empty("", Context);
      Empty.setTargetTriple((*First)->getTargetTriple());
      Empty.setDataLayout((*First)->getDataLayout());
      return compileModule(unitOfModule(0), Empty, Stock);
    };
    if (Error E = writeObject(cached("empty", 0, Stock, CompileNothing),
                              within(Directory, U.Object)))
      return E;
  }
  if (Error E = linkInProcess(P, Request).takeError())
    return E;

  Artifact Built;
  Built.addUp(std::move(Parts));
  return Built;
}
