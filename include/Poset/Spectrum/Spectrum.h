//===- Spectrum.h - A Fourier-sparse function -------------------*- C++ -*-===//

#ifndef POSET_SPECTRUM_SPECTRUM_H
#define POSET_SPECTRUM_SPECTRUM_H

#include "Poset/Order/Point.h"

namespace poset {

/// Adds Weight at the points of which all its atoms hold.
struct Term {
  std::vector<Atom> Atoms;
  double Weight = 0;
};

/// The most that a model file holds.
constexpr size_t MaxTerms = 4096, MaxAtomsPerTerm = 64;

/// A function on points with few terms.
struct Spectrum {
  double Intercept = 0;
  std::vector<Term> Terms;

  double operator()(const Point &X) const;
};

/// Puts the terms of largest absolute weight first.
void sortByStrength(std::vector<Term> &Terms);

struct Minimum {
  Point Where;
  /// False if the work ran out first. Where is then no worse than the anchor.
  bool Exact;
};

/// About a second's work.
constexpr uint64_t DefaultWorkLimit = 5'000'000;

/// Finds a point at which \p F is least. Whatever \p F does not care about
/// stays as in \p Anchor. The limit counts terms visited, not time, so the
/// answer is the same on every machine.
Minimum minimize(const Spectrum &F, const Point &Anchor,
                 uint64_t WorkLimit = DefaultWorkLimit);

} // namespace poset

#endif // POSET_SPECTRUM_SPECTRUM_H
