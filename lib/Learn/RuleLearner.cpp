//===- RuleLearner.cpp - Learn which edits suit which code ----------------===//
//
// Each experiment makes several edits to one function. Most edits do nothing to
// most functions, so one that leaves the size as it is clears all of its edits
// there. Any other is blamed on those that remain, by how often each has done
// the like. An atom's effect is then its share of all the growth, and may
// depend on up to two facts.
//
//===----------------------------------------------------------------------===//

#include "Poset/Learn/RuleLearner.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include <array>
#include <cmath>
#include <map>
#include <set>

using namespace llvm;
using namespace poset;

void RuleLearner::observe(Subject Edited, const Point &From, const Point &To,
                          double Growth) {
  Experiment Tried{Edited, Growth, {}};
  std::vector<Atom> Before = atomsOf(From, Reference),
                    After = atomsOf(To, Reference);
  for (auto [Own, Other, Sign] :
       {std::tuple(&After, &Before, 1), std::tuple(&Before, &After, -1)})
    for (const Atom &Fact : *Own)
      if (!is_contained(*Other, Fact))
        Tried.Changes.emplace_back(Fact, Sign);
  if (Tried.Changes.empty() ||
      any_of(make_first_range(Tried.Changes),
             [](const Atom &Fact) { return Fact.Is == Atom::Inverted; }))
    return;
  if (Experiments.size() == Capacity)
    Experiments.pop_front();
  Experiments.push_back(std::move(Tried));
}

namespace {
/// What one atom does to one function.
struct Outcome {
  FactSet Facts;
  double Growth, Size;
};

/// What an atom does to the functions of which a condition holds.
struct Effect {
  Condition When;
  double Mean = 0, Error = INFINITY;
  size_t NumFunctions = 0;

  /// The mean, or zero if that could be chance or is not worth a rule.
  double clearMean(double Sigmas) const {
    constexpr double MinWorth = 2e-4;
    return std::abs(Mean) > std::max(Sigmas * Error, MinWorth) ? Mean : 0;
  }
};

} // namespace

static Effect effectOn(Condition When, ArrayRef<Outcome> Outcomes) {
  Effect Found{When};
  double Growth = 0, Size = 0, GG = 0, GS = 0, SS = 0;
  for (const Outcome &O : Outcomes) {
    if (!When.holds(O.Facts))
      continue;
    ++Found.NumFunctions;
    Growth += O.Growth;
    Size += O.Size;
    GG += O.Growth * O.Growth;
    GS += O.Growth * O.Size;
    SS += O.Size * O.Size;
  }
  constexpr size_t MinFunctions = 8;
  if (Found.NumFunctions < MinFunctions)
    return Found;
  double Mean = Found.Mean = Growth / Size;
  // By the spread between functions, so that one large gain proves nothing.
  Found.Error =
      std::sqrt(std::max(0.0, GG - 2 * Mean * GS + Mean * Mean * SS)) / Size;
  return Found;
}

/// Divides \p Whole by the facts that most clearly matter, \p Depth times over.
static void divide(const Effect &Whole, ArrayRef<Outcome> Outcomes,
                   unsigned Depth, std::vector<Effect> &Leaves) {
  double BestSigmas = 3;
  std::vector<Effect> Parts;
  FactSet Seen = 0;
  for (const Outcome &O : Outcomes)
    Seen |= O.Facts;
  for (FactSet Left = Depth ? Seen : 0; Left; Left &= Left - 1) {
    FactSet Bit = Left & ~(Left - 1);
    Effect With = effectOn({Whole.When.Has | Bit, Whole.When.Lacks}, Outcomes),
           Without =
               effectOn({Whole.When.Has, Whole.When.Lacks | Bit}, Outcomes);
    double Gap = std::abs(With.Mean - Without.Mean),
           Error = std::hypot(With.Error, Without.Error) + 1e-6;
    if (Gap > BestSigmas * Error) {
      BestSigmas = Gap / Error;
      Parts = {With, Without};
    }
  }
  if (Parts.empty())
    Leaves.push_back(Whole);
  for (const Effect &Part : Parts)
    divide(Part, Outcomes, Depth - 1, Leaves);
}

/// Down or up, and by little or much.
static size_t kindOf(const RuleLearner::Experiment &Tried) {
  constexpr double Much = 0.04;
  return 2 * (Tried.Growth > 0) +
         (std::abs(Tried.Growth) > Much * Tried.Edited.Size);
}

