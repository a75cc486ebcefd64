//===- Prior.cpp - Where a search starts ----------------------------------===//

#include "Prior.h"
#include "Levers.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/ADT/StringMap.h"
#include <set>

using namespace llvm;
using namespace poset;

// The build wraps the file as a string literal.
static constexpr StringLiteral ChangesAtO3 =
#include "changes-O3.poset.inc"
    ;

Effect poset::unknownEffect(std::vector<Atom> Atoms) {
  return {std::move(Atoms), {0.008, 0.02}, {0.024, 0.035}};
}

static Model corpusModelFor(const SearchProblem &Problem) {
  if (!Problem.IsSize)
    return cantFail(parseModel(ChangesAtO3));
  // Which edits are worth a try is much the same on every target.
  return cantFail(readModel(
      builtinFor("builtin:size", Problem.Target).value_or("builtin:size")));
}

/// Dropping one use of a pass often does nothing, since the next use does its
/// work.
static std::vector<std::vector<Atom>> dropsOfRepeats(ArrayRef<Atom> Singles,
                                                     const Vocabulary &Vocab) {
  std::map<StringRef, std::vector<Atom>> ByPass;
  for (const Atom &Edit : Singles)
    if (Edit.Is == Atom::Dropped && siteOf(Edit, Vocab) == SiteKind::Function)
      ByPass[Vocab.Slots[Edit.A].Pass].push_back(Edit);
  std::vector<std::vector<Atom>> Runs;
  constexpr size_t Longest = 4;
  for (ArrayRef<Atom> Uses : make_second_range(ByPass))
    for (size_t Length = 2; Length <= std::min(Longest, Uses.size()); ++Length)
      for (size_t First = 0; First + Length <= Uses.size(); ++First)
        if (Length == 2 || First + Length == Uses.size())
          Runs.push_back(Uses.slice(First, Length));
  return Runs;
}

static Effect unknownDecision(const Atom &Edit) {
  return {{Edit}, {2, 0.05}, {8, 0.1}};
}

/// The effect on a module of giving all its functions an edit that has \p Each
/// on one. Their gains and losses partly cancel.
static Effect onAllFunctions(const Effect &Each, double Functions) {
  auto [Gain, Loss] = std::pair(Each.Gain, Each.Loss);
  double Gained = Gain.Odds * Gain.Size, Lost = Loss.Odds * Loss.Size,
         Mean = Lost - Gained, Doubt = 0.3 * (Gained + Lost),
         Spread = (Gained * Gain.Size + Lost * Loss.Size) / Functions +
                  Doubt * Doubt / 2,
         Either = std::sqrt(Mean * Mean + Spread),
         GainShare = (Either - Mean) / (2 * Either),
         Odds = (Gain.Odds + Loss.Odds) * Functions,
         Size = Either * (1 + Odds) / Odds;
  return {Each.Atoms, {Odds * GainShare, Size}, {Odds * (1 - GainShare), Size}};
}

/// The corpus tells how often an edit changes code, and how much of it. Whether
/// the change is for the faster is not known.
static void turnToTime(Effect &Own) {
  double Odds = Own.Gain.Odds + Own.Loss.Odds,
         Bytes =
             (Own.Gain.Odds * Own.Gain.Size + Own.Loss.Odds * Own.Loss.Size) /
             Odds,
         Size = 0.015 + 0.1 * std::min(Bytes, 0.3);
  Own.Gain = {0.4 * Odds, Size};
  Own.Loss = {0.6 * Odds, 1.5 * Size};
}

namespace {
class PriorBuilder {
public:
  explicit PriorBuilder(const SearchProblem &Problem);
  Prior build();

private:
  bool isOpen(const Effect &Own) const {
    return all_of(Own.Atoms, [&](const Atom &Edit) {
      return Open.count(Edit) ||
             (Edit.Is == Atom::Inverted && mayEdit(Problem, Edit));
    });
  }
  void set(std::optional<Atom> Setting, Point &X) const {
    if (Setting && mayEdit(Problem, *Setting))
      setAtom(*Setting, true, X);
  }
  void readCorpus();
  void chooseStart();
  void addUnknownEdits();
  void chooseModuleEdits();

