//===- EditRates.h - What each edit does, across all functions --*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_EDITRATES_H
#define POSET_LIB_SEARCH_EDITRATES_H

#include "EditSpace.h"
#include <deque>

namespace poset {

/// Learns how often each edit makes a function smaller or larger, from
/// experiments that make several edits at once.
class EditRates {
public:
  explicit EditRates(const EditSpace &Edits);

  /// Making \p Made to a function of \p Size made it grow by \p Growth.
  void observe(std::vector<unsigned> Made, unsigned Size, double Growth);
  /// Takes account of all that has been observed.
  void refit();

  /// Edits to try together on a function of \p Size: the most promising, for as
  /// long as the others are unlikely to spoil them. \p Weights has a factor for
  /// the odds of each.
  std::vector<unsigned> draw(unsigned Size, std::vector<double> Weights,
                             Random &Rng) const;

  std::optional<unsigned> likeliestToHarm(llvm::ArrayRef<unsigned> Made) const;

  /// Some of \p Made, which together made a function smaller, that are unlikely
  /// to have been the cause. \p Weights has the chance of each.
  std::vector<unsigned> drawIdle(std::vector<unsigned> Made,
                                 llvm::ArrayRef<double> Weights,
                                 Random &Rng) const;

private:
  struct Experiment {
    std::vector<unsigned> Made;
    double Exposure, Growth;
  };
  /// For each unit of exposure.
  struct Rate {
    double Better, Worse, Gain;
  };

  const EditSpace &Edits;
  /// The latest, so that memory and fitting time stay flat.
  std::deque<Experiment> Experiments;
  std::vector<Rate> Rates;
  std::vector<double> Odds;
};

} // namespace poset

#endif // POSET_LIB_SEARCH_EDITRATES_H
