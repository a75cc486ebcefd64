//===- RoundSearch.cpp - Search with a strategy that learns ---------------===//

#include "Poset/Train/Findings.h"
#include "Steps.h"

using namespace llvm;
using namespace poset;

namespace {

/// Tries an earlier plan before \p Inner proposes anything, and gives every
/// candidate the same choices.
class WarmStart : public Strategy {
public:
  WarmStart(std::unique_ptr<Strategy> Inner, std::optional<Phase> Earlier,
            json::Object Choices)
      : Inner(std::move(Inner)), Earlier(std::move(Earlier)),
        Choices(std::move(Choices)) {}

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) override {
    std::vector<Plan> Plans;
    // The earlier plan is the first to be learnt, so nothing may overtake it.
    if (!Earlier)
      Plans = Inner->propose(Count, Progress, Rng);
    else if (!std::exchange(IsOut, true))
      Plans.push_back({*Earlier});
    for (Plan &P : Plans)
      P.Choices = Choices;
    return Plans;
  }
  void learn(ArrayRef<Trial> Round) override {
    if (std::exchange(Earlier, std::nullopt) && Round.size() == 1)
      Inner->startFrom(Round.front());
    else
      Inner->learn(Round);
  }
  std::optional<Plan> wantsFocus(double Progress) const override {
    return Earlier ? std::nullopt : Inner->wantsFocus(Progress);
  }
  void focusOn(ArrayRef<FunctionKey> Hot) override { Inner->focusOn(Hot); }
  std::optional<Plan> untriedBest() const override {
    return Inner->untriedBest();
  }
  Dataset dataset() const override { return Inner->dataset(); }

private:
  std::unique_ptr<Strategy> Inner;
  std::optional<Phase> Earlier;
  json::Object Choices;
  bool IsOut = false;
};

/// The best trials with distinct machine code.
class Leaders {
public:
  Leaders(const SearchProblem &Problem, unsigned Capacity)
      : Reference(Problem.Vocab.reference()), Noisy(Problem.Noisy),
        Capacity(Capacity) {}

  void add(const Trial &T);

  /// With their scores, best first.
  std::vector<std::pair<double, Trial>> Ranked;
  /// How long the last whole build to take the lead took.
  double BuildSeconds = 0;

private:
  Point Reference;
  bool Noisy;
  unsigned Capacity;
};

} // namespace

void Leaders::add(const Trial &T) {
  if (T.Result.loss() >=
      (Ranked.size() < Capacity ? 0 : std::min(0.0, Ranked.back().first)))
    return;
  double Score = score(T, Reference, Noisy);
  auto SameCode = [&](const auto &Leader) {
    return Leader.second.Result.Built.CodeHash == T.Result.Built.CodeHash;
  };
  if (any_of(Ranked,
             [&](const auto &L) { return SameCode(L) && L.first <= Score; }))
    return;
  if (!T.Result.Focused && (Ranked.empty() || Score < Ranked.front().first))
    BuildSeconds = T.Result.Seconds;
  erase_if(Ranked, SameCode);
  Ranked.emplace(
      partition_point(Ranked, [&](const auto &L) { return L.first <= Score; }),
      Score, T);
  if (Ranked.size() > Capacity)
    Ranked.pop_back();
}

/// With \p Chosen's choices, passes are measured against those alone, which is
/// quicker too.
static Expected<EvaluatorOptions>
describeEvaluation(const TrainOptions &Options, Toolchain &Tools,
                   Baseline &Base, const Plan &Chosen, SearchLoop &Loop) {
  EvaluatorOptions Evaluation =
      constrainedBy(Options, Tools.program(), Base.Reference);
  Evaluation.Overlap = Options.Overlap;
  Evaluation.Timing = Base.Timing ? &*Base.Timing : nullptr;
  Evaluation.MaxSlowdown = Options.Keep.MaxSlowdown;
  Evaluation.BackendShare =
      std::min(1.0, Base.Reference.Seconds / Base.External.Seconds);
  if (uint64_t Bytes = Base.Reference.Built.OwnBytes;
      Evaluation.MaxSize && Bytes > Evaluation.MaxSize)
    Loop.observer().warning(
        "the baseline's " + Twine(Bytes) +
        " bytes are over --max-size, and it is kept unless a candidate both "
        "fits and beats it; try a smaller level, such as -Os");
  Loop.budget().begin("checking the baseline");
  if (Error E =
          Base.Sizes->worthFilteringOn().moveInto(Evaluation.SmallerInputs))
    return E;
  if (Chosen.Choices.empty())
    return Evaluation;

  Evaluation.BaselineIsTuned = true;
  BuildResult &Folded = Evaluation.Baseline;
  if (Error E = Tools.searchBuilder()
                    .buildOne(Chosen, Loop.budget().generousBuildSeconds())
                    .moveInto(Folded))
    return E;
  if (!Folded.succeeded())
    return createStringError("the program does not build with its choices: " +
                             Folded.Detail);
  if (Cluster *Remote = Tools.client().cluster())
    if (Error E =
            Remote->send({Folded.binary(), libraryDirectory(Folded.Directory)}))
      return E;
  return Evaluation;
}

