//===- Breeder.cpp - Mutation and crossover -------------------------------===//

#include "Breeder.h"

using namespace llvm;
using namespace poset;

StringRef Breeder::Gene::name() const {
  static constexpr StringLiteral Names[] = {
      "make an algorithm active", "switch an algorithm", "scale a cutoff",
      "change a tunable", "edit the ordering"};
  return Names[Is];
}

/// Just below the current size, so that smaller ones behave as before.
static int64_t newCutoff(uint64_t Size) {
  return static_cast<int64_t>(Size - Size / 4);
}

std::vector<Breeder::Gene> Breeder::genesOf(const Genome &G,
                                            uint64_t Size) const {
  std::vector<Gene> Genes;
  if (!Problem.OrderingIsFrozen)
    Genes.push_back({Gene::Passes});
  for (auto [Index, C] : enumerate(Problem.Choices)) {
    if (C.Low == C.High)
      continue;
    if (!C.isSelector()) {
      Genes.push_back({Gene::Tunable, Index});
      continue;
    }
    const Setting &S = G.Settings[Index];
    for (size_t I = 0; I != S.Values.size(); ++I) {
      Genes.push_back({Gene::Algorithm, Index, I});
      if (I != S.Cutoffs.size())
        Genes.push_back({Gene::Cutoff, Index, I});
    }
    if (S.Values.size() < MaxIntervals &&
        (S.Cutoffs.empty() || S.Cutoffs.back() < newCutoff(Size)))
      Genes.push_back({Gene::Activate, Index});
  }
  return Genes;
}

/// \p Low plus \p Offset, within the range. The arithmetic cannot overflow.
static int64_t atOffset(double Offset, int64_t Low, int64_t High) {
  constexpr double Largest = 0x1p62;
  uint64_t Width = uint64_t(High) - uint64_t(Low);
  return static_cast<int64_t>(
      Low +
      std::min(Width, uint64_t(std::clamp(std::round(Offset), 0.0, Largest))));
}

/// Doubling and halving are equally likely. The result is never \p Value.
static int64_t scale(int64_t Value, int64_t Low, int64_t High, Random &Rng) {
  // Only a positive range has a zero of its own to scale from.
  double Origin = Low > 0 ? double(Low) : 1, Factor = std::exp2(Rng.normal());
  int64_t Scaled = atOffset(
      (double(Value) - double(Low) + Origin) * Factor - Origin, Low, High);
  if (Scaled != Value)
    return Scaled;
  return Value == Low || (Value != High && Factor > 1) ? Value + 1 : Value - 1;
}

/// Each order of magnitude is equally likely.
static int64_t drawScale(int64_t Low, int64_t High, Random &Rng) {
  double Origin = Low > 0 ? double(Low) : 1;
  return atOffset(
      Origin * std::pow((double(High) - double(Low) + Origin) / Origin,
                        Rng.fraction()) -
          Origin,
      Low, High);
}

/// One of the listed values or algorithms of \p C; if it can, not \p Avoid.
static int64_t drawListed(const Choice &C, std::optional<int64_t> Avoid,
                          Random &Rng) {
  while (true) {
    size_t Index = Rng.below(C.High + 1);
    int64_t Value =
        C.isSelector() ? static_cast<int64_t>(Index) : C.Values[Index];
    if (Value != Avoid || C.High == 0)
      return Value;
  }
}

Genome Breeder::mutate(Genome G, const Gene &Where, uint64_t Size,
                       Random &Rng) const {
  constexpr unsigned MaxEdits = 8;
  if (Where.Is == Gene::Passes) {
    G.X = Edits.mutate(std::move(G.X), 1 + Rng.below(MaxEdits), Rng);
    return G;
  }
  const Choice &C = Problem.Choices[Where.Choice];
  Setting &S = G.Settings[Where.Choice];
  if (Where.Is == Gene::Activate) {
    S.Values.push_back(drawListed(C, S.Values.back(), Rng));
    S.Cutoffs.push_back(newCutoff(Size));
  } else if (Where.Is == Gene::Cutoff) {
    S.Cutoffs[Where.Interval] =
        scale(S.Cutoffs[Where.Interval], 1, INT64_MAX, Rng);
    sort(S.Cutoffs);
  } else {
    int64_t &Value = S.Values[Where.Interval];
    Value = C.isSelector() || !C.Values.empty()
                ? drawListed(C, Value, Rng)
                : scale(Value, C.Low, C.High, Rng);
  }
  return G;
}

Genome Breeder::random(Random &Rng) const {
  Genome G = Problem.Start;
  if (!Problem.OrderingIsFrozen)
    G = mutate(std::move(G), {Gene::Passes}, 0, Rng);
  for (auto [C, S] : zip(Problem.Choices, G.Settings)) {
    bool IsListed = C.isSelector() || !C.Values.empty();
    S = {{IsListed ? drawListed(C, std::nullopt, Rng)
                   : drawScale(C.Low, C.High, Rng)}};
    while (C.isSelector() && S.Values.size() != MaxIntervals) {
      S.Values.push_back(drawListed(C, std::nullopt, Rng));
      S.Cutoffs.push_back(
          drawScale(1, static_cast<int64_t>(Problem.Sizes.back()), Rng));
    }
    sort(S.Cutoffs);
  }
  return G;
}

Ordering poset::crossOver(ArrayRef<SlotIndex> A, ArrayRef<SlotIndex> B,
                          SlotIndex Cut) {
  Ordering Child;
  copy_if(A, std::back_inserter(Child), [&](SlotIndex S) { return S < Cut; });
  copy_if(B, std::back_inserter(Child), [&](SlotIndex S) { return S >= Cut; });
  return Child;
}

Genome Breeder::cross(Genome A, const Genome &B, Random &Rng) const {
  auto Swap = [&](auto &Own, auto Other) {
    Own = Rng.chance(0.5) ? Other : Own;
  };
  auto Blend = [&](int64_t &Own, int64_t Other) {
    auto [Low, High] = std::minmax({Own, Other});
    if (Rng.chance(0.5))
      Swap(Own, Other);
    else
      Own = atOffset((double(High) - double(Low)) * Rng.fraction(), Low, High);
  };
  A.X.Slots = crossOver(A.X.Slots, B.X.Slots,
                        Rng.below(Problem.Passes.Vocab.Slots.size()));
  for (auto [Own, Other] : zip(A.X.Values, B.X.Values))
    Swap(Own, Other);
  for (auto [C, Own, Other] : zip(Problem.Choices, A.Settings, B.Settings)) {
    for (auto [Mine, Theirs] : zip(Own.Values, Other.Values)) {
      if (C.isSelector() || !C.Values.empty())
        Swap(Mine, Theirs);
      else
        Blend(Mine, Theirs);
    }
    for (auto [Mine, Theirs] : zip(Own.Cutoffs, Other.Cutoffs))
      Blend(Mine, Theirs);
    sort(Own.Cutoffs);
  }
  return A;
}
