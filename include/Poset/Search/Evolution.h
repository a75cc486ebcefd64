//===- Evolution.h - Evolve orderings and choices ---------------*- C++ -*-===//
//
// INCREA and GPEA, from Ansel, Pacula, Amarasinghe and O'Reilly, "An Efficient
// Evolutionary Algorithm for Solving Incrementally Structured Problems". Unlike
// a Strategy, they decide run by run what to measure next.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_SEARCH_EVOLUTION_H
#define POSET_SEARCH_EVOLUTION_H

#include "Poset/Model/Choices.h"
#include "Poset/Search/Strategy.h"
#include "Poset/Statistics/SequentialTest.h"

namespace poset {

struct Genome {
  Point X;
  /// One for each of the program's choices.
  std::vector<Setting> Settings;

  bool operator==(const Genome &Other) const {
    return X == Other.X && Settings == Other.Settings;
  }
};

struct EvolutionProblem {
  const SearchProblem &Passes;
  bool OrderingIsFrozen;
  std::vector<Choice> Choices;
  /// Increasing, and ending at the target.
  std::vector<uint64_t> Sizes;
  Genome Start;
};

struct EvolutionOptions {
  SequentialTestRules Rules;
  unsigned PopulationLow = 2, PopulationHigh = 10;
  /// In each generation, for each gene.
  unsigned MutationAttempts = 6;
  /// Otherwise INCREA goes on at the target for as long as it may.
  bool StopAtTarget = false;

  unsigned Population = 100, TournamentSize = 10, Generations = 100;
  double MutationRate = 0.5, CrossoverRate = 1;
};

/// Where genomes are run, and who hears how evolution goes.
class FitnessFunction {
public:
  virtual ~FitnessFunction() = default;

  /// Counts a new candidate. Returns false if there may be no more.
  virtual bool admit() = 0;
  /// The share of the budget that is spent.
  virtual double progress() const = 0;
  /// Once this holds, what run() returns means nothing.
  virtual bool isOver() const = 0;

  /// Says which genomes are likely to be run next, so that several can be built
  /// and run at once.
  virtual void expect(llvm::ArrayRef<Genome> /*Genomes*/) {}
  /// How many of those it is worth guessing.
  virtual unsigned lookahead() const { return 0; }
  /// The cost of one run, which is infinite if it fails or takes too long.
  virtual double run(const Genome &G, uint64_t Size) = 0;

  virtual void noteMutation(llvm::StringRef /*Kind*/, Standing /*OfChild*/) {}
  virtual void noteLeader(const Genome & /*Best*/, uint64_t /*Size*/,
                          double /*Cost*/) {}
  /// \p Population is what it grew to.
  virtual void noteGeneration(uint64_t /*Size*/, size_t /*Population*/) {}
};

/// Each returns a few genomes, best first.
std::vector<Genome> runIncrea(const EvolutionProblem &Problem,
                              const EvolutionOptions &Options,
                              FitnessFunction &Fitness, Random &Rng);
std::vector<Genome> runGpea(const EvolutionProblem &Problem,
                            const EvolutionOptions &Options,
                            FitnessFunction &Fitness, Random &Rng);

/// The slots of \p A below \p Cut and then those of \p B from there on, each in
/// its parent's order.
Ordering crossOver(llvm::ArrayRef<SlotIndex> A, llvm::ArrayRef<SlotIndex> B,
                   SlotIndex Cut);

} // namespace poset

#endif // POSET_SEARCH_EVOLUTION_H
