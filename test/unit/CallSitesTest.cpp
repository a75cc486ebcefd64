//===- CallSitesTest.cpp - What has been inlined where --------------------===//

#include "Poset/Pipeline/CallSites.h"
#include "gmock/gmock.h"

using namespace llvm;
using namespace poset;
using testing::ElementsAre;

/// In the source, each of these functions calls the next.
static std::vector<StringRef> partsOfHost(const CallCounts &Left) {
  static const CallCounts Written{{"host", {{"fail", 2}}},
                                  {"fail", {{"report", 1}}},
                                  {"report", {{"format", 1}}},
                                  {"format", {{"hash", 1}}},
                                  {"hash", {}}};
  return findInlined("host", Written, Left, Left.at("host"));
}

TEST(FindInlined, FollowsCallsThatAreGone) {
  EXPECT_THAT(partsOfHost({{"host", {{"fail", 2}}}}), ElementsAre("host"));
  EXPECT_THAT(partsOfHost({{"host", {{"format", 2}}}}),
              ElementsAre("host", "fail", "report"));
  EXPECT_THAT(partsOfHost({{"host", {}}}),
              ElementsAre("host", "fail", "report", "format", "hash"));
}

TEST(FindInlined, AllowsThatAHostInlinesMoreThanItsPartDoes) {
  EXPECT_THAT(
      partsOfHost({{"host", {}}, {"fail", {{"report", 1}}}, {"report", {}}}),
      ElementsAre("host", "fail", "report", "format", "hash"));
}

TEST(FindInlined, DoesNotTakeMergedCallsForAllThatTheyLeadTo) {
  EXPECT_THAT(partsOfHost({{"host", {{"fail", 1}}},
                           {"fail", {{"report", 1}}},
                           {"report", {{"format", 1}}},
                           {"format", {{"hash", 1}}}}),
              ElementsAre("host", "fail", "report"));
}
