//===- Compiler.cpp - Compile candidates in process -----------------------===//

#include "Poset/Build/Compiler.h"
#include "CompileModule.h"
#include "ObjectSummary.h"
#include "Poset/Build/Binary.h"
#include "Poset/Build/Linker.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ChoiceCalls.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Support/Clock.h"
#include "Poset/Trial/Trial.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#define GET_COMPAT_BACKEND
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

Expected<std::unique_ptr<Module>> Compiler::read(size_t UnitIndex,
                                                 LLVMContext &Context) const {
  const Unit &U = P.Units[UnitIndex];
  Expected<std::unique_ptr<Module>> IR = readIR(U.Bitcode, U, Context);
  if (IR && WithTable)
    if (Error E = poset::tabulateChoices(**IR, Choices))
      return E;
  return IR;
}

Expected<std::unique_ptr<Compiler>>
Compiler::load(Program P, BuildQueries Queries, StringRef Scratch) {
  initializeTargets();
  std::unique_ptr<Compiler> C(
      new Compiler(std::move(P), std::move(Queries), Scratch));
  std::map<FunctionKey, unsigned> ByKey;
  std::vector<CallSite> Calls;
  for (const Unit &U : C->P.Units) {
    if (Error E = Backend::applyGlobalOptions(U.Frontend))
      return E;
    if (Error E = Backend::create(U).takeError())
      return E;
    LLVMContext Context;
    Expected<std::unique_ptr<Module>> IR = readIR(U.Bitcode, U, Context);
    if (!IR)
      return IR.takeError();
    if (Error E = findChoices(**IR, C->Choices))
      return createFileError(U.Source, std::move(E));
    C->addFunctions(**IR, ByKey, Calls);
    C->Source.add(**IR);
  }
  for (const auto &[Caller, Number, Callee] : Calls)
    if (auto It = ByKey.find(Callee); It != ByKey.end()) {
      C->Functions[It->second].Callers.push_back(Caller);
      C->Functions[Caller].CallNumbers.push_back(Number);
      C->Functions[Caller].Callees.push_back(It->second);
    }
  for (FunctionInfo &F : C->Functions) {
    sort(F.Callers);
    F.Callers.erase(unique(F.Callers), F.Callers.end());
  }
  return C;
}

/// \p M is the next unit.
void Compiler::addFunctions(Module &M, std::map<FunctionKey, unsigned> &ByKey,
                            std::vector<CallSite> &Calls) {
  unsigned UnitIndex = Indices.size();
  StringMap<unsigned> &Own = Indices.emplace_back();
  const Unit &U = P.Units[UnitIndex];
  auto KeyOf = [&](const Function &F) {
    return FunctionKey{F.getName().str(), F.hasLocalLinkage() ? U.File : ""};
  };
  bool InlinesAcrossUnits = U.hasFlag("-flto=");
  for (Function &F : M) {
    if (F.isDeclaration() || !F.hasName() || !json::isUTF8(F.getName()))
      continue;
    auto [It, IsNew] = ByKey.try_emplace(KeyOf(F), Functions.size());
    Own[F.getName()] = It->second;
    if (!IsNew)
      continue;
    Functions.push_back(
        {KeyOf(F),
         {},
         F.getInstructionCount(),
         F.hasOptNone(),
         UnitIndex,
         hashFunction(F),
         F.hasLinkOnceLinkage() || F.hasAvailableExternallyLinkage()});
    for (auto [Number, Call] : enumerate(numberedCalls(F)))
      if (const Function &Callee = *Call->getCalledFunction();
          InlinesAcrossUnits || !Callee.isDeclaration())
        Calls.push_back({It->second, unsigned(Number), KeyOf(Callee)});
  }
}

Expected<ResolvedPlan> Compiler::planFor(size_t UnitIndex,
                                         const ResolvedPlan &R) const {
  const Unit &U = P.Units[UnitIndex];
  Expected<OptimizationLevel> Level = parseLevel(levelOf(U.Frontend));
  if (!Level)
    return Level.takeError();
  return R.forFile(*Level, [&](StringRef Symbol) {
    return Indices[UnitIndex].count(Symbol);
  });
}

