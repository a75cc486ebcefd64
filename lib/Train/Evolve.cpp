//===- Evolve.cpp - Search by evolution -----------------------------------===//
//
// An evolution decides run by run what to measure next, so it runs as a
// coroutine of the search loop: asking for a cost that is not known yet makes
// it the next proposal. After a restart the evolution begins again, and finds
// its runs among those that the loop has replayed.
//
//===----------------------------------------------------------------------===//

#include "Poset/Model/PlanCodec.h"
#include "Poset/Support/Coroutine.h"
#include "Poset/Train/Findings.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

static EvolutionProblem describeEvolution(const TrainOptions &Options,
                                          const TunableProgram &Code,
                                          const SearchProblem &Passes,
                                          bool Frozen) {
  // Without a ladder, cutoffs are sought up to a size that many inputs have.
  constexpr uint64_t NominalSize = 1024;
  EvolutionProblem Problem{
      Passes, Frozen, {}, Options.Work.Sizes, {Passes.Vocab.reference(), {}}};
  if (Problem.Sizes.empty())
    Problem.Sizes = {NominalSize};
  if (Passes.Earlier && !Frozen)
    Problem.Start.X = Passes.Earlier->Module;
  if (Code.tunesChoices(Options.Measuring.Goal))
    Problem.Choices = Code.Choices;

  json::Object Earlier = Options.Search.Earlier.value_or(Model())
                             .Verified.value_or(Plan())
                             .Choices;
  for (const Choice &C : Problem.Choices)
    Problem.Start.Settings.push_back(
        expectedToOptional(decode(C, Earlier[C.Name]))
            .value_or(Setting{{C.Default}}));
  return Problem;
}

namespace {
class EvolutionStrategy : public Strategy, private FitnessFunction {
public:
  /// Runs \p Algorithm for \p Seconds at most, with \p Width runs at once.
  EvolutionStrategy(
      const TrainOptions &Options, EvolutionProblem Problem,
      std::function<std::vector<Genome>(FitnessFunction &)> Algorithm,
      double Seconds, unsigned Width, SearchLoop &Loop, Findings &Found)
      : Options(Options), Problem(std::move(Problem)),
        Codec(this->Problem.Passes.Vocab), Time(Loop.budget()),
        Observer(Loop.observer()), Found(Found), Began(Time.elapsed()),
        Seconds(Seconds), Width(Width),
        Evolving([this, Algorithm = std::move(Algorithm)] {
          Best = Algorithm(*this);
        }) {}

  std::vector<Plan> propose(unsigned, double, Random &) override {
    Evolving.resume();
    return std::exchange(Wanted, {});
  }
  uint64_t inputSize() const override { return WantedSize; }
  void learn(ArrayRef<Trial> Round) override {
    for (const Trial &T : Round)
      Unused[keyOf(T.Candidate, T.Result.InputSize)].push_back(T.Result);
  }

  /// Ends the evolution, and returns its best plans, best first. Must be
  /// called.
  std::vector<Plan> finish();

private:
  bool admit() override;
  double progress() const override;
  bool isOver() const override { return IsFinished || Time.shouldStop(); }
  unsigned lookahead() const override { return Width - 1; }
  void expect(ArrayRef<Genome> Genomes) override {
    Upcoming.assign(Genomes.begin(), Genomes.end());
  }
  double run(const Genome &G, uint64_t Size) override;
  void noteMutation(StringRef Kind, Standing OfChild) override;
  void noteLeader(const Genome &Leader, uint64_t Size, double Cost) override;
  void noteGeneration(uint64_t Size, size_t Population) override;

  Plan planOf(const Genome &G) const;
  std::string keyOf(const Plan &P, uint64_t Size) const {
    return digest(Codec.encodeAsText(P) + utostr(Size));
  }
  /// Proposes \p First, and those upcoming genomes that have no run yet.
  void awaitRun(Plan First, uint64_t Size);
  void noteFailure(const Trial &T);

  const TrainOptions &Options;
  EvolutionProblem Problem;
  PlanCodec Codec;
  Budget &Time;
  TrainObserver &Observer;
  Findings &Found;
  double Began, Seconds;
  unsigned Width;

  /// The runs that the evolution has yet to ask for.
  StringMap<std::deque<Measurement>> Unused;
  std::deque<Genome> Upcoming;
  std::vector<Plan> Wanted;
  uint64_t WantedSize = 0;
  bool IsFinished = false;
  Generation Current;
  StringSet<> Failed;
  std::vector<Genome> Best;
  Coroutine Evolving;
};
} // namespace

