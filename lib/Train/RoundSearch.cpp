//===- RoundSearch.cpp - Search with a strategy that learns ---------------===//

#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Train/Findings.h"
#include "Steps.h"
#include "llvm/Support/Path.h"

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
  void focusOn(bool Found) override { Inner->focusOn(Found); }
  std::optional<Plan> untriedBest() const override {
    return Inner->untriedBest();
  }
  bool mayWin(const Trial &T) const override { return Inner->mayWin(T); }
  std::vector<Rule> rulesFor(const Point &Module) const override {
    return Inner->rulesFor(Module);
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
  Evaluation.Overlap = Options.Search.Overlap;
  Evaluation.Timing = Base.Timing ? &*Base.Timing : nullptr;
  Evaluation.MaxSlowdown = Options.Keep.MaxSlowdown;
  // Rules are learnt from the losers too, so none may drop out early.
  if (isTimed(Options.Measuring.Goal) && Options.Search.StrategyName == "rules")
    Evaluation.Repetitions = 8;
  // A user who gives a limit, or lets the switches change, has thought of size.
  if (isTimed(Options.Measuring.Goal) && !Options.Search.Explore &&
      Options.Source.Switches.empty() && !Evaluation.MaxSize) {
    // A little under a tenth, since a focused build's size is rough.
    constexpr double Share = 0.095, MinBytes = 1024;
    Evaluation.MaxGrowth =
        std::max(Share, MinBytes / double(Base.Reference.Built.Size));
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
  Problem.ImageBytes = Built.Size;
  if (Evaluation.MaxSize)
    Problem.MaxOwnBytes = Evaluation.MaxSize;
  else if (Evaluation.MaxGrowth > 0)
    Problem.MaxOwnBytes =
        Built.OwnBytes + uint64_t(Evaluation.MaxGrowth * double(Built.Size));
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
      Problem.HotShares[*Found] += Share;
  }
  return Error::success();
}

/// Whether the end of inlining is one point in the build of \p Settled.
static bool hasMidpoint(const TunableProgram &Code, const Plan &Settled) {
  const Program &P = Code.Captured;
  return !P.usesLTO() ||
         (P.Links.size() == 1 &&
          all_of(P.Units,
                 [](const Unit &U) { return U.hasFlag("-flto=full"); }) &&
          valueOf(Mechanism::LinkPasses, Code.Vocab, Settled.Compile.Module) ==
              "instead");
}

