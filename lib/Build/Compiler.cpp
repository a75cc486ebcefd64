//===- Compiler.cpp - Compile candidates in process -----------------------===//

#include "Poset/Build/Compiler.h"
#include "Backend.h"
#include "ObjectSummary.h"
#include "Poset/Build/Binary.h"
#include "Poset/Build/Linker.h"
#include "Poset/Pipeline/ChoiceCalls.h"
#include "Poset/Pipeline/Drift.h"
#include "Separate.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

#define GET_COMPAT_BACKEND
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

char CandidateError::ID;

struct Compiler::LoadedUnit {
  Backend Target;
  std::unique_ptr<LLVMContext> Context;
  std::unique_ptr<Module> IR;
  /// The function table's index for each function that this unit defines.
  StringMap<unsigned> Indices;
};

Compiler::Compiler(Program P, BuildQueries Queries)
    : P(std::move(P)), Queries(std::move(Queries)) {}
Compiler::~Compiler() = default;

Expected<std::unique_ptr<Compiler>> Compiler::load(Program P,
                                                   BuildQueries Queries) {
  initializeTargets();

  std::unique_ptr<Compiler> C(new Compiler(std::move(P), std::move(Queries)));
  for (const Unit &U : C->P.Units) {
    if (Error E = Backend::applyGlobalOptions(U.Frontend))
      return E;
    Expected<Backend> Target = Backend::create(U);
    if (!Target)
      return Target.takeError();
    auto Context = std::make_unique<LLVMContext>();
    SMDiagnostic Trouble;
    std::unique_ptr<Module> IR = parseIRFile(U.Bitcode, Trouble, *Context);
    if (!IR)
      return createStringError("cannot read the IR of '" + U.Source +
                               "': " + Trouble.getMessage());
    if (Error E = findChoices(*IR, C->Choices))
      return createFileError(U.Source, std::move(E));
    C->Units.push_back(
        {std::move(*Target), std::move(Context), std::move(IR), {}});
  }
  C->makeFunctionTable();
  return C;
}

Error Compiler::tabulateChoices() {
  for (LoadedUnit &U : Units)
    if (Error E = poset::tabulateChoices(*U.IR, Choices))
      return E;
  return Error::success();
}

void Compiler::makeFunctionTable() {
  std::map<FunctionKey, unsigned> ByKey;
  for (auto [Source, U] : zip(P.Units, Units))
    for (const Function &F : *U.IR) {
      if (F.isDeclaration() || !F.hasName() || !json::isUTF8(F.getName()))
        continue;
      FunctionKey Key{F.getName().str(),
                      F.hasLocalLinkage() ? Source.File : ""};
      auto [It, IsNew] = ByKey.try_emplace(Key, Functions.size());
      if (IsNew)
        Functions.push_back(
            {Key,
             {},
             F.getInstructionCount(),
             F.hasOptNone(),
             static_cast<unsigned>(&U - Units.data()),
             hashFunction(F),
             F.hasLinkOnceLinkage() || F.hasAvailableExternallyLinkage()});
      U.Indices[F.getName()] = It->second;
    }

  for (const LoadedUnit &U : Units)
    for (const auto &[Name, Caller] : U.Indices)
      for (const Instruction &I : instructions(*U.IR->getFunction(Name)))
        if (const auto *Call = dyn_cast<CallBase>(&I))
          if (auto It = U.Indices.find(Call->getCalledOperand()->getName());
              Call->getCalledFunction() && It != U.Indices.end())
            Functions[It->second].Callers.push_back(Caller);
  for (FunctionInfo &F : Functions) {
    sort(F.Callers);
    F.Callers.erase(unique(F.Callers), F.Callers.end());
  }
}

