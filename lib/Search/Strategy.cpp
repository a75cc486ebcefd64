//===- Strategy.cpp - Propose candidates, learn from trials ---------------===//

#include "Poset/Search/Strategy.h"
#include "FunctionSearch.h"
#include "HotCodeStrategy.h"
#include "PointSearch.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Prior.h"
#include "RuleStrategy.h"
#include <set>

using namespace llvm;
using namespace poset;

double poset::score(const Trial &T, const Point &Reference, bool Noisy) {
  const Phase &P = T.Candidate.Compile;
  unsigned Edits = distance(Reference, P.Module);
  // Under noise an edit must pay, however many functions share it.
  std::set<std::tuple<PointEdit::Kind, uint16_t, uint8_t>> Distinct;
  for (const Point &X : make_second_range(P.Functions))
    for (const PointEdit &Edit : listEdits(P.Module, X))
      Edits +=
          !Noisy || Distinct.emplace(Edit.Does, Edit.Index, Edit.Value).second;
  return T.Result.loss() + Edits * costOfAnEdit(Noisy);
}

/// The module's point, or the one that all unfrozen functions share.
static std::vector<Sample> samplesOf(ArrayRef<Trial> Round) {
  std::vector<Sample> Samples;
  for (const Trial &T : Round) {
    const Phase &P = T.Candidate.Compile;
    Samples.push_back(
        {P.Functions.empty() ? P.Module : P.Functions.begin()->second,
         T.Result.loss()});
  }
  return Samples;
}

/// What a point that serves the whole program may change.
static EditSpace::EditScope wholeScope(const SearchProblem &Problem) {
  return Problem.Frozen.empty() ? EditSpace::EditScope::Module
                                : EditSpace::EditScope::Function;
}

/// Plans in which each point serves every function that is not frozen.
static std::vector<Plan> asPlans(const SearchProblem &Problem,
                                 ArrayRef<Point> Points) {
  std::vector<Plan> Plans;
  for (const Point &X : Points) {
    Phase P{Problem.Frozen.empty() ? X : Problem.Vocab.reference(), {}};
    for (auto [F, IsFrozen] : zip(Problem.Functions, Problem.Frozen))
      if (!IsFrozen)
        P.Functions[F.Key] = X;
    Plans.push_back({std::move(P)});
  }
  return Plans;
}

static bool hasOverrides(const Trial &T) {
  return !T.Candidate.Compile.Functions.empty();
}

namespace {

/// For a cost that is known function by function. It settles what functions
/// must share first, since overrides are fitted to that.
class ItemizedStrategy : public Strategy {
public:
  explicit ItemizedStrategy(const SearchProblem &Problem)
      : Problem(Problem),
        Module(Problem, EditSpace::EditScope::Skeleton, startingPoint(Problem)),
        Functions(Problem) {}

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) override {
    if (Problem.IsSample)
      return asPlans(Problem,
                     Module.propose(Count, shouldReduce(Progress), Rng));
    if (NumLearnt < Problem.Promoted.size())
      return asPlans(
          Problem,
          ArrayRef(Problem.Promoted).drop_front(NumLearnt).take_front(Count));
    // Samples have answered for the module, unless their best has failed.
    bool IsSettled = !Problem.Promoted.empty() && Module.bestScore() < 0;
    // A large program has too few rounds to spend any on taking edits back.
    if (OnFunctions || Progress >= (isStillGaining() ? 0.7
                                    : IsSettled      ? 0
                                                     : 0.3))
      return Functions.propose(Count,
                               shouldReduce(Progress) && !Problem.IsLarge, Rng);
    return asPlans(Problem, Module.propose(Count, /*Reduce=*/false, Rng));
  }

  /// Overrides that still pay are worth more than a new search of the module.
  void startFrom(const Trial &Earlier) override {
    if (Earlier.Result.loss() < 0 &&
        (hasOverrides(Earlier) || Problem.IsLarge)) {
      Functions.restart(Earlier);
      OnFunctions = true;
    }
  }

