//===- Session.h - What the steps of training share -------------*- C++ -*-===//

#ifndef POSET_LIB_TRAIN_SESSION_H
#define POSET_LIB_TRAIN_SESSION_H

#include "Poset/Program/Driver.h"
#include "Poset/Train/Train.h"

namespace poset {

class TrialStore;

/// A build by real clang and the user's linker.
struct RealBuild {
  std::string Directory;
  /// The compile of each unit, then the link if there is one.
  std::vector<Execution> Steps;

  /// What went wrong, if anything did.
  std::optional<std::string> failure() const;
  double seconds() const;
  std::string binary() const { return binaryPath(Directory); }
};

/// The program, its baseline, and the means to build and run more of it.
struct Session {
  Session(const TrainOptions &Options, TrainObserver &Observer, Driver Clang);

  double elapsed() const { return steadySeconds() - Began; }
  /// Infinite without a time limit.
  double secondsLeft() const;
  bool interrupted() const {
    return Options.Interrupted && *Options.Interrupted;
  }

  /// Reports \p Activity from now on, and cancels work once \p Stop says so.
  void begin(llvm::StringRef Activity, std::function<bool()> Stop);

  /// Queues the compiles of \p Build, with \p Extra after the user's flags.
  llvm::Error startBuild(RealBuild &Build, llvm::ArrayRef<std::string> Extra);
  /// Waits for all that is queued, and links those of \p Builds that compiled.
  llvm::Error finishBuilds(llvm::ArrayRef<RealBuild *> Builds);

  /// A model with \p P as its plan, and neither spectrum nor verdict.
  Model modelWith(Plan P) const;
  /// Converts between the objective's own units and a cost, which is minimised.
  double displayed(double Cost) const {
    return Options.Measuring.Maximize ? 1 / Cost : Cost;
  }

  const TrainOptions &Options;
  TrainObserver &Observer;
  Driver Clang;
  double Began = steadySeconds();
  Progress Now;
  Workers Pool;

  Program Captured;
  Outline Functions;
  /// The user's own build, and what it holds.
  RealBuild Stock;
  Artifact StockArtifact;
  /// The reference ordering, built as candidates are.
  BuildResult Reference;
  std::string ReferenceDirectory;
  std::unique_ptr<Harness> Runs, Validation;
  /// Changes with anything that would make stored trials wrong.
  std::string Fingerprint;
};

/// Captures the program, builds its baseline and checks that it can be tuned.
llvm::Error prepareBaseline(Session &S);

/// Fails if one of the outputs is another, or one of \p Inputs.
llvm::Error checkOutputs(const TrainOptions &Options,
                         llvm::ArrayRef<std::string> Inputs);

/// The existing files that the workloads' commands name.
Command filesNamedByWorkloads(const TrainOptions &Options);

/// Runs rounds until the budget is spent, and returns the best distinct trials
/// that beat the baseline, best first.
llvm::Expected<std::vector<Trial>> search(Session &S, TrialStore &Store,
                                          TrainResult &Result);

/// How many finalists judge() can use.
unsigned numFinalists(const Session &S);
/// How long judge() needs, if a finalist took \p BuildSeconds in the search.
double secondsToJudge(const Session &S, double BuildSeconds);

/// Measures the finalists afresh, and gives \p Result its plan and verdict.
llvm::Error judge(Session &S, llvm::ArrayRef<Trial> Finalists,
                  TrainResult &Result);

} // namespace poset

#endif // POSET_LIB_TRAIN_SESSION_H
