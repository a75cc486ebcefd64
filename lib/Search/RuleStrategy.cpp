//===- RuleStrategy.cpp - Learn rules, and no overrides -------------------===//
//
// It settles the module's point first. Then each round measures the rules as
// they stand, and gives every function random edits on top of what they choose
// for it. Those overrides are only experiments, from which the next rules are
// fitted.
//
//===----------------------------------------------------------------------===//

#include "RuleStrategy.h"
#include "EditRates.h"
#include "History.h"
#include "Poset/Learn/RuleLearner.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Sweep.h"
#include "TimeRuleStrategy.h"
#include <set>

using namespace llvm;
using namespace poset;

namespace {
class RuleStrategy : public Strategy {
public:
  explicit RuleStrategy(const SearchProblem &Problem)
      : Problem(Problem), Skeleton(Problem, /*MinGain=*/5e-4),
        Edits(Problem, EditSpace::EditScope::Function), Rates(Edits),
        Learner(Problem.Vocab.reference().Slots, /*Capacity=*/100'000),
        Best{{Skeleton.best(), {}}} {
    Latest.FunctionSizes = Problem.BaselineSizes;
  }

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) override;
  void learn(ArrayRef<Trial> Round) override;
  bool mayWin(const Trial &T) const override {
    return T.Candidate.Compile.Functions.empty();
  }
  std::optional<Plan> untriedBest() const override {
    return OnFunctions ? std::optional(Best) : std::nullopt;
  }
  Dataset dataset() const override {
    return Swept.dataset(EditSpace(Problem, EditSpace::EditScope::Module),
                         /*MaxConjunctions=*/0);
  }

private:
  /// Each function's point under \p P, given its facts in \p Built.
  static std::vector<Point> pointsOf(const Plan &P, const Artifact &Built);
  Plan vary(ArrayRef<Point> Points, Random &Rng) const;
  void observe(const Trial &Base, ArrayRef<Trial> Varied);
  void refit();
  double lossOverFiles(const Trial &T) const;

  const SearchProblem &Problem;
  Sweep Skeleton;
  History Swept{/*Capacity=*/400};
  EditSpace Edits;
  EditRates Rates;
  RuleLearner Learner;
  Plan Best;
  /// A build of that, or of what it was a round ago.
  Artifact Latest;
  /// Edits that precede the facts, and so would be made to every function. They
  /// affect inlining, so they must also prove themselves on the whole.
  std::vector<Rule> Proposed;
  std::set<Atom> Refused;
  bool OnFunctions = false;
};
} // namespace

/// A model is for programs like any one file, so the large ones do not decide
/// alone, and one that grows counts several times over.
double RuleStrategy::lossOverFiles(const Trial &T) const {
  constexpr double Aversion = 3;
  if (!T.Result.succeeded())
    return INFINITY;
  std::map<unsigned, std::pair<double, double>> ByUnit;
  double AllBefore = 0, AllAfter = 0;
  for (auto [F, Before, After] : zip(Problem.Functions, Problem.BaselineSizes,
                                     T.Result.Built.FunctionSizes)) {
    ByUnit[F.Unit].first += Before;
    ByUnit[F.Unit].second += After;
    AllBefore += Before;
    AllAfter += After;
  }
  double Loss = 0, Weights = 0;
  for (auto [Before, After] : make_second_range(ByUnit)) {
    if (Before == 0 || After == 0)
      continue;
    // What is in no function, such as outlined code, is shared out.
    double Own =
        std::log(After / Before * T.Result.Ratio * AllBefore / AllAfter);
    Loss += std::sqrt(Before) * (Own > 0 ? Aversion * Own : Own);
    Weights += std::sqrt(Before);
  }
  return Weights > 0 ? Loss / Weights : 0;
}

std::vector<Point> RuleStrategy::pointsOf(const Plan &P,
                                          const Artifact &Built) {
  Chooser ByFacts(P.Rules, P.Compile.Module);
  std::vector<Point> Points;
  Points.reserve(Built.Facts.size());
  for (FactSet Facts : Built.Facts)
    Points.push_back(ByFacts(Facts));
  return Points;
}

Plan RuleStrategy::vary(ArrayRef<Point> Points, Random &Rng) const {
  Plan P = Best;
  size_t SizeAttribute = firstWith(Mechanism::SizeAttribute, Problem.Vocab);
  for (auto [F, Size, Current] :
       zip(Problem.Functions, Latest.FunctionSizes, Points)) {
    if (!Size || F.OptNone)
      continue;
    // An early edit could change whether it is inlined, and so its callers.
    constexpr unsigned MayBeInlined = 150;
    bool OnlyLate =
        (Size < MayBeInlined && !F.Callers.empty()) || Rng.chance(0.5);
    std::vector<double> Weights(Edits.size());
    for (auto [Edit, Weight] : enumerate(Weights))
      Weight =
          !Edits.isRandom(Edit) && (!OnlyLate || Edits.followsInlining(Edit));
    Point &X = P.Compile.Functions[F.Key] = Current;
    for (unsigned Edit : Rates.draw(Size, std::move(Weights), Rng))
      Edits.apply(Edit, X, Rng);
    // It would change what is inlined, and so the facts.
    X.Values[SizeAttribute] = Current.Values[SizeAttribute];
  }
  return P;
}

