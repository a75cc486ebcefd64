//===- LearnTest.cpp - Tests of the Learn library -------------------------===//

#include "Enumerate.h"
#include "LessOrEqual.h"
#include "Poset/Learn/Assess.h"
#include "Poset/Learn/Correlation.h"
#include "Poset/Learn/Fit.h"
#include "Poset/Learn/Lasso.h"
#include "Poset/Order/Compare.h"
#include "Poset/Order/Sampler.h"
#include "gmock/gmock.h"

using namespace poset;
using testing::DoubleNear;
using testing::Pointwise;

/// A worked example on three slots, with solutions from scikit-learn's Lasso.
static const Ordering Examples[] = {{},     {0},    {1},       {2},
                                    {0, 1}, {1, 0}, {0, 1, 2}, {2, 1, 0}};
static const double Values[] = {10, 8, 10, 11, 8, 9.5, 9, 10.5};

static BitColumn columnOf(const Ordering &G) {
  BitColumn Column(std::size(Examples));
  for (auto [Row, X] : llvm::enumerate(Examples))
    if (lessOrEqual(G, X))
      Column.set(Row);
  return Column;
}

static void expectSolution(double Alpha, double Intercept,
                           const std::vector<double> &Weights) {
  Lasso Solver(Values);
  for (const Ordering &G : {Ordering{0}, Ordering{2}, Ordering{1, 0}})
    Solver.addColumn(columnOf(G));
  Solver.solve(Alpha, 1e-13);
  EXPECT_NEAR(Solver.intercept(), Intercept, 1e-8);
  EXPECT_THAT(Solver.weights().vec(), Pointwise(DoubleNear(1e-8), Weights));

  // No element of the poset correlates beyond the penalty, so that is optimal.
  std::vector<BitColumn> All;
  for (const Ordering &G : allOrderings(3))
    All.push_back(columnOf(G));
  EXPECT_NEAR(findBestConjunction(All, Solver.residuals(), {1}).Correlation,
              8 * Alpha, 1e-8);
}

TEST(Lasso, WorkedExample) {
  expectSolution(0.001, 9.998545455, {-1.992, 0.996363636, 1.491272727});
  expectSolution(0.1, 9.854545455, {-1.2, 0.636363636, 0.627272727});
}

TEST(Lasso, IsOptimalWithMoreColumnsThanRows) {
  constexpr double Alpha = 0.02;
  constexpr unsigned NumRows = 100;
  Random Rng(1);
  std::vector<double> Targets;
  std::vector<BitColumn> Columns(400, BitColumn(NumRows));
  for (unsigned Row = 0; Row != NumRows; ++Row) {
    Targets.push_back(Rng.normal());
    for (BitColumn &Column : Columns)
      if (Rng.chance(0.3))
        Column.set(Row);
  }
  Lasso Solver(Targets);
  for (const BitColumn &Column : Columns)
    Solver.addColumn(Column);
  Solver.solve(Alpha, 1e-12);
  std::vector<double> Residuals = Solver.residuals();
  for (auto [Column, Weight] : llvm::zip(Columns, Solver.weights())) {
    double Slope = 0;
    Column.forEachRow([&](size_t Row) { Slope += Residuals[Row] / NumRows; });
    if (Weight == 0)
      EXPECT_LE(std::abs(Slope), Alpha + 1e-9);
    else
      EXPECT_NEAR(Slope, std::copysign(Alpha, Weight), 1e-9);
  }
}

TEST(Correlation, MatchesBruteForce) {
  constexpr unsigned NumRows = 90, NumColumns = 12;
  for (unsigned Seed = 0; Seed != 200; ++Seed) {
    Random Rng(Seed);
    std::vector<BitColumn> Columns(NumColumns, BitColumn(NumRows));
    std::vector<double> Residuals;
    for (unsigned Row = 0; Row != NumRows; ++Row) {
      Residuals.push_back(Rng.fraction() - 0.5);
      for (BitColumn &Column : Columns)
        if (Rng.chance(0.6))
          Column.set(Row);
    }
    auto Correlate = [&](llvm::ArrayRef<unsigned> Factors) {
      double Sum = 0;
      for (unsigned Row = 0; Row != NumRows; ++Row)
        if (all_of(Factors, [&](unsigned F) { return Columns[F].test(Row); }))
          Sum += Residuals[Row];
      return std::abs(Sum);
    };
    double Best = 0;
    for (unsigned A = 0; A != NumColumns; ++A)
      for (unsigned B = A; B != NumColumns; ++B)
        for (unsigned C = B; C != NumColumns; ++C)
          Best = std::max(Best, Correlate({A, B, C}));
    Conjunction Found = findBestConjunction(Columns, Residuals, {3});
    ASSERT_NEAR(Found.Correlation, Best, 1e-12) << Seed;
    ASSERT_NEAR(Correlate(Found.Factors), Best, 1e-12) << Seed;
  }
}

