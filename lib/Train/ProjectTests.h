//===- ProjectTests.h - Run the project's own tests -------------*- C++ -*-===//

#ifndef POSET_LIB_TRAIN_PROJECTTESTS_H
#define POSET_LIB_TRAIN_PROJECTTESTS_H

#include "Steps.h"

namespace poset {

/// Runs the command of --test on the user's real build, with a model applied.
/// Without such a command, everything passes.
class ProjectTests {
public:
  ProjectTests(const TrainOptions &Options, Budget &Time)
      : Options(Options), Time(Time) {}

  bool areGiven() const { return !Options.Work.Test.empty(); }

  /// Fails unless the tests pass on \p Own, the user's own build.
  llvm::Error checkBaseline(const BuildResult &Own, Toolchain &Tools);
  /// What that took.
  double seconds() const { return Seconds; }

  /// Why they fail with \p Applied, which gave \p Built, or the empty string.
  llvm::Expected<std::string> run(const Configuration &Applied,
                                  const BuildResult &Built, Toolchain &Tools);
  /// The same for a model that has no file yet, and its \p Switches.
  llvm::Expected<std::string> run(Model Tuning, const SwitchSet &Switches,
                                  const BuildResult &Built, Toolchain &Tools);

  /// Leaves the user's tree as --build makes it, if a test has changed it.
  llvm::Error restoreTree(Toolchain &Tools);

private:
  /// Writes the model, and any profile of \p Switches beside it.
  llvm::Expected<Configuration> save(Model Tuning, const SwitchSet &Switches,
                                     Toolchain &Tools) const;
  llvm::Expected<Execution> apply(const Configuration &Applied, bool WithTests,
                                  Toolchain &Tools);

  const TrainOptions &Options;
  Budget &Time;
  /// Zero until the baseline has shown how long they take.
  double Seconds = 0, LimitSeconds = 0;
  /// The model that keeps the user's own build.
  Model Stock;
  bool TreeIsTuned = false;
  /// By the machine code and the switches.
  std::map<std::string, std::string> Outcomes;
};

} // namespace poset

#endif // POSET_LIB_TRAIN_PROJECTTESTS_H
