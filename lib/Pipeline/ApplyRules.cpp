//===- ApplyRules.cpp - Choose each function's ordering -------------------===//

#include "ApplyRules.h"
#include "FunctionFacts.h"
#include "Poset/Model/Describe.h"
#include "Poset/Model/Facts.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Pipeline/PlainForms.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

StringSet<> poset::findUnseen(const Module &M, ArrayRef<SourceFile> Sources) {
  std::string Path = sourcePath(M);
  bool IsTrainedFile = false;
  SmallVector<StringRef> Listed;
  for (const SourceFile &Source : Sources) {
    IsTrainedFile |= Source.matches(Path);
    // A function that several files define is listed under the first.
    SplitString(Source.Functions, Listed);
  }
  DenseSet<StringRef> Hashes(Listed.begin(), Listed.end());
  StringSet<> Unseen;
  for (const Function &F : M) {
    // A model does not list the inline functions that it leaves alone.
    bool MayBeUnlisted = F.hasLinkOnceLinkage() ||
                         F.hasAvailableExternallyLinkage() ||
                         !json::isUTF8(F.getName());
    if (!F.isDeclaration() && !(IsTrainedFile && MayBeUnlisted) &&
        !Hashes.count(hashFunction(F)))
      Unseen.insert(F.getName());
  }
  return Unseen;
}

/// \p Facts is given if the rules have chosen by them.
static void explain(Function &F, const ResolvedPlan &R,
                    std::optional<FactSet> Facts) {
  const Point &X = R.pointFor(F);
  std::vector<std::string> Edits;
  for (const PointEdit &Edit : listEdits(R.Orderings.Module, X))
    Edits.push_back(describe(R.Vocab, Edit));
  OptimizationRemark Remark(RemarkPass, Facts ? "ByRules" : "AsTrained", &F);
  using Argument = DiagnosticInfoOptimizationBase::Argument;
  Remark << "'" << Argument("Function", &F) << "' ";
  if (Facts) {
    // Of the size classes, the two around it say all.
    constexpr FactSet Sizes = (1U << fact::Loop) - 1;
    FactSet Next = ((*Facts & Sizes) + 1) & Sizes,
            Implied = (*Facts & Sizes) >> 1;
    Remark << "has "
           << Argument("Facts", describe(Condition{*Facts & ~Implied, Next}))
           << ", so it ";
  }
  Remark << "gets the module's ordering";
  if (!Edits.empty())
    Remark << (Facts ? " with: " : " with its override: ")
           << Argument("Edits", join(Edits, "; "));
  F.getContext().diagnose(Remark);
}

PreservedAnalyses ApplyRulesPass::run(Module &M, ModuleAnalysisManager &) {
  LLVMContext &Context = M.getContext();
  bool Explains =
      Context.getLLVMRemarkStreamer() ||
      Context.getDiagHandlerPtr()->isPassedOptRemarkEnabled(RemarkPass);
  if (R->Rules.empty() && !Explains)
    return PreservedAnalyses::all();

  ProfileSummaryInfo Profile(M);
  RuleChoices &Chosen = *R->Chosen;
  const Point &Usual = R->Orderings.Module;
  Chooser &ByFacts = Chosen.ByFacts.emplace(R->Rules, Usual);
  for (Function &F : M) {
    if (F.isDeclarationForLinker() || F.hasOptNone() || !F.hasName())
      continue;
    bool Decides = !R->Rules.empty() && &R->overrideFor(F) == &Usual &&
                   (!Chosen.Unseen || Chosen.Unseen->contains(F.getName()));
    FactSet Facts = Decides ? factsOf(F, Profile) : 0;

    if (Decides)
      if (const Point &X = ByFacts(Facts); X != Usual)
        Chosen.ByFunction[F.getName()] = &X;
    if (Explains)
      explain(F, *R, Decides ? std::optional(Facts) : std::nullopt);
  }
  return PreservedAnalyses::all();
}
