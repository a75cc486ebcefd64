//===- Explore.h - Choose build switches ------------------------*- C++ -*-===//

#ifndef POSET_LIB_TRAIN_EXPLORE_H
#define POSET_LIB_TRAIN_EXPLORE_H

#include "Steps.h"

namespace poset {

/// The switches that \p P lacks, and that could help with \p Goal.
Command missingSwitches(const Program &P, Objective Goal);

/// Tries build switches, before any pass is tuned.
class Exploration {
public:
  Exploration() = default;
  Exploration(const Exploration &) = delete;
  Exploration &operator=(const Exploration &) = delete;
  ~Exploration() { discardDirectory(Scratch); }

  /// Gives \p Options each switch that pays, on top of those before it.
  llvm::Error chooseSwitches(TrainOptions &Options, Budget &Time,
                             TrainObserver &Observer);

  /// Makes \p Result, whose figures are against the baseline with the switches,
  /// tell of \p Shipped against the user's own build. Takes the switches out
  /// again unless that is a gain.
  llvm::Error conclude(const Finalist &Shipped, const TrainOptions &Options,
                       Toolchain &Tools, const Baseline &Base, Budget &Time,
                       TrainObserver &Observer, TrainResult &Result);

  /// The user's own build.
  const BuildResult &plain() const { return Plain; }
  const OwnBuild &own() const { return Described; }

private:
  std::string profile() const { return Scratch + "/counts.profdata"; }
  /// Returns why there is no profile, or the empty string.
  llvm::Expected<std::string> collectProfile(TrainOptions Options,
                                             Toolchain &Tools,
                                             const Baseline &Base,
                                             Budget &Time);

  /// Where the build is kept that has the switch \p Name and those before it.
  std::string stepDirectory(llvm::StringRef Name) const {
    return Scratch + "/" + Name.str();
  }
  llvm::Expected<std::vector<SwitchStep>>
  measureSteps(const TrainOptions &Options, Toolchain &Tools,
               const Baseline &Base, Budget &Time) const;

  std::string Scratch, PlainLevel;
  BuildResult Plain;
  OwnBuild Described;
  Footprint PlainFootprint;
  std::map<std::string, uint64_t> StepBytes;
  double MaxSlowdown = 0;
};

} // namespace poset

#endif // POSET_LIB_TRAIN_EXPLORE_H
