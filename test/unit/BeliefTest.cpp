//===- BeliefTest.cpp - Sharing out blame, and drawing --------------------===//

#include "Poset/Learn/Draw.h"
#include "Poset/Learn/HeldOut.h"
#include "Poset/Order/Difference.h"
#include "gtest/gtest.h"
#include <list>

using namespace llvm;
using namespace poset;

static Atom setting(uint16_t Parameter) { return {Atom::Value, Parameter, 1}; }

static Point with(std::initializer_list<uint16_t> Parameters,
                  size_t Count = 3) {
  Point X{{}, std::vector<uint8_t>(Count)};
  for (uint16_t Index : Parameters)
    X.Values[Index] = 1;
  return X;
}

/// The first gains four times as often as the second, and the third never does.
static Belief threeEdits() {
  return Belief({{{setting(0)}, {0.04, 0.03}, {0.02, 0.03}},
                 {{setting(1)}, {0.01, 0.03}, {0.02, 0.03}},
                 {{setting(2)}, {1e-6, 0.03}, {0.02, 0.03}}});
}

TEST(Belief, SharesAGainByHowOftenEachEditGains) {
  Belief Model = threeEdits();
  Site S{0, 1, 200};
  Model.observe(S, with({}), with({0, 1, 2}), {true, -6});
  std::vector<Chances> Now = Model.posterior(S);
  EXPECT_NEAR(Now[0].Gain, 0.8, 0.08);
  EXPECT_NEAR(Now[1].Gain, 0.2, 0.03);
  EXPECT_LT(Now[2].Gain, 0.001);
  EXPECT_NEAR(Now[0].GainSize, 6, 0.2);

  // The first is cleared, so the second must have been the cause.
  Site Cleared{0, 1, 200};
  Model.observe(Cleared, with({}), with({0}), {});
  Model.observe(Cleared, with({}), with({0, 1, 2}), {true, -6});
  EXPECT_GT(Model.posterior(Cleared)[1].Gain, 0.7);
}

TEST(Belief, UndoingALossIsAGain) {
  Belief Model = threeEdits();
  Site S{0, 1, 200};
  Model.observe(S, with({2}), with({}), {true, -6});
  EXPECT_GT(Model.posterior(S)[2].Loss, 0.85);
}

TEST(Belief, AnIdleEditMayActOnceTheCodeHasChanged) {
  Belief Model = threeEdits();
  Site S{0, 1, 200};
  double AtFirst = Model.posterior(S)[0].Gain;
  Model.observe(S, with({}), with({0}), {});
  EXPECT_LT(Model.posterior(S)[0].Gain, AtFirst / 20);
  S.unsettle(0.5);
  EXPECT_NEAR(Model.posterior(S)[0].Gain, AtFirst / 2, AtFirst / 20);
}

TEST(Belief, NoiseLeavesTheSignInDoubt) {
  Belief Model = threeEdits();
  Site Clear{0, 1, 200}, Noisy = Clear;
  Model.observe(Clear, with({}), with({0}), {true, -6, 1});
  Model.observe(Noisy, with({}), with({0}), {true, -6, 30});
  EXPECT_GT(Model.posterior(Clear)[0].Gain, 0.9);
  EXPECT_NEAR(Model.posterior(Noisy)[0].Gain, 0.55, 0.05);
}