/// The copies of a COMDAT function count once.
static void recordFirst(std::vector<unsigned> &Figures,
                        const StringMap<unsigned> &Indices, StringRef Name,
                        unsigned Figure) {
  if (auto It = Indices.find(Name); It != Indices.end() && !Figures[It->second])
    Figures[It->second] = Figure;
}

Expected<CompiledUnit> Compiler::compileUnit(size_t UnitIndex,
                                             const ResolvedPlan &R) {
  Expected<ResolvedPlan> Own = planFor(UnitIndex, R);
  if (!Own)
    return Own.takeError();
  // All else that goes into the object is the same for the whole training.
  std::string Key = digest(
      formatv(
          "{0} {1} {2}", UnitIndex, WithTable,
          PlanCodec(Own->Vocab)
              .encodeAsText({Own->Orderings, {}, {}, Own->Choices, Own->Rules}))
          .str());
  ObjectCache Cache(Scratch + "/objects");
  if (std::optional<CompiledUnit> Found = Cache.find(Key)) {
    SecondsSaved += Found->Seconds;
    return std::move(*Found);
  }

  double Began = steadySeconds();
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> IR = read(UnitIndex, Context);
  if (!IR)
    return IR.takeError();
  CompiledUnit Answers;
  if (Queries.ListFacts)
    Own->OnFacts = [&](const Function &F, FactSet Facts) {
      if (json::isUTF8(F.getName()))
        Answers.Facts[F.getName().str()] = Facts;
    };
  auto Answer = [&](Module &M) {
    for (Function &F : M) {
      if (Queries.FrameLimit && !F.isDeclaration())
        F.addFnAttr("warn-stack-size", utostr(Queries.FrameLimit));
      if (is_contained(Queries.Watched, F.getName()))
        Answers.Watched += compat::hashOptimized(F);
      if (Queries.CountIR)
        Answers
            .Instructions[json::isUTF8(F.getName()) ? F.getName().str() : ""] +=
            F.getInstructionCount();
    }
  };
  Expected<CompiledUnit> Compiled =
      compileModule(P.Units[UnitIndex], **IR, std::move(*Own), {}, Answer);
  if (!Compiled)
    return Compiled;
  Compiled->Watched = std::move(Answers.Watched);
  Compiled->Facts = std::move(Answers.Facts);
  Compiled->Instructions = std::move(Answers.Instructions);
  Compiled->Seconds = steadySeconds() - Began;
  if (Error E = Cache.add(Key, *Compiled))
    return E;
  constexpr size_t BuildsToKeep = 8, Spare = 512;
  Cache.prune(BuildsToKeep * P.Units.size() + Spare);
  return Compiled;
}

Error Compiler::precompile(const ResolvedPlan &R, ArrayRef<unsigned> Units) {
  for (unsigned UnitIndex : Units)
    if (Error E = compileUnit(UnitIndex, R).takeError())
      return E;
  return Error::success();
}

Expected<Artifact> Compiler::build(const ResolvedPlan &R, StringRef Directory,
                                   const Yardstick &Against) {
  Artifact Answers{"", 0, std::vector<unsigned>(Functions.size())};
  Answers.Facts.resize(Queries.ListFacts ? Functions.size() : 0);
  for (auto [I, U] : enumerate(P.Units)) {
    Expected<CompiledUnit> Compiled = compileUnit(I, R);
    if (!Compiled)
      return Compiled.takeError();
    Answers.WatchedCode += Compiled->Watched;
    for (const auto &[Name, Facts] : Compiled->Facts)
      recordFirst(Answers.Facts, Indices[I], Name, Facts);
    for (const auto &[Name, Size] : Compiled->LargeFrames)
      Answers.LargeFrames[Name] = std::max(Answers.LargeFrames[Name], Size);
    for (const auto &[Name, Count] : Compiled->Instructions) {
      Answers.Size += Count;
      recordFirst(Answers.FunctionSizes, Indices[I], Name, Count);
    }
    if (Error E = writeObject(std::move(Compiled), within(Directory, U.Object)))
      return E;
  }

  Expected<Artifact> Built =
      inspect(Directory, Directory,
              optionsOf(R.Vocab, linkPart(R.Vocab, R.Orderings.Module,
                                          P.usesThinLTO())));
  if (!Built)
    return Built;
  for (auto [F, Size] : zip(Functions, Built->FunctionSizes))
    if (is_contained(Queries.Watched, F.Key.Symbol))
      Answers.WatchedCode += " " + utostr(Size);
  Built->WatchedCode = std::move(Answers.WatchedCode);
  Built->Facts = std::move(Answers.Facts);
  Expected<Images> Described = describeImages(P, Source, Directory, Directory);
  if (!Described)
    return Described.takeError();
  noteImages(*Described, Against, Source, Queries.FrameLimit, *Built);
  // The code generator tells of frames even where they cannot be decoded.
  if (!Built->StackBytes)
    Built->LargeFrames = std::move(Answers.LargeFrames);
  if (Queries.CountIR) {
    Built->Size = Built->OwnBytes = Answers.Size;
    Built->FunctionSizes = std::move(Answers.FunctionSizes);
  }
  return Built;
}

