//===- Evolve.cpp - Build and run what an evolution asks for --------------===//
//
// An ordering is built once, with its choices in a table, and each genome is
// that binary with the table filled in. Every run is stored, and an evolution
// that asks for it again after a restart gets it for nothing.
//
//===----------------------------------------------------------------------===//

#include "Poset/Model/Names.h"
#include "Poset/Pipeline/ChoiceCalls.h"
#include "Poset/Store/TrialStore.h"
#include "Poset/Support/Files.h"
#include "Session.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;
using namespace poset;

namespace {
class Laboratory : public Habitat {
public:
  /// It may use \p Share of the budget.
  Laboratory(Session &S, TrialStore &Store, const EvolutionProblem &Problem,
             double Share);

  Error resume();
  Error flush();
  Plan planOf(const Genome &G) const;
  uint64_t numTrials() const { return Trials; }
  uint64_t numResumed() const { return Resumed; }
  std::vector<Trial> Failures;
  std::map<Fault, uint64_t> Faults;
  bool isOver() const override {
    return S.interrupted() || S.elapsed() >= Deadline;
  }

private:
  bool admit() override;
  double progress() const override;
  Error expect(ArrayRef<Genome> Genomes) override;
  Expected<double> run(const Genome &G, uint64_t Size) override;
  void noteMutation(StringRef Kind, Standing OfChild) override;
  void noteLeader(const Genome &Best, uint64_t Size, double Cost) override;
  void noteGeneration(uint64_t Size, size_t Population) override;

  std::string keyOf(const Plan &P, uint64_t Size) const {
    return digest(Named.encodeAsText(P) + utostr(Size));
  }
  Expected<Measurement> measure(const Genome &G, uint64_t Size);
  Expected<std::string> fillIn(const OwnBuild &Build, const Genome &G);
  void noteFailure(const Trial &T);

  Session &S;
  TrialStore &Store;
  const EvolutionProblem &Problem;
  Names Named;
  double Began, Deadline;
  uint64_t MaxTrials, Trials = 0, Resumed = 0;
  /// Whether a run has had to be made yet.
  bool HasRun = false;

  /// The latest last.
  std::list<std::pair<Point, OwnBuild>> Builds;
  std::string PatchedDirectory;
  StringMap<std::deque<Measurement>> Stored;
  std::vector<Trial> Unstored;
  double LastFlush;
  /// At each size, the least wall time so far.
  std::map<uint64_t, double> Fastest;
  Generation Current;
  StringSet<> Failed;
};
} // namespace

Laboratory::Laboratory(Session &S, TrialStore &Store,
                       const EvolutionProblem &Problem, double Share)
    : S(S), Store(Store), Problem(Problem), Named(S.Pool.vocabulary()),
      Began(S.elapsed()),
      Deadline(Began + Share * (S.secondsLeft() - secondsToExplain(S) -
                                secondsToJudge(S, 2 * S.Reference.Seconds))),
      MaxTrials(S.Options.MaxTrials.value_or(INT64_MAX)), LastFlush(Began) {}

Plan Laboratory::planOf(const Genome &G) const {
  Plan P{{G.X, {}}};
  for (auto [C, Own] : zip(Problem.Choices, G.Settings))
    P.Choices[C.Name] = encode(C, Own.simplified());
  return P;
}

Error Laboratory::resume() {
  if (Error E = Store
                    .selectStudy(digest(S.Fingerprint + " evolution"),
                                 S.Pool.vocabulary(), S.Options.Fresh)
                    .takeError())
    return E;
  if (Error E = S.Pool.makeDirectory().moveInto(PatchedDirectory))
    return E;
  return Store.forEachRound(
      INT64_MAX, S.Functions.size(), [&](ArrayRef<Trial> Round) {
        for (const Trial &T : Round)
          Stored[keyOf(T.Candidate, T.Result.InputSize)].push_back(T.Result);
      });
}