Plan EvolutionStrategy::planOf(const Genome &G) const {
  Plan P{{G.X, {}}};
  for (auto [C, Own] : zip(Problem.Choices, G.Settings))
    P.Choices[C.Name] = encode(C, Own.simplified());
  return P;
}

std::vector<Plan> EvolutionStrategy::finish() {
  IsFinished = true;
  Evolving.resume();
  std::vector<Plan> Plans;
  for (const Genome &G : Best) {
    // None that ranks behind the baseline is of any use.
    if (G == Problem.Start && !Problem.Passes.Earlier)
      break;
    Plans.push_back(planOf(G));
  }
  return Plans;
}

bool EvolutionStrategy::admit() {
  Evidence &Seen = Found.Seen;
  if (Seen.Trials == Options.Search.MaxTrials || isOver())
    return false;
  Time.progress().Trials = ++Seen.Trials;
  Seen.ResumedTrials += !WantedSize && !Unused.empty();
  return true;
}

/// With a number of trials given, the clock must not steer the search.
double EvolutionStrategy::progress() const {
  if (std::optional<uint64_t> Limit = Options.Search.MaxTrials)
    return *Limit ? double(Found.Seen.Trials) / double(*Limit) : 1;
  return (Time.elapsed() - Began) / Seconds;
}

void EvolutionStrategy::awaitRun(Plan First, uint64_t Size) {
  uint64_t Limit = std::min<uint64_t>(
      std::max(8U, Width),
      Options.Search.MaxTrials.value_or(INT64_MAX) - Found.Seen.Trials + 1);
  Wanted = {std::move(First)};
  WantedSize = Size;
  for (size_t I = 0; I != Upcoming.size() && Wanted.size() < Limit; ++I)
    if (Plan P = planOf(Upcoming[I]); !Unused.count(keyOf(P, Size)))
      Wanted.push_back(std::move(P));
  Evolving.suspend();
}

double EvolutionStrategy::run(const Genome &G, uint64_t Size) {
  if (!Upcoming.empty() && Upcoming.front() == G)
    Upcoming.pop_front();
  Trial T{planOf(G)};
  std::string Key = keyOf(T.Candidate, Size);
  while (!Unused.count(Key)) {
    if (isOver())
      return INFINITY;
    awaitRun(T.Candidate, Size);
  }
  std::deque<Measurement> &Runs = Unused[Key];
  T.Result = std::move(Runs.front());
  Runs.pop_front();
  if (Runs.empty())
    Unused.erase(Key);

  ++Current.Runs;
  if (T.Result.succeeded())
    return T.Result.Ratio;
  noteFailure(T);
  return INFINITY;
}

void EvolutionStrategy::noteFailure(const Trial &T) {
  const Measurement &M = T.Result;
  ++Found.Seen.Faults[M.Status];
  Current.Timeouts += M.Status == Fault::TimedOut;
  std::string Signature = failureSignature(M);
  if (M.Status == Fault::TimedOut || Signature.empty() ||
      !Failed.insert(Signature).second)
    return;
  if (Problem.Choices.empty())
    Found.Failures.push_back(T);
  else if (M.Status == Fault::WrongOutput)
    Observer.warning("a candidate with " +
                     join(describeChoices(T.Candidate.Choices), ", ") +
                     " goes wrong " + M.Detail +
                     "; if it only rounds differently, give --tolerance");
}

void EvolutionStrategy::noteMutation(StringRef Kind, Standing OfChild) {
  MutationCounts &Counts = Found.Seen.Mutations[Kind.str()];
  ++(OfChild == Standing::Better  ? Counts.Better
     : OfChild == Standing::Worse ? Counts.Worse
                                  : Counts.Neither);
}

void EvolutionStrategy::noteLeader(const Genome &Leader, uint64_t Size,
                                   double Cost) {
  Found.Seen.Leaders.push_back(
      {Size, Time.elapsed() - Began, std::move(planOf(Leader).Choices)});
  if (Size != Problem.Sizes.back() || !std::isfinite(Cost) ||
      !Options.Search.Evolve)
    return;
  Time.progress().BestRatio = Options.Measuring.displayed(Cost);
  Found.Seen.Curve.emplace_back(Time.elapsed(), Time.progress().BestRatio);
}

void EvolutionStrategy::noteGeneration(uint64_t Size, size_t Population) {
  Found.Seen.Generations.push_back({Size, Population, Current.Runs,
                                    Current.Timeouts, Time.elapsed() - Began});
  Current = {};
}

