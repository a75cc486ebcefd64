//===- RuleLearner.cpp - Learn which edits suit which code ----------------===//
//
// Each experiment makes several edits to one function, and their effects are
// taken to add up, each in proportion to the function's size. An atom's effect
// may depend on up to two facts. The atoms are fitted in turn, each to what the
// others leave unexplained.
//
//===----------------------------------------------------------------------===//

#include "Poset/Learn/RuleLearner.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>
#include <map>

using namespace llvm;
using namespace poset;

void RuleLearner::observe(Subject Edited, const Point &From, const Point &To,
                          double Growth) {
  // How bad the worst are does not matter, and would drown what does.
  double Most = 0.25 * Edited.Size;
  Experiment Tried{Edited, std::clamp(Growth, -Most, Most), {}};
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
/// What one atom did to one function, weighted by how well that is known.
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
  double clearMean() const {
    constexpr double Sigmas = 2.5, MinWorth = 2e-4;
    return std::abs(Mean) > std::max(Sigmas * Error, MinWorth) ? Mean : 0;
  }
  /// The mean, nearer to zero the less is known.
  double shrunkMean() const {
    return Mean == 0 ? 0 : Mean / (1 + std::pow(Error / Mean, 2));
  }
};

struct AtomFit {
  /// The index of each experiment that changed it, and which way.
  std::vector<std::pair<size_t, int8_t>> Uses;
  Effect Overall;
  /// Their conditions are disjoint, and one always holds.
  std::vector<Effect> Leaves{Effect()};

  double at(FactSet Facts) const {
    return find_if(Leaves, [&](const Effect &E) { return E.When.holds(Facts); })
        ->shrunkMean();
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

/// Fits one atom to what the others leave unexplained.
static void refit(AtomFit &Fit, unsigned Depth,
                  const std::deque<RuleLearner::Experiment> &Experiments,
                  MutableArrayRef<double> Residuals,
                  MutableArrayRef<double> Spreads) {
  // An edit with a large effect also varies much, and hides those made with it.
  constexpr double UsualSpread = 0.01 * 0.01;
  auto Account = [&](double Direction) {
    for (auto [Index, Sign] : Fit.Uses) {
      const RuleLearner::Subject &Edited = Experiments[Index].Edited;
      double Share = Fit.at(Edited.Facts);
      Residuals[Index] -= Direction * Sign * Share * Edited.Size;
      Spreads[Index] += Direction * Share * Share;
    }
  };
  Account(-1);
  std::map<std::pair<unsigned, FactSet>, std::pair<Outcome, double>> ByFunction;
  for (auto [Index, Sign] : Fit.Uses) {
    const RuleLearner::Subject &Edited = Experiments[Index].Edited;
    double Weight = UsualSpread / (UsualSpread + Spreads[Index]);
    auto &[Sum, Total] = ByFunction[{Edited.Function, Edited.Facts}];
    Sum = {Edited.Facts, Sum.Growth + Weight * Sign * Residuals[Index],
           Sum.Size + Weight * Edited.Size};
    Total += Weight;
  }
  std::vector<Outcome> Outcomes;
  for (const auto &[Sum, Total] : make_second_range(ByFunction))
    Outcomes.push_back({Sum.Facts, Sum.Growth / std::max(1.0, Total),
                        Sum.Size / std::max(1.0, Total)});
  Fit.Overall = effectOn({}, Outcomes);
  Fit.Leaves.clear();
  divide(Fit.Overall, Outcomes, Depth, Fit.Leaves);
  Account(1);
}

/// One rule has the overall effect, and others correct it where it decides
/// wrongly.
static void addRules(const Atom &Fact, const AtomFit &Fit, bool InAnchor,
                     std::vector<Rule> &Rules) {
  constexpr double Resolution = 1e-6;
  auto Add = [&](Condition When, double Weight) {
    Rules.push_back({When, {{Fact}, std::round(Weight / Resolution) / 1e6}});
  };
  auto IsChosen = [&](double Weight) {
    return Weight == 0 ? InAnchor : Weight < 0;
  };
  double Overall = Fit.Overall.clearMean();
  size_t Before = Rules.size();
  for (const Effect &Leaf : Fit.Leaves) {
    double Own = Leaf.clearMean();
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
  constexpr unsigned Sweeps = 4, MaxFacts = 2;
  std::map<Atom, AtomFit> Fits;
  std::vector<double> Residuals, Spreads(Experiments.size());
  for (const Experiment &Tried : Experiments) {
    for (auto [Fact, Sign] : Tried.Changes)
      Fits[Fact].Uses.emplace_back(Residuals.size(), Sign);
    Residuals.push_back(Tried.Growth);
  }
  // Facts come in once the plain effects have settled.
  for (unsigned Sweep = 0; Sweep != Sweeps; ++Sweep)
    for (auto &[Fact, Fit] : Fits)
      refit(Fit, 2 * Sweep >= Sweeps && MayDepend(Fact) ? MaxFacts : 0,
            Experiments, Residuals, Spreads);

  std::vector<Rule> Rules;
  Positions Where(Anchor.Slots);
  for (const auto &[Fact, Fit] : Fits)
    addRules(Fact, Fit, holds(Fact, Anchor, Where), Rules);
  return Rules;
}
