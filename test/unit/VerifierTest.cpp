//===- VerifierTest.cpp - The verdict -------------------------------------===//

#include "Poset/Train/Verifier.h"
#include "Fakes.h"

using namespace llvm;
using namespace poset;

using testing::ElementsAre, testing::HasSubstr, testing::StartsWith;

namespace {
struct Verifying : FakeMachine {
  template <typename Use> auto withVerifier(Objective Goal, Use Action) {
    Harness Runs = calibrate(Goal, {"work"}),
            Validation = calibrate(Goal, {"other"});
    Budget Time = budget();
    Time.setCosts({BuildSeconds, BuildSeconds, Runs.secondsPerRun(),
                   Validation.secondsPerRun(), isStatic(Goal), Runs.isNoisy()});
    VerifierOptions Options{{Goal, buildOf(0)}, buildOf(0).Built};
    Options.MaxGrowth = MaxGrowth;
    Options.FindLayouts = [&](const BuildResult &Build) {
      return Layouts[Build.Built.CodeHash];
    };
    Verifier Judge(*this, Runs, Validation, Options, Time, *this);
    return cantFail(Action(Judge));
  }

  /// Returns the winner's code. In the search, each looked like a great gain.
  std::string judge(Objective Goal, ArrayRef<Plan> Plans) {
    std::vector<Trial> Trials;
    for (const Plan &P : Plans)
      Trials.push_back({P, {buildOf(indexOf(P)), /*Ratio=*/0.1}});
    Seen.Trials = Trials.size();
    std::optional<Finalist> Winner = std::exchange(Earlier, std::nullopt);
    withVerifier(Goal, [&](Verifier &V) -> Expected<bool> {
      if (Error E = V.judge(Trials, Winner, Outcome, Seen).takeError())
        return E;
      return true;
    });
    EXPECT_EQ(Outcome.Improved, Winner.has_value());
    return Winner ? Winner->Build.Built.CodeHash : "";
  }

  Finalist finalist(FakeProgram P) {
    Plan Candidate = add(std::move(P));
    BuildResult Build = buildOf(indexOf(Candidate));
    return {Candidate, Build, Build.Built};
  }

  /// Gives the program \p Code seven more layouts, in which it takes \p
  /// Seconds.
  void addLayouts(const std::string &Code, double Seconds) {
    add({Code + " elsewhere", Seconds});
    Layouts[Code].assign(7, buildOf(Programs.size() - 1).binary());
  }

  std::map<std::string, Command> Layouts;
  double MaxGrowth = 0;
  std::optional<Finalist> Earlier;
  Verdict Outcome;
  Evidence Seen;
};
} // namespace

TEST_F(Verifying, PicksAndReportsByFreshRuns) {
  EXPECT_EQ(judge(Objective::Time, {add({"good", 0.9}), add({"best", 0.8})}),
            "best");
  EXPECT_NEAR(Outcome.Ratio, 0.8, 0.01);
  EXPECT_LT(Outcome.Low, Outcome.Ratio);
  EXPECT_GT(Outcome.High, Outcome.Ratio);
  EXPECT_GE(Seen.Runs.Samples.Challenger.size(), Budget::MinRepetitions);
}

TEST_F(Verifying, HoldsFinalistsToTheLimitOnGrowth) {
  MaxGrowth = 0.1;
  EXPECT_EQ(judge(Objective::Time,
                  {add({"fits", 0.9, 1100}), add({"large", 0.5, 1101})}),
            "fits");
}

TEST_F(Verifying, LuckInTheSearchIsNoGain) {
  EXPECT_EQ(judge(Objective::Time, {add({"lucky", 1})}), "");
  EXPECT_THAT(Outcome.Reason, HasSubstr("not clearly a gain"));
  EXPECT_EQ(Outcome.Tuned, Outcome.Baseline);
}

