//===- Compiler.cpp - Compile candidates in process -----------------------===//

#include "Poset/Build/Compiler.h"
#include "CompileModule.h"
#include "Poset/Build/Binary.h"
#include "Poset/Build/DescribeImages.h"
#include "Poset/Build/LinkMap.h"
#include "Poset/Build/Linker.h"
#include "Poset/Measure/Emit.h"
#include "Poset/Measure/ObjectSummary.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Model/Versions.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ChoiceCalls.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Support/Clock.h"
#include "Poset/Trial/Trial.h"
#include "llvm/ADT/Sequence.h"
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
    C->Table.add(**IR, U.File, /*InlinesAcrossUnits=*/U.hasFlag("-flto="));
    C->Source.add(**IR);
  }
  if (Error E = addSourceFacts(C->P.OtherIR, C->Source))
    return E;
  C->Table.connectCalls();
  return C;
}

Expected<ResolvedPlan> Compiler::planFor(size_t UnitIndex,
                                         const ResolvedPlan &R) const {
  const Unit &U = P.Units[UnitIndex];
  Expected<OptimizationLevel> Level = parseLevel(levelOf(U.Frontend));
  if (!Level)
    return Level.takeError();
  Expected<ResolvedPlan> Own = R.forFile(*Level, [&](StringRef Symbol) {
    return Table.units()[UnitIndex].count(Symbol);
  });
  if (Own)
    Own->Recall = [this](StringRef Question,
                         function_ref<std::string()> Answer) {
      ObjectCache Cache(Scratch + "/objects");
      std::string Key = digest(Question);
      std::optional<CompiledUnit> Found = Cache.find(Key);
      if (!Found)
        consumeError(Cache.add(Key, Found.emplace(CompiledUnit{Answer()})));
      return Found->Object;
    };
  return Own;
}

/// The copies of a COMDAT function count once.
static void recordFirst(std::vector<unsigned> &Figures,
                        const StringMap<unsigned> &Indices, StringRef Name,
                        unsigned Figure) {
  if (auto It = Indices.find(Name); It != Indices.end() && !Figures[It->second])
    Figures[It->second] = Figure;
}

Expected<CompiledUnit>
Compiler::cached(StringRef Step, size_t UnitIndex, const ResolvedPlan &Own,
                 function_ref<Expected<CompiledUnit>()> Compile) {
  // All else that goes into the result is the same for the whole training.
  std::string Key =
      digest(formatv("{0} {1} {2} {3} {4}", Step, UnitIndex, WithTable,
                     Own.Roles.has_value(),
                     PlanCodec(Own.Vocab).encodeAsText(
                         {Own.Orderings, {}, {}, Own.Choices, Own.Rules}))
                 .str());
  ObjectCache Cache(Scratch + "/objects");
  if (std::optional<CompiledUnit> Found = Cache.find(Key)) {
    SecondsSaved += Found->Seconds;
    return std::move(*Found);
  }

  double Began = steadySeconds() + SecondsSaved;
  Expected<CompiledUnit> Compiled = Compile();
  if (!Compiled)
    return Compiled;
  Compiled->Seconds = steadySeconds() + SecondsSaved - Began;
  if (Error E = Cache.add(Key, *Compiled))
    return E;
  constexpr size_t EntriesForEachUnit = 24, Spare = 512;
  Cache.prune(EntriesForEachUnit * P.Units.size() + Spare);
  return Compiled;
}

Expected<CompiledUnit> Compiler::compileUnit(size_t UnitIndex,
                                             const ResolvedPlan &R) {
  Expected<ResolvedPlan> Own = planFor(UnitIndex, R);
  if (!Own)
    return Own.takeError();
  CompiledUnit Answers;
  auto Answer = [&](Module &M) {
    for (Function &F : M) {
      if (Queries.FrameLimit && !F.isDeclaration())
        reportFrame(F, Queries.FrameLimit);
      if (is_contained(Queries.Watched, F.getName()))
        Answers.Watched += compat::hashOptimized(F);
      if (Queries.CountIR)
        Answers
            .Instructions[json::isUTF8(F.getName()) ? F.getName().str() : ""] +=
            F.getInstructionCount();
    }
  };
  return cached("whole", UnitIndex, *Own, [&]() -> Expected<CompiledUnit> {
    LLVMContext Context;
    Expected<std::unique_ptr<Module>> IR = read(UnitIndex, Context);
    if (!IR)
      return IR.takeError();
    auto Compiled = compileModule(P.Units[UnitIndex], **IR, *Own, Answer);
    if (Compiled) {
      Compiled->Watched = std::move(Answers.Watched);
      Compiled->Instructions = std::move(Answers.Instructions);
    }
    return Compiled;
  });
}

