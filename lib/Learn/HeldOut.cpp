//===- HeldOut.cpp - Keep what holds on other files -----------------------===//

#include "Poset/Learn/HeldOut.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

using namespace llvm;
using namespace poset;

namespace {
/// What one site says of one term.
struct Finding {
  FactSet Facts;
  float Exposure, Gain, Loss, GainSize, LossSize;
};
using Findings = std::array<std::vector<Finding>, 2>;
} // namespace

static std::vector<Findings> gather(const Belief &Model, const Halves &Sites) {
  std::vector<Findings> ByTerm(Model.numTerms());
  for (size_t Half : {0, 1})
    for (const Site *S : Sites[Half]) {
      std::vector<Chances> Seen = Model.posterior(*S);
      for (uint16_t Term : termsTriedAt(*S)) {
        auto [Gain, Loss, GainSize, LossSize] = Seen[Term];
        ByTerm[Term][Half].push_back({S->Facts, float(S->Exposure), float(Gain),
                                      float(Loss), float(GainSize / S->Scale),
                                      float(LossSize / S->Scale)});
      }
    }
  return ByTerm;
}

std::vector<double> poset::countGainsInBoth(const Belief &Model,
                                            const Halves &Sites) {
  std::vector<double> Counts;
  for (const Findings &Both : gather(Model, Sites)) {
    std::array<double, 2> Gains{};
    for (auto [Half, Own] : zip(Both, Gains))
      for (const Finding &F : Half)
        // Only a gain that was traced to this term counts.
        Own += F.Gain > 0.5;
    Counts.push_back(std::min(Gains[0], Gains[1]));
  }
  return Counts;
}

/// The effect that those of \p Seen that suit \p When show. \p Parent counts as
/// one finding of each kind.
static Effect fit(ArrayRef<std::vector<Finding>> Seen, const Effect &Parent,
                  Condition When) {
  Effect Own = Parent;
  Own.When = When;
  for (unsigned Step = 0; Step != 8; ++Step) {
    double Exposure = 0, Gains = 1, Losses = 1, Gained = Parent.Gain.Size,
           Lost = Parent.Loss.Size;
    for (const std::vector<Finding> &Half : Seen)
      for (const Finding &F : Half) {
        if (!When.holds(F.Facts))
          continue;
        Exposure +=
            F.Exposure / (1 + (Own.Gain.Odds + Own.Loss.Odds) * F.Exposure);
        Gains += F.Gain;
        Losses += F.Loss;
        Gained += F.Gain * F.GainSize;
        Lost += F.Loss * F.LossSize;
      }
    Own.Gain = {Gains / (Exposure + 1 / Parent.Gain.Odds), Gained / Gains};
    Own.Loss = {Losses / (Exposure + 1 / Parent.Loss.Odds), Lost / Losses};
  }
  return Own;
}

/// The logarithm of how well \p Own predicts those of \p Seen that it suits.
static double likelihood(ArrayRef<Finding> Seen, const Effect &Own) {
  auto Score = [](const Change &Kind, double Exposure, double Size) {
    return std::log(Kind.Odds * Exposure * Kind.Size * Kind.Size) -
           3 * std::log(Kind.Size + Size);
  };
  double Sum = 0;
  for (const Finding &F : Seen)
    if (Own.When.holds(F.Facts))
      Sum += F.Gain * Score(Own.Gain, F.Exposure, F.GainSize) +
             F.Loss * Score(Own.Loss, F.Exposure, F.LossSize) -
             std::log(1 + (Own.Gain.Odds + Own.Loss.Odds) * F.Exposure);
  return Sum;
}

static void split(const Findings &Seen, const Effect &Whole, unsigned MaxFacts,
                  std::vector<Effect> &Cases) {
  constexpr double ToChoose = 6, ToConfirm = 3;
  FactSet Met = 0;
  for (const Finding &F : Seen[0])
    Met |= F.Facts;
  Effect Unsplit = fit(Seen[0], Whole, Whole.When);
  double BestScore = ToChoose;
  std::optional<std::array<Effect, 2>> Best;
  auto Score = [&](const std::array<Effect, 2> &Sides, size_t Half) {
    return likelihood(Seen[Half], Sides[0]) + likelihood(Seen[Half], Sides[1]) -
           likelihood(Seen[Half], Unsplit);
  };
  for (FactSet Fact = 1; Fact && MaxFacts; Fact <<= 1) {
    auto [Has, Lacks] = Whole.When;
    if (!(Fact & Met & ~Has & ~Lacks))
      continue;
    std::array Sides{fit(Seen[0], Unsplit, {Has | Fact, Lacks}),
                     fit(Seen[0], Unsplit, {Has, Lacks | Fact})};
    if (double Own = Score(Sides, 0);
        Own > BestScore && Score(Sides, 1) > ToConfirm) {
      BestScore = Own;
      Best = std::move(Sides);
    }
  }
  if (!Best)
    return Cases.push_back(Whole);
  for (const Effect &Side : *Best)
    split(Seen, fit(Seen, Whole, Side.When), MaxFacts - 1, Cases);
}

std::vector<Effect> poset::splitByFacts(const Belief &Model,
                                        const Halves &Sites,
                                        unsigned MaxFacts) {
  std::vector<Findings> ByTerm = gather(Model, Sites);
  std::vector<Effect> Cases;
  for (const Effect &Whole : Model.effects())
    for (uint16_t Term : Model.termsAbout(Whole.Atoms.front()))
      if (Model.atomsOf(Term) == ArrayRef(Whole.Atoms))
        split(ByTerm[Term], Whole, MaxFacts, Cases);
  return Cases;
}
