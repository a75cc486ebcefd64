//===- CompilerCheckpoint.cpp - Recompile only the hot functions ----------===//

#include "CompileModule.h"
#include "ObjectSummary.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Build/Linker.h"
#include "Separate.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace poset;

static std::string savedPath(StringRef Directory, size_t UnitIndex) {
  return (Directory + "/" + Twine(UnitIndex) + ".bc").str();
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
            compileModule(P.Units[I], **IR, std::move(*Own), {Save},
                          [&](Module &M) { makeReplaceable(M, Replaceable); }),
            within(Directory, P.Units[I].Object)))
      return E;
    if (Error E = writeScratchFile(savedPath(Directory, I), Bitcode))
      return E;
  }
  if (Error E =
          writeScratchFile(replaceablePath(Directory), join(Replaceable, "\n")))
    return E;
  Expected<Artifact> Built = inspect(Directory, Directory, {});
  if (!Built)
    return Built;
  Artifact Result;
  Result.OwnBytes = Built->OwnBytes;
  return Result;
}

Expected<Artifact> Compiler::rebuild(const ResolvedPlan &R, StringRef Directory,
                                     StringRef Saved,
                                     uint64_t SavedBytes) const {
  StringSet<> Wanted;
  Wanted.insert(Hot.begin(), Hot.end());
  Artifact Result;
  Result.OwnBytes = SavedBytes;
  LinkRequest Request{Saved.str(), Directory.str()};
  for (auto [I, U] : enumerate(P.Units)) {
    Expected<ObjectSummary> Before = summarize(within(Saved, U.Object));
    if (!Before)
      return Before.takeError();

    if (none_of(Wanted.keys(), [&](StringRef Name) {
          return Before->FunctionBytes.count(Name);
        }))
      continue;

    Expected<ResolvedPlan> Own = planFor(I, R);
    if (!Own)
      return Own.takeError();
    Phase Renamed{Own->Orderings.Module, {}};
    for (const std::string &Symbol : Hot)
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
            compileModule(U, *M, std::move(*Own), {nullptr, /*Resume=*/true}),
            Patch))
      return E;

    Expected<ObjectSummary> Summary = summarize(Patch, Hot);
    if (!Summary)
      return Summary.takeError();
    Result.CodeHash = digest(Result.CodeHash + Summary->Digest);
    for (const auto &[Name, Size] : Summary->FunctionBytes)
      Result.OwnBytes =
          Result.OwnBytes + Size - Before->FunctionBytes.lookup(Name);
    for (const auto &[Name, Code] : Summary->CodeDigests)
      Result.Hot.push_back({Name.str(), originalKey(Name, P), Code,
                            Summary->FunctionBytes.lookup(Name)});
  }
  // The binary has the replaced functions too, so its size would mislead.
  Result.Size = Result.OwnBytes;
  if (Error E = linkInProcess(P, Request).takeError())
    return E;
  return Result;
}
