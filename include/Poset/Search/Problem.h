//===- Problem.h - What a search is told ------------------------*- C++ -*-===//

#ifndef POSET_SEARCH_PROBLEM_H
#define POSET_SEARCH_PROBLEM_H

#include "Poset/Spectrum/Effects.h"
#include "Poset/Trial/Trial.h"
#include <climits>

namespace poset {

/// How a search spends its budget. Small and large programs, and size and time,
/// differ only in these figures.
struct Schedule {
  /// Edits that all functions share are tried in this first share of the
  /// budget.
  double ModuleShare = 0.3;
  /// What is built to judge such an edit. Samples get whole rounds.
  Extent ModuleBuilds = Extent::Whole;
  /// The share of the rounds that may edit what precedes the end of inlining.
  /// The other rounds are cheaper to build.
  double EarlyShare = 1;
  /// From this share of the budget on, no round does.
  double EarlyUntil = INFINITY;
  /// How often the combination of the best of every site is built and checked.
  /// Zero leaves that to the end.
  unsigned TrialsPerCheck = 16;
  /// Whether that build may also measure each function afresh.
  bool ChecksMeasureParts = true;
  /// From this share of the budget on, trials only take edits back.
  double UndoFrom = 0.92;
};

/// What is known of one function before any trial.
struct FunctionStart {
  /// Its bytes in the baseline, or zero if it was inlined away.
  unsigned Bytes = 0;
  /// If the cost is a time and it is hot, its share of that time.
  double Time = 0;
  /// How far its stack frame may grow.
  unsigned FrameRoom = UINT_MAX;
  /// The linker drops it unless something calls it.
  bool IsCollected = false;
  /// It must keep the reference ordering.
  bool IsFrozen = false;
  /// It keeps the point that it has in the earlier plan.
  bool IsSettled = false;
  /// It is on a chain of calls that takes too much stack already.
  bool IsTooDeep = false;
};

struct SearchProblem {
  std::string Level;
  /// The triple.
  std::string Target;
  Vocabulary Vocab;
  FunctionTable Functions;
  /// One for each of those.
  std::vector<FunctionStart> Starts;

  /// The cost is a size, a time on this machine, or neither.
  bool IsSize = false, IsTime = false;
  /// Whether measuring the same code again would give another cost.
  bool Noisy = false;
  /// The share of the cost that is the program's own, and no library's.
  double OwnShare = 1;
  /// The loaded bytes of the baseline, and how many a winner may add.
  uint64_t ImageBytes = 1, MaxGrowth = UINT64_MAX;
  /// If not zero, no frame may grow past this.
  unsigned MaxFrame = 0;

  /// Passes and parameters that are to stay as in the baseline, and any
  /// "parameter=value" that is not to be drawn.
  std::vector<std::string> Excluded;
  /// The slots that have any effect, as HostOptions::span gives them.
  std::pair<SlotIndex, SlotIndex> Span{0, UINT16_MAX};
  /// No function may have an override.
  bool ModuleOnly = false;

  /// Whether to start from a corpus's model. The one in Learnt, if there is
  /// one, takes the place of the built-in one.
  bool UsePrior = false;
  Effects Learnt;
  /// An earlier training's plan, which is tried first.
  std::optional<Phase> Earlier;
  Schedule Spending;

  bool isAtLevelForSpeed() const { return Level == "O2" || Level == "O3"; }
  /// The module's point must then be the reference, and only overrides differ.
  bool hasFrozen() const {
    return llvm::any_of(Starts, std::mem_fn(&FunctionStart::IsFrozen));
  }
  bool hasHotCode() const {
    return llvm::any_of(Starts,
                        [](const FunctionStart &F) { return F.Time > 0; });
  }
  /// Whether trials give the cost of each function, which can have its own
  /// point.
  bool searchesFunctions() const {
    return !ModuleOnly && (IsSize || hasHotCode());
  }
  bool mayOverride(size_t Function) const {
    return !Functions[Function].OptNone && !Starts[Function].IsFrozen &&
           !Starts[Function].IsSettled;
  }
};

} // namespace poset

#endif // POSET_SEARCH_PROBLEM_H
