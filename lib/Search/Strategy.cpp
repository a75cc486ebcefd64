//===- Strategy.cpp - Propose candidates, learn from trials ---------------===//

#include "Poset/Search/Strategy.h"
#include "Levers.h"
#include "Mutator.h"
#include "Poset/Order/Difference.h"
#include "Prior.h"
#include "Searches.h"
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
  return T.Result.loss() + Edits * (Noisy ? 1e-4 : 1e-12);
}

Spectrum poset::strongestOf(Spectrum F) {
  constexpr size_t MaxShown = 30;
  // The worst edits would otherwise crowd out all that gain.
  sortByStrength(F.Terms);
  std::array<size_t, 2> Counts{};
  erase_if(F.Terms, [&](const Term &T) {
    return T.Weight == 0 || ++Counts[T.Weight < 0] > MaxShown;
  });
  return F;
}

namespace {
class RandomStrategy : public Strategy {
public:
  explicit RandomStrategy(const SearchProblem &Problem)
      : Problem(Problem), Start(priorFor(Problem).Start),
        Edits(Problem, /*ForOverride=*/Problem.hasFrozen()) {
    if (Problem.hasFrozen())
      Members = findMembers(Problem);
  }

  std::vector<Plan> propose(unsigned Count, double, Random &Rng) override {
    constexpr unsigned MaxEdits = 24;
    std::vector<Plan> Plans;
    if (Problem.Earlier && !HasLearnt)
      Plans.push_back(
          candidate(*Problem.Earlier, Origin::Opening, Extent::Whole));
    while (Plans.size() != Count)
      Plans.push_back({sharedBy(
          Problem, Members, Edits.mutate(Start, 1 + Rng.below(MaxEdits), Rng),
          Problem.Vocab.reference())});
    return Plans;
  }
  void learn(ArrayRef<Trial>) override { HasLearnt = true; }

private:
  const SearchProblem &Problem;
  Point Start;
  Mutator Edits;
  std::vector<unsigned> Members;
  bool HasLearnt = false;
};
} // namespace

template <Learning Learns>
static std::unique_ptr<Strategy> createActive(const SearchProblem &Problem) {
  return createSiteSearch(Problem, Learns);
}

static std::unique_ptr<Strategy> createRandom(const SearchProblem &Problem) {
  return std::make_unique<RandomStrategy>(Problem);
}

ArrayRef<StrategyInfo> poset::strategies() {
  static constexpr StrategyInfo All[] = {
      {"active", "Learn from each round (default)",
       createActive<Learning::Keeps>},
      {"random", "Learn nothing, as a control", createRandom},
      {"rules", "Learn a model that is for other code", createCorpusSearch,
       /*IsForOtherCode=*/true},
      {"fixed", "Never update the corpus's model, as a control",
       createActive<Learning::OnlyKeeps>}};
  return All;
}

Phase poset::guessForEachFunction(const SearchProblem &Problem, Phase Home) {
  for (const Atom &Edit : guessForOneFunction(Problem))
    for (auto [Index, F] : enumerate(Problem.Functions))
      if (Problem.mayOverride(Index))
        setAtom(Edit, true,
                Home.Functions.try_emplace(F.Key, Home.Module).first->second);
  return Home;
}
