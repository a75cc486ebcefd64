//===- ModuleSearch.cpp - Search for the module's point -------------------===//
//
// Few of the hundreds of possible edits matter to any one program, so each
// candidate makes several at once and the spectrum says which were to blame.
// Its minimiser then keeps the good edits of candidates that lost as a whole.
//
//===----------------------------------------------------------------------===//

#include "ModuleSearch.h"
#include "Tune.h"
#include <cmath>

using namespace llvm;
using namespace poset;

ModuleSearch::ModuleSearch(const SearchProblem &Problem)
    : Noisy(Problem.Noisy), Reference(Problem.Words.reference()),
      Best(Reference),
      Edits(Problem, Problem.CostsByFunction ? EditSpace::Reach::Skeleton
                                             : EditSpace::Reach::Module),
      Samples(/*Capacity=*/400) {
  Samples.add(Reference, 0);
}

Spectrum ModuleSearch::spectrum(Random *Rng) const {
  return Samples.fit(Reference.Slots, tune("CONJ", 4), Rng);
}

/// The most promising of a few random neighbours of the best point.
Point ModuleSearch::explore(const Spectrum &Belief, Random &Rng) const {
  unsigned Neighbours = tune("NEIGH", 4);
  unsigned Dense = tune("DENSE", 8);
  unsigned Count = Rng.chance(tune("PDENSE", 0.5)) ? Dense + Rng.below(Dense)
                                                   : 2 + Rng.below(5);
  Point Chosen = Edits.mutate(Best, Count, Rng);
  for (unsigned I = 1; I != Neighbours; ++I)
    if (Point X = Edits.mutate(Best, Count, Rng); Belief(X) < Belief(Chosen))
      Chosen = std::move(X);
  return Chosen;
}

std::vector<Plan> ModuleSearch::propose(unsigned Count, bool Reduce,
                                        Random &Rng) const {
  constexpr uint64_t WorkLimit = 200'000;
  constexpr unsigned CandidatesPerBelief = 4;
  std::vector<Plan> Plans;
  auto IsNew = [&](const Point &X) {
    return X != Best && !Samples.lookup(X) &&
           none_of(Plans, [&](const Plan &P) { return P.Compile.Module == X; });
  };
  Spectrum Belief;
  for (unsigned I = 0; I != Count; ++I) {
    Point X = Best;
    if (I % CandidatesPerBelief == 0) {
      Belief = spectrum(I ? &Rng : nullptr);
      X = minimize(Belief, Best, WorkLimit).Where;
    }
    if (!IsNew(X) && (Reduce || Rng.chance(0.1)))
      X = undoSomeEdits(Best, Reference, Rng);
    if (!IsNew(X))
      X = explore(Belief, Rng);
    Plans.push_back({{std::move(X), {}}});
  }
  return Plans;
}

void ModuleSearch::learn(ArrayRef<Trial> Round) {
  Point Parent = Best;
  double ParentScore = BestScore;
  for (const Trial &T : Round) {
    const Point &X = T.Candidate.Compile.Module;
    double Score = T.Result.succeeded() ? score(T, Reference, Noisy) : INFINITY;
    Samples.add(X, T.Result.succeeded() ? std::log(T.Result.Ratio) : INFINITY);
    // A gain of one per cent earns the full reward.
    Edits.credit(Parent, X, std::clamp((ParentScore - Score) * 100, 0.0, 1.0));
    if (Score < BestScore) {
      Best = X;
      BestScore = Score;
    }
  }
}
