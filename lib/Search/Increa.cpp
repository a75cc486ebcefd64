//===- Increa.cpp - Evolve bottom-up over input sizes ---------------------===//

#include "Breeder.h"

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
         FitnessFunction &Fitness, Random &Rng)
      : Problem(Problem), Options(Options), Fitness(Fitness), Rng(Rng),
        Breeding(Problem), Population{{Problem.Start}} {}

  std::vector<Genome> run();

private:
  struct Offspring {
    Individual &Parent;
    Breeder::Gene Where;
    Individual Child;
  };
  Offspring breed(Random &Source);
  std::vector<Genome> genomes() const;
  void runGeneration(double Until);
  void measureParents();
  /// Breeds until progress reaches \p Until, at most.
  void explore(double Until);
  void rankThenPrune();
  void sortByFitness(std::vector<Individual> &Ranked);
  Standing compare(Individual &A, Individual &B);

  const EvolutionProblem &Problem;
  const EvolutionOptions &Options;
  FitnessFunction &Fitness;
  Random &Rng;
  Breeder Breeding;
  std::vector<Individual> Population;
  uint64_t Size = 0;
  bool Exhausted = false;
};
} // namespace

Standing Increa::compare(Individual &A, Individual &B) {
  Individual OldA = A, OldB = B;
  Standing Result = compareFitness(
      A.Runs, B.Runs,
      [&](const LogCosts &Whose) {
        return Fitness.run((&Whose == &A.Runs ? A : B).G, Size);
      },
      Options.Rules);
  if (!Fitness.isOver())
    return Result;
  A = std::move(OldA);
  B = std::move(OldB);
  return Standing::Undecided;
}

/// What was fit at one size may fail at the next. The start never does.
void Increa::measureParents() {
  Fitness.expect(genomes());
  for (Individual &Parent : Population) {
    double Cost = Fitness.run(Parent.G, Size);
    if (Fitness.isOver())
      return;
    Parent.Runs = {std::log(Cost)};
  }
  erase_if(Population,
           [](const Individual &I) { return std::isinf(I.meanCost()); });
  if (Population.empty())
    Population.push_back({Problem.Start});
}

Increa::Offspring Increa::breed(Random &Source) {
  Individual &Parent = Population[Source.below(Population.size())];
  std::vector<Breeder::Gene> Genes = Breeding.genesOf(Parent.G, Size);
  Breeder::Gene Where = Genes[Source.below(Genes.size())];
  Individual Child{Breeding.mutate(Parent.G, Where, Size, Source)};
  for (Setting &S : Child.G.Settings)
    S = S.simplified();
  return {Parent, Where, std::move(Child)};
}

std::vector<Genome> Increa::genomes() const {
  std::vector<Genome> Genomes;
  append_range(Genomes, map_range(Population, std::mem_fn(&Individual::G)));
  return Genomes;
}

void Increa::explore(double Until) {
  size_t Attempts = Options.MutationAttempts *
                    Breeding.genesOf(Population.front().G, Size).size();
  Exhausted = !Attempts;
  for (; Attempts && Population.size() < Options.PopulationHigh &&
         Fitness.progress() < Until && !Fitness.isOver();
       --Attempts) {
    Exhausted = !Fitness.admit();
    if (Exhausted)
      break;
    auto [Parent, Where, Child] = breed(Rng);
    // Most children lose, and the next ones are then these.
    Random Ahead = Rng;
    std::vector<Genome> Next;
    while (Next.size() < std::min<size_t>(Fitness.lookahead(), Attempts - 1))
      Next.push_back(breed(Ahead).Child.G);
    Fitness.expect(Next);

    if (any_of(Population,
               [&G = Child.G](const Individual &I) { return I.G == G; })) {
      Fitness.noteMutation(Where.name(), Standing::Same);
      continue;
    }
    Standing Outcome = compare(Child, Parent);
    Fitness.noteMutation(Where.name(), Outcome);
    if (Outcome == Standing::Better)
      Population.push_back(std::move(Child));
  }
}

/// By insertion, which needs no consistent order.
void Increa::sortByFitness(std::vector<Individual> &Ranked) {
  for (size_t Next = 1; Next < Ranked.size(); ++Next)
    for (size_t I = Next; I; --I) {
      Standing Outcome = compare(Ranked[I], Ranked[I - 1]);
      if (Outcome != Standing::Better)
        break;
      std::swap(Ranked[I], Ranked[I - 1]);
    }
}

void Increa::rankThenPrune() {
  std::multimap<double, Individual> ByMean;
  for (Individual &I : std::exchange(Population, {}))
    ByMean.emplace(I.meanCost(), std::move(I));
  std::vector<Individual> Discarded;
  for (Individual &I : make_second_range(ByMean))
    (Population.size() < Options.PopulationLow ? Population : Discarded)
        .push_back(std::move(I));
  sortByFitness(Population);
  size_t Kept = Population.size();
  for (Individual &I : Discarded) {
    Standing Outcome = compare(I, Population[Kept - 1]);
    if (Outcome == Standing::Better)
      Population.push_back(std::move(I));
  }
  sortByFitness(Population);
  Population.resize(Kept);
}

void Increa::runGeneration(double Until) {
  measureParents();
  if (Fitness.isOver())
    return;
  explore(Until);
  size_t Grown = Population.size();
  rankThenPrune();
  Fitness.noteLeader(Population.front().G, Size,
                     std::exp(Population.front().meanCost()));
  Fitness.noteGeneration(Size, Grown);
}

std::vector<Genome> Increa::run() {
  // A small budget must still reach the target. Larger sizes get larger shares.
  size_t Count = Problem.Sizes.size();
  for (size_t I = 0; !Fitness.isOver(); ++I) {
    if (I >= Count &&
        (Options.StopAtTarget || Exhausted || Fitness.progress() >= 1))
      break;
    size_t SizeIndex = std::min(I, Count - 1);
    Size = Problem.Sizes[SizeIndex];
    double Share = 2.0 * double(SizeIndex + 1) /
                   double((Count - SizeIndex) * (Count + SizeIndex + 1));
    runGeneration(Fitness.progress() + Share * (1 - Fitness.progress()));
  }
  return genomes();
}

std::vector<Genome> poset::runIncrea(const EvolutionProblem &Problem,
                                     const EvolutionOptions &Options,
                                     FitnessFunction &Fitness, Random &Rng) {
  return Increa(Problem, Options, Fitness, Rng).run();
}
