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
#include <set>

using namespace llvm;
using namespace poset;

static std::string savedPath(StringRef Directory, size_t UnitIndex) {
  return (Directory + "/" + Twine(UnitIndex) + ".bc").str();
}

static Expected<ResolvedPlan> planForAll(const ResolvedPlan &R) {
  return R.forFile(R.Level, [](StringRef) { return true; });
}

std::vector<Unit> Compiler::separateUnits() const {
  if (!P.usesLTO())
    return P.Units;
  Unit Merged = P.Units.front();
  Merged.IsMerged = true;
  return {Merged};
}

std::optional<FunctionKey> Compiler::originalKey(StringRef Symbol) const {
  auto [Name, UnitIndex] = splitLinkable(Symbol);
  // The program's own symbol may look like one of ours.
  if (UnitIndex && *UnitIndex >= P.Units.size())
    return std::nullopt;
  if (!P.usesLTO())
    return FunctionKey{Name.str(), UnitIndex ? P.Units[*UnitIndex].File : ""};
  // A link makes nearly every function local, and forgets its file.
  std::set<unsigned> Found;
  for (const StringMap<unsigned> &Own : Indices)
    if (auto It = Own.find(Name); It != Own.end())
      Found.insert(It->second);
  return Found.size() == 1 ? std::optional(Functions[*Found.begin()].Key)
                           : std::nullopt;
}

/// The module that the linker would optimise. It will stand in for the first
/// unit, so this leaves empty objects for the others in \p Directory.
Expected<std::unique_ptr<Module>> Compiler::merge(const ResolvedPlan &R,
                                                  StringRef Directory,
                                                  LLVMContext &Context) {
  std::string Unmerged = (Directory + "/unmerged").str();
  for (auto [I, U] : enumerate(P.Units))
    if (Error E = writeObject(compileUnit(I, R), within(Unmerged, U.Object)))
      return E;
  LinkRequest Request{Unmerged, Unmerged};
  Request.OnlyMerges = true;
  if (Error E = linkInProcess(P, Request).takeError())
    return E;
  Unit Whole = separateUnits().front();
  auto Merged =
      readIR(within(Unmerged, P.Links.front().Output), Whole, Context);
  if (!Merged)
    return Merged;
  for (const Unit &U : drop_begin(P.Units)) {
    Module Empty("", Context);
    Empty.setTargetTriple((*Merged)->getTargetTriple());
    Empty.setDataLayout((*Merged)->getDataLayout());
    if (Error E = writeObject(compileModule(Whole, Empty, R),
                              within(Directory, U.Object)))
      return E;
  }
  return Merged;
}

Expected<Artifact> Compiler::checkpoint(const ResolvedPlan &R,
                                        StringRef Directory) {
  Command Replaceable;
  std::vector<Unit> Units = separateUnits();
  for (size_t I = 0; I != Units.size(); ++I) {
    const Unit &U = Units[I];
    LLVMContext Context;
    auto IR = U.IsMerged ? merge(R, Directory, Context) : read(I, Context);
    if (!IR)
      return IR.takeError();
    Expected<ResolvedPlan> Own = U.IsMerged ? planForAll(R) : planFor(I, R);
    if (!Own)
      return Own.takeError();
    std::string Bitcode;
    auto Save = [&](Module &M) {
      makeLinkable(M, I);
      Bitcode = bitcodeOf(M);
    };
    if (Error E = writeObject(
            compileModule(U, **IR, std::move(*Own), {Save},
                          [&](Module &M) { makeReplaceable(M, Replaceable); }),
            within(Directory, U.Object)))
      return E;
    if (Error E = writeScratchFile(savedPath(Directory, I), Bitcode))
      return E;
  }
  erase_if(Replaceable, [&](StringRef Name) { return !originalKey(Name); });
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
  std::map<StringRef, FunctionKey> Keys;
  for (StringRef Symbol : Hot)
    Keys[Symbol] = originalKey(Symbol).value_or(FunctionKey());
  for (auto [I, U] : enumerate(separateUnits())) {
    Expected<ObjectSummary> Before = summarize(within(Saved, U.Object));
    if (!Before)
      return Before.takeError();

    if (none_of(Wanted.keys(), [&](StringRef Name) {
          return Before->FunctionBytes.count(Name);
        }))
      continue;

    Expected<ResolvedPlan> Own = U.IsMerged ? planForAll(R) : planFor(I, R);
    if (!Own)
      return Own.takeError();
    Phase Renamed{Own->Orderings.Module, {}};
    for (const auto &[Symbol, Key] : Keys)
      Renamed.Functions[{Symbol.str(), ""}] = Own->Orderings.pointFor(Key);
    Own->Orderings = std::move(Renamed);

    LLVMContext Context;
    SMDiagnostic Trouble;
    std::unique_ptr<Module> M =
        getLazyIRFileModule(savedPath(Saved, I), Trouble, Context);
    if (!M)
      return createStringError(Trouble.getMessage());
    if (Error E = keepOnly(*M, Wanted))
      return E;
    dropCarriedKeys(*M);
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
      Result.Hot.push_back(
          {Name.str(), Keys[Name], Code, Summary->FunctionBytes.lookup(Name)});
  }
  // The binary has the replaced functions too, so its size would mislead.
  Result.Size = Result.OwnBytes;
  if (Error E = linkInProcess(P, Request).takeError())
    return E;
  return Result;
}