Expected<Artifact> Compiler::inspect(StringRef Directory, StringRef Output,
                                     ArrayRef<std::string> LinkOptions) const {
  Expected<LinkedBytes> Linked =
      linkInProcess(P, {Directory.str(), Output.str(), {}, LinkOptions.vec()});
  if (!Linked)
    return Linked.takeError();

  Artifact Result{"", 0, std::vector<unsigned>(Functions.size())};
  uint64_t Mergeable = 0;
  std::map<std::string, HotFunction> Described;
  // A RISC-V linker shortens calls and addresses, by up to three quarters.
  ObjectSummary Relaxed;
  if (P.isLinked() && Triple(P.triple()).isRISCV())
    if (Error E = summarize(binaryPath(Output)).moveInto(Relaxed))
      return E;
  // The object at Path has the code of some of Owners.
  auto Add = [&](StringRef Path,
                 ArrayRef<StringMap<unsigned>> Owners) -> Error {
    Expected<ObjectSummary> Summary = summarize(Path, Hot);
    if (!Summary)
      return Summary.takeError();
    Result.CodeHash = digest(Result.CodeHash + Summary->Digest);
    Result.OwnBytes += Summary->LoadedBytes;
    Mergeable += Summary->MergeableBytes;
    for (const auto &[Name, Size] : Summary->FunctionBytes) {
      unsigned Before = Summary->CodeBytes.lookup(Name),
               After = Relaxed.CodeBytes.lookup(Name);
      for (const StringMap<unsigned> &Own : Owners)
        recordFirst(Result.FunctionSizes, Own, Name,
                    After && After < Before ? Size - (Before - After) : Size);
    }
    for (const auto &[Name, Code] : Summary->CodeDigests)
      for (const StringMap<unsigned> &Own : Owners)
        if (auto It = Own.find(Name); It != Own.end())
          Described.try_emplace(
              Name.str(),
              HotFunction{Name.str(), Functions[It->second].Key, Code,
                          Summary->FunctionBytes.lookup(Name)});
    if (Queries.ListImports)
      append_range(Result.Imports, Summary->Imports);
    return Error::success();
  };
  for (auto [U, Own] : zip(P.Units, Indices))
    if (!U.hasFlag("-flto="))
      if (Error E = Add(within(Directory, U.Object), Own))
        return E;
  for (const std::string &Path : listLTOObjects(Output))
    if (Error E = Add(Path, Indices))
      return E;
  append_range(Result.Hot, make_second_range(Described));
  sort(Result.Imports);
  Result.Imports.erase(unique(Result.Imports), Result.Imports.end());
  if (!P.isLinked()) {
    Result.Size = Result.OwnBytes;
    return Result;
  }
  // The linker does not say whose the merged constants were, but the program's
  // share is no more than it brought.
  Result.OwnBytes = Linked->Own + std::min(Linked->Merged, Mergeable);
  if (Error E = imageBytes(P.Links, Directory).moveInto(Result.Size))
    return E;
  if (Queries.ListSections)
    if (Error E = readSections(binaryPath(Directory)).moveInto(Result.Sections))
      return E;
  return Result;
}