Error Laboratory::flush() {
  LastFlush = S.elapsed();
  return Unstored.empty() ? Error::success()
                          : Store.addRound(std::exchange(Unstored, {}));
}

bool Laboratory::admit() {
  if (Trials == MaxTrials || isOver())
    return false;
  S.Now.Trials = ++Trials;
  Resumed += !HasRun && !Stored.empty();
  return true;
}

/// With a number of trials given, the clock must not steer the search.
double Laboratory::progress() const {
  if (S.Options.MaxTrials)
    return MaxTrials ? double(Trials) / double(MaxTrials) : 1;
  return (S.elapsed() - Began) / (Deadline - Began);
}

Error Laboratory::expect(ArrayRef<Genome> Genomes) {
  constexpr size_t MaxKept = 64;
  for (const Genome &G : Genomes) {
    auto It = find_if(Builds, [&](const auto &B) { return B.first == G.X; });
    if (It != Builds.end()) {
      Builds.splice(Builds.end(), Builds, It);
      continue;
    }
    if (Genomes.size() > 1 &&
        Stored.count(keyOf(planOf(G), Problem.Sizes.back())))
      continue;
    if (Error E = S.startBuild({{G.X, {}}}, S.generousBuildSeconds(),
                               Builds.emplace_back(G.X, OwnBuild()).second,
                               /*WithTable=*/!Problem.Choices.empty()))
      return E;
  }
  for (; Builds.size() > MaxKept; Builds.pop_front())
    discardDirectory(Builds.front().second.Directory);
  return S.Pool.wait();
}

Expected<std::string> Laboratory::fillIn(const OwnBuild &Build,
                                         const Genome &G) {
  for (const Link &L : S.Captured.Links) {
    Expected<std::string> Binary = readFile(within(Build.Directory, L.Output));
    if (!Binary)
      return Binary;
    patchChoices(*Binary, G.Settings);
    std::string Path = within(PatchedDirectory, L.Output);
    if (Error E = makeParent(Path))
      return E;
    if (Error E = writeScratchFile(Path, *Binary))
      return E;
  }
  return binaryPath(PatchedDirectory);
}

Expected<Measurement> Laboratory::measure(const Genome &G, uint64_t Size) {
  // Starting a process varies by this much, however little it does.
  constexpr double SlackSeconds = 0.02;
  if (Error E = expect(G))
    return E;
  const OwnBuild &Build = Builds.back().second;
  Measurement M{Build};
  M.InputSize = Size;
  if (M.succeeded() && Problem.Choices.empty()) {
    M.Detail = findBreach(M.Built, describeEvaluation(S));
    M.How = M.Detail.empty() ? Fault::None : Fault::OverLimit;
  }
  if (!M.succeeded())
    return M;
  Expected<const Harness *> Runs = S.runsAt(Size);
  if (!Runs)
    return Runs.takeError();
  Expected<std::string> Binary =
      Problem.Choices.empty() ? Build.binary() : fillIn(Build, G);
  if (!Binary)
    return Binary.takeError();
  double &Least =
      Fastest.try_emplace(Size, (*Runs)->secondsPerRun()).first->second;
  Expected<RunResult> Seen = (*Runs)->runWithin(
      *Binary, (*Runs)->isNoisy()
                   ? S.Options.TimeoutFactor * Least + SlackSeconds
                   : INFINITY);
  if (!Seen)
    return Seen.takeError();
  M.How = Seen->How;
  M.Detail = Seen->Detail;
  if (!M.succeeded())
    return M;
  Least = std::min(Least, Seen->Seconds);
  M.Ratio = isStatic(S.Options.Measuring.Goal)
                ? double(M.Built.Size) / double(S.Reference.Built.Size)
                : Pairs{{Seen->Spent}, {(*Runs)->typicalCosts()}}
                      .ratio(VerdictConfidence)
                      .Value;
  return M;
}

