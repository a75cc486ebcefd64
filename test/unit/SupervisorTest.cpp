//===- SupervisorTest.cpp - Tests of containing a fork --------------------===//
//
// Candidates compile in such forks, so these stand for a compiler that crashes,
// hangs or exhausts memory.
//
//===----------------------------------------------------------------------===//

#include "Poset/Run/Supervisor.h"
#include "llvm/Support/ErrorHandling.h"
#include "gmock/gmock.h"
#include <csignal>
#include <unistd.h>

using namespace llvm;
using namespace poset;

static Finished inFork(function_ref<std::string()> Body, Limits L = {}) {
  return cantFail(Supervisor().fork(Body, L));
}

static std::string hang() {
  pause();
  return "";
}

TEST(Supervisor, ReturnsAllOfTheResult) {
  Finished End = inFork([] {
    outs() << "chatter";
    outs().flush();
    return std::string(1 << 20, 'x');
  });
  EXPECT_EQ(End.Status, Fault::None);
  EXPECT_EQ(End.Output, std::string(1 << 20, 'x'));
}

TEST(Supervisor, ContainsAFatalError) {
  Finished End = inFork([]() -> std::string { report_fatal_error("broken"); });
  EXPECT_EQ(End.Status, Fault::Crashed);
  EXPECT_THAT(End.explain(), testing::HasSubstr("LLVM ERROR: broken"));
}

TEST(Supervisor, EndsAHang) {
  EXPECT_EQ(inFork(hang, {0.01}).Status, Fault::TimedOut);
}

TEST(Supervisor, LimitsMemory) {
  auto HoardThenHang = [&] {
    std::string Bytes(200 << 20, 'x');
    return Bytes + hang();
  };
  EXPECT_EQ(inFork(HoardThenHang, {0, 150 << 20}).Status, Fault::OutOfMemory);
}

TEST(Supervisor, Cancels) {
  int Ends[2];
  ASSERT_EQ(pipe(Ends), 0);
  close(Ends[1]);
  EXPECT_EQ(cantFail(Supervisor(Ends[0]).fork(hang, {})).Status,
            Fault::Cancelled);
  close(Ends[0]);
}

TEST(Supervisor, LeavesNoDaemonBehind) {
  Finished End = cantFail(
      Supervisor().spawn({"sh", "-c", "setsid sleep 600 & echo $!"}, {}));
  EXPECT_EQ(End.Status, Fault::None);
  EXPECT_EQ(kill(std::stoi(End.Output), 0), -1);
}
