//===- Progress.h - What the user hears while training ----------*- C++ -*-===//

#ifndef POSET_TRIAL_PROGRESS_H
#define POSET_TRIAL_PROGRESS_H

#include "llvm/ADT/Twine.h"
#include <optional>

namespace poset {

struct Progress {
  /// What is going on, such as "searching".
  std::string Activity;
  uint64_t Trials = 0;
  std::optional<uint64_t> MaxTrials;
  /// The best ratio seen in the search, which luck flatters if it is noisy.
  double BestRatio = 1;
  double SecondsSpent = 0;
  std::optional<double> SecondsLeft;
};

class TrainObserver {
public:
  virtual ~TrainObserver() = default;
  /// Called several times a second.
  virtual void progress(const Progress &Now) = 0;
  virtual void note(const llvm::Twine &Message) = 0;
  virtual void warning(const llvm::Twine &Message) = 0;
};

} // namespace poset

#endif // POSET_TRIAL_PROGRESS_H