void Laboratory::noteFailure(const Trial &T) {
  const Measurement &M = T.Result;
  ++Faults[M.How];
  Current.Timeouts += M.How == Fault::TimedOut;
  std::string Signature = failureSignature(M);
  if (M.How == Fault::TimedOut || Signature.empty() ||
      !Failed.insert(Signature).second)
    return;
  if (Problem.Choices.empty())
    Failures.push_back(T);
  else if (M.How == Fault::WrongOutput)
    S.warn("a candidate with " +
           join(describeChoices(T.Candidate.Choices), ", ") + " goes wrong " +
           M.Detail + "; if it only rounds differently, give --tolerance");
}

Expected<double> Laboratory::run(const Genome &G, uint64_t Size) {
  constexpr double SecondsPerFlush = 1;
  Trial T{planOf(G)};
  if (auto It = Stored.find(keyOf(T.Candidate, Size)); It != Stored.end()) {
    T.Result = std::move(It->second.front());
    It->second.pop_front();
    if (It->second.empty())
      Stored.erase(It);
  } else {
    HasRun = true;
    Error E = isOver() ? Error::success() : measure(G, Size).moveInto(T.Result);
    // A baseline that was cut short at a new size is no error.
    if (isOver()) {
      consumeError(std::move(E));
      return INFINITY;
    }
    if (E)
      return E;
    Unstored.push_back(T);
    if (S.elapsed() - LastFlush > SecondsPerFlush)
      if (Error E = flush())
        return E;
  }
  ++Current.Runs;
  if (T.Result.succeeded())
    return T.Result.Ratio;
  noteFailure(T);
  return INFINITY;
}

void Laboratory::noteMutation(StringRef Kind, Standing OfChild) {
  MutationCounts &Counts = S.Seen.Mutations[Kind.str()];
  ++(OfChild == Standing::Better  ? Counts.Better
     : OfChild == Standing::Worse ? Counts.Worse
                                  : Counts.Neither);
}

void Laboratory::noteLeader(const Genome &Best, uint64_t Size, double Cost) {
  S.Seen.Leaders.push_back(
      {Size, S.elapsed() - Began, std::move(planOf(Best).Choices)});
  if (Size != Problem.Sizes.back() || !std::isfinite(Cost) || !S.Options.Evolve)
    return;
  S.Now.BestRatio = S.displayed(Cost);
  S.Seen.Curve.emplace_back(S.elapsed(), S.Now.BestRatio);
}

void Laboratory::noteGeneration(uint64_t Size, size_t Population) {
  S.Seen.Generations.push_back(
      {Size, Population, Current.Runs, Current.Timeouts, S.elapsed() - Began});
  Current = {};
}

static EvolutionProblem
describeEvolution(const Session &S, const SearchProblem &Passes, bool Frozen) {
  // Without a ladder, cutoffs are sought up to a size that many inputs have.
  constexpr uint64_t NominalSize = 1024;
  EvolutionProblem Problem{
      Passes, Frozen, {}, S.Options.Sizes, {Passes.Words.reference(), {}}};
  if (Problem.Sizes.empty())
    Problem.Sizes = {NominalSize};
  if (Passes.Earlier && !Frozen)
    Problem.Start.X = Passes.Earlier->Module;
  if (S.tunesChoices())
    Problem.Choices = S.Pool.choices();
  json::Object Earlier =
      S.Options.Earlier.value_or(Model()).Verified.value_or(Plan()).Choices;
  for (const Choice &C : Problem.Choices)
    Problem.Start.Settings.push_back(
        expectedToOptional(decode(C, Earlier[C.Name]))
            .value_or(Setting{{C.Default}}));
  return Problem;
}

