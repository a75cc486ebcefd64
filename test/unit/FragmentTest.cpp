//===- FragmentTest.cpp - The stack of one file of a program --------------===//

#include "Poset/Image/Compare.h"
#include "gmock/gmock.h"

using namespace llvm;
using namespace poset;
using testing::ElementsAre;

namespace {
/// 'outer' calls 'inner', which calls 'send' in another file. The deepest chain
/// is that of 'large'.
struct Fragment : testing::Test {
  Fragment() {
    add("outer", 16, {{"inner", 1, 16, true}});
    add("inner", 8, {{"send", NoSymbol, 8, true}}).IsGlobal = false;
    add("large", 400, {});
    Old = New;
  }

  ImageSymbol &add(StringRef Name, unsigned Frame,
                   std::vector<ImageCall> Calls) {
    ImageSymbol &F = New.Symbols.emplace_back(ImageSymbol{Name.str()});
    F.IsGlobal = true;
    F.Code = FunctionCode{trait::Decoded, Frame};
    F.Code->Calls = std::move(Calls);
    return F;
  }
  FunctionCode &inner() { return *New.Symbols[1].Code; }
  std::vector<Harm> harms(bool IsFragment = true) const {
    Yardstick Against{{Old}};
    Against.Allowed.IsFragment = IsFragment;
    return compareImages(Against, {New}, {});
  }

  Image Old, New{/*IsLinked=*/false, /*IsBareMetal=*/true};
};
} // namespace

TEST_F(Fragment, AnyChainMayBePartOfTheDeepest) {
  EXPECT_TRUE(harms().empty());
  inner().Frame = inner().Calls[0].Depth = 16;
  EXPECT_TRUE(harms(/*IsFragment=*/false).empty());
  ASSERT_EQ(harms().size(), 2U);
  EXPECT_EQ(harms()[1].What, "the calls from 'outer' to 'send' take 32 bytes "
                             "of stack, and took 24");
  EXPECT_THAT(harms()[1].Functions, ElementsAre("inner"));
}

TEST_F(Fragment, ALostTailCallIsBlamedOnItsMaker) {
  Old.Symbols[1].Code->Calls[0].Depth = 0;
  ASSERT_EQ(harms().size(), 1U);
  EXPECT_THAT(harms()[0].Functions, ElementsAre("inner"));
}

TEST_F(Fragment, AFrameMayGrowByWhatItsCallerSaves) {
  inner().Frame = inner().Calls[0].Depth = 16;
  FunctionCode &Outer = *New.Symbols[0].Code;
  Outer.Frame = Outer.Calls[0].Depth = 8;
  EXPECT_TRUE(harms().empty());
}

TEST_F(Fragment, ACallThroughARegisterIsTheSameCall) {
  inner().Mentions = std::exchange(inner().Calls, {});
  inner().Traits |= trait::CallsIndirectly;
  EXPECT_TRUE(harms().empty());
  std::swap(Old, New);
  EXPECT_TRUE(harms().empty());
}

TEST_F(Fragment, OutlinedCodeIsBlamedOnOutlining) {
  inner().Calls = {{"OUTLINED_FUNCTION_0", 3, 8, true}};
  add("OUTLINED_FUNCTION_0", 8, {{"send", NoSymbol, 8, true}}).IsGlobal = false;
  ASSERT_FALSE(harms().empty());
  EXPECT_THAT(harms()[0].Outlined, ElementsAre("inner"));
  EXPECT_TRUE(harms()[0].Functions.empty());
}
