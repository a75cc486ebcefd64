//===- Fit.h - Learn a sparse spectrum from samples -------------*- C++ -*-===//

#ifndef POSET_LEARN_FIT_H
#define POSET_LEARN_FIT_H

#include "Poset/Spectrum/Spectrum.h"

namespace poset {

struct Sample {
  Point X;
  double Y;
};

struct FitOptions {
  /// The Lasso's penalty, for targets scaled to unit variance.
  double Alpha = 0.01;
  /// How many conjunctions the pursuit may add to the single atoms.
  unsigned MaxConjunctions = 20;
  unsigned MaxAtomsPerTerm = 3;
  /// A conjunction or an inversion must hold of this many samples.
  unsigned MinSupport = 3;
  /// A limit on the search for each conjunction.
  uint64_t MaxVisits = 100'000;
};

/// Fits a spectrum whose atoms are the ways in which the samples differ from
/// \p Reference, an increasing ordering. The intercept is the value there.
Spectrum fitSpectrum(llvm::ArrayRef<Sample> Samples,
                     llvm::ArrayRef<SlotIndex> Reference,
                     const FitOptions &Options = {});

/// Samples, and how to fit them.
struct Dataset {
  std::vector<Sample> Samples;
  Ordering Reference;
  FitOptions Options;

  Spectrum fit() const { return fitSpectrum(Samples, Reference, Options); }
};

} // namespace poset

#endif // POSET_LEARN_FIT_H