  void learn(ArrayRef<Trial> Round) override {
    NumLearnt += Round.size();
    if (!Problem.IsSample &&
        (Problem.IsLarge ? OnFunctions || any_of(Round, hasOverrides)
                         : Functions.recognizes(Round))) {
      OnFunctions = true;
      Functions.learn(Round);
    } else if (!OnFunctions && none_of(Round, hasOverrides)) {
      Module.learn(samplesOf(Round));
      for (const Trial &T : Round)
        if (T.Result.succeeded() && !Problem.IsSample &&
            T.Candidate.Compile.Module == Module.best())
          Functions.restart(T);
      BestByRound.push_back(Module.bestScore());
    }
  }

  std::optional<Plan> untriedBest() const override {
    return OnFunctions ? Functions.untried() : std::nullopt;
  }

  std::vector<Rule> rulesFor(const Point &Anchor) const override {
    return Functions.rulesFor(Anchor);
  }

  Dataset dataset() const override { return Module.dataset(); }

private:
  /// Whether the last third of the rounds gained what overrides usually do.
  bool isStillGaining() const {
    return !BestByRound.empty() &&
           BestByRound[BestByRound.size() * 2 / 3] - BestByRound.back() >
               0.03 * Problem.OwnShare;
  }

  const SearchProblem &Problem;
  PointSearch Module;
  std::vector<double> BestByRound;
  FunctionSearch Functions;
  size_t NumLearnt = 0;
  bool OnFunctions = !Problem.Frozen.empty();
};

/// For a cost that is known only as a whole.
class WholeCostStrategy : public Strategy {
public:
  explicit WholeCostStrategy(const SearchProblem &Problem)
      : Problem(Problem),
        Module(Problem, wholeScope(Problem), startingPoint(Problem)) {}

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) override {
    return asPlans(Problem, Module.propose(Count, shouldReduce(Progress), Rng));
  }
  void learn(ArrayRef<Trial> Round) override { Module.learn(samplesOf(Round)); }
  Dataset dataset() const override { return Module.dataset(); }

private:
  const SearchProblem &Problem;
  PointSearch Module;
};

class RandomStrategy : public Strategy {
public:
  explicit RandomStrategy(const SearchProblem &Problem)
      : Problem(Problem), Start(startingPoint(Problem)),
        Edits(Problem, wholeScope(Problem)),
        Observer(Problem, wholeScope(Problem), Start) {}

  std::vector<Plan> propose(unsigned Count, double, Random &Rng) override {
    constexpr unsigned MaxEdits = 24;
    std::vector<Point> Points;
    while (Points.size() != Count)
      Points.push_back(Edits.mutate(Start, 1 + Rng.below(MaxEdits), Rng));
    return asPlans(Problem, Points);
  }

  void learn(ArrayRef<Trial> Round) override {
    Observer.learn(samplesOf(Round));
  }
  Dataset dataset() const override { return Observer.dataset(); }

private:
  const SearchProblem &Problem;
  Point Start;
  EditSpace Edits;
  /// Only keeps samples for the model's spectrum.
  PointSearch Observer;
};

} // namespace

/// In each round it fits a spectrum, minimises it, and explores around the
/// best.
static std::unique_ptr<Strategy> createActive(const SearchProblem &Problem) {
  if (Problem.CostsByFunction && !Problem.ModuleOnly)
    return std::make_unique<ItemizedStrategy>(Problem);
  if (!Problem.HotShares.empty())
    return createHotCodeStrategy(Problem);
  return std::make_unique<WholeCostStrategy>(Problem);
}

static std::unique_ptr<Strategy> createRandom(const SearchProblem &Problem) {
  return std::make_unique<RandomStrategy>(Problem);
}

ArrayRef<StrategyInfo> poset::strategies() {
  static constexpr StrategyInfo All[] = {
      {"active", "Learn from each round (default)", createActive},
      {"random", "Learn nothing, as a control", createRandom},
      {"rules", "Learn a model that is for other code", createRuleStrategy}};
  return All;
}
