//===- SlotBuilder.cpp - Add one slot to a pass manager -------------------===//

#include "SlotBuilder.h"
#include "Guards.h"
#include "LoopHints.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Settings.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/SpeculativeExecution.h"
#include "llvm/Transforms/Vectorize/LoopVectorize.h"
#include "llvm/Transforms/Vectorize/VectorCombine.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

bool SlotBuilder::isLeftOut(const Slot &S) const {
  StringRef Pass = S.Pass;

  // These have had their turn: when compiling, or early in a thin link.
  if (Host.isLink() && Pass != "ep-peephole" &&
      (Pass == "ee-instrument" || Pass.starts_with("ep-")))
    return !Host.isThinLink() ||
           !(Pass == "ep-optimizer-early" || Pass.starts_with("ep-vectorizer"));
  if (Pass == "ee-instrument")
    return !compat::PipelineInstrumentsEntries || Host.Profile;
  if (Pass == "ep-early-simplification")
    return Host.Profile;
  if (Pass == "elim-avail-extern" || Pass == "drop-unnecessary-assumes")
    return Host.isPreLink();
  if (Pass == "slp-vectorizer")
    return !Host.SLP;
  if (Pass == "lower-matrix-intrinsics")
    return !Host.Matrix;
  return Host.isThin() && is_contained(compat::LeftToThinLink, Pass);
}

Error SlotBuilder::add(ModulePassManager &MPM, const Slot &S) const {
  if (isLeftOut(S))
    return Error::success();
  if (S.Pass == "ep-early-simplification")
    compat::invokePipelineEarlySimplification(PB, MPM, Level, Host.Phase);
  else if (S.Pass == "ep-optimizer-early")
    compat::invokeOptimizerEarly(PB, MPM, Level, Host.Phase);
  else if (S.Pass == "mergefunc")
    MPM.addPass(MergePlainFunctionsPass());
  else if (S.Pass == "ipsccp" && Host.isPreLink())
    return PB.parsePassPipeline(MPM, "ipsccp<no-func-spec>");
  else
    return PB.parsePassPipeline(MPM, S.text());
  return Error::success();
}

Error SlotBuilder::add(CGSCCPassManager &CGPM, const Slot &S) const {
  if (isLeftOut(S))
    return Error::success();
  if (S.Pass == "ep-cgscc-late")
    compat::invokeCGSCCOptimizerLate(PB, CGPM, Level, Host.Phase);
  else if (S.Pass == "always-inline")
    CGPM.addPass(InlinerPass(/*OnlyMandatory=*/true));
  else if (S.Pass == "coro-split")
    return PB.parsePassPipeline(CGPM, compat::CoroSplit);
  else
    return PB.parsePassPipeline(CGPM, S.text());
  return Error::success();
}

Error SlotBuilder::add(LoopPassManager &LPM, const Slot &S) const {
  if (isLeftOut(S))
    return Error::success();
  if (S.Pass == "ep-loop-late") {
    compat::invokeLateLoopOptimizations(PB, LPM, Level, Host.Phase);
  } else if (S.Pass == "ep-loop-end") {
    compat::invokeLoopOptimizerEnd(PB, LPM, Level, Host.Phase);
  } else if (S.Pass == "loop-unroll-full") {
    LPM.addPass(LoopFullUnrollPass(static_cast<int>(Level.getSpeedupLevel()),
                                   /*OnlyWhenForced=*/!Host.Unroll,
                                   ForgetSCEVInLoopUnroll));
  } else if (S.Pass == "extra-simple-loop-unswitch") {
    compat::addExtraUnswitch(LPM, S.Parameters == "nontrivial");
  } else if (S.Pass == "loop-rotate") {
    LPM.addPass(LoopRotatePass(!StringRef(S.Parameters).starts_with("no-"),
                               Host.isPreLink()));
  } else {
    return PB.parsePassPipeline(LPM, S.text());
  }
  return Error::success();
}

