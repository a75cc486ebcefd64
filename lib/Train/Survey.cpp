//===- Survey.cpp - Measure orderings that are given ----------------------===//

#include "Survey.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;
using namespace poset;

Plan poset::planOf(const Session &S, Ordering Slots) {
  Point X{std::move(Slots), {}};
  for (const Parameter &P : S.vocabulary().Parameters)
    X.Values.push_back(P.Name == AddSROA);
  return {{std::move(X), {}}};
}

static Expected<Measurement> describeBuild(Session &S, const RealBuild &Build) {
  for (const Execution &Step : Build.Steps)
    if (Step.How != Fault::None)
      return Measurement{{Step.How, *Build.failure()}};
  Expected<BuildResult> Inspected = S.inspect(Build);
  if (!Inspected)
    return Inspected.takeError();
  Measurement M{std::move(*Inspected)};
  M.Ratio = static_cast<double>(M.Built.Size) /
            static_cast<double>(S.StockArtifact.Size);
  return M;
}

Expected<std::vector<RacedTrial>> poset::buildAndRace(Session &S,
                                                      ArrayRef<Plan> Plans,
                                                      unsigned Laps,
                                                      Random &Rng) {
  std::vector<RealBuild> Builds(Plans.size());
  for (auto [P, Build] : zip(Plans, Builds))
    if (Error E = S.startTunedBuild(Build, P))
      return E;
  if (Error E = S.finishBuilds(to_vector(make_pointer_range(Builds))))
    return E;

  std::vector<RacedTrial> Trials(Plans.size());
  std::vector<RacedTrial *> Runners;
  Command Binaries;
  for (auto [P, Build, T] : zip(Plans, Builds, Trials)) {
    T.Candidate = P;
    if (Error E = describeBuild(S, Build).moveInto(T.Result))
      return E;
    if (T.Result.succeeded()) {
      Runners.push_back(&T);
      Binaries.push_back(Build.binary());
    }
  }
  auto Results = S.Runs->race(S.Stock.binary(), Binaries,
                              {S.Runs->isNoisy() ? Laps : 2}, Rng);
  if (!Results)
    return Results.takeError();
  for (auto [T, R] : zip(Runners, *Results)) {
    T->Result.How = R.How;
    T->Result.Detail = R.Detail;
    if (R.How != Fault::None || isStatic(S.Options.Measuring.Goal))
      continue;
    T->Result.Ratio = guardedRatio(R.Laps);
    T->Result.NumPairs = R.Laps.Challenger.size();
    T->Laps = std::move(R.Laps);
  }
  for (const RealBuild &Build : Builds)
    discardDirectory(Build.Directory);
  return Trials;
}

Error Survey::resume(StringRef Study) {
  Measured.clear();
  if (!Store)
    return Error::success();
  if (Error E = Store->selectStudy(Study.str() + utostr(S.Options.Thesis->Laps))
                    .takeError())
    return E;
  return Store->forEachRound(
      INT64_MAX, S.Functions.size(), [&](ArrayRef<Trial> Round) {
        for (const Trial &T : Round)
          Measured[T.Candidate.Compile.Module.Slots].push_back(T.Result);
      });
}

Error Survey::keep(ArrayRef<Trial> Round) {
  for (const Trial &T : Round)
    Measured[T.Candidate.Compile.Module.Slots].push_back(T.Result);
  S.Now.Trials += Round.size();
  for (const Trial &T : Round)
    if (T.Result.succeeded() && T.Result.Ratio < S.displayed(S.Now.BestRatio))
      S.Now.BestRatio = S.displayed(T.Result.Ratio);
  return Store && !Round.empty() ? Store->addRound(Round) : Error::success();
}

Evaluator Survey::createEvaluator() {
  EvaluatorOptions Options = describeEvaluation(S);
  Options.FixedLaps = S.Options.Thesis->Laps;
  return {S.Pool, *S.Runs, std::move(Options)};
}

Error Survey::measureHere(ArrayRef<Plan> Plans, Random &Rng) {
  size_t RoundSize = 4 * size_t(S.Options.RoundSize);
  for (size_t I = 0; I < Plans.size() && !S.shouldStop(); I += RoundSize) {
    ArrayRef<Plan> Some = Plans.drop_front(I).take_front(RoundSize);
    std::vector<Trial> Round;
    if (S.buildsInProcess()) {
      // One that remembered would give equal code equal noise, which a fit
      // could then predict.
      if (Error E = createEvaluator().evaluate(Some.vec(), Rng).moveInto(Round))
        return E;
    } else {
      auto Raced = buildAndRace(S, Some, S.Options.Thesis->Laps, Rng);
      if (!Raced)
        return Raced.takeError();
      copy_if(*Raced, std::back_inserter(Round),
              [](const Trial &T) { return T.Result.How != Fault::Cancelled; });
    }
    if (Error E = keep(Round))
      return E;
  }
  return Error::success();
}

