//===- BudgetTest.cpp - Who gets how much time ----------------------------===//

#include "Fakes.h"

using namespace llvm;
using namespace poset;

using testing::ElementsAre, testing::HasSubstr, testing::IsEmpty;

using Budgeting = FakeMachine;

static constexpr StepCosts Timed{
    /*ExternalBuild=*/1, /*SearchBuild=*/0.5,
    /*Run=*/0.1,         /*Validation=*/0,
    /*IsStatic=*/false,  /*IsNoisy=*/true};

TEST_F(Budgeting, WithoutALimitTheSearchNeverRunsOut) {
  Budget Time = budget();
  Time.setCosts(Timed);
  Now += 1e6;
  EXPECT_EQ(Time.elapsed(), 1e6);
  EXPECT_EQ(Time.secondsToSearch(), INFINITY);
}

TEST_F(Budgeting, TheSearchLeavesEnoughForTheVerdict) {
  Budget Time = budget({/*TimeLimit=*/100, /*ExplainSeconds=*/7});
  Time.setCosts(Timed);
  Now += Time.secondsToSearch();
  EXPECT_NEAR(Time.secondsToSearch(), 0, 1e-9);
  double Needed =
      Time.numFinalists() * Timed.ExternalBuild + Time.secondsToRace() + 7;
  EXPECT_GT(Time.secondsLeft(), Needed);
  EXPECT_LT(Time.secondsLeft(), 1.25 * Needed);
}

TEST_F(Budgeting, KeepsMoreBackForASlowBuildOrAnIncumbent) {
  Budget Time = budget({/*TimeLimit=*/100});
  Time.setCosts(Timed);
  double Plain = Time.secondsToSearch();
  EXPECT_LT(Time.secondsToSearch(/*BuildSeconds=*/5), Plain - 4.5);
  StepCosts WithIncumbent = Timed;
  WithIncumbent.HasIncumbent = true;
  Time.setCosts(WithIncumbent);
  EXPECT_LT(Time.secondsToSearch(), Plain - Time.secondsToRace());
}

TEST_F(Budgeting, WarnsOnlyIfNothingIsLeftToSearchWith) {
  Budget Time = budget({/*TimeLimit=*/30});
  Time.setCosts(Timed);
  Time.warnIfNoTimeToSearch();
  EXPECT_THAT(Warnings, IsEmpty());
  Now += 25;
  Time.warnIfNoTimeToSearch();
  EXPECT_THAT(Warnings, ElementsAre(HasSubstr("the baseline took 25 s")));
}

TEST_F(Budgeting, SaysHowLongToGiveASearchThatIsTooShort) {
  Budget Time = budget({/*TimeLimit=*/15});
  Time.setCosts(Timed);
  Time.warnIfNoTimeToSearch();
  EXPECT_THAT(Warnings,
              ElementsAre(HasSubstr(
                  "too few to learn much; give it --time-limit=59s")));

  Warnings.clear();
  Budget Longer = budget({/*TimeLimit=*/58});
  Longer.setCosts(Timed);
  Longer.warnIfNoTimeToSearch();
  EXPECT_THAT(Warnings, IsEmpty());
}

TEST_F(Budgeting, AVerdictHasItsRepetitionsWhateverTheTime) {
  Budget Time = budget();
  Time.setCosts(Timed);
  EXPECT_EQ(Time.repetitionsWithin(-1), Budget::MinRepetitions);
  EXPECT_EQ(Time.repetitionsWithin(10.1), 45U);
  EXPECT_EQ(Time.repetitionsWithin(1e9), Budget::MaxRepetitions);
}

TEST_F(Budgeting, AnActivityStopsAtItsDeadline) {
  Budget Time = budget({/*TimeLimit=*/100});
  Now += 10;
  Time.beginFor("searching", 5);
  Now += 4;
  EXPECT_FALSE(Time.poll());
  EXPECT_EQ(Shown.Activity, "searching");
  EXPECT_EQ(Shown.SecondsLeft, 86);
  Now += 1;
  EXPECT_TRUE(Time.poll());
}

TEST_F(Budgeting, AnInterruptStopsTheSearchButNotTheVerdict) {
  std::atomic<bool> Interrupted = true;
  Budget Time = budget({std::nullopt, std::nullopt, &Interrupted});
  Time.beginFor("searching", 5);
  EXPECT_TRUE(Time.shouldStop());
  Time.begin("measuring the winner");
  EXPECT_FALSE(Time.shouldStop());
}
