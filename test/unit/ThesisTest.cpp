//===- ThesisTest.cpp - Tests of the searches, and of a whole fit ---------===//

#include "Poset/Learn/Thesis.h"
#include "Enumerate.h"
#include "LessOrEqual.h"
#include "Poset/Learn/Kernels.h"
#include "Poset/Order/Compare.h"
#include "gmock/gmock.h"

using namespace poset;

static std::vector<Sample> draw(const Domain &D, size_t Count,
                                const Spectrum &F, double Noise, Random &Rng) {
  std::vector<Sample> Samples;
  while (Samples.size() != Count) {
    Point X{D.sample(SamplerKind::UniformLength, Rng), {}};
    Samples.push_back({X, F(X) + Noise * Rng.normal()});
  }
  return Samples;
}

static LearningOptions searching(SearchKind Search) {
  LearningOptions Options;
  Options.Search = Search;
  return Options;
}

TEST(Kernels, MatchAPlainLoop) {
  Random Rng(1);
  for (size_t Rows : {1, 63, 64, 65, 1000}) {
    BitColumn A(Rows), B(Rows);
    std::vector<double> Values;
    Tally Wanted{};
    for (size_t Row = 0; Row != Rows; ++Row) {
      Values.push_back(Rng.normal());
      for (BitColumn *Column : {&A, &B})
        if (Rng.chance(0.7))
          Column->set(Row);
      if (A.test(Row) && B.test(Row))
        Wanted = {Wanted.Sum + Values[Row],
                  Wanted.Magnitude + std::abs(Values[Row]), Wanted.Count + 1};
    }
    Tally Found = RealColumn(Values).tally(A, B);
    EXPECT_NEAR(Found.Sum, Wanted.Sum, 1e-10);
    EXPECT_NEAR(Found.Magnitude, Wanted.Magnitude, 1e-10);
    EXPECT_EQ(Found.Count, Wanted.Count);
    EXPECT_EQ(A.countCommon(B), Wanted.Count);
  }
}

TEST(Searches, CorrelationMatchesBruteForce) {
  constexpr double Rows = 70, Delta = 0.03;
  for (DomainKind Kind : AllDomains)
    for (unsigned Seed = 0; Seed != 10; ++Seed) {
      Domain D(Kind, 5);
      Random Rng(Seed);
      std::vector<Sample> Samples = draw(D, Rows, {}, 1, Rng);
      std::vector<double> Residuals;
      Residuals.reserve(Samples.size());
      for (const Sample &S : Samples)
        Residuals.push_back(S.Y);
      auto Correlate = [&](const Ordering &G) {
        double Sum = 0;
        for (const Sample &S : Samples)
          Sum += lessOrEqual(G, S.X.Slots) ? S.Y : 0;
        return std::abs(Sum);
      };
      double Best = 0;
      for (const Ordering &G : allElements(D))
        Best = std::max(Best, Correlate(G));

      for (SearchKind Search :
           {SearchKind::Exact, SearchKind::Delta, SearchKind::UCT})
        for (bool KendallTau : {false, true}) {
          LearningOptions Options = searching(Search);
          Options.Delta = Delta;
          Options.KendallTau = KendallTau;
          FrequencySearch Finder(Samples, D, Options);
          Summit Found = Finder.run(Residuals, 0, 1, Rng);
          ASSERT_TRUE(Found.Finished && D.contains(*Found.Where));
          ASSERT_NEAR(Correlate(*Found.Where), Found.Value, 1e-9);
          ASSERT_NEAR(Found.Value, Best,
                      Search == SearchKind::Delta ? Delta * Rows : 1e-9);
          ASSERT_FALSE(Finder.run(Residuals, Best + 1e-9, 1, Rng).Where);
        }
    }
}

static Spectrum randomSpectrum(const Domain &D, Random &Rng) {
  Spectrum F{3, {}};
  while (F.Terms.size() != 12) {
    Ordering G = D.sample(SamplerKind::UniformLength, Rng);
    G.resize(std::min<size_t>(G.size(), 3));
    F.Terms.push_back({atomsAbove(G), Rng.normal()});
  }
  return F;
}

TEST(Searches, MinimumMatchesBruteForce) {
  for (DomainKind Kind : AllDomains)
    for (unsigned Seed = 0; Seed != 30; ++Seed) {
      Domain D(Kind, 5);
      Random Rng(Seed);
      Spectrum F = randomSpectrum(D, Rng);
      double Least = INFINITY;
      for (const Ordering &X : allElements(D))
        Least = std::min(Least, F({X, {}}));
      for (SearchKind Search : {SearchKind::Exact, SearchKind::Delta,
                                SearchKind::UCT, SearchKind::Fast}) {
        LearningOptions Options = searching(Search);
        Options.Delta = 0.5;
        Summit Found = findLeast(F, D, D.reference(), 1, Options, Rng);
        ASSERT_TRUE(Found.Finished && D.contains(*Found.Where));
        ASSERT_NEAR(F({*Found.Where, {}}), Least,
                    Search == SearchKind::Delta ? 0.5 : 1e-9);
      }
    }
}

