//===- Draw.cpp - Propose experiments from a belief -----------------------===//

#include "Poset/Learn/Draw.h"
#include "Poset/Order/Difference.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

using namespace llvm;
using namespace poset;

/// More would make models long, and compiles slow.
static constexpr size_t MaxFlips = 40;

/// An experiment in the making.
class Proposer::Draft {
public:
  explicit Draft(const Proposer &Owner) : X(Owner.From), Owner(&Owner) {}

  /// Flips \p Term, and with it any others that share its atoms. Fails if that
  /// would touch a slot or a parameter a second time.
  bool flip(uint16_t Term);

  double chanceOfChange() const;
  /// The expected gain of keeping the result only if it gains.
  double gain() const;
  /// The same, with a little for each edit that is taken back, and less a
  /// little for each that is made.
  double worth() const;

  Point X;
  SmallVector<uint16_t, 48> Flipped;

private:
  const Proposer *Owner;
  SmallVector<Atom, 48> Touched;
};

bool Proposer::Draft::flip(uint16_t Term) {
  const Belief &Model = Owner->Model;
  ArrayRef<Atom> Atoms = Model.atomsOf(Term);
  auto Clashes = [&](const Atom &Fact) {
    return any_of(Touched, [&](const Atom &Other) {
      return (Fact.Is == Atom::Value) == (Other.Is == Atom::Value) &&
             leverIndex(Fact) == leverIndex(Other) &&
             !(Fact == Other && Atoms.size() > 1);
    });
  };
  if (is_contained(Flipped, Term) || any_of(Atoms, Clashes))
    return false;
  append_range(Touched, Atoms);
  for (const Atom &Fact : Atoms)
    setAtom(Fact, !Owner->Holds[Term], X);

  Positions Where(X.Slots);
  for (const Atom &Fact : Atoms)
    for (uint16_t Other : Model.termsAbout(Fact)) {
      erase(Flipped, Other);
      if (Model.holds(Other, X, Where) != Owner->Holds[Other])
        Flipped.push_back(Other);
    }
  return is_contained(Flipped, Term);
}

double Proposer::Draft::chanceOfChange() const {
  double Idle = 1;
  for (uint16_t Term : Flipped)
    Idle *= 1 - Owner->Believed[Term].ofChange();
  return 1 - Idle;
}

/// The chance that the loss of \p Own, if there is one, outweighs \p Gain.
static double chanceToSpoil(const Chances &Own, double Gain) {
  return Own.Loss * Own.LossSize / (Own.LossSize + Gain);
}

double Proposer::Draft::gain() const {
  double Total = 0, NoGain = 1;
  for (uint16_t Term : Flipped) {
    Chances Own = Owner->chancesOf(Term);
    Total += Own.Gain * Own.GainSize;
    NoGain *= 1 - Own.Gain;
  }
  if (NoGain == 1)
    return 0;
  double Typical = Total / (1 - NoGain), Unspoilt = 1, Sum = 0;
  for (uint16_t Term : Flipped) {
    Chances Own = Owner->chancesOf(Term);
    double Spared = 1 - std::min(0.99, chanceToSpoil(Own, Typical));
    Unspoilt *= Spared;
    // A term's loss cannot spoil its own gain.
    Sum += Own.Gain * Own.GainSize / Spared;
  }
  return Sum * Unspoilt;
}

/// What an edit costs, as a share of its site's scale. Idle edits ride along
/// with each gain, and are taken back for this much.
static constexpr double CostToKeep = 1e-4, CostToMake = 1e-5;

double Proposer::Draft::worth() const {
  double NoLoss = 1, Undone = 0, Made = 0;
  for (uint16_t Term : Flipped) {
    NoLoss *= 1 - Owner->chancesOf(Term).Loss;
    ++(Owner->IsEdit[Term] ? Undone : Made);
  }
  return gain() +
         Owner->Scale * (CostToKeep * Undone * NoLoss - CostToMake * Made);
}

Proposer::Proposer(const Belief &Model, const Site &S, const Point &From,
                   const Point &Home, function_ref<bool(size_t)> IsOpen)
    : Model(Model), From(From), Scale(S.Scale), Expected(Model.prior(S)),
      Believed(Model.posterior(S)) {
  Positions Here(From.Slots), AtHome(Home.Slots);
  std::vector<uint16_t> Failing = termsThatFailAt(S);
  for (size_t Term = 0; Term != Model.numTerms(); ++Term) {
    Holds.push_back(Model.holds(Term, From, Here));
    IsEdit.push_back(Holds.back() != Model.holds(Term, Home, AtHome));
    // A conjunction is undone by undoing one of its atoms.
    if (IsOpen(Term) && !binary_search(Failing, Term) &&
        !(Holds.back() && Model.atomsOf(Term).size() > 1))
      Open.push_back(Term);
  }
}

