//===- SampleLadder.cpp - Module-wide questions, asked of samples ---------===//
//
// What all functions must share is settled on a small part of the program,
// where trials are cheap. The best go on to a larger part, and the best there
// to the whole. Each part is a study of its own in the one loop.
//
//===----------------------------------------------------------------------===//

#include "Poset/Model/PlanCodec.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Train/Findings.h"
#include "Poset/Train/SearchLoop.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>

using namespace llvm;
using namespace poset;

namespace {
struct Tier {
  /// Of the program, and of the search's time.
  double ProgramShare, TimeShare;
  /// Its trials for each of the whole program, if the clock does not steer.
  double TrialsPerWhole;
};

/// Tries the survivors of a smaller sample before \p Inner proposes anything.
class Promotion : public Strategy {
public:
  Promotion(std::unique_ptr<Strategy> Inner, std::vector<Plan> Survivors)
      : Inner(std::move(Inner)), Survivors(std::move(Survivors)) {}

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) override {
    if (Learnt >= Survivors.size())
      return Inner->propose(Count, Progress, Rng);
    return ArrayRef(Survivors).drop_front(Learnt).take_front(Count);
  }
  void learn(ArrayRef<Trial> Round) override {
    Learnt += Round.size();
    Inner->learn(Round);
  }
  Dataset dataset() const override { return Inner->dataset(); }

private:
  std::unique_ptr<Strategy> Inner;
  std::vector<Plan> Survivors;
  size_t Learnt = 0;
};
} // namespace

static constexpr Tier Tiers[] = {{1.0 / 32, 0.1, 4}, {1.0 / 8, 0.15, 1}};

static InProcessBuilder builderFor(const Tier &Size, Toolchain &Tools) {
  InProcessBuilder Maker = *Tools.inProcess();
  Maker.sample(Size.ProgramShare);
  return Maker;
}

Expected<double> poset::estimateBuildSeconds(Toolchain &Tools) {
  // The first build also cuts the sample out.
  InProcessBuilder Maker = builderFor(Tiers[0], Tools);
  Expected<BuildResult> Built = Maker.buildOne(Tools.program().reference(), 0);
  if (Built)
    Built = Maker.buildOne(Tools.program().reference(), 0);
  if (!Built)
    return Built.takeError();
  return Built->Seconds / Tiers[0].ProgramShare;
}

/// Searches one sample for \p Seconds, and replaces \p Survivors with its best.
static Error searchSample(const Tier &Size, double Seconds,
                          const SearchProblem &Problem,
                          const SearchOptions &Search,
                          const HarnessOptions &Measuring, Toolchain &Tools,
                          SearchLoop &Loop, Findings &Found,
                          std::vector<Plan> &Survivors) {
  constexpr size_t MaxSurvivors = 4;
  Budget &Time = Loop.budget();
  double Began = Time.elapsed();
  // Stored trials cannot be replayed without the baseline, so it has no limit.
  constexpr StringLiteral Activity = "searching on samples";
  Time.beginFor(Activity, INFINITY);
  InProcessBuilder Maker = builderFor(Size, Tools);
  Expected<BuildResult> Stock = Maker.buildOne(Tools.program().reference(), 0);
  // A program may have no part that is small enough.
  if (!Stock || !Stock->succeeded() || !Stock->Built.Size)
    return Stock.takeError();
  Expected<Harness> NoRuns =
      Harness::calibrate(Tools.client().runner(), {}, "", Measuring);
  if (!NoRuns)
    return NoRuns.takeError();
  Evaluator Measurer(Maker, *NoRuns, {Objective::Size, *Stock});

  std::map<double, Plan> Best;
  LoopOptions Rounds{formatv("sample {0}", &Size - Tiers), std::nullopt,
                     Search.RoundSize};
  if (Search.MaxTrials)
    Rounds.MaxTrials =
        uint64_t(Size.TrialsPerWhole * double(*Search.MaxTrials));
  Rounds.TimeSpent = [&] { return (Time.elapsed() - Began) / Seconds; };
  Rounds.OnRound = [&](ArrayRef<Trial> Round, bool) {
    Found.Seen.SampleTrials += Round.size();
    for (const Trial &T : Round) {
      if (T.Result.loss() < 0)
        Best.try_emplace(score(T, Problem.Vocab.reference(), /*Noisy=*/false),
                         T.Candidate);
      if (Best.size() > MaxSurvivors)
        Best.erase(std::prev(Best.end()));
    }
  };
  Promotion Proposer(Search.CreateStrategy(Problem), Survivors);
  Time.beginFor(Activity, Began + Seconds - Time.elapsed());
  if (Error E =
          Loop.run(Proposer, *createQueue(Measurer, Tools, &Maker), Rounds))
    return E;
  if (Best.empty())
    return Error::success();
  Survivors.clear();
  append_range(Survivors, make_second_range(Best));
  if (Dataset Learnt = Proposer.dataset();
      Learnt.Samples.size() > Found.Learnt.Samples.size())
    Found.Learnt = std::move(Learnt);
  return Error::success();
}

