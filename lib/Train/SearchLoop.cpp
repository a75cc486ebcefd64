//===- SearchLoop.cpp - The one loop that every strategy runs in ----------===//
//
// Candidates go in rounds. A round's size and random numbers depend only on how
// many trials came before, and its results are learnt in the order proposed, so
// neither the number of workers nor a restart changes the search.
//
// A cluster gives that up so as never to wait: several rounds are out at once,
// and each is stored and learnt when its last trial comes in.
//
//===----------------------------------------------------------------------===//

#include "Poset/Evaluate/Evaluator.h"
#include "Poset/Search/Strategy.h"
#include "Poset/Store/TrialStore.h"
#include "Poset/Support/Files.h"
#include "Session.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSet.h"
#include <future>

using namespace llvm;
using namespace poset;

namespace {
class SearchLoop {
public:
  SearchLoop(Session &S, EvaluatorOptions Evaluation,
             const json::Object &Choices);
  Error resume(TrialStore &Store);
  Error run(TrialStore &Store);
  Findings finish();

private:
  Error runInTurn(TrialStore &Store);
  Error runOverlapped(TrialStore &Store);
  /// These two are all that touch the strategy, so they may run on another
  /// thread.
  std::vector<Plan> propose(uint64_t Proposed, uint64_t Size, double Progress,
                            Random &Rng) const;
  void teach(ArrayRef<Trial> Round);
  void tally(ArrayRef<Trial> Round);
  uint64_t roundSize(uint64_t Proposed) const;
  void rank(const Trial &T);

  std::optional<Plan> wantsFocus() const {
    return MayFocus ? Proposer->wantsFocus(progress()) : std::nullopt;
  }
  Error focusOn(const Plan &Base);
  double secondsToSearch() const;
  double progress() const;

  Session &S;
  const json::Object &Choices;
  Evidence &Seen;
  SearchProblem Problem;
  std::unique_ptr<Strategy> Proposer;
  Evaluator Measurer;
  uint64_t MaxTrials;
  double Began;
  /// How long the last whole build to take the lead took.
  double LeaderSeconds;
  bool MayFocus, HasTaught = false;
  StringSet<> SeenCode;
  /// The best trials with distinct code, and their scores, best first.
  std::vector<std::pair<double, Trial>> Leaders;
  std::vector<Trial> Failures;
};
} // namespace

SearchLoop::SearchLoop(Session &S, EvaluatorOptions Evaluation,
                       const json::Object &Choices)
    : S(S), Choices(Choices), Seen(S.Seen), Problem(describeProblem(S)),
      Proposer(S.Options.CreateStrategy(Problem)),
      Measurer(S.Pool, *S.Runs, std::move(Evaluation)),
      MaxTrials(S.Options.MaxTrials.value_or(INT64_MAX)), Began(S.elapsed()),
      LeaderSeconds(S.Reference.Seconds), MayFocus(Problem.MayFocus),
      SeenCode{S.Reference.Built.Code} {}

void SearchLoop::rank(const Trial &T) {
  if (T.Result.loss() >= (Leaders.size() < numFinalists(S)
                              ? 0
                              : std::min(0.0, Leaders.back().first)))
    return;
  double Score = score(T, Problem.Words.reference(), Problem.Noisy);
  auto SameCode = [&](const auto &Leader) {
    return Leader.second.Result.Built.Code == T.Result.Built.Code;
  };
  if (any_of(Leaders,
             [&](const auto &L) { return SameCode(L) && L.first <= Score; }))
    return;
  if (!T.Result.Focused && (Leaders.empty() || Score < Leaders.front().first))
    LeaderSeconds = T.Result.Seconds;
  erase_if(Leaders, SameCode);
  Leaders.emplace(
      partition_point(Leaders, [&](const auto &L) { return L.first <= Score; }),
      Score, T);
  if (Leaders.size() > numFinalists(S))
    Leaders.pop_back();
}

void SearchLoop::teach(ArrayRef<Trial> Round) {
  if (!std::exchange(HasTaught, true) && Problem.Earlier && Round.size() == 1)
    Proposer->startFrom(Round.front());
  else
    Proposer->learn(Round);
}

void SearchLoop::tally(ArrayRef<Trial> Round) {
  for (const Trial &T : Round) {
    const std::string &Code = T.Result.Built.Code;
    ++Seen.Trials;
    Seen.Duplicates += !Code.empty() && !SeenCode.insert(Code).second;
    if (T.Result.succeeded())
      rank(T);
    else
      noteFailure(S, T, Failures);
  }
  S.Now.Trials = Seen.Trials;
  if (S.Options.MaxTrials && Seen.Trials != Seen.ResumedTrials)
    S.Now.SecondsLeft = (S.elapsed() - Began) *
                        static_cast<double>(MaxTrials - Seen.Trials) /
                        static_cast<double>(Seen.Trials - Seen.ResumedTrials);
  if (Leaders.empty())
    return;
  S.Now.BestRatio = S.displayed(Leaders.front().second.Result.Ratio);
  if (Seen.Curve.empty() || Seen.Curve.back().second != S.Now.BestRatio)
    Seen.Curve.emplace_back(S.elapsed(), S.Now.BestRatio);
}

