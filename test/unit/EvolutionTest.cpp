//===- EvolutionTest.cpp - Tests of INCREA and GPEA, on scripts -----------===//

#include "Poset/Search/Evolution.h"
#include "Poset/Evaluate/SmallInputFilter.h"
#include "Poset/Pipeline/Catalogue.h"
#include "gmock/gmock.h"

using namespace llvm;
using namespace poset;
using testing::ElementsAre;

/// Compares two candidates whose runs cycle through the given costs. Returns
/// the standing of the first, and how often each was run.
static std::tuple<Standing, size_t, size_t>
duel(std::vector<double> OfA, std::vector<double> OfB,
     SequentialTestRules Rules = {}) {
  LogCosts A, B;
  auto Run = [&](const LogCosts &Whose) {
    const std::vector<double> &Script = &Whose == &A ? OfA : OfB;
    return Script[Whose.size() % Script.size()];
  };
  Standing Result = compareFitness(A, B, Run, Rules);
  return {Result, A.size(), B.size()};
}

TEST(SequentialTest, PrefersTheLowerCostAtOnceIfTheGapIsWide) {
  EXPECT_EQ(duel({1}, {2}), std::tuple(Standing::Better, 1, 1));
  EXPECT_EQ(duel({2}, {1}), std::tuple(Standing::Worse, 1, 1));
}

TEST(SequentialTest, RunsMoreForANarrowGapOrAHigherConfidence) {
  EXPECT_EQ(duel({1}, {1.07}), std::tuple(Standing::Better, 2, 2));
  EXPECT_EQ(duel({1}, {1.07}, {0.95}), std::tuple(Standing::Undecided, 5, 5));
}

TEST(SequentialTest, FindsEqualityOnceRunsOutweighThePrior) {
  EXPECT_EQ(duel({1}, {1}), std::tuple(Standing::Undecided, 5, 5));
  auto [Result, OfA, OfB] = duel({1}, {1}, {0.7, 1, 100, 0.15});
  EXPECT_EQ(Result, Standing::Same);
  EXPECT_LT(OfA + OfB, 100U);
}

TEST(SequentialTest, RunsTheNoisierCandidateMore) {
  auto [Result, OfA, OfB] = duel({1.2}, {0.9, 1.1}, {0.999, 2, 50, 0.01});
  EXPECT_EQ(Result, Standing::Worse);
  EXPECT_GT(OfB, 2 * OfA);
}

TEST(SequentialTest, TakesAFailureAsFinal) {
  EXPECT_EQ(duel({INFINITY}, {1}, {0.7, 3}), std::tuple(Standing::Worse, 1, 3));
  EXPECT_EQ(duel({1}, {1, INFINITY}), std::tuple(Standing::Better, 2, 2));
}

namespace {
/// Algorithm 0 takes n * n, algorithm 1 takes 20 * n and two halves, and
/// algorithm 2 never ends. The tunable is best at 100.
struct Sorting : FitnessFunction {
  bool admit() override {
    bool HasRoom = Trials != MaxTrials;
    Trials += HasRoom;
    return HasRoom;
  }
  double progress() const override { return double(Trials) / MaxTrials; }
  bool isOver() const override { return false; }
  double run(const Genome &G, uint64_t Size) override {
    Spent += double(Size);
    return costOf(G, Size) * std::exp(0.01 * Noise.normal());
  }
  void noteGeneration(uint64_t Size, size_t Population) override {
    Sizes.push_back(Size);
    Largest = std::max(Largest, Population);
  }

  static double sort(const Setting &S, int64_t N) {
    int64_t Algorithm = S.Values[upper_bound(S.Cutoffs, N) - S.Cutoffs.begin()];
    if (N < 2 || Algorithm == 0)
      return double(N * N);
    return Algorithm == 1 ? 20.0 * double(N) + 2 * sort(S, N / 2) : INFINITY;
  }
  static double costOf(const Genome &G, uint64_t Size) {
    return sort(G.Settings[0], int64_t(Size)) *
           (1 +
            0.1 * std::abs(std::log2(double(G.Settings[1].Values[0]) / 100)));
  }
  /// Switching at 64, with the best tunable.
  static double least() { return sort({{0, 1}, {64}}, 3000); }

  SearchProblem Passes{"O3", "", stockVocabulary(OptimizationLevel::O3)};
  EvolutionProblem Problem{
      Passes,
      /*OrderingIsFrozen=*/true,
      {{"sort", {"a", "b", "c"}, 0, 0, 2}, {"block", {}, 8, 1, 4096}},
      {4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 3000},
      {Passes.Vocab.reference(), {{{0}}, {{8}}}}};
  unsigned Trials = 0, MaxTrials = 1500;
  double Spent = 0;
  Random Noise{7};
  std::vector<uint64_t> Sizes;
  size_t Largest = 0;
};
} // namespace

TEST(Evolution, IncreaClimbsTheLadderAndFindsTheCutoffCheaply) {
  Sorting Small, Large;
  EvolutionOptions Options;
  Options.StopAtTarget = true;
  Random Rng(1);
  std::vector<Genome> Best = runIncrea(Small.Problem, Options, Small, Rng);
  EXPECT_EQ(Small.Sizes, Small.Problem.Sizes);
  EXPECT_EQ(Best.size(), 2U);
  EXPECT_THAT(Small.Largest, testing::AllOf(testing::Gt(2U), testing::Le(10U)));
  EXPECT_LT(Sorting::costOf(Best.front(), 3000), 1.1 * Sorting::least());

  Best = runGpea(Large.Problem, Options, Large, Rng);
  EXPECT_THAT(Large.Sizes, testing::Each(3000U));
  EXPECT_EQ(Large.Spent, 3000.0 * Large.Trials);
  EXPECT_LT(Sorting::costOf(Best.front(), 3000), 1.1 * Sorting::least());
}

TEST(Evolution, IncreaReachesTheTargetOnAnyBudget) {
  Sorting Fitness;
  Fitness.MaxTrials = 5;
  Random Rng(1);
  runIncrea(Fitness.Problem, {}, Fitness, Rng);
  EXPECT_EQ(Fitness.Sizes, Fitness.Problem.Sizes);
  EXPECT_EQ(Fitness.Trials, 5U);
}

TEST(Evolution, CrossoverKeepsEachParentsOrder) {
  EXPECT_THAT(crossOver({2, 0, 4, 1, 3}, {5, 1, 3, 0}, 3),
              ElementsAre(2, 0, 1, 5, 3));
}

TEST(Choices, SimplifyingDropsWhatIsNeverChosen) {
  Setting Plain = Setting{{0, 0, 2, 1, 1}, {4, 9, 9, 20}}.simplified();
  EXPECT_THAT(Plain.Values, ElementsAre(0, 1));
  EXPECT_THAT(Plain.Cutoffs, ElementsAre(9));
}

TEST(SmallInputFilter, ConfirmsOnlyWhatWouldLeadAndMovesUpWhenMisled) {
  SmallInputFilter Filter(0, 2);
  ASSERT_TRUE(Filter.wantsConfirmation(0.8));
  Filter.confirm(0.8, 0.9);
  EXPECT_FALSE(Filter.wantsConfirmation(0.88));
  EXPECT_DOUBLE_EQ(Filter.predict(0.88), 0.99);
  EXPECT_GT(Filter.predict(0.799), 0.9);
  Filter.confirm(0.5, 1.2);
  EXPECT_EQ(Filter.sizeIndex(), 0U);
  // The other way round: no better on the screen, but much better at the top.
  Filter.confirm(0.81, 0.6);
  EXPECT_EQ(Filter.sizeIndex(), 1U);
}
