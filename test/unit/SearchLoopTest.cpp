//===- SearchLoopTest.cpp - Propose, evaluate, store, learn ---------------===//

#include "Poset/Train/SearchLoop.h"
#include "Fakes.h"
#include "llvm/Support/FileUtilities.h"

using namespace llvm;
using namespace poset;

using testing::ElementsAre, testing::HasSubstr;

namespace {
/// Proposes programs at random, and writes down what it is told.
struct Recorder : Strategy {
  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) override {
    Shares.push_back(Progress);
    std::vector<Plan> Plans;
    for (; Plans.size() != Count && Left; --Left)
      Plans.push_back(FakeMachine::planOf(Rng.below(50)));
    return Plans;
  }
  void learn(ArrayRef<Trial> Round) override {
    RoundSizes.push_back(Round.size());
    for (const Trial &T : Round)
      Learnt.emplace_back(FakeMachine::indexOf(T.Candidate), T.Result.Ratio);
  }

  unsigned Left = 1000;
  std::vector<double> Shares;
  std::vector<size_t> RoundSizes;
  std::vector<std::pair<size_t, double>> Learnt;
};

struct Looping : FakeMachine {
  void SetUp() override {
    for (uint64_t I = 1; I != 50; ++I)
      add({std::to_string(I), 1, 1000 - I});
    ASSERT_FALSE(sys::fs::createTemporaryFile("loop", "db", Path));
    Remover.setFile(Path);
  }

  void search(Strategy &Proposer, const LoopOptions &Options,
              bool Stored = false, double Seconds = INFINITY) {
    std::optional<TrialStore> Store;
    if (Stored) {
      Store = cantFail(TrialStore::open(Path));
      Store->setTraining({"[", "]"}, {}, /*Fresh=*/false);
    }
    Harness Runs = calibrate(Objective::Size, {});
    Evaluator Measurer(*this, Runs, {Objective::Size, buildOf(0)});
    TrialQueue Queue(Measurer);
    Budget Time = budget();
    Time.beginFor("searching", Seconds);
    cantFail(SearchLoop(Time, *this, /*Seed=*/7, Store ? &*Store : nullptr)
                 .run(Proposer, Queue, Options));
  }

  SmallString<128> Path;
  FileRemover Remover;
};
} // namespace

TEST_F(Looping, SpendsExactlyItsTrialsInRoundsThatGrow) {
  Recorder Proposer;
  search(Proposer, {"", /*MaxTrials=*/150, /*RoundSize=*/32});
  EXPECT_THAT(Proposer.RoundSizes, ElementsAre(32, 32, 64, 22));
  EXPECT_THAT(Proposer.Shares,
              ElementsAre(0, 32.0 / 150, 64.0 / 150, 128.0 / 150));
  EXPECT_EQ(NumBuilds, 150U);
}

TEST_F(Looping, LearnsTheRoundInWhichTimeRunsOut) {
  Recorder Proposer;
  search(Proposer, {}, /*Stored=*/false, /*Seconds=*/10 * BuildSeconds);
  EXPECT_THAT(Proposer.RoundSizes, ElementsAre(4, 4, 4));
}

TEST_F(Looping, EndsWhenTheStrategyHasNoMore) {
  Recorder Proposer;
  Proposer.Left = 6;
  search(Proposer, {});
  EXPECT_THAT(Proposer.RoundSizes, ElementsAre(4, 2));
}

TEST_F(Looping, AResumedSearchIsTheUninterruptedOne) {
  Recorder Whole, First, Resumed;
  search(Whole, {"", /*MaxTrials=*/24});
  search(First, {"", /*MaxTrials=*/24}, /*Stored=*/true, /*Seconds=*/8);
  NumBuilds = 0;
  search(Resumed, {"", /*MaxTrials=*/24}, /*Stored=*/true);
  EXPECT_EQ(Resumed.Learnt, Whole.Learnt);
  EXPECT_EQ(NumBuilds, 16U);
  EXPECT_THAT(Notes, ElementsAre(HasSubstr("resuming after 8 trials")));
}

TEST_F(Looping, StudiesDoNotShareTrials) {
  Recorder First, Second;
  search(First, {"one", /*MaxTrials=*/8}, /*Stored=*/true);
  search(Second, {"other", /*MaxTrials=*/8}, /*Stored=*/true);
  EXPECT_EQ(NumBuilds, 16U);
}
