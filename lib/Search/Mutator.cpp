//===- Mutator.cpp - Random edits, with nothing learnt --------------------===//

#include "Mutator.h"
#include "Levers.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"

using namespace llvm;
using namespace poset;

Mutator::Mutator(const SearchProblem &Problem, bool ForOverride)
    : Problem(Problem), Stages(findStages(Problem.Vocab)) {
  // A parameter acts more often than a pass, most of which find nothing to do.
  constexpr double ParameterOdds = 3, SkeletonOdds = 2;
  double FunctionOdds = ForOverride ? 1 : 0.5;
  const Vocabulary &Vocab = Problem.Vocab;
  std::vector<Edit> Settings;
  std::vector<double> StageOdds(Stages.back() + 1);
  for (const Atom &Single : listSingleEdits(Problem)) {
    SiteKind Kind = siteOf(Single, Vocab);
    if (Kind == SiteKind::Inlining || (ForOverride && Kind == SiteKind::Module))
      continue;
    if (Single.Is != Atom::Value)
      Edits.push_back({Edit::Toggle, Single.A, 0,
                       Kind == SiteKind::Module ? SkeletonOdds : FunctionOdds});
    // Only for one function does a loop's number mean anything.
    else if (infoOf(Vocab.Parameters[Single.A]).Means != Mechanism::LoopHint)
      Settings.push_back({Edit::Set, Single.A, Single.B, ParameterOdds});
    if (Single.Is == Atom::Dropped && Kind == SiteKind::Function)
      StageOdds[Stages[Single.A]] += FunctionOdds;
  }
  for (auto [Stage, Odds] : enumerate(StageOdds))
    if (Odds > 0)
      Edits.insert(Edits.end(),
                   {{Edit::Move, uint16_t(Stage), 0, Odds / 3},
                    {Edit::Shuffle, uint16_t(Stage), 0, Odds / 30}});
  append_range(Edits, Settings);
}

void Mutator::reorder(const Edit &E, Ordering &Slots, Random &Rng) const {
  SmallVector<size_t> Places;
  Ordering Members;
  for (auto [Place, Slot] : enumerate(Slots))
    if (Stages[Slot] == E.Index && mayEditSlot(Problem, Slot)) {
      Places.push_back(Place);
      Members.push_back(Slot);
    }
  if (Members.size() < 2)
    return;

  if (E.Does == Edit::Move) {
    size_t From = Places[Rng.below(Places.size())];
    size_t To = Places[Rng.below(Places.size())];
    SlotIndex Moved = Slots[From];
    Slots.erase(Slots.begin() + static_cast<ptrdiff_t>(From));
    Slots.insert(Slots.begin() + static_cast<ptrdiff_t>(To), Moved);
    return;
  }
  Ordering Sample = samplePartialPermutation(Members, Members.size() / 2, Rng);
  for (auto [Place, Slot] : zip(Places, Sample))
    Slots[Place] = Slot;
  for (size_t Place : reverse(drop_begin(Places, Sample.size())))
    Slots.erase(Slots.begin() + static_cast<ptrdiff_t>(Place));
}

void Mutator::apply(const Edit &E, Point &X, Random &Rng) const {
  if (E.Does == Edit::Set)
    X.Values[E.Index] = X.Values[E.Index] == E.Value ? 0 : E.Value;
  else if (E.Does != Edit::Toggle)
    reorder(E, X.Slots, Rng);
  else if (is_contained(X.Slots, E.Index))
    erase(X.Slots, E.Index);
  else
    insertInPlace(X.Slots, E.Index);
}

bool Mutator::undoes(const Edit &E, const Point &X,
                     const Positions &Where) const {
  if (E.Does == Edit::Set)
    return X.Values[E.Index] == E.Value;
  return E.Does == Edit::Toggle &&
         Where.has(E.Index) == Problem.Vocab.Slots[E.Index].Optional;
}

Point Mutator::mutate(Point X, unsigned Count, Random &Rng) const {
  constexpr double OddsOfUndoing = 0.25;
  Positions Where(X.Slots);
  std::vector<double> Odds;
  Odds.reserve(Edits.size());
  for (const Edit &E : Edits)
    Odds.push_back(E.Odds * (undoes(E, X, Where) ? OddsOfUndoing : 1));
  for (size_t Left = std::min<size_t>(Count, Odds.size()); Left; --Left) {
    size_t Chosen = Rng.weighted(Odds);
    Odds[Chosen] = 0;
    apply(Edits[Chosen], X, Rng);
  }
  return X;
}