Error Compiler::precompile(const ResolvedPlan &R, const BuildScope &Scope,
                           ArrayRef<unsigned> Units) {
  bool Estimates =
      Scope.Builds != Extent::Whole && Scope.Parts.Estimates && hasMidpoint(R);
  if (Artifact Unused; Estimates && !Scope.Parts.Runs && !P.usesLTO())
    if (Error E = measureParts(R, "", Units, Scope.ToleratesCrashes, Unused))
      return E;
  if (!Estimates || Scope.Builds == Extent::Both)
    for (unsigned UnitIndex : Units)
      if (Error E = compileUnit(UnitIndex, R).takeError())
        return E;
  return Error::success();
}

Expected<Artifact> Compiler::build(const ResolvedPlan &R, StringRef Directory,
                                   const BuildScope &Scope,
                                   const Yardstick &Against) {
  if (Scope.Builds == Extent::Sample)
    return buildSample(R);
  bool WantsParts = Scope.Builds != Extent::Whole;
  if (!WantsParts || !Scope.Parts.Estimates || !hasMidpoint(R))
    return buildWhole(R, Directory, Against, WantsParts);
  if (Scope.Parts.Runs) {
    // Some programs do not link in pieces, as when assembly names a local.
    if (std::optional<Artifact> Patched =
            expectedToOptional(buildPatched(R, Directory)))
      return std::move(*Patched);
    return buildWhole(R, Directory, Against, WantsParts);
  }

  Artifact Estimate;
  auto Modules = to_vector(seq<unsigned>(0, numModules()));
  if (Error E =
          measureParts(R, Directory, Modules, Scope.ToleratesCrashes, Estimate))
    return E;
  if (Scope.Builds == Extent::Parts)
    return Estimate;
  Expected<Artifact> Whole =
      buildWhole(R, Directory, Against, /*ListsParts=*/false);
  if (Whole)
    Whole->Parts = std::move(Estimate.Parts);
  return Whole;
}

/// Gives \p Parts the frames and the calls that the machine code shows.
static void addCode(const Images &Built, MutableArrayRef<Part> Parts) {
  StringMap<Part *> BySymbol;
  for (Part &Own : Parts)
    BySymbol.try_emplace(Own.Symbol, &Own);
  for (const Image &Binary : Built)
    for (const ImageSymbol &F : Binary.Symbols) {
      Part *Own = F.Code ? BySymbol.lookup(withoutVersion(F.Name)) : nullptr;
      // Of two versions, only the second is timed.
      if (!Own || StringRef(F.Name).ends_with(FirstVersionSuffix))
        continue;
      Own->Frame = std::max<unsigned>(Own->Frame, F.Code->Frame);
      for (const ImageCall &Call : F.Code->Calls)
        if (const Part *Callee = BySymbol.lookup(withoutVersion(Call.Name));
            Callee && (Callee != Own || Call.Name == F.Name))
          Own->Calls.push_back(Callee->Function);
      sort(Own->Calls);
    }
}

