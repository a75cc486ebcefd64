//===- Noise.cpp - What is wrong with some timings ------------------------===//

#include "Figures.h"
#include "Poset/Report/Record.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static void diagnoseWorkload(StringRef Name, std::vector<double> Costs,
                             bool IsWallTime,
                             std::vector<std::string> &Warnings) {
  constexpr double MaxSpread = 0.05, MaxDrift = 0.05, Stalled = 1.25;
  size_t Count = Costs.size();
  auto Half = Costs.begin() + static_cast<ptrdiff_t>(Count / 2);
  double Drift =
      median({Half, Costs.end()}) / median({Costs.begin(), Half}) - 1;
  sort(Costs);
  double Typical = median(Costs),
         Spread = (Costs[Count * 3 / 4] - Costs[Count / 4]) / Typical;
  size_t Stalls =
      count_if(Costs, [&](double Cost) { return Cost > Stalled * Typical; });

  if (std::abs(Drift) > MaxDrift)
    Warnings.push_back(
        formatv("The baseline drifted by {0} while '{1}' was being measured. "
                "Pairing cancels slow drift; to remove it, "
                "fix the processor's frequency and let the machine warm up.",
                percent(Drift), Name));
  else if (Spread > MaxSpread)
    Warnings.push_back(
        formatv("The middle half of the baseline's runs of '{0}' spans {1:P0}, "
                "which hides small gains. Stop other work, or give the "
                "workload an idle processor with --pin.{2}",
                Name, Spread,
                IsWallTime ? " --objective=cpu-time may be quieter." : ""));
  if (10 * Stalls >= Count)
    Warnings.push_back(
        formatv("{0} of the baseline's {1} runs of '{2}' took over a quarter "
                "longer than usual. Stop other work, or warm "
                "the caches with --prepare.",
                Stalls, Count, Name));
}

std::vector<std::string> poset::diagnoseNoise(const Evidence &Seen,
                                              const Verdict &V) {
  const Pairs &Samples = Seen.Runs.Samples;
  std::vector<std::string> Warnings;
  if (all_equal(Samples.Baseline))
    return Warnings;
  for (auto [Index, Name] : enumerate(Seen.Runs.Workloads))
    diagnoseWorkload(Name, costsOf(Samples.Baseline, Index),
                     V.Objective == "time", Warnings);

  constexpr size_t EnoughPairs = 20;
  if (Samples.Baseline.size() < EnoughPairs)
    Warnings.push_back(
        formatv("The verdict rests on only {0} pairs of runs, which makes its "
                "interval wide. Shorten the workload, or raise --time-limit.",
                Samples.Baseline.size()));
  constexpr double MaxShortfall = 1.03;
  Estimate Cost = Samples.ratio(VerdictConfidence);
  if (!Seen.Curve.empty()) {
    double Searched = Seen.Curve.back().second;
    if (Cost.Low > MaxShortfall * (V.Maximize ? 1 / Searched : Searched))
      Warnings.push_back(
          formatv("The search saw {0:f3} of the baseline, but fresh runs gave "
                  "{1:f3}, so noise or code layout misled it. "
                  "The verdict stands, but a quieter machine or a longer "
                  "workload may find more.",
                  Searched, flipIfMaximized(Cost, V).Value));
  }
  return Warnings;
}
