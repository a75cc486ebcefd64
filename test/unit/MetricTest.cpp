//===- MetricTest.cpp - Numbers as tools print them -----------------------===//

#include "Poset/Run/Metric.h"
#include <gmock/gmock.h>

using namespace llvm;
using namespace poset;

using testing::HasSubstr;

/// The value and the unit, or else the error.
static std::string metricOf(std::string Output, StringRef Pattern = AnyNumber) {
  Expected<Metric> Found = takeMetric(Pattern, Output, "");
  return Found ? (testing::PrintToString(Found->Value) + Found->Unit)
               : toString(Found.takeError());
}

TEST(Metric, ReadsGroupedDigits) {
  for (const char *Text :
       {"refs: 123,456", "refs: 123'456", "123_456", "123\u202f456\r\n"}) {
    EXPECT_EQ(metricOf(Text), "123456") << Text;
  }
  EXPECT_EQ(metricOf("1,234.5 ns", "([0-9]+) ns"), "1234.5ns");
  EXPECT_EQ(metricOf("cycles: 12,345\n", "cycles: ([0-9]+)"), "12345");
  EXPECT_EQ(metricOf("2 248"), "248");
  EXPECT_EQ(metricOf("took 12, then stopped"), "12");
}

TEST(Metric, RefusesWhatIsAmbiguous) {
  for (const char *Text : {"12,5 ms", "0,123", "1.234.567", "1 234 567",
                           "3,4,5", "0:01.23elapsed"}) {
    EXPECT_THAT(metricOf(Text), HasSubstr("more than one way")) << Text;
  }
  EXPECT_EQ(metricOf("3,4,5", ",([0-9]+)$"), "5");
  EXPECT_THAT(metricOf("a 1000 ns\nb 7 ns\n", "([0-9]+) ns"),
              HasSubstr("matches both"));
  EXPECT_THAT(metricOf("1000 us", "([0-9]+) ns"),
              HasSubstr("matches no number"));
}

TEST(Metric, TakesPerlsClasses) {
  EXPECT_EQ(metricOf("x 1000 ns", "(\\d+)\\s+ns"), "1000ns");
  EXPECT_EQ(metricOf("mean: 2.5 s", "\\w+:\\D*([\\d.]+)"), "2.5s");
  EXPECT_THAT(metricOf("1", "\\b1"), HasSubstr("'\\b' is not supported"));
}

TEST(Metric, KnowsUnitsOfTime) {
  EXPECT_EQ(metricOf("real\t1m2.5s"), "62.5s");
  EXPECT_DOUBLE_EQ(*conversionFactor("ms", "\u00b5s"), 1000);
  EXPECT_DOUBLE_EQ(*conversionFactor("ns/op", "us/op"), 0.001);
  EXPECT_FALSE(conversionFactor("K", "M"));
  EXPECT_FALSE(conversionFactor("ops/s", "ops/ms"));
}

TEST(Metric, LeavesTheRestToCompare) {
  std::string One = "sum 7\ntime:  990 us\n", Other = "sum 7\ntime: 1.03 ms\n",
              Alone = "time: 5 s\n";
  EXPECT_TRUE(cantFail(takeMetric(AnyNumber, One, "")).HasOtherOutput);
  cantFail(takeMetric(AnyNumber, Other, ""));
  EXPECT_EQ(One, Other);
  EXPECT_FALSE(cantFail(takeMetric(AnyNumber, Alone, "")).HasOtherOutput);
}