Expected<Artifact> Compiler::buildWhole(const ResolvedPlan &R,
                                        StringRef Directory,
                                        const Yardstick &Against,
                                        bool ListsParts) {
  Artifact Answers{"", 0, std::vector<unsigned>(functions().size())};
  for (auto [I, U] : enumerate(P.Units)) {
    Expected<CompiledUnit> Compiled = compileUnit(I, R);
    if (!Compiled)
      return Compiled.takeError();
    Answers.WatchedCode += Compiled->Watched;

    for (const auto &[Name, Size] : Compiled->LargeFrames)
      Answers.LargeFrames[Name] = std::max(Answers.LargeFrames[Name], Size);
    for (const auto &[Name, Count] : Compiled->Instructions) {
      Answers.Size += Count;
      recordFirst(Answers.FunctionSizes, Table.units()[I], Name, Count);
    }
    if (Error E = writeObject(std::move(Compiled), within(Directory, U.Object)))
      return E;
  }

  Expected<Artifact> Built =
      inspect(Directory, Directory,
              optionsOf(R.Vocab,
                        linkPart(R.Vocab, R.Orderings.Module, P.usesThinLTO())),
              ListsParts);
  if (!Built)
    return Built;
  for (auto [F, Size] : zip(functions(), Built->FunctionSizes))
    if (is_contained(Queries.Watched, F.Key.Symbol))
      Answers.WatchedCode += " " + utostr(Size);
  Built->WatchedCode = std::move(Answers.WatchedCode);

  Expected<Images> Described = describeImages(P, Source, Directory, Directory);
  if (!Described)
    return Described.takeError();
  noteImages(*Described, Against, Source, Queries.FrameLimit, *Built);
  addCode(*Described, Built->Parts);
  // The code generator tells of frames even where they cannot be decoded.
  if (!Built->StackBytes)
    Built->LargeFrames = std::move(Answers.LargeFrames);
  if (Queries.CountIR) {
    Built->Size = Built->OwnBytes = Answers.Size;
    Built->FunctionSizes = std::move(Answers.FunctionSizes);
  }
  for (Part &Own : Built->Parts)
    if (unsigned Counted = Built->FunctionSizes[Own.Function];
        Counted && Own.Symbol == functions()[Own.Function].Key.Symbol)
      Own.Bytes = Counted;
  return Built;
}

Expected<Artifact> Compiler::inspect(StringRef Directory, StringRef Output,
                                     ArrayRef<std::string> LinkOptions,
                                     bool ListsParts) const {
  Expected<LinkedBytes> Linked =
      linkInProcess(P, {Directory.str(), Output.str(), {}, LinkOptions.vec()});
  if (!Linked)
    return Linked.takeError();

  Artifact Result{"", 0, std::vector<unsigned>(functions().size())};
  uint64_t Mergeable = 0;
  std::map<std::pair<unsigned, std::string>, Part> Parts;
  // A RISC-V linker shortens calls and addresses, by up to three quarters.
  ObjectSummary Relaxed;
  if (P.isLinked() && Triple(P.triple()).isRISCV())
    if (Error E = summarize(binaryPath(Output)).moveInto(Relaxed))
      return E;
  // The object at Path has the code of some of Owners.
  auto Add = [&](StringRef Path,
                 ArrayRef<StringMap<unsigned>> Owners) -> Error {
    Expected<ObjectSummary> Summary = summarize(Path);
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
    for (const auto &[Name, Code] : Summary->CodeHashes)
      for (const StringMap<unsigned> &Own : Owners)
        if (auto It = Own.find(Own.count(Name) ? Name : stemOf(Name));
            ListsParts && It != Own.end() && json::isUTF8(Name)) {
          Part Found{It->second, Summary->FunctionBytes.lookup(Name), 0, Code};
          Found.Symbol = Name;
          Parts.try_emplace({It->second, Name.str()}, std::move(Found));
          break;
        }
    if (Queries.ListImports)
      append_range(Result.Imports, Summary->Imports);
    return Error::success();
  };
  for (auto [U, Own] : zip(P.Units, Table.units()))
    if (!U.hasFlag("-flto="))
      if (Error E = Add(within(Directory, U.Object), Own))
        return E;
  for (const std::string &Path : listLTOObjects(Output))
    if (Error E = Add(Path, Table.units()))
      return E;
  append_range(Result.Parts, make_second_range(Parts));
  sort(Result.Imports);
  Result.Imports.erase(unique(Result.Imports), Result.Imports.end());
  if (!P.isLinked()) {
    if (Error E = objectBytes(P.OtherObjects).moveInto(Result.Size))
      return E;
    Result.Size += Result.OwnBytes;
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
