//===- Point.cpp - Partial permutations and their atoms -------------------===//

#include "Poset/Order/Point.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

using namespace llvm;
using namespace poset;

Positions::Positions(ArrayRef<SlotIndex> Slots) {
  if (!Slots.empty())
    Index.assign(*std::max_element(Slots.begin(), Slots.end()) + 1, Absent);
  for (unsigned I = 0; I != Slots.size(); ++I)
    Index[Slots[I]] = I;
}

bool poset::holds(const Atom &Fact, const Point &X, const Positions &Where) {
  switch (Fact.Is) {
  case Atom::Present:
    return Where.has(Fact.A);
  case Atom::Dropped:
    return !Where.has(Fact.A);
  case Atom::Inverted:
    return Where.before(Fact.A, Fact.B);
  case Atom::Value:
    return X.Values[Fact.A] == Fact.B;
  }
  llvm_unreachable("covered switch");
}

std::vector<Atom> poset::atomsOf(const Point &X,
                                 ArrayRef<SlotIndex> Reference) {
  std::vector<Atom> Atoms;
  Positions InX(X.Slots), InReference(Reference);
  for (SlotIndex Slot : Reference)
    if (!InX.has(Slot))
      Atoms.push_back({Atom::Dropped, Slot});

  SlotIndex Largest = 0;
  for (size_t I = 0; I != X.Slots.size(); ++I) {
    SlotIndex Slot = X.Slots[I];
    if (!InReference.has(Slot))
      Atoms.push_back({Atom::Present, Slot});
    if (Slot < Largest)
      for (SlotIndex Earlier : ArrayRef(X.Slots).take_front(I))
        if (Earlier > Slot)
          Atoms.push_back({Atom::Inverted, Earlier, Slot});
    Largest = std::max(Largest, Slot);
  }

  for (size_t I = 0; I != X.Values.size(); ++I)
    if (X.Values[I])
      Atoms.push_back({Atom::Value, static_cast<uint16_t>(I), X.Values[I]});
  return Atoms;
}
