//===- WorkerPoolTest.cpp - Workers that die, hang and babble -------------===//

#include "Poset/Remote/WorkerPool.h"
#include "Poset/Remote/Protocol.h"
#include "llvm/Support/FileSystem.h"
#include "gmock/gmock.h"

using namespace llvm;
using namespace poset;

using testing::AllOf, testing::Each, testing::ElementsAre, testing::HasSubstr,
    testing::IsEmpty, testing::SizeIs, testing::StartsWith;

namespace {
/// The pool's clock stands still unless a test moves it.
struct Pooling : testing::Test {
  void SetUp() override {
    ASSERT_FALSE(sys::fs::createUniqueDirectory("pool", Directory));
    Options.Executable = POSET_TEST_INPUTS "/fake-worker.sh";
    Options.Launcher = "exec";
    Options.LaunchSeconds = 600;
    Options.Warn = [this](const Twine &Text) {
      Warnings.push_back(Text.str());
    };
    Options.Now = [this] { return Now; };
  }
  void TearDown() override { discardDirectory(Directory); }

  WorkerPool &start() {
    Pool.emplace(Options).addSetup({ask(ExecuteRequest{{"greet"}})});
    return *Pool;
  }
  Command once(const char *Fault) { return {Fault, "once", marker()}; }
  std::string marker() { return (Directory + "/done").str(); }

  /// Submits a candidate, whose outcome is then in Outcomes.
  void submit(Command Line) {
    Pool->submit({ask(ExecuteRequest{std::move(Line)},
                      [this](const Execution &Reply) {
                        Workers.insert(Reply.Messages);
                        return nullptr;
                      }),
                  [this](StringRef WhySetAside) {
                    Outcomes.push_back(WhySetAside.empty() ? "done"
                                                           : "set aside");
                    return Error::success();
                  },
                  /*IsCandidate=*/true});
  }
  void waitForFault() {
    cantFail(
        Pool->waitUntil([this] { return sys::fs::exists(marker()); }, 0.01));
  }

  SmallString<128> Directory;
  PoolOptions Options;
  double Now = 5000;
  std::vector<std::string> Warnings, Outcomes;
  std::set<std::string> Workers;
  std::optional<WorkerPool> Pool;
};
} // namespace

TEST_F(Pooling, SharesJobsAmongItsWorkers) {
  Options.Count = 3;
  cantFail(start().waitUntil([this] { return Pool->numReady() == 3; }));
  for (int I = 0; I != 9; ++I)
    submit({"work"});
  cantFail(Pool->wait());
  EXPECT_THAT(Outcomes, AllOf(SizeIs(9), Each("done")));
  EXPECT_THAT(Workers, SizeIs(3));
  EXPECT_THAT(Warnings, IsEmpty());
}

TEST_F(Pooling, RepeatsTheJobOfAWorkerThatDies) {
  start();
  submit(once("die"));
  cantFail(Pool->wait());
  EXPECT_THAT(Outcomes, ElementsAre("done"));
  EXPECT_THAT(Warnings, ElementsAre(StartsWith("lost a worker")));
}

TEST_F(Pooling, ReplacesAWorkerThatPrintsSomethingElse) {
  start();
  submit(once("babble"));
  cantFail(Pool->wait());
  EXPECT_THAT(Outcomes, ElementsAre("done"));
  EXPECT_THAT(Warnings, ElementsAre(HasSubstr("it printed 'Welcome'")));
}

TEST_F(Pooling, SetsAsideACandidateThatKeepsKillingWorkers) {
  start();
  submit({"die"});
  submit({"work"});
  cantFail(Pool->wait());
  EXPECT_THAT(Outcomes, ElementsAre("set aside", "done"));
}

TEST_F(Pooling, DoesNotBlameACandidateForTheMachine) {
  start();
  submit({"refuse"});
  EXPECT_THAT(toString(Pool->wait()), HasSubstr("the disk is full"));
  EXPECT_THAT(Outcomes, IsEmpty());
}

TEST_F(Pooling, GivesUpOnASilentWorkerOnlyAfterItsTime) {
  Options.SilenceSeconds = 60;
  start();
  submit(once("hang"));
  waitForFault();
  Now += 59;
  int Ticks = 0;
  cantFail(Pool->waitUntil([&] { return ++Ticks == 3; }, 0));
  EXPECT_THAT(Warnings, IsEmpty());
  Now += 2;
  cantFail(Pool->wait());
  EXPECT_THAT(Outcomes, ElementsAre("done"));
  EXPECT_THAT(Warnings, ElementsAre(HasSubstr("said nothing for 60")));
}

TEST_F(Pooling, GivesAStragglersJobToAnIdleWorkerToo) {
  Options.Count = 2;
  start();
  submit({"work"});
  cantFail(Pool->wait());
  submit(once("hang"));
  waitForFault();
  Now += 30;
  cantFail(Pool->wait());
  EXPECT_THAT(Outcomes, ElementsAre("done", "done"));
  EXPECT_THAT(Warnings, IsEmpty());
}

TEST_F(Pooling, StopsWaitingForALauncherThatIsStuckInAQueue) {
  Options.Launcher = "cat > /dev/null #";
  start();
  submit({"work"});
  Error E = Pool->waitUntil(
      [this] {
        Now += 100;
        return false;
      },
      0);
  EXPECT_THAT(toString(std::move(E)), HasSubstr("no worker in 700 s"));
}