Error poset::searchInRounds(const TrainOptions &Options, Toolchain &Tools,
                            Baseline &Base, SearchLoop &Loop, Findings &Found) {
  Plan Chosen = Tools.program().reference();
  if (Tools.program().tunesChoices(Options.Measuring.Goal) &&
      Options.MaxTrials != 0U)
    if (Error E = settleChoices(Options, Tools, Base, Loop, Found.Seen)
                      .moveInto(Chosen.Choices))
      return E;
  auto Evaluation = describeEvaluation(Options, Tools, Base, Chosen, Loop);
  if (!Evaluation)
    return Evaluation.takeError();
  InProcessBuilder Maker = *Tools.inProcess();
  Evaluator Measurer(Maker, *Base.Runs, std::move(*Evaluation));
  SearchProblem Problem = describeProblem(Options, Tools.program(), Base);
  Found.Seen.SetupSeconds = Loop.budget().elapsed();
  if (Options.MaxTrials != 0U)
    Loop.budget().warnIfNoTimeToSearch();
  if (Problem.IsLarge && Options.Measuring.Goal == Objective::Size &&
      !Problem.Earlier && Problem.Frozen.empty() &&
      Options.CreateStrategy == strategies().front().Create &&
      Options.MaxTrials != 0U) {
    if (Error E = searchSamples(Problem, Options, Tools, Loop, Found)
                      .moveInto(Problem.Promoted))
      return E;
    if (!Problem.Promoted.empty() && Problem.ModuleOnly)
      Problem.Earlier = {Problem.Promoted.front(), {}};
  }
  WarmStart Proposer(Options.CreateStrategy(Problem), Problem.Earlier,
                     Chosen.Choices);

  Budget &Time = Loop.budget();
  double Began = Time.elapsed();
  Evidence &Seen = Found.Seen;
  Leaders Best(Problem, Time.numFinalists());
  Found.SeenCode.insert(Base.Reference.Built.CodeHash);
  LoopOptions Rounds{
      Chosen.Choices.empty() ? "" : toText(json::Object(Chosen.Choices)),
      Options.MaxTrials, Options.RoundSize};
  // Each round of a large program builds on the last, and there are few.
  if (Problem.IsLarge && Problem.CostsByFunction && !Options.RoundSizeIsGiven) {
    double AtOnce = Options.Jobs / Tools.program().parallelism(Options.Jobs);
    Rounds.RoundSize = Options.MaxTrials ? 2 : unsigned(std::ceil(AtOnce));
  }
  Rounds.OnRound = [&](ArrayRef<Trial> Round, bool Resumed) {
    for (const Trial &T : Round) {
      Found.count(T);
      Best.add(T);
    }
    Seen.ResumedTrials += Resumed ? Round.size() : 0;
    Progress &Now = Time.progress();
    Now.Trials = Seen.Trials;
    if (Options.MaxTrials && !Resumed)
      Now.SecondsLeft = (Time.elapsed() - Began) *
                        double(*Options.MaxTrials - Seen.Trials) /
                        double(Seen.Trials - Seen.ResumedTrials);
    if (Best.Ranked.empty())
      return;
    Now.BestRatio =
        Options.Measuring.displayed(Best.Ranked.front().second.Result.Ratio);
    if (Seen.Curve.empty() || Seen.Curve.back().second != Now.BestRatio)
      Seen.Curve.emplace_back(Time.elapsed(), Now.BestRatio);
  };
  Rounds.TimeSpent = [&] {
    double Spent = Time.elapsed() - Began;
    return Spent / (Spent + Time.secondsToSearch(Best.BuildSeconds));
  };
  if (Problem.MayFocus)
    Rounds.Focus = [&](Plan Settled) {
      Settled.Choices = Chosen.Choices;
      auto Hot = Maker.focus(Settled, *Base.Runs, Measurer.buildSeconds());
      if (Hot && !Hot->empty())
        Loop.observer().note("from here on, recompiling only the " +
                             Twine(Hot->size()) + " hottest function(s)");
      return Hot;
    };

  Time.begin("searching", [&] {
    return Time.interrupted() || Time.secondsToSearch(Best.BuildSeconds) <= 0;
  });
  Error Trouble =
      Loop.run(Proposer, *createQueue(Measurer, Tools, &Maker), Rounds);
  Time.begin("measuring the winner");
  if (Trouble)
    return Trouble;
  if (Time.interrupted())
    Loop.observer().note("search interrupted; going on to the verdict (Ctrl-C "
                         "again quits, and the same command resumes)");

  Seen.SearchSeconds = Time.elapsed();
  if (Found.Learnt.Samples.empty())
    Found.Learnt = Proposer.dataset();
  if (Problem.TakesUntried)
    Found.Untried = Proposer.untriedBest();
  append_range(Found.Finalists, make_second_range(Best.Ranked));
  if (Chosen.Choices.empty())
    return Error::success();
  if (Best.Ranked.size() > 1 && Best.Ranked.size() == Time.numFinalists())
    Found.Finalists.pop_back();
  return Found.addFinalists({Chosen}, Options, Tools, Base, Loop);
}
