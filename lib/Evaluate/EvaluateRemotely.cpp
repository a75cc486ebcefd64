//===- EvaluateRemotely.cpp - Candidates for a cluster --------------------===//

#include "Poset/Evaluate/Evaluator.h"

using namespace llvm;
using namespace poset;

/// What one worker has found out about a candidate so far.
struct Evaluator::Attempt {
  uint64_t Seed;
  Measurement M = {};
  bool Screening = false;
  /// Set once it is being confirmed.
  std::optional<double> Screened = std::nullopt;
};

json::Object Evaluator::raceRequest(const Harness &On, const RaceRules &Rules,
                                    const Attempt &A) const {
  return Pool.cluster()->raceRequest(On, Options.BaselineBinary,
                                     binaryPath(Pool.clusterDirectory()), Rules,
                                     A.Seed);
}

Evaluator::NextRequest Evaluator::acceptBuild(const json::Value &Reply,
                                              Attempt &A) {
  Expected<BuildResult> Result = decodeAs<BuildResult>(Reply, "reply");
  if (!Result)
    return Result.takeError();
  const Artifact &Built = Result->Built;
  if (Result->How == Fault::None &&
      (!Built.Size || Built.Code.empty() ||
       (Saved.Hot.Keys.empty() &&
        Built.FunctionSizes.size() !=
            Options.Baseline.Built.FunctionSizes.size())))
    return createStringError("its reply does not fit the program");
  A = {A.Seed, {std::move(*Result)}, Sieve.isActive()};
  if (!vet(A.M) || Runs.workloads().empty())
    return std::nullopt;
  return raceRequest(firstRuns(), rulesFor({handicapOf(A.M.Built)}), A);
}

Evaluator::NextRequest Evaluator::acceptRace(const json::Value &Reply,
                                             Attempt &A) {
  auto Results = Cluster::decodeRace(Reply, Runs, 1, !isStatic(Options.Goal));
  if (!Results)
    return Results.takeError();
  if (A.M.Built.Code.empty())
    return createStringError("it raced what it had not built");
  const RaceResult &R = Results->front();
  StringRef Code = A.M.Built.Code;
  double Handicap = handicapOf(A.M.Built);
  if (R.How == Fault::Cancelled) {
    A.M.How = Fault::Cancelled;
  } else if (A.Screened) {
    recordConfirmed(Code, R, *A.Screened, Handicap);
  } else if (!A.Screening) {
    record(Code, R, Handicap);
  } else if (!recordScreened(Code, R, Handicap)) {
    A.Screened = standingOf(R, Handicap);
    return raceRequest(Runs, confirmationRules(Handicap), A);
  }
  return std::nullopt;
}

Job Evaluator::makeJob(std::list<Flight>::iterator Round, Trial &T,
                       uint64_t Seed) {
  // A slow candidate may be with two workers at once.
  auto ByWorker = std::make_shared<std::map<size_t, Attempt>>();
  auto Latest = std::make_shared<Measurement>();
  auto Accept = [this, ByWorker, Latest, Seed](const json::Value &Reply) {
    Attempt &A =
        ByWorker->try_emplace(Pool.cluster()->pool().replier(), Attempt{Seed})
            .first->second;
    NextRequest Next = Reply.getAsObject()->get("results")
                           ? acceptRace(Reply, A)
                           : acceptBuild(Reply, A);
    *Latest = A.M;
    return Next;
  };
  auto Finish = [this, Round, &T, Latest](StringRef WhySetAside) -> Error {
    if (!findShortage(WhySetAside).empty())
      return createStringError("on the workers: " + WhySetAside);
    T.Result = WhySetAside.empty()
                   ? *Latest
                   : Measurement{{Fault::SetAside, WhySetAside.str()}};
    T.Result.Focused = !Saved.Hot.Keys.empty();
    if (!--Round->Outstanding)
      land(Round);
    return Error::success();
  };
  return {Pool.buildRequest(T.Candidate, Pool.clusterDirectory(), buildLimits(),
                            Saved),
          Accept, Finish,
          /*IsCandidate=*/true};
}

void Evaluator::submit(std::vector<Plan> Candidates, Random &Rng) {
  auto Round = InFlight.insert(InFlight.end(), {{}, Candidates.size()});
  for (Plan &Candidate : Candidates)
    Round->Trials.push_back({std::move(Candidate), {{Fault::Cancelled}}});
  for (Trial &T : Round->Trials)
    Pool.cluster()->pool().submit(makeJob(Round, T, Rng.below(UINT32_MAX)));
}

void Evaluator::land(std::list<Flight>::iterator Round) {
  if (std::vector<Trial> Trials = complete(std::move(Round->Trials));
      !Trials.empty())
    Landed.push_back(std::move(Trials));
  InFlight.erase(Round);
}

void Evaluator::recall() {
  Pool.cluster()->pool().abandon();
  while (!InFlight.empty())
    land(InFlight.begin());
}
