//===- Assess.h - How far to trust a spectrum -------------------*- C++ -*-===//

#ifndef POSET_LEARN_ASSESS_H
#define POSET_LEARN_ASSESS_H

#include "Poset/Learn/Fit.h"
#include "Poset/Order/Sampler.h"

namespace poset {

/// Where a term's weight fell in nine of ten fits to resampled data.
struct TermRange {
  double Low = 0, High = 0;
  /// The number of samples that the term holds of.
  unsigned Support = 0;

  template <typename IO> void mapFields(IO &Map) {
    Map("low", Low)("high", High)("trials", Support);
  }
};

/// A range for each term of \p F, which was fitted to \p Data. A refit that
/// lacks a term counts as a weight of zero, so the ranges also show doubt about
/// which edit was to blame.
std::vector<TermRange> bootstrapTerms(const Spectrum &F, const Dataset &Data,
                                      Random &Rng);

struct Prediction {
  double Predicted = 0, Measured = 0;

  template <typename IO> void mapFields(IO &Map) {
    Map("predicted", Predicted)("measured", Measured);
  }
};

/// Predicts each sample from a fit to the four fifths of \p Data that it is not
/// in. The result is empty if there are too few samples for that.
std::vector<Prediction> crossValidate(const Dataset &Data, Random &Rng);

/// The share of the variance that \p Points explain; negative if their mean
/// would do better. There is none if the measurements are all equal.
std::optional<double> rSquared(llvm::ArrayRef<Prediction> Points);

} // namespace poset

#endif // POSET_LEARN_ASSESS_H
