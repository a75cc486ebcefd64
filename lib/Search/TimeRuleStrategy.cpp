//===- TimeRuleStrategy.cpp - Learn rules for speed -----------------------===//
//
// It settles the module's point first. Then each candidate gives every hot
// function a few random edits that follow inlining, and sampled runs tell what
// those did to each. The rules are fitted once, at the end.
//
//===----------------------------------------------------------------------===//

#include "TimeRuleStrategy.h"
#include "History.h"
#include "Poset/Learn/RuleLearner.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Sweep.h"

using namespace llvm;
using namespace poset;

namespace {
class TimeRuleStrategy : public Strategy {
public:
  explicit TimeRuleStrategy(const SearchProblem &Problem)
      : Problem(Problem), Skeleton(Problem, /*MinGain=*/0.005),
        Edits(Problem, EditSpace::EditScope::Late) {}

  std::vector<Plan> propose(unsigned Count, double, Random &Rng) override;
  void learn(ArrayRef<Trial> Round) override;
  std::optional<Plan> wantsFocus(double Progress) const override {
    constexpr double MaxShareToSweep = 0.5;
    return Skeleton.isOver() || Progress >= MaxShareToSweep || !Hot.empty()
               ? std::optional(settled())
               : std::nullopt;
  }
  void focusOn(bool Found) override { IsFocused = Found; }
  bool mayWin(const Trial &T) const override {
    return T.Candidate.Compile.Functions.empty();
  }
  std::optional<Plan> untriedBest() const override;
  Dataset dataset() const override;

private:
  struct Experiment {
    Point X;
    std::string Code;
    double Time;
  };
  struct Followed {
    unsigned Index;
    /// What the module's point makes of it.
    std::string Code;
    std::vector<Experiment> Experiments;

    /// The mean time of that code.
    double usualTime() const;
  };

  Plan settled() const { return {{Skeleton.best(), {}}}; }

  const SearchProblem &Problem;
  Sweep Skeleton;
  EditSpace Edits;
  /// Those of each function under the module's point.
  std::vector<FactSet> Facts;
  std::map<FunctionKey, Followed> Hot;
  bool IsFocused = false;
};
} // namespace

double TimeRuleStrategy::Followed::usualTime() const {
  double Sum = 0, Count = 0;
  for (const Experiment &Tried : Experiments)
    if (Tried.Code == Code) {
      Sum += Tried.Time;
      ++Count;
    }
  return Sum / Count;
}

std::vector<Plan> TimeRuleStrategy::propose(unsigned Count, double,
                                            Random &Rng) {
  if (!IsFocused)
    return Skeleton.propose(Count);
  if (Hot.empty())
    return {settled()};
  // Few enough that some leave the code alone, and so time it again.
  constexpr unsigned NumEdits = 6;
  std::vector<Plan> Plans(Count, settled());
  for (Plan &P : Plans)
    for (const FunctionKey &Key : make_first_range(Hot)) {
      Point &X = P.Compile.Functions[Key] = Skeleton.best();
      std::vector<double> Odds(Edits.size());
      for (auto [Edit, Own] : enumerate(Odds))
        Own = Edits.isRandom(Edit) ? 0 : Edits.prior(Edit);
      for (unsigned I = 0; I != NumEdits; ++I)
        Edits.apply(Rng.weighted(Odds), X, Rng);
    }
  return Plans;
}

void TimeRuleStrategy::learn(ArrayRef<Trial> Round) {
  // One that takes less has too few samples.
  constexpr double MinShare = 0.01;
  std::vector<Sample> Swept;
  for (const Trial &T : Round) {
    const Phase &P = T.Candidate.Compile;
    if (T.Result.Built.Hot.empty() && Hot.empty())
      Swept.push_back({P.Module, T.Result.loss()});
    for (const HotFunction &H : T.Result.Built.Hot) {
      if (!T.Result.succeeded() || H.Error == 0)
        continue;
      for (auto [Index, F] : enumerate(Problem.Functions))
        if (P.Functions.empty() && H.Time >= MinShare && F.Key == H.Key &&
            Problem.mayOverride(Index))
          Hot.try_emplace(H.Key, Followed{unsigned(Index), H.Code, {}});
      if (auto It = Hot.find(H.Key); It != Hot.end())
        It->second.Experiments.push_back({P.pointFor(H.Key), H.Code, H.Time});
    }
  }
  Skeleton.learn(Swept);
  for (const Trial &T : Round)
    if (!T.Result.Built.Facts.empty() &&
        T.Candidate.Compile.Module == Skeleton.best())
      Facts = T.Result.Built.Facts;
}

std::optional<Plan> TimeRuleStrategy::untriedBest() const {
  // The learner's sizes are whole numbers.
  constexpr double Scale = 1e6;
  if (Facts.empty())
    return std::nullopt;
  // Of hundreds of edits that are timed on a few dozen functions, many would
  // pass the usual test by chance.
  RuleLearner Learner(Problem.Vocab.reference().Slots, /*Capacity=*/100'000,
                      /*Sigmas=*/5);
  for (const Followed &F : make_second_range(Hot)) {
    double Usual = F.usualTime();
    for (const Experiment &Tried : F.Experiments)
      Learner.observe({F.Index, Facts[F.Index], unsigned(Scale * Usual)},
                      Skeleton.best(), Tried.X,
                      Tried.Code == F.Code ? 0 : Scale * (Tried.Time - Usual));
  }
  auto Suits = [&](const Atom &Fact) {
    return suitsRules(Fact, Problem.Vocab);
  };
  Plan Best = settled();
  Best.Rules = Learner.fit(Skeleton.best(), Suits);
  erase_if(Best.Rules,
           [&](const Rule &R) { return !Suits(R.Effect.Atoms.front()); });
  return Best;
}

/// What an edit does to a function in general, which guides other searches.
Dataset TimeRuleStrategy::dataset() const {
  History Pooled(/*Capacity=*/20'000);
  for (const Followed &F : make_second_range(Hot)) {
    double Usual = F.usualTime();
    for (const Experiment &Tried : F.Experiments)
      Pooled.add(Tried.X,
                 Tried.Code == F.Code ? 0 : std::log(Tried.Time / Usual));
  }
  return Pooled.dataset(Edits, /*MaxConjunctions=*/0);
}

std::unique_ptr<Strategy>
poset::createTimeRuleStrategy(const SearchProblem &Problem) {
  return std::make_unique<TimeRuleStrategy>(Problem);
}
