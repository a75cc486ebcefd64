//===- CarryOver.cpp - Move a plan to a new vocabulary --------------------===//

#include "Poset/Pipeline/CarryOver.h"

#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;
using namespace poset;

namespace {
class Translator {
public:
  Translator(const Vocabulary &From, const Vocabulary &To,
             ArrayRef<std::string> Excluded)
      : From(From), To(To), Excluded(Excluded) {
    for (auto [Index, S] : enumerate(To.Slots))
      Indices[S.Id] = Index;
  }

  /// Makes to \p X the edits that lead from \p Before to \p After.
  Point replay(const Point &Before, const Point &After, Point X) const;

  /// Returns false if the new vocabulary lacks one of \p Atoms, or it is
  /// excluded.
  bool translate(std::vector<Atom> &Atoms) const;

private:
  bool isExcluded(SlotIndex Own) const {
    return is_contained(Excluded, To.Slots[Own].Pass) ||
           is_contained(Excluded, To.Slots[Own].Id);
  }
  std::optional<Atom> translate(const Atom &Old) const;
  std::optional<SlotIndex> translate(SlotIndex Old) const;
  std::optional<uint16_t> parameterFor(uint16_t Old) const;
  void set(const PointEdit &Edit, Point &X) const;

  const Vocabulary &From, &To;
  ArrayRef<std::string> Excluded;
  StringMap<SlotIndex> Indices;
};
} // namespace

std::optional<SlotIndex> Translator::translate(SlotIndex Old) const {
  const Slot &S = From.Slots[Old];
  auto It = Indices.find(S.Id);
  if (It == Indices.end() ||
      To.Slots[It->second].isSkeleton() != S.isSkeleton())
    return std::nullopt;
  return It->second;
}

std::optional<uint16_t> Translator::parameterFor(uint16_t Old) const {
  for (auto [Index, New] : enumerate(To.Parameters))
    if (New.Name == From.Parameters[Old].Name &&
        !is_contained(Excluded, New.Name))
      return Index;
  return std::nullopt;
}

/// The number that \p New has for the value numbered \p Number of \p Old. Zero
/// stands for no value.
static uint16_t renumber(uint16_t Number, const Parameter &Old,
                         const Parameter &New) {
  auto It =
      Number ? find(New.Values, Old.Values[Number - 1]) : New.Values.end();
  return It == New.Values.end() ? 0 : It - New.Values.begin() + 1;
}

std::optional<Atom> Translator::translate(const Atom &Old) const {
  if (Old.Is == Atom::Value) {
    if (std::optional<uint16_t> Own = parameterFor(Old.A))
      if (uint16_t Number =
              renumber(Old.B, From.Parameters[Old.A], To.Parameters[*Own]))
        return Atom{Atom::Value, *Own, Number};
    return std::nullopt;
  }
  std::optional<SlotIndex> A = translate(Old.A), B = 0;
  if (Old.Is == Atom::Inverted)
    B = translate(Old.B);
  if (!A || !B || isExcluded(*A) || (Old.Is == Atom::Inverted && *A <= *B))
    return std::nullopt;
  return Atom{Old.Is, *A, *B};
}

bool Translator::translate(std::vector<Atom> &Atoms) const {
  return all_of(Atoms, [&](Atom &Fact) {
    std::optional<Atom> Own = translate(Fact);
    Fact = Own.value_or(Fact);
    return Own.has_value();
  });
}

void Translator::set(const PointEdit &Edit, Point &X) const {
  if (std::optional<uint16_t> Own = parameterFor(Edit.Index))
    X.Values[*Own] =
        renumber(Edit.Value, From.Parameters[Edit.Index], To.Parameters[*Own]);
}

Point Translator::replay(const Point &Before, const Point &After,
                         Point X) const {
  for (const PointEdit &Edit : listEdits(Before, After)) {
    if (Edit.Does == PointEdit::Set) {
      set(Edit, X);
      continue;
    }
    std::optional<SlotIndex> Own = translate(Edit.Index);
    if (!Own || isExcluded(*Own))
      continue;
    erase(X.Slots, *Own);
    if (Edit.Does == PointEdit::Drop)
      continue;
    auto Anchor = find(X.Slots, Edit.After ? translate(*Edit.After) : Own);
    if (!Edit.After)
      X.Slots.insert(X.Slots.begin(), *Own);
    else if (Anchor != X.Slots.end())
      X.Slots.insert(std::next(Anchor), *Own);
    else
      insertInPlace(X.Slots, *Own);
  }
  return X;
}

Phase poset::carryOver(const Phase &P, const Vocabulary &From,
                       const Vocabulary &To, ArrayRef<std::string> Excluded) {
  Translator Vocab(From, To, Excluded);
  Phase Carried{Vocab.replay(From.reference(), P.Module, To.reference()), {}};
  for (const auto &[Key, X] : P.Functions)
    if (Point Own = Vocab.replay(P.Module, X, Carried.Module);
        Own != Carried.Module)
      Carried.Functions[Key] = std::move(Own);
  return Carried;
}

std::vector<Rule> poset::carryOver(ArrayRef<Rule> Rules, const Vocabulary &From,
                                   const Vocabulary &To,
                                   ArrayRef<std::string> Excluded) {
  Translator Vocab(From, To, Excluded);
  std::vector<Rule> Carried;
  for (Rule R : Rules)
    if (Vocab.translate(R.Effect.Atoms))
      Carried.push_back(std::move(R));
  return Carried;
}

static std::vector<Effect> carryOverList(ArrayRef<Effect> Learnt,
                                         const Vocabulary &From,
                                         const Vocabulary &To) {
  Translator Vocab(From, To, {});
  std::vector<Effect> Carried;
  for (Effect Own : Learnt)
    if (Vocab.translate(Own.Atoms))
      Carried.push_back(std::move(Own));
  return Carried;
}

Effects poset::carryOver(const Effects &Learnt, const Vocabulary &From,
                         const Vocabulary &To) {
  return {carryOverList(Learnt.Module, From, To),
          carryOverList(Learnt.Function, From, To),
          carryOverList(Learnt.Inlining, From, To)};
}
