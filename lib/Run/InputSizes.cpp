//===- InputSizes.cpp - The workloads at each input size ------------------===//

#include "Poset/Run/InputSizes.h"

using namespace llvm;
using namespace poset;

Expected<const Harness *> InputSizes::at(uint64_t Size) {
  if (Sizes.empty() || Size == Sizes.back())
    return &Largest;
  if (auto It = Smaller.find(Size); It != Smaller.end())
    return &It->second;
  std::vector<Workload> Sized = Workloads;
  for (Workload &W : Sized)
    W = withSize(W, Size);
  Expected<Harness> New = Largest.calibrateAlike(std::move(Sized));
  if (!New)
    return New.takeError();
  return &Smaller.emplace(Size, std::move(*New)).first->second;
}

Expected<std::vector<const Harness *>> InputSizes::worthFilteringOn() {
  constexpr double MinSeconds = 0.03, MinSaving = 3;
  std::vector<const Harness *> Useful;
  Objective Goal = Largest.calibration().Options.Goal;
  if (Sizes.empty() || isStatic(Goal))
    return Useful;
  for (uint64_t Size : ArrayRef(Sizes).drop_back()) {
    Expected<const Harness *> Runs = at(Size);
    if (!Runs)
      return Runs.takeError();
    double Seconds = (*Runs)->secondsPerRun();
    if (isTimed(Goal) && MinSaving * Seconds > Largest.secondsPerRun())
      break;
    if (!isTimed(Goal) || Seconds >= MinSeconds)
      Useful.push_back(*Runs);
  }
  return Useful;
}
