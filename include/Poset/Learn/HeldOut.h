//===- HeldOut.h - Keep what holds on other files ---------------*- C++ -*-===//

#ifndef POSET_LEARN_HELDOUT_H
#define POSET_LEARN_HELDOUT_H

#include "Poset/Learn/Belief.h"
#include <array>

namespace poset {

/// The sites of a corpus, in two halves that share no file.
using Halves = std::array<std::vector<const Site *>, 2>;

/// For each term of \p Model, the fewer of the gains that it has had in the two
/// halves.
std::vector<double> countGainsInBoth(const Belief &Model, const Halves &Sites);

/// The effects of \p Model, each split into cases by up to \p MaxFacts facts. A
/// fact is chosen on the first half, and used only if it also predicts the
/// second.
std::vector<Effect> splitByFacts(const Belief &Model, const Halves &Sites,
                                 unsigned MaxFacts);

} // namespace poset

#endif // POSET_LEARN_HELDOUT_H
