//===- Belief.cpp - What each term is thought to do -----------------------===//

#include "Poset/Learn/Belief.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>
#include <map>

using namespace llvm;
using namespace poset;

void Site::unsettle(double Share) {
  if (!Observations.empty()) {
    double &Staleness = Observations.back().Staleness;
    Staleness += (1 - Staleness) * std::min(Share, 1.0);
  }
}

std::vector<uint16_t> poset::termsTriedAt(const Site &S) {
  std::vector<uint16_t> Tried;
  for (const Site::Observation &Seen : S.Observations)
    for (Flip Made : Seen.Flips)
      Tried.push_back(Made.Term);
  sort(Tried);
  Tried.erase(std::unique(Tried.begin(), Tried.end()), Tried.end());
  return Tried;
}

Belief::Belief(ArrayRef<Effect> Prior) {
  for (const Effect &Each : Prior)
    add(Each);
}

void Belief::add(const Effect &Prior) {
  for (uint16_t Term : termsAbout(Prior.Atoms.front()))
    if (Terms[Term].Atoms == Prior.Atoms)
      return Terms[Term].Cases.push_back({Prior, Prior});

  auto Index = [&](std::vector<std::vector<uint16_t>> &ByLever, size_t Lever) {
    ByLever.resize(std::max(ByLever.size(), Lever + 1));
    if (!is_contained(ByLever[Lever], Terms.size()))
      ByLever[Lever].push_back(Terms.size());
  };
  for (const Atom &Fact : Prior.Atoms) {
    Index(Fact.Is == Atom::Value ? ByParameter : BySlot, Fact.A);
    if (Fact.Is == Atom::Inverted)
      Index(BySlot, Fact.B);
  }
  Terms.push_back({Prior.Atoms, {{Prior, Prior}}});
}

ArrayRef<uint16_t> Belief::termsAbout(const Atom &Fact) const {
  const auto &ByLever = Fact.Is == Atom::Value ? ByParameter : BySlot;
  size_t Lever = leverIndex(Fact);
  return Lever < ByLever.size() ? ArrayRef(ByLever[Lever])
                                : ArrayRef<uint16_t>();
}

bool Belief::holds(size_t Term, const Point &X, const Positions &Where) const {
  return all_of(Terms[Term].Atoms,
                [&](const Atom &Fact) { return poset::holds(Fact, X, Where); });
}

void Belief::observe(Site &S, const Point &From, const Point &To,
                     Outcome Result) const {
  constexpr size_t MaxObservations = 200;
  Positions Before(From.Slots), After(To.Slots);
  std::vector<Flip> Flips;
  for (size_t Term = 0; Term != Terms.size(); ++Term)
    if (bool Held = holds(Term, From, Before); Held != holds(Term, To, After))
      Flips.push_back({uint16_t(Term), Held});
  if (S.Observations.size() == MaxObservations)
    S.Observations.erase(S.Observations.begin());
  if (!Flips.empty())
    S.Observations.push_back({std::move(Flips), Result});
}

size_t Belief::TermCases::caseFor(FactSet Facts) const {
  return find_if(Cases,
                 [&](const Case &C) { return C.Now.When.holds(Facts); }) -
         Cases.begin();
}

/// A term's chance of a change at \p S, for each unit of its odds.
static double chancePerOdds(const Effect &Now, const Site &S) {
  return S.Exposure / (1 + (Now.Gain.Odds + Now.Loss.Odds) * S.Exposure);
}

std::vector<Chances> Belief::prior(const Site &S) const {
  std::vector<Chances> All(Terms.size(), {0, 0, S.Scale, S.Scale});
  for (auto [Term, Own] : zip(Terms, All)) {
    size_t Index = Term.caseFor(S.Facts);
    if (Index == Term.Cases.size())
      continue;
    const Effect &Now = Term.Cases[Index].Now;
    double PerOdds = chancePerOdds(Now, S);
    Own = {Now.Gain.Odds * PerOdds, Now.Loss.Odds * PerOdds,
           Now.Gain.Size * S.Scale, Now.Loss.Size * S.Scale};
  }
  return All;
}

