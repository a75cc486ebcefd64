//===- Mutator.h - Random edits, with nothing learnt ------------*- C++ -*-===//

#ifndef POSET_SEARCH_MUTATOR_H
#define POSET_SEARCH_MUTATOR_H

#include "Poset/Order/Sampler.h"
#include "Poset/Search/Problem.h"

namespace poset {

/// Makes the edits of the evolutions and of the random strategy. A stored
/// evolution resumes by making the same draws again, so they must not change.
class Mutator {
public:
  /// With \p ForOverride, it makes only the edits that an override can have.
  explicit Mutator(const SearchProblem &Problem, bool ForOverride = false);

  /// Makes \p Count random edits to \p X.
  Point mutate(Point X, unsigned Count, Random &Rng) const;

private:
  struct Edit {
    enum Kind : uint8_t {
      Toggle,  ///< Adds or drops slot Index.
      Set,     ///< Sets parameter Index to Value, or unsets it.
      Move,    ///< Moves one slot of stage Index.
      Shuffle, ///< Gives stage Index a random partial permutation.
    };
    Kind Does;
    uint16_t Index, Value;
    double Odds;
  };

  void apply(const Edit &E, Point &X, Random &Rng) const;
  void reorder(const Edit &E, Ordering &Slots, Random &Rng) const;
  bool undoes(const Edit &E, const Point &X, const Positions &Where) const;

  const SearchProblem &Problem;
  std::vector<uint16_t> Stages;
  std::vector<Edit> Edits;
};

} // namespace poset

#endif // POSET_SEARCH_MUTATOR_H
