//===- Sampler.h - Seeded random choices ------------------------*- C++ -*-===//

#ifndef POSET_ORDER_SAMPLER_H
#define POSET_ORDER_SAMPLER_H

#include "Poset/Order/Point.h"
#include <random>

namespace poset {

/// A seeded generator. The standard distributions differ between libraries, so
/// none is used: a seed means the same everywhere.
class Random {
public:
  /// Different values of \p Stream give unrelated sequences.
  explicit Random(uint64_t Seed, uint32_t Stream = 0);

  /// Uniform in [0, Bound).
  size_t below(size_t Bound) { return Engine() % Bound; }
  /// Uniform in [0, 1).
  double fraction() { return static_cast<double>(Engine() >> 11) * 0x1p-53; }
  bool chance(double Probability) { return fraction() < Probability; }
  /// With mean 0 and deviation 1.
  double normal();
  /// An index drawn in proportion to \p Weights, whose sum must be positive.
  size_t weighted(llvm::ArrayRef<double> Weights);

  template <typename Range> void shuffle(Range &&Items) {
    for (size_t I = Items.size(); I > 1; --I)
      std::swap(Items[I - 1], Items[below(I)]);
  }

private:
  std::mt19937_64 Engine;
};

/// A partial permutation of \p Slots. Its length is uniform from \p MinLength
/// up, since a uniform draw from the poset leaves out too few slots to learn
/// what each is worth.
Ordering samplePartialPermutation(llvm::ArrayRef<SlotIndex> Slots,
                                  size_t MinLength, Random &Rng);

} // namespace poset

#endif // POSET_ORDER_SAMPLER_H