TEST(Searches, BoundsAndDeltaSaveWork) {
  Domain D(DomainKind::Subsets, 10);
  size_t Visits = 0;
  auto Count = [&](double Delta, uint64_t Budget, double Slope) {
    auto Appraise = [&](const Ordering &X) {
      ++Visits;
      return Appraisal{0, 3 - Slope * static_cast<double>(X.size())};
    };
    Visits = 0;
    bool Finished =
        reverseSearch({D, Direction::Up, Appraise}, Delta, Budget).Finished;
    return std::pair(Visits, Finished);
  };
  EXPECT_THAT(Count(0, 1024, 0), testing::Pair(1024, true));
  EXPECT_THAT(Count(0, 1023, 0), testing::Pair(1023, false));
  EXPECT_THAT(Count(0, 1024, 1), testing::Pair(1 + 10 + 45 + 120, true));
  EXPECT_THAT(Count(1, 1024, 1), testing::Pair(1 + 10 + 45, true));
}

TEST(Searches, UCTFollowsItsRewards) {
  // One subset in a million is best, and the bound is of no help.
  auto Appraise = [](const Ordering &X) {
    double Score = 0;
    for (SlotIndex Slot : X)
      Score += Slot < 4 ? 1 : -0.2;
    return Appraisal{Score, 5};
  };
  Random Rng(1);
  Landscape L{{DomainKind::Subsets, 20}, Direction::Up, Appraise};
  EXPECT_EQ(searchByUCT(L, 20000, Rng).Where, (Ordering{0, 1, 2, 3}));
}

TEST(Thesis, EverySearchRecoversAPlantedFunction) {
  const Spectrum Selection{10,
                           {{atomsAbove({1}), -2},
                            {atomsAbove({4}), 1},
                            {atomsAbove({0, 2}), -1.5}}},
      Order{10, {{atomsAbove({1, 0}), -2}, {atomsAbove({5, 4, 3}), 1.5}}};
  for (DomainKind Kind : AllDomains) {
    Domain D(Kind, 6);
    Spectrum Truth = D.selects() ? Selection : Order;
    if (D.selects() && D.orders())
      llvm::append_range(Truth.Terms, Order.Terms);
    double Least = Truth(minimize(Truth, {D.reference(), {}}).Where);
    Random Rng(1);
    std::vector<Sample> Samples = draw(D, 300, Truth, 0.05, Rng);
    for (SearchKind Search : {SearchKind::Exact, SearchKind::Delta,
                              SearchKind::UCT, SearchKind::Fast}) {
      LearningOptions Options = searching(Search);
      if (Search == SearchKind::UCT)
        Options.Budget = 1000;
      Lesson Learnt = fitAndMinimize(Samples, D, D.reference(), Options);
      EXPECT_TRUE(Learnt.Finished && D.contains(Learnt.Minimizer));
      EXPECT_GT(Learnt.RSquared, 0.98);
      EXPECT_EQ(Truth({Learnt.Minimizer, {}}), Least);
    }
  }
}

TEST(Thesis, TheTestSetIsUnseen) {
  Domain D(DomainKind::PartialPermutations, 8);
  Random Rng(1);
  std::vector<Sample> Noise = draw(D, 500, {}, 1, Rng);
  for (SearchKind Search : {SearchKind::Delta, SearchKind::Fast})
    EXPECT_LT(fitAndMinimize(Noise, D, D.reference(), searching(Search))
                  .RSquared.value_or(1),
              0.05);
}

TEST(Thesis, AConstantKeepsTheAnchor) {
  Domain D(DomainKind::PartialPermutations, 4);
  Random Rng(1);
  Lesson Learnt = fitAndMinimize(draw(D, 20, {0.1, {}}, 0, Rng), D, {1, 2}, {});
  EXPECT_EQ(Learnt.Fitted.Intercept, 0.1);
  EXPECT_FALSE(Learnt.RSquared);
  EXPECT_EQ(Learnt.Minimizer, (Ordering{1, 2}));
}

TEST(Thesis, StopsWhenTold) {
  Domain D(DomainKind::PartialPermutations, 40);
  Random Rng(1);
  std::vector<Sample> Samples = draw(D, 200, {}, 1, Rng);
  for (SearchKind Search :
       {SearchKind::Exact, SearchKind::UCT, SearchKind::Fast}) {
    LearningOptions Options = searching(Search);
    Options.ShouldStop = [] { return true; };
    EXPECT_FALSE(fitAndMinimize(Samples, D, D.reference(), Options).Finished);
  }
}
