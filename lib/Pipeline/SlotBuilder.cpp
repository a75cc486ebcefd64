//===- SlotBuilder.cpp - Add one slot to a pass manager -------------------===//

#include "SlotBuilder.h"
#include "Settings.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/SimpleLoopUnswitch.h"
#include "llvm/Transforms/Vectorize/LoopVectorize.h"
#include "llvm/Transforms/Vectorize/VectorCombine.h"

using namespace llvm;
using namespace poset;

Error SlotBuilder::add(ModulePassManager &MPM, const Slot &S) const {
  if (S.Pass == "ep-early-simplification")
    PB.invokePipelineEarlySimplificationEPCallbacks(MPM, Level);
  else if (S.Pass == "ep-optimizer-early")
    PB.invokeOptimizerEarlyEPCallbacks(MPM, Level);
  else
    return PB.parsePassPipeline(MPM, S.text());
  return Error::success();
}

Error SlotBuilder::add(CGSCCPassManager &CGPM, const Slot &S) const {
  if (S.Pass != "ep-cgscc-late")
    return PB.parsePassPipeline(
        CGPM, S.Pass == "coro-split" ? "coro-split<reuse-storage>" : S.text());
  PB.invokeCGSCCOptimizerLateEPCallbacks(CGPM, Level);
  return Error::success();
}

Error SlotBuilder::add(LoopPassManager &LPM, const Slot &S) const {
  if (S.Pass == "ep-loop-late") {
    PB.invokeLateLoopOptimizationsEPCallbacks(LPM, Level);
  } else if (S.Pass == "ep-loop-end") {
    PB.invokeLoopOptimizerEndEPCallbacks(LPM, Level);
  } else if (S.Pass == "loop-unroll-full") {
    LPM.addPass(LoopFullUnrollPass(static_cast<int>(Level.getSpeedupLevel()),
                                   /*OnlyWhenForced=*/!Host.Unroll,
                                   ForgetSCEVInLoopUnroll));
  } else if (S.Pass == "extra-simple-loop-unswitch") {
    ExtraSimpleLoopUnswitchPassManager Extra;
    Extra.addPass(SimpleLoopUnswitchPass(S.Parameters == "nontrivial"));
    LPM.addPass(std::move(Extra));
  } else {
    return PB.parsePassPipeline(LPM, S.text());
  }
  return Error::success();
}

template <typename PassT>
static void addHinted(FunctionPassManager &FPM, PassT Pass,
                      ArrayRef<LoopHint> Hints) {
  if (!Hints.empty())
    FPM.addPass(HintLoopsPass(Hints));
  FPM.addPass(std::move(Pass));
  if (!Hints.empty())
    FPM.addPass(HintLoopsPass({}));
}

Error SlotBuilder::add(FunctionPassManager &FPM, const Slot &S,
                       const json::Object &Settings) const {
  SmallVector<LoopHint, 2> Hints;
  auto Hint = [&](bool Allowed, StringRef Parameter, StringRef Property) {
    if (std::optional<int64_t> Value = Settings.getInteger(Parameter);
        Value && Allowed)
      Hints.emplace_back(Property, *Value);
  };

  if (S.Pass == "ep-peephole") {
    PB.invokePeepholeEPCallbacks(FPM, Level);
  } else if (S.Pass == "ep-scalar-late") {
    PB.invokeScalarOptimizerLateEPCallbacks(FPM, Level);
  } else if (S.Pass == "ep-vectorizer-start") {
    PB.invokeVectorizerStartEPCallbacks(FPM, Level);
  } else if (S.Pass == "vector-combine") {
    FPM.addPass(VectorCombinePass(S.Parameters == "early"));
  } else if (S.Pass == "loop-vectorize") {
    Hint(Host.Vectorize, "vector-width", "llvm.loop.vectorize.width");
    Hint(Host.Unroll, "interleave-count", "llvm.loop.interleave.count");
    addHinted(FPM, LoopVectorizePass({!Host.Unroll, !Host.Vectorize}), Hints);
  } else if (S.Pass == "loop-unroll") {
    Hint(Host.Unroll, "unroll-count", "llvm.loop.unroll.count");
    LoopUnrollOptions Options(static_cast<int>(Level.getSpeedupLevel()),
                              /*OnlyWhenForced=*/!Host.Unroll,
                              ForgetSCEVInLoopUnroll);
    addHinted(FPM, LoopUnrollPass(Options), Hints);
    // Only the last simplifycfg and the code generator read the mark.
    if (std::optional<StringRef> What = Settings.getString("unpredictable"))
      FPM.addPass(MarkUnpredictablePass(*What == "branches"));
  } else if (S.Pass == "lower-matrix-intrinsics") {
    if (Host.Matrix)
      return PB.parsePassPipeline(FPM, "lower-matrix-intrinsics,early-cse");
  } else if (S.Pass == "instcombine") {
    return PB.parsePassPipeline(FPM, "instcombine<no-verify-fixpoint>");
  } else if (S.Pass != "slp-vectorizer" || Host.SLP) {
    return PB.parsePassPipeline(FPM, S.text());
  }
  return Error::success();
}

Error SlotBuilder::add(FunctionPassManager &FPM, ArrayRef<const Slot *> Slots,
                       const json::Object &Settings) const {
  while (!Slots.empty()) {
    Nesting Nest = Slots.front()->Nest;
    ArrayRef<const Slot *> Run =
        Slots.take_while([&](const Slot *S) { return S->Nest == Nest; });
    Slots = Slots.drop_front(Run.size());

    LoopPassManager LPM;
    for (const Slot *S : Run)
      if (Error E =
              Nest == Nesting::Function ? add(FPM, *S, Settings) : add(LPM, *S))
        return E;
    bool UseMemorySSA = Nest == Nesting::LoopMSSA;
    // Clang gives block frequencies to its loop pipeline, not to a lone LICM.
    bool UseFrequencies = UseMemorySSA && Run.size() > 1;
    if (!LPM.isEmpty())
      FPM.addPass(createFunctionToLoopPassAdaptor(std::move(LPM), UseMemorySSA,
                                                  UseFrequencies));
  }
  return Error::success();
}
