//===- Sweep.cpp - Try module-wide edits one at a time --------------------===//

#include "Sweep.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Prior.h"

using namespace llvm;
using namespace poset;

/// Nobody checks what the model makes of other code.
static bool mayUse(const SearchProblem &Problem, StringRef Lever) {
  return !is_contained(Problem.Excluded, Lever) &&
         !(risksOf(Lever) & risk::NeedsWorkload);
}

static bool isWorthSweeping(const SearchProblem &Problem, const Parameter &P,
                            const json::Value &Value) {
  const ParameterInfo &Info = infoOf(P);
  if (!mayUse(Problem, P.Name))
    return false;
  // The ones for the other objective are far off.
  constexpr int64_t MaxThresholdForSize = 100;
  if (Info.Means == Mechanism::InlineThreshold)
    return Problem.Timed == (Value.getAsInteger() > MaxThresholdForSize);
  if (Info.Means == Mechanism::SizeAttribute ||
      Info.Means == Mechanism::LateSizeAttribute)
    return !Problem.Timed && Value == "optsize";
  // Each function can skip for itself what these disable.
  return Info.Site == ParameterInfo::SiteKind::Module &&
         !StringRef(P.Name).starts_with("disable-");
}

Sweep::Sweep(const SearchProblem &Problem, double MinGain)
    : MinGain(MinGain), Best(startingPoint(Problem)) {
  for (auto [Index, P] : enumerate(Problem.Vocab.Parameters))
    for (auto [Number, Value] : enumerate(P.Values))
      if (isWorthSweeping(Problem, P, Value))
        Untried.push_back({Atom::Value, uint16_t(Index), uint16_t(Number + 1)});
  for (auto [Index, S] : enumerate(Problem.Vocab.Slots))
    if (S.isSkeleton() && S.Optional && Problem.isInSpan(Index) &&
        mayUse(Problem, S.Pass))
      Untried.push_back({Atom::Present, uint16_t(Index), 0});
}

static Point with(const Atom &Edit, const Point &X) {
  return choose(Rule{{}, {{Edit}, -1}}, 0, X);
}

std::vector<Plan> Sweep::propose(unsigned Count) const {
  std::vector<Plan> Plans;
  if (BestLoss == INFINITY)
    Plans.push_back({{Best, {}}});
  for (const Atom &Edit : Untried)
    if (Plans.size() != Count)
      Plans.push_back({{with(Edit, Best), {}}});
  return Plans;
}

void Sweep::learn(ArrayRef<Sample> Round) {
  std::multimap<double, Atom> Gains;
  for (const auto &[X, Y] : Round) {
    auto Edit = find_if(Untried, [&, &X = X](const Atom &Each) {
      return with(Each, Best) == X;
    });
    if (X == Best)
      BestLoss = std::min(Y, 1.0);
    if (Edit == Untried.end())
      continue;
    if (Y < BestLoss - MinGain)
      Gains.emplace(Y, *Edit);
    Untried.erase(Edit);
  }
  if (Gains.empty())
    return;
  auto [Loss, Winner] = *Gains.begin();
  Best = with(Winner, Best);
  BestLoss = Loss;
  // The others may gain in the same way, and so add nothing.
  for (const Atom &Edit : make_second_range(reverse(drop_begin(Gains))))
    if (Edit.Is != Winner.Is || Edit.A != Winner.A)
      Untried.push_front(Edit);
}
