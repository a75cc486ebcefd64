//===- FunctionTimes.cpp - Where sampled runs spend their time ------------===//

#include "FunctionTimes.h"
#include "Poset/Run/Profiler.h"
#include "Poset/Trial/SampledBinary.h"

using namespace llvm;
using namespace poset;

void FunctionTimes::add(const RunResult &Run) {
  Workloads.resize(Run.Sampled.size());
  for (auto [Own, Seen, Cost] : zip(Workloads, Run.Sampled, Run.Spent)) {
    append_range(Own.Samples, Seen.Samples);
    Own.NumSamples += Seen.NumSamples;
    // A benchmark's cost is that of one of its many iterations.
    double Seconds = Seen.Metric > 0 ? std::max(Seen.CPUSeconds, Cost) : Cost;
    Own.Covered.push_back(double(Seen.NumSamples) * Profiler::PeriodSeconds /
                          (Seconds * Seen.SampledRuns));
  }
}

Error FunctionTimes::finish(StringRef Binary, RaceResult &Result) const {
  for (auto [Index, Own] : enumerate(Workloads)) {
    if (!Own.NumSamples)
      continue;
    auto Counts = countByFunction(Binary, Own.Samples);
    if (!Counts)
      return Counts.takeError();
    // Workloads count alike, as in the ratio. A run that was disturbed must not
    // make every function seem quicker.
    double Covered = median(Own.Covered) / double(Workloads.size());
    // What one workload gains is not the doing of another's functions.
    if (const Pairs &Runs = Result.Samples; !Runs.Challenger.empty())
      Covered *= Runs.ratio(VerdictConfidence, Index).Value /
                 Runs.ratio(VerdictConfidence).Value;
    Result.Shares[""] += Covered;
    for (const auto &[Name, Seen] : *Counts) {
      double Share = Covered * double(Seen.Count) / double(Own.NumSamples);
      Result.Shares[Name] += Share;
      Result.Shares[""] -= Share;
    }
    Result.NumSamples += Own.NumSamples;
  }
  return Error::success();
}
