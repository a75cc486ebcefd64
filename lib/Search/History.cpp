//===- History.cpp - Recent samples of one cost ---------------------------===//

#include "History.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace poset;

void History::add(Point X, double Y) {
  if (Samples.size() == Capacity)
    Samples.erase(Samples.begin());
  Samples.push_back({std::move(X), Y});
}

std::optional<double> History::lookup(const Point &X) const {
  for (const Sample &S : reverse(Samples))
    if (S.X == X)
      return S.Y;
  return std::nullopt;
}

const Point *History::findWithCost(double Y) const {
  for (const Sample &S : reverse(Samples))
    if (S.Y == Y && std::isfinite(Y))
      return &S.X;
  return nullptr;
}

Dataset History::dataset(const EditSpace &Edits, unsigned MaxConjunctions,
                         Random *Rng) const {
  std::vector<Sample> Chosen;
  std::vector<double> Costs;
  for (const Sample &S : Samples) {
    if (Rng && Rng->chance(0.25))
      continue;
    Chosen.push_back({Edits.freePart(S.X), S.Y});
    if (std::isfinite(S.Y))
      Costs.push_back(S.Y);
  }
  if (Costs.empty())
    return {};

  // How bad the worst are does not matter, and would drown what does.
  sort(Costs);
  double Ceiling = Costs[Costs.size() * 9 / 10];
  for (Sample &S : Chosen)
    S.Y = std::min(S.Y, Ceiling);

  FitOptions Options;
  Options.Alpha = 0.06 / std::sqrt(Chosen.size());
  Options.MaxConjunctions = MaxConjunctions;
  Options.MinSupport = 4;
  Options.MaxVisits = 20'000;
  return {std::move(Chosen), Edits.freePart(Edits.reference()).Slots, Options};
}
