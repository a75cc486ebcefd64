//===- Compiler.cpp - Compile candidates in process -----------------------===//

#include "Poset/Build/Compiler.h"
#include "Backend.h"
#include "ObjectCache.h"
#include "ObjectSummary.h"
#include "Poset/Build/Binary.h"
#include "Poset/Build/Linker.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ChoiceCalls.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Support/Clock.h"
#include "Separate.h"
#include "Slice.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"
#include <numeric>

#define GET_COMPAT_BACKEND
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

char CandidateError::ID;

static Expected<std::unique_ptr<Module>> readIR(StringRef Path, const Unit &U,
                                                LLVMContext &Context) {
  SMDiagnostic Trouble;
  if (std::unique_ptr<Module> IR = parseIRFile(Path, Trouble, Context))
    return IR;
  return createStringError("cannot read the IR of '" + U.Source +
                           "': " + Trouble.getMessage());
}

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
    C->addFunctions(**IR, ByKey);
  }
  for (FunctionInfo &F : C->Functions) {
    sort(F.Callers);
    F.Callers.erase(unique(F.Callers), F.Callers.end());
  }
  return C;
}

/// \p M is the next unit.
void Compiler::addFunctions(const Module &M,
                            std::map<FunctionKey, unsigned> &ByKey) {
  unsigned UnitIndex = Indices.size();
  StringMap<unsigned> &Own = Indices.emplace_back();
  for (const Function &F : M) {
    if (F.isDeclaration() || !F.hasName() || !json::isUTF8(F.getName()))
      continue;
    FunctionKey Key{F.getName().str(),
                    F.hasLocalLinkage() ? P.Units[UnitIndex].File : ""};
    auto [It, IsNew] = ByKey.try_emplace(Key, Functions.size());
    if (IsNew)
      Functions.push_back(
          {Key,
           {},
           F.getInstructionCount(),
           F.hasOptNone(),
           UnitIndex,
           hashFunction(F),
           F.hasLinkOnceLinkage() || F.hasAvailableExternallyLinkage()});
    Own[F.getName()] = It->second;
  }

  for (const auto &[Name, Caller] : Own)
    for (const Instruction &I : instructions(*M.getFunction(Name)))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        if (auto It = Own.find(Call->getCalledOperand()->getName());
            Call->getCalledFunction() && It != Own.end())
          Functions[It->second].Callers.push_back(Caller);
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
static void recordSize(std::vector<unsigned> &Sizes,
                       const StringMap<unsigned> &Indices, StringRef Name,
                       unsigned Size) {
  if (auto It = Indices.find(Name); It != Indices.end() && !Sizes[It->second])
    Sizes[It->second] = Size;
}

namespace {
/// What LLVM reports while it compiles.
struct Diagnostics {
  std::string Errors;
  std::map<std::string, unsigned> LargeFrames;
};

struct Collector : DiagnosticHandler {
  explicit Collector(Diagnostics &Into) : Into(Into) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (const auto *Frame = dyn_cast<DiagnosticInfoStackSize>(&Info)) {
      unsigned &Size = Into.LargeFrames[Frame->getFunction().getName().str()];
      Size = std::max<uint64_t>(Size, Frame->getStackSize());
    } else if (Info.getSeverity() == DS_Error) {
      raw_string_ostream OS(Into.Errors);
      DiagnosticPrinterRawOStream Printer(OS);
      Info.print(Printer);
      OS << '\n';
    }
    return true;
  }

  Diagnostics &Into;
};
} // namespace

