//===- HotCodeStrategy.cpp - Tune for time, in hot code alone -------------===//
//
// Inlining moves time between functions, so it and all that precedes it are
// settled first, by the time of the whole. Then each hot function is tuned by
// its own time. Cold code keeps the baseline's plan throughout.
//
//===----------------------------------------------------------------------===//

#include "HotCodeStrategy.h"
#include "HotFunctionSearch.h"
#include "HotInlining.h"
#include "Prior.h"

using namespace llvm;
using namespace poset;

namespace {
class HotCodeStrategy : public Strategy {
public:
  explicit HotCodeStrategy(const SearchProblem &Problem)
      : Problem(Problem), Inlining(Problem),
        Settled(Inlining.planFor(startingPoint(Problem))),
        Shared(Problem, EditSpace::EditScope::Function,
               Inlining.sharedPart(Settled)) {
    // Those edits will be cheaper to try later, and each function tries its
    // own.
    Shared.postponeLateEdits(true);
  }

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) override;
  void learn(ArrayRef<Trial> Round) override;

  void startFrom(const Trial &Earlier) override {
    if (Earlier.Result.loss() < 0 &&
        !Earlier.Candidate.Compile.Functions.empty())
      Late.emplace(Problem, Earlier.Candidate.Compile);
  }
  std::optional<Plan> wantsFocus(double Progress) const override {
    if (Late)
      return Plan{Late->settled()};
    return Progress >= EarlyShare ? std::optional(Plan{best()}) : std::nullopt;
  }
  void focusOn(bool Found) override {
    Shared.postponeLateEdits(false);
    if (!Found)
      Late.reset();
    else if (!Late)
      Late.emplace(Problem, best());
  }
  std::optional<Plan> untriedBest() const override {
    return Late ? std::optional(Plan{Late->combination()}) : std::nullopt;
  }
  Dataset dataset() const override { return Shared.dataset(); }

private:
  static constexpr double EarlyShare = 0.3;
  Phase best() const { return Inlining.combine(Settled, Shared.best()); }

  const SearchProblem &Problem;
  HotInlining Inlining;
  /// Has the best decisions on inlining so far, which change the loss by this.
  Phase Settled;
  double InliningLoss = 0;
  PointSearch Shared;
  size_t NumLearnt = 0;
  std::optional<HotFunctionSearch> Late;
};
} // namespace

std::vector<Plan> HotCodeStrategy::propose(unsigned Count, double Progress,
                                           Random &Rng) {
  if (Late)
    return Late->propose(Count, shouldReduce(Progress), Rng);
  std::vector<Plan> Plans;
  // The start comes first, and then each threshold, since little gains as
  // often.
  size_t NumOpenings = Inlining.hasCalls() ? 5 : 1;
  for (size_t Level = NumLearnt; Level < NumOpenings && Plans.size() != Count;
       ++Level)
    Plans.push_back({Inlining.withThreshold(best(), Level)});
  // The focus will fix the shared point, so that is reduced just before.
  bool Reduce = shouldReduce(Progress) ||
                (Progress >= 0.85 * EarlyShare && Progress < EarlyShare);
  Phase Best = best();
  for (size_t Left = Reduce ? 0 : (Count - Plans.size()) / 2; Left; --Left)
    if (Phase Varied = Inlining.vary(Best, Rng);
        Varied.Functions != Best.Functions)
      Plans.push_back({std::move(Varied)});
  for (const Point &X : Shared.propose(Count - Plans.size(), Reduce, Rng))
    Plans.push_back({Inlining.combine(Settled, X)});
  return Plans;
}

void HotCodeStrategy::learn(ArrayRef<Trial> Round) {
  if (Late || any_of(Round, [](const Trial &T) {
        return !T.Result.Built.Hot.empty();
      })) {
    focusOn(/*Found=*/true);
    return Late->learn(Round);
  }
  NumLearnt += Round.size();
  double Before = Shared.bestScore() + InliningLoss;
  std::vector<Sample> Samples;
  const Trial *Rival = nullptr;
  for (const Trial &T : Round) {
    Point X = Inlining.sharedPart(T.Candidate.Compile);
    if (Inlining.combine(Settled, X).Functions == T.Candidate.Compile.Functions)
      Samples.push_back({std::move(X), T.Result.loss() - InliningLoss});
    else if (!Rival || T.Result.loss() < Rival->Result.loss())
      Rival = &T;
  }
  if (Before == INFINITY)
    Before = Samples.empty() ? 0 : std::min(Samples.front().Y, 1.0);
  if (!Samples.empty())
    Shared.learn(Samples);
  constexpr double MinGain = 0.004;
  if (Rival && Rival->Result.loss() < Before - MinGain) {
    Settled = Inlining.combine(Rival->Candidate.Compile, Shared.best());
    InliningLoss += Rival->Result.loss() - Before;
  }
}

std::unique_ptr<Strategy>
poset::createHotCodeStrategy(const SearchProblem &Problem) {
  return std::make_unique<HotCodeStrategy>(Problem);
}
