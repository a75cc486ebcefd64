//===- ReduceTest.cpp - Tests of taking plans apart -----------------------===//

#include "Poset/Search/Reduce.h"
#include "gmock/gmock.h"

using namespace llvm;
using namespace poset;
using testing::ElementsAre;

/// Slots a to h, of which h is optional, and a parameter p.
static Vocabulary makeWords() {
  Vocabulary Vocab{{}, {{"p", {10, 20}}}};
  for (char Name = 'a'; Name <= 'h'; ++Name)
    Vocab.Slots.push_back(
        {{Name}, {Name}, "", Nesting::Function, /*Optional=*/Name == 'h'});
  return Vocab;
}

TEST(Reduce, RemovesEachEditAlone) {
  Point Module{{0, 2, 3, 4, 5, 6, 7}, {1}}, Hot{{6, 0, 2, 3, 4, 5, 7}, {2}};
  FunctionKey Key{"hot", ""};
  Spectrum Belief{0, {{{{Atom::Present, 7}}, -0.5}}};
  std::vector<std::string> Edits;
  std::vector<std::pair<Point, Point>> Rest;
  for (const Removal &R :
       removeEachEdit(makeWords(), {Module, {{Key, Hot}}}, Belief)) {
    Edits.push_back(R.Edit);
    Rest.emplace_back(R.Without.Module, R.Without.pointFor(Key));
  }
  ASSERT_THAT(Edits, ElementsAre("add h after g", "drop b", "set p=10",
                                 "move g first, in 1 function",
                                 "set p=20, in 1 function"));
  EXPECT_EQ(Rest[0], std::pair(Point{{0, 2, 3, 4, 5, 6}, {1}},
                               Point{{6, 0, 2, 3, 4, 5}, {2}}));
  EXPECT_EQ(Rest[2], std::pair(Point{Module.Slots, {0}}, Hot));
  EXPECT_EQ(Rest[3], std::pair(Module, Point{Module.Slots, {2}}));
  EXPECT_EQ(Rest[4], std::pair(Module, Point{Hot.Slots, {1}}));
}

TEST(Reduce, FindsTheFewestPassesThatFail) {
  Point Reference = makeWords().reference();
  Phase Failing{Reference, {}}, Cause{{{5, 2}, {2}}, {}};
  Failing.Functions[{"f", ""}] = {{0, 1}, {2}};
  Failing.Functions[{"g", ""}] = {{0, 5, 1, 3, 2, 4, 7}, {2}};
  Phase Reduced =
      reduceFailure(Failing, [&](const Phase &P) { return hasPart(P, Cause); });
  EXPECT_EQ(Reduced.Module, Cause.Module);
  EXPECT_TRUE(Reduced.Functions.empty());
  EXPECT_FALSE(hasPart({{Reference.Slots, {2}}, {}}, Cause));
  EXPECT_FALSE(hasPart({{{5, 2}, {1}}, {}}, Cause));
}

TEST(Reduce, GoesBackForWhatIsNoLongerNeeded) {
  // Slot 0 is needed only for as long as slot 6 is there.
  Phase Reduced =
      reduceFailure({makeWords().reference(), {}}, [](const Phase &P) {
        Positions Where(P.Module.Slots);
        return Where.has(1) && Where.has(5) && (Where.has(0) || !Where.has(6));
      });
  EXPECT_THAT(Reduced.Module.Slots, ElementsAre(1, 5));
}