/// \p X, and then \p X with the likeliest of the settings that a slice cannot
/// judge. The outliner finds more in more code.
static std::vector<Point> varyForWhole(const Point &X,
                                       const SearchProblem &Problem) {
  auto With = [&](Point Y, Mechanism Means, const json::Value &Value) {
    for (auto [Setting, Number] : zip(Problem.Vocab.Parameters, Y.Values))
      if (auto It = find(Setting.Values, Value);
          infoOf(Setting).Means == Means && It != Setting.Values.end() &&
          !is_contained(Problem.Excluded, Setting.Name))
        Number = It - Setting.Values.begin() + 1;
    return Y;
  };
  Point Outlined = With(X, Mechanism::OutlinerOption, "always");
  Point Resized = With(Outlined, Mechanism::SizeAttribute,
                       Problem.Level == "Oz" ? "optsize" : "minsize");
  std::vector<Point> Points;
  for (const Point &Y :
       {X, Outlined, With(Outlined, Mechanism::InlineThreshold, 15),
        With(Resized, Mechanism::InlineThreshold, 0)})
    if (!is_contained(Points, Y))
      Points.push_back(Y);
  return Points;
}

Expected<std::vector<Point>>
poset::searchSamples(const SearchProblem &Whole, const SearchOptions &Search,
                     const HarnessOptions &Measuring, Toolchain &Tools,
                     SearchLoop &Loop, Findings &Found) {
  SearchProblem Problem = Whole;
  bool IsSliced = !Tools.program().Captured.hasManyUnits();
  for (const Slot &S : Problem.Vocab.Slots)
    if (IsSliced && S.isSkeleton())
      Problem.Excluded.push_back(S.Pass);
  for (const Parameter &Setting : Problem.Vocab.Parameters)
    if (IsSliced && infoOf(Setting).steersInlining())
      Problem.Excluded.push_back(Setting.Name);

  constexpr StringLiteral Decision = "samples";
  PlanCodec Codec(Problem.Vocab);
  Expected<json::Value> Stored = Loop.store()->settled(Decision);
  if (!Stored)
    return Stored.takeError();

  // The whole program's trials rest on this point, and searching for longer
  // would change it. The stored trials are only replayed, for the spectrum.
  bool IsSettled = !Stored->getAsNull();
  double Seconds = IsSettled ? 0 : Loop.budget().secondsToSearch();
  Problem.IsSample = true;
  Problem.OwnShare = 1;
  std::vector<Plan> Survivors;
  if (IsSettled || Seconds > 0)
    for (const Tier &Size : Tiers)
      if (Error E =
              searchSample(Size, Size.TimeShare * Seconds, Problem, Search,
                           Measuring, Tools, Loop, Found, Survivors))
        return E;
  if (IsSettled) {
    Survivors.resize(1);
    if (Error E = Codec.decodePlan(*Stored).moveInto(Survivors.front()))
      return E;
  }
  if (Survivors.empty())
    return std::vector<Point>();
  if (!Loop.budget().interrupted())
    if (Error E =
            Loop.store()->putSettled(Decision, Codec.encode(Survivors.front())))
      return E;
  const Point &Best = Survivors.front().Compile.Module;
  return IsSliced ? varyForWhole(Best, Whole) : std::vector{Best};
}
