//===- Trial.h - A candidate and how it did ---------------------*- C++ -*-===//

#ifndef POSET_EVALUATE_TRIAL_H
#define POSET_EVALUATE_TRIAL_H

#include "Poset/Measure/Supervisor.h"
#include "Poset/Program/Artifact.h"
#include "Poset/Program/Program.h"
#include <cmath>

namespace poset {

enum class Objective : uint8_t { Time, CPUTime, Size, IRSize, Metric };

llvm::StringRef objectiveName(Objective Goal);
std::optional<Objective> parseObjective(llvm::StringRef Name);

/// Whether \p Goal is known from a build alone, function by function.
inline bool isStatic(Objective Goal) {
  return Goal == Objective::Size || Goal == Objective::IRSize;
}

inline bool isTimed(Objective Goal) {
  return Goal == Objective::Time || Goal == Objective::CPUTime;
}

struct BuildResult {
  Fault How = Fault::None;
  std::string Detail;
  Artifact Built;
  double Seconds = 0;
};

llvm::json::Value toJSON(const BuildResult &B);
bool fromJSON(const llvm::json::Value &JSON, BuildResult &B,
              llvm::json::Path Path);

/// A build's result, with the fault, if any, from running it.
struct Measurement : BuildResult {
  /// Cost over the baseline's; lower is better. Meaningless after a fault.
  double Ratio = 1;
  /// How many paired runs the ratio comes from.
  unsigned NumPairs = 0;
  /// Only the hot functions were built, and linked with the rest of a
  /// checkpoint.
  bool Focused = false;
  /// What the search multiplies the ratio by, for the sake of compile time or
  /// to break a tie in size.
  double Handicap = 1;
  /// If not zero, this is one run of an evolving candidate, at this input size.
  uint64_t InputSize = 0;

  bool succeeded() const { return How == Fault::None; }
  bool failedToBuild() const { return !succeeded() && Built.Code.empty(); }
  /// What a search minimises: a logarithm, or infinity after a fault.
  double loss() const {
    return succeeded() ? std::log(Ratio * Handicap) : INFINITY;
  }
};

llvm::json::Value toJSON(const Measurement &M);
bool fromJSON(const llvm::json::Value &JSON, Measurement &M,
              llvm::json::Path Path);

struct Trial {
  Plan Candidate;
  Measurement Result;
};

/// The ratio of each trial or, as a penalty for a failure, twice the worst of
/// those and the baseline's.
std::vector<double> penalizedRatios(llvm::ArrayRef<Trial> Trials);

} // namespace poset

#endif // POSET_EVALUATE_TRIAL_H
