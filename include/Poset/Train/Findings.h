//===- Findings.h - Ways to search, and what they find ----------*- C++ -*-===//

#ifndef POSET_TRAIN_FINDINGS_H
#define POSET_TRAIN_FINDINGS_H

#include "Poset/Learn/Fit.h"
#include "Poset/Train/Baseline.h"
#include "Poset/Train/SearchLoop.h"
#include "Poset/Trial/Evidence.h"
#include "llvm/ADT/StringSet.h"

namespace poset {

/// Tells the search that a whole build of a trial has failed, and gives the
/// search's best plan without the edits that are to blame.
using Mender = std::function<std::optional<Plan>(Trial)>;

/// Builds and checks some trials. Returns a failed trial, if another attempt is
/// wanted.
using Attempt = llvm::function_ref<llvm::Expected<std::optional<Trial>>(
    llvm::ArrayRef<Trial>)>;

/// Attempts \p Trials, and then a few times the plan that \p Mend makes of the
/// failure.
llvm::Error attemptAndMend(llvm::ArrayRef<Trial> Trials, const Mender &Mend,
                           Attempt Try);

struct Findings {
  /// The best distinct trials that beat the baseline, best first.
  std::vector<Trial> Finalists;
  /// A plan that should be smaller than those, but has been built only in
  /// parts.
  std::optional<Plan> Untried;
  /// Plainer plans that once led, for when the finalists fail the project's
  /// tests. The latest comes first.
  std::vector<Trial> Reserves;
  /// Set if the verdict may be the first to build a finalist whole.
  Mender Mend;
  /// If not zero, the share by which a finalist's image may grow.
  double MaxGrowth = 0;
  /// How the search found the parts of a plan, if it may have idle edits.
  std::optional<PartsQuery> PrunedBy;
  /// The first few of each kind.
  std::vector<Trial> Failures;
  /// Trials without overrides. The model's spectrum is their fit, unless the
  /// search has a belief.
  Dataset Learnt;
  std::optional<Spectrum> Believed;
  Effects ForOtherCode;
  /// If given, the model has this, which is linear, in place of a fit to those.
  std::optional<Spectrum> Fitted;
  Evidence Seen;
  llvm::StringSet<> SeenCode;

  /// Counts \p T, and whether it failed or had machine code that was not new.
  void count(const Trial &T);
  /// Counts the failure of \p T, and keeps it if it is among the first of its
  /// kind.
  void noteFailure(const Trial &T);
  /// Makes finalists of those of \p Candidates that keep to the constraints.
  llvm::Error addFinalists(std::vector<Plan> Candidates,
                           const TrainOptions &Options, Toolchain &Tools,
                           const Baseline &Base, SearchLoop &Loop);
};

/// Equal for failures that look alike. Empty if \p M is no failure, or only
/// breaks a constraint.
std::string failureSignature(const Measurement &M);

// Each of these is a SearchMethod.

/// Runs the options' strategy until the budget is spent, after settling the
/// program's choices if it has any.
llvm::Error searchInRounds(const TrainOptions &Options, Toolchain &Tools,
                           Baseline &Base, SearchLoop &Loop, Findings &Found);

/// Runs the options' evolution until the budget is spent.
llvm::Error evolve(const TrainOptions &Options, Toolchain &Tools,
                   Baseline &Base, SearchLoop &Loop, Findings &Found);

/// Settles the program's own choices by INCREA, in a part of the budget.
llvm::Expected<llvm::json::Object>
settleChoices(const TrainOptions &Options, Toolchain &Tools, Baseline &Base,
              SearchLoop &Loop, Evidence &Seen);

/// What the store calls an evolution's study.
constexpr llvm::StringLiteral EvolutionStudy = " evolution";

} // namespace poset

#endif // POSET_TRAIN_FINDINGS_H
