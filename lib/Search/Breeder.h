//===- Breeder.h - Mutation and crossover -----------------------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_BREEDER_H
#define POSET_LIB_SEARCH_BREEDER_H

#include "Mutator.h"
#include "Poset/Search/Evolution.h"

namespace poset {

class Breeder {
public:
  explicit Breeder(const EvolutionProblem &Problem)
      : Problem(Problem), Edits(Problem.Passes) {}

  /// One way to change a genome.
  struct Gene {
    enum Kind : uint8_t { Activate, Algorithm, Cutoff, Tunable, Passes };
    Kind Is;
    size_t Choice = 0, Interval = 0;

    llvm::StringRef name() const;
  };

  /// Those that can change what \p G does at \p Size.
  std::vector<Gene> genesOf(const Genome &G, uint64_t Size) const;
  Genome mutate(Genome G, const Gene &Where, uint64_t Size, Random &Rng) const;

  /// With every interval of every selector active.
  Genome random(Random &Rng) const;
  /// Of two such genomes.
  Genome cross(Genome A, const Genome &B, Random &Rng) const;

private:
  const EvolutionProblem &Problem;
  Mutator Edits;
};

} // namespace poset

#endif // POSET_LIB_SEARCH_BREEDER_H
