//===- PointSearch.cpp - Search for one point -----------------------------===//
//
// Few of the hundreds of possible edits matter to any one program, so each
// candidate makes several at once and the spectrum says which were to blame.
// Its minimiser then keeps the good edits of candidates that lost as a whole.
//
//===----------------------------------------------------------------------===//

#include "PointSearch.h"
#include "Poset/Order/Difference.h"
#include "Prior.h"

using namespace llvm;
using namespace poset;

PointSearch::PointSearch(const SearchProblem &Problem,
                         EditSpace::EditScope Scope, Point Start)
    : Noisy(Problem.Noisy), OwnShare(Problem.OwnShare), Home(std::move(Start)),
      Best(Home), Edits(Problem, Scope), Samples(/*Capacity=*/400) {
  Prior Learnt = priorFor(Problem);
  Edits.heed(Learnt.Effects, Noisy);
  if (Learnt.Best && Scope == EditSpace::EditScope::Late)
    Opening = Edits.splice(Home, *Learnt.Best);
  else if (Learnt.Best && Scope != EditSpace::EditScope::Function)
    Opening = *Learnt.Best;
  if (Home == Problem.Vocab.reference() &&
      Scope != EditSpace::EditScope::Late) {
    Samples.add(Home, 0);
    BestScore = 0;
  }
}

void PointSearch::recenter(Sample S) {
  BestScore = S.Y + distance(Home, S.X) * costOfAnEdit(Noisy);
  Best = std::move(S.X);
}

Dataset PointSearch::dataset(Random *Rng) const {
  return Samples.dataset(Edits, /*MaxConjunctions=*/4, Rng);
}

/// The most promising of a few random neighbours of \p Centre.
Point PointSearch::explore(const Point &Centre, const Spectrum &Belief,
                           Random &Rng) const {
  constexpr unsigned Neighbours = 4;
  // Many edits find more; few are less likely to spoil what they find.
  unsigned Count = Rng.chance(0.5) ? 8 + Rng.below(8) : 2 + Rng.below(5);
  Point Chosen = Edits.mutate(Centre, Count, Rng);
  for (unsigned I = 1; I != Neighbours; ++I)
    if (Point X = Edits.mutate(Centre, Count, Rng); Belief(X) < Belief(Chosen))
      Chosen = std::move(X);
  return Chosen;
}

std::vector<Point> PointSearch::propose(unsigned Count, bool Reduce,
                                        Random &Rng) const {
  constexpr uint64_t WorkLimit = 200'000;
  // Fits take time, which a large round must not leave its workers idle for.
  unsigned CandidatesPerBelief = std::max(4U, Count / 4);
  std::vector<Point> Points;
  auto IsNew = [&](const Point &X) {
    return (X != Best || BestScore == INFINITY) && !Samples.lookup(X) &&
           !is_contained(Points, X);
  };
  // Until the prior has been measured, explore as if it had won. That for speed
  // is too slow to compile to be taken on trust.
  const Point *Centre = &Best;
  if (Opening && Samples.size() <= 1 && Count) {
    Points.push_back(*Opening);
    Centre = Noisy ? &Best : &*Opening;
  }
  Spectrum Belief;
  for (size_t I = Points.size(); I != Count; ++I) {
    Point X = Best;
    if (I % CandidatesPerBelief == 0) {
      Belief = dataset(I ? &Rng : nullptr).fit();
      X = minimize(Belief, Best, WorkLimit).Where;
    }
    // Useless edits ride along with good ones. This keeps only those that the
    // spectrum credits, and so tests it.
    if (I % CandidatesPerBelief == 1 && !IsNew(X) &&
        (Reduce || Rng.chance(0.4)))
      X = minimize(Belief, Home, WorkLimit).Where;
    if (!IsNew(X) && (Reduce || Rng.chance(0.1)))
      X = Edits.undoSome(Best, Home, Rng);
    if (!IsNew(X))
      X = explore(Rng.chance(0.25) ? Edits.undoSome(*Centre, Home, Rng)
                                   : *Centre,
                  Belief, Rng);
    Points.push_back(std::move(X));
  }
  return Points;
}

void PointSearch::learn(ArrayRef<Sample> Round) {
  Point Parent = Best;
  double ParentScore = BestScore == INFINITY ? Round.front().Y : BestScore;
  for (const auto &[X, Y] : Round) {
    double Score = Y + distance(Home, X) * costOfAnEdit(Noisy);
    // Only the same machine code has exactly the same loss.
    if (const Point *Twin = Samples.findWithCost(Y))
      Edits.dismiss(*Twin, X);
    Samples.add(X, Y);
    // A gain of one per cent earns the full reward.
    Edits.credit(Parent, X,
                 Score < ParentScore
                     ? std::min(100 * (ParentScore - Score) / OwnShare, 1.0)
                     : 0);
    if (Score < BestScore) {
      Best = X;
      BestScore = Score;
    }
  }
}