Error poset::searchInRounds(const TrainOptions &Options, Toolchain &Tools,
                            Baseline &Base, SearchLoop &Loop, Findings &Found) {
  Plan Chosen = Tools.program().reference();
  if (Tools.program().tunesChoices(Options.Measuring.Goal) &&
      Options.Search.MaxTrials != 0U)
    if (Error E = settleChoices(Options, Tools, Base, Loop, Found.Seen)
                      .moveInto(Chosen.Choices))
      return E;
  auto Evaluation = describeEvaluation(Options, Tools, Base, Chosen, Loop);
  if (!Evaluation)
    return Evaluation.takeError();
  InProcessBuilder Maker = *Tools.inProcess();
  Evaluator Measurer(Maker, *Base.Runs, *Evaluation);
  SearchProblem Problem = describeProblem(Options, Tools.program(), Base);
  if (Problem.Timed && !Problem.ModuleOnly && Options.Search.MaxTrials != 0U)
    if (Error E = describeHotCode(*Evaluation, *Base.Runs, Maker, Problem))
      return E;
  Found.Seen.SetupSeconds = Loop.budget().elapsed();
  if (Options.Search.MaxTrials != 0U)
    Loop.budget().warnIfNoTimeToSearch();
  if (Problem.IsLarge && Options.Measuring.Goal == Objective::Size &&
      !Problem.Earlier && Problem.Frozen.empty() &&
      Options.Search.CreateStrategy == strategies().front().Create &&
      Options.Search.MaxTrials != 0U) {
    if (Error E = searchSamples(Problem, Options.Search, Options.Measuring,
                                Tools, Loop, Found)
                      .moveInto(Problem.Promoted))
      return E;
    if (!Problem.Promoted.empty() && Problem.ModuleOnly)
      Problem.Earlier = {Problem.Promoted.front(), {}};
  }
  WarmStart Proposer(Options.Search.CreateStrategy(Problem), Problem.Earlier,
                     Chosen.Choices);

  Budget &Time = Loop.budget();
  double Began = Time.elapsed();
  Evidence &Seen = Found.Seen;
  Leaders Best(Problem, Time.numFinalists());
  Found.SeenCode.insert(Base.Reference.Built.CodeHash);
  LoopOptions Rounds{
      Chosen.Choices.empty() ? "" : toText(json::Object(Chosen.Choices)),
      Options.Search.MaxTrials, Options.Search.RoundSize};
  // Each round of a large program builds on the last, and there are few.
  if (Problem.IsLarge && Problem.CostsByFunction &&
      !Options.Search.RoundSizeIsGiven) {
    double AtOnce =
        Options.Setup.Jobs / Tools.program().parallelism(Options.Setup.Jobs);
    Rounds.RoundSize =
        Options.Search.MaxTrials ? 2 : unsigned(std::ceil(AtOnce));
  }
  Rounds.OnRound = [&](ArrayRef<Trial> Round, bool Resumed) {
    for (const Trial &T : Round) {
      Found.count(T);
      if (Proposer.mayWin(T))
        Best.add(T);
    }
    Seen.ResumedTrials += Resumed ? Round.size() : 0;
    Progress &Now = Time.progress();
    Now.Trials = Seen.Trials;
    if (Options.Search.MaxTrials && !Resumed)
      Now.SecondsLeft = (Time.elapsed() - Began) *
                        double(*Options.Search.MaxTrials - Seen.Trials) /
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
  if (!Problem.HotShares.empty())
    Rounds.Focus = [&](Plan Settled) -> Expected<bool> {
      Settled.Choices = Chosen.Choices;
      bool MayRebuild = !Options.Keep.needWholeBuilds() &&
                        hasMidpoint(Tools.program(), Settled) &&
                        Base.Reference.Seconds >= Options.Search.FocusAbove;
      auto NumHot =
          Maker.focus(Settled, *Base.Runs, Measurer.buildSeconds(), MayRebuild);
      if (!NumHot)
        return NumHot.takeError();
      if (Maker.rebuildsHotOnly())
        Loop.observer().note("from here on, recompiling only the " +
                             Twine(*NumHot) + " hottest function(s)");
      // What is known of the settled code has no times of functions.
      Measurer.forgetCode();
      return *NumHot != 0;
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
  if (!Best.Ranked.empty())
    Found.Rules =
        Proposer.rulesFor(Best.Ranked.front().second.Candidate.Compile.Module);
  if (Problem.TakesUntried)
    Found.Untried = Proposer.untriedBest();
  append_range(Found.Finalists, make_second_range(Best.Ranked));
  // The latest combination knows most, though an earlier one was luckier.
  if (std::optional<Plan> Latest = Proposer.untriedBest();
      Latest && Problem.Timed && !Found.Finalists.empty() &&
      !Options.Keep.needWholeBuilds()) {
    Latest->Choices = Chosen.Choices;
    Found.Finalists.resize(std::min<size_t>(
        Found.Finalists.size(), std::max(1U, Time.numFinalists() - 1)));
    Found.Finalists.insert(Found.Finalists.begin(), Trial{std::move(*Latest)});
  }
  if (Chosen.Choices.empty())
    return Error::success();
  if (Found.Finalists.size() > 1 &&
      Found.Finalists.size() >= Time.numFinalists())
    Found.Finalists.pop_back();
  return Found.addFinalists({Chosen}, Options, Tools, Base, Loop);
}