  const SearchProblem &Problem;
  const Vocabulary &Vocab;
  std::vector<Atom> Singles;
  std::set<Atom> Open;
  bool EditsModule;
  Prior Result;
};
} // namespace

PriorBuilder::PriorBuilder(const SearchProblem &Problem)
    : Problem(Problem), Vocab(Problem.Vocab), Singles(listSingleEdits(Problem)),
      EditsModule(findMembers(Problem).empty()) {
  erase_if(Singles, [&](const Atom &Edit) {
    if (Edit.Is != Atom::Value)
      return false;
    // The thresholds for the other objective are far off, and slow to compile.
    constexpr int64_t MaxThresholdForSize = 100;
    const Parameter &P = Vocab.Parameters[Edit.A];
    Mechanism Means = infoOf(P).Means;
    return (Means == Mechanism::InlineThreshold && Problem.IsSize &&
            P.Values[Edit.B - 1].getAsInteger() > MaxThresholdForSize) ||
           (Means == Mechanism::HotInlineThreshold && !Problem.hasHotCode()) ||
           // The first of these stands for them all.
           (Means == Mechanism::CallInlining &&
            Edit.A != firstWith(Means, Vocab));
  });
  Open.insert(Singles.begin(), Singles.end());
}

void PriorBuilder::chooseStart() {
  Result.Rest = Vocab.reference();
  // Optimising only once is quicker, and has one point where inlining is over.
  if (!Problem.hasFrozen())
    set(settingOf(Mechanism::LinkPasses,
                  Problem.IsSize || Problem.IsTime ? "instead" : "stock",
                  Vocab),
        Result.Rest);
  Result.Start = Result.Rest;
  if (Problem.IsTime)
    for (const Atom &Setting : settingsForHotCode(Vocab))
      set(Setting, Result.Start);
  Result.Opening = Result.Start;
  // The search does not go back on these.
  for (const Atom &Setting : atomsOf(Result.Start, Vocab.reference().Slots)) {
    erase(Singles, Setting);
    Open.erase(Setting);
  }
}

void PriorBuilder::readCorpus() {
  Model Corpus = corpusModelFor(Problem);
  Effects &Believed = Result.Believed =
      Problem.Learnt.empty() ? carryOver(Corpus.Learnt, Corpus.Vocab, Vocab)
                             : Problem.Learnt;
  for (auto List : {&Effects::Module, &Effects::Function, &Effects::Inlining})
    erase_if(Believed.*List, [&](const Effect &Own) { return !isOpen(Own); });
  if (!Problem.IsSize) {
    for_each(Believed.Function, turnToTime);
    Believed.Module.clear();
    Believed.Inlining.clear();
    return;
  }

  std::vector<Atom> Guess;
  // The corpus was compiled at -Oz, which gives every function this attribute.
  if (auto Smallest = settingOf(Mechanism::SizeAttribute, "minsize", Vocab);
      Smallest && Problem.Level != Corpus.Level)
    Guess.push_back(*Smallest);
  if (builtinFor("builtin:size", Problem.Target))
    append_range(
        Guess,
        atomsOf(carryOver(orderingsOf(Corpus), Corpus.Vocab, Vocab).Module,
                Vocab.reference().Slots));
  // That plan lacks the edits that are safe only with a workload.
  constexpr double ClearGain = 0.002;
  for (const auto &[Atoms, Gain, Loss, When] : Believed.Module)
    if ((risksOf(leverOf(Atoms.front(), Vocab)) & risk::NeedsWorkload) &&
        Gain.Odds * Gain.Size - Loss.Odds * Loss.Size >
            ClearGain * (1 + Gain.Odds + Loss.Odds))
      Guess.push_back(Atoms.front());
  for (const Atom &Edit : Guess)
    if (isOpen({{Edit}}) &&
        (EditsModule || siteOf(Edit, Vocab) == SiteKind::Function))
      setAtom(Edit, true, Result.Opening);
}

