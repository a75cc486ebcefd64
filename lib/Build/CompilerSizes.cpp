//===- CompilerSizes.cpp - Find the size of each function -----------------===//
//
// An experiment on functions needs only their sizes. So it starts where
// inlining ended, generates no code for a function whose IR and settings are as
// before, and links nothing.
//
//===----------------------------------------------------------------------===//

#include "CompileModule.h"
#include "IRDigests.h"
#include "ObjectSummary.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"
#include <set>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace poset;

static void forEachVariable(const Function &F,
                            function_ref<void(const GlobalVariable &)> Visit) {
  SmallPtrSet<const GlobalVariable *, 8> Seen;
  for (const Instruction &I : instructions(F))
    for (const Value *Operand : I.operand_values())
      if (const auto *Variable =
              dyn_cast<GlobalVariable>(Operand->stripInBoundsConstantOffsets());
          Variable && Variable->hasInitializer() &&
          Seen.insert(Variable).second)
        Visit(*Variable);
}

/// The tables that its switches have become.
static unsigned lookupTableBytes(const Function &F) {
  unsigned Bytes = 0;
  forEachVariable(F, [&](const GlobalVariable &Table) {
    if (Table.getName().starts_with("switch.table."))
      Bytes +=
          F.getParent()->getDataLayout().getTypeAllocSize(Table.getValueType());
  });
  return Bytes;
}

/// Whether the code of \p F depends on nothing but its own IR and settings, and
/// the module can be emitted without it.
static bool standsAlone(const Function &F) {
  // Most targets merge variables, by how all the functions use them.
  bool UsesMergeable = false;
  if (!Triple(F.getParent()->getTargetTriple()).isX86())
    forEachVariable(F, [&](const GlobalVariable &Variable) {
      UsesMergeable |= !Variable.isConstant();
    });
  return !UsesMergeable && !F.hasPrivateLinkage() &&
         none_of(F, std::mem_fn(&BasicBlock::hasAddressTaken)) &&
         none_of(F.users(), [](const User *U) { return isa<GlobalValue>(U); });
}

/// The body stays, so that the rest of the module is compiled as before.
static void leaveOutOfObject(Function &F) {
  F.setComdat(nullptr);
  F.setLinkage(GlobalValue::AvailableExternallyLinkage);
  F.addFnAttr(Attribute::OptimizeNone);
}

namespace {
/// The figures of the functions that a module has had, by the digests of their
/// IR and settings.
class KnownFunctions {
public:
  KnownFunctions(ObjectCache Cache, size_t Module)
      : Cache(std::move(Cache)), Key("functions-" + utostr(Module)),
        Stored(this->Cache.find(Key).value_or(CompiledUnit())) {
    for (const Part &Own : Stored.Parts)
      ByDigest[Own.Symbol] = &Own;
  }

  const Part *find(StringRef Digest) const { return ByDigest.lookup(Digest); }
  /// Keeps \p Latest, whose symbols are their digests, and some older ones.
  Error save(std::vector<Part> Latest) const;

private:
  ObjectCache Cache;
  std::string Key;
  CompiledUnit Stored;
  StringMap<const Part *> ByDigest;
};
} // namespace

Error KnownFunctions::save(std::vector<Part> Latest) const {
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
  return Cache.add(Key, All);
}

/// The values of \p X that a code generator could read.
static std::string settingsOf(const Vocabulary &Vocab, const Point &X) {
  std::string Text;
  for (auto [P, Value] : zip(Vocab.Parameters, X.Values))
    if (Value && infoOf(P).Site != ParameterInfo::SiteKind::Function)
      Text += P.Name + "=" + utostr(Value) + " ";
  return Text;
}

/// Runs the late half on \p Midpoint, and gives its parts their figures.
static Expected<CompiledUnit> finishAndMeasure(const Unit &U, ResolvedPlan Own,
                                               CompiledUnit Midpoint,
                                               const KnownFunctions &Known,
                                               bool IsLinked) {
  LLVMContext Context;
  auto M = parseBitcodeFile({Midpoint.Object, U.File}, Context);
  if (!M)
    return M.takeError();
  CompiledUnit Result;
  Result.Parts = std::move(Midpoint.Parts);
  std::vector<std::string> Keys(Result.Parts.size());
  std::vector<unsigned> Tables(Keys.size());
  auto SkipKnown = [&](Module &Optimized) {
    IRDigests Digests(Optimized);
    std::string Shared = settingsOf(Own.Vocab, Own.Orderings.Module);
    SmallVector<Function *> Skipped;
    for (auto [Each, Key, Bytes] : zip(Result.Parts, Keys, Tables)) {
      Function &F = *Optimized.getFunction(Each.Symbol);
      Bytes = lookupTableBytes(F);
      if (standsAlone(F))
        Key = digest(Digests.of(F) + Shared +
                     settingsOf(Own.Vocab, Own.overrideFor(F)));
      if (Known.find(Key))
        Skipped.push_back(&F);
    }
    for_each(make_pointee_range(Skipped), leaveOutOfObject);
    // The outliner would make each function's size depend on all the others.
    for (Function &F : Optimized) {
      F.addFnAttr("nooutline");
      F.addFnAttr("warn-stack-size", "0");
    }
  };
  Own.Runs = Half::Late;
  Expected<CompiledUnit> Compiled = compileModule(U, **M, Own, SkipKnown);
  Expected<ObjectSummary> Summary =
      Compiled ? summarize(MemoryBufferRef(Compiled->Object, U.File))
               : Compiled.takeError();
  if (!Summary)
    return Summary.takeError();

  std::vector<Part> Latest;
  for (auto [Each, Key, Bytes] : zip(Result.Parts, Keys, Tables)) {
    const std::string &Name = Each.Symbol;
    Part Figures{0,
                 Summary->FunctionBytes.lookup(Name) +
                     Summary->TableBytes.lookup(Name) -
                     (IsLinked ? Summary->BytesSavedByLink.lookup(Name) : 0),
                 Compiled->LargeFrames[Name], Summary->CodeHashes.lookup(Name)};
    if (const Part *Before = Known.find(Key))
      Figures = *Before;
    Each.Bytes = Figures.Bytes + Bytes;
    Each.Frame = Figures.Frame;
    Each.Code = Figures.Code;
    Figures.Symbol = Key;
    if (!Key.empty())
      Latest.push_back(std::move(Figures));
  }
  if (Error E = Known.save(std::move(Latest)))
    return E;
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
    return finishAndMeasure(
        unitOfModule(Index), *Own, std::move(*Midpoint),
        KnownFunctions(ObjectCache(Scratch + "/objects"), Index),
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
  std::set<std::pair<unsigned, std::string>> Seen;
  for (unsigned Index : Modules) {
    Expected<CompiledUnit> Measured =
        measureModule(Index, R, Directory,
                      ToleratesCrashes && P.hasManyUnits() && !P.usesLTO());
    if (!Measured)
      return Measured.takeError();
    if (Measured->Crashed)
      Built.CrashedUnits.push_back(Index);
    for (Part &Own : Measured->Parts) {
      // The linker keeps the first copy of an inline function.
      if (!Seen.emplace(Own.Function, std::move(Own.Symbol)).second)
        continue;
      Built.CodeHash += utostr(Own.Code);
      Built.Size = Built.OwnBytes += Own.Bytes;
      Built.Parts.push_back(std::move(Own));
    }
  }
  Built.CodeHash = digest(Built.CodeHash);
  Built.IsEstimate = true;
  return Error::success();
}
