//===- Sampler.cpp - Seeded random choices --------------------------------===//

#include "Poset/Order/Sampler.h"
#include "llvm/Support/MathExtras.h"
#include <cmath>
#include <numeric>

using namespace llvm;
using namespace poset;

Random::Random(uint64_t Seed, uint32_t Stream) {
  std::seed_seq Sequence{static_cast<uint32_t>(Seed),
                         static_cast<uint32_t>(Seed >> 32), Stream};
  Engine.seed(Sequence);
}

size_t Random::weighted(ArrayRef<double> Weights) {
  double Left =
      fraction() * std::accumulate(Weights.begin(), Weights.end(), 0.0);
  size_t Chosen = 0;
  for (size_t I = 0; I != Weights.size() && Left >= 0; ++I) {
    if (Weights[I] > 0)
      Chosen = I;
    Left -= Weights[I];
  }
  return Chosen;
}

Ordering poset::samplePartialPermutation(ArrayRef<SlotIndex> Slots,
                                         size_t MinLength, Random &Rng) {
  Ordering Sample = Slots.vec();
  Rng.shuffle(Sample);
  Sample.resize(MinLength + Rng.below(Slots.size() - MinLength + 1));
  return Sample;
}

double Random::normal() {
  double Radius = std::sqrt(-2 * std::log(1 - fraction()));
  return Radius * std::cos(2 * numbers::pi * fraction());
}