TEST(Fit, WorkedExampleHasItsMinimiser) {
  std::vector<Sample> Samples;
  for (auto [X, Y] : llvm::zip(Examples, Values))
    Samples.push_back({{X, {}}, Y});
  FitOptions Options;
  Options.Alpha = 0.001;
  Options.MinSupport = 1;
  Spectrum F = fitSpectrum(Samples, {}, Options);
  for (const Sample &S : Samples)
    EXPECT_NEAR(F(S.X), S.Y, 0.02);
  EXPECT_THAT(minimize(F, {}).Where.Slots,
              testing::AnyOf(Ordering{0}, Ordering{0, 1}));
}

TEST(Fit, RecoversPlantedTermsThroughNoise) {
  Spectrum Truth{5,
                 {{{{Atom::Dropped, 3}}, 1},
                  {{{Atom::Inverted, 9, 2}}, -1.5},
                  {{{Atom::Dropped, 5}, {Atom::Dropped, 7}}, -1},
                  {{{Atom::Dropped, 1}, {Atom::Inverted, 8, 4}}, 2}}};
  Ordering Reference{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  Random Rng(1);
  auto Draw = [&] {
    return Point{samplePartialPermutation(Reference, 0, Rng), {}};
  };
  std::vector<Sample> Samples;
  while (Samples.size() != 600) {
    Point X = Draw();
    Samples.push_back({X, Truth(X) + 0.4 * (Rng.fraction() - 0.5)});
  }
  FitOptions Options;
  Options.Alpha = 0.004;
  Spectrum F = fitSpectrum(Samples, Reference, Options);

  double Squares = 0;
  for (unsigned I = 0; I != 500; ++I) {
    Point X = Draw();
    Squares += std::pow(F(X) - Truth(X), 2);
  }
  EXPECT_LT(std::sqrt(Squares / 500), 0.1);
  EXPECT_EQ(Truth(minimize(F, {Reference, {}}).Where), 2.5);
}

TEST(Fit, ConstantHasNoTerms) {
  Spectrum F = fitSpectrum({{{{0}, {}}, 0.1}, {{{1}, {}}, 0.1}}, {});
  EXPECT_EQ(F.Intercept, 0.1);
  EXPECT_TRUE(F.Terms.empty());
}

/// Dropping slot 0 costs \p Effect, under noise of about 0.03.
static Dataset noisyDataset(double Effect) {
  Dataset Data{{}, {0, 1, 2, 3, 4, 5}, {}};
  Random Rng(1);
  while (Data.Samples.size() != 100) {
    Point X{Data.Reference, {}};
    llvm::erase_if(X.Slots, [&](SlotIndex) { return Rng.chance(0.3); });
    double Y =
        (llvm::is_contained(X.Slots, 0) ? 0 : Effect) + 0.1 * Rng.fraction();
    Data.Samples.push_back({X, Y});
  }
  return Data;
}

TEST(Assess, TellsARealTermFromChance) {
  Dataset Data = noisyDataset(0.5);
  Spectrum Claimed{0,
                   {{{{Atom::Dropped, 0}}, 0.5}, {{{Atom::Dropped, 1}}, 0.5}}};
  Random Rng(1);
  std::vector<TermRange> Ranges = bootstrapTerms(Claimed, Data, Rng);
  EXPECT_NEAR(Ranges[0].Low, 0.5, 0.05);
  EXPECT_LT(Ranges[0].Low, Ranges[0].High);
  EXPECT_NEAR(Ranges[0].Support, 30, 10);
  EXPECT_TRUE(Ranges[1].Low <= 0 && Ranges[1].High >= 0);
}

TEST(Assess, CannotPredictNoise) {
  Random Rng(1);
  EXPECT_GT(rSquared(crossValidate(noisyDataset(0.5), Rng)), 0.95);
  EXPECT_LT(rSquared(crossValidate(noisyDataset(0), Rng)).value_or(1), 0);
}