/// Optimises, verifies and emits \p M, as clang would \p U. In between, \p
/// Optimized gets to see it.
static Expected<CompiledUnit>
compile(const Unit &U, Module &M, ResolvedPlan R, const Midpoint &Halfway = {},
        function_ref<void(Module &)> Optimized = nullptr) {
  if (std::error_code EC = sys::fs::set_current_path(U.Directory))
    return createFileError(U.Directory, EC);
  if (Error E = Backend::applyGlobalOptions(U.Frontend))
    return E;
  Expected<Backend> Target = Backend::create(U);
  if (!Target)
    return Target.takeError();

  Diagnostics Reported;
  std::string &Errors = Reported.Errors;
  M.getContext().setDiagnosticHandler(std::make_unique<Collector>(Reported));
  if (Error E = Target->optimize(
          M, std::make_shared<const ResolvedPlan>(std::move(R)), Halfway))
    return E;
  raw_string_ostream OS(Errors);
  if (verifyModule(M, &OS))
    return make_error<CandidateError>(/*InvalidIR=*/true, Errors);
  if (Optimized)
    Optimized(M);
  CompiledUnit Result;
  if (Error E = Target->emitObject(M).moveInto(Result.Object))
    return E;
  if (!Errors.empty())
    return make_error<CandidateError>(/*InvalidIR=*/false, Errors);
  Result.LargeFrames = std::move(Reported.LargeFrames);
  return Result;
}

static Error writeObject(Expected<CompiledUnit> &&Compiled, StringRef Path) {
  if (!Compiled)
    return Compiled.takeError();
  if (Error E = makeParent(Path))
    return E;
  return writeScratchFile(Path, Compiled->Object);
}

static std::string savedPath(StringRef Directory, size_t UnitIndex) {
  return (Directory + "/" + Twine(UnitIndex) + ".bc").str();
}

static std::string bitcodeOf(const Module &M) {
  std::string Bitcode;
  raw_string_ostream OS(Bitcode);
  WriteBitcodeToFile(M, OS, /*ShouldPreserveUseListOrder=*/true);
  return Bitcode;
}

Expected<Artifact> Compiler::checkpoint(const ResolvedPlan &R,
                                        StringRef Directory) const {
  Command Replaceable;
  for (size_t I = 0; I != P.Units.size(); ++I) {
    LLVMContext Context;
    Expected<std::unique_ptr<Module>> IR = read(I, Context);
    Expected<ResolvedPlan> Own = IR ? planFor(I, R) : IR.takeError();
    if (!Own)
      return Own.takeError();
    std::string Bitcode;
    auto Save = [&](Module &M) {
      makeLinkable(M, I);
      Bitcode = bitcodeOf(M);
    };
    if (Error E = writeObject(
            compile(P.Units[I], **IR, std::move(*Own), {Save},
                    [&](Module &M) { makeReplaceable(M, Replaceable); }),
            within(Directory, P.Units[I].Object)))
      return E;
    if (Error E = writeScratchFile(savedPath(Directory, I), Bitcode))
      return E;
  }
  if (Error E =
          writeScratchFile(replaceablePath(Directory), join(Replaceable, "\n")))
    return E;
  if (Error E =
          linkInProcess(P, {Directory.str(), Directory.str()}).takeError())
    return E;
  return Artifact();
}

Expected<Artifact> Compiler::rebuild(const ResolvedPlan &R, StringRef Directory,
                                     StringRef Saved,
                                     ArrayRef<std::string> Symbols) const {
  StringSet<> Wanted;
  Wanted.insert(Symbols.begin(), Symbols.end());
  Artifact Result;
  LinkRequest Request{Saved.str(), Directory.str()};
  for (auto [I, U] : enumerate(P.Units)) {
    Expected<ObjectSummary> Before = summarize(within(Saved, U.Object));
    if (!Before)
      return Before.takeError();
    Result.OwnBytes += Before->LoadedBytes;
    if (none_of(Wanted.keys(), [&](StringRef Name) {
          return Before->FunctionBytes.count(Name);
        }))
      continue;

    Expected<ResolvedPlan> Own = planFor(I, R);
    if (!Own)
      return Own.takeError();
    Phase Renamed{Own->Orderings.Module, {}};
    for (const std::string &Symbol : Symbols)
      Renamed.Functions[{Symbol, ""}] =
          Own->Orderings.pointFor(originalKey(Symbol, P));
    Own->Orderings = std::move(Renamed);

    LLVMContext Context;
    SMDiagnostic Trouble;
    std::unique_ptr<Module> M =
        getLazyIRFileModule(savedPath(Saved, I), Trouble, Context);
    if (!M)
      return createStringError(Trouble.getMessage());
    if (Error E = keepOnly(*M, Wanted))
      return E;
    std::string Patch = Request.Patches[U.Object] = within(Directory, U.Object);
    if (Error E = writeObject(
            compile(U, *M, std::move(*Own), {nullptr, /*Resume=*/true}), Patch))
      return E;

    Expected<ObjectSummary> Summary = summarize(Patch);
    if (!Summary)
      return Summary.takeError();
    Result.CodeHash = digest(Result.CodeHash + Summary->Digest);
    for (const auto &[Name, Size] : Summary->FunctionBytes)
      Result.OwnBytes =
          Result.OwnBytes + Size - Before->FunctionBytes.lookup(Name);
  }
  // The binary has the replaced functions too, so its size would mislead.
  Result.Size = Result.OwnBytes;
  if (Error E = linkInProcess(P, Request).takeError())
    return E;
  return Result;
}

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
    if (Error E = writeObject(compile(Alone, **Slice, std::move(*Own)), Path))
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

