//===- Effects.h - What terms do to unseen code -----------------*- C++ -*-===//

#ifndef POSET_SPECTRUM_EFFECTS_H
#define POSET_SPECTRUM_EFFECTS_H

#include "Poset/Spectrum/Rules.h"

namespace poset {

/// A change in cost, one way or the other.
struct Change {
  /// Its odds against no change, at a typical site.
  double Odds = 0;
  /// Its mean size, as a share of that site's cost.
  double Size = 0;
};

/// A term of a spectrum whose weight differs from site to site. Most often the
/// weight is zero.
struct Effect {
  std::vector<Atom> Atoms;
  Change Gain, Loss;
  /// The sites that it speaks of. Of several effects with the same atoms, the
  /// first that suits a site counts.
  Condition When = {};
};

/// The model that is learnt from a corpus, for each kind of site.
struct Effects {
  /// Of edits to a whole file, to one function, and to the inlining of one
  /// function or call.
  std::vector<Effect> Module, Function, Inlining;

  size_t size() const {
    return Module.size() + Function.size() + Inlining.size();
  }
  bool empty() const { return !size(); }
};

} // namespace poset

#endif // POSET_SPECTRUM_EFFECTS_H
