//===- Steps.h - The smaller steps of training ------------------*- C++ -*-===//

#ifndef POSET_LIB_TRAIN_STEPS_H
#define POSET_LIB_TRAIN_STEPS_H

#include "Poset/Train/Findings.h"
#include "Poset/Train/Train.h"
#include "Poset/Train/Verifier.h"

namespace poset {

/// The existing files that the workloads' commands name.
std::vector<std::string> filesNamedByWorkloads(const WorkloadOptions &Work);

/// Runs the user's build if there is one, and narrows the project to the files
/// that are worth tuning.
llvm::Error chooseFiles(const TrainOptions &Options, const FileChoice &Choice,
                        BuildClient &Client, TunableProgram &Code,
                        TrainObserver &Observer);

/// Checks that the workloads load the shared libraries that are being tuned.
llvm::Error checkLibrariesAreLoaded(Toolchain &Tools, const Baseline &Base,
                                    TrainObserver &Observer);

/// Tells \p Store what is being trained, and the user why its trials do not
/// apply, if they do not.
llvm::Error openStudies(const TrainOptions &Options, const TunableProgram &Code,
                        TrialStore &Store, Baseline &Base,
                        TrainObserver &Observer);

/// Warns if the program behaves differently at -O0, where it is \p AtO0 if that
/// has been built.
llvm::Error
checkForUndefinedBehaviour(Toolchain &Tools, const Baseline &Base, Budget &Time,
                           TrainObserver &Observer,
                           std::optional<BuildResult> AtO0 = std::nullopt);

Verifier createVerifier(const TrainOptions &Options, Toolchain &Tools,
                        const Baseline &Base, Budget &Time,
                        TrainObserver &Observer, double MaxGrowth = 0);

/// Copies the binary at \p Path, with its libraries, into the build \p
/// Directory.
llvm::Error copyBinary(llvm::StringRef Path, llvm::StringRef Directory);

/// Copies the layouts of the build in \p From to that in \p To.
llvm::Error copyLayouts(llvm::StringRef From, llvm::StringRef To);

/// Holds no time or absolute path, so the same training gives the same file.
llvm::json::Object provenance(const TrainOptions &Options,
                              const TunableProgram &Code, uint64_t Trials);

/// Notes in \p Result what of \p M no longer fits \p Code.
void noteCoverage(const TunableProgram &Code, const Model &M,
                  CheckResult &Result);
/// The same for the profile that the program of \p Tools is built with.
llvm::Error noteStaleProfile(Toolchain &Tools, CheckResult &Result);

/// In place of \p Tuned, the model that keeps the user's own build, which is at
/// \p Level.
Model stockModel(const Model &Tuned, const std::string &Level, Verdict V);

/// The plan of \p M in the vocabulary of \p Code.
Plan planOf(const Model &M, const TunableProgram &Code);

/// That of \p Shipped, which the user's compiler and linker made.
llvm::Expected<Footprint> measureFootprint(const BuildResult &Shipped,
                                           Toolchain &Tools,
                                           const Constraints &Keep);

/// The memory that the baseline takes, and \p Tuned unless it is null. Unset if
/// nothing is linked.
llvm::Expected<std::optional<MemoryUse>> measureMemory(const BuildResult *Tuned,
                                                       const Constraints &Keep,
                                                       Toolchain &Tools,
                                                       const Baseline &Base);

/// Compares \p Ours with each of the user's own builds.
llvm::Expected<std::vector<Rival>>
compareWithRivals(const BuildResult &Ours, const TrainOptions &Options,
                  Toolchain &Tools, const Baseline &Base, Budget &Time);

/// Says how many of the functions that \p M was trained on have changed.
void reportDrift(const TunableProgram &Code, const Model &M,
                 TrainObserver &Observer);

/// Whether \p Text says that it is a model, of any version.
bool claimsToBeModel(llvm::StringRef Text);

/// Why the incumbent is out whatever the program is, or the empty string.
std::string whyIncumbentIsOut(const TrainOptions &Options);

/// Measures the compile time of \p Trained, where its time goes, and what each
/// of its edits is worth.
llvm::Error measureEffects(const Model &Trained, const TrainOptions &Options,
                           Toolchain &Tools, const Baseline &Base, Budget &Time,
                           Evidence &Seen);

/// Notes in the verdict of \p Trained what plain clang makes of its portable
/// flags. \p Tools must have its switches.
llvm::Error measurePortable(Model &Trained, Toolchain &Tools, Verifier &Judge,
                            Budget &Time);

/// Finds the places in the source that \p Trained changes, and what to write
/// there for the same effect.
llvm::Expected<std::vector<SourceHint>>
findSourceHints(const Model &Trained, const TrainOptions &Options,
                Toolchain &Tools, Budget &Time);

/// Reduces each distinct one of \p Failures while there is time, and writes it
/// out.
llvm::Error keepReproducers(llvm::ArrayRef<Trial> Failures,
                            const TrainOptions &Options, Toolchain &Tools,
                            const Baseline &Base, Budget &Time,
                            std::vector<Reproducer> &Written);

/// A shell script that shows \p Failure with the model in \p Directory, an
/// absolute path. Its builds may take \p BuildSeconds.
std::string reproducerScript(const Trial &Failure, llvm::StringRef Directory,
                             const SetupOptions &Setup,
                             const HarnessOptions &Measuring,
                             const TunableProgram &Code, const Baseline &Base,
                             double BuildSeconds);

} // namespace poset

#endif // POSET_LIB_TRAIN_STEPS_H