Error SearchLoop::resume(TrialStore &Store) {
  Expected<bool> Changed =
      Store.selectStudy(Choices.empty() ? "" : toText(json::Object(Choices)));
  if (!Changed)
    return Changed.takeError();
  if (*Changed && !S.StoredBest && !S.tunesChoices())
    S.Observer.note("the sources, flags, workload or search options have "
                    "changed, so the stored trials do not apply");
  if (Error E = Store.forEachRound(MaxTrials, S.Functions.size(),
                                   [&](ArrayRef<Trial> Round) {
                                     for (const Trial &T : Round)
                                       Measurer.remember(T.Result);
                                     Seen.ResumedTrials += Round.size();
                                     teach(Round);
                                     tally(Round);
                                   }))
    return E;

  if (Seen.Trials)
    S.Observer.note("resuming after " + Twine(Seen.Trials) + " trials from '" +
                    S.Options.StorePath + "'");
  return Error::success();
}

double SearchLoop::secondsToSearch() const {
  return S.secondsLeft() - secondsToExplain(S) -
         secondsToJudge(S, std::max(LeaderSeconds, S.Reference.Seconds));
}

Error SearchLoop::focusOn(const Plan &Base) {
  MayFocus = false;
  auto Hot = Measurer.focus(S.Captured, {Base.Compile, {}, {}, Choices});
  if (!Hot)
    return Hot.takeError();
  if (!Hot->empty())
    S.Observer.note("from here on, recompiling only the " + Twine(Hot->size()) +
                    " hottest function(s)");
  Proposer->focusOn(*Hot);
  return Error::success();
}

/// With a number of trials given, the clock must not steer the search.
double SearchLoop::progress() const {
  if (S.Options.MaxTrials)
    return static_cast<double>(Seen.Trials) / static_cast<double>(MaxTrials);
  double Spent = S.elapsed() - Began;
  return Spent / (Spent + secondsToSearch());
}

/// Later rounds learn less, and larger ones keep the workers busier.
uint64_t SearchLoop::roundSize(uint64_t Proposed) const {
  constexpr uint64_t EarlyTrials = 64;
  return uint64_t(S.Options.RoundSize) * (Proposed < EarlyTrials ? 1 : 2);
}

std::vector<Plan> SearchLoop::propose(uint64_t Proposed, uint64_t Size,
                                      double Progress, Random &Rng) const {
  std::vector<Plan> Plans =
      Problem.Earlier && !Proposed
          ? std::vector<Plan>{{*Problem.Earlier}}
          : Proposer->propose(std::min(Size, MaxTrials - Proposed), Progress,
                              Rng);
  for (Plan &P : Plans)
    P.Choices = Choices;
  return Plans;
}

Error SearchLoop::runInTurn(TrialStore &Store) {
  while (Seen.Trials < MaxTrials && !S.shouldStop()) {
    if (std::optional<Plan> Base = wantsFocus())
      if (Error E = focusOn(*Base))
        return E;
    Random Rng(S.Options.Seed, Seen.Trials);
    auto Round = Measurer.evaluate(
        propose(Seen.Trials, roundSize(Seen.Trials), progress(), Rng), Rng);
    if (!Round)
      return Round.takeError();
    if (Round->empty())
      break;
    if (Error E = Store.addRound(*Round))
      return E;
    teach(*Round);
    tally(*Round);
  }
  return Error::success();
}

Error SearchLoop::runOverlapped(TrialStore &Store) {
  WorkerPool &Pool = S.Pool.cluster()->pool();
  uint64_t Proposed = Seen.Trials;
  // The earlier plan is the first to be learnt, so nothing may overtake it.
  auto WantsMore = [&] {
    return Proposed < MaxTrials && !S.shouldStop() &&
           Pool.numQueued() < std::max(1U, Pool.numReady()) &&
           (!Problem.Earlier || HasTaught || Measurer.isIdle());
  };
  while (true) {
    bool IsOver =
        S.shouldStop() || (Proposed == MaxTrials && Measurer.isIdle());
    bool Focusing = !IsOver && wantsFocus();
    if (IsOver || Focusing)
      Measurer.recall();
    std::vector<std::vector<Trial>> Rounds = Measurer.takeRounds();
    for (ArrayRef<Trial> Round : Rounds)
      tally(Round);
    if (Measurer.isIdle())
      Proposed = Seen.Trials;
    uint64_t Size =
        std::max<uint64_t>(roundSize(Proposed), Pool.numReady() / 2);
    bool Proposing = !IsOver && !Focusing && WantsMore();
    Random Rng(S.Options.Seed, Proposed);
    std::vector<Plan> Candidates;
    // Workers go on getting candidates from the queue meanwhile.
    std::future<Error> Thinking =
        std::async(std::launch::async, [&, Progress = progress()]() -> Error {
          for (ArrayRef<Trial> Round : Rounds) {
            if (Error E = Store.addRound(Round))
              return E;
            teach(Round);
          }
          if (Proposing)
            Candidates = propose(Proposed, Size, Progress, Rng);
          return Error::success();
        });
    constexpr double TickSeconds = 0.002;
    Error Waited =
        IsOver ? Error::success()
               : Pool.waitUntil(
                     [&] {
                       return Thinking.wait_for(std::chrono::seconds(0)) ==
                              std::future_status::ready;
                     },
                     TickSeconds);
    if (Error E = joinErrors(std::move(Waited), Thinking.get()); E || IsOver)
      return E;

    if (std::optional<Plan> Base = Focusing ? wantsFocus() : std::nullopt)
      if (Error E = focusOn(*Base))
        return E;
    Proposed += Candidates.size();
    if (!Candidates.empty())
      Measurer.submit(std::move(Candidates), Rng);
    if (Error E = Pool.waitUntil([&] {
          return Measurer.hasRounds() || Measurer.isIdle() || WantsMore() ||
                 S.shouldStop();
        }))
      return E;
  }
}