/// \p A with probability \p Share, and otherwise \p B.
static Chances mix(const Chances &A, double Share, const Chances &B) {
  auto Blend = [&](double First, double Second) {
    return Share * First + (1 - Share) * Second;
  };
  double Gain = Blend(A.Gain, B.Gain), Loss = Blend(A.Loss, B.Loss);
  return {Gain, Loss,
          Gain > 0 ? Blend(A.Gain * A.GainSize, B.Gain * B.GainSize) / Gain
                   : B.GainSize,
          Loss > 0 ? Blend(A.Loss * A.LossSize, B.Loss * B.LossSize) / Loss
                   : B.LossSize};
}

/// The density of a change of \p Size among those with \p Mean. Its tail is
/// long.
static double densityOf(double Size, double Mean) {
  double Sum = Mean + Size;
  return 2 * Mean * Mean / (Sum * Sum * Sum);
}

/// \p Before, given that a gain would have gone unseen with probability \p
/// HiddenGain, and a loss with probability \p HiddenLoss.
static Chances unseen(const Chances &Before, double HiddenGain,
                      double HiddenLoss) {
  constexpr double LeastIdle = 1e-3;
  double Gain = Before.Gain * HiddenGain, Loss = Before.Loss * HiddenLoss,
         Total = std::max(1 - Before.ofChange(), LeastIdle) + Gain + Loss;
  return {Gain / Total, Loss / Total, Before.GainSize * HiddenGain,
          Before.LossSize * HiddenLoss};
}

using ChanceList = SmallVector<Chances, 48>;

/// The chances of some flips, given that together they gained \p Size. One of
/// them is the main cause. Each of the others did nothing, gained less, or lost
/// less than the main cause gained.
static ChanceList explainGain(ArrayRef<Chances> Before, double Size) {
  double Gains = 1e-12, Typical = Size * Gains;
  for (const Chances &Own : Before) {
    Gains += Own.Gain;
    Typical += Own.Gain * Own.GainSize;
  }
  Typical = std::max(Typical / Gains, Size / 2);

  // A neighbour's edit may be the cause too.
  constexpr double OddsOfOtherCause = 0.002;
  double AllOdds = OddsOfOtherCause * densityOf(Size, Typical), Others = 0;
  ChanceList After;
  SmallVector<double, 48> Odds;
  for (const Chances &Own : Before) {
    double HiddenGain = Size / (Size + Own.GainSize),
           HiddenLoss = Typical / (Typical + Own.LossSize);
    After.push_back(unseen(Own, HiddenGain, HiddenLoss));
    Odds.push_back(After.back().Gain / HiddenGain *
                   densityOf(Size, Own.GainSize));
    AllOdds += Odds.back();
  }
  for (auto [Minor, Own] : zip(After, Odds))
    Others += (1 - Own / AllOdds) * Minor.mean();
  for (auto [Minor, Own] : zip(After, Odds)) {
    double Blame = Own / AllOdds, Rest = Others - (1 - Blame) * Minor.mean();
    Minor = mix({1, 0, std::max(Size / 2, Size + Rest), 0}, Blame, Minor);
  }
  return After;
}

