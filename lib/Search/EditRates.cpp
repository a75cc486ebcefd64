//===- EditRates.cpp - What each edit does, across all functions ----------===//
//
// Most edits do nothing to most functions, so a function that changes has
// usually felt just one of those that were made. Which one is not known, and
// the blame is shared by expectation-maximisation: each gets its part by its
// rate so far.
//
//===----------------------------------------------------------------------===//

#include "EditRates.h"
#include <cmath>

using namespace llvm;
using namespace poset;

/// A larger function gives an edit more to act on, though less than in
/// proportion.
static double exposureOf(unsigned Size) {
  constexpr double TypicalBytes = 200;
  return std::sqrt(Size / TypicalBytes);
}

EditRates::EditRates(const EditSpace &Edits) : Edits(Edits) { refit(); }

void EditRates::observe(std::vector<unsigned> Made, unsigned Size,
                        double Growth) {
  constexpr size_t Capacity = 12'000;
  if (Made.empty())
    return;
  if (Experiments.size() == Capacity)
    Experiments.pop_front();
  Experiments.push_back({std::move(Made), exposureOf(Size), Growth});
}

void EditRates::refit() {
  constexpr unsigned Iterations = 4;
  // Each edit starts as an average one, seen for this much exposure.
  constexpr double PriorExposure = 6;
  Rate Average{0.02, 0.1, 0.1};
  double AllExposure = 10;
  std::vector<double> Exposures(Edits.size(), PriorExposure);
  for (const Experiment &Tried : Experiments) {
    for (unsigned Edit : Tried.Made)
      Exposures[Edit] += Tried.Exposure;
    AllExposure += Tried.Exposure * double(Tried.Made.size());
    Average.Better += Tried.Growth < 0;
    Average.Worse += Tried.Growth > 0;
    Average.Gain += std::sqrt(std::max(0.0, -Tried.Growth));
  }
  double Share = PriorExposure / AllExposure;
  Rates.resize(Edits.size(), {1, 1, 1});

  for (unsigned Iteration = 0; Iteration != Iterations; ++Iteration) {
    std::vector<Rate> Sums(
        Edits.size(),
        {Average.Better * Share, Average.Worse * Share, Average.Gain * Share});
    for (const Experiment &Tried : Experiments) {
      if (Tried.Growth == 0)
        continue;
      double Rate::*Kind = Tried.Growth < 0 ? &Rate::Better : &Rate::Worse;
      double Total = 0, Gain = std::sqrt(std::max(0.0, -Tried.Growth));
      for (unsigned Edit : Tried.Made)
        Total += Rates[Edit].*Kind;
      for (unsigned Edit : Tried.Made) {
        double Blame = Rates[Edit].*Kind / Total;
        Sums[Edit].*Kind += Blame;
        Sums[Edit].Gain += Blame * Gain;
      }
    }
    for (auto [Own, Sum, Exposure] : zip(Rates, Sums, Exposures))
      Own = {Sum.Better / Exposure, Sum.Worse / Exposure, Sum.Gain / Exposure};
  }

  constexpr double Greed = 1.5;
  Odds.clear();
  for (auto [Edit, Own] : enumerate(Rates))
    Odds.push_back(Edits.prior(Edit) * std::pow(Own.Gain, Greed) /
                   (Own.Worse + Average.Worse / AllExposure));
}

std::vector<unsigned>
EditRates::draw(unsigned Size, std::vector<double> Weights, Random &Rng) const {
  constexpr unsigned MaxEdits = 24;
  constexpr double MeanRisk = 0.6;
  for (auto [Weight, Own] : zip(Weights, Odds))
    Weight *= Own;
  size_t Open = Weights.size() - count(Weights, 0);
  // How many of them may be expected to do harm.
  double Risk = MeanRisk * (0.5 + Rng.fraction());
  std::vector<unsigned> Drawn;
  while (Risk > 0 && Drawn.size() != std::min<size_t>(MaxEdits, Open)) {
    Drawn.push_back(Rng.weighted(Weights));
    Weights[Drawn.back()] = 0;
    Risk -= exposureOf(Size) * Rates[Drawn.back()].Worse;
  }
  return Drawn;
}

std::vector<unsigned> EditRates::drawIdle(std::vector<unsigned> Made,
                                          ArrayRef<double> Weights,
                                          Random &Rng) const {
  constexpr double ToleratedBlame = 0.1;
  double Allowed = 0;
  for (unsigned Edit : Made)
    Allowed += ToleratedBlame * Rates[Edit].Better;
  sort(Made, [&](unsigned A, unsigned B) {
    return std::pair(Rates[A].Better, A) < std::pair(Rates[B].Better, B);
  });
  std::vector<unsigned> Idle;
  for (unsigned Edit : Made)
    if (Rates[Edit].Better <= Allowed && Rng.chance(Weights[Edit])) {
      Allowed -= Rates[Edit].Better;
      Idle.push_back(Edit);
    }
  return Idle;
}

std::optional<unsigned>
EditRates::likeliestToHarm(ArrayRef<unsigned> Made) const {
  const auto *It = max_element(Made, [&](unsigned A, unsigned B) {
    return Rates[A].Worse < Rates[B].Worse;
  });
  return It == Made.end() ? std::nullopt : std::optional(*It);
}
