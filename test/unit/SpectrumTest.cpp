//===- SpectrumTest.cpp - Tests of the Spectrum library -------------------===//

#include "Poset/Spectrum/Spectrum.h"
#include "Enumerate.h"
#include "Poset/Order/Sampler.h"
#include "gtest/gtest.h"

using namespace poset;

static Atom randomAtom(SlotIndex NumSlots, Random &Rng) {
  auto A = static_cast<SlotIndex>(1 + Rng.below(NumSlots - 1));
  auto Below = [&](size_t N) { return static_cast<uint16_t>(Rng.below(N)); };
  switch (Rng.below(6)) {
  case 0:
    return {Atom::Present, Below(NumSlots)};
  case 1:
    return {Atom::Dropped, Below(NumSlots)};
  case 2:
    return {Atom::Value, 0, static_cast<uint16_t>(1 + Below(2))};
  default:
    return {Atom::Inverted, A, Below(A)};
  }
}

static Spectrum randomSpectrum(SlotIndex NumSlots, size_t NumTerms,
                               Random &Rng) {
  Spectrum F{1, std::vector<Term>(NumTerms)};
  for (Term &T : F.Terms) {
    T.Weight = 2 * Rng.fraction() - 1;
    for (size_t Left = 1 + Rng.below(3); Left; --Left)
      T.Atoms.push_back(randomAtom(NumSlots, Rng));
  }
  return F;
}

TEST(Minimize, MatchesBruteForceFromAnyAnchor) {
  std::vector<Ordering> All = allOrderings(5);
  for (unsigned Seed = 0; Seed != 600; ++Seed) {
    Random Rng(Seed);
    Spectrum F = randomSpectrum(5, 1 + Rng.below(40), Rng);
    double Least = INFINITY;
    for (const Ordering &Slots : All)
      for (uint8_t Value = 0; Value != 3; ++Value)
        Least = std::min(Least, F({Slots, {Value}}));
    Minimum Found = minimize(
        F, {All[Rng.below(All.size())], {static_cast<uint8_t>(Seed % 3)}});
    ASSERT_TRUE(Found.Exact) << Seed;
    ASSERT_TRUE(llvm::is_contained(All, Found.Where.Slots)) << Seed;
    ASSERT_NEAR(F(Found.Where), Least, 1e-9) << Seed;
  }
}

TEST(Minimize, MindsTheSign) {
  // The larger coefficient is the one to avoid.
  Spectrum F{0, {{{{Atom::Present, 1}}, 3}, {{{Atom::Present, 0}}, -1}}};
  EXPECT_EQ(minimize(F, {}).Where.Slots, Ordering{0});
}

TEST(Minimize, LeavesTheRestAsInTheAnchor) {
  Spectrum F{0, {{{{Atom::Dropped, 1}}, -1}, {{{Atom::Present, 4}}, -1}}};
  EXPECT_EQ(minimize(F, {{0, 1, 3, 2, 5}, {2}}).Where,
            (Point{{0, 3, 2, 4, 5}, {2}}));
}

TEST(Minimize, BreaksCycles) {
  Spectrum F{0,
             {{{{Atom::Inverted, 2, 1}}, -2},
              {{{Atom::Inverted, 1, 0}}, -3},
              {{{Atom::Inverted, 2, 0}}, 4}}};
  EXPECT_EQ(F(minimize(F, {{0, 1, 2}, {}}).Where), -3);
}

TEST(Minimize, StopsAtTheWorkLimit) {
  Random Rng(1);
  Spectrum F = randomSpectrum(60, 2000, Rng);
  Point Anchor{{}, {0}};
  Minimum Found = minimize(F, Anchor, 100'000);
  EXPECT_FALSE(Found.Exact);
  EXPECT_LE(F(Found.Where), F(Anchor));
  EXPECT_EQ(minimize(F, Anchor, 100'000).Where, Found.Where);
}
