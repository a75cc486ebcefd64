//===- Difference.cpp - Edits between two orderings -----------------------===//

#include "Poset/Order/Difference.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace poset;

/// A longest common subsequence. Slots are distinct, so this is a longest run
/// through \p To whose positions in \p From increase.
static Ordering commonSlots(const Positions &From, ArrayRef<SlotIndex> To) {
  constexpr size_t None = ~size_t(0);
  std::vector<size_t> Tails, Previous(To.size(), None);
  for (size_t I = 0; I != To.size(); ++I) {
    if (!From.has(To[I]))
      continue;
    auto Tail = partition_point(
        Tails, [&](size_t J) { return From[To[J]] < From[To[I]]; });
    if (Tail != Tails.begin())
      Previous[I] = *std::prev(Tail);
    if (Tail == Tails.end())
      Tails.push_back(I);
    else
      *Tail = I;
  }
  Ordering Common;
  for (size_t I = Tails.empty() ? None : Tails.back(); I != None;
       I = Previous[I])
    Common.push_back(To[I]);
  return Common;
}

Difference poset::difference(ArrayRef<SlotIndex> From, ArrayRef<SlotIndex> To) {
  Positions Kept(commonSlots(Positions(From), To));
  Difference Edits;
  for (SlotIndex Slot : From)
    if (!Kept.has(Slot))
      Edits.Drop.push_back(Slot);
  std::optional<SlotIndex> Previous;
  for (SlotIndex Slot : To) {
    if (!Kept.has(Slot))
      Edits.Insert.push_back({Slot, Previous});
    Previous = Slot;
  }
  return Edits;
}

std::optional<Ordering> poset::patch(ArrayRef<SlotIndex> From,
                                     const Difference &Edits) {
  Ordering Result = From.vec();
  for (SlotIndex Slot : Edits.Drop) {
    auto It = find(Result, Slot);
    if (It == Result.end())
      return std::nullopt;
    Result.erase(It);
  }
  for (const Insertion &Edit : Edits.Insert) {
    auto It = Edit.After ? find(Result, *Edit.After) : Result.begin();
    if ((Edit.After && It == Result.end()) || is_contained(Result, Edit.Slot))
      return std::nullopt;
    Result.insert(Edit.After ? std::next(It) : It, Edit.Slot);
  }
  return Result;
}

unsigned poset::distance(const Point &From, const Point &To) {
  return listEdits(From, To).size();
}

void poset::insertInPlace(Ordering &Slots, SlotIndex Slot) {
  auto Best = Slots.begin();
  int Inversions = 0, Fewest = 0;
  for (auto It = Slots.begin(); It != Slots.end(); ++It) {
    Inversions += *It < Slot ? -1 : 1;
    if (Inversions < Fewest) {
      Fewest = Inversions;
      Best = std::next(It);
    }
  }
  Slots.insert(Best, Slot);
}

std::vector<PointEdit> poset::listEdits(const Point &From, const Point &To) {
  std::vector<PointEdit> Edits;
  Positions Before(From.Slots), Now(To.Slots);
  Difference Made = difference(From.Slots, To.Slots);
  for (SlotIndex Slot : Made.Drop)
    if (!Now.has(Slot))
      Edits.push_back({PointEdit::Drop, Slot});
  for (auto [Slot, After] : Made.Insert)
    Edits.push_back(
        {Before.has(Slot) ? PointEdit::Move : PointEdit::Add, Slot, After});
  for (auto [Index, Value] : enumerate(To.Values))
    if (Value != From.Values[Index])
      Edits.push_back(
          {PointEdit::Set, static_cast<uint16_t>(Index), std::nullopt, Value});
  return Edits;
}

void poset::takeBack(const PointEdit &Edit, const Point &From, Point &X) {
  if (Edit.Does == PointEdit::Set) {
    X.Values[Edit.Index] = From.Values[Edit.Index];
    return;
  }
  erase(X.Slots, Edit.Index);
  if (Edit.Does != PointEdit::Add)
    insertInPlace(X.Slots, Edit.Index);
}

/// \p Slot must be absent.
static void insertAfter(Ordering &Slots, SlotIndex Slot,
                        std::optional<SlotIndex> After) {
  if (auto It = find(Slots, After); It != Slots.end())
    Slots.insert(std::next(It), Slot);
  else
    insertInPlace(Slots, Slot);
}

void poset::replay(const Point &From, const Point &To, Point &X) {
  for (const PointEdit &Edit : listEdits(From, To)) {
    if (Edit.Does == PointEdit::Set) {
      X.Values[Edit.Index] = Edit.Value;
      continue;
    }
    erase(X.Slots, Edit.Index);
    if (Edit.Does != PointEdit::Drop)
      insertAfter(X.Slots, Edit.Index,
                  Edit.Does == PointEdit::Move ? Edit.After : std::nullopt);
  }
}

void poset::setAtom(const Atom &Fact, bool Holds, Point &X) {
  if (Fact.Is == Atom::Value) {
    if (Holds || X.Values[Fact.A] == Fact.B)
      X.Values[Fact.A] = Holds ? Fact.B : 0;
    return;
  }
  SlotIndex Slot = leverIndex(Fact);
  bool WasPresent = is_contained(X.Slots, Slot);
  if (Fact.Is == Atom::Inverted && WasPresent) {
    erase(X.Slots, Slot);
    insertAfter(X.Slots, Slot, Holds ? std::optional(Fact.A) : std::nullopt);
  } else if (Fact.Is != Atom::Inverted && Holds != (Fact.Is == Atom::Present)) {
    erase(X.Slots, Slot);
  } else if (Fact.Is != Atom::Inverted && !WasPresent) {
    insertInPlace(X.Slots, Slot);
  }
}