TEST(Belief, RecoversRatesFromGroupsOfEdits) {
  constexpr uint16_t Count = 12;
  Belief Model;
  for (uint16_t Index = 0; Index != Count; ++Index)
    Model.add({{setting(Index)}, {0.02, 0.02}, {0.02, 0.02}});
  // The first edit gains 10 at a fifth of the sites, and the second loses 4 at
  // half.
  Random Rng(1);
  std::vector<Site> Sites(1500, {0, 1, 200});
  for (Site &S : Sites) {
    double First = Rng.chance(0.2) ? -10 : 0, Second = Rng.chance(0.5) ? 4 : 0;
    for (unsigned Trial = 0; Trial != 3; ++Trial) {
      Point X = with({}, Count);
      for (uint8_t &Value : X.Values)
        Value = Rng.chance(0.35);
      double Growth = X.Values[0] * First + X.Values[1] * Second;
      Model.observe(S, with({}, Count), X, {Growth != 0, Growth});
    }
  }
  auto All = to_vector_of<const Site *>(make_pointer_range(Sites));
  for (unsigned Step = 0; Step != 30; ++Step)
    Model.update(All, 0.5);
  std::vector<Chances> Learnt = Model.prior({0, 1, 200});
  EXPECT_NEAR(Learnt[0].Gain, 0.2, 0.04);
  EXPECT_NEAR(Learnt[0].GainSize, 10, 1.5);
  EXPECT_NEAR(Learnt[1].Loss, 0.5, 0.08);
  for (const Chances &Idle : drop_begin(Learnt, 2))
    EXPECT_LT(Idle.ofChange(), 0.01);
}

TEST(Proposer, TriesEditsThatSeldomActTogetherAndRiskyOnesApart) {
  Belief Model({{{setting(0)}, {0.02, 0.03}, {0.01, 0.03}},
                {{setting(1)}, {0.02, 0.03}, {0.01, 0.03}},
                {{setting(2)}, {0.1, 0.03}, {9, 0.3}}});
  Site S{0, 1, 200};
  Point Start = with({});
  Proposer Source(Model, S, Start, Start, [](size_t) { return true; });
  Random Rng(1);
  EXPECT_EQ(Source.forGain(Rng).value_or(Proposal()).X, with({0, 1}));
  EXPECT_TRUE(Source.forGain(Rng).value_or(Proposal()).X.Values[2]);
}

TEST(Proposer, SetsEveryAtomOfAConjunction) {
  Belief Model({{{setting(0)}, {1e-6, 0.03}, {0.01, 0.03}},
                {{setting(1)}, {1e-6, 0.03}, {0.01, 0.03}},
                {{setting(0), setting(1)}, {0.3, 0.03}, {0.01, 0.03}}});
  Point Start = with({});
  Random Rng(1);
  EXPECT_EQ(
      Proposer(Model, {0, 1, 200}, Start, Start, [](size_t) { return true; })
          .forGain(Rng)
          .value_or(Proposal())
          .X,
      with({0, 1}));
}

TEST(HeldOut, SplitsOnlyByAFactThatHoldsInBothHalves) {
  constexpr FactSet Real = 1, Chance = 2;
  Belief Model({{{setting(0)}, {1, 0.03}, {1, 0.03}}});
  std::list<Site> Sites;
  Halves Both;
  for (unsigned Index = 0; Index != 800; ++Index) {
    size_t Half = Index % 2;
    Site &S = Sites.emplace_back(Site{Index / 2 % 4, 1, 200});
    // Among those without the real fact, the other matters in one half only.
    bool Gains = (S.Facts & Real) || (Half == 0 && (S.Facts & Chance));
    Model.observe(S, with({}), with({0}), {true, Gains ? -6.0 : 6.0});
    Both[Half].push_back(&S);
  }
  std::vector<Effect> Cases = splitByFacts(Model, Both, 1);
  ASSERT_EQ(Cases.size(), 2U);
  EXPECT_EQ(Cases[0].When.Has, Real);
  EXPECT_GT(Cases[0].Gain.Odds, 10 * Cases[0].Loss.Odds);
  for (const Effect &Own : splitByFacts(Model, Both, 2))
    EXPECT_FALSE((Own.When.Lacks & Real) && (Own.When.Has & Chance));
}

TEST(SetAtom, ASwapIsUndone) {
  Point Start{{0, 1, 2, 3}, {}}, X = Start;
  setAtom({Atom::Inverted, 2, 0}, true, X);
  EXPECT_EQ(X.Slots, (Ordering{1, 2, 0, 3}));
  setAtom({Atom::Inverted, 2, 0}, false, X);
  EXPECT_EQ(X, Start);
}
