//===- Results.h - What a command comes to ----------------------*- C++ -*-===//

#ifndef POSET_TRIAL_RESULTS_H
#define POSET_TRIAL_RESULTS_H

#include "Poset/Model/Model.h"
#include "Poset/Trial/Evidence.h"

namespace poset {

/// How the incumbent did in a verdict.
enum class IncumbentFate : uint8_t {
  Excluded, ///< It took no part, or was no longer fit to.
  Replaced, ///< The new model is better, or has its plan.
  Kept,
};

struct TrainResult {
  /// The incumbent with today's figures, if that is kept.
  Model Trained;
  std::string Binary;
  /// The shared libraries that go with it, by name.
  std::map<std::string, std::string> Libraries;
  Evidence Seen;
  IncumbentFate Fate = IncumbentFate::Excluded;
  std::string WhyFate = "";
  /// The sources and headers of what was tuned.
  std::vector<std::string> Inputs = {};
  /// What goes beside the model, if its switches need one.
  std::string Profile = "";
  /// The model has other switches than the search had.
  bool WasRebuilt = false;
};

struct CheckResult {
  enum Status : uint8_t { Fine, Worse, Wrong };
  Status Is = Fine;
  /// The figures, unless it is Wrong, and the reason unless it is Fine.
  Verdict Figures;
  /// How many functions the model was trained on, and how many of those have
  /// changed or gone.
  uint64_t Functions = 0, Stale = 0;
  /// The functions that it was not trained on as they are now, and the files
  /// that it does not list.
  std::vector<std::string> Changed = {}, Uncovered = {};
  std::optional<MemoryUse> Memory = std::nullopt;
  /// The functions that the profile does not fit, hottest first, and their
  /// share of its counts.
  std::vector<std::string> Unprofiled = {};
  double StaleCounts = 0;
  /// If it was asked for, the new profile that the figures are with.
  std::string Profile = "";
};

/// Two passes, which are in reference order here.
struct PairSwap {
  std::string First, Second;
  /// The cost of the other order over that of this one.
  Estimate Ratio{1, 1, 1};
  bool ChangesCode = false;
  /// What goes wrong in either order, if anything. There is then no ratio.
  Fault Status = Fault::None;
};

} // namespace poset

#endif // POSET_TRIAL_RESULTS_H
