//===- Compare.cpp - The order of partial permutations --------------------===//

#include "Poset/Order/Compare.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace poset;

/// With a Fenwick tree of the values seen so far.
static unsigned countInversions(ArrayRef<SlotIndex> X) {
  SmallVector<unsigned, 128> Seen(X.empty() ? 0 : *max_element(X) + 1);
  unsigned Count = 0;
  for (SlotIndex Value : reverse(X)) {
    for (size_t I = Value; I != 0; I &= I - 1)
      Count += Seen[I - 1];
    for (size_t I = Value; I < Seen.size(); I |= I + 1)
      ++Seen[I];
  }
  return Count;
}

KendallTest::KendallTest(ArrayRef<SlotIndex> G)
    : G(G), Inversions(countInversions(G)) {}

bool KendallTest::isBelow(const Positions &X) const {
  if (!all_of(G, [&](SlotIndex Slot) { return X.has(Slot); }))
    return false;
  if (!Inversions)
    return true;
  SmallVector<SlotIndex, 128> Places, Restricted(G.begin(), G.end());
  for (SlotIndex Slot : G)
    Places.push_back(X[Slot]);
  sort(Restricted, [&](SlotIndex A, SlotIndex B) { return X[A] < X[B]; });
  return Inversions + countInversions(Places) == countInversions(Restricted);
}

std::vector<Atom> poset::atomsAbove(ArrayRef<SlotIndex> G) {
  std::vector<Atom> Atoms;
  std::vector<bool> IsInverted(G.size());
  for (size_t I = 0; I != G.size(); ++I) {
    // An inversion follows from two others if a slot between them lies between.
    int LargestPassed = -1;
    for (size_t J = I + 1; J != G.size(); ++J)
      if (G[J] < G[I] && G[J] > LargestPassed) {
        Atoms.push_back({Atom::Inverted, G[I], G[J]});
        IsInverted[I] = IsInverted[J] = true;
        LargestPassed = G[J];
      }
    if (!IsInverted[I])
      Atoms.push_back({Atom::Present, G[I]});
  }
  sort(Atoms);
  return Atoms;
}
