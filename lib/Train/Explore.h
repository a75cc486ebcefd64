//===- Explore.h - Choose build switches ------------------------*- C++ -*-===//

#ifndef POSET_LIB_TRAIN_EXPLORE_H
#define POSET_LIB_TRAIN_EXPLORE_H

#include "UsersBuild.h"

namespace poset {

/// The switches that \p P lacks, and that could help with \p Goal.
Command missingSwitches(const Program &P, Objective Goal,
                        bool SetsGlobalPointer = false);

/// Tries build switches, before any pass is tuned.
class Exploration {
public:
  Exploration() = default;
  Exploration(const Exploration &) = delete;
  Exploration &operator=(const Exploration &) = delete;
  ~Exploration() { discardDirectory(Scratch); }

  /// Gives \p Options each switch that pays, on top of those before it. Without
  /// --explore, only those of the model to start from are tried. If the build
  /// names another compiler, the first switch is clang, whether or not it pays.
  llvm::Error chooseSwitches(TrainOptions &Options, Budget &Time,
                             TrainObserver &Observer);
  /// Takes the switch that was chosen last out of \p Options again.
  void dropLastSwitch(TrainOptions &Options);
  /// The cost with the chosen switches, over that of the user's own build.
  double ratio() const { return Ratio; }
  /// Holds \p Tools, whose baseline has the switches, to the user's own build,
  /// and makes that build one that they can run.
  llvm::Error handOver(Toolchain &Tools, Baseline &Base,
                       const Constraints &Keep);

  /// Makes \p Result, whose figures are against the baseline with the switches,
  /// tell of \p Winner against the user's own build, by \p Judge. Takes out
  /// each switch that is idle, and resets \p Winner unless the whole is a gain.
  llvm::Error conclude(std::optional<TunedBuild> &Winner, Verifier &Judge,
                       const TrainOptions &Options, Toolchain &Tools,
                       const Baseline &Base, Budget &Time,
                       TrainObserver &Observer, TrainResult &Result);

  const SwitchSet &chosen() const { return Chosen; }
  const UsersBuild &own() const { return Own; }
  bool hasRun() const { return !Scratch.empty(); }
  /// Why the first switch that was ruled out is.
  const std::string &objection() const { return FirstObjection; }

private:
  /// Points \p Switches to a profile that fits them, if they take one. Returns
  /// why there is none, or the empty string.
  llvm::Expected<std::string>
  findProfile(SwitchSet &Switches, const TrainOptions &Options,
              Toolchain &Tools, const Baseline &Base, Budget &Time) const;
  /// If \p Switches are ruled out, the result's detail says why.
  llvm::Expected<Measurement> measure(SwitchSet &Switches,
                                      const TrainOptions &Options,
                                      Toolchain &Tools, const Baseline &Base,
                                      Budget &Time, Random &Rng) const;
  std::string profileFor(const SwitchSet &Switches) const;
  /// Where the build is kept that has the switch \p Name and those before it.
  std::string stepDirectory(llvm::StringRef Name) const {
    return Scratch + "/" + Name.str();
  }
  /// \p Doubtful gets the switches that do not clearly gain.
  llvm::Expected<std::vector<SwitchStep>>
  measureSteps(const TrainOptions &Options, Toolchain &Tools,
               const Baseline &Base, Budget &Time, Command &Doubtful) const;
  /// Keeps the build of a switch that pays, for measureSteps().
  llvm::Error keepStep(llvm::StringRef Name, const BuildResult &Built,
                       const Program &P);

  /// What conclude() works on.
  struct Conclusion;
  /// Gives the model and the winner \p Other in place of the chosen switches,
  /// unless the build is then clearly worse. Returns whether it did.
  llvm::Expected<bool> changeSwitches(SwitchSet Other, Conclusion &C);
  /// Notes in the winner how it differs from the user's own image.
  llvm::Error compareWinner(Conclusion &C);
  llvm::Error dropIdleSwitches(const Command &Doubtful, Conclusion &C);
  llvm::Error leaveMoreFiles(Conclusion &C);

  std::string Scratch, FirstObjection;
  UsersBuild Own;
  SwitchSet Chosen;
  /// The build with those. Its harms are of the stack, and are yet to be
  /// mended.
  Artifact Untuned;
  std::map<std::string, uint64_t> StepBytes;
  /// What trying one set of switches took, at most.
  double SecondsPerSwitch = 0;
  double Ratio = 1;
};

} // namespace poset

#endif // POSET_LIB_TRAIN_EXPLORE_H
