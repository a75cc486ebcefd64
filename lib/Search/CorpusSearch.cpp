//===- CorpusSearch.cpp - Learn a model for other code --------------------===//
//
// The *survey* experiments on every function and call of the corpus, and keeps
// no gain. It starts with single edits, tested in groups. It then adds pairs
// and swaps of the edits that have mattered alone.
//
// Beside it, the *sweep* tries edits on whole files, one at a time. Those that
// pay make up the guess: the one point that is best for a file that nobody
// measures.
//
//===----------------------------------------------------------------------===//

#include "Levers.h"
#include "Poset/Learn/HeldOut.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Prior.h"
#include "Searches.h"

#include <deque>

using namespace llvm;
using namespace poset;

namespace {
class CorpusSearch : public Strategy {
public:
  explicit CorpusSearch(const SearchProblem &Problem);

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) override;
  void learn(ArrayRef<Trial> Round) override;
  std::optional<Plan> untriedBest() const override {
    return candidate({Guess, {}}, Origin::Combination, Extent::Whole);
  }
  std::optional<Spectrum> spectrum() const override {
    return strongestOf(Survey.spectrum());
  }
  Effects effects() const override;

private:
  Point guessWith(const Atom &Edit) const {
    Point X = Guess;
    setAtom(Edit, true, X);
    return X;
  }
  /// The single edits to functions, by \p Merit from the greatest down.
  std::vector<Atom> rankEdits(function_ref<double(const Effect &)> Merit) const;
  void addPairsAndSwaps();
  void queueEditsForAll();
  void learnSweep(ArrayRef<const Trial *> Round);
  double judge(const Atom &Edit, ArrayRef<uint64_t> Sizes);

  const SearchProblem &Problem;
  Prior Known;
  FunctionSites Survey;
  unsigned NumSurveyed = 0;

  /// The best point for any file, and the sizes of the sample's files there.
  Point Guess;
  std::vector<uint64_t> GuessSizes;
  /// The edits that are still to be tried on top of it.
  std::deque<Atom> Untried;
  /// Those that clearly pay in the survey, which has seen far more functions.
  std::vector<Atom> Vouched;
  std::map<Atom, Effect> OnModule;
  bool Sweeps, HasGuessed = false;
};
} // namespace

/// The surveys before the edits that matter alone are known, and before it is
/// known which of them pay.
static constexpr unsigned SurveysOfSingles = 12, SurveysForGuess = 20;

CorpusSearch::CorpusSearch(const SearchProblem &Problem)
    : Problem(Problem), Known(priorFor(Problem)),
      Survey(Problem, Known.Believed, {Known.Start, {}}, Learning::Surveys),
      Guess(Known.Start), Sweeps(!Problem.isAtLevelForSpeed()) {
  // A module's passes are there for a reason, and dropping one seldom pays.
  for (const Effect &Own : Known.Believed.Module)
    if (const Atom &Edit = Own.Atoms.front();
        Sweeps && Edit.Is != Atom::Dropped &&
        siteOf(Edit, Problem.Vocab) == SiteKind::Module)
      Untried.push_back(Edit);
}

std::vector<Plan> CorpusSearch::propose(unsigned Count, double, Random &Rng) {
  std::vector<Plan> Plans;
  if (Survey.isStale())
    Plans.push_back(candidate(Survey.best(), Origin::Opening, Extent::Parts));
  // A sample costs little, so the sweep gets most of a round, and all of it
  // once it waits for no survey.
  size_t ForSweep = HasGuessed ? Count : Count - Count / 4;
  auto Sample = [&](Point X) {
    if (Plans.size() < ForSweep)
      Plans.push_back(
          candidate({std::move(X), {}}, Origin::Module, Extent::Sample));
  };
  if (GuessSizes.empty() && !Untried.empty())
    Sample(Guess);
  for (const Atom &Edit : Untried)
    Sample(guessWith(Edit));
  // Every third round is a cheap one.
  Aim Wanted{Aim::Knowledge, /*MayEditEarly=*/!Rng.chance(0.3)};
  for (auto &C :
       Survey.propose(std::min<size_t>(Count - Plans.size(), 4), Wanted, Rng))
    Plans.push_back(
        candidate(std::move(C.Orderings), Origin::Functions, Extent::Parts));
  return Plans;
}

