//===- SiteSearch.cpp - One search, for size and for time -----------------===//
//
// Each round has up to three kinds of candidate:
//
// - experiments on the module, which are whole builds without overrides;
// - experiments on every function at once, which need only its parts;
// - the combination of the best of every site, which is built whole and
// checked.
//
// The best parts need not make a good whole. If a combination fails, the
// functions that its harms name go back to their last good points. If none is
// named, later rounds try the suspects a few at a time.
//
//===----------------------------------------------------------------------===//

#include "Levers.h"
#include "ModuleSite.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Prior.h"
#include "Searches.h"
#include <set>

using namespace llvm;
using namespace poset;

namespace {
class SiteSearch : public Strategy {
public:
  SiteSearch(const SearchProblem &Problem, Learning Learns);

  std::vector<Plan> propose(unsigned Count, double Progress,
                            Random &Rng) override;
  void learn(ArrayRef<Trial> Round) override;
  std::optional<Plan> untriedBest() const override;
  std::optional<Spectrum> spectrum() const override {
    return OnFunctions ? std::optional(strongestOf(Functions.spectrum()))
                       : std::nullopt;
  }

private:
  Phase planFor(const Point &Shared) const {
    return sharedBy(Problem, Members, Shared, Known.Rest);
  }
  const Point &sharedPart(const Phase &P) const {
    return Members.empty() ? P.Module
                           : P.pointFor(Problem.Functions[Members.front()].Key);
  }
  /// \p P, with the points that \p Source has for \p Some functions.
  Phase withPointsOf(Phase P, const Phase &Source,
                     ArrayRef<unsigned> Some) const;

  /// A new point for the module spoils some of what the functions have found.
  double marginForModule() const { return Functions.gain() / 4; }

  void proposeChecks(unsigned Count, std::vector<Plan> &Plans) const;
  std::vector<Plan> varyModule(unsigned Count, bool OnlyUndoes, double MinWorth,
                               Random &Rng) const;

  void adopt(const Phase &P);
  void followModule();
  void learnOpening(const Trial &T);
  void learnPass(const Trial &T);
  bool stopOutlining(ArrayRef<Harm> Harms);
  void learnFailure(const Trial &T);
  void takeBack(ArrayRef<unsigned> Guilty);
  bool takeBackEarlyEdits();
  void retreat();

  const SearchProblem &Problem;
  const Schedule &Spending;
  Prior Known;
  std::vector<unsigned> Members;
  bool OnFunctions, HasOpened = false;
  ModuleSite Module;
  FunctionSites Functions;

  /// The best plan that has passed its checks since the module's point last
  /// moved.
  Phase Verified;
  double VerifiedLoss = INFINITY;
  unsigned SinceCheck = 0;
  /// One of these functions has made a combination fail.
  std::vector<unsigned> Suspects;
};
} // namespace

SiteSearch::SiteSearch(const SearchProblem &Problem, Learning Learns)
    : Problem(Problem), Spending(Problem.Spending), Known(priorFor(Problem)),
      Members(findMembers(Problem)), OnFunctions(Problem.searchesFunctions()),
      Module(Problem, Known.Believed.Module, Known.Start,
             Learns == Learning::Keeps),
      Functions(Problem, Known.Believed, planFor(Known.Start), Learns) {
  adopt(Problem.Earlier.value_or(planFor(Known.Opening)));
}

/// Goes on from \p P.
void SiteSearch::adopt(const Phase &P) {
  Module.moveTo(Members.empty() ? P.Module : Known.Opening);
  Phase Home = planFor(Module.best()), Best = P;
  Home.Module = P.Module;
  Best.Functions.insert(Home.Functions.begin(), Home.Functions.end());
  Functions.moveTo(Verified = Home, std::move(Best));
  VerifiedLoss = INFINITY;
  Suspects.clear();
}

/// Gives each function the edits that the module's point has taken.
void SiteSearch::followModule() {
  const Point &Old = sharedPart(Functions.home());
  if (Old == Module.best())
    return;
  Phase Best = Functions.best(), Home = planFor(Module.best());
  for (Point &X : make_second_range(Best.Functions))
    replay(Old, Module.best(), X);
  if (Members.empty())
    Best.Module = Home.Module;
  Home.Module = Best.Module;
  Functions.moveTo(Verified = Home, std::move(Best));
  VerifiedLoss = INFINITY;
  Suspects.clear();
}