Expected<CompiledUnit> Compiler::compileUnit(size_t UnitIndex,
                                             const ResolvedPlan &R) {
  Expected<ResolvedPlan> Own = planFor(UnitIndex, R);
  if (!Own)
    return Own.takeError();
  // All else that goes into the object is the same for the whole training.
  std::string Key =
      digest(formatv("{0} {1} {2}", UnitIndex, WithTable,
                     PlanCodec(Own->Vocab)
                         .encodeAsText({Own->Orderings, {}, {}, Own->Choices}))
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
      compile(P.Units[UnitIndex], **IR, std::move(*Own), {}, Answer);
  if (!Compiled)
    return Compiled;
  Compiled->Watched = std::move(Answers.Watched);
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

Expected<Artifact> Compiler::build(const ResolvedPlan &R, StringRef Directory) {
  Artifact Answers{"", 0, std::vector<unsigned>(Functions.size())};
  for (auto [I, U] : enumerate(P.Units)) {
    Expected<CompiledUnit> Compiled = compileUnit(I, R);
    if (!Compiled)
      return Compiled.takeError();
    Answers.WatchedCode += Compiled->Watched;
    for (const auto &[Name, Size] : Compiled->LargeFrames)
      Answers.LargeFrames[Name] = std::max(Answers.LargeFrames[Name], Size);
    for (const auto &[Name, Count] : Compiled->Instructions) {
      Answers.Size += Count;
      recordSize(Answers.FunctionSizes, Indices[I], Name, Count);
    }
    if (Error E = writeObject(std::move(Compiled), within(Directory, U.Object)))
      return E;
  }

  Expected<Artifact> Built =
      inspect(Directory, Directory,
              optionsOf(R.Vocab, linkPart(R.Vocab, R.Orderings.Module)));
  if (!Built)
    return Built;
  for (auto [F, Size] : zip(Functions, Built->FunctionSizes))
    if (is_contained(Queries.Watched, F.Key.Symbol))
      Answers.WatchedCode += " " + utostr(Size);
  Built->WatchedCode = std::move(Answers.WatchedCode);
  if (Queries.FrameLimit)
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
  // The object at Path has the code of some of Owners.
  auto Add = [&](StringRef Path,
                 ArrayRef<StringMap<unsigned>> Owners) -> Error {
    Expected<ObjectSummary> Summary = summarize(Path);
    if (!Summary)
      return Summary.takeError();
    Result.CodeHash = digest(Result.CodeHash + Summary->Digest);
    Result.OwnBytes += Summary->LoadedBytes;
    Mergeable += Summary->MergeableBytes;
    for (const auto &[Name, Size] : Summary->FunctionBytes)
      for (const StringMap<unsigned> &Own : Owners)
        recordSize(Result.FunctionSizes, Own, Name, Size);
    if (Queries.ListImports)
      append_range(Result.Imports, Summary->Imports);
    return Error::success();
  };
  for (auto [Source, U] : zip(P.Units, Indices))
    if (!Source.hasFlag("-flto="))
      if (Error E = Add(within(Directory, Source.Object), U))
        return E;
  for (const std::string &Path : listDirectory(ltoDirectory(Output)))
    if (uint64_t Size = 0; !sys::fs::file_size(Path, Size) && Size)
      if (Error E = Add(Path, Indices))
        return E;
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
  return Result;
}
