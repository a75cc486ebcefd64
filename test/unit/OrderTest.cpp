//===- OrderTest.cpp - Tests of the Order library -------------------------===//

#include "Enumerate.h"
#include "LessOrEqual.h"
#include "Poset/Order/Compare.h"
#include "Poset/Order/Difference.h"
#include "Poset/Order/Sampler.h"
#include "gtest/gtest.h"
#include <map>
#include <rapidcheck/gtest.h>

using namespace poset;

TEST(Order, CountsOfComparablePairs) {
  const size_t Elements[] = {1, 2, 5, 16, 65, 326};
  const size_t Comparable[] = {1, 3, 14, 102, 1094, 16170};
  for (SlotIndex N = 0; N != 6; ++N) {
    std::vector<Ordering> All = allOrderings(N);
    size_t Count = 0;
    for (const Ordering &G : All)
      for (const Ordering &X : All)
        Count += lessOrEqual(G, X);
    EXPECT_EQ(All.size(), Elements[N]);
    EXPECT_EQ(Count, Comparable[N]);
  }
}

TEST(Order, InversionsOnlyGoUp) {
  EXPECT_TRUE(lessOrEqual({0, 1}, {1, 0}));
  EXPECT_FALSE(lessOrEqual({1, 0}, {0, 1}));
  EXPECT_FALSE(lessOrEqual({0, 2, 1}, {1, 2, 0}));
  EXPECT_FALSE(lessOrEqual({1, 2, 0}, {0, 2, 1}));
}

TEST(Order, AtomsAreRelativeToTheReference) {
  std::vector<Atom> Wanted{{Atom::Dropped, 1},
                           {Atom::Present, 3},
                           {Atom::Inverted, 2, 0},
                           {Atom::Value, 1, 2}};
  std::vector<Atom> Atoms = atomsOf({{2, 0, 3}, {0, 2}}, {0, 1, 2});
  EXPECT_TRUE(std::is_permutation(Atoms.begin(), Atoms.end(), Wanted.begin(),
                                  Wanted.end()));
}

RC_GTEST_PROP(Difference, PatchUndoesIt, ()) {
  auto Any = rc::gen::unique<Ordering>(rc::gen::inRange<SlotIndex>(0, 200));
  Ordering From = *Any, To = *Any;
  RC_ASSERT(patch(From, difference(From, To)).value_or(Ordering{999}) == To);
}

TEST(Difference, IsShortest) {
  EXPECT_EQ(distance({{0, 1, 2, 3, 4}, {0}}, {{1, 2, 3, 4, 0}, {0}}), 1U);
  EXPECT_EQ(distance({{0, 1, 2}, {0}}, {{0, 2, 3}, {1}}), 3U);
}

TEST(Difference, RefusesEditsThatDoNotFit) {
  EXPECT_FALSE(patch({0, 1}, {{2}, {}}));
  EXPECT_FALSE(patch({0, 1}, {{}, {{1, 0}}}));
  EXPECT_FALSE(patch({0, 1}, {{}, {{2, 3}}}));
}

TEST(Sampler, LengthsAndOrdersAreUniform) {
  Random Rng(1);
  std::map<Ordering, double> Counts;
  for (unsigned I = 0; I != 48000; ++I)
    ++Counts[samplePartialPermutation({0, 1, 2}, 0, Rng)];
  const double ByLength[] = {12000, 4000, 2000, 2000};
  ASSERT_EQ(Counts.size(), 16U);
  for (const auto &[Sample, Count] : Counts)
    EXPECT_NEAR(Count / ByLength[Sample.size()], 1, 0.07);
}

TEST(Sampler, WeightsAreRespected) {
  Random Rng(1);
  double Counts[3] = {};
  for (unsigned I = 0; I != 8000; ++I)
    ++Counts[Rng.weighted({3, 0, 1})];
  EXPECT_NEAR(Counts[0], 6000, 150);
  EXPECT_EQ(Counts[1], 0);
}
