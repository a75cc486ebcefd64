//===- CompilerMidpoint.cpp - Save the IR where inlining ends -------------===//
//
// Most edits follow inlining, and leave the first half of the pipeline as it
// was. That half is cached under its own part of the plan, so a candidate pays
// for it only in the modules where it has a new early edit.
//
//===----------------------------------------------------------------------===//

#include "CompileModule.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Build/Linker.h"
#include "Poset/Measure/IRDigests.h"
#include "Poset/Measure/PartMeter.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Separate.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

bool Compiler::hasMidpoint(const ResolvedPlan &R) const {
  if (Queries.CountIR || !R.Rules.empty())
    return false;
  return !P.usesLTO() ||
         (P.Links.size() == 1 &&
          all_of(P.Units,
                 [](const Unit &U) { return U.hasFlag("-flto=full"); }) &&
          valueOf(Mechanism::LinkPasses, R.Vocab, R.Orderings.Module) ==
              "instead");
}

Unit Compiler::unitOfModule(size_t Index) const {
  Unit U = P.Units[Index];
  U.IsMerged = P.usesLTO();
  // A function's code must not depend on where its neighbours are.
  U.Frontend.emplace_back("-ffunction-sections");
  return U;
}

Expected<ResolvedPlan> Compiler::planForModule(size_t Index,
                                               const ResolvedPlan &R) const {
  return P.usesLTO() ? R.forFile(R.Level, [](StringRef) { return true; })
                     : planFor(Index, R);
}

Expected<std::unique_ptr<Module>>
Compiler::readWithKeys(size_t UnitIndex, LLVMContext &Context) const {
  Expected<std::unique_ptr<Module>> IR = read(UnitIndex, Context);
  if (!IR)
    return IR;
  StripDebugInfo(**IR);
  Table.carryKeys(**IR, UnitIndex);
  return IR;
}

/// The module that the linker would optimise.
Expected<std::unique_ptr<Module>> Compiler::merge(const ResolvedPlan &R,
                                                  StringRef Directory,
                                                  LLVMContext &Context) {
  std::string Unmerged = (Directory + "/unmerged").str();
  discardDirectory(Unmerged);
  for (size_t I = 0; I != P.Units.size(); ++I) {
    Expected<ResolvedPlan> Own = planFor(I, R);
    if (!Own)
      return Own.takeError();
    auto Compile = [&]() -> Expected<CompiledUnit> {
      LLVMContext Apart;
      Expected<std::unique_ptr<Module>> IR = readWithKeys(I, Apart);
      return IR ? compileModule(P.Units[I], **IR, *Own) : IR.takeError();
    };
    if (Error E = writeObject(cached("pre-link", I, *Own, Compile),
                              within(Unmerged, P.Units[I].Object)))
      return E;
  }
  LinkRequest Request{Unmerged, Unmerged};
  Request.OnlyMerges = true;
  if (Error E = linkInProcess(P, Request).takeError())
    return E;
  return readIR(within(Unmerged, P.Links.front().Output), P.Units.front(),
                Context);
}

Expected<CompiledUnit> Compiler::runEarlyHalf(size_t Index,
                                              const ResolvedPlan &Own,
                                              StringRef Directory,
                                              bool Linkable) {
  ResolvedPlan Early = earlyPartOf(Own);
  CompiledUnit Answers;

  auto Describe = [&](Module &M) {
    if (Linkable) {
      makeLinkable(M, Index);
      IRDigests Digests(M);
      for (GlobalValue &Symbol : M.global_values())
        if (!Symbol.isDeclaration() && json::isUTF8(Symbol.getName())) {
          auto *F = dyn_cast<Function>(&Symbol);
          Answers.Digests[Symbol.getName().str()] =
              (F && isReplaceable(*F) ? "" : IrreplaceableMark.str()) +
              Digests.of(Symbol);
        }
    }
    Answers.Parts = Table.listParts(M);
  };
  auto Compile = [&]() -> Expected<CompiledUnit> {
    LLVMContext Context;
    auto IR = P.usesLTO() ? merge(Early, Directory, Context)
                          : readWithKeys(Index, Context);
    if (!IR)
      return IR.takeError();
    Early.Runs = Half::Early;
    auto Saved = compileModule(unitOfModule(Index), **IR, Early, Describe);
    if (Saved) {
      Saved->Parts = std::move(Answers.Parts);
      Saved->Digests = std::move(Answers.Digests);
    }
    return Saved;
  };
  return cached(Linkable ? "linkable" : "early", Index, Early, Compile);
}