Phase SiteSearch::withPointsOf(Phase P, const Phase &Source,
                               ArrayRef<unsigned> Some) const {
  for (unsigned Function : Some) {
    const FunctionKey &Key = Problem.Functions[Function].Key;
    P.Functions.erase(Key);
    if (auto It = Source.Functions.find(Key); It != Source.Functions.end())
      P.Functions.insert(*It);
  }
  return P;
}

std::vector<Plan> SiteSearch::varyModule(unsigned Count, bool OnlyUndoes,
                                         double MinWorth, Random &Rng) const {
  std::vector<Plan> Plans;
  auto Add = [&](const Point &X) {
    Plans.push_back(
        candidate(planFor(X), Origin::Module, Spending.ModuleBuilds));
  };
  std::vector<Proposal> Proposals = Module.propose(Count, OnlyUndoes, Rng);
  erase_if(Proposals, [&](const Proposal &P) { return P.Worth < MinWorth; });
  // The opening measures the module's point, unless it has overrides.
  bool IsMeasured = Module.isMeasured() ||
                    (!HasOpened && Spending.ModuleBuilds == Extent::Whole &&
                     Functions.best() == Functions.home());
  if (!IsMeasured && !Proposals.empty())
    Add(Module.best());
  for (const Proposal &P : Proposals)
    if (Plans.size() != Count)
      Add(P.X);
  return Plans;
}

/// Adds the builds that a round needs before its experiments.
void SiteSearch::proposeChecks(unsigned Count, std::vector<Plan> &Plans) const {
  const Phase &Best = Functions.best();
  bool Measures = OnFunctions && Functions.isStale(),
       IsDue =
           Spending.TrialsPerCheck && Suspects.empty() &&
           (!HasOpened || Measures || SinceCheck >= Spending.TrialsPerCheck);
  Origin From = HasOpened ? Origin::Combination : Origin::Opening;
  if (!OnFunctions) {
    if (!HasOpened)
      Plans.push_back(candidate(Best, From, Extent::Whole));
  } else if (IsDue && Spending.ChecksMeasureParts) {
    Plans.push_back(candidate(Best, From, Extent::Both));
  } else {
    if (Measures)
      Plans.push_back(candidate(Best, From, Extent::Parts));
    if (IsDue && (!Measures || !HasOpened))
      Plans.push_back(candidate(Best, From, Extent::Whole));
  }

  // Each of these has some of the suspects, on top of what is known to work.
  size_t Shares = std::min<size_t>(Suspects.size(), std::max(2U, Count / 2));
  for (size_t I = 0; I != Shares; ++I) {
    size_t Begin = Suspects.size() * I / Shares,
           End = Suspects.size() * (I + 1) / Shares;
    Plans.push_back(
        candidate(withPointsOf(Verified, Best,
                               ArrayRef(Suspects).slice(Begin, End - Begin)),
                  Origin::Suspects, Extent::Whole));
  }
  Plans.resize(std::min<size_t>(Plans.size(), Count));
}

std::vector<Plan> SiteSearch::propose(unsigned Count, double Progress,
                                      Random &Rng) {
  bool Undoes = Progress >= Spending.UndoFrom,
       // An earlier model's overrides are fitted to its module's point.
      MayVaryModule =
          !OnFunctions ||
          (Progress < Spending.ModuleShare &&
           !(Problem.Earlier && !Problem.Earlier->Functions.empty() &&
             Functions.best().Module == Problem.Earlier->Module));
  constexpr double MinWorthOfSample = 2e-4;
  if (MayVaryModule && Spending.ModuleBuilds == Extent::Sample)
    if (auto Plans = varyModule(Count, false, MinWorthOfSample, Rng);
        !Plans.empty())
      return Plans;

  std::vector<Plan> Plans;
  proposeChecks(Count, Plans);
  unsigned Left = Count - Plans.size();
  if (!OnFunctions) {
    append_range(Plans, varyModule(Left, Undoes, 0, Rng));
    if (Plans.empty())
      Plans = varyModule(Left, /*OnlyUndoes=*/false, 0, Rng);
    return Plans;
  }

  Aim Wanted{Undoes ? Aim::Undo : Aim::Gain,
             Progress < Spending.EarlyUntil &&
                 (Spending.EarlyShare >= 1 ||
                  (HasOpened && Rng.chance(Spending.EarlyShare)))};
  auto Varied = Functions.propose(Left, Wanted, Rng);
  if (Varied.empty())
    Varied = Functions.propose(Left, {}, Rng);
  // The module gets a trial if that promises at least half as much as another.
  if (MayVaryModule && Spending.ModuleBuilds == Extent::Whole &&
      !Varied.empty())
    append_range(Plans, varyModule(std::min(Left - 1, (Count + 3) / 4), false,
                                   Varied.back().Worth / 2, Rng));
  for (FunctionSites::Candidate &C : Varied)
    if (Plans.size() != Count)
      Plans.push_back(
          candidate(std::move(C.Orderings), Origin::Functions, Extent::Parts));
  return Plans;
}