/// Without an evolution among \p Options, INCREA evolves only the choices, in a
/// part of the budget. Returns the best plans, best first.
static Expected<std::vector<Plan>>
runEvolution(const TrainOptions &Options, Toolchain &Tools, Baseline &Base,
             SearchLoop &Loop, Findings &Found) {
  constexpr double ShareForChoices = 0.4;
  bool OnlyChoices = !Options.Search.Evolve,
       Frozen = OnlyChoices || Options.Search.FreezeOrdering;
  SearchProblem Passes = describeProblem(Options, Tools.program(), Base);
  // An evolution resumes by making the same draws again, from the same edits.
  auto Added = Loop.store()->newSettings(EvolutionStudy);
  if (!Added)
    return Added.takeError();
  append_range(Passes.Excluded, *Added);
  EvolutionProblem Problem =
      describeEvolution(Options, Tools.program(), Passes, Frozen);
  EvolutionOptions Settings = Options.Search.Evolution;
  Settings.StopAtTarget = OnlyChoices && !Options.Work.Sizes.empty();
  if (!Base.Runs->isNoisy())
    Settings.Rules.PriorDeviation = 0;
  auto Algorithm = [&](FitnessFunction &Fitness) {
    Random Rng(Options.Seed);
    return (OnlyChoices ? runIncrea : Options.Search.Evolve)(Problem, Settings,
                                                             Fitness, Rng);
  };

  Budget &Time = Loop.budget();
  EvaluatorOptions Evaluation =
      constrainedBy(Options, Tools.program(), Base.Reference);
  // A build with a table of choices is not the one that would ship.
  Evaluation.Constrained = Problem.Choices.empty();
  Evaluation.BuildSeconds = Time.generousBuildSeconds();
  Evaluation.Repetitions = 0;
  Evaluation.SharesByCode = false;
  Evaluation.TimeoutFactor = Options.Search.TimeoutFactor;
  ChoiceTableBuilder Maker(*Tools.inProcess());
  Evaluator Measurer(Maker, *Base.Runs, Evaluation);
  TrialQueue Queue(Measurer);

  double Seconds = Time.secondsToSearch(2 * Base.Reference.Seconds) *
                   (OnlyChoices ? ShareForChoices : 1);
  Time.beginFor(OnlyChoices ? "settling the program's choices" : "evolving",
                Seconds);
  // This machine builds several at once, but runs one at a time.
  unsigned Width =
      std::max(Frozen ? 1 : Options.Setup.Jobs, Options.Setup.Remote.Count);
  EvolutionStrategy Proposer(Options, Problem, Algorithm, Seconds, Width, Loop,
                             Found);
  LoopOptions Rounds{EvolutionStudy.str()};
  Rounds.Sizes = &*Base.Sizes;
  Error Trouble = Loop.run(Proposer, Queue, Rounds);
  std::vector<Plan> Best = Proposer.finish();
  if (Trouble)
    return Trouble;
  return Best;
}

Error poset::evolve(const TrainOptions &Options, Toolchain &Tools,
                    Baseline &Base, SearchLoop &Loop, Findings &Found) {
  Budget &Time = Loop.budget();
  if (Options.Search.MaxTrials != 0U)
    Time.warnIfNoTimeToSearch(2 * Base.Reference.Seconds);
  Expected<std::vector<Plan>> Best =
      runEvolution(Options, Tools, Base, Loop, Found);
  if (!Best)
    return Best.takeError();
  Found.Seen.SearchSeconds = Time.elapsed();
  return Found.addFinalists(ArrayRef(*Best).take_front(Time.numFinalists()),
                            Options, Tools, Base, Loop);
}

Expected<json::Object> poset::settleChoices(const TrainOptions &Options,
                                            Toolchain &Tools, Baseline &Base,
                                            SearchLoop &Loop, Evidence &Seen) {
  Expected<json::Value> Earlier = Loop.store()->settled("choices");
  if (!Earlier)
    return Earlier.takeError();
  if (Earlier->getAsObject())
    return std::move(*Earlier->getAsObject());

  Findings Own;
  Expected<std::vector<Plan>> Best =
      runEvolution(Options, Tools, Base, Loop, Own);
  if (!Best)
    return Best.takeError();
  Seen.Generations = std::move(Own.Seen.Generations);
  Seen.Leaders = std::move(Own.Seen.Leaders);
  Seen.Mutations = std::move(Own.Seen.Mutations);
  json::Object Choices =
      Best->empty() ? json::Object() : std::move(Best->front().Choices);
  if (Own.Seen.Trials && !Loop.budget().interrupted())
    if (Error E = Loop.store()->putSettled("choices", json::Object(Choices)))
      return E;
  return Choices;
}