/// For each change of each experiment in turn, the share of its growth that is
/// due to that change. This is expectation-maximisation.
static std::vector<double>
shareBlame(const std::deque<RuleLearner::Experiment> &Experiments) {
  constexpr unsigned Iterations = 12;
  // An edit that was idle may act once the rules have changed.
  constexpr double IfCleared = 0.02;
  std::set<std::pair<unsigned, Atom>> Cleared;
  for (const RuleLearner::Experiment &Tried : Experiments)
    if (Tried.Growth == 0)
      for (const Atom &Fact : make_first_range(Tried.Changes))
        Cleared.emplace(Tried.Edited.Function, Fact);

  struct Tally {
    double Uses = 1;
    std::array<double, 4> Rates{1, 1, 1, 1}, Blames{};
  };
  std::map<std::pair<Atom, int8_t>, Tally> Tallies;
  std::vector<std::pair<Tally *, double>> Suspects;
  for (const RuleLearner::Experiment &Tried : Experiments)
    for (const auto &Change : Tried.Changes) {
      double Odds =
          Cleared.count({Tried.Edited.Function, Change.first}) ? IfCleared : 1;
      Suspects.emplace_back(&Tallies[Change], Odds).first->Uses += Odds;
    }

  std::vector<double> Blames(Suspects.size());
  for (unsigned Iteration = 0; Iteration != Iterations; ++Iteration) {
    size_t First = 0;
    for (const RuleLearner::Experiment &Tried : Experiments) {
      auto Own = seq(First, First + Tried.Changes.size());
      First += Tried.Changes.size();
      if (Tried.Growth == 0)
        continue;
      size_t Kind = kindOf(Tried);
      double Total = 0;
      for (size_t I : Own)
        Total += Blames[I] =
            Suspects[I].second * Suspects[I].first->Rates[Kind];
      for (size_t I : Own)
        Suspects[I].first->Blames[Kind] += Blames[I] /= Total;
    }
    for (Tally &Each : make_second_range(Tallies))
      for (auto [Rate, Blame] : zip(Each.Rates, Each.Blames))
        Rate = (std::exchange(Blame, 0) + 0.01) / Each.Uses;
  }
  return Blames;
}

/// One rule has the overall effect, and others correct it where it decides
/// wrongly.
static void addRules(const Atom &Fact, const Effect &Whole,
                     ArrayRef<Effect> Leaves, bool InAnchor, double Sigmas,
                     std::vector<Rule> &Rules) {
  constexpr double Resolution = 1e-6;
  auto Add = [&](Condition When, double Weight) {
    Rules.push_back({When, {{Fact}, std::round(Weight / Resolution) / 1e6}});
  };
  auto IsChosen = [&](double Weight) {
    return Weight == 0 ? InAnchor : Weight < 0;
  };
  double Overall = Whole.clearMean(Sigmas);
  size_t Before = Rules.size();
  for (const Effect &Leaf : Leaves) {
    double Own = Leaf.clearMean(Sigmas);
    if (IsChosen(Own) == IsChosen(Overall) ||
        (Own == 0 && Leaf.Mean * Overall > 0))
      continue;
    Add(Leaf.When, (Own != 0   ? Own
                    : InAnchor ? -2 * Resolution
                               : 2 * Resolution) -
                       Overall);
  }
  // The values of one parameter compete, so the anchor's needs its weight too.
  if (Overall != 0 &&
      (IsChosen(Overall) != InAnchor || Rules.size() != Before ||
       (InAnchor && Fact.Is == Atom::Value)))
    Add({}, Overall);
}

std::vector<Rule>
RuleLearner::fit(const Point &Anchor,
                 function_ref<bool(const Atom &)> MayDepend) const {
  constexpr unsigned MaxFacts = 2;
  // The growth, summed over the tries, and their number.
  std::map<Atom, std::map<unsigned, std::pair<Outcome, unsigned>>> Sums;
  std::vector<double> Blames = shareBlame(Experiments);
  auto Blame = Blames.begin();
  for (const Experiment &Tried : Experiments)
    for (auto [Fact, Sign] : Tried.Changes) {
      auto &[Sum, Tries] = Sums[Fact][Tried.Edited.Function];
      Sum = {Tried.Edited.Facts, Sum.Growth + Sign * *Blame++ * Tried.Growth,
             double(Tried.Edited.Size)};
      ++Tries;
    }

  std::vector<Rule> Rules;
  Positions Where(Anchor.Slots);
  for (const auto &[Fact, ByFunction] : Sums) {
    std::vector<Outcome> Outcomes;
    for (const auto &[Sum, Tries] : make_second_range(ByFunction))
      Outcomes.push_back({Sum.Facts, Sum.Growth / Tries, Sum.Size});
    Effect Whole = effectOn({}, Outcomes);
    std::vector<Effect> Leaves;
    divide(Whole, Outcomes, MayDepend(Fact) ? MaxFacts : 0, Leaves);
    addRules(Fact, Whole, Leaves, holds(Fact, Anchor, Where), Sigmas, Rules);
  }
  return Rules;
}
