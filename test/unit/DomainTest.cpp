//===- DomainTest.cpp - Tests of the three posets -------------------------===//

#include "Enumerate.h"
#include "LessOrEqual.h"
#include "Poset/Order/Compare.h"
#include "gmock/gmock.h"
#include <map>
#include <set>

using namespace poset;

using Elements = std::multiset<Ordering>;
static constexpr Direction BothWays[] = {Direction::Up, Direction::Down};

static Elements covers(const Domain &D, Direction Way, Ordering X) {
  Elements Found;
  D.forEachCover(Way, X, [&](Ordering &Cover) { Found.insert(Cover); });
  return Found;
}

static bool isBeyond(Direction Way, const Ordering &From, const Ordering &To) {
  return From != To &&
         (Way == Direction::Up ? lessOrEqual(From, To) : lessOrEqual(To, From));
}

TEST(Domain, SizesAndCoverCounts) {
  const std::pair<size_t, size_t> AtSeven[] = {
      {13700, 57085}, {128, 7 * 64}, {5040, 5040 * 3}};
  for (auto [Kind, Counts] : llvm::zip(AllDomains, AtSeven))
    for (Direction Way : BothWays) {
      Domain D(Kind, 7);
      std::vector<Ordering> All = allElements(D);
      size_t Edges = 0;
      for (const Ordering &X : All)
        Edges += covers(D, Way, X).size();
      EXPECT_EQ(std::pair(All.size(), Edges), Counts);
    }
}

TEST(Domain, CoversHaveNothingBetween) {
  for (DomainKind Kind : AllDomains)
    for (Direction Way : BothWays) {
      Domain D(Kind, 4);
      std::vector<Ordering> All = allElements(D);
      for (const Ordering &X : All) {
        Elements Wanted;
        for (const Ordering &Y : All)
          if (isBeyond(Way, X, Y) && llvm::none_of(All, [&](const Ordering &Z) {
                return isBeyond(Way, X, Z) && isBeyond(Way, Z, Y);
              }))
            Wanted.insert(Y);
        ASSERT_EQ(covers(D, Way, X), Wanted);
      }
    }
}

TEST(Domain, TreesVisitEachElementOnceByCovers) {
  for (DomainKind Kind : AllDomains)
    for (Direction Way : BothWays)
      for (size_t Size = 0; Size <= 7; ++Size) {
        Domain D(Kind, Size);
        Elements Visited;
        std::function<void(Ordering &)> Visit = [&](Ordering &X) {
          Visited.insert(X);
          Elements Next = covers(D, Way, X);
          D.forEachChild(Way, X, [&](Ordering &Child) {
            ASSERT_TRUE(Next.count(Child));
            Visit(Child);
          });
        };
        Ordering Root = D.root(Way);
        Visit(Root);
        std::vector<Ordering> All = allElements(D);
        ASSERT_TRUE(Visited == Elements(All.begin(), All.end())) << Size;
      }
}

TEST(Domain, MovesAreDistinctAndGoOneWay) {
  Random Rng(1);
  for (DomainKind Kind : AllDomains)
    for (Direction Way : BothWays) {
      Domain D(Kind, 3);
      std::set<Ordering> Wandered;
      for (unsigned I = 0; I != 20000; ++I) {
        Ordering X = D.root(Way);
        D.wander(Way, X, Rng);
        Wandered.insert(X);
      }
      std::vector<Ordering> All = allElements(D);
      EXPECT_EQ(Wandered, std::set<Ordering>(All.begin(), All.end()));
      for (const Ordering &X : All) {
        std::set<Ordering> Reached;
        for (size_t I = 0; I != D.numMoves(Way, X); ++I) {
          Ordering Y = X;
          D.move(Way, Y, I);
          ASSERT_TRUE(D.contains(Y) && isBeyond(Way, X, Y) &&
                      Reached.insert(Y).second);
        }
      }
    }
}

static void expectTestsAgree(const Ordering &G, const Ordering &X) {
  Point Upper{X, {}};
  Positions Where(X);
  bool ByMasks = lessOrEqual(G, X);
  ASSERT_EQ(KendallTest(G).isBelow(Where), ByMasks);
  ASSERT_EQ(llvm::all_of(atomsAbove(G),
                         [&](Atom Fact) { return holds(Fact, Upper, Where); }),
            ByMasks);
}

TEST(Compare, KendallTauAgreesWithMasks) {
  std::vector<Ordering> All = allOrderings(5);
  for (const Ordering &G : All)
    for (const Ordering &X : All)
      expectTestsAgree(G, X);

  // Random pairs are hardly ever comparable, so these are near each other.
  Random Rng(1);
  Domain D(DomainKind::PartialPermutations, 100);
  for (unsigned I = 0; I != 300; ++I) {
    Ordering X = D.sample(SamplerKind::Uniform, Rng), G = X;
    D.wander(Direction::Down, G, Rng);
    ASSERT_TRUE(lessOrEqual(G, X));
    expectTestsAgree(G, X);
    if (size_t Size = G.size())
      std::swap(G[Rng.below(Size)], G[Rng.below(Size)]);
    expectTestsAgree(G, X);
  }
}

TEST(Compare, ImpliedAtomsAreLeftOut) {
  std::vector<Atom> Wanted{
      {Atom::Present, 3}, {Atom::Inverted, 1, 0}, {Atom::Inverted, 2, 1}};
  EXPECT_EQ(atomsAbove({2, 1, 0, 3}), Wanted);
}

TEST(Domain, SamplersHaveTheirDistributions) {
  constexpr double Draws = 60000;
  for (DomainKind Kind : AllDomains)
    for (SamplerKind Status :
         {SamplerKind::UniformLength, SamplerKind::Uniform}) {
      Domain D(Kind, 4);
      Random Rng(1);
      std::map<Ordering, double> Counts;
      for (unsigned I = 0; I != Draws; ++I)
        ++Counts[D.sample(Status, Rng)];
      std::vector<Ordering> All = allElements(D);
      ASSERT_EQ(Counts.size(), All.size());
      std::map<size_t, double> OfLength;
      for (const Ordering &X : All)
        ++OfLength[X.size()];
      double ChiSquared = 0, Size = static_cast<double>(All.size());
      for (const Ordering &X : All) {
        double Wanted =
            Status == SamplerKind::Uniform
                ? Draws / Size
                : Draws / double(OfLength.size()) / OfLength[X.size()];
        ChiSquared += std::pow(Counts[X] - Wanted, 2) / Wanted;
      }
      EXPECT_LT(ChiSquared, Size + 4 * std::sqrt(2 * Size));
    }
}

TEST(Domain, UniformSamplesOfManySlotsLackAboutOne) {
  Domain D(DomainKind::PartialPermutations, 500);
  Random Rng(1);
  size_t Absent = 0;
  for (unsigned I = 0; I != 2000; ++I)
    Absent += 500 - D.sample(SamplerKind::Uniform, Rng).size();
  EXPECT_NEAR(Absent, 2000, 150);
}
