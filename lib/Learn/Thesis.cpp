//===- Thesis.cpp - Fit one data set, and minimise the fit ----------------===//

#include "Poset/Learn/Thesis.h"
#include "Beam.h"
#include "Poset/Learn/Assess.h"
#include "Poset/Order/Compare.h"

using namespace llvm;
using namespace poset;

static std::vector<Prediction> predict(const Spectrum &F,
                                       ArrayRef<Sample> Samples) {
  std::vector<Prediction> Points;
  for (const Sample &S : Samples)
    Points.push_back({F(S.X), S.Y});
  return Points;
}

namespace {
/// Remembers the best of a series of fits.
class EarlyStopping {
public:
  EarlyStopping(ArrayRef<Sample> Validation, unsigned Patience)
      : Validation(Validation), Patience(Patience) {}

  /// Returns whether to go on.
  bool consider(Spectrum F) {
    double Error = 0;
    for (auto [Predicted, Measured] : predict(F, Validation))
      Error += (Predicted - Measured) * (Predicted - Measured);
    ++Considered;
    if (Error < LeastError) {
      LeastError = Error;
      Best = std::move(F);
      BestNumber = Considered;
    }
    return Considered - BestNumber < Patience;
  }

  Spectrum Best;
  /// Counting from one.
  unsigned BestNumber = 0;

private:
  ArrayRef<Sample> Validation;
  unsigned Patience, Considered = 0;
  double LeastError = INFINITY;
};

struct Split {
  ArrayRef<Sample> All, Training, Validation, Test;
};
} // namespace

static Lesson fitByThesis(const Split &Data, const Domain &Elements,
                          const LearningOptions &Options, Random &Rng) {
  constexpr unsigned StepsPerCheck = 5, Patience = 20, MaxSteps = 3000;
  Pursuit Fit(Data.Training);
  FrequencySearch Search(Data.Training, Elements, Options);
  auto Add = [&](const Ordering &G) {
    std::vector<Atom> Atoms = atomsAbove(G);
    if (!Elements.selects())
      erase_if(Atoms, [](Atom Fact) { return Fact.Is == Atom::Present; });
    if (Atoms.size() > MaxAtomsPerTerm)
      return false;
    Fit.add({{std::move(Atoms), 1}}, Search.columnOf(G));
    return true;
  };
  if (Elements.selects())
    for (SlotIndex Slot : Elements.reference())
      Add({Slot});

  Lesson Learnt;
  EarlyStopping Judge(Data.Validation, Patience);
  for (unsigned Step = 0; Step != MaxSteps && Fit.deviation() != 0; ++Step) {
    Fit.solve(Options.Lambda);
    if (Step % StepsPerCheck == 0 && !Judge.consider(Fit.spectrum()))
      break;
    Summit Best =
        Search.run(Fit.residuals(), Fit.floor(), Fit.deviation(), Rng);
    Learnt.Finished &= Best.Finished;
    if (!Best.Where || Options.ShouldStop() || !Add(*Best.Where))
      break;
  }
  Judge.consider(Fit.spectrum());
  Learnt.Fitted = std::move(Judge.Best);
  Learnt.RSquared = rSquared(predict(Learnt.Fitted, Data.Test));
  return Learnt;
}

/// Validation says how far to lower the penalty. Once a part of the samples has
/// served its purpose, it joins the rest in a new fit.
static Lesson fitByBeam(const Split &Data, const Domain &Elements,
                        const LearningOptions &Options) {
  constexpr unsigned Patience = 6;
  EarlyStopping Judge(Data.Validation, Patience);
  for (BeamFit Fit(Data.Training, Elements);
       Judge.consider(Fit.spectrum()) && !Options.ShouldStop() && Fit.relax();)
    ;
  auto Refit = [&](ArrayRef<Sample> Samples) {
    BeamFit Fit(Samples, Elements);
    for (unsigned Step = 1; Step < Judge.BestNumber; ++Step)
      if (Options.ShouldStop() || !Fit.relax())
        break;
    return Options.ShouldStop() ? Judge.Best : Fit.spectrum();
  };
  return {
      Refit(Data.All),
      rSquared(predict(Refit(Data.All.drop_back(Data.Test.size())), Data.Test)),
      {}};
}

Error poset::checkSize(const Domain &Elements, const LearningOptions &Options) {
  if (Options.Search == SearchKind::Fast || !Elements.orders() ||
      Elements.size() <= MaxSlotsToOrder)
    return Error::success();
  return createStringError("the searches of the thesis order at most " +
                           Twine(MaxSlotsToOrder) +
                           " passes; use --search=fast");
}

Lesson poset::fitAndMinimize(std::vector<Sample> Samples,
                             const Domain &Elements, const Ordering &Anchor,
                             const LearningOptions &Options) {
  Random Rng(Options.Seed);
  Rng.shuffle(Samples);

  ArrayRef<Sample> All = Samples;
  size_t Tenth = All.size() / 10;
  Split Data{All, All.drop_back(2 * Tenth),
             All.drop_back(Tenth).take_back(Tenth), All.take_back(Tenth)};
  Lesson Learnt = Options.Search == SearchKind::Fast
                      ? fitByBeam(Data, Elements, Options)
                      : fitByThesis(Data, Elements, Options, Rng);
  Summit Least = findLeast(Learnt.Fitted, Elements, Anchor,
                           Pursuit(Data.Training).deviation(), Options, Rng);
  Learnt.Minimizer = Least.Where.value_or(Anchor);
  Learnt.Finished &= Least.Finished && !Options.ShouldStop();
  return Learnt;
}