static void absorb(const Site::Observation &Seen, std::vector<Chances> &All) {
  auto Oriented = [](const Chances &Own, bool Reverse) {
    return Reverse ? Own.reversed() : Own;
  };
  auto [Changed, Growth, Error, Failed] = Seen.Result;
  if (!Changed) {
    // Two changes may have cancelled.
    constexpr double Hidden = 0.03;
    for (Flip Made : Seen.Flips) {
      Chances &Own = All[Made.Term], After = unseen(Own, Hidden, Hidden);
      Own = {After.Gain, After.Loss, Own.GainSize, Own.LossSize};
    }
    return;
  }

  ChanceList Forward, Backward;
  for (Flip Made : Seen.Flips) {
    Forward.push_back(Oriented(All[Made.Term], Made.Undoes));
    Backward.push_back(Forward.back().reversed());
  }
  double Size = std::max(std::abs(Growth), Error / 2),
         IsGain =
             (1 - Growth / std::sqrt(Growth * Growth + 2 * Error * Error)) / 2;
  if (IsGain > 0)
    Forward = explainGain(Forward, Size);
  if (IsGain < 1)
    Backward = explainGain(Backward, Size);
  for (auto [Made, IfGain, IfLoss] : zip(Seen.Flips, Forward, Backward))
    All[Made.Term] =
        Oriented(mix(IfGain, IsGain, IfLoss.reversed()), Made.Undoes);
}

std::vector<Chances> Belief::posterior(const Site &S) const {
  std::vector<Chances> Prior = prior(S), All = Prior;
  for (const Site::Observation &Seen : S.Observations) {
    absorb(Seen, All);
    if (Seen.Staleness > 0)
      for (auto [Own, AtFirst] : zip(All, Prior))
        Own = mix(AtFirst, Seen.Staleness, Own);
  }
  return All;
}

/// One step of expectation-maximisation.
void Belief::update(ArrayRef<const Site *> Sites, double Weight) {
  struct Sums {
    double Exposure = 0, Gains = 0, Losses = 0, Gained = 0, Lost = 0;
  };
  std::vector<SmallVector<Sums, 1>> All;
  All.reserve(Terms.size());
  for (const TermCases &Term : Terms)
    All.emplace_back(Term.Cases.size() + 1);
  for (const Site *S : Sites) {
    if (S->Observations.empty())
      continue;
    std::vector<Chances> Seen = posterior(*S);
    for (uint16_t Term : termsTriedAt(*S)) {
      size_t Index = Terms[Term].caseFor(S->Facts);
      if (Index == Terms[Term].Cases.size())
        continue;
      Sums &Own = All[Term][Index];
      auto [Gain, Loss, GainSize, LossSize] = Seen[Term];
      Own.Exposure += chancePerOdds(Terms[Term].Cases[Index].Now, *S);
      Own.Gains += Gain;
      Own.Losses += Loss;
      Own.Gained += Gain * GainSize / S->Scale;
      Own.Lost += Loss * LossSize / S->Scale;
    }
  }

  auto Estimate = [&](Change Start, double Count, double Total,
                      double Exposure) -> Change {
    return {Start.Odds * (Count + Weight) / (Start.Odds * Exposure + Weight),
            (Total + Weight * Start.Size) / (Count + Weight)};
  };
  for (auto [Term, ByCase] : zip(Terms, All))
    for (auto [C, Own] : zip(Term.Cases, ByCase)) {
      C.Now.Gain = Estimate(C.Start.Gain, Own.Gains, Own.Gained, Own.Exposure);
      C.Now.Loss = Estimate(C.Start.Loss, Own.Losses, Own.Lost, Own.Exposure);
    }
}

std::vector<Effect> Belief::effects() const {
  std::vector<Effect> All;
  for (const TermCases &Term : Terms)
    for (const Case &C : Term.Cases)
      All.push_back(C.Now);
  return All;
}

std::vector<uint16_t> poset::termsThatFailAt(const Site &S) {
  std::map<uint16_t, unsigned> Failures;
  for (const Site::Observation &Seen : S.Observations)
    if (Seen.Result.Failed)
      for (Flip Each : Seen.Flips)
        ++Failures[Each.Term];
  for (const Site::Observation &Seen : S.Observations)
    if (!Seen.Result.Failed && !Failures.empty())
      for (Flip Each : Seen.Flips)
        Failures.erase(Each.Term);
  std::vector<uint16_t> Terms;
  for (auto [Term, Count] : Failures)
    if (Count > 1)
      Terms.push_back(Term);
  return Terms;
}
