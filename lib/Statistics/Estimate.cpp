//===- Estimate.cpp - Estimates from noisy samples ------------------------===//

#include "Poset/Statistics/Estimate.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>
#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>

using namespace llvm;
using namespace poset;

double poset::studentQuantile(double Confidence, double DegreesOfFreedom) {
  // The two tails hold I_x(n/2, 1/2), where x = n / (n + t^2). Bisect on x.
  double Low = 0, High = 1;
  for (unsigned Step = 0; Step != 50; ++Step) {
    double X = (Low + High) / 2;
    double Tails = Eigen::numext::betainc(DegreesOfFreedom / 2, 0.5, X);
    (Tails < 1 - Confidence ? Low : High) = X;
  }
  return std::sqrt(DegreesOfFreedom * (1 - High) / High);
}

Estimate poset::trimmedMean(ArrayRef<double> Samples, double Confidence) {
  auto Count = static_cast<Eigen::Index>(Samples.size());
  Eigen::ArrayXd Sorted = Eigen::ArrayXd::Map(Samples.data(), Count);
  std::sort(Sorted.begin(), Sorted.end());
  Eigen::Index Cut = Count / 5, Kept = Count - 2 * Cut;
  double Mean = Sorted.segment(Cut, Kept).mean();
  if (Kept < 2)
    return {Mean, -HUGE_VAL, HUGE_VAL};

  Eigen::ArrayXd Winsorized =
      Sorted.max(Sorted[Cut]).min(Sorted[Count - 1 - Cut]);
  double Squares = (Winsorized - Winsorized.mean()).square().sum();
  double Error = std::sqrt(Squares / static_cast<double>(Kept * (Kept - 1)));
  double Margin =
      Error * studentQuantile(Confidence, static_cast<double>(Kept - 1));
  return {Mean, Mean - Margin, Mean + Margin};
}

double poset::median(std::vector<double> Samples) {
  sort(Samples);
  return (Samples[(Samples.size() - 1) / 2] + Samples[Samples.size() / 2]) / 2;
}

double poset::mean(ArrayRef<double> Samples) {
  return std::accumulate(Samples.begin(), Samples.end(), 0.0) /
         static_cast<double>(Samples.size());
}

double poset::varianceWithPrior(ArrayRef<double> Samples,
                                double PriorDeviation) {
  double Mean = mean(Samples), Squares = PriorDeviation * PriorDeviation;
  for (double Sample : Samples)
    Squares += (Sample - Mean) * (Sample - Mean);
  return Squares / static_cast<double>(Samples.size());
}

Estimate poset::differenceOfMeans(ArrayRef<double> A, ArrayRef<double> B,
                                  double PriorDeviation, double Confidence) {
  double Variance = 0, Spread = 0, Difference = mean(A) - mean(B);
  for (ArrayRef<double> Samples : {A, B}) {
    auto Count = static_cast<double>(Samples.size());
    double Own = varianceWithPrior(Samples, PriorDeviation) / Count;
    Variance += Own;
    Spread += Own * Own / Count;
  }
  double Margin =
      Variance > 0
          ? std::sqrt(Variance) *
                studentQuantile(Confidence, Variance * Variance / Spread)
          : 0;
  return {Difference, Difference - Margin, Difference + Margin};
}
