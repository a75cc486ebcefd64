//===- UsersBuild.h - Builds to compare with the user's own -----*- C++ -*-===//

#ifndef POSET_TRAIN_USERSBUILD_H
#define POSET_TRAIN_USERSBUILD_H

#include "ProjectTests.h"

namespace poset {

/// The user's own build, with which every configuration is compared.
struct UsersBuild {
  /// \p Base must be of a toolchain without switches.
  static llvm::Expected<UsersBuild>
  describe(const TrainOptions &Options, Toolchain &Tools, const Baseline &Base);

  OwnBuild Described;
  /// Has the build itself as its baseline.
  EvaluatorOptions Checks;
  Footprint Memory;
  double MaxSlowdown = 0;
  /// As in Project.
  std::map<std::string, std::string> ExplicitFlags;

  Allowances allowances(const Constraints &Keep) const {
    return {Keep.MaxStack, Keep.MaxFrame, /*OtherLevel=*/false,
            Described.Regions};
  }

  /// Judges against this build, on the workloads of \p Base.
  Verifier createVerifier(const TrainOptions &Options, Toolchain &Tools,
                          const Baseline &Base, Budget &Time,
                          TrainObserver &Observer) const;
};

/// The user's own build with a configuration.
struct TunedBuild {
  Finalist Shipped;
  /// The constraint that it breaks, if any.
  std::string Breach = "";
  /// Unset if it failed, or nothing is linked.
  std::optional<Footprint> Memory = std::nullopt;
};

/// Builds with \p Applied, whose switches are those of \p Tools.
llvm::Expected<TunedBuild> buildWithPlan(const Configuration &Applied,
                                         const TrainOptions &Options,
                                         Toolchain &Tools,
                                         const Baseline &Base);

/// A build that is only being tried has nothing to tell the user.
struct SilentObserver : TrainObserver {
  void progress(const Progress &) override {}
  void note(const llvm::Twine &) override {}
  void warning(const llvm::Twine &) override {}
};

/// The program under some switches. Those change what is captured, so each set
/// has a toolchain of its own.
class SwitchedBuild {
public:
  /// Captures and builds here, wherever workloads run. With \p Applied, only
  /// its files are captured.
  llvm::Error make(TrainOptions Options, SwitchSet Switches,
                   const Model *Applied, Budget &Time);

  /// These are held to \p Own, and are handed over to \p Runner.
  llvm::Expected<BuildResult> withoutPlan(const UsersBuild &Own,
                                          Toolchain &Runner);
  llvm::Expected<TunedBuild> withPlan(const Configuration &Applied,
                                      const UsersBuild &Own, Toolchain &Runner,
                                      bool WithLayouts);

  Toolchain &tools() { return *Tools; }
  std::string binary() const { return Base.External.binary(); }

private:
  TrainOptions Options;
  SilentObserver Quiet;
  std::optional<Toolchain> Tools;
  Baseline Base;
};

/// The flag of the user's that the switch \p Name would override, in words, or
/// the empty string.
std::string
findContraryFlag(const std::map<std::string, std::string> &ExplicitFlags,
                 llvm::StringRef Name);

/// Runs the workloads of \p Base on a build with \p Switches, and writes their
/// profile. Returns why there is none, or the empty string.
llvm::Expected<std::string> collectProfile(const SwitchSet &Switches,
                                           TrainOptions Options,
                                           Toolchain &Tools,
                                           const Baseline &Base, Budget &Time);

/// Decides the fate of the model that is already at the output. If it is kept,
/// it takes the place of that in \p Result, and of \p Winner. \p Own is null if
/// \p Base is the user's own build.
llvm::Error judgeIncumbent(const TrainOptions &Options, Toolchain &Tools,
                           const Baseline &Base, const UsersBuild *Own,
                           Verifier &Judge, ProjectTests &Tests, Budget &Time,
                           std::optional<TunedBuild> &Winner,
                           TrainResult &Result);

} // namespace poset

#endif // POSET_TRAIN_USERSBUILD_H