std::vector<Atom>
CorpusSearch::rankEdits(function_ref<double(const Effect &)> Merit) const {
  std::multimap<double, Atom, std::greater<>> Ranked;
  for (const Effect &Own : Survey.passBelief().effects())
    if (double Value = Merit(Own); Own.Atoms.size() == 1 && Value > 0)
      Ranked.emplace(Value, Own.Atoms.front());
  auto Edits = make_second_range(Ranked);
  return {Edits.begin(), Edits.end()};
}

void CorpusSearch::addPairsAndSwaps() {
  constexpr size_t NumUseful = 14, NumActive = 30, MaxDistance = 5;
  auto Add = [&](std::vector<Atom> Atoms) {
    Belief &Model = Survey.passBelief();
    sort(Atoms);
    if (none_of(Model.termsAbout(Atoms.front()), [&](uint16_t Term) {
          return Model.atomsOf(Term) == ArrayRef(Atoms);
        }))
      Model.add(unknownEffect(std::move(Atoms)));
  };
  std::vector<Atom> Useful = rankEdits([](const Effect &Own) {
    return Own.Gain.Odds * Own.Gain.Size * Own.Gain.Odds /
           (Own.Gain.Odds + Own.Loss.Odds);
  });
  std::vector<Atom> Active = rankEdits([](const Effect &Own) {
    const Atom &Edit = Own.Atoms.front();
    return Edit.Is == Atom::Dropped ? Own.Gain.Odds + Own.Loss.Odds : 0;
  });
  Useful.resize(std::min(Useful.size(), NumUseful));
  for (auto [Index, First] : enumerate(Useful))
    for (const Atom &Second : ArrayRef(Useful).take_front(Index))
      if (First.Is != Second.Is || First.A != Second.A)
        Add({First, Second});

  Active.resize(std::min(Active.size(), NumActive));
  sort(Active);
  std::vector<uint16_t> Stages = findStages(Problem.Vocab);
  for (auto [Index, Moved] : enumerate(Active))
    for (const Atom &Past :
         ArrayRef(Active).drop_front(Index + 1).take_front(MaxDistance))
      if (Stages[Moved.A] == Stages[Past.A] &&
          Problem.Vocab.Slots[Moved.A].Pass != Problem.Vocab.Slots[Past.A].Pass)
        Add({{Atom::Inverted, Past.A, Moved.A}});
}

/// Nobody runs or measures what the guess makes of other code. A change to
/// inlining that pays in the mean still makes some files much larger.
static bool suitsGuess(const Atom &Edit, const Vocabulary &Vocab) {
  if (Edit.Is != Atom::Value)
    return !(risksOf(Vocab.Slots[Edit.A]) & risk::NeedsWorkload);
  const ParameterInfo &Info = infoOf(Vocab.Parameters[Edit.A]);
  return !(Info.Risks & risk::NeedsWorkload) && !Info.steersInlining();
}

/// Queues the edits that pay in the survey. There they were judged without the
/// outliner and their effect on inlining, so they too must pay in whole files.
void CorpusSearch::queueEditsForAll() {
  constexpr size_t MaxEdits = 40;
  auto Gaining = [&](double Aversion) {
    return rankEdits([&](const Effect &Own) {
      constexpr double MinGain = 1e-4;
      return suitsGuess(Own.Atoms.front(), Problem.Vocab)
                 ? Own.Gain.Odds * Own.Gain.Size -
                       Aversion * Own.Loss.Odds * Own.Loss.Size - MinGain
                 : 0;
    });
  };
  Vouched = Gaining(1.5);
  append_range(Untried, ArrayRef(Gaining(0.7)).take_front(MaxEdits));
}

/// Records the effect of \p Edit, which gives the sample's files \p Sizes.
/// Returns its mean loss, in which growth counts half as much again. Unless the
/// survey vouches for the edit, a gain in a few files may be chance, and half
/// the standard error is added.
double CorpusSearch::judge(const Atom &Edit, ArrayRef<uint64_t> Sizes) {
  constexpr double Aversion = 1.5, Doubt = 0.25, UsualSize = 0.005;
  Change Gain{Doubt, Doubt * UsualSize}, Loss = Gain;
  double Idle = Doubt, Mean = 0, Squares = 0, AllWeights = 0;
  // A model is for programs like any one file, so the large ones do not decide
  // alone.
  for (uint64_t Before : GuessSizes)
    AllWeights += std::sqrt(Before) / double(Sizes.size());
  for (auto [Before, After] : zip(GuessSizes, Sizes)) {
    double Weight = std::sqrt(Before) / AllWeights,
           Growth = Before ? double(After) / double(Before) - 1 : 0;
    double Share =
        Weight * Growth * (Growth > 0 ? Aversion : 1) / double(Sizes.size());
    Mean += Share;
    Squares += Share * Share;
    if (Growth == 0) {
      Idle += Weight;
      continue;
    }
    Change &Kind = Growth < 0 ? Gain : Loss;
    Kind = {Kind.Odds + Weight, Kind.Size + Weight * std::abs(Growth)};
  }
  OnModule[Edit] = {{Edit},
                    {Gain.Odds / Idle, Gain.Size / Gain.Odds},
                    {Loss.Odds / Idle, Loss.Size / Loss.Odds}};
  return Mean + (is_contained(Vouched, Edit) ? 0 : std::sqrt(Squares) / 2);
}

