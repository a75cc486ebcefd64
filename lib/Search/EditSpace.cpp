//===- EditSpace.cpp - The ways to change a point -------------------------===//

#include "EditSpace.h"
#include "Poset/Model/Describe.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include <set>

using namespace llvm;
using namespace poset;

static std::vector<uint16_t> findStages(const Vocabulary &Vocab) {
  auto Level = [](const Slot &S) {
    return std::min(S.Nest, Nesting::Function);
  };
  std::vector<uint16_t> Stages{0};
  for (auto [Last, Next] : zip(Vocab.Slots, drop_begin(Vocab.Slots)))
    Stages.push_back(Stages.back() + (Level(Last) != Level(Next)));
  return Stages;
}

static bool isInScope(const Parameter &P, EditSpace::EditScope Scope) {
  const ParameterInfo &Info = infoOf(P);
  switch (Scope) {
  case EditSpace::EditScope::Module:
  case EditSpace::EditScope::Skeleton:
    return Info.Site != ParameterInfo::SiteKind::Function;
  case EditSpace::EditScope::Function:
    // Inlining is tried by itself, since it is the callers that change.
    return Info.Site == ParameterInfo::SiteKind::Either;
  case EditSpace::EditScope::Late:
    return Info.isLate() && Info.Site == ParameterInfo::SiteKind::Either;
  }
  llvm_unreachable("covered switch");
}

EditSpace::EditSpace(const SearchProblem &Problem, EditScope Scope)
    : Vocab(Problem.Vocab), Stages(findStages(Vocab)),
      Midpoint(find_if(Vocab.Slots,
                       [](const Slot &S) {
                         return S.Pass == "ep-optimizer-early";
                       }) -
               Vocab.Slots.begin()) {
  // A parameter acts more often than a pass, most of which find nothing to do.
  constexpr double ParameterOdds = 3;
  // Only for one function does a loop's number mean anything.
  double LoopOdds = Scope == EditScope::Late ? 1 : 0;
  double SkeletonOdds = Scope <= EditScope::Skeleton ? 2 : 0;
  // Function passes are cheaper to try in the phase that follows these two.
  double FunctionOdds = Scope == EditScope::Skeleton ? 0.15
                        : Scope == EditScope::Module ? 0.5
                                                     : 1;
  auto Add = [&](Edit::Kind Does, size_t Index, size_t Value, double Prior,
                 bool IsLate) {
    if (Prior > 0)
      Edits.push_back({Does, static_cast<uint16_t>(Index),
                       static_cast<uint8_t>(Value), Prior, IsLate});
  };

  std::vector<double> StageOdds(Stages.back() + 1);
  for (auto [Index, S] : enumerate(Vocab.Slots)) {
    Fixed.push_back((Scope == EditScope::Late && Index < Midpoint) ||
                    !Problem.isInSpan(Index) || isPinned(S) ||
                    is_contained(Problem.Excluded, S.Pass) ||
                    is_contained(Problem.Excluded, S.Id));
    if (Fixed.back())
      continue;
    Add(Edit::Toggle, Index, 0, S.isSkeleton() ? SkeletonOdds : FunctionOdds,
        isLate(Index));
    if (!S.Optional && !S.isSkeleton())
      StageOdds[Stages[Index]] += FunctionOdds;
  }
  for (auto [Stage, Odds] : enumerate(StageOdds)) {
    Add(Edit::Move, Stage, 0, Odds / 3, Stage > Stages[Midpoint]);
    // On every function, shuffles would fill the model with moves.
    Add(Edit::Shuffle, Stage, 0,
        Problem.IsLarge && Scope == EditScope::Function ? 0 : Odds / 30,
        Stage > Stages[Midpoint]);
  }
  for (auto [Index, P] : enumerate(Vocab.Parameters)) {
    // Alignment is part of the starting point.
    if (!isInScope(P, Scope) || infoOf(P).Means == Mechanism::Alignment ||
        is_contained(Problem.Excluded, P.Name))
      continue;
    for (size_t Value = 1; Value <= P.Values.size(); ++Value)
      if (!is_contained(Problem.Excluded,
                        P.Name + "=" + plainText(P.Values[Value - 1])))
        Add(Edit::Set, Index, Value,
            infoOf(P).Means == Mechanism::LoopHint ? LoopOdds : ParameterOdds,
            isInScope(P, EditScope::Late));
  }
}

