//===- Assess.cpp - How far to trust a spectrum ---------------------------===//

#include "Poset/Learn/Assess.h"
#include "llvm/ADT/STLExtras.h"
#include <map>

using namespace llvm;
using namespace poset;

std::vector<TermRange> poset::bootstrapTerms(const Spectrum &F,
                                             const Dataset &Data, Random &Rng) {
  constexpr unsigned Refits = 40, Tail = Refits / 20;
  std::vector<std::vector<double>> Weights(F.Terms.size());
  for (unsigned I = 0; I != Refits && !F.Terms.empty(); ++I) {
    Dataset Resampled = Data;
    for (Sample &S : Resampled.Samples)
      S = Data.Samples[Rng.below(Data.Samples.size())];
    std::map<std::vector<Atom>, double> Found;
    for (const Term &T : Resampled.fit().Terms)
      Found[T.Atoms] += T.Weight;
    for (auto [T, Own] : zip(F.Terms, Weights))
      Own.push_back(Found[T.Atoms]);
  }

  std::vector<TermRange> Ranges;
  for (auto [T, Own] : zip(F.Terms, Weights)) {
    sort(Own);
    Spectrum Indicator{0, {{T.Atoms, 1}}};
    auto Holds = [&](const Sample &S) { return Indicator(S.X) > 0; };
    Ranges.push_back({Own[Tail], Own[Refits - 1 - Tail],
                      static_cast<unsigned>(count_if(Data.Samples, Holds))});
  }
  return Ranges;
}

std::vector<Prediction> poset::crossValidate(const Dataset &Data, Random &Rng) {
  constexpr size_t Folds = 5;
  if (Data.Samples.size() < 2 * Folds)
    return {};
  std::vector<Sample> Shuffled = Data.Samples;
  Rng.shuffle(Shuffled);

  std::vector<Prediction> Points;
  for (size_t Fold = 0; Fold != Folds; ++Fold) {
    Dataset Rest{{}, Data.Reference, Data.Options};
    for (auto [Index, S] : enumerate(Shuffled))
      if (Index % Folds != Fold)
        Rest.Samples.push_back(S);
    Spectrum F = Rest.fit();
    for (size_t I = Fold; I < Shuffled.size(); I += Folds)
      Points.push_back({F(Shuffled[I].X), Shuffled[I].Y});
  }
  return Points;
}

std::optional<double> poset::rSquared(ArrayRef<Prediction> Points) {
  if (all_equal(map_range(Points, std::mem_fn(&Prediction::Measured))))
    return std::nullopt;
  double Mean = 0, Residual = 0, Total = 0;
  for (const Prediction &P : Points)
    Mean += P.Measured / static_cast<double>(Points.size());
  for (auto [Predicted, Measured] : Points) {
    Residual += (Measured - Predicted) * (Measured - Predicted);
    Total += (Measured - Mean) * (Measured - Mean);
  }
  return 1 - Residual / Total;
}
