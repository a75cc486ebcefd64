//===- Fakes.h - A machine with a scripted clock ----------------*- C++ -*-===//

#ifndef POSET_TEST_UNIT_FAKES_H
#define POSET_TEST_UNIT_FAKES_H

#include "Poset/Evaluate/Evaluator.h"
#include "Poset/Train/Budget.h"
#include "gmock/gmock.h"

namespace poset {

/// What a plan turns into.
struct FakeProgram {
  /// Programs with the same code are the same binary.
  std::string Code;
  double Seconds = 1;
  uint64_t Size = 1000;
  std::string Output = "right";
  bool Builds = true;
};

/// Builds and runs programs, of which the first is the baseline. Only that
/// moves its clock.
class FakeMachine : public testing::Test,
                    public Builder,
                    public Runner,
                    public TrainObserver {
public:
  Plan add(FakeProgram P) {
    Programs.push_back(std::move(P));
    return planOf(Programs.size() - 1);
  }
  static Plan planOf(size_t Index) {
    Plan P;
    P.Choices["program"] = static_cast<int64_t>(Index);
    return P;
  }
  static size_t indexOf(const Plan &P) {
    return *P.Choices.getInteger("program");
  }

  BuildResult buildOf(size_t Index) const {
    const FakeProgram &P = Programs[Index];
    if (!P.Builds)
      return {Fault::Crashed, "the compiler crashed"};
    BuildResult Result;
    Result.Built.CodeHash = P.Code;
    Result.Built.Size = Result.Built.OwnBytes = P.Size;
    Result.Directory = "/nonexistent/" + P.Code;
    return Result;
  }

  /// Ends the builds in reverse, as parallel ones may.
  llvm::Error build(llvm::ArrayRef<Plan> Plans, double,
                    Callback OnBuilt) override {
    for (size_t I = Plans.size(); I--;) {
      ++NumBuilds;
      Now += BuildSeconds;
      if (llvm::Error E = OnBuilt(I, buildOf(indexOf(Plans[I]))))
        return E;
    }
    return llvm::Error::success();
  }

  llvm::Expected<Observation> run(const Workload &W, llvm::StringRef Binary,
                                  const Limits &) override {
    const FakeProgram &P = *llvm::find_if(Programs, [&](const FakeProgram &P) {
      return Binary == binaryPath("/nonexistent/" + P.Code);
    });
    ++NumRuns[P.Code];
    Observation Seen;
    Seen.Metric = P.Seconds * Distort(W, P);
    Seen.WallSeconds = Seen.CPUSeconds = Seen.TotalSeconds =
        Seen.Metric * (1 + Noise * (Rng.fraction() - 0.5));
    Seen.Digests = {P.Output};
    Now += Seen.TotalSeconds;
    return Seen;
  }
  bool pins() const override { return false; }

  void progress(const Progress &Latest) override { Shown = Latest; }
  void note(const llvm::Twine &Text) override { Notes.push_back(Text.str()); }
  void warning(const llvm::Twine &Text) override {
    Warnings.push_back(Text.str());
  }

  Harness calibrate(Objective Goal, llvm::ArrayRef<const char *> Commands) {
    std::vector<Workload> Workloads;
    for (const char *Command : Commands)
      Workloads.push_back({Command});
    Harness Runs = llvm::cantFail(
        Harness::calibrate(*this, Workloads, buildOf(0).binary(), {Goal}));
    NumRuns.clear();
    return Runs;
  }
  Budget budget(BudgetOptions Options = {}) {
    return {Options, *this, [this] { return Now; }};
  }

  std::vector<FakeProgram> Programs{{"baseline"}};
  /// A factor on the cost of one run.
  std::function<double(const Workload &, const FakeProgram &)> Distort =
      [](const Workload &, const FakeProgram &) { return 1; };
  double Now = 5000, BuildSeconds = 1, Noise = 0.02;
  Random Rng{1};

  unsigned NumBuilds = 0;
  std::map<std::string, unsigned> NumRuns;
  Progress Shown;
  std::vector<std::string> Notes, Warnings;
};

} // namespace poset

#endif // POSET_TEST_UNIT_FAKES_H
