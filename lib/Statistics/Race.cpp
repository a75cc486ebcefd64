//===- Race.cpp - Compare with the baseline under noise -------------------===//

#include "Poset/Statistics/Race.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace poset;

std::vector<double> poset::costsOf(ArrayRef<Costs> Repetitions,
                                   size_t Workload) {
  std::vector<double> Column;
  for (const Costs &Repetition : Repetitions)
    Column.push_back(Repetition[Workload]);
  return Column;
}

Estimate Pairs::ratio(double Confidence, std::optional<size_t> Workload) const {
  std::vector<double> Logs;
  for (auto [Own, Base] : zip(Challenger, Baseline)) {
    double Sum = 0;
    for (size_t I = 0; I != Own.size(); ++I)
      if (Workload.value_or(I) == I)
        Sum += std::log(Own[I] / Base[I]);
    Logs.push_back(Workload ? Sum : Sum / static_cast<double>(Own.size()));
  }
  if (PerLayout > 1) {
    std::vector<double> All = std::exchange(Logs, {});
    for (size_t I = 0; I + PerLayout <= All.size(); I += PerLayout)
      Logs.push_back(
          trimmedMean(ArrayRef(All).slice(I, PerLayout), Confidence).Value);
  }
  Estimate Log = trimmedMean(Logs, Confidence);
  return {std::exp(Log.Value), std::exp(Log.Low), std::exp(Log.High)};
}

/// Stops running those that have lost, or whose ratio is already precise.
static void retire(std::vector<size_t> &Running, ArrayRef<Pairs> Results,
                   const RaceRules &Rules) {
  constexpr double Confidence = 0.8, Precision = 1.004;
  constexpr size_t RepetitionsBeforePrecise = 8;
  double RatioToBeat = *Rules.RatioToBeat;
  for (auto [Index, P] : enumerate(Results))
    if (!P.Failed)
      RatioToBeat = std::min(RatioToBeat, P.ratio(Confidence).High *
                                              Rules.sizePenalty(Index));
  erase_if(Running, [&](size_t Index) {
    Estimate Ratio = Results[Index].ratio(Confidence);
    size_t Repetitions = Results[Index].Challenger.size();
    // Two or three repetitions can agree by chance, so they only show a clear
    // loss.
    return Ratio.Low * Rules.sizePenalty(Index) >
               RatioToBeat * (Repetitions < 4 ? 1.05 : 1) ||
           (Repetitions >= RepetitionsBeforePrecise &&
            Ratio.High < Ratio.Low * Precision);
  });
}

static Expected<std::vector<Pairs>> runRepetitions(size_t NumChallengers,
                                                   Contestant Run,
                                                   const RaceRules &Rules,
                                                   Random &Rng) {
  std::vector<Pairs> Results(NumChallengers);
  std::vector<size_t> Running;
  append_range(Running, seq<size_t>(0, NumChallengers));
  for (unsigned Repetition = 0;
       Repetition != Rules.MaxRepetitions && !Running.empty(); ++Repetition) {
    std::vector<std::optional<size_t>> Order(Running.begin(), Running.end());
    Order.emplace_back();
    Rng.shuffle(Order);
    std::vector<std::optional<Costs>> Seen(NumChallengers + 1);
    for (std::optional<size_t> Index : Order)
      if (Error E = Run(Index).moveInto(Seen[Index.value_or(NumChallengers)]))
        return E;

    const std::optional<Costs> &Baseline = Seen.back();
    if (!Baseline)
      break;
    for (size_t Index : Running) {
      const std::optional<Costs> &Own = Seen[Index];
      Results[Index].Failed = !Own;
      if (Own) {
        Results[Index].Challenger.push_back(*Own);
        Results[Index].Baseline.push_back(*Baseline);
      }
    }
    erase_if(Running, [&](size_t Index) { return Results[Index].Failed; });
    if (Rules.RatioToBeat && Repetition + 1 >= Rules.MinRepetitions)
      retire(Running, Results, Rules);
  }
  return Results;
}

Expected<std::vector<Pairs>> poset::race(size_t NumChallengers, Contestant Run,
                                         const RaceRules &Rules, Random &Rng) {
  Expected<std::vector<Pairs>> Results =
      runRepetitions(NumChallengers, Run, Rules, Rng);
  if (!Results || !NumChallengers || !Rules.RematchRepetitions)
    return Results;

  auto Standing = [&](size_t Index) {
    const Pairs &P = (*Results)[Index];
    return P.Failed || P.Challenger.empty()
               ? INFINITY
               : guardedRatio(P) * Rules.sizePenalty(Index);
  };
  // One disturbed baseline flatters all that shared its repetitions, so when a
  // leader falls back, the next must run again too.
  std::vector<bool> Rematched(NumChallengers);
  while (true) {
    size_t Leader = 0;
    for (size_t Index = 1; Index != NumChallengers; ++Index)
      if (Standing(Index) < Standing(Leader))
        Leader = Index;
    if (Rematched[Leader] || Standing(Leader) >= *Rules.RatioToBeat)
      return Results;
    Rematched[Leader] = true;
    double SizePenalty = Rules.sizePenalty(Leader);
    auto Alone = [&](std::optional<size_t> Index) {
      return Run(Index ? Leader : Index);
    };
    auto Again = runRepetitions(
        1, Alone, {Rules.RematchRepetitions, Rules.RatioToBeat, {SizePenalty}},
        Rng);
    if (!Again)
      return Again.takeError();
    (*Results)[Leader] = std::move(Again->front());
  }
}

bool poset::showsGain(const Pairs &P, double MinGain) {
  return P.ratio(VerdictConfidence).High < 1 - MinGain;
}

std::optional<size_t> poset::findRegression(const Pairs &P, double Tolerance,
                                            double Confidence) {
  for (size_t I = 0; !P.Challenger.empty() && I != P.Challenger.front().size();
       ++I) {
    Estimate Ratio = P.ratio(Confidence, I);
    if (Ratio.Low > 1 && Ratio.Value > 1 + Tolerance)
      return I;
  }
  return std::nullopt;
}

double poset::guardedRatio(const Pairs &P) {
  constexpr double Doubt = 0.2, Tolerance = 0.01;
  // Among many workloads, one would always seem worse.
  size_t NumWorkloads = P.Challenger.empty() ? 1 : P.Challenger.front().size();
  double Confidence = 1 - Doubt / double(NumWorkloads);
  return P.ratio(Confidence, findRegression(P, Tolerance, Confidence)).Value;
}
