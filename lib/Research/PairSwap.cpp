//===- PairSwap.cpp - What the order of two passes is worth ---------------===//

#include "Poset/Research/Thesis.h"
#include "Sampling.h"

using namespace llvm;
using namespace poset;

static Expected<PairSwap> swapPair(const Ordering &Pair,
                                   const SearchOptions &Search,
                                   const HarnessOptions &Measuring,
                                   Toolchain &Tools, const Baseline &Base,
                                   const Budget &Time, Random &Rng) {
  const TunableProgram &Code = Tools.program();
  std::vector<std::string> Ids = Code.Vocab.idsOf(Pair);
  PairSwap Result{Ids[0], Ids[1]};
  EvaluatorOptions Once = fixedRuns(Measuring.Goal, Base.Reference, 0, Time);
  Once.KeepsBinaries = true;
  auto Both =
      Evaluator(Tools.searchBuilder(), *Base.Runs, Once)
          .evaluate({planOf(Code, Pair), planOf(Code, {Pair[1], Pair[0]})},
                    Rng);
  if (!Both)
    return Both.takeError();

  const Measurement &InOrder = Both->front().Result;
  Expected<Measurement> Swapped = Both->back().Result;
  if (InOrder.succeeded())
    Swapped = Evaluator(Tools.searchBuilder(), *Base.Runs,
                        fixedRuns(Once.Goal, InOrder,
                                  4 * Search.Thesis->Repetitions, Time))
                  .evaluateBuilt(Both->back().Result, Rng);
  for (const Trial &T : *Both)
    discardDirectory(T.Result.Directory);
  if (!Swapped)
    return Swapped.takeError();
  Result.Status = InOrder.succeeded() ? Swapped->Status : InOrder.Status;
  if (Result.Status == Fault::None) {
    Result.ChangesCode = InOrder.Built.CodeHash != Swapped->Built.CodeHash;
    Result.Ratio = Swapped->interval(EffectConfidence);
  }
  return Result;
}

Expected<std::vector<PairSwap>> poset::swapPairs(const TrainOptions &Options,
                                                 TrainObserver &Observer) {
  Expected<Project> Commands = describeProject(Options, nullptr);
  if (!Commands)
    return Commands.takeError();
  Budget Time(Options.Time, Observer);
  Toolchain Tools(std::move(*Commands));
  Baseline Base;
  if (Error E = Base.measure(Options, Tools, {}, Time, Observer))
    return E;
  if (!Tools.inProcess())
    return createStringError("swaps need a build that compiles with clang");

  Time.beginFor("ranking the passes", Time.secondsLeft());
  SearchLoop Loop(Time, Observer, Options.Seed);
  Findings Unused;
  OrderingSampler Sampler(Options, Tools, Base, Loop, Unused);
  Expected<Ordering> Passes = Sampler.listPasses();
  if (Passes)
    Passes = Sampler.keepBestPasses(*Passes);
  if (!Passes)
    return Passes.takeError();
  if (Passes->size() < 2 && !Time.shouldStop())
    return createStringError("a pair takes two passes");

  Time.beginFor("swapping", Time.secondsLeft());
  Random Rng(Options.Seed);
  std::vector<PairSwap> Swaps;
  for (size_t Second = 1; Second < Passes->size(); ++Second)
    for (size_t First = 0; First != Second && !Time.shouldStop(); ++First) {
      if (Error E =
              swapPair({(*Passes)[First], (*Passes)[Second]}, Options.Search,
                       Options.Measuring, Tools, Base, Time, Rng)
                  .moveInto(Swaps.emplace_back()))
        return E;
      Time.progress().Trials += 2;
    }
  if (Time.shouldStop())
    return createStringError("the time limit ran out before the last pair");
  return Swaps;
}
