//===- ModuleSite.cpp - Search for what all functions share ---------------===//

#include "ModuleSite.h"
#include "Poset/Order/Difference.h"

using namespace llvm;
using namespace poset;

ModuleSite::ModuleSite(const SearchProblem &Problem, ArrayRef<Effect> Prior,
                       Point TheStart, bool Learns)
    : Model(Prior), Seen{0, 1, Problem.OwnShare}, Noisy(Problem.Noisy),
      Learns(Learns), Start(std::move(TheStart)), Best(Start) {}

void ModuleSite::moveTo(Point X) {
  Best = std::move(X);
  Cost.reset();
}

std::vector<Proposal> ModuleSite::propose(unsigned Count, bool OnlyUndoes,
                                          Random &Rng) const {
  Proposer Source(Model, Seen, Best, Start, [](size_t) { return true; });
  std::vector<Proposal> All;
  while (All.size() != Count) {
    std::optional<Proposal> Next = Source.forGain(Rng, OnlyUndoes);
    if (!Next)
      break;
    All.push_back(std::move(*Next));
  }
  return All;
}

void ModuleSite::observe(const Result &Tried) {
  // A candidate that would take the lead has been timed twice.
  constexpr double Noise = 0.005, CostOfFault = 0.05;
  double Growth = std::isfinite(Tried.Cost) ? Tried.Cost - Cost.value_or(0)
                                            : CostOfFault * Seen.Scale;
  // Only the same machine code has exactly the same cost.
  Model.observe(Seen, Best, Tried.X,
                {Learns && Growth != 0, Growth, Noisy ? Noise : 0});
}

void ModuleSite::learn(ArrayRef<Result> Round, double Margin) {
  for (const Result &Tried : Round)
    if (Tried.X == Best && std::isfinite(Tried.Cost))
      Cost = Tried.Cost;
  if (!Cost)
    return;
  // Of two equally good points, the one with fewer edits is the better.
  auto Score = [&](const Result &Tried) {
    return Tried.Cost + distance(Start, Tried.X) * (Noisy ? 1e-4 : 1e-12);
  };
  Result Winner{Best, *Cost - Margin};
  for (const Result &Tried : Round) {
    observe(Tried);
    if (Score(Tried) < Score(Winner))
      Winner = Tried;
  }
  if (Winner.X == Best)
    return;
  Seen.unsettle(Winner.Cost == *Cost ? 0 : 0.1);
  Best = std::move(Winner.X);
  Cost = Winner.Cost;
}
