//===- Domain.cpp - The three posets of orderings -------------------------===//

#include "Poset/Order/Domain.h"
#include "llvm/ADT/STLExtras.h"
#include <numeric>

using namespace llvm;
using namespace poset;

/// Whether swapping entry \p I with the next goes that way.
static bool canSwap(Direction Way, ArrayRef<SlotIndex> X, size_t I) {
  return (X[I] < X[I + 1]) == (Way == Direction::Up);
}

/// Whether deleting entry \p I goes down by just one cover.
static bool isRemovable(ArrayRef<SlotIndex> X, size_t I) {
  return (I == 0 || X[I - 1] < X[I]) && (I + 1 == X.size() || X[I] < X[I + 1]);
}

static Ordering::iterator at(Ordering &X, size_t I) {
  return X.begin() + static_cast<ptrdiff_t>(I);
}

static void visitSwapped(Ordering &X, size_t I, Domain::Visitor Visit) {
  std::swap(X[I], X[I + 1]);
  Visit(X);
  std::swap(X[I], X[I + 1]);
}

static void visitWithout(Ordering &X, size_t I, Domain::Visitor Visit) {
  SlotIndex Slot = X[I];
  X.erase(at(X, I));
  Visit(X);
  X.insert(at(X, I), Slot);
}

/// The parent of a permutation undoes the leftmost swap that can be undone.
static void forEachSwappedChild(Direction Way, Ordering &X,
                                Domain::Visitor Visit) {
  for (size_t I = 0; I + 1 < X.size(); ++I) {
    if (I >= 2 && !canSwap(Way, X, I - 2))
      return;
    if (canSwap(Way, X, I) &&
        (I == 0 || (X[I - 1] < X[I + 1]) == (Way == Direction::Up)))
      visitSwapped(X, I, Visit);
  }
}

bool Domain::contains(ArrayRef<SlotIndex> X) const {
  return (selects() || X.size() == Size) && (orders() || is_sorted(X));
}

Ordering Domain::reference() const {
  Ordering X(Size);
  std::iota(X.begin(), X.end(), 0);
  return X;
}

Ordering Domain::root(Direction Way) const {
  if (Way == Direction::Up)
    return selects() ? Ordering() : reference();
  Ordering X = reference();
  if (orders())
    std::reverse(X.begin(), X.end());
  return X;
}

Ordering Domain::absentFrom(ArrayRef<SlotIndex> X) const {
  Ordering Absent = reference();
  for (SlotIndex Slot : X)
    Absent[Slot] = Size;
  erase(Absent, Size);
  return Absent;
}

void Domain::forEachCover(Direction Way, Ordering &X, Visitor Visit) const {
  for (size_t I = 0; orders() && I + 1 < X.size(); ++I)
    if (canSwap(Way, X, I))
      visitSwapped(X, I, Visit);
  if (Way == Direction::Down) {
    for (size_t I = 0; selects() && I != X.size(); ++I)
      if (isRemovable(X, I))
        visitWithout(X, I, Visit);
    return;
  }
  for (SlotIndex Slot : absentFrom(X))
    for (size_t I = 0; I <= X.size(); ++I) {
      X.insert(at(X, I), Slot);
      if (isRemovable(X, I))
        Visit(X);
      X.erase(at(X, I));
    }
}

/// The parent deletes the largest slot if that is last, or else moves it right.
void Domain::forEachPrimalChild(Ordering &X, Visitor Visit) const {
  if (!selects())
    return forEachSwappedChild(Direction::Up, X, Visit);
  size_t Largest = max_element(X) - X.begin();
  for (size_t Slot = X.empty() ? 0 : X[Largest] + 1; Slot != Size; ++Slot) {
    X.push_back(Slot);
    Visit(X);
    X.pop_back();
  }
  if (orders() && Largest != 0)
    visitSwapped(X, Largest - 1, Visit);
}

/// The parent inserts the largest absent slot before the first larger entry.
void Domain::forEachDualChild(Ordering &X, Visitor Visit) const {
  int Least = X.size() == Size ? 0 : absentFrom(X).back() + 1;
  for (size_t I = 0; selects() && I != X.size(); ++I) {
    if (X[I] < Least)
      continue;
    Least = X[I];
    if (isRemovable(X, I))
      visitWithout(X, I, Visit);
  }
  if (orders() && X.size() == Size)
    forEachSwappedChild(Direction::Down, X, Visit);
}

void Domain::forEachChild(Direction Way, Ordering &X, Visitor Visit) const {
  if (Way == Direction::Up)
    forEachPrimalChild(X, Visit);
  else
    forEachDualChild(X, Visit);
}

size_t Domain::numMoves(Direction Way, ArrayRef<SlotIndex> X) const {
  if (selects() && Way == Direction::Up)
    return (Size - X.size()) * numPlaces(X);
  size_t Count = selects() ? X.size() : 0;
  for (size_t I = 0; orders() && I + 1 < X.size(); ++I)
    Count += canSwap(Way, X, I);
  return Count;
}

void Domain::insert(Ordering &X, SlotIndex Slot, size_t Place) const {
  X.insert(orders() ? at(X, Place) : lower_bound(X, Slot), Slot);
}

void Domain::move(Direction Way, Ordering &X, size_t Index) const {
  if (selects() && Way == Direction::Up)
    return insert(X, absentFrom(X)[Index / numPlaces(X)], Index % numPlaces(X));
  if (selects() && Index < X.size()) {
    X.erase(at(X, Index));
    return;
  }
  size_t I = 0;
  for (size_t Left = 1 + Index - (selects() ? X.size() : 0); Left; ++I)
    Left -= canSwap(Way, X, I);
  std::swap(X[I - 1], X[I]);
}

void Domain::wander(Direction Way, Ordering &X, Random &Rng) const {
  // Most of UCT's time goes here, so the absent slots are listed only once.
  bool Inserts = selects() && Way == Direction::Up;
  Ordering Absent = Inserts ? absentFrom(X) : Ordering();
  while (true) {
    size_t Count = numMoves(Way, X), Index = Rng.below(Count + 1);
    if (Index == Count)
      return;
    if (!Inserts) {
      move(Way, X, Index);
      continue;
    }
    std::swap(Absent[Index % Absent.size()], Absent.back());
    insert(X, Absent.back(), Index / Absent.size());
    Absent.pop_back();
  }
}

Ordering Domain::sample(SamplerKind Status, Random &Rng) const {
  Ordering X = reference();
  if (!selects() || Status == SamplerKind::UniformLength) {
    X = samplePartialPermutation(X, selects() ? 0 : Size, Rng);
  } else if (!orders()) {
    erase_if(X, [&](SlotIndex) { return Rng.chance(0.5); });
  } else {
    // There are n!/j! elements that lack j slots.
    std::vector<double> Weights{1};
    while (Weights.size() <= Size)
      Weights.push_back(Weights.back() / static_cast<double>(Weights.size()));
    Rng.shuffle(X);
    X.resize(Size - Rng.weighted(Weights));
  }
  if (!orders())
    sort(X);
  return X;
}
