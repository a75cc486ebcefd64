//===- Increa.cpp - Evolve bottom-up over input sizes ---------------------===//

#include "Breeder.h"
#include "Poset/Measure/Statistics.h"

using namespace llvm;
using namespace poset;

namespace {
struct Individual {
  Genome G;
  /// At the current size.
  LogCosts Runs = {};

  double meanCost() const { return Runs.empty() ? INFINITY : mean(Runs); }
};

class Increa {
public:
  Increa(const EvolutionProblem &Problem, const EvolutionOptions &Options,
         Habitat &World, Random &Rng)
      : Problem(Problem), Options(Options), World(World), Rng(Rng),
        Breeding(Problem), Population{{Problem.Start}} {}

  Expected<std::vector<Genome>> run();

private:
  Error runGeneration(double Until);
  Error measureParents();
  /// Breeds until progress reaches \p Until, at most.
  Error explore(double Until);
  Error rankThenPrune();
  Error sortByFitness(std::vector<Individual> &Ranked);
  Expected<Standing> compare(Individual &A, Individual &B);

  const EvolutionProblem &Problem;
  const EvolutionOptions &Options;
  Habitat &World;
  Random &Rng;
  Breeder Breeding;
  std::vector<Individual> Population;
  uint64_t Size = 0;
  bool Exhausted = false;
};
} // namespace

Expected<Standing> Increa::compare(Individual &A, Individual &B) {
  Individual OldA = A, OldB = B;
  Expected<Standing> Result = compareFitness(
      A.Runs, B.Runs,
      [&](const LogCosts &Whose) {
        return World.run((&Whose == &A.Runs ? A : B).G, Size);
      },
      Options.Rules);
  if (!Result || !World.isOver())
    return Result;
  A = std::move(OldA);
  B = std::move(OldB);
  return Standing::Undecided;
}

/// What was fit at one size may fail at the next. The start never does.
Error Increa::measureParents() {
  for (Individual &Parent : Population) {
    Expected<double> Cost = World.run(Parent.G, Size);
    if (!Cost || World.isOver())
      return Cost.takeError();
    Parent.Runs = {std::log(*Cost)};
  }
  erase_if(Population,
           [](const Individual &I) { return std::isinf(I.meanCost()); });
  if (Population.empty())
    Population.push_back({Problem.Start});
  return Error::success();
}

Error Increa::explore(double Until) {
  size_t Attempts = Options.MutationAttempts *
                    Breeding.genesOf(Population.front().G, Size).size();
  Exhausted = !Attempts;
  for (; Attempts && Population.size() < Options.PopulationHigh &&
         World.progress() < Until && !World.isOver();
       --Attempts) {
    Exhausted = !World.admit();
    if (Exhausted)
      break;
    Individual &Parent = Population[Rng.below(Population.size())];
    std::vector<Breeder::Gene> Genes = Breeding.genesOf(Parent.G, Size);
    Breeder::Gene Where = Genes[Rng.below(Genes.size())];
    Individual Child{Breeding.mutate(Parent.G, Where, Size, Rng)};
    for (Setting &S : Child.G.Settings)
      S = S.simplified();
    if (any_of(Population,
               [&](const Individual &I) { return I.G == Child.G; })) {
      World.noteMutation(Where.name(), Standing::Same);
      continue;
    }
    Expected<Standing> Outcome = compare(Child, Parent);
    if (!Outcome)
      return Outcome.takeError();
    World.noteMutation(Where.name(), *Outcome);
    if (*Outcome == Standing::Better)
      Population.push_back(std::move(Child));
  }
  return Error::success();
}

/// By insertion, which needs no consistent order.
Error Increa::sortByFitness(std::vector<Individual> &Ranked) {
  for (size_t Next = 1; Next < Ranked.size(); ++Next)
    for (size_t I = Next; I; --I) {
      Expected<Standing> Outcome = compare(Ranked[I], Ranked[I - 1]);
      if (!Outcome)
        return Outcome.takeError();
      if (*Outcome != Standing::Better)
        break;
      std::swap(Ranked[I], Ranked[I - 1]);
    }
  return Error::success();
}

Error Increa::rankThenPrune() {
  std::multimap<double, Individual> ByMean;
  for (Individual &I : std::exchange(Population, {}))
    ByMean.emplace(I.meanCost(), std::move(I));
  std::vector<Individual> Discarded;
  for (Individual &I : make_second_range(ByMean))
    (Population.size() < Options.PopulationLow ? Population : Discarded)
        .push_back(std::move(I));
  if (Error E = sortByFitness(Population))
    return E;
  size_t Kept = Population.size();
  for (Individual &I : Discarded) {
    Expected<Standing> Outcome = compare(I, Population[Kept - 1]);
    if (!Outcome)
      return Outcome.takeError();
    if (*Outcome == Standing::Better)
      Population.push_back(std::move(I));
  }
  if (Error E = sortByFitness(Population))
    return E;
  Population.resize(Kept);
  return Error::success();
}

Error Increa::runGeneration(double Until) {
  if (Error E = measureParents(); E || World.isOver())
    return E;
  if (Error E = explore(Until))
    return E;
  size_t Grown = Population.size();
  if (Error E = rankThenPrune())
    return E;
  World.noteLeader(Population.front().G, Size,
                   std::exp(Population.front().meanCost()));
  World.noteGeneration(Size, Grown);
  return Error::success();
}

Expected<std::vector<Genome>> Increa::run() {
  // A small budget must still reach the target. Larger sizes get larger shares.
  size_t Count = Problem.Sizes.size();
  for (size_t I = 0; !World.isOver(); ++I) {
    if (I >= Count &&
        (Options.StopAtTarget || Exhausted || World.progress() >= 1))
      break;
    size_t Rung = std::min(I, Count - 1);
    Size = Problem.Sizes[Rung];
    double Share =
        2.0 * double(Rung + 1) / double((Count - Rung) * (Count + Rung + 1));
    if (Error E =
            runGeneration(World.progress() + Share * (1 - World.progress())))
      return E;
  }
  std::vector<Genome> Best;
  Best.reserve(Population.size());
  for (Individual &I : Population)
    Best.push_back(std::move(I.G));
  return Best;
}

Expected<std::vector<Genome>> poset::runIncrea(const EvolutionProblem &Problem,
                                               const EvolutionOptions &Options,
                                               Habitat &World, Random &Rng) {
  return Increa(Problem, Options, World, Rng).run();
}
