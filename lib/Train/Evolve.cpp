//===- Evolve.cpp - Train by evolution ------------------------------------===//

#include "Laboratory.h"
#include "llvm/ADT/ScopeExit.h"

using namespace llvm;
using namespace poset;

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
  auto Detach = make_scope_exit(
      [&] { S.begin("measuring the winner", [] { return false; }); });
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
  if (S.Options.MaxTrials != 0U && !S.interrupted() && Lab.isOver())
    warnOfNoTimeToSearch(S);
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
  Expected<json::Value> Earlier = Store.settledChoices();
  if (!Earlier)
    return Earlier.takeError();
  if (Earlier->getAsObject())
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
    if (Error E = Store.putSettledChoices(Choices))
      return E;
  return Choices;
}