Error SearchLoop::run(TrialStore &Store) {
  auto Detach = make_scope_exit(
      [&] { S.begin("measuring the winner", [] { return false; }); });
  auto ShouldStop = [this] {
    return S.interrupted() || secondsToSearch() <= 0;
  };
  S.begin("searching", ShouldStop);
  if (Seen.Trials < MaxTrials && secondsToSearch() <= 0)
    warnOfNoTimeToSearch(S);
  if (Error E = S.Pool.cluster() ? runOverlapped(Store) : runInTurn(Store))
    return E;
  if (S.interrupted())
    S.Observer.note("search interrupted; going on to the verdict (Ctrl-C again "
                    "quits, and the same command resumes)");
  return Error::success();
}

Findings SearchLoop::finish() {
  S.Now.SecondsLeft.reset();
  Seen.SearchSeconds = S.elapsed();
  Findings Found{{}, std::move(Failures), Proposer->dataset()};
  for (auto &[Score, T] : Leaders)
    Found.Finalists.push_back(std::move(T));
  return Found;
}

/// The smaller sizes that are long enough to time and short enough to save
/// time.
static Expected<std::vector<const Harness *>> findRungs(Session &S) {
  constexpr double MinSeconds = 0.03, MinSaving = 3;
  std::vector<const Harness *> Rungs;
  Objective Goal = S.Options.Measuring.Goal;
  if (S.Options.Sizes.empty() || isStatic(Goal))
    return Rungs;
  for (uint64_t Size : ArrayRef(S.Options.Sizes).drop_back()) {
    Expected<const Harness *> Rung = S.runsAt(Size);
    if (!Rung)
      return Rung.takeError();
    double Seconds = (*Rung)->secondsPerRun();
    if (isTimed(Goal) && MinSaving * Seconds > S.Runs->secondsPerRun())
      break;
    if (!isTimed(Goal) || Seconds >= MinSeconds)
      Rungs.push_back(*Rung);
  }
  return Rungs;
}

Expected<Findings> poset::search(Session &S, TrialStore &Store,
                                 const json::Object &Choices) {
  if (uint64_t Limit = describeEvaluation(S).MaxSize;
      Limit && S.Reference.Built.OwnBytes > Limit)
    S.warn("the baseline's " + Twine(S.Reference.Built.OwnBytes) +
           " bytes are over --max-size, and it is kept unless a candidate both "
           "fits and beats it; try a smaller level, such as -Os");
  EvaluatorOptions Evaluation = describeEvaluation(S);
  S.begin("checking the baseline", [] { return false; });
  if (Error E = findRungs(S).moveInto(Evaluation.Rungs))
    return E;
  // Passes are then measured against the choices alone, which is quicker too.
  Plan Chosen{{S.vocabulary().reference(), {}}, {}, {}, Choices};
  OwnBuild Folded;
  if (!Choices.empty()) {
    if (Error E = S.startBuild(Chosen, S.generousBuildSeconds(), Folded))
      return E;
    if (Error E = S.Pool.wait())
      return E;
    if (Folded.How != Fault::None)
      return createStringError("the program does not build with its choices: " +
                               Folded.Detail);
    if (Cluster *Remote = S.Pool.cluster())
      if (Error E = Remote->send(
              {Folded.binary(), libraryDirectory(Folded.Directory)}))
        return E;
    Evaluation.Baseline = Folded;
    Evaluation.BaselineBinary = Folded.binary();
  }
  SearchLoop Loop(S, std::move(Evaluation), Choices);
  if (Error E = Loop.resume(Store))
    return E;
  if (Error E = Loop.run(Store))
    return E;
  Findings Found = Loop.finish();
  if (Choices.empty())
    return Found;
  if (Found.Finalists.size() > 1 && Found.Finalists.size() == numFinalists(S))
    Found.Finalists.pop_back();
  if (Error E = addFinalists(S, Chosen, Found.Finalists))
    return E;
  return Found;
}
