//===- Settings.cpp - Carry out a plan's parameters -----------------------===//

#include "Settings.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace poset;

Error poset::setGlobalOptions(const Recipe &R) {
  for (const std::string &Text : optionsOf(R.Words, R.Orderings.Module)) {
    auto [Name, Value] = StringRef(Text).drop_front().split('=');
    cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
    if (!Option ||
        (!Option->getNumOccurrences() && Option->addOccurrence(0, Name, Value)))
      return createStringError("this LLVM does not accept " + Text);
  }
  return Error::success();
}

InlineParams poset::inlineParams(const Recipe &R) {
  InlineParams Params =
      getInlineParams(R.Level.getSpeedupLevel(), R.Level.getSizeLevel());
  std::optional<int64_t> Wanted =
      R.Words.settings(R.Orderings.Module).getInteger("inline-threshold");
  if (!Wanted ||
      cl::getRegisteredOptions()["inline-threshold"]->getNumOccurrences())
    return Params;
  int Threshold = static_cast<int>(*Wanted);
  // The inline keyword keeps the head start that it has at this level.
  if (Params.HintThreshold)
    *Params.HintThreshold += Threshold - Params.DefaultThreshold;
  Params.DefaultThreshold = Threshold;
  if (R.Level.isOptimizingForSize())
    Params.OptSizeThreshold = Params.OptMinSizeThreshold = Threshold;
  return Params;
}

/// always_inline overrides the inliner's check that caller and callee agree on
/// such things as target features, so it goes only on calls where they do.
static void inlineEverywhere(Function &Callee) {
  if (Callee.isInterposable() || Callee.hasFnAttribute(Attribute::NoInline) ||
      Callee.isPresplitCoroutine())
    return;
  for (User *U : Callee.users()) {
    auto *Call = dyn_cast<CallBase>(U);
    if (!Call || Call->getCalledFunction() != &Callee || Call->isNoInline())
      continue;
    const Function &Caller = *Call->getCaller();
    auto Agree = [&](StringRef Name) {
      return Caller.getFnAttribute(Name) == Callee.getFnAttribute(Name);
    };
    if (!Caller.hasOptNone() && Agree("target-cpu") &&
        Agree("target-features") && Agree("no-builtins") &&
        Caller.nullPointerIsDefined() == Callee.nullPointerIsDefined() &&
        AttributeFuncs::areInlineCompatible(Caller, Callee))
      Call->addFnAttr(Attribute::AlwaysInline);
  }
}

static void setAttributes(Function &F, const json::Object &Settings) {
  if (std::optional<StringRef> Size = Settings.getString("size-attribute")) {
    F.removeFnAttr(Attribute::OptimizeForSize);
    F.removeFnAttr(Attribute::MinSize);
    if (*Size != "none")
      F.addFnAttr(Attribute::OptimizeForSize);
    if (*Size == "minsize")
      F.addFnAttr(Attribute::MinSize);
  }
  if (std::optional<StringRef> Kind = Settings.getString("frame-pointer"))
    F.addFnAttr("frame-pointer", *Kind);
  if (std::optional<int64_t> Bytes = Settings.getInteger("alignment"))
    F.setAlignment(std::max(F.getAlign().valueOrOne(), Align(*Bytes)));

  std::optional<StringRef> Inlining = Settings.getString("inlining");
  if (Inlining == "always")
    inlineEverywhere(F);
  else if (Inlining && !F.hasFnAttribute(Attribute::AlwaysInline))
    F.addFnAttr(Attribute::NoInline);
}

PreservedAnalyses SetAttributesPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasOptNone() &&
        !F.hasFnAttribute(Attribute::Naked))
      setAttributes(F, R->Words.settings(R->pointFor(F)));
  return PreservedAnalyses::none();
}

PreservedAnalyses MarkUnpredictablePass::run(Function &F,
                                             FunctionAnalysisManager &) {
  for (Instruction &I : instructions(F)) {
    auto *Branch = dyn_cast<BranchInst>(&I);
    bool Chooses =
        isa<SelectInst>(I) || (Branches && Branch && Branch->isConditional());
    if (Chooses && !I.hasMetadata(LLVMContext::MD_prof))
      I.setMetadata(LLVMContext::MD_unpredictable,
                    MDNode::get(F.getContext(), {}));
  }
  return PreservedAnalyses::all();
}

static constexpr const char *HintMarker = "poset.hinted";
static constexpr StringLiteral HintNames[] = {"llvm.loop.vectorize.width",
                                              "llvm.loop.interleave.count",
                                              "llvm.loop.unroll.count"};

static bool hasProperty(const Loop &L, StringRef Prefix) {
  MDNode *ID = L.getLoopID();
  return ID && any_of(drop_begin(ID->operands()), [&](const MDOperand &Op) {
           auto *Property = dyn_cast<MDNode>(Op);
           auto *Name = Property && Property->getNumOperands()
                            ? dyn_cast<MDString>(Property->getOperand(0))
                            : nullptr;
           return Name && Name->getString().starts_with(Prefix);
         });
}

/// A requested width licenses the vectoriser to reorder a floating-point
/// reduction, which would change the program's results.
static bool mayReorderArithmetic(const Loop &L, const LoopHint &Hint) {
  return Hint.first == HintNames[0] && Hint.second > 1 &&
         any_of(L.getHeader()->phis(), [](const PHINode &Phi) {
           return Phi.getType()->isFPOrFPVectorTy();
         });
}

PreservedAnalyses HintLoopsPass::run(Function &F, FunctionAnalysisManager &AM) {
  for (Loop *L : AM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (hasProperty(*L, HintMarker))
      L->setLoopID(makePostTransformationMetadata(
          F.getContext(), L->getLoopID(),
          {HintMarker, HintNames[0], HintNames[1], HintNames[2]}, {}));
    if (!L->isInnermost() || hasProperty(*L, "llvm.loop.vectorize.") ||
        hasProperty(*L, "llvm.loop.interleave.") ||
        hasProperty(*L, "llvm.loop.unroll."))
      continue;
    for (const LoopHint &Hint : Hints) {
      if (mayReorderArithmetic(*L, Hint))
        continue;
      addStringMetadataToLoop(L, HintMarker, 1);
      addStringMetadataToLoop(L, Hint.first.str().c_str(), Hint.second);
    }
  }
  return PreservedAnalyses::all();
}
