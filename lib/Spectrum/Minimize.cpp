//===- Minimize.cpp - The least point of a spectrum -----------------------===//
//
// Each atom that the spectrum mentions gets a Boolean, true if it differs from
// the anchor. Not every assignment is a point: "3 before 2", "2 before 1" and
// "1 before 3" form a cycle. Cycles are rare, so the Booleans are minimised
// without regard to them, and each cycle that turns up is given a prohibitive
// weight before solving again.
//
//===----------------------------------------------------------------------===//

#include "Poset/Order/Difference.h"
#include "Poset/Spectrum/Spectrum.h"
#include "PseudoBoolean.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>
#include <map>
#include <set>

using namespace llvm;
using namespace poset;

namespace {

/// For each slot, the slots that must run before it.
using Predecessors = std::map<SlotIndex, std::set<SlotIndex>>;

class Minimizer {
public:
  Minimizer(const Spectrum &F, const Point &Anchor);
  /// Returns nothing if the work runs out before an assignment is a point.
  std::optional<Point> run(uint64_t &Work);

private:
  void addTerm(const Term &T);
  void forbidSecondValues();
  void forbidCycle(const Predecessors &Before, const Positions &Placed,
                   SlotIndex Stuck);
  Literal literal(Atom Fact, bool Holds);
  bool isTrue(Literal L) const { return Changed[L.Variable] == L.Value; }
  Point chooseSlotsAndValues();
  Predecessors neededEdges() const;

  /// The anchor, and the anchor with every mentioned slot put in.
  Point Anchor, Extended;
  Positions InAnchor, InExtended;

  std::map<Atom, unsigned> Variables;
  std::vector<Atom> Facts;
  /// The spectrum's terms, followed by what is forbidden.
  std::vector<Product> Products;
  size_t NumTerms;
  double Prohibitive = 1;
  std::vector<bool> Changed;
};

} // namespace

static Point withMentionedSlots(const Spectrum &F, Point X) {
  std::set<SlotIndex> Mentioned;
  for (const Term &T : F.Terms)
    for (const Atom &Fact : T.Atoms) {
      if (Fact.Is != Atom::Value)
        Mentioned.insert(Fact.A);
      if (Fact.Is == Atom::Inverted)
        Mentioned.insert(Fact.B);
    }
  Positions Where(X.Slots);
  for (SlotIndex Slot : Mentioned)
    if (!Where.has(Slot))
      insertInPlace(X.Slots, Slot);
  return X;
}

Minimizer::Minimizer(const Spectrum &F, const Point &Anchor)
    : Anchor(Anchor), Extended(withMentionedSlots(F, Anchor)),
      InAnchor(Anchor.Slots), InExtended(Extended.Slots) {
  for (const Term &T : F.Terms) {
    addTerm(T);
    Prohibitive += 2 * std::abs(T.Weight);
  }
  NumTerms = Products.size();
  forbidSecondValues();
}

Literal Minimizer::literal(Atom Fact, bool Holds) {
  if (Fact.Is == Atom::Dropped) {
    Fact.Is = Atom::Present;
    Holds = !Holds;
  }
  auto [It, IsNew] = Variables.try_emplace(Fact, Facts.size());
  if (IsNew)
    Facts.push_back(Fact);
  // The order of a pair is a variable even while one of its slots is absent.
  bool AtAnchor = Fact.Is == Atom::Inverted ? holds(Fact, Extended, InExtended)
                                            : holds(Fact, Anchor, InAnchor);
  return {It->second, Holds != AtAnchor};
}

void Minimizer::addTerm(const Term &T) {
  SmallVector<Atom> Atoms(T.Atoms.begin(), T.Atoms.end());
  for (const Atom &Fact : T.Atoms)
    if (Fact.Is == Atom::Inverted)
      Atoms.append({{Atom::Present, Fact.A}, {Atom::Present, Fact.B}});
  Product P{{}, T.Weight};
  for (const Atom &Fact : Atoms) {
    Literal L = literal(Fact, true);
    const auto *Same = find_if(
        P.Literals, [&](Literal M) { return M.Variable == L.Variable; });
    if (Same == P.Literals.end())
      P.Literals.push_back(L);
    else if (Same->Value != L.Value)
      return;
  }
  Products.push_back(std::move(P));
}

