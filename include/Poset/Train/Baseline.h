//===- Baseline.h - What candidates are compared with -----------*- C++ -*-===//

#ifndef POSET_TRAIN_BASELINE_H
#define POSET_TRAIN_BASELINE_H

#include "Poset/Evaluate/TrialQueue.h"
#include "Poset/Run/InputSizes.h"
#include "Poset/Train/Toolchain.h"
#include "llvm/Support/Chrono.h"

namespace poset {

struct Baseline {
  /// The user's own build, and the reference ordering as the search builds it.
  BuildResult External, Reference;
  std::optional<Harness> Runs, Validation;
  /// The workloads again, as what a limit on slow-down is about.
  std::optional<Harness> Timing;
  std::optional<InputSizes> Sizes;
  /// The best plan of stored trials whose figures no longer hold.
  std::optional<Plan> StoredBest;
  /// What the reference's image shows of each function.
  std::vector<FunctionStart> Starts;
  StepCosts Costs;
  /// A file that is newer than this is a workload's output.
  llvm::sys::TimePoint<> BuildsBegan;

  /// Starts \p Tools, builds and runs the baseline, and checks that it can be
  /// tuned. Then tells \p Time what each step costs, and the store of \p
  /// Choice, if there is one, what is being trained.
  llvm::Error measure(const TrainOptions &Options, Toolchain &Tools,
                      const FileChoice &Choice, Budget &Time,
                      TrainObserver &Observer);

  /// The same, as far as the builds alone. With \p UsersWayOnly, Reference is
  /// External.
  llvm::Error build(const TrainOptions &Options, Toolchain &Tools,
                    const FileChoice &Choice, Budget &Time,
                    TrainObserver &Observer, bool UsersWayOnly);
  /// Goes on from build() to run the workloads.
  llvm::Error run(const TrainOptions &Options, Toolchain &Tools,
                  TrainObserver &Observer);

  /// Goes on from run() to give External its layouts, if times vary.
  llvm::Error linkLayouts(Toolchain &Tools) const;

  /// What the steps of a verdict will take, to go by run().
  StepCosts estimateCosts(const TrainOptions &Options,
                          const TunableProgram &Code) const;

  /// The images of the two builds.
  llvm::Expected<OwnBuild> describe(Toolchain &Tools) const;

  /// What to add to the limit on a run, for code that is hardly optimised.
  double generousGrace() const { return 30 * Runs->secondsPerRun(); }
};

/// What \p Built, the images of \p Reference, shows of each function of \p
/// Code.
std::vector<FunctionStart> describeFunctions(const TunableProgram &Code,
                                             const Artifact &Reference,
                                             const Images &Built,
                                             const Constraints &Keep);

/// A second version is tried where the workloads are known to run it, and the
/// user has asked for it or has it already.
bool mayAddVersions(const TrainOptions &Options);
/// The parameter save-restore is tried where the link is known to have its
/// routines.
bool mayAddSaveRestore(const SearchOptions &Search);

SearchProblem describeProblem(const TrainOptions &Options,
                              const TunableProgram &Code, const Baseline &Base);

/// Compares with \p Against, under the user's constraints.
EvaluatorOptions constrainedBy(const TrainOptions &Options,
                               const TunableProgram &Code,
                               const BuildResult &Against);

/// Compares with \p Against, \p Repetitions times if the objective is noisy and
/// with a limit on builds that only a hang would reach.
EvaluatorOptions fixedRuns(Objective Goal, const BuildResult &Against,
                           unsigned Repetitions, const Budget &Time);

/// The queue for a search that builds with \p Maker, or else externally.
std::unique_ptr<TrialQueue> createQueue(Evaluator &Measurer, Toolchain &Tools,
                                        const InProcessBuilder *Maker);

} // namespace poset

#endif // POSET_TRAIN_BASELINE_H
