//===- Estimate.h - Estimates from noisy samples ----------------*- C++ -*-===//

#ifndef POSET_STATISTICS_ESTIMATE_H
#define POSET_STATISTICS_ESTIMATE_H

#include "llvm/ADT/ArrayRef.h"

namespace poset {

struct Estimate {
  double Value, Low, High;

  Estimate inverse() const { return {1 / Value, 1 / High, 1 / Low}; }
};

/// The mean of the middle three fifths of \p Samples, which a few disturbed
/// runs do not move, with its two-sided Tukey-McLaughlin interval. A single
/// sample gives an infinite interval.
Estimate trimmedMean(llvm::ArrayRef<double> Samples, double Confidence);

/// The variance of \p Samples, as if there were one more pair of them that
/// showed \p PriorDeviation. So even a single sample has one.
double varianceWithPrior(llvm::ArrayRef<double> Samples, double PriorDeviation);

double mean(llvm::ArrayRef<double> Samples);

/// The mean of \p A less that of \p B, with its two-sided interval by Welch's
/// test on such variances.
Estimate differenceOfMeans(llvm::ArrayRef<double> A, llvm::ArrayRef<double> B,
                           double PriorDeviation, double Confidence);

/// The t for which Student's distribution has \p Confidence within [-t, t].
double studentQuantile(double Confidence, double DegreesOfFreedom);

double median(std::vector<double> Samples);

} // namespace poset

#endif // POSET_STATISTICS_ESTIMATE_H