TEST_F(Verifying, ARejectedFinalistLeavesAnEarlierWinner) {
  Earlier = finalist({"verified", 0.9});
  Outcome.Improved = true;
  EXPECT_EQ(judge(Objective::Time, {add({"wrong", 0.5, 1000, "wrong"})}),
            "verified");
}

TEST_F(Verifying, ALuckyAddressIsNoGain) {
  addLayouts("baseline", 1);
  addLayouts("lucky", 1);
  EXPECT_EQ(judge(Objective::Time, {add({"lucky", 0.9})}), "");
  EXPECT_EQ(Seen.Runs.Samples.numLayouts(), 8U);
}

TEST_F(Verifying, TheLayoutThatShipsMustBeNoSlower) {
  addLayouts("baseline", 1);
  addLayouts("unlucky", 0.9);
  EXPECT_EQ(judge(Objective::Time, {add({"unlucky", 1.05})}), "");
  EXPECT_THAT(Outcome.Reason, HasSubstr("in the one that would ship"));
}

TEST_F(Verifying, AMetricIsExactOnlyIfItStaysSo) {
  // The baseline's first runs agree, and the candidate's first few are lucky.
  Distort = [&](const Workload &, const FakeProgram &P) {
    return P.Code == "same" && NumRuns[P.Code] <= 4 ? 0.9 : 1;
  };
  EXPECT_EQ(judge(Objective::Metric, {add({"same", 1})}), "");
  EXPECT_THAT(Warnings, ElementsAre(HasSubstr("seemed exact")));
}

TEST_F(Verifying, AMachineThatSpeedsUpIsNoGain) {
  double Speed = 1;
  Distort = [&](const Workload &, const FakeProgram &) {
    return Speed *= 0.995;
  };
  EXPECT_EQ(judge(Objective::Time, {add({"same speed", 1})}), "");
}

TEST_F(Verifying, RejectsWrongOutputHoweverFast) {
  EXPECT_EQ(judge(Objective::Time,
                  {add({"wrong", 0.1, 1000, "nonsense"}), add({"good", 0.9})}),
            "good");
  EXPECT_THAT(Warnings, ElementsAre(HasSubstr("standard output differs")));
}

TEST_F(Verifying, RejectsAWinnerThatLosesInValidation) {
  Distort = [](const Workload &W, const FakeProgram &P) {
    return W.Run == "other" && P.Code == "narrow" ? 3 : 1;
  };
  EXPECT_EQ(judge(Objective::Time, {add({"narrow", 0.5})}), "");
  EXPECT_THAT(Outcome.Reason, StartsWith("in validation"));
}

TEST_F(Verifying, OneByteIsAGainAndNoneIsNot) {
  EXPECT_EQ(judge(Objective::Size, {add({"smaller", 1, 999})}), "smaller");
  EXPECT_EQ(Outcome.Tuned, 999);
  EXPECT_EQ(judge(Objective::Size, {add({"equal", 1, 1000})}), "");
}

TEST_F(Verifying, AnIncumbentGivesWayOnlyToAClearGain) {
  Finalist Old = finalist({"old", 0.8});
  auto Beats = [&](const Finalist &New) {
    return withVerifier(Objective::Time, [&](Verifier &V) {
      return V.beats(New, Old, /*Seconds=*/100, /*WinsTies=*/true);
    });
  };
  EXPECT_FALSE(Beats(finalist({"alike", 0.798})));
  EXPECT_TRUE(Beats(finalist({"better", 0.7})));
}

TEST_F(Verifying, CheckTellsWorseFromWrong) {
  auto Check = [&](const Finalist &F) {
    return withVerifier(Objective::Time,
                        [&](Verifier &V) { return V.check(F); })
        .Is;
  };
  EXPECT_EQ(Check(finalist({"equal", 1})), CheckResult::Fine);
  EXPECT_EQ(Check(finalist({"slow", 1.2})), CheckResult::Worse);
  EXPECT_EQ(Check(finalist({"wrong", 1, 1000, "nonsense"})),
            CheckResult::Wrong);
}