std::vector<Plan> RuleStrategy::propose(unsigned Count, double Progress,
                                        Random &Rng) {
  constexpr double MaxShareToSweep = 0.45;
  if (!OnFunctions && Progress < MaxShareToSweep && !Skeleton.isOver())
    return Skeleton.propose(Count);
  std::vector<Plan> Plans{Best};
  if (!Proposed.empty() && Count > 2)
    Plans.emplace_back(Best).Compile.Module =
        choose(Proposed, 0, Best.Compile.Module);
  std::vector<Point> Points = pointsOf(Best, Latest);
  while (Plans.size() != Count && !Points.empty())
    Plans.push_back(vary(Points, Rng));
  return Plans;
}

void RuleStrategy::observe(const Trial &Base, ArrayRef<Trial> Varied) {
  const Artifact &Before = Base.Result.Built;
  std::vector<Point> Points = pointsOf(Base.Candidate, Before);
  for (const Trial &T : Varied) {
    if (!T.Result.succeeded() || mayWin(T))
      continue;
    for (auto [Index, From] : enumerate(Points)) {
      unsigned Size = Before.FunctionSizes[Index],
               After = T.Result.Built.FunctionSizes[Index];
      auto To =
          T.Candidate.Compile.Functions.find(Problem.Functions[Index].Key);
      if (!Size || !After || To == T.Candidate.Compile.Functions.end())
        continue;
      double Growth = double(After) - Size;
      Learner.observe({unsigned(Index), Before.Facts[Index], Size}, From,
                      To->second, Growth);
      // An edit that takes a value away shows only on the way back.
      std::vector<unsigned> Made = Edits.between(From, To->second);
      for (unsigned Edit : Edits.between(To->second, From))
        if (!is_contained(Made, Edit))
          Made.push_back(Edit);
      Rates.observe(std::move(Made), Size, Growth);
    }
  }
  Rates.refit();
}

void RuleStrategy::refit() {
  constexpr size_t MaxProposed = 3;
  auto Suits = [&](const Atom &Fact) {
    return suitsRules(Fact, Problem.Vocab);
  };
  const Point &Module = Best.Compile.Module;
  std::multimap<double, Rule, std::greater<>> Early;
  Best.Rules.clear();
  for (Rule &R : Learner.fit(Module, Suits)) {
    const Atom &Fact = R.Effect.Atoms.front();
    if (Suits(Fact))
      Best.Rules.push_back(std::move(R));
    else if (!Refused.count(Fact) && choose(R, 0, Module) != Module)
      Early.emplace(std::abs(R.Effect.Weight), std::move(R));
  }
  Proposed.clear();
  append_range(Proposed, make_second_range(Early));
  Proposed.resize(std::min(Proposed.size(), MaxProposed));
}

void RuleStrategy::learn(ArrayRef<Trial> Round) {
  OnFunctions |= !mayWin(Round.back());
  if (!OnFunctions) {
    std::vector<Sample> Samples;
    for (const Trial &T : Round) {
      Samples.push_back({T.Candidate.Compile.Module, lossOverFiles(T)});
      Swept.add(T.Candidate.Compile.Module, T.Result.loss());
    }
    Skeleton.learn(Samples);
    Best.Compile.Module = Skeleton.best();
    for (const Trial &T : Round)
      if (T.Result.succeeded() && T.Candidate.Compile.Module == Skeleton.best())
        Latest = T.Result.Built;
    return;
  }

  const Trial &Base = Round.front();
  if (!mayWin(Base) || !Base.Result.succeeded()) {
    // Other rules may come of the next fit.
    Best.Rules.clear();
    return;
  }
  Latest = Base.Result.Built;
  observe(Base, Round.drop_front());
  if (Round.size() > 1 && mayWin(Round[1])) {
    if (lossOverFiles(Round[1]) < lossOverFiles(Base))
      Best.Compile.Module = Round[1].Candidate.Compile.Module;
    else if (!Proposed.empty())
      Refused.insert(Proposed.front().Effect.Atoms.front());
  }
  refit();
}

std::unique_ptr<Strategy>
poset::createRuleStrategy(const SearchProblem &Problem) {
  if (Problem.Timed)
    return createTimeRuleStrategy(Problem);
  return std::make_unique<RuleStrategy>(Problem);
}