/// A profile brings passes of its own, which follow these peephole points.
Error SlotBuilder::addProfilePasses(FunctionPassManager &FPM,
                                    const Slot &Peephole) const {
  if (Peephole.Id == "ep-peephole.2" &&
      Host.Profile == HostOptions::UseCounts && !Level.isOptimizingForSize())
    return PB.parsePassPipeline(FPM, "pgo-memop-opt");
  if (Peephole.Id == "ep-peephole.4" && Host.Profile > HostOptions::Generate &&
      Level == OptimizationLevel::O3 && compat::HasEarlyCHR)
    return PB.parsePassPipeline(FPM, "chr");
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
                       const Point &X) const {
  if (isLeftOut(S))
    return Error::success();
  std::vector<LoopHint> Hints;
  auto Hint = [&](bool Allowed, LoopHint::Kind Kind) {
    if (Allowed)
      addHints(Kind, Vocab, X, Hints);
  };

  if (S.Pass == "ep-peephole") {
    compat::invokePeephole(PB, FPM, Level, Host.Phase);
    return addProfilePasses(FPM, S);
  }
  if (S.Pass == "ep-scalar-late") {
    compat::invokeScalarOptimizerLate(PB, FPM, Level, Host.Phase);
  } else if (S.Pass == "ep-vectorizer-start") {
    compat::invokeVectorizerStart(PB, FPM, Level, Host.Phase);
  } else if (S.Pass == "ep-vectorizer-end") {
    compat::invokeVectorizerEnd(PB, FPM, Level, Host.Phase);
  } else if (S.Pass == "speculative-execution") {
    FPM.addPass(
        SpeculativeExecutionPass(S.Parameters == "only-if-divergent-target"));
  } else if (S.Pass == "vector-combine") {
    FPM.addPass(VectorCombinePass(S.Parameters == "early"));
  } else if (S.Pass == "loop-vectorize") {
    Hint(Host.Vectorize, LoopHint::Width);
    Hint(Host.Unroll, LoopHint::Interleave);
    addHinted(FPM, LoopVectorizePass({!Host.Unroll, !Host.Vectorize}), Hints);
  } else if (S.Pass == "loop-unroll") {
    Hint(Host.Unroll, LoopHint::Unroll);
    LoopUnrollOptions Options(static_cast<int>(Level.getSpeedupLevel()),
                              /*OnlyWhenForced=*/!Host.Unroll,
                              ForgetSCEVInLoopUnroll);
    addHinted(FPM, LoopUnrollPass(Options), Hints);
    Hints.clear();
    addHints(LoopHint::Align, Vocab, X, Hints);
    if (!Hints.empty())
      FPM.addPass(HintLoopsPass(Hints));
    // Only the last simplifycfg and the code generator read the mark.
    if (std::optional<StringRef> What =
            valueOf(Mechanism::Unpredictable, Vocab, X).getAsString())
      FPM.addPass(MarkUnpredictablePass(*What == "branches"));
  } else if (S.Pass == "lower-matrix-intrinsics") {
    return PB.parsePassPipeline(FPM, "lower-matrix-intrinsics,early-cse");
  } else if (S.Pass == "instcombine") {
    return PB.parsePassPipeline(FPM, compat::InstCombine);
  } else if (risksOf(S.Pass) & risk::Guarded) {
    PlainStackOnlyPass Guard;
    if (Error E = PB.parsePassPipeline(Guard.Passes, S.text()))
      return E;
    FPM.addPass(std::move(Guard));
  } else {
    return PB.parsePassPipeline(FPM, S.text());
  }
  return Error::success();
}

Error SlotBuilder::add(FunctionPassManager &FPM, ArrayRef<const Slot *> Slots,
                       const Point &X) const {
  while (!Slots.empty()) {
    Nesting Nest = Slots.front()->Nest;
    ArrayRef<const Slot *> Run =
        Slots.take_while([&](const Slot *S) { return S->Nest == Nest; });
    Slots = Slots.drop_front(Run.size());

    LoopPassManager LPM;
    for (const Slot *S : Run)
      if (Error E = Nest == Nesting::Function ? add(FPM, *S, X) : add(LPM, *S))
        return E;
    if (!LPM.isEmpty())
      FPM.addPass(
          compat::adaptLoopPasses(std::move(LPM), Nest == Nesting::LoopMSSA));
  }
  return Error::success();
}
