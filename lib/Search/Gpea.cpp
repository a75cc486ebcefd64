//===- Gpea.cpp - INCREA's general-purpose rival --------------------------===//

#include "Breeder.h"

using namespace llvm;
using namespace poset;

namespace {
class Gpea {
public:
  Gpea(const EvolutionProblem &Problem, const EvolutionOptions &Options,
       FitnessFunction &Fitness, Random &Rng)
      : Options(Options), Fitness(Fitness), Rng(Rng), Breeding(Problem),
        Size(Problem.Sizes.back()) {}

  std::vector<Genome> run();

private:
  Genome breed();
  const Genome &holdTournament();
  /// Makes the population of as many of \p Children as the budget allows.
  void measure(ArrayRef<Genome> Children);

  const EvolutionOptions &Options;
  FitnessFunction &Fitness;
  Random &Rng;
  Breeder Breeding;
  uint64_t Size;
  std::vector<std::pair<double, Genome>> Population;
  /// The best of all generations, by cost.
  std::multimap<double, Genome> Best;
};
} // namespace

const Genome &Gpea::holdTournament() {
  const auto *Winner = &Population[Rng.below(Population.size())];
  for (unsigned I = 1; I < Options.TournamentSize; ++I)
    if (const auto &Rival = Population[Rng.below(Population.size())];
        Rival.first < Winner->first)
      Winner = &Rival;
  return Winner->second;
}

Genome Gpea::breed() {
  if (Population.empty())
    return Breeding.random(Rng);
  Genome Child = holdTournament();
  if (Rng.chance(Options.CrossoverRate))
    Child = Breeding.cross(std::move(Child), holdTournament(), Rng);
  std::vector<Breeder::Gene> Genes = Breeding.genesOf(Child, Size);
  if (Genes.empty() || !Rng.chance(Options.MutationRate))
    return Child;
  Breeder::Gene Where = Genes[Rng.below(Genes.size())];
  return Breeding.mutate(std::move(Child), Where, Size, Rng);
}

void Gpea::measure(ArrayRef<Genome> Children) {
  constexpr size_t NumBest = 4;
  Population.clear();
  Fitness.expect(Children);
  for (const Genome &G : Children) {
    if (!Fitness.admit())
      break;
    double Cost = Fitness.run(G, Size);
    if (Fitness.isOver())
      return;
    Population.emplace_back(Cost, G);
    if (std::isinf(Cost) || is_contained(make_second_range(Best), G))
      continue;
    if (auto It = Best.emplace(Cost, G); It == Best.begin())
      Fitness.noteLeader(G, Size, Cost);
    if (Best.size() > NumBest)
      Best.erase(std::prev(Best.end()));
  }
}

std::vector<Genome> Gpea::run() {
  for (unsigned Generation = 0; Generation != Options.Generations;
       ++Generation) {
    std::vector<Genome> Children;
    while (Children.size() != Options.Population)
      Children.push_back(breed());
    measure(Children);
    Fitness.noteGeneration(Size, Population.size());
    if (Population.size() != Children.size())
      break;
  }
  std::vector<Genome> Ranked;
  append_range(Ranked, make_second_range(Best));
  return Ranked;
}

std::vector<Genome> poset::runGpea(const EvolutionProblem &Problem,
                                   const EvolutionOptions &Options,
                                   FitnessFunction &Fitness, Random &Rng) {
  return Gpea(Problem, Options, Fitness, Rng).run();
}