std::optional<Plan> SiteSearch::untriedBest() const {
  Phase Best = withPointsOf(Functions.best(), Verified, Suspects);
  if (!HasOpened || (Best == Verified && VerifiedLoss != INFINITY) ||
      (!OnFunctions && Spending.ModuleBuilds == Extent::Whole))
    return std::nullopt;
  return candidate(std::move(Best), Origin::Combination, Extent::Whole);
}

/// The module's point is at fault, so this goes back to a plainer one.
void SiteSearch::retreat() {
  const Point &Now = sharedPart(Functions.home());
  Point Plainer = Known.Start;
  if (Problem.Earlier && Now == Problem.Earlier->Module && Now != Known.Opening)
    Plainer = Known.Opening;
  else if (Now == Known.Start)
    // The linker's own passes are those that the baseline was checked with.
    for (Point *X : {&Plainer, &Known.Start, &Known.Opening, &Known.Rest})
      if (auto Stock = settingOf(Mechanism::LinkPasses, "stock", Problem.Vocab);
          Stock && X->Values[Stock->A])
        setAtom(*Stock, true, *X);
  Known.Opening = Plainer;
  adopt(planFor(Plainer));
}

void SiteSearch::takeBack(ArrayRef<unsigned> Guilty) {
  Suspects.clear();
  Functions.moveTo(Functions.home(),
                   withPointsOf(Functions.best(), Verified, Guilty));
}

/// Only an edit that precedes the end of inlining can harm another function
/// than its own. Returns whether there were any.
bool SiteSearch::takeBackEarlyEdits() {
  Phase Best = Functions.best();
  for (auto &[Key, X] : Best.Functions) {
    Point Late = earlyPart(Problem.Vocab, Verified.pointFor(Key));
    if (Point Early = earlyPart(Problem.Vocab, X); Early != Late) {
      replay(Early, X, Late);
      X = std::move(Late);
    }
  }
  if (Best == Functions.best())
    return false;
  Functions.moveTo(Functions.home(), std::move(Best));
  return true;
}

/// What is outlined depends on all functions, so taking back the edits of those
/// that \p Harms name would not help. Returns whether there were any.
bool SiteSearch::stopOutlining(ArrayRef<Harm> Harms) {
  std::set<StringRef> Named;
  for (const Harm &Each : Harms)
    for (StringRef Symbol : Each.Outlined)
      Named.insert(stemOf(Symbol));
  auto Never = settingOf(Mechanism::Outlining, "never", Problem.Vocab);
  if (!OnFunctions || !Never || !mayEdit(Problem, *Never))
    return false;
  Phase Best = Functions.best();
  for (auto [Index, F] : enumerate(Problem.Functions))
    if (Named.count(stemOf(F.Key.Symbol)) && Problem.mayOverride(Index))
      setAtom(*Never, true,
              Best.Functions.try_emplace(F.Key, Best.Module).first->second);
  if (Best == Functions.best())
    return false;
  Functions.moveTo(Functions.home(), std::move(Best));
  return true;
}