/// Makes this process like the one that would compile a unit.
Error Compiler::enter(size_t UnitIndex) const {
  const Unit &U = P.Units[UnitIndex];
  if (std::error_code EC = sys::fs::set_current_path(U.Directory))
    return createFileError(U.Directory, EC);
  return Backend::applyGlobalOptions(U.Frontend);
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

/// Optimises, verifies and emits \p M. In between, \p Optimized gets to see it.
static Error compile(const Backend &Target, Module &M,
                     std::shared_ptr<const ResolvedPlan> R, StringRef Path,
                     const Midpoint &Halfway, Diagnostics &Reported,
                     function_ref<void(Module &)> Optimized = nullptr) {
  std::string &Errors = Reported.Errors;
  M.getContext().setDiagnosticHandler(std::make_unique<Collector>(Reported));
  if (Error E = Target.optimize(M, std::move(R), Halfway))
    return E;
  raw_string_ostream OS(Errors);
  if (verifyModule(M, &OS))
    return make_error<CandidateError>(/*InvalidIR=*/true, Errors);
  if (Optimized)
    Optimized(M);
  Expected<std::string> Object = Target.emitObject(M);
  if (!Object)
    return Object.takeError();
  if (!Errors.empty())
    return make_error<CandidateError>(/*InvalidIR=*/false, Errors);
  if (Error E = makeParent(Path))
    return E;
  return writeScratchFile(Path, *Object);
}

static std::string savedPath(StringRef Directory, size_t UnitIndex) {
  return (Directory + "/" + Twine(UnitIndex) + ".bc").str();
}

Expected<Artifact> Compiler::checkpoint(std::shared_ptr<const ResolvedPlan> R,
                                        StringRef Directory) {
  Diagnostics Reported;
  Command Replaceable;
  for (size_t I = 0; I != Units.size(); ++I) {
    if (Error E = enter(I))
      return E;
    std::string Bitcode;
    auto Save = [&](Module &M) {
      makeLinkable(M, I);
      raw_string_ostream OS(Bitcode);
      WriteBitcodeToFile(M, OS, /*ShouldPreserveUseListOrder=*/true);
    };
    if (Error E =
            compile(Units[I].Target, *Units[I].IR, R,
                    within(Directory, P.Units[I].Object), {Save}, Reported,
                    [&](Module &M) { makeReplaceable(M, Replaceable); }))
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

Expected<Artifact> Compiler::rebuild(ResolvedPlan R, StringRef Directory,
                                     StringRef Saved,
                                     ArrayRef<std::string> Symbols) {
  StringSet<> Wanted;
  Phase Renamed{R.Orderings.Module, {}};
  for (const std::string &Symbol : Symbols) {
    Wanted.insert(Symbol);
    Renamed.Functions[{Symbol, ""}] =
        R.Orderings.pointFor(originalKey(Symbol, P));
  }
  R.Orderings = std::move(Renamed);
  auto Shared = std::make_shared<const ResolvedPlan>(std::move(R));

  Artifact Result;
  Diagnostics Reported;
  LinkRequest Request{Saved.str(), Directory.str()};
  for (size_t I = 0; I != Units.size(); ++I) {
    if (Error E = enter(I))
      return E;
    Expected<ObjectSummary> Before =
        summarize(within(Saved, P.Units[I].Object));
    if (!Before)
      return Before.takeError();
    Result.OwnBytes += Before->LoadedBytes;
    if (none_of(Wanted.keys(), [&](StringRef Name) {
          return Before->FunctionBytes.count(Name);
        }))
      continue;

    LLVMContext Context;
    SMDiagnostic Trouble;
    std::unique_ptr<Module> M =
        getLazyIRFileModule(savedPath(Saved, I), Trouble, Context);
    if (!M)
      return createStringError(Trouble.getMessage());
    if (Error E = keepOnly(*M, Wanted))
      return E;
    std::string Patch = Request.Patches[P.Units[I].Object] =
        within(Directory, P.Units[I].Object);
    if (Error E = compile(Units[I].Target, *M, Shared, Patch,
                          {nullptr, /*Resume=*/true}, Reported))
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

Expected<Artifact> Compiler::build(std::shared_ptr<const ResolvedPlan> R,
                                   StringRef Directory) {
  Diagnostics Reported;
  std::string Watched;
  uint64_t Instructions = 0;
  std::vector<unsigned> InstructionsByFunction(Functions.size());
  for (size_t I = 0; I != Units.size(); ++I) {
    if (Error E = enter(I))
      return E;
    auto Answer = [&](Module &M) {
      for (Function &F : M) {
        if (Queries.FrameLimit && !F.isDeclaration())
          F.addFnAttr("warn-stack-size", utostr(Queries.FrameLimit));
        if (is_contained(Queries.Watched, F.getName()))
          Watched += compat::hashOptimized(F);
        Instructions += F.getInstructionCount();
        recordSize(InstructionsByFunction, Units[I].Indices, F.getName(),
                   F.getInstructionCount());
      }
    };
    if (Error E =
            compile(Units[I].Target, *Units[I].IR, R,
                    within(Directory, P.Units[I].Object), {}, Reported, Answer))
      return E;
  }

  Expected<Artifact> Built =
      inspect(Directory, Directory,
              optionsOf(R->Vocab, linkPart(R->Vocab, R->Orderings.Module)));
  if (!Built)
    return Built;
  for (auto [F, Size] : zip(Functions, Built->FunctionSizes))
    if (is_contained(Queries.Watched, F.Key.Symbol))
      Watched += " " + utostr(Size);
  Built->WatchedCode = std::move(Watched);
  if (Queries.FrameLimit)
    Built->LargeFrames = std::move(Reported.LargeFrames);
  if (Queries.CountIR) {
    Built->Size = Built->OwnBytes = Instructions;
    Built->FunctionSizes = std::move(InstructionsByFunction);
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
  auto Add = [&](StringRef Path, ArrayRef<LoadedUnit> Owners) -> Error {
    Expected<ObjectSummary> Summary = summarize(Path);
    if (!Summary)
      return Summary.takeError();
    Result.CodeHash = digest(Result.CodeHash + Summary->Digest);
    Result.OwnBytes += Summary->LoadedBytes;
    Mergeable += Summary->MergeableBytes;
    for (const auto &[Name, Size] : Summary->FunctionBytes)
      for (const LoadedUnit &U : Owners)
        recordSize(Result.FunctionSizes, U.Indices, Name, Size);
    if (Queries.ListImports)
      append_range(Result.Imports, Summary->Imports);
    return Error::success();
  };
  for (auto [Source, U] : zip(P.Units, Units))
    if (!Source.hasFlag("-flto="))
      if (Error E = Add(within(Directory, Source.Object), U))
        return E;
  for (const std::string &Path : listDirectory(ltoDirectory(Output)))
    if (uint64_t Size = 0; !sys::fs::file_size(Path, Size) && Size)
      if (Error E = Add(Path, Units))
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