std::vector<uint16_t> Proposer::rank(function_ref<double(size_t)> Merit) const {
  std::vector<std::pair<double, uint16_t>> Ranked;
  for (uint16_t Term : Open)
    if (double Own = Merit(Term); Own > 0)
      Ranked.emplace_back(-Own, Term);
  sort(Ranked);
  auto Terms = make_second_range(Ranked);
  return {Terms.begin(), Terms.end()};
}

std::optional<Proposal> Proposer::forGain(Random &Rng, bool OnlyUndoes) {
  constexpr double LeastRisk = 0.005, UsualGain = 0.02;
  std::vector<uint16_t> Ranked = rank([&](size_t Term) {
    Chances Own = chancesOf(Term);
    double Gain = Own.Gain * Own.GainSize +
                  Scale * (IsEdit[Term] ? CostToKeep : -CostToMake);
    if (Gain <= 0 || (OnlyUndoes && !IsEdit[Term]))
      return 0.0;
    double Luck = 1 + 0.5 * Rng.fraction();

    double Risk = chanceToSpoil(Own, UsualGain * Scale);
    // A conjunction brings the risks of its atoms with it.
    if (ArrayRef<Atom> Atoms = Model.atomsOf(Term); Atoms.size() > 1)
      for (const Atom &Fact : Atoms)
        for (uint16_t Other : Model.termsAbout(Fact))
          if (!Holds[Other] && Model.atomsOf(Other) == ArrayRef(Fact))
            Risk += chanceToSpoil(chancesOf(Other), UsualGain * Scale);
    return Luck * Luck * Gain / (Risk + LeastRisk);
  });

  constexpr unsigned MaxRefusals = 10;
  Draft Best(*this);
  double Worth = 0;
  for (unsigned I = 0, Refusals = 0;
       I != Ranked.size() && Refusals != MaxRefusals &&
       Best.Flipped.size() < MaxFlips;
       ++I) {
    Draft Next = Best;
    if (!Next.flip(Ranked[I]))
      continue;
    double Own = Next.worth();
    Refusals += Own <= Worth;
    if (Own > Worth) {
      Best = std::move(Next);
      Worth = Own;
    }
  }
  if (Best.Flipped.empty())
    return std::nullopt;

  // The next experiment builds on the gains that are all but known, and leaves
  // the other terms to this one.
  constexpr double Likely = 0.3, Again = 0.05;
  for (uint16_t Term : Best.Flipped) {
    double &Gain = Holds[Term] ? Believed[Term].Loss : Believed[Term].Gain;
    if (Gain < Likely || Best.Flipped.size() == 1)
      Gain *= Again;
    if (OnlyUndoes || Best.Flipped.size() == 1)
      erase(Open, Term);
  }
  return Proposal{std::move(Best.X), Worth};
}

std::optional<Proposal> Proposer::forKnowledge(Random &Rng) {
  constexpr double Settled = 0.85, Wanted = 0.55;
  std::vector<uint16_t> Ranked = rank([&](size_t Term) {
    const Chances &Before = Expected[Term], &Now = Believed[Term];
    double Suspicion = Now.ofChange() / Before.ofChange();
    if (Now.ofChange() > Settled && Suspicion > 1)
      return 0.0;
    // Little need be known of an edit that only ever does harm.
    double Use = 0.15 + Before.Gain / Before.ofChange();
    return Use * std::min(Suspicion, 2.0) / (1.001 - Rng.fraction());
  });
  Draft Group(*this);
  for (uint16_t Term : Ranked) {
    if (Group.chanceOfChange() >= Wanted || Group.Flipped.size() >= MaxFlips)
      break;
    if (Draft Next = Group; Next.flip(Term))
      Group = std::move(Next);
  }
  if (Group.Flipped.empty())
    return std::nullopt;
  erase_if(Open,
           [&](uint16_t Term) { return is_contained(Group.Flipped, Term); });
  double Worth = Group.gain();
  return Proposal{std::move(Group.X), Worth};
}
