//===- Trial.cpp - A candidate and how it did -----------------------------===//

#include "Poset/Trial/Trial.h"

using namespace llvm;
using namespace poset;

std::vector<double> poset::penalizedRatios(ArrayRef<Trial> Trials) {
  double Worst = 1;
  for (const Trial &T : Trials)
    if (T.Result.succeeded())
      Worst = std::max(Worst, T.Result.Ratio);
  std::vector<double> Ratios;
  for (const Trial &T : Trials)
    Ratios.push_back(T.Result.succeeded() ? T.Result.Ratio : 2 * Worst);
  return Ratios;
}
