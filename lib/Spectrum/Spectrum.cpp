//===- Spectrum.cpp - A Fourier-sparse function ---------------------------===//

#include "Poset/Spectrum/Spectrum.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

using namespace llvm;
using namespace poset;

double Spectrum::operator()(const Point &X) const {
  Positions Where(X.Slots);
  double Sum = Intercept;
  for (const Term &T : Terms)
    if (all_of(T.Atoms, [&](const Atom &A) { return holds(A, X, Where); }))
      Sum += T.Weight;
  return Sum;
}

void poset::sortByStrength(std::vector<Term> &Terms) {
  sort(Terms, [](const Term &A, const Term &B) {
    double Lead = std::abs(A.Weight) - std::abs(B.Weight);
    return Lead != 0 ? Lead > 0 : A.Atoms < B.Atoms;
  });
}
