//===- Explore.h - Choose build switches ------------------------*- C++ -*-===//

#ifndef POSET_LIB_TRAIN_EXPLORE_H
#define POSET_LIB_TRAIN_EXPLORE_H

#include "UsersBuild.h"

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

  /// Gives \p Options each switch that pays, on top of those before it. Without
  /// --explore, only those of the model to start from are tried.
  llvm::Error chooseSwitches(TrainOptions &Options, Budget &Time,
                             TrainObserver &Observer);
  /// Makes the user's own build one that \p Tools can run.
  llvm::Error handOver(Toolchain &Tools);

  /// Makes \p Result, whose figures are against the baseline with the switches,
  /// tell of \p Winner against the user's own build, by \p Judge. Takes out
  /// each switch that is idle, and resets \p Winner unless the whole is a gain.
  llvm::Error conclude(std::optional<TunedBuild> &Winner, Verifier &Judge,
                       const TrainOptions &Options, Toolchain &Tools,
                       const Baseline &Base, Budget &Time,
                       TrainObserver &Observer, TrainResult &Result);

  const UsersBuild &own() const { return Own; }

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
  /// Where the build is kept that has the switch \p Name and those before it.
  std::string stepDirectory(llvm::StringRef Name) const {
    return Scratch + "/" + Name.str();
  }
  /// \p Doubtful gets the switches that do not clearly gain.
  llvm::Expected<std::vector<SwitchStep>>
  measureSteps(const TrainOptions &Options, Toolchain &Tools,
               const Baseline &Base, Budget &Time, Command &Doubtful) const;
  /// Takes the switch \p Name out of \p M and \p Winner, unless the build is
  /// clearly better with it. Returns whether it did.
  llvm::Expected<bool> dropIfIdle(llvm::StringRef Name, Model &M,
                                  TunedBuild &Winner, Verifier &Judge,
                                  const TrainOptions &Options, Toolchain &Tools,
                                  const Baseline &Base, Budget &Time);

  std::string Scratch;
  UsersBuild Own;
  SwitchSet Chosen;
  std::map<std::string, uint64_t> StepBytes;
  /// What trying one set of switches took, at most.
  double SecondsPerSwitch = 0;
};

} // namespace poset

#endif // POSET_LIB_TRAIN_EXPLORE_H