void PriorBuilder::addUnknownEdits() {
  Effects &Believed = Result.Believed;
  auto Add = [](std::vector<Effect> &List, Effect Own) {
    if (none_of(List,
                [&](const Effect &Known) { return Known.Atoms == Own.Atoms; }))
      List.push_back(std::move(Own));
  };
  auto AddToFunctions = [&](std::vector<Atom> Atoms) {
    Effect Own = unknownEffect(std::move(Atoms));
    if (!Problem.IsSize)
      turnToTime(Own);
    Add(Believed.Function, std::move(Own));
  };
  auto Uses = [&](const Atom &Edit, Mechanism Means) {
    return Edit.Is == Atom::Value &&
           infoOf(Vocab.Parameters[Edit.A]).Means == Means;
  };
  if (Believed.Function.empty())
    for_each(dropsOfRepeats(Singles, Vocab), AddToFunctions);
  for (const Atom &Edit : Singles)
    switch (siteOf(Edit, Vocab)) {
    case SiteKind::Module:
      Add(Believed.Module, Edit.Is == Atom::Value
                               ? Effect{{Edit}, {0.5, 0.01}, {1, 0.02}}
                               : Effect{{Edit}, {0.05, 0.004}, {0.3, 0.02}});
      break;
    case SiteKind::Function:
      // No corpus has these two. Newer instructions change nearly any function,
      // and now and then by much. A shared prologue shrinks most functions.
      if (Uses(Edit, Mechanism::SecondVersion))
        Add(Believed.Function, {{Edit}, {1, 0.1}, {1, 0.02}});
      if (Uses(Edit, Mechanism::SaveRestore))
        Add(Believed.Function, {{Edit}, {4, 0.08}, {0.5, 0.02}});
      AddToFunctions({Edit});
      break;
    case SiteKind::Inlining:
      Add(Believed.Inlining, unknownDecision(Edit));
    }
}

/// A function's edits are left to its own site, if it has one. The module can
/// still take back those of the opening.
void PriorBuilder::chooseModuleEdits() {
  Effects &Believed = Result.Believed;
  Positions Where(Result.Opening.Slots);
  auto IsShared = [&](const Effect &Own) {
    const Atom &Edit = Own.Atoms.front();
    if (siteOf(Edit, Vocab) == SiteKind::Module)
      return EditsModule;
    if (Problem.searchesFunctions())
      return Own.Atoms.size() == 1 && holds(Edit, Result.Opening, Where);
    // Only for one function does a loop's number mean anything.
    return Edit.Is != Atom::Value ||
           infoOf(Vocab.Parameters[Edit.A]).Means != Mechanism::LoopHint;
  };
  // Time is mostly in a few functions.
  double Functions = Problem.IsSize ? 20 : 5;
  for (const Effect &Own : Believed.Function)
    Believed.Module.push_back(onAllFunctions(Own, Functions));
  erase_if(Believed.Module, [&](const Effect &Own) { return !IsShared(Own); });
  // Little else gains time as often as more inlining among the hot functions.
  for (const Effect &Own : Believed.Inlining)
    if (!EditsModule && infoOf(Vocab.Parameters[Own.Atoms.front().A]).Means ==
                            Mechanism::HotInlineThreshold)
      Believed.Module.push_back({Own.Atoms, {3, 0.04}, {3, 0.03}});
}

Prior PriorBuilder::build() {
  chooseStart();
  if (Problem.UsePrior)
    readCorpus();
  addUnknownEdits();
  chooseModuleEdits();
  return std::move(Result);
}

Prior poset::priorFor(const SearchProblem &Problem) {
  return PriorBuilder(Problem).build();
}

std::vector<Atom> poset::guessForOneFunction(const SearchProblem &Problem) {
  const Vocabulary &Vocab = Problem.Vocab;
  Prior Known = priorFor(Problem);
  std::vector<Atom> Guess = atomsOf(Known.Opening, Vocab.reference().Slots);
  // The opening may skip these passes by options of the whole module, which a
  // function cannot be given.
  for (const auto &[Atoms, Gain, Loss, When] : Known.Believed.Function)
    if (Atoms.size() == 1 && Atoms.front().Is == Atom::Value &&
        infoOf(Vocab.Parameters[Atoms.front().A]).Means ==
            Mechanism::SkipPass &&
        Gain.Odds * Gain.Size > 2 * Loss.Odds * Loss.Size)
      Guess.push_back(Atoms.front());
  erase_if(Guess, [&](const Atom &Edit) {
    return siteOf(Edit, Vocab) != SiteKind::Function;
  });
  return Guess;
}
