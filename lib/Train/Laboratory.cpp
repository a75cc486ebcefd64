//===- Laboratory.cpp - Build and run what an evolution asks for ----------===//

#include "Laboratory.h"
#include "Poset/Pipeline/ChoiceCalls.h"

using namespace llvm;
using namespace poset;

Laboratory::Laboratory(Session &S, TrialStore &Store,
                       const EvolutionProblem &Problem, double Share)
    : S(S), Store(Store), Problem(Problem), Named(S.vocabulary()),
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
  if (Error E = Store.selectStudy(" evolution").takeError())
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
