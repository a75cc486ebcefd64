//===- Trial.h - A candidate and how it did ---------------------*- C++ -*-===//

#ifndef POSET_TRIAL_TRIAL_H
#define POSET_TRIAL_TRIAL_H

#include "Poset/Statistics/Race.h"
#include "Poset/Support/Files.h"
#include "Poset/Trial/Artifact.h"

namespace poset {

/// What a search for size would pay for each byte of stack that is too many.
constexpr double BytesPerExcessStack = 2;

enum class Objective : uint8_t {
  Time,
  CPUTime,
  Size,
  IRSize,
  Metric,
  Benchmark
};

inline EnumNames namesOf(Objective) {
  static constexpr llvm::StringLiteral Names[] = {
      "time", "cpu-time", "size", "ir-size", "metric", "benchmark"};
  return {"unknown objective", Names};
}

/// Whether \p Goal is known from a build alone, function by function.
inline bool isStatic(Objective Goal) {
  return Goal == Objective::Size || Goal == Objective::IRSize;
}

inline bool isTimed(Objective Goal) {
  return Goal == Objective::Time || Goal == Objective::CPUTime ||
         Goal == Objective::Benchmark;
}

/// How a compile or a run went wrong.
enum class Fault : uint8_t {
  None,
  Failed,
  Crashed,
  TimedOut,
  OutOfMemory,
  Flooded,
  InvalidIR,
  WrongOutput,
  /// It breaks one of the user's constraints.
  OverLimit,
  /// Stopped on request, so nothing is known.
  Cancelled,
  /// The workers that tried it kept dying.
  SetAside,
};

inline EnumNames namesOf(Fault) {
  static constexpr llvm::StringLiteral Names[] = {
      "ok",       "failed",     "crashed",      "timed-out",  "out-of-memory",
      "flooded",  "invalid-ir", "wrong-output", "over-limit", "cancelled",
      "set-aside"};
  return {"unknown fault", Names};
}

/// Where a build has its main binary, and the shared libraries that go with it.
inline std::string binaryPath(llvm::StringRef Directory) {
  return Directory.str() + "/poset-binary";
}
inline std::string libraryDirectory(llvm::StringRef Directory) {
  return companionDirectory(binaryPath(Directory));
}

struct BuildResult {
  Fault Status = Fault::None;
  std::string Detail;
  Artifact Built;
  double Seconds = 0;

  /// Where its files are, for as long as they are kept.
  std::string Directory = "";
  /// What the user's compiler and linker printed, if they succeeded.
  std::string Messages = "";

  bool succeeded() const { return Status == Fault::None; }
  /// Whether it has a fault of its own, and not only against a constraint.
  bool wentWrong() const {
    return !llvm::is_contained(
        {Fault::None, Fault::OverLimit, Fault::Cancelled, Fault::SetAside},
        Status);
  }
  bool failedToBuild() const { return !succeeded() && Built.CodeHash.empty(); }
  std::string binary() const { return binaryPath(Directory); }

  template <typename IO> void mapFields(IO &Map) {
    Map("fault", Status)("detail", Detail)("artifact", Built);
    Map("seconds", Seconds).defaulted("focused", Built.IsEstimate);
  }
};

/// The share of its time that a program must gain for each share that it grows.
constexpr double TimePerGrowth = 0.05;

/// A build's result, with the fault, if any, from running it.
struct Measurement : BuildResult {
  /// Cost over the baseline's; lower is better. Meaningless after a fault.
  double Ratio = 1;
  /// How many paired runs the ratio comes from.
  unsigned NumPairs = 0;
  /// What the search multiplies the ratio by, for the sake of compile time or
  /// to break a tie in size.
  double SizePenalty = 1;
  /// If not zero, this is one run of an evolving candidate, at this input size.
  uint64_t InputSize = 0;
  /// Those runs. They are not stored.
  Pairs Samples = {};
  /// Under a limit on slow-down, its time over the baseline's, if it was timed.
  double Slowdown = 1;

  /// What a search minimises: a logarithm, or infinity after a fault.
  double loss() const {
    return succeeded() ? std::log(Ratio * SizePenalty) : INFINITY;
  }
  Estimate interval(double Confidence) const {
    return Samples.Challenger.empty() ? Estimate{Ratio, Ratio, Ratio}
                                      : Samples.ratio(Confidence);
  }

  template <typename IO> void mapFields(IO &Map) {
    BuildResult::mapFields(Map);
    Map("ratio", Ratio)("pairs", NumPairs);
    Map.defaulted("handicap", SizePenalty).optional("input_size", InputSize);
  }
};

struct Trial {
  Plan Candidate;
  Measurement Result;
};

/// The ratio of each trial or, as a penalty for a failure, twice the worst of
/// those and the baseline's.
std::vector<double> penalizedRatios(llvm::ArrayRef<Trial> Trials);

} // namespace poset

#endif // POSET_TRIAL_TRIAL_H
