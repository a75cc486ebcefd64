//===- RoundSearch.cpp - Search with a strategy that learns ---------------===//

#include "Poset/Model/Describe.h"
#include "Poset/Train/Findings.h"
#include "Poset/Train/Leaders.h"
#include "Steps.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

namespace {

/// Gives every candidate of \p Inner the same choices.
class WithChoices : public Strategy {
public:
  WithChoices(Strategy &Inner, json::Object Choices)
      : Inner(Inner), Choices(std::move(Choices)) {}

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) override {
    std::vector<Plan> Plans = Inner.propose(Count, Progress, Rng);
    for (Plan &P : Plans)
      P.Choices = Choices;
    return Plans;
  }
  void learn(ArrayRef<Trial> Round) override { Inner.learn(Round); }

private:
  Strategy &Inner;
  json::Object Choices;
};

} // namespace

/// With \p Chosen's choices, passes are measured against those alone, which is
/// quicker too.
static Expected<EvaluatorOptions>
describeEvaluation(const TrainOptions &Options, Toolchain &Tools,
                   Baseline &Base, const Plan &Chosen, SearchLoop &Loop) {
  EvaluatorOptions Evaluation =
      constrainedBy(Options, Tools.program(), Base.Reference);
  Evaluation.Overlap = Options.Search.Overlap;
  Evaluation.Timing = Base.Timing ? &*Base.Timing : nullptr;
  Evaluation.MaxSlowdown = Options.Keep.MaxSlowdown;
  // A user who gives a limit, or lets the switches change, has thought of size.
  if (isTimed(Options.Measuring.Goal) && !Options.Search.Explore &&
      Options.Source.Switches.empty() && !Evaluation.MaxSize) {
    // A little under the verdict's limit, since an estimate's size is rough.
    constexpr double Margin = 0.95;
    Evaluation.MaxGrowth =
        Margin * tolerableGrowth(double(Base.Reference.Built.Size));
  }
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

/// Tells \p Problem where the baseline's time goes, and how far it may grow.
static Error describeHotCode(const EvaluatorOptions &Evaluation,
                             const Harness &Runs, InProcessBuilder &Maker,
                             SearchProblem &Problem) {
  const Artifact &Built = Evaluation.Baseline.Built;
  if (Evaluation.MaxSize)
    Problem.MaxGrowth =
        Evaluation.MaxSize - std::min(Evaluation.MaxSize, Built.OwnBytes);
  else if (Evaluation.MaxGrowth > 0)
    Problem.MaxGrowth = uint64_t(Evaluation.MaxGrowth * double(Built.Size));
  Expected<HotFunctions> Hot =
      Maker.profile(Evaluation.Baseline.Directory, Runs);
  if (!Hot)
    return Hot.takeError();
  for (auto [Symbol, File, Share] :
       zip(Hot->Symbols, Hot->Files, Hot->Shares)) {
    // LTO forgets the files, and a specialisation has a suffix.
    std::optional<size_t> Found;
    for (auto [Index, F] : enumerate(Problem.Functions))
      if (F.Key.Symbol == StringRef(Symbol).split('.').first &&
          (!Found || sys::path::filename(F.Key.File) == File))
        Found = Index;
    if (Found && Problem.mayOverride(*Found))
      Problem.Starts[*Found].Time += Share;
  }
  return Error::success();
}

/// \p Builds is how many whole builds there is time for.
static Schedule scheduleFor(const SearchProblem &Problem,
                            const TunableProgram &Code, bool Estimates,
                            double Builds) {
  constexpr double Few = 30, Many = 150;
  Schedule Spending;
  if (Problem.IsTime) {
    Spending.ModuleShare = Builds < Few ? 0 : 0.15;
    Spending.EarlyShare = !Estimates      ? 0.6
                          : Builds < Few  ? 0.1
                          : Builds < Many ? 0.3
                                          : 0.5;
    Spending.TrialsPerCheck = Builds < Few ? 0 : 32;
    Spending.ChecksMeasureParts = !Estimates;
    // Idle edits are dropped after the search, which takes no runs.
    Spending.UndoFrom = 1;
  } else if (Code.isLarge()) {
    bool Samples = Problem.IsSize && Code.Captured.hasManyUnits();
    Spending.ModuleBuilds = Samples ? Extent::Sample : Extent::Whole;
    Spending.ModuleShare = Samples ? 0.12 : 0.2;
    Spending.EarlyShare = 0.5;
    Spending.TrialsPerCheck = Samples ? 0 : 24;
    // There are too few rounds to spend any on that.
    Spending.UndoFrom = 1;
  }
  return Spending;
}

/// The samples that the model's spectrum is fitted to, if the search has no
/// belief.
static void addSample(const Trial &T, const SearchProblem &Problem,
                      Dataset &Data) {
  constexpr size_t Capacity = 400;
  const Phase &P = T.Candidate.Compile;
  if (T.Result.Built.IsEstimate || !overridesAgree(P))
    return;
  if (Data.Samples.size() == Capacity)
    Data.Samples.erase(Data.Samples.begin());
  Data.Samples.push_back(
      {P.Functions.empty() ? P.Module : P.Functions.begin()->second,
       T.Result.loss()});
  Data.Reference = Problem.Vocab.reference().Slots;
}

/// How bad the worst samples are does not matter, and would drown what does.
static void prepareToFit(Dataset &Data) {
  std::vector<double> Costs;
  for (const Sample &S : Data.Samples)
    if (std::isfinite(S.Y))
      Costs.push_back(S.Y);
  if (Costs.empty())
    return Data.Samples.clear();
  sort(Costs);
  for (Sample &S : Data.Samples)
    S.Y = std::min(S.Y, Costs[Costs.size() * 9 / 10]);
  Data.Options = {/*Alpha=*/0.06 / std::sqrt(Data.Samples.size()),
                  /*MaxConjunctions=*/4, /*MaxAtomsPerTerm=*/3,
                  /*MinSupport=*/4,
                  /*MaxVisits=*/20'000};
}

/// Keeps \p Problem alive for \p Proposer, since the verdict may call it.
static Mender menderFor(std::shared_ptr<Strategy> Proposer,
                        std::shared_ptr<SearchProblem> Problem) {
  return [Problem = std::move(Problem),
          Proposer = std::move(Proposer)](Trial Failed) -> std::optional<Plan> {
    Failed.Candidate.From = Origin::Combination;
    Proposer->learn(Failed);
    std::optional<Plan> Mended = Proposer->untriedBest();
    if (!Mended || Mended->Compile == Failed.Candidate.Compile)
      return std::nullopt;
    Mended->Choices = Failed.Candidate.Choices;
    return Mended;
  };
}

static LoopOptions describeRounds(const SearchOptions &Search, unsigned Jobs,
                                  const TunableProgram &Code, bool IsSize) {
  LoopOptions Rounds{"", Search.MaxTrials, Search.RoundSize};
  if (!IsSize || Search.RoundSizeIsGiven || Search.isForOtherCode())
    return Rounds;
  // The smallest round that keeps the workers busy. With a number of trials,
  // the model must not depend on how many workers there are.
  auto RoundFor = [&](double Workers) {
    return Search.MaxTrials ? 2 : std::max(2U, unsigned(std::ceil(Workers)));
  };
  // Each round of a large program builds on the last, and there are few.
  if (Code.isLarge())
    Rounds.RoundSize = RoundFor(Jobs / Code.parallelism(Jobs));
  else
    Rounds.OpeningRoundSize = RoundFor(Jobs);
  return Rounds;
}

Error poset::searchInRounds(const TrainOptions &Options, Toolchain &Tools,
                            Baseline &Base, SearchLoop &Loop, Findings &Found) {
  const SearchOptions &Search = Options.Search;
  const TunableProgram &Code = Tools.program();
  bool Searches = Search.MaxTrials != 0U;
  Plan Chosen = Code.reference();
  if (Code.tunesChoices(Options.Measuring.Goal) && Searches)
    if (Error E = settleChoices(Options, Tools, Base, Loop, Found.Seen)
                      .moveInto(Chosen.Choices))
      return E;
  auto Evaluation = describeEvaluation(Options, Tools, Base, Chosen, Loop);
  if (!Evaluation)
    return Evaluation.takeError();
  // What the program's choices add does not count against the passes.
  if (Evaluation->MaxGrowth > 0)
    Found.MaxGrowth = tolerableGrowth(double(Base.Reference.Built.Size)) +
                      std::max(0.0, growthOf(Evaluation->Baseline.Built,
                                             Base.Reference.Built));
  InProcessBuilder Maker = *Tools.inProcess();
  Evaluator Measurer(Maker, *Base.Runs, *Evaluation);
  auto SharedProblem =
      std::make_shared<SearchProblem>(describeProblem(Options, Code, Base));
  SearchProblem &Problem = *SharedProblem;
  if (Problem.IsTime && !Problem.ModuleOnly && Searches)
    if (Error E = describeHotCode(*Evaluation, *Base.Runs, Maker, Problem))
      return E;
  Budget &Time = Loop.budget();
  Evidence &Seen = Found.Seen;
  double Began = Seen.SetupSeconds = Time.elapsed(),
         Build = Base.Reference.Seconds;
  if (Searches)
    Time.warnIfNoTimeToSearch();

  bool Estimates = Problem.IsSize || (!Options.Keep.needWholeBuilds() &&
                                      Build >= Search.FocusAbove);
  Maker.findPartsBy({Estimates, /*Runs=*/Problem.IsTime});
  if (!Problem.IsSize)
    Found.PrunedBy = {Estimates && Problem.IsTime, /*Runs=*/true};
  if (Estimates && Problem.hasHotCode())
    Loop.observer().note(
        "recompiling only the functions that each candidate changes");
  Problem.Spending =
      scheduleFor(Problem, Code, Estimates,
                  Time.secondsToSearch() * Options.Setup.Jobs / Build);
  // Only a whole build shows what the parts cost in time.
  if (Options.Keep.MaxSlowdown > 0)
    Problem.Spending.TrialsPerCheck = 2;
  std::shared_ptr<Strategy> Proposer = Search.InRounds->Create(Problem);
  // A large program leaves its last combination to the verdict, if that can
  // check it.
  bool EndsWithBuild = Problem.searchesFunctions() && Problem.IsSize &&
                       (!Code.isLarge() || Options.Keep.needWholeBuilds() ||
                        Options.Measuring.Goal != Objective::Size);

  Leaders Best(Problem, Time.numFinalists());
  auto NoteLeader = [&](const Trial &T) {
    Best.add(T);
    if (Best.Ranked.empty())
      return;
    double Ratio =
        Options.Measuring.displayed(Best.Ranked.front().second.Result.Ratio);
    if (std::exchange(Time.progress().BestRatio, Ratio) != Ratio ||
        Seen.Curve.empty())
      Seen.Curve.emplace_back(Time.elapsed(), Ratio);
  };
  auto SecondsLeft = [&] {
    return Time.secondsToSearch(Best.BuildSeconds) -
           (EndsWithBuild ? Build : 0);
  };
  Found.SeenCode.insert(Base.Reference.Built.CodeHash);
  LoopOptions Rounds =
      describeRounds(Search, Options.Setup.Jobs, Code, Problem.IsSize);
  if (!Chosen.Choices.empty())
    Rounds.Study = toText(json::Object(Chosen.Choices));
  Rounds.NotesResuming = !Search.TrialsBeforePause;
  uint64_t Replayed = 0;
  Rounds.OnRound = [&](ArrayRef<Trial> Round, bool Resumed) {
    for (const Trial &T : Round) {
      Found.count(T);
      addSample(T, Problem, Found.Learnt);
      NoteLeader(T);
    }
    if (Resumed)
      Replayed += Round.size();
    Seen.ResumedTrials =
        Replayed - std::min(Replayed, Search.TrialsBeforePause);
    Progress &Now = Time.progress();
    Now.Trials = Seen.Trials;
    if (Search.MaxTrials && !Resumed)
      Now.SecondsLeft = (Time.elapsed() - Began) *
                        double(*Search.MaxTrials - Seen.Trials) /
                        double(Seen.Trials - Replayed);
  };
  Rounds.TimeSpent = [&] {
    double Spent = Time.elapsed() - Began;
    return Spent / (Spent + SecondsLeft());
  };

  auto Pauses = [&] {
    return Search.PauseAt < 1 &&
           (Search.MaxTrials ? double(Seen.Trials) / double(*Search.MaxTrials)
                             : Rounds.TimeSpent()) >= Search.PauseAt;
  };
  Time.begin("searching", [&] {
    return Time.interrupted() || SecondsLeft() <= 0 || Pauses();
  });
  WithChoices Source(*Proposer, Chosen.Choices);
  Error Trouble =
      Loop.run(Source, *createQueue(Measurer, Tools, &Maker), Rounds);
  Time.begin(Search.PauseAt < 1 ? "searching" : "measuring the winner");
  if (Trouble)
    return Trouble;
  if (Time.interrupted())
    Loop.observer().note("search interrupted; going on to the verdict (Ctrl-C "
                         "again quits, and the same command resumes)");

  std::optional<Plan> Latest = Proposer->untriedBest();
  if (Latest)
    Latest->Choices = Chosen.Choices;
  Mender Mend = menderFor(Proposer, SharedProblem);
  if (!EndsWithBuild) {
    Found.Mend = std::move(Mend);
  } else if (Latest) {
    Random Rng(Options.Seed);
    auto BuildWhole =
        [&](ArrayRef<Trial> Last) -> Expected<std::optional<Trial>> {
      auto Built = Measurer.evaluate({Last.front().Candidate}, Rng);
      if (!Built)
        return Built.takeError();
      if (!Built->front().Result.succeeded())
        return std::move(Built->front());
      NoteLeader(Built->front());
      return std::nullopt;
    };
    if (Error E = attemptAndMend(Trial{*Latest}, Mend, BuildWhole))
      return E;
    Latest.reset();
  }
  Seen.SearchSeconds = Time.elapsed();
  Found.Believed = Proposer->spectrum();
  Found.ForOtherCode = Proposer->effects();
  if (Found.Believed)
    Found.Learnt = {};
  prepareToFit(Found.Learnt);
  bool RacesLatest = !Problem.IsSize && !Options.Keep.needWholeBuilds();
  Found.Finalists = Best.finalists(RacesLatest ? Latest : std::nullopt);
  append_range(Found.Reserves, reverse(Best.Former));
  if (Problem.IsSize) {
    if (Latest || !Found.Finalists.empty())
      if (Error E = Loop.store()->putBestPlan(
              Latest ? *Latest : Found.Finalists.front().Candidate))
        return E;
    Found.Untried = std::move(Latest);
  }
  if (Chosen.Choices.empty())
    return Error::success();
  if (Found.Finalists.size() > 1 &&
      Found.Finalists.size() >= Time.numFinalists())
    Found.Finalists.pop_back();
  return Found.addFinalists({Chosen}, Options, Tools, Base, Loop);
}
