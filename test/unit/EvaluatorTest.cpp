//===- EvaluatorTest.cpp - Build, check and measure -----------------------===//

#include "Fakes.h"

using namespace llvm;
using namespace poset;

using testing::DoubleEq, testing::Each, testing::Field, testing::HasSubstr,
    testing::IsEmpty;

namespace {
struct Evaluating : FakeMachine {
  Evaluator create(const Harness &Runs, Objective Goal) {
    EvaluatorOptions Options{Goal, buildOf(0)};
    Adjust(Options);
    return {*this, Runs, Options};
  }
  std::vector<Measurement> evaluate(Evaluator &Measurer,
                                    std::vector<Plan> Plans) {
    std::vector<Measurement> Results;
    for (Trial &T : cantFail(Measurer.evaluate(std::move(Plans), Rng)))
      Results.push_back(std::move(T.Result));
    return Results;
  }
  std::vector<Measurement> evaluate(Objective Goal, std::vector<Plan> Plans) {
    Harness Runs = calibrate(Goal, {"work"});
    Evaluator Measurer = create(Runs, Goal);
    return evaluate(Measurer, std::move(Plans));
  }

  std::function<void(EvaluatorOptions &)> Adjust = [](EvaluatorOptions &) {};
};
} // namespace

TEST_F(Evaluating, GivesTrialsInTheOrderProposed) {
  auto Results = evaluate(Objective::Time,
                          {add({"quick", 0.5}), add({"slow", 2}), planOf(0)});
  EXPECT_NEAR(Results[0].Ratio, 0.5, 0.02);
  EXPECT_NEAR(Results[1].Ratio, 2, 0.1);
  EXPECT_EQ(Results[2].Ratio, 1);
}

TEST_F(Evaluating, StopsRunningAClearLoser) {
  evaluate(Objective::Time, {add({"quick", 0.5}), add({"slow", 2})});
  EXPECT_LE(NumRuns["slow"], 3U);
  EXPECT_GE(NumRuns["quick"], 8U);
}

TEST_F(Evaluating, DoesNotCountTheFirstOfShortRuns) {
  Programs.front().Seconds = 0.005;
  Noise = 0;
  add({"same speed", 0.005});
  Harness Runs = calibrate(Objective::Time, {"work"});
  bool IsCold = true;
  Distort = [&](const Workload &, const FakeProgram &) {
    return std::exchange(IsCold, false) ? 1.1 : 1;
  };
  auto Results =
      cantFail(Runs.race(buildOf(0).binary(), buildOf(1).binary(), {1}, Rng));
  EXPECT_EQ(Results[0].Samples.Challenger, Results[0].Samples.Baseline);
}

TEST_F(Evaluating, RefusesSpeedThatIsBoughtWithTooMuchCode) {
  Adjust = [](EvaluatorOptions &Options) {
    Options.Constrained = true;
    Options.MaxGrowth = 0.1;
  };
  auto Results = evaluate(
      Objective::Time, {add({"fits", 0.9, 1100}), add({"large", 0.5, 1101})});
  EXPECT_LT(Results[0].loss(), 0);
  EXPECT_EQ(Results[1].Status, Fault::OverLimit);
}

TEST_F(Evaluating, RunsTheSameMachineCodeOnce) {
  Harness Runs = calibrate(Objective::Metric, {"work"});
  Evaluator Measurer = create(Runs, Objective::Metric);
  auto Results = evaluate(Measurer, {add({"same", 0.5}), add({"same", 0.5})});
  Results.push_back(evaluate(Measurer, {add({"same", 0.5})}).front());
  EXPECT_THAT(Results, Each(Field(&Measurement::Ratio, DoubleEq(0.5))));
  EXPECT_EQ(NumRuns["same"], 1U);
}

TEST_F(Evaluating, DoesNotRunWhatAnEarlierTrainingMeasured) {
  Harness Runs = calibrate(Objective::Time, {"work"});
  Evaluator Measurer = create(Runs, Objective::Time);
  Plan Old = add({"old", 0.5});
  Measurer.remember({buildOf(1), /*Ratio=*/0.7});
  EXPECT_EQ(evaluate(Measurer, {Old}).front().Ratio, 0.7);
  EXPECT_THAT(NumRuns, IsEmpty());
}

TEST_F(Evaluating, KeepsEachFaultToItsCandidate) {
  auto Results =
      evaluate(Objective::Size, {add({"wrong", 1, 500, "nonsense"}),
                                 add({"unbuilt", 1, 500, "", /*Builds=*/false}),
                                 add({"small", 1, 900})});
  EXPECT_EQ(Results[0].Status, Fault::WrongOutput);
  EXPECT_EQ(Results[1].Status, Fault::Crashed);
  EXPECT_EQ(NumRuns.count("unbuilt"), 0U);
  EXPECT_EQ(Results[2].Status, Fault::None);
  EXPECT_EQ(Results[2].Ratio, 0.9);
}

TEST_F(Evaluating, BlamesNoCandidateWhenTheBaselineChangesToo) {
  Harness Runs = calibrate(Objective::Size, {"work"});
  Programs.front().Output = "tomorrow";
  auto Trials = create(Runs, Objective::Size)
                    .evaluate({add({"small", 1, 900, "tomorrow"})}, Rng);
  EXPECT_THAT(toString(Trials.takeError()), HasSubstr("is not repeatable"));
}

TEST_F(Evaluating, DoesNotRunACandidateOverALimit) {
  Adjust = [](EvaluatorOptions &Options) {
    Options.Constrained = true;
    Options.MaxSize = 1100;
  };
  auto Results = evaluate(Objective::Time, {add({"large", 0.5, 1101}),
                                            add({"fitting", 0.9, 1100})});
  EXPECT_EQ(Results[0].Status, Fault::OverLimit);
  EXPECT_EQ(NumRuns.count("large"), 0U);
  EXPECT_TRUE(Results[1].succeeded());
}

TEST_F(Evaluating, PenalisesSpeedThatIsBoughtWithCode) {
  Adjust = [](EvaluatorOptions &Options) { Options.BackendShare = 1; };
  auto Results = evaluate(
      Objective::Time, {add({"huge", 0.9, 8000}), add({"modest", 0.95, 1050})});
  EXPECT_EQ(Results[1].SizePenalty, 1);
  EXPECT_LT(Results[0].Ratio, Results[1].Ratio);
  EXPECT_GT(Results[0].loss(), Results[1].loss());
}

TEST_F(Evaluating, ComparesAnExactCostWithATunedBaseline) {
  add({"tuned", 0.5});
  Adjust = [this](EvaluatorOptions &Options) {
    Options.Baseline = buildOf(1);
    Options.BaselineIsTuned = true;
  };
  EXPECT_DOUBLE_EQ(
      evaluate(Objective::Metric, {add({"better", 0.4})}).front().Ratio, 0.8);
}