Point EditSpace::freePart(Point X) const {
  erase_if(X.Slots, [&](SlotIndex Slot) { return Fixed[Slot]; });
  return X;
}

Point EditSpace::splice(Point Early, const Point &Late) const {
  auto IsLate = [&](SlotIndex Slot) { return isLate(Slot); };
  erase_if(Early.Slots, IsLate);
  auto Tail = make_filter_range(Late.Slots, IsLate);
  Early.Slots.insert(std::next(find(Early.Slots, Midpoint)), Tail.begin(),
                     Tail.end());
  for (auto [P, Value, Wanted] :
       zip(Vocab.Parameters, Early.Values, Late.Values))
    if (isInScope(P, EditScope::Late))
      Value = Wanted;
  return Early;
}

void EditSpace::reorder(const Edit &E, Ordering &Slots, Random &Rng) const {
  SmallVector<size_t> Places;
  Ordering Members;
  for (auto [Place, Slot] : enumerate(Slots))
    if (Stages[Slot] == E.Index && !Fixed[Slot]) {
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

void EditSpace::apply(const Edit &E, Point &X, Random &Rng) const {
  if (E.Does == Edit::Set)
    X.Values[E.Index] = X.Values[E.Index] == E.Value ? 0 : E.Value;
  else if (E.Does != Edit::Toggle)
    reorder(E, X.Slots, Rng);
  else if (is_contained(X.Slots, E.Index))
    erase(X.Slots, E.Index);
  else
    insertInPlace(X.Slots, E.Index);
}

bool EditSpace::undoes(const Edit &E, const Point &X,
                       const Positions &Where) const {
  if (E.Does == Edit::Set)
    return X.Values[E.Index] == E.Value;
  return E.Does == Edit::Toggle &&
         Where.has(E.Index) == Vocab.Slots[E.Index].Optional;
}

Point EditSpace::mutate(Point X, unsigned Count, Random &Rng) const {
  // An edit's rate of reward is taken to be the average until it has been tried
  // often enough to have earned about one.
  double Average = (TotalRewards + 1) / (TotalTries + 10);
  constexpr double Patience = 0.5;
  Positions Where(X.Slots);
  std::vector<double> Odds;
  Odds.reserve(Edits.size());
  for (const Edit &E : Edits)
    Odds.push_back(E.IsLate && LatePostponed
                       ? 0
                       : E.Prior * (E.Rewards + Patience) /
                             (E.Tries * Average + Patience) *
                             (undoes(E, X, Where) ? 0.25 : E.Promise));

  size_t Open = Odds.size() - count(Odds, 0);
  for (size_t Left = std::min<size_t>(Count, Open); Left; --Left) {
    size_t Chosen = Rng.weighted(Odds);
    Odds[Chosen] = 0;
    apply(Edits[Chosen], X, Rng);
  }
  return X;
}

std::vector<bool> EditSpace::leadHome(const Point &X, const Point &Home) const {
  Positions Here(X.Slots), There(Home.Slots);
  std::vector<bool> Leads;
  Leads.reserve(Edits.size());
  for (const Edit &E : Edits)
    Leads.push_back(E.Does == Edit::Set
                        ? (X.Values[E.Index] == E.Value) !=
                              (Home.Values[E.Index] == E.Value)
                        : E.Does == Edit::Toggle &&
                              Here.has(E.Index) != There.has(E.Index));
  return Leads;
}

std::vector<unsigned> EditSpace::between(const Point &From,
                                         const Point &To) const {
  Positions Before(From.Slots), After(To.Slots);
  std::vector<unsigned> MovesInStage(Stages.back() + 1);
  for (const Insertion &Added : difference(From.Slots, To.Slots).Insert)
    MovesInStage[Stages[Added.Slot]] += Before.has(Added.Slot);
  auto IsShuffled = [&](size_t Stage) { return MovesInStage[Stage] > 3; };

  std::vector<unsigned> Made;
  for (auto [Index, E] : enumerate(Edits)) {
    bool Used = false;
    if (E.Does == Edit::Toggle)
      Used = Before.has(E.Index) != After.has(E.Index) &&
             !IsShuffled(Stages[E.Index]);
    else if (E.Does == Edit::Set)
      Used = From.Values[E.Index] != E.Value && To.Values[E.Index] == E.Value;
    else if (MovesInStage[E.Index])
      Used = IsShuffled(E.Index) == (E.Does == Edit::Shuffle);
    if (Used)
      Made.push_back(Index);
  }
  return Made;
}

std::vector<EditSpace::Edit *> EditSpace::editsBetween(const Point &From,
                                                       const Point &To) {
  Positions Before(From.Slots);
  std::vector<Edit *> Made;
  for (unsigned Index : between(From, To))
    if (!undoes(Edits[Index], From, Before))
      Made.push_back(&Edits[Index]);
  return Made;
}

void EditSpace::credit(const Point &From, const Point &To, double Reward) {
  for (Edit *E : editsBetween(From, To)) {
    E->Tries += 1;
    E->Rewards += Reward;
    TotalTries += 1;
    TotalRewards += Reward;
  }
}

/// An edit may yet act once others have changed the code, so none is ruled out.
static constexpr double MinPromise = 0.15, MaxPromise = 4;

void EditSpace::dismiss(const Point &From, const Point &To) {
  // One move says little about the others in its stage.
  for (Edit *E : editsBetween(From, To))
    if (E->Does == Edit::Toggle || E->Does == Edit::Set)
      E->Promise = MinPromise;
}

void EditSpace::heed(const Spectrum &Effects, bool Noisy) {
  double EffectPerDoubling = Noisy ? 0.025 : 0.005;
  for (const auto &[Atoms, Weight] : Effects.Terms) {
    if (Atoms.size() != 1 || Atoms.front().Is == Atom::Inverted)
      continue;
    const Atom &Fact = Atoms.front();
    Edit::Kind Does = Fact.Is == Atom::Value ? Edit::Set : Edit::Toggle;
    for (Edit &E : Edits)
      if (E.Does == Does && E.Index == Fact.A && E.Value == Fact.B)
        E.Promise = std::clamp(std::exp2(-Weight / EffectPerDoubling),
                               MinPromise, MaxPromise);
  }
}

void EditSpace::imitate(const Phase &Example) {
  if (Example.Functions.empty())
    return;
  std::vector<unsigned> Uses(Edits.size());
  for (const Point &X : make_second_range(Example.Functions))
    for (unsigned Index : between(Example.Module, X))
      ++Uses[Index];
  constexpr double OddsIfUnused = 0.3;
  for (auto [E, Count] : zip(Edits, Uses)) {
    // The example had no workload, and perhaps another target.
    const ParameterInfo *Info =
        E.Does == Edit::Set ? &infoOf(Vocab.Parameters[E.Index]) : nullptr;
    unsigned Risks = Info ? Info->Risks
                     : E.Does == Edit::Toggle
                         ? risksOf(Vocab.Slots[E.Index].Pass)
                         : 0;
    bool HadNoChance = (Risks & risk::NeedsWorkload) ||
                       (Info && Info->Targets != ParameterInfo::TargetSet::Any);
    E.Prior *=
        (HadNoChance ? 1 : OddsIfUnused) + (E.Does >= Edit::Move ? 0 : Count);
  }
}

Point EditSpace::undoSome(Point X, const Point &Home, Random &Rng) const {
  unsigned Distance = distance(Home, X);
  if (!Distance)
    return X;
  // One edit, two, four and so on, up to half of them.
  double Share = double(1U << Rng.below(Log2_32(Distance + 1))) / Distance;
  Difference Made = difference(freePart(Home).Slots, freePart(X).Slots);
  std::set<SlotIndex> Touched(Made.Drop.begin(), Made.Drop.end());
  for (const Insertion &Added : Made.Insert)
    Touched.insert(Added.Slot);
  for (SlotIndex Slot : Touched) {
    if (!Rng.chance(Share))
      continue;
    erase(X.Slots, Slot);
    if (is_contained(Home.Slots, Slot))
      insertInPlace(X.Slots, Slot);
  }
  for (auto [Value, AtHome] : zip(X.Values, Home.Values))
    if (Value != AtHome && Rng.chance(Share))
      Value = AtHome;
  return X;
}
