//===- Strategy.cpp - Propose candidates, learn from trials ---------------===//

#include "Poset/Search/Strategy.h"
#include "FunctionSearch.h"
#include "PointSearch.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Tune.h"

using namespace llvm;
using namespace poset;

double poset::score(const Trial &T, const Point &Reference, bool Noisy) {
  const Phase &P = T.Candidate.Compile;
  unsigned Edits = distance(Reference, P.Module);
  for (const auto &[Key, X] : P.Functions) {
    Edits += distance(P.Module, X);
    // Hot functions all have the same edits.
    if (T.Result.Focused)
      break;
  }
  return std::log(T.Result.Ratio) + Edits * costOfAnEdit(Noisy);
}

/// The module's point, or the one that the hot functions share.
static std::vector<Sample> samplesOf(ArrayRef<Trial> Round) {
  std::vector<Sample> Samples;
  for (const Trial &T : Round) {
    const Phase &P = T.Candidate.Compile;
    Samples.push_back(
        {P.Functions.empty() ? P.Module : P.Functions.begin()->second,
         T.Result.succeeded() ? std::log(T.Result.Ratio) : INFINITY});
  }
  return Samples;
}

static std::vector<Plan> asPlans(std::vector<Point> Points) {
  std::vector<Plan> Plans;
  for (Point &X : Points)
    Plans.push_back({{std::move(X), {}}});
  return Plans;
}

/// Where a loop falls in its cache line can be worth more than any pass. With
/// every function at the start of a line, that is decided by the function's own
/// code, and is the same whichever linker lays the program out.
static Point startingPoint(const SearchProblem &Problem) {
  Point Start = Problem.Words.reference();
  for (auto [P, Value] : zip(Problem.Words.Parameters, Start.Values))
    if (Problem.Timed && P.Name == "alignment" &&
        !is_contained(Problem.Excluded, P.Name))
      Value = P.Values.size();
  return Start;
}

/// The last part of the budget goes on taking back edits that do nothing.
static bool shouldReduce(double Progress) { return Progress >= 0.92; }

namespace {

/// For a cost that is known function by function. It settles what functions
/// must share first, since overrides are fitted to that.
class SizeStrategy : public Strategy {
public:
  explicit SizeStrategy(const SearchProblem &Problem)
      : Module(Problem, EditSpace::Reach::Skeleton, startingPoint(Problem)),
        Functions(Problem) {}

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) const override {
    double ModuleShare = tune("SHARE", 0.35);
    if (OnFunctions || Progress >= ModuleShare)
      return Functions.propose(Count, shouldReduce(Progress), Rng);
    return asPlans(Module.propose(Count, /*Reduce=*/false, Rng));
  }

  void learn(ArrayRef<Trial> Round) override {
    if (Functions.recognizes(Round)) {
      OnFunctions = true;
      Functions.learn(Round);
    } else if (!OnFunctions) {
      Module.learn(samplesOf(Round));
      for (const Trial &T : Round)
        if (T.Result.succeeded() && T.Candidate.Compile.Module == Module.best())
          Functions.restart(T);
    }
  }

  Spectrum spectrum() const override { return Module.spectrum(); }

private:
  PointSearch Module;
  FunctionSearch Functions;
  bool OnFunctions = false;
};

/// For a cost that comes from running. It settles inlining and what precedes it
/// on whole builds, and then varies the rest on the hot functions alone.
class SpeedStrategy : public Strategy {
public:
  explicit SpeedStrategy(const SearchProblem &Problem)
      : Problem(Problem),
        Module(Problem, EditSpace::Reach::Module, startingPoint(Problem)) {}

  std::optional<Plan> wantsFocus(double Progress) const override {
    double ModuleShare = tune("TSHARE", 0.4);
    if (Late || Progress >= ModuleShare)
      return Plan{{Module.best(), {}}};
    return std::nullopt;
  }

  void focusOn(ArrayRef<FunctionKey> Keys) override {
    Hot = Keys.vec();
    if (!Late)
      Late.emplace(Problem, EditSpace::Reach::Late, Module.best());
  }

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) const override {
    bool Reduce = shouldReduce(Progress);
    if (Hot.empty())
      return asPlans(Module.propose(Count, Reduce, Rng));
    std::vector<Plan> Plans;
    for (const Point &X : Late->propose(Count, Reduce, Rng))
      Plans.push_back(forHotFunctions(X));
    return Plans;
  }

  void learn(ArrayRef<Trial> Round) override {
    if (!Round.front().Result.Focused) {
      Late.reset();
      return Module.learn(samplesOf(Round));
    }
    if (!Late)
      focusOn({});
    Late->learn(samplesOf(Round));
  }

  Spectrum spectrum() const override { return Module.spectrum(); }

private:
  Plan forHotFunctions(const Point &X) const {
    Phase P{Module.best(), {}};
    for (auto [Index, Setting] : enumerate(Problem.Words.Parameters))
      if (isOption(scopeOf(Setting)))
        P.Module.Values[Index] = X.Values[Index];
    if (X != P.Module)
      for (const FunctionKey &Key : Hot)
        P.Functions[Key] = X;
    return {std::move(P)};
  }

  const SearchProblem &Problem;
  PointSearch Module;
  std::optional<PointSearch> Late;
  std::vector<FunctionKey> Hot;
};

class RandomStrategy : public Strategy {
public:
  explicit RandomStrategy(const SearchProblem &Problem)
      : Start(startingPoint(Problem)), Edits(Problem, EditSpace::Reach::Module),
        Observer(Problem, EditSpace::Reach::Module, Start) {}

  std::vector<Plan> propose(unsigned Count, double,
                            Random &Rng) const override {
    constexpr unsigned MaxEdits = 24;
    std::vector<Point> Points;
    while (Points.size() != Count)
      Points.push_back(Edits.mutate(Start, 1 + Rng.below(MaxEdits), Rng));
    return asPlans(std::move(Points));
  }

  void learn(ArrayRef<Trial> Round) override {
    Observer.learn(samplesOf(Round));
  }
  Spectrum spectrum() const override { return Observer.spectrum(); }

private:
  Point Start;
  EditSpace Edits;
  /// Only fits the spectrum that goes in the model.
  PointSearch Observer;
};

} // namespace

std::unique_ptr<Strategy>
poset::createActiveStrategy(const SearchProblem &Problem) {
  if (Problem.CostsByFunction)
    return std::make_unique<SizeStrategy>(Problem);
  return std::make_unique<SpeedStrategy>(Problem);
}

std::unique_ptr<Strategy>
poset::createRandomStrategy(const SearchProblem &Problem) {
  return std::make_unique<RandomStrategy>(Problem);
}