void CorpusSearch::learnSweep(ArrayRef<const Trial *> Round) {
  constexpr double MinGain = 1e-4;
  for (const Trial *T : Round)
    if (T->Candidate.Compile.Module == Guess)
      GuessSizes = T->Result.Built.FileSizes;
  std::multimap<double, std::pair<Atom, const Trial *>> Gains;
  for (const Trial *T : Round) {
    auto Edit = find_if(Untried, [&](const Atom &Each) {
      return guessWith(Each) == T->Candidate.Compile.Module;
    });
    if (Edit == Untried.end())
      continue;
    if (ArrayRef<uint64_t> Sizes = T->Result.Built.FileSizes;
        !Sizes.empty() && Sizes.size() == GuessSizes.size())
      if (double Loss = judge(*Edit, Sizes);
          Loss < -MinGain && suitsGuess(*Edit, Problem.Vocab))
        Gains.emplace(Loss, std::pair(*Edit, T));
    Untried.erase(Edit);
  }
  if (Gains.empty())
    return;
  auto [Winner, Built] = Gains.begin()->second;
  Guess = guessWith(Winner);
  GuessSizes = Built->Result.Built.FileSizes;
  // The others may gain in the same way, and so add nothing.
  for (const auto &Other : make_second_range(reverse(drop_begin(Gains))))
    if (Other.first.Is != Winner.Is || Other.first.A != Winner.A)
      Untried.push_front(Other.first);
}

void CorpusSearch::learn(ArrayRef<Trial> Round) {
  std::vector<const Trial *> Surveyed, Swept;
  for (const Trial &T : Round) {
    if (T.Candidate.From == Origin::Functions)
      Surveyed.push_back(&T);
    else if (T.Candidate.From == Origin::Module)
      Swept.push_back(&T);
    else if (T.Candidate.From == Origin::Opening &&
             !T.Result.Built.Parts.empty())
      Survey.remeasure(T.Result.Built);
  }
  learnSweep(Swept);
  if (Survey.isStale() || Surveyed.empty())
    return;
  Survey.learn(Surveyed);
  bool KnewSingles = NumSurveyed >= SurveysOfSingles;
  NumSurveyed += Surveyed.size();
  if (!KnewSingles && NumSurveyed >= SurveysOfSingles)
    addPairsAndSwaps();
  if (Sweeps && NumSurveyed >= SurveysForGuess &&
      !std::exchange(HasGuessed, true))
    queueEditsForAll();
}

Effects CorpusSearch::effects() const {
  Halves OfPasses, OfCalls;
  auto AddTo = [&](Halves &Sites) {
    return [&](const Site &S, unsigned Function) {
      Sites[Problem.Functions[Function].Unit % 2].push_back(&S);
    };
  };
  Survey.forEachPassSite(AddTo(OfPasses));
  Survey.forEachDecision(AddTo(OfCalls));

  Effects Learnt;
  append_range(Learnt.Module, make_second_range(OnModule));
  constexpr unsigned FactsOfCalls = 5;
  Learnt.Inlining =
      splitByFacts(Survey.inliningBelief(), OfCalls, FactsOfCalls);
  // A pair or a swap must have gained in two sets of files.
  constexpr double MinGains = 1;
  const Belief &Model = Survey.passBelief();
  std::vector<double> Gains = countGainsInBoth(Model, OfPasses);
  for (auto [Own, Count] : zip(Model.effects(), Gains))
    if (Count >= MinGains ||
        (Own.Atoms.size() == 1 && Own.Atoms.front().Is != Atom::Inverted))
      Learnt.Function.push_back(Own);
  return Learnt;
}

std::unique_ptr<Strategy>
poset::createCorpusSearch(const SearchProblem &Problem) {
  return std::make_unique<CorpusSearch>(Problem);
}
