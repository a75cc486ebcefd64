//===- Settings.cpp - Carry out a plan's parameters -----------------------===//

#include "Settings.h"
#include "CodeGenGate.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/PlainForms.h"
#include "Poset/Pipeline/Promises.h"
#include "SinkAddresses.h"
#include "StockInlining.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace poset;

InlineParams poset::inlineParams(const ResolvedPlan &R) {
  InlineParams Params =
      getInlineParams(R.Level.getSpeedupLevel(), R.Level.getSizeLevel());
  // Otherwise LLVM gives up on a call before it reads the call's own threshold.
  if (any_of(make_second_range(R.Orderings.Functions), [&](const Point &X) {
        return valueOf(Mechanism::HotInlineThreshold, R.Vocab, X) != nullptr;
      }))
    Params.ComputeFullInlineCost = true;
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

static void setSizeAttribute(Function &F, StringRef Size) {
  F.removeFnAttr(Attribute::OptimizeForSize);
  F.removeFnAttr(Attribute::MinSize);
  if (Size != "none")
    F.addFnAttr(Attribute::OptimizeForSize);
  if (Size == "minsize")
    F.addFnAttr(Attribute::MinSize);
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

  if (std::optional<StringRef> Size =
          valueOf(Mechanism::SizeAttribute, Vocab, X).getAsString())
    setSizeAttribute(F, *Size);
  if (std::optional<int64_t> Bytes =
          valueOf(Mechanism::Alignment, Vocab, X).getAsInteger())
    F.setAlignment(std::max(F.getAlign().valueOrOne(), Align(*Bytes)));
}

/// Marks a call that is to be inlined once a link has its callee.
static constexpr StringLiteral InlineMark = "poset.inline";

static void decideCalls(Function &F, const Vocabulary &Vocab, const Point &X,
                        bool MayMark, bool Remarks) {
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
    else
      continue;
    if (Remarks)
      remarkPlainForm(F,
                      Wanted == "never" ? "[[clang::noinline]]"
                                        : "[[clang::always_inline]]",
                      Call->getDebugLoc());
  }
}

/// Only callers with an override are affected, so cold ones do not grow.
static void setHotThreshold(Function &F, const ResolvedPlan &R) {
  std::optional<int64_t> Threshold =
      valueOf(Mechanism::HotInlineThreshold, R.Vocab, R.pointFor(F))
          .getAsInteger();
  if (!Threshold)
    return;
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U);
        Call && Call->getCalledFunction() == &F &&
        &R.overrideFor(*Call->getCaller()) != &R.Orderings.Module)
      Call->addFnAttr(Attribute::get(
          F.getContext(), "function-inline-threshold", itostr(*Threshold)));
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
  // Tries have remarks of their own, and a link would repeat the compiler's.
  bool Remarks = !R->Tries && !Host.isLink();
  // What is said of a call comes before what is said of its callee.
  for (Function &F : Tunable) {
    if (R->Runs == Half::Late)
      break;
    if (Host.isLink())
      inlineMarkedCalls(F);
    // Tries number the calls of the module that they are given.
    if (!Host.isLink() || R->Tries)
      decideCalls(F, R->Vocab, R->pointFor(F), Host.isPreLink(), Remarks);
  }
  for (Function &F : Tunable) {
    setAttributes(F, R->Vocab, R->pointFor(F));
    setHotThreshold(F, *R);
    if (Remarks)
      remarkPlainForms(F, *R);
  }
  return PreservedAnalyses::none();
}

/// A profile says how often a branch is taken, but not how well it is
/// predicted, so it can talk the back end out of a select that pays.
static void dropProfile(Function &F) {
  F.setMetadata(LLVMContext::MD_prof, nullptr);
  for (Instruction &I : instructions(F))
    I.setMetadata(LLVMContext::MD_prof, nullptr);
}

PreservedAnalyses SetLateAttributesPass::run(Module &M,
                                             ModuleAnalysisManager &AM) {
  bool IsX86 = Triple(M.getTargetTriple()).isX86();
  for (Function &F : M) {
    if (holdsOf(F) & hold::StartUp)
      F.addFnAttr(Attribute::NoImplicitFloat);
    const Point &X = R->pointFor(F);
    std::optional<StringRef>
        CPU = valueOf(Mechanism::TuneCPU, R->Vocab, X).getAsString(),
        Size = valueOf(Mechanism::LateSizeAttribute, R->Vocab, X).getAsString();
    bool DropsProfile = F.hasProfileData() &&
                        valueOf(Mechanism::LateProfile, R->Vocab, X) != nullptr;
    if ((!CPU && !Size && !DropsProfile) || F.isDeclaration() ||
        F.hasFnAttribute(Attribute::Naked))
      continue;
    // The user's -mtune stands.
    if (StringRef Given = F.getFnAttribute("tune-cpu").getValueAsString();
        CPU && IsX86 && (Given.empty() || Given == "generic"))
      F.addFnAttr("tune-cpu", *CPU);
    if (Size)
      setSizeAttribute(F, *Size);
    if (DropsProfile)
      dropProfile(F);
    // A function's cost model outlasts any invalidation.
    AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager().clear(
        F, F.getName());
  }
  return PreservedAnalyses::all();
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

static void addFeature(Function &F, StringRef Feature) {
  StringRef Given = F.getFnAttribute("target-features").getValueAsString();
  // Without the attribute, a function has its target machine's features.
  if (!Given.empty())
    F.addFnAttr("target-features", (Given + "," + Feature).str());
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
        ((Promises & ~promise::Alignment) ||
         (holdsOf(F) & hold::PlacedByScript) || instructionSetOf(F) != Usual))
      F.addFnAttr("nooutline");
    if (valueOf(Mechanism::Outlining, R->Vocab, R->pointFor(F)) != nullptr)
      F.addFnAttr("nooutline");

    constexpr unsigned OwnsRegisters = promise::CallingConvention |
                                       promise::Interrupt | promise::Frame |
                                       promise::InlineAssembly;
    if (std::optional<StringRef> Kind =
            valueOf(Mechanism::FramePointer, R->Vocab, R->pointFor(F))
                .getAsString();
        Kind && !IsPreLink && !(Promises & OwnsRegisters))
      F.addFnAttr("frame-pointer", *Kind);
    if (!IsPreLink && !Promises &&
        !(holdsOf(F) & (hold::StartUp | hold::PlacedByScript)) &&
        Triple(M.getTargetTriple()).isRISCV() &&
        valueOf(Mechanism::SaveRestore, R->Vocab, R->pointFor(F)) != nullptr)
      addFeature(F, "+save-restore");
    if (std::optional<StringRef> Kind =
            valueOf(Mechanism::BranchWeights, R->Vocab, R->pointFor(F))
                .getAsString();
        Kind && !IsPreLink)
      flattenFrequencies(F, /*FavorExits=*/*Kind == "exits");
    if (!IsPreLink && !F.hasOptNone() &&
        valueOf(Mechanism::SinkAddresses, R->Vocab, R->pointFor(F)) != nullptr)
      sinkFieldAddresses(F);
  }
  if (!IsPreLink)
    clearHolds(M);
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
