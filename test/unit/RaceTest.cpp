//===- RaceTest.cpp - Tests of comparison under noise ---------------------===//

#include "Poset/Statistics/Race.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace poset;

namespace {
/// A machine that drifts, jitters and now and then stalls.
class ScriptedClock {
public:
  ScriptedClock(uint64_t Seed, std::vector<double> Ratios)
      : Rng(Seed), Ratios(std::move(Ratios)) {}

  std::vector<Pairs> race(const RaceRules &Rules) {
    auto Run = [&](std::optional<size_t> Index) {
      Speed *= 1 + 0.02 * (Rng.fraction() - 0.5);
      double Jitter = 1 + 0.15 * Rng.fraction() * Rng.fraction();
      return std::optional(Costs{(Index ? Ratios[*Index] : 1) * Speed * Jitter *
                                 (Rng.chance(0.05) ? 2 : 1)});
    };
    return cantFail(poset::race(Ratios.size(), Run, Rules, Rng));
  }

private:
  Random Rng;
  std::vector<double> Ratios;
  double Speed = 1;
};
} // namespace

static double rateOfGains(double Ratio, unsigned Repetitions, double MinGain) {
  constexpr unsigned Repeats = 2000;
  unsigned Gains = 0;
  for (unsigned Seed = 0; Seed != Repeats; ++Seed)
    Gains +=
        showsGain(ScriptedClock(Seed, {Ratio}).race({Repetitions})[0], MinGain);
  return double(Gains) / Repeats;
}

TEST(Verdict, NoiseIsRarelyAGain) {
  for (unsigned Repetitions : {10, 30, 100}) {
    EXPECT_LT(rateOfGains(1, Repetitions, 0), 0.012) << Repetitions;
    EXPECT_LT(rateOfGains(1, Repetitions, 0.01), 0.004) << Repetitions;
  }
}

TEST(Verdict, FindsARealGain) { EXPECT_GT(rateOfGains(0.95, 100, 0.01), 0.99); }

TEST(Verdict, IgnoresAGainBelowTheMinimum) {
  EXPECT_EQ(rateOfGains(0.95, 100, 0.06), 0);
}

TEST(Verdict, FindsTheWorkloadThatRegresses) {
  Pairs P{{2, {0.5, 1.1}}, {2, {1, 1}}};
  EXPECT_TRUE(showsGain(P, 0.01));
  EXPECT_EQ(findRegression(P, 0.01), 1U);
  EXPECT_EQ(findRegression(P, 0.2), std::nullopt);
}

TEST(Race, SpendsLittleOnLosers) {
  std::vector<Pairs> Results = ScriptedClock(1, {1.5, 0.9, 1.1}).race({40, 1});
  EXPECT_LT(Results[0].Challenger.size(), 8U);
  EXPECT_LT(Results[2].Challenger.size(), 8U);
  EXPECT_EQ(Results[1].Challenger.size(), 40U);
  EXPECT_NEAR(Results[1].ratio(0.9).Value, 0.9, 0.02);
}

TEST(Race, AHandicapCanMakeTheFasterOneLose) {
  std::vector<Pairs> Results =
      ScriptedClock(1, {0.8, 0.9}).race({40, 1, {1.4, 1}});
  EXPECT_LT(Results[0].Challenger.size(), 8U);
  EXPECT_EQ(Results[1].Challenger.size(), 40U);
}

TEST(Race, NobodyLeadsOnADisturbedBaseline) {
  Random Rng(1);
  unsigned BaselineRuns = 0;
  auto Run = [&](std::optional<size_t> Index) -> std::optional<Costs> {
    return Costs{!Index && ++BaselineRuns <= 8 ? 1.25 : 1};
  };
  for (const Pairs &P :
       cantFail(race(3, Run, {8, 0.95, {}, /*RematchRepetitions=*/16}, Rng)))
    EXPECT_EQ(guardedRatio(P), 1);
}

TEST(Race, ManyWorkloadsSeldomSeemToRegress) {
  Random Rng(1);
  auto Run = [&](std::optional<size_t>) -> std::optional<Costs> {
    Costs Spent(12);
    for (double &Cost : Spent)
      Cost = 1 + 0.2 * Rng.fraction();
    return Spent;
  };
  unsigned Blamed = 0;
  for (unsigned I = 0; I != 200; ++I) {
    Pairs P = cantFail(race(1, Run, {8}, Rng)).front();
    Blamed += guardedRatio(P) != P.ratio(VerdictConfidence).Value;
  }
  EXPECT_LT(Blamed, 40U);
}

TEST(Race, RunsTheBaselineInEveryLap) {
  Random Rng(1);
  std::string Order;
  auto Run = [&](std::optional<size_t> Index) -> std::optional<Costs> {
    Order += Index ? 'c' : 'b';
    return Costs{1};
  };
  cantFail(race(1, Run, {50}, Rng));
  std::map<std::string, unsigned> Repetitions;
  for (size_t I = 0; I != Order.size(); I += 2)
    ++Repetitions[Order.substr(I, 2)];
  EXPECT_EQ(Repetitions["bc"] + Repetitions["cb"], 50U);
  EXPECT_NEAR(Repetitions["bc"], 25, 10);
}

TEST(Statistics, MatchTheTables) {
  EXPECT_NEAR(studentQuantile(0.95, 1), 12.7062, 1e-4);
  EXPECT_NEAR(studentQuantile(0.99, 9), 3.2498, 1e-4);
  // Winsorised, these are 2, 2, 3, 4, 4: the squares sum to 4, over 3 times 2.
  Estimate Mean = trimmedMean({100, 2, 3, 4, -50}, 0.95);
  EXPECT_EQ(Mean.Value, 3);
  EXPECT_NEAR(Mean.High - 3, 4.3027 * std::sqrt(4.0 / 6), 1e-3);
}