Error Survey::measureOnCluster(ArrayRef<Plan> Plans, Random &Rng) {
  Evaluator Measurer = createEvaluator();
  for (size_t I = 0; I < Plans.size(); I += S.Options.RoundSize)
    Measurer.submit(Plans.drop_front(I).take_front(S.Options.RoundSize).vec(),
                    Rng);
  while (!Measurer.isIdle()) {
    Error Trouble = S.Pool.cluster()->pool().waitUntil([&] {
      return Measurer.hasRounds() || Measurer.isIdle() || S.shouldStop();
    });
    if (Trouble || S.shouldStop())
      Measurer.recall();
    for (ArrayRef<Trial> Round : Measurer.takeRounds())
      Trouble = joinErrors(std::move(Trouble), keep(Round));
    if (Trouble)
      return Trouble;
  }
  return Error::success();
}

Expected<std::vector<Trial>> Survey::measure(ArrayRef<Ordering> Orderings,
                                             StringRef Study) {
  if (Error E = resume(Study))
    return E;
  std::map<Ordering, size_t> Wanted;
  std::vector<Plan> Missing;
  for (const Ordering &X : Orderings)
    if (++Wanted[X] > Measured[X].size())
      Missing.push_back(planOf(S, X));
  if (size_t Resumed = Orderings.size() - Missing.size()) {
    S.Seen.ResumedTrials += Resumed;
    S.Now.Trials += Resumed;
    S.Observer.note("resuming " + Twine(Resumed) + " trials from '" +
                    S.Options.StorePath + "'");
  }
  Random Rng(S.Options.Seed, S.Now.Trials);
  if (Error E = S.Pool.cluster() && S.buildsInProcess()
                    ? measureOnCluster(Missing, Rng)
                    : measureHere(Missing, Rng))
    return E;

  std::vector<Trial> Trials;
  StringSet<> SeenCode;
  for (const Ordering &X : Orderings) {
    std::deque<Measurement> &Own = Measured[X];
    if (Own.empty())
      continue;
    Trials.push_back({planOf(S, X), std::move(Own.front())});
    Own.pop_front();
    const Measurement &M = Trials.back().Result;
    S.Seen.Duplicates +=
        !M.Built.Code.empty() && !SeenCode.insert(M.Built.Code).second;
    if (!M.succeeded())
      noteFailure(S, Trials.back(), Failures);
  }
  S.Seen.Trials += Trials.size();
  return Trials;
}

Expected<Ordering> poset::listPasses(const Session &S) {
  const std::vector<Slot> &Slots = S.vocabulary().Slots;
  Ordering Defaults;
  StringSet<> Met;
  for (auto [Index, Use] : enumerate(Slots))
    if (!S.buildsInProcess() ||
        (!Use.Optional && optimizes(Use) && Met.insert(Use.Pass).second))
      Defaults.push_back(Index);

  Ordering Named;
  for (StringRef Name : S.Options.Thesis->Passes) {
    auto First =
        find_if(Defaults, [&](SlotIndex I) { return Slots[I].Pass == Name; });
    size_t Index =
        First != Defaults.end() ? *First : find_if(Slots, [&](const Slot &Use) {
                                             return Use.Id == Name;
                                           }) - Slots.begin();
    if (Index == Slots.size())
      return createStringError("--passes: there is no pass or slot '" + Name +
                               "' to tune");
    if (is_contained(Named, Index))
      return createStringError("--passes names '" + Slots[Index].Id +
                               "' twice");
    Named.push_back(Index);
  }
  sort(Named);
  return Named.empty() ? Defaults : Named;
}

Expected<Ordering> poset::keepBestPasses(const Session &S, Survey &Measurer,
                                         Ordering Passes) {
  unsigned Wanted = S.Options.Thesis->NumPasses;
  if (Passes.size() <= Wanted)
    return Passes;
  std::vector<Ordering> Singles;
  for (SlotIndex Pass : Passes)
    Singles.push_back({Pass});
  Expected<std::vector<Trial>> Trials = Measurer.measure(Singles, "singles");
  if (!Trials)
    return Trials.takeError();
  std::vector<double> Ratios = penalizedRatios(*Trials);
  std::multimap<double, SlotIndex> Ranked;
  for (auto [T, Ratio] : zip(*Trials, Ratios))
    Ranked.emplace(Ratio, T.Candidate.Compile.Module.Slots.front());
  Passes.clear();
  append_range(Passes, make_second_range(Ranked));
  Passes.resize(std::min<size_t>(Passes.size(), Wanted));
  sort(Passes);
  return Passes;
}