void Minimizer::forbidSecondValues() {
  std::map<uint16_t, std::vector<Atom>> ByParameter;
  for (const Atom &Fact : Facts)
    if (Fact.Is == Atom::Value)
      ByParameter[Fact.A].push_back(Fact);
  for (const auto &[Parameter, Values] : ByParameter)
    for (size_t I = 0; I != Values.size(); ++I)
      for (size_t J = 0; J != I; ++J)
        Products.push_back(
            {{literal(Values[I], true), literal(Values[J], true)},
             Prohibitive});
}

Point Minimizer::chooseSlotsAndValues() {
  Point X = Extended;
  erase_if(X.Slots, [&](SlotIndex Slot) {
    auto It = Variables.find({Atom::Present, Slot});
    return It != Variables.end() && InAnchor.has(Slot) == Changed[It->second];
  });
  for (auto [Fact, Variable] : Variables) {
    if (Fact.Is != Atom::Value)
      continue;
    if (isTrue(literal(Fact, true)))
      X.Values[Fact.A] = Fact.B;
    else if (X.Values[Fact.A] == Fact.B)
      X.Values[Fact.A] = 0;
  }
  return X;
}

/// The pairs whose order the assignment's value depends on: all inversions of a
/// negative term that holds, and one refuted inversion of a positive term that
/// nothing else keeps false.
Predecessors Minimizer::neededEdges() const {
  Predecessors Before;
  auto IsPair = [&](Literal L) {
    return Facts[L.Variable].Is == Atom::Inverted;
  };
  auto IsTrue = [&](Literal L) { return isTrue(L); };
  for (const Product &P : ArrayRef(Products).take_front(NumTerms)) {
    if (!all_of(P.Literals, [&](Literal L) { return IsPair(L) || IsTrue(L); }))
      continue;
    const auto *Refuted = find_if_not(P.Literals, IsTrue);
    if (P.Weight > 0 && Refuted != P.Literals.end())
      Before[Facts[Refuted->Variable].A].insert(Facts[Refuted->Variable].B);
    if (P.Weight < 0 && Refuted == P.Literals.end())
      for (Literal L : make_filter_range(P.Literals, IsPair))
        Before[Facts[L.Variable].B].insert(Facts[L.Variable].A);
  }
  return Before;
}

/// Every unplaced slot waits for another, so following them closes a cycle.
void Minimizer::forbidCycle(const Predecessors &Before, const Positions &Placed,
                            SlotIndex Stuck) {
  Ordering Path;
  while (!is_contained(Path, Stuck)) {
    Path.push_back(Stuck);
    Stuck = *find_if_not(Before.at(Stuck),
                         [&](SlotIndex Slot) { return Placed.has(Slot); });
  }
  Path.erase(Path.begin(), find(Path, Stuck));
  Product Cycle{{}, Prohibitive};
  for (size_t I = 0; I != Path.size(); ++I) {
    SlotIndex Later = Path[I], Earlier = Path[(I + 1) % Path.size()];
    Atom Pair{Atom::Inverted, std::max(Earlier, Later),
              std::min(Earlier, Later)};
    Cycle.Literals.push_back(literal(Pair, Earlier > Later));
  }
  Products.push_back(std::move(Cycle));
}

std::optional<Point> Minimizer::run(uint64_t &Work) {
  while (Work) {
    Changed = minimizeProducts(Products, Facts.size(), Work);
    Point X = chooseSlotsAndValues();
    Predecessors Before = neededEdges();

    // Sort topologically, staying as near the anchor's order as possible.
    Ordering Waiting = std::exchange(X.Slots, {});
    Predecessors Blockers = Before;
    while (true) {
      Work -= std::min<uint64_t>(Work, 1 + Blockers.size() / 16);
      auto Next = find_if(
          Waiting, [&](SlotIndex Slot) { return !Blockers.count(Slot); });
      if (Next == Waiting.end())
        break;
      for (auto It = Blockers.begin(); It != Blockers.end();) {
        It->second.erase(*Next);
        It = It->second.empty() ? Blockers.erase(It) : std::next(It);
      }
      X.Slots.push_back(*Next);
      Waiting.erase(Next);
    }
    if (Waiting.empty())
      return X;
    forbidCycle(Before, Positions(X.Slots), Waiting.front());
  }
  return std::nullopt;
}

Minimum poset::minimize(const Spectrum &F, const Point &Anchor,
                        uint64_t WorkLimit) {
  std::optional<Point> X = Minimizer(F, Anchor).run(WorkLimit);
  return {X && F(*X) < F(Anchor) ? *X : Anchor, WorkLimit != 0};
}
