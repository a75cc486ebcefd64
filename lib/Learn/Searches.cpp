//===- Searches.cpp - The best term, and the least point ------------------===//

#include "Poset/Learn/Searches.h"
#include "Poset/Learn/Kernels.h"
#include "Poset/Order/Compare.h"

using namespace llvm;
using namespace poset;

static Summit search(Landscape L, double Unit, const LearningOptions &Options,
                     Random &Rng) {
  // The former is enough for all the partial permutations of ten slots.
  constexpr uint64_t DefaultElements = 10'000'000, DefaultIterations = 100'000;
  constexpr unsigned AppraisalsPerPoll = 4096;
  unsigned Appraisals = 0;
  bool Stopped = false;
  auto Appraise = [&, Own = L.Appraise](const Ordering &X) {
    if (++Appraisals % AppraisalsPerPoll == 0)
      Stopped = Options.ShouldStop();
    return Stopped ? Appraisal{-HUGE_VAL, -HUGE_VAL} : Own(X);
  };
  L.Appraise = Appraise;
  if (Options.Search == SearchKind::UCT) {
    Summit Best =
        searchByUCT(L, Options.Budget.value_or(DefaultIterations), Rng);
    return {std::move(Best.Where), Best.Value, !Stopped};
  }
  Summit Best = reverseSearch(
      L, Options.Search == SearchKind::Delta ? Options.Delta * Unit : 0,
      Options.Budget.value_or(DefaultElements));
  Best.Finished &= !Stopped;
  return Best;
}

FrequencySearch::FrequencySearch(ArrayRef<Sample> Samples,
                                 const Domain &Elements,
                                 const LearningOptions &Options)
    : Elements(Elements), Options(Options), Column(Samples.size()) {
  if (!Options.KendallTau)
    Columns.emplace(Samples, Elements);
  else
    for (const Sample &S : Samples)
      Places.emplace_back(S.X.Slots);
}

const BitColumn &FrequencySearch::columnOf(const Ordering &G) {
  if (Columns) {
    Columns->findAbove(G, Column);
    return Column;
  }
  Column = BitColumn(Places.size());
  KendallTest Test(G);
  for (auto [Row, X] : enumerate(Places))
    if (Test.isBelow(X))
      Column.set(Row);
  return Column;
}

Summit FrequencySearch::run(ArrayRef<double> Residuals, double Floor,
                            double Unit, Random &Rng) {
  RealColumn Values(Residuals);
  auto Appraise = [&](const Ordering &G) {
    Tally Rows = Values.tally(columnOf(G));
    return Appraisal{std::abs(Rows.Sum), Rows.bound()};
  };
  return search({Elements, Direction::Up, Appraise, Floor},
                Unit * static_cast<double>(Residuals.size()), Options, Rng);
}

static Summit minimizeWithin(const Spectrum &F, const Domain &Elements,
                             const Ordering &Anchor) {
  Spectrum Confined = F;
  double Prohibitive = 0;
  for (const Term &T : F.Terms)
    Prohibitive += 2 * std::abs(T.Weight);
  if (!Elements.selects())
    for (SlotIndex Slot : Anchor)
      Confined.Terms.push_back({{{Atom::Dropped, Slot}}, Prohibitive});
  Minimum Least = minimize(Confined, {Anchor, {}});
  return {Least.Where.Slots, -F(Least.Where), Least.Exact};
}

Summit poset::findLeast(const Spectrum &F, const Domain &Elements,
                        const Ordering &Anchor, double Unit,
                        const LearningOptions &Options, Random &Rng) {
  if (Options.Search == SearchKind::Fast)
    return minimizeWithin(F, Elements, Anchor);
  // Going down, terms only cease to hold, so at best the positive ones all do.
  auto Appraise = [&](const Ordering &X) {
    Point Here{X, {}};
    Positions Where(X);
    Appraisal Negated{-F.Intercept, -F.Intercept};
    for (const Term &T : F.Terms)
      if (all_of(T.Atoms, [&](Atom A) { return holds(A, Here, Where); })) {
        Negated.Value -= T.Weight;
        Negated.Bound -= std::min(T.Weight, 0.0);
      }
    return Negated;
  };
  return search({Elements, Direction::Down, Appraise}, Unit, Options, Rng);
}
