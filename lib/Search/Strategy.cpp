//===- Strategy.cpp - Propose candidates, learn from trials ---------------===//

#include "Poset/Search/Strategy.h"
#include "FunctionSearch.h"
#include "ModuleSearch.h"
#include "Poset/Order/Difference.h"
#include "Tune.h"
#include <cmath>

using namespace llvm;
using namespace poset;

double poset::score(const Trial &T, const Point &Reference, bool Noisy) {
  const Phase &P = T.Candidate.Compile;
  unsigned Edits = distance(Reference, P.Module);
  for (const auto &[Key, X] : P.Functions)
    Edits += distance(P.Module, X);
  return std::log(T.Result.Ratio) + Edits * (Noisy ? 1e-4 : 1e-12);
}

namespace {

/// Settles what functions must share first, since overrides are fitted to it.
class ActiveStrategy : public Strategy {
public:
  explicit ActiveStrategy(const SearchProblem &Problem)
      : Problem(Problem), Module(Problem), Functions(Problem) {}

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) const override {
    double ModuleShare = tune("SHARE", 0.35);
    constexpr double ReduceFrom = 0.92;
    bool Reduce = Progress >= ReduceFrom;
    if (Problem.CostsByFunction && (OnFunctions || Progress >= ModuleShare))
      return Functions.propose(Count, Reduce, Rng);
    return Module.propose(Count, Reduce, Rng);
  }

  void learn(ArrayRef<Trial> Round) override {
    if (Problem.CostsByFunction && Functions.recognizes(Round)) {
      OnFunctions = true;
      return Functions.learn(Round);
    }
    if (OnFunctions)
      return;
    Module.learn(Round);
    for (const Trial &T : Round)
      if (T.Result.succeeded() && T.Candidate.Compile.Module == Module.best())
        return Functions.restart(T);
  }

  Spectrum spectrum() const override { return Module.spectrum(); }

private:
  const SearchProblem &Problem;
  ModuleSearch Module;
  FunctionSearch Functions;
  bool OnFunctions = false;
};

class RandomStrategy : public Strategy {
public:
  explicit RandomStrategy(const SearchProblem &Problem)
      : Reference(Problem.Words.reference()),
        Edits(Problem, EditSpace::Reach::Module), Observer(Problem) {}

  std::vector<Plan> propose(unsigned Count, double,
                            Random &Rng) const override {
    constexpr unsigned MaxEdits = 24;
    std::vector<Plan> Plans;
    while (Plans.size() != Count)
      Plans.push_back(
          {{Edits.mutate(Reference, 1 + Rng.below(MaxEdits), Rng), {}}});
    return Plans;
  }

  void learn(ArrayRef<Trial> Round) override { Observer.learn(Round); }
  Spectrum spectrum() const override { return Observer.spectrum(); }

private:
  Point Reference;
  EditSpace Edits;
  /// Only fits the spectrum that goes in the model.
  ModuleSearch Observer;
};

} // namespace

std::unique_ptr<Strategy>
poset::createActiveStrategy(const SearchProblem &Problem) {
  return std::make_unique<ActiveStrategy>(Problem);
}

std::unique_ptr<Strategy>
poset::createRandomStrategy(const SearchProblem &Problem) {
  return std::make_unique<RandomStrategy>(Problem);
}
