//===- Belief.h - What each term is thought to do ---------------*- C++ -*-===//
//
// At any one site, most terms have no weight. So an experiment flips many terms
// at once, and its one result is shared out among them. For example, a function
// is given edits A, B and C, and shrinks by 6 bytes. In the corpus A has gained
// four times as often as B, and C never has. A is then held to gain 6 bytes
// here with a chance of four in five. Had the size stayed the same, all three
// would be held to be idle here.
//
// The arithmetic has no function but the square root, so it gives the same
// answers on every machine.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_LEARN_BELIEF_H
#define POSET_LEARN_BELIEF_H

#include "Poset/Spectrum/Effects.h"

namespace poset {

/// What is thought of one term's weight at one site.
struct Chances {
  /// The probabilities that making the term hold lowers the cost, and that it
  /// raises the cost. Otherwise it does nothing.
  double Gain = 0, Loss = 0;
  /// The mean size of each of those changes.
  double GainSize = 0, LossSize = 0;

  /// The same for making the term false.
  Chances reversed() const { return {Loss, Gain, LossSize, GainSize}; }
  double ofChange() const { return Gain + Loss; }
  double mean() const { return Loss * LossSize - Gain * GainSize; }
};

/// A term that an experiment makes true, or with Undoes, false.
struct Flip {
  uint16_t Term;
  bool Undoes;
};

/// What an experiment did to a site's cost.
struct Outcome {
  bool Changed = false;
  double Growth = 0;
  /// The standard error of the growth. That of a size is zero.
  double Error = 0;
  /// The candidate did not build, or went wrong, so it showed nothing else.
  bool Failed = false;
};

/// The module, a function or a decision on inlining: whatever has a point and a
/// cost of its own.
struct Site {
  FactSet Facts = 0;
  /// How much code an edit has to act on, where a typical site has one.
  double Exposure = 1;
  /// The cost of which an effect's size is a share.
  double Scale = 1;

  struct Observation {
    std::vector<Flip> Flips;
    Outcome Result;
    /// How far the site's code has changed since, from zero to one.
    double Staleness = 0;
  };
  std::vector<Observation> Observations = {};

  /// Notes that \p Share of its code has changed, so that edits which did
  /// nothing may now do something.
  void unsettle(double Share);
};

/// A sparse model of sites of one kind. It has three levels: the effects that
/// it starts from, what all the sites of this program have shown, and what one
/// site has shown.
class Belief {
public:
  explicit Belief(llvm::ArrayRef<Effect> Prior = {});

  void add(const Effect &Prior);

  size_t numTerms() const { return Terms.size(); }
  llvm::ArrayRef<Atom> atomsOf(size_t Term) const { return Terms[Term].Atoms; }
  bool holds(size_t Term, const Point &X, const Positions &Where) const;
  /// The terms that mention the slot or the parameter of \p Fact.
  llvm::ArrayRef<uint16_t> termsAbout(const Atom &Fact) const;

  /// Records that going from \p From to \p To had \p Result at \p S.
  void observe(Site &S, const Point &From, const Point &To,
               Outcome Result) const;

  /// For each term, before and after the observations at \p S.
  std::vector<Chances> prior(const Site &S) const;
  std::vector<Chances> posterior(const Site &S) const;

  /// Moves the effects one step towards what \p Sites have shown. The effects
  /// that this started from count as \p Weight changes seen.
  void update(llvm::ArrayRef<const Site *> Sites, double Weight);

  /// As they are now.
  std::vector<Effect> effects() const;

private:
  struct Case {
    Effect Start, Now;
  };
  struct TermCases {
    std::vector<Atom> Atoms;
    std::vector<Case> Cases;

    /// The number of cases if none suits.
    size_t caseFor(FactSet Facts) const;
  };

  std::vector<TermCases> Terms;
  std::vector<std::vector<uint16_t>> BySlot, ByParameter;
};

/// The terms that have been flipped at \p S, in order.
std::vector<uint16_t> termsTriedAt(const Site &S);

/// Those that have been in several experiments at \p S, all of which failed.
std::vector<uint16_t> termsThatFailAt(const Site &S);

} // namespace poset

#endif // POSET_LEARN_BELIEF_H