/// Returns the best plans, best first.
static Expected<std::vector<Plan>> conduct(Session &S, Laboratory &Lab,
                                           const EvolutionProblem &Problem,
                                           decltype(&runIncrea) Algorithm,
                                           EvolutionOptions Options) {

  if (!S.Runs->isNoisy())
    Options.Rules.PriorDeviation = 0;
  if (Error E = Lab.resume())
    return E;
  auto Detach = make_scope_exit([&] { S.begin("", [] { return false; }); });
  // Single runs can be compared only if they are on one machine.
  Cluster *Remote = S.Pool.cluster();
  auto Release = make_scope_exit([&] {
    if (Remote)
      Remote->pool().keepToOneWorker(false);
  });
  if (Remote)
    Remote->pool().keepToOneWorker(true);
  S.begin(S.Options.Evolve ? "evolving" : "settling the program's choices",
          [&] { return Lab.isOver(); });
  Random Rng(S.Options.Seed);
  Expected<std::vector<Genome>> Best = Algorithm(Problem, Options, Lab, Rng);
  if (Error E = joinErrors(Best.takeError(), Lab.flush()))
    return E;
  std::vector<Plan> Plans;
  for (const Genome &G : *Best) {
    // None that ranks behind the baseline is of any use.
    if (G == Problem.Start && !S.Options.Earlier)
      break;
    Plans.push_back(Lab.planOf(G));
  }
  return Plans;
}

Error poset::addFinalists(Session &S, ArrayRef<Plan> Candidates,
                          std::vector<Trial> &Finalists) {
  std::vector<OwnBuild> Builds(Candidates.size());
  for (auto [P, Build] : zip(Candidates, Builds))
    if (Error E = S.startBuild(P, S.generousBuildSeconds(), Build))
      return E;
  if (Error E = S.Pool.wait())
    return E;
  for (auto [P, Build] : zip(Candidates, Builds)) {
    std::string Objection = Build.How == Fault::None
                                ? findBreach(Build.Built, describeEvaluation(S))
                                : Build.Detail;
    if (Objection.empty())
      Finalists.push_back({P, {Build}});
    else
      S.warn("rejected a finalist: " + Objection);
  }
  return Error::success();
}

Expected<Findings> poset::evolve(Session &S, TrialStore &Store) {
  SearchProblem Passes = describeProblem(S);
  EvolutionProblem Problem =
      describeEvolution(S, Passes, S.Options.FreezeOrdering);
  Laboratory Lab(S, Store, Problem, /*Share=*/1);
  Expected<std::vector<Plan>> Best =
      conduct(S, Lab, Problem, S.Options.Evolve, S.Options.Evolution);
  if (!Best)
    return Best.takeError();
  S.Seen.Trials = Lab.numTrials();
  S.Seen.ResumedTrials = Lab.numResumed();
  S.Seen.Faults = Lab.Faults;
  S.Seen.SearchSeconds = S.elapsed();
  Findings Found{{}, std::move(Lab.Failures), {}};
  if (Error E = addFinalists(S, ArrayRef(*Best).take_front(numFinalists(S)),
                             Found.Finalists))
    return E;
  return Found;
}

Expected<json::Object> poset::settleChoices(Session &S, TrialStore &Store) {
  constexpr double Share = 0.4;
  std::string Key = "choices " + S.Fingerprint;
  Expected<json::Value> Earlier = Store.decision(Key);
  if (!Earlier)
    return Earlier.takeError();
  if (!S.Options.Fresh && Earlier->getAsObject())
    return std::move(*Earlier->getAsObject());

  SearchProblem Passes = describeProblem(S);
  EvolutionProblem Problem = describeEvolution(S, Passes, /*Frozen=*/true);
  Laboratory Lab(S, Store, Problem, Share);
  EvolutionOptions Options = S.Options.Evolution;
  Options.StopAtTarget = !S.Options.Sizes.empty();
  Expected<std::vector<Plan>> Best =
      conduct(S, Lab, Problem, runIncrea, Options);
  if (!Best)
    return Best.takeError();
  json::Object Choices =
      Best->empty() ? json::Object() : std::move(Best->front().Choices);
  if (Lab.numTrials() && !S.interrupted())
    if (Error E = Store.putDecision(Key, json::Object(Choices)))
      return E;
  return Choices;
}