void SiteSearch::learnFailure(const Trial &T) {
  const Phase &Failed = T.Candidate.Compile;
  std::set<StringRef> Named, OfStack;
  for (const Harm &Each : T.Result.Built.Harms)
    for (StringRef Symbol : Each.Functions)
      (Each.IsOfStack ? OfStack : Named).insert(stemOf(Symbol));
  std::vector<unsigned> New, Guilty;
  auto IsNew = [&](unsigned Function) {
    const FunctionKey &Key = Problem.Functions[Function].Key;
    return Failed.pointFor(Key) != Verified.pointFor(Key);
  };
  for (auto [Index, F] : enumerate(Problem.Functions)) {
    if (IsNew(Index))
      New.push_back(Index);
    StringRef Name = stemOf(F.Key.Symbol);
    if (!Named.count(Name) && !OfStack.count(Name))
      continue;
    copy_if(Functions.sourcesOf(Index), std::back_inserter(Guilty), IsNew);
    if (Named.count(Name))
      Functions.freeze(Index);
    Functions.limitFrame(Index);
  }

  if (!Guilty.empty())
    takeBack(Guilty);
  if (stopOutlining(T.Result.Built.Harms) || !Guilty.empty())
    return;
  if (New.empty())
    return retreat();
  // Without rounds of checks, there is no time to try the suspects.
  if (!Spending.TrialsPerCheck && !T.Result.Built.Harms.empty() &&
      takeBackEarlyEdits())
    return;
  if (New.size() == 1) {
    // A build that is only too slow may pass with a smaller gain.
    if (Problem.IsSize && T.Result.Status == Fault::OverLimit &&
        T.Result.Built.Harms.empty())
      Functions.halveGain(New.front());
    else
      Functions.freeze(New.front());
    takeBack(New);
  } else if (Suspects.empty() || New.size() < Suspects.size()) {
    Suspects = std::move(New);
  }
}

void SiteSearch::learnPass(const Trial &T) {
  const Phase &Passed = T.Candidate.Compile;
  // The suspects that have passed are cleared.
  erase_if(Suspects, [&](unsigned Function) {
    const FunctionKey &Key = Problem.Functions[Function].Key;
    return Passed.pointFor(Key) == Functions.best().pointFor(Key);
  });
  if (T.Candidate.From != Origin::Suspects || T.Result.loss() < VerifiedLoss) {
    Verified = Passed;
    VerifiedLoss = T.Result.loss();
  }
}

/// An opening that loses to the baseline is given up.
void SiteSearch::learnOpening(const Trial &T) {
  const Phase &Opened = T.Candidate.Compile;
  if (Problem.Earlier && Opened != planFor(Known.Opening)) {
    if (T.Result.loss() >= 0)
      adopt(planFor(Known.Opening));
  } else if (Known.Start == Problem.Vocab.reference() &&
             Spending.ModuleBuilds == Extent::Whole) {
    Module.learn(ModuleSite::Result{Known.Start, 0}, marginForModule());
  }
}

void SiteSearch::learn(ArrayRef<Trial> Round) {
  std::vector<const Trial *> Varied, Checks;
  std::vector<ModuleSite::Result> Shared;
  const Trial *Given = nullptr;
  for (const Trial &T : Round) {
    const Phase &P = T.Candidate.Compile;
    const Measurement &M = T.Result;
    Origin From = T.Candidate.From;
    // On a cluster, the module's point may have moved since it was proposed.
    bool IsCurrent = P.Module == Functions.best().Module;
    if (From == Origin::Given) {
      if (!M.Built.IsEstimate &&
          M.loss() <
              (Given ? Given->Result.loss() : std::min(0.0, VerifiedLoss)))
        Given = &T;
      continue;
    }
    if (From == Origin::Functions && IsCurrent)
      Varied.push_back(&T);
    else if (From != Origin::Module && IsCurrent)
      Checks.push_back(&T);
    if (From != Origin::Functions && !M.Built.Parts.empty() &&
        P == Functions.best())
      Functions.remeasure(M.Built);
    if (T.Candidate.Builds == Extent::Sample)
      Shared.push_back(
          {sharedPart(P), M.succeeded() ? std::log(M.Built.Size) : INFINITY});
    else if (Spending.ModuleBuilds == Extent::Whole && !M.Built.IsEstimate &&
             P == planFor(sharedPart(P)) && From != Origin::Functions)
      Shared.push_back({sharedPart(P), M.loss()});
  }
  SinceCheck += Varied.size();
  if (!Functions.isStale())
    Functions.learn(Varied);

  Module.learn(Shared, marginForModule());
  for (const Trial *T : Checks) {
    HasOpened = true;
    if (T->Candidate.Compile.Module != Functions.best().Module ||
        (T->Result.succeeded() && T->Result.Built.IsEstimate))
      continue;
    SinceCheck = 0;
    if (T->Result.succeeded())
      learnPass(*T);
    else
      learnFailure(*T);
    if (T->Candidate.From == Origin::Opening && T->Result.succeeded())
      learnOpening(*T);
  }
  followModule();
  if (Given) {
    HasOpened = true;
    adopt(Given->Candidate.Compile);
    learnPass(*Given);
  }
}

std::unique_ptr<Strategy> poset::createSiteSearch(const SearchProblem &Problem,
                                                  Learning Learns) {
  return std::make_unique<SiteSearch>(Problem, Learns);
}
