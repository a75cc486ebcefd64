//===- Reduce.cpp - Take plans apart --------------------------------------===//

#include "Poset/Search/Reduce.h"
#include "Poset/Model/Describe.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;
using namespace poset;

Phase poset::withoutModuleEdit(Phase P, const PointEdit &Edit,
                               const Point &Reference) {
  auto State = [&](const Point &X) -> unsigned {
    return Edit.Does == PointEdit::Set ? X.Values[Edit.Index]
                                       : is_contained(X.Slots, Edit.Index);
  };
  for (Point &X : make_second_range(P.Functions))
    if (State(X) == State(P.Module))
      takeBack(Edit, Reference, X);
  takeBack(Edit, Reference, P.Module);
  return P;
}

std::vector<Removal> poset::removeEachEdit(const Vocabulary &Vocab,
                                           const Phase &P,
                                           const Spectrum &Belief,
                                           bool ByEdit) {
  std::multimap<double, Removal, std::greater<>> ByEffect;
  Point Reference = Vocab.reference();
  for (const PointEdit &Edit : listEdits(Reference, P.Module)) {
    Phase Without = withoutModuleEdit(P, Edit, Reference);
    double Effect = std::abs(Belief(P.Module) - Belief(Without.Module));
    ByEffect.emplace(Effect,
                     Removal{describe(Vocab, Edit), std::move(Without)});
  }

  if (!overridesAgree(P) && !ByEdit) {
    ByEffect.emplace(INFINITY,
                     Removal{"give " + counted(P.Functions.size(), "function") +
                                 " their own orderings",
                             {P.Module, {}}});
  } else {
    std::map<std::string, std::vector<std::pair<FunctionKey, PointEdit>>> Uses;
    for (const auto &[Key, X] : P.Functions)
      for (const PointEdit &Edit : listEdits(P.Module, X))
        Uses[describe(Vocab, Edit)].emplace_back(Key, Edit);
    for (const auto &[Text, Own] : Uses) {
      Phase Without = P;
      for (const auto &[Key, Edit] : Own)
        takeBack(Edit, P.Module, Without.Functions[Key]);
      const FunctionKey &First = Own.front().first;
      double Effect =
          std::abs(Belief(P.pointFor(First)) - Belief(Without.pointFor(First)));
      ByEffect.emplace(Effect,
                       Removal{Text + ", in " + counted(Own.size(), "function"),
                               std::move(Without)});
    }
  }

  std::vector<Removal> Removals;
  for (Removal &R : make_second_range(ByEffect))
    Removals.push_back(std::move(R));
  return Removals;
}

/// Delta debugging: tries to do without ever shorter runs of \p Items.
template <typename Item, typename Remover>
static void removeRuns(Phase &P, std::vector<Item> Items, Remover Remove,
                       function_ref<bool(const Phase &)> Fails) {
  for (size_t Length = Items.size(); Length && !Items.empty();) {
    size_t Before = Items.size();
    for (auto Begin = Items.begin(); Begin != Items.end();) {
      auto End = Begin + std::min<ptrdiff_t>(Length, Items.end() - Begin);
      Phase Smaller = P;
      for (const Item &Removed : make_range(Begin, End))
        Remove(Smaller, Removed);
      if (Fails(Smaller)) {
        P = std::move(Smaller);
        End = Items.erase(Begin, End);
      }
      Begin = End;
    }
    // What was needed may not be, now that something else has gone.
    if (Length > 1 || Items.size() == Before)
      Length /= 2;
  }
}

template <typename PhaseType> static auto pointsOf(PhaseType &P) {
  std::vector Points{&P.Module};
  for (auto &X : make_second_range(P.Functions))
    Points.push_back(&X);
  return Points;
}

Phase poset::reduceFailure(Phase P, function_ref<bool(const Phase &)> Fails) {
  auto Keys = make_first_range(P.Functions);
  removeRuns(
      P, std::vector<FunctionKey>(Keys.begin(), Keys.end()),
      [](Phase &From, const FunctionKey &Key) { From.Functions.erase(Key); },
      Fails);
  // One ordering for the whole module is something that opt can be told.
  if (P.Functions.size() == 1)
    if (Phase Uniform{P.Functions.begin()->second, {}}; Fails(Uniform))
      P = std::move(Uniform);

  std::set<Atom> Facts;
  for (const Point *X : pointsOf(P))
    for (const Atom &Fact : atomsOf(*X, {}))
      if (Fact.Is != Atom::Inverted)
        Facts.insert(Fact);
  auto Remove = [](Phase &From, const Atom &Fact) {
    for (Point *X : pointsOf(From))
      if (Fact.Is == Atom::Present)
        erase(X->Slots, Fact.A);
      else if (X->Values[Fact.A] == Fact.B)
        X->Values[Fact.A] = 0;
  };
  removeRuns(P, std::vector(Facts.begin(), Facts.end()), Remove, Fails);
  return P;
}

bool poset::hasPart(const Phase &P, const Phase &Part) {
  auto Has = [](const Point &X, const Point &Wanted) {
    return difference(X.Slots, Wanted.Slots).Insert.empty() &&
           all_of(zip(X.Values, Wanted.Values), [](auto Values) {
             auto [Own, Other] = Values;
             return !Other || Own == Other;
           });
  };
  if (Part.Functions.empty())
    return any_of(pointsOf(P),
                  [&](const Point *X) { return Has(*X, Part.Module); });
  return all_of(Part.Functions, [&](const auto &Override) {
    return Has(P.pointFor(Override.first), Override.second);
  });
}
