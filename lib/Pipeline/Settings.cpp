//===- Settings.cpp - Carry out a plan's parameters -----------------------===//

#include "Settings.h"
#include "CodeGenGate.h"
#include "Guards.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace poset;

InlineParams poset::inlineParams(const ResolvedPlan &R) {
  InlineParams Params =
      getInlineParams(R.Level.getSpeedupLevel(), R.Level.getSizeLevel());
  std::optional<int64_t> Wanted =
      valueOf(Mechanism::InlineThreshold, R.Vocab, R.Orderings.Module)
          .getAsInteger();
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

static void setAttributes(Function &F, const Vocabulary &Vocab,
                          const Point &X) {
  std::optional<StringRef> Inlining =
      valueOf(Mechanism::Inlining, Vocab, X).getAsString();
  // LLVM inlines a function's only call whatever its size, and the registers
  // then run out.
  std::optional<int64_t> Limit =
      valueOf(Mechanism::InliningLimit, Vocab, X).getAsInteger();
  bool IsOverLimit = Limit && F.getInstructionCount() > *Limit;
  if (Inlining == "always") {
    for (User *U : F.users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->getCalledFunction() == &F)
        forceInlining(*Call);
  } else if ((Inlining || IsOverLimit) &&
             !F.hasFnAttribute(Attribute::AlwaysInline)) {
    F.addFnAttr(Attribute::NoInline);
  }

  // These would have it call library routines outside its section, or pad that.
  if (promisesOf(F) & promise::Section)
    return;
  if (std::optional<StringRef> Size =
          valueOf(Mechanism::SizeAttribute, Vocab, X).getAsString()) {
    F.removeFnAttr(Attribute::OptimizeForSize);
    F.removeFnAttr(Attribute::MinSize);
    if (*Size != "none")
      F.addFnAttr(Attribute::OptimizeForSize);
    if (*Size == "minsize")
      F.addFnAttr(Attribute::MinSize);
  }
  if (std::optional<int64_t> Bytes =
          valueOf(Mechanism::Alignment, Vocab, X).getAsInteger())
    F.setAlignment(std::max(F.getAlign().valueOrOne(), Align(*Bytes)));
}

/// Marks a call that is to be inlined once a link has its callee.
static constexpr StringLiteral InlineMark = "poset.inline";

static void decideCalls(Function &F, const Vocabulary &Vocab, const Point &X,
                        bool MayMark) {
  if (valueOf(Mechanism::CallInlining, Vocab, X) == nullptr)
    return;
  json::Object Settings = Vocab.settings(X);
  for (auto [Index, Call] : enumerate(numberedCalls(F))) {
    std::optional<StringRef> Wanted = Settings.getString(callParameter(Index));
    if (Wanted == "never" && !Call->hasFnAttr(Attribute::AlwaysInline))
      Call->setIsNoInline();
    else if (Wanted == "always" && !Call->getCalledFunction()->isDeclaration())
      forceInlining(*Call);
    else if (Wanted == "always" && MayMark)
      Call->setMetadata(InlineMark, MDNode::get(F.getContext(), {}));
  }
}

static void inlineMarkedCalls(Function &F) {
  for (CallBase *Call : numberedCalls(F))
    if (Call->getMetadata(InlineMark) &&
        !Call->getCalledFunction()->isDeclaration())
      forceInlining(*Call);
}

PreservedAnalyses SetAttributesPass::run(Module &M, ModuleAnalysisManager &) {
  if (Host.isThinLink())
    return PreservedAnalyses::all();
  auto Tunable = make_filter_range(M, [](const Function &F) {
    return !F.isDeclaration() && !F.hasOptNone() &&
           !F.hasFnAttribute(Attribute::Naked);
  });
  // What is said of a call comes before what is said of its callee.
  for (Function &F : Tunable) {
    if (Host.isLink())
      inlineMarkedCalls(F);
    else
      decideCalls(F, R->Vocab, R->pointFor(F), Host.isPreLink());
  }
  for (Function &F : Tunable)
    setAttributes(F, R->Vocab, R->pointFor(F));
  return PreservedAnalyses::none();
}

static std::string commonestInstructionSet(const Module &M) {
  std::map<std::string, unsigned> Uses{{"", 0}};
  for (const Function &F : M)
    Uses[instructionSetOf(F)] += !F.isDeclaration();
  return max_element(Uses, less_second())->first;
}

/// The register allocator takes loops to be hot, and adds any number of spills
/// and copies elsewhere to keep one out of them. For size, each counts alike.
static void flattenFrequencies(Function &F, bool FavorExits) {
  constexpr uint32_t ExitWeight = 16;
  LoopInfo Loops{DominatorTree(F)};
  for (BasicBlock &Block : F) {
    Instruction *Last = Block.getTerminator();
    if (!isa<BranchInst, SwitchInst>(Last) || Last->getNumSuccessors() < 2 ||
        Last->hasMetadata(LLVMContext::MD_prof))
      continue;
    const Loop *L = FavorExits ? Loops.getLoopFor(&Block) : nullptr;
    SmallVector<uint32_t> Weights;
    for (const BasicBlock *Next : successors(&Block))
      Weights.push_back(L && !L->contains(Next) ? ExitWeight : 1);
    Last->setMetadata(LLVMContext::MD_prof,
                      MDBuilder(F.getContext()).createBranchWeights(Weights));
  }
}

PreservedAnalyses PrepareCodeGenPass::run(Module &M, ModuleAnalysisManager &) {
  bool IsPreLink = Host.isPreLink();
  if (!IsPreLink)
    steerCodeGen(M, *R, /*MaySetOptions=*/!Host.isThinLink());
  bool OutlinesMore = !IsPreLink && valueOf(Mechanism::OutlinerOption, R->Vocab,
                                            R->Orderings.Module) != nullptr;
  std::string Usual = commonestInstructionSet(M);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    unsigned Promises = promisesOf(F);
    // Several targets outline from whatever has minsize.
    bool GainedMinSize = F.hasMinSize() && R->Level != OptimizationLevel::Oz;
    if ((OutlinesMore || GainedMinSize) &&
        ((Promises & ~promise::Alignment) || instructionSetOf(F) != Usual))
      F.addFnAttr("nooutline");

    constexpr unsigned OwnsRegisters = promise::CallingConvention |
                                       promise::Interrupt | promise::Frame |
                                       promise::InlineAssembly;
    if (std::optional<StringRef> Kind =
            valueOf(Mechanism::FramePointer, R->Vocab, R->pointFor(F))
                .getAsString();
        Kind && !IsPreLink && !F.hasOptNone() && !(Promises & OwnsRegisters))
      F.addFnAttr("frame-pointer", *Kind);
    if (std::optional<StringRef> Kind =
            valueOf(Mechanism::BranchWeights, R->Vocab, R->pointFor(F))
                .getAsString();
        Kind && !IsPreLink && !F.hasOptNone())
      flattenFrequencies(F, /*FavorExits=*/*Kind == "exits");
  }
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
