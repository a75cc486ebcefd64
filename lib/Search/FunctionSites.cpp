//===- FunctionSites.cpp - What to try at each function -------------------===//

#include "FunctionSites.h"
#include "Levers.h"
#include "Poset/Model/Facts.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Prior.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace poset;

FunctionSites::FunctionSites(const SearchProblem &Problem, const Effects &Prior,
                             Phase TheHome, Learning Learns)
    : Problem(Problem), Learns(Learns), OfPasses(Prior.Function),
      OfInlining(Prior.Inlining), PassSites(Problem.Functions.size()),
      Owned(PassSites.size()), Home(std::move(TheHome)), Best(Home),
      Base(Problem), MaxFrames(PassSites.size()) {
  for (auto [Index, F] : enumerate(Problem.Starts)) {
    Frozen.push_back(!Problem.mayOverride(Index));
    FrameRoom.push_back(F.FrameRoom);
  }
  listDecisions();
  describeSites();
}

void FunctionSites::listDecisions() {
  auto Add = [&](Decision D) {
    if (Problem.Functions[D.Callee].InliningIsFixed || Frozen[D.Callee] ||
        OfInlining.termsAbout({Atom::Value, D.Believed}).empty())
      return;
    Owned[D.Owner].push_back(Decisions.size());
    Decisions.push_back(std::move(D));
  };
  std::vector<unsigned> NumCalls(PassSites.size()), WithConstants(NumCalls);
  for (const FunctionInfo &F : Problem.Functions)
    for (auto [Number, Callee] : zip(F.CallNumbers, F.Callees)) {
      ++NumCalls[Callee];
      WithConstants[Callee] += is_contained(F.CallsWithConstants, Number);
    }

  auto IndexOf = [&](Mechanism Means) -> uint16_t {
    return firstWith(Means, Problem.Vocab);
  };
  uint16_t FirstCall = IndexOf(Mechanism::CallInlining);
  std::array OfCallee{IndexOf(Mechanism::Inlining),
                      IndexOf(Mechanism::HotInlineThreshold)};
  for (unsigned Index = 0; Index != NumCalls.size(); ++Index) {
    for (uint16_t Parameter : OfCallee)
      if (NumCalls[Index])
        Add({Index, Index, Parameter, Parameter,
             2 * WithConstants[Index] > NumCalls[Index]});
    const FunctionInfo &F = Problem.Functions[Index];
    // In a function with many calls, a parameter stands for several.
    std::array<unsigned, NumCallParameters> Sharers{};
    for (unsigned Number : F.CallNumbers)
      ++Sharers[Number % NumCallParameters];
    for (auto [Number, Callee] : zip(F.CallNumbers, F.Callees))
      // The only call of a function is decided with that function.
      if (Callee != Index && NumCalls[Callee] > 1 &&
          Sharers[Number % NumCallParameters] == 1)
        Add({Index, Callee, uint16_t(FirstCall + Number % NumCallParameters),
             FirstCall, is_contained(F.CallsWithConstants, Number)});
  }
}

/// One bit, from \p First on, for each of \p Steps that \p Figure reaches.
static FactSet classOf(unsigned Figure, unsigned First,
                       ArrayRef<unsigned> Steps) {
  FactSet Facts = 0;
  for (auto [Index, Step] : enumerate(Steps))
    Facts |= FactSet(Figure >= Step) << (First + Index);
  return Facts;
}

void FunctionSites::describe(Decision &D) const {
  // The facts are those of the decision that clang makes.
  if (pointOf(Best, D.Owner).Values[D.Parameter] &&
      !D.Seen.Observations.empty())
    return;
  const FunctionInfo &F = Problem.Functions[D.Callee];
  const Part &Own = Base[D.Callee];
  ArrayRef<unsigned> Hosts = Base.hostsOf(D.Callee);
  unsigned HostBytes = 0;
  double HostTime = 0;
  for (unsigned Host : Hosts) {
    HostBytes = std::max(HostBytes, Base[Host].Bytes);
    HostTime += Base[Host].Time;
  }
  constexpr unsigned LargeBytes = 500;
  D.Seen.Facts =
      classOf(Own.Bytes, callee::Bytes10, {10, 20, 40, 80, 160}) |
      classOf(F.Instructions, callee::Instructions20, {20, 40, 80, 200, 600}) |
      classOf(Base.callsOf(D.Callee) + Hosts.size(), callee::TwoCalls,
              {2, 3, 5, 10}) |
      F.IsRemovable << callee::Removable | F.IsLeaf << callee::Leaf |
      D.HasConstant << callee::ConstantArgument |
      Base.isEmitted(D.Callee) << callee::Emitted |
      (HostBytes >= LargeBytes) << callee::LargeHost;

  double Bytes = Own.Bytes ? Own.Bytes : std::min(F.Instructions, HostBytes);
  if (!Problem.IsTime) {
    D.Seen.Scale = std::sqrt(TypicalBytes * std::max(Bytes, 8.0));
    return;
  }
  // The call is a larger part of a small function's time. A large function may
  // do better with registers of its own.
  double Share = D.Owner == D.Callee ? 1 : 1.0 / (1 + Base.callsOf(D.Callee));
  D.Seen.Scale = 1e-9 + Share * (Own.Time * 400 / (100 + Bytes) +
                                 HostTime * Bytes / (2000 + Bytes));
}

void FunctionSites::describeSites() {
  Base.findHosts();
  for (auto [Function, Own] : enumerate(PassSites)) {
    // A function that has been inlined keeps what is known of it.
    if (!Base.isEmitted(Function))
      continue;
    const Part &Now = Base[Function];

    Own.Exposure = Now.Bytes / TypicalBytes;
    Own.Scale =
        Problem.IsTime ? 1e-9 + Now.Time : std::sqrt(TypicalBytes * Now.Bytes);
  }
  for (Decision &D : Decisions)
    describe(D);
}

void FunctionSites::moveTo(Phase NewHome, Phase NewBest) {
  Home = std::move(NewHome);
  Best = std::move(NewBest);
  IsStale = true;
  Retries.clear();
}

void FunctionSites::setPoint(Phase &P, unsigned Function, Point X) const {
  const FunctionKey &Key = Problem.Functions[Function].Key;
  if (X == P.Module && !Home.Functions.count(Key))
    P.Functions.erase(Key);
  else
    P.Functions[Key] = std::move(X);
}

Point FunctionSites::pointOf(const Decision &D, const Point &Owners) const {
  Point Alone{{}, std::vector<uint8_t>(Owners.Values.size())};
  Alone.Values[D.Believed] = Owners.Values[D.Parameter];
  return Alone;
}

/// For time, cold code keeps the baseline's plan.
bool FunctionSites::isOpen(unsigned Function) const {
  return !Frozen[Function] &&
         (!Problem.IsTime ||
          Home.Functions.count(Problem.Functions[Function].Key));
}

void FunctionSites::limitFrame(unsigned Function) {
  MaxFrames[Function].reset();
  FrameRoom[Function] = 0;
}

std::vector<unsigned> FunctionSites::sourcesOf(unsigned Function) const {
  SetVector<unsigned, std::vector<unsigned>> Sources;
  Sources.insert(Function);
  for (size_t I = 0; I != Sources.size(); ++I)
    for (unsigned Callee : Problem.Functions[Sources[I]].Callees)
      if (is_contained(Base.hostsOf(Callee), Function))
        Sources.insert(Callee);
  for (const Decision &D : Decisions)
    if (pointOf(Best, D.Owner).Values[D.Parameter] &&
        (D.Callee == Function || binary_search(Base[Function].Calls, D.Callee)))
      Sources.insert(D.Owner);
  return Sources.takeVector();
}

std::vector<FunctionSites::Experiment>
FunctionSites::varyPasses(unsigned Function, unsigned Count, Aim Wanted,
                          ArrayRef<bool> IsLate, Random &Rng) const {
  // An early edit could have a small function inlined, and so change its
  // callers.
  unsigned MayBeInlined = Problem.isAtLevelForSpeed() ? 300 : 40;
  bool EditsEarly =
      Wanted.MayEditEarly && Base.hostsOf(Function).empty() &&
      (Base[Function].Bytes >= MayBeInlined || !Base.callsOf(Function));
  const Point &From = pointOf(Best, Function);
  Proposer Source(OfPasses, PassSites[Function], From, pointOf(Home, Function),
                  [&](size_t Term) { return EditsEarly || IsLate[Term]; });

  // A callee has had its own early passes before it is inlined.
  constexpr unsigned MinInstructions = 40;
  std::vector<unsigned> Inside;
  for (unsigned Callee : Base.ownedBy(Function))
    if (EditsEarly && isOpen(Callee) &&
        Problem.Functions[Callee].Instructions >= MinInstructions)
      Inside.push_back(Callee);

  std::vector<Experiment> All;
  while (All.size() != Count) {
    std::optional<Proposal> Next =
        Wanted.For == Aim::Knowledge
            ? Source.forKnowledge(Rng)
            : Source.forGain(Rng, Wanted.For == Aim::Undo);
    if (!Next)
      break;
    Experiment &Made = All.emplace_back(
        Experiment{{{Function, Next->X}}, {Function}, Next->Worth});
    if (Inside.empty())
      continue;
    Point Before = earlyPart(Problem.Vocab, From),
          After = earlyPart(Problem.Vocab, Next->X);
    for (unsigned Callee : Inside) {
      Made.Affected.push_back(Callee);
      replay(Before, After,
             Made.Edits.emplace_back(Callee, pointOf(Best, Callee)).second);
    }
  }
  return All;
}

std::optional<FunctionSites::Experiment>
FunctionSites::varyInlining(const Decision &D, Aim Wanted, Random &Rng) const {
  if (!isOpen(D.Owner))
    return std::nullopt;
  SetVector<unsigned, std::vector<unsigned>> Affected;
  for (unsigned Caller : D.Owner == D.Callee
                             ? ArrayRef(Problem.Functions[D.Callee].Callers)
                             : D.Owner)
    for (unsigned Place : Base.homesOf(Caller))
      Affected.insert(Place);
  unsigned Calls = 0;
  for (unsigned Place : Affected)
    Calls += count(Base[Place].Calls, D.Callee);
  // So many copies never pay, and would spoil as many other experiments.
  unsigned MaxCopied = Problem.IsTime ? 20'000 : 600;
  bool MayInline = Calls && (Calls - 1) * Base[D.Callee].Bytes < MaxCopied &&
                   Base[D.Callee].Bytes < MaxCopied,
       IsInlined = any_of(
           Base.hostsOf(D.Callee),
           [&](unsigned Host) { return Affected.contains(Host); });

  const Point &Owners = pointOf(Best, D.Owner);
  Point From = pointOf(D, Owners);
  uint8_t Now = From.Values[D.Believed];
  auto IsOpen = [&](size_t Term) {
    const Atom &Edit = OfInlining.atomsOf(Term).front();
    return Edit.A == D.Believed &&
           (Edit.B == Now ||
            (preventsInlining(Edit, Problem.Vocab) ? IsInlined : MayInline));
  };
  if (!Now && !IsInlined && !MayInline)
    return std::nullopt;
  Point AtHome = pointOf(D, pointOf(Home, D.Owner));
  Proposer Source(OfInlining, D.Seen, From, AtHome, IsOpen);
  std::optional<Proposal> Next =
      Wanted.For == Aim::Knowledge
          ? D.Seen.Observations.empty() ? Source.forKnowledge(Rng)
                                        : std::nullopt
          : Source.forGain(Rng, Wanted.For == Aim::Undo);
  if (!Next)
    return std::nullopt;
  Point X = Owners;
  X.Values[D.Parameter] = Next->X.Values[D.Believed];
  Affected.insert(D.Owner);
  Affected.insert(D.Callee);
  return Experiment{
      {{D.Owner, std::move(X)}}, Affected.takeVector(), Next->Worth};
}

std::vector<FunctionSites::Candidate>
FunctionSites::propose(unsigned Count, Aim Wanted, Random &Rng) const {
  std::vector<Candidate> Round(Count, {Best});
  std::vector<std::vector<bool>> Taken(Count, std::vector<bool>(Base.size()));
  // Returns whether the candidate at Index has room for Made.
  auto Place = [&](const Experiment &Made, size_t Index) {
    if (any_of(Made.Affected, [&](unsigned F) { return Taken[Index][F]; }))
      return false;
    for (unsigned Function : Made.Affected)
      Taken[Index][Function] = true;
    for (const auto &[Function, X] : Made.Edits)
      setPoint(Round[Index].Orderings, Function, X);
    Round[Index].Worth += std::max(Made.Worth / wholeCost(), 1e-12);
    return true;
  };
  auto Indices = seq<size_t>(0, Count);
  for (const Experiment &Made : Retries)
    if (Wanted.For == Aim::Gain)
      any_of(Indices, [&](size_t Index) { return Place(Made, Index); });

  SmallVector<bool> IsLate;
  for (size_t Term = 0; Term != OfPasses.numTerms(); ++Term)
    IsLate.push_back(all_of(OfPasses.atomsOf(Term), [&](const Atom &Edit) {
      return followsInlining(Edit, Problem.Vocab);
    }));
  // A gain in a function that takes less time could not be told from noise.
  constexpr double MinTime = 0.015;
  std::vector<std::vector<Experiment>> OnPasses(Base.size());
  for (unsigned Function = 0; Function != Base.size(); ++Function)
    if (Base.isEmitted(Function) && isOpen(Function) &&
        (!Problem.IsTime || Base[Function].Time >= MinTime))
      OnPasses[Function] = varyPasses(Function, Count, Wanted, IsLate, Rng);

  // A decision goes ahead if it is worth more than the experiments it
  // displaces.
  std::multimap<double, Experiment, std::greater<>> OnInlining;
  for (const Decision &D :
       Wanted.MayEditEarly ? ArrayRef(Decisions) : ArrayRef<Decision>())
    if (std::optional<Experiment> Made = varyInlining(D, Wanted, Rng)) {
      double Cost = 1e-7 * wholeCost();
      for (unsigned Function : Made->Affected)
        if (!OnPasses[Function].empty())
          Cost += OnPasses[Function].back().Worth;
      double Merit = Made->Worth / Cost;
      // A survey picks decisions at random, and leaves most functions to their
      // passes.
      if (Wanted.For == Aim::Knowledge)
        Merit = (D.Owner == D.Callee ? 0.4 : 0.14) * Count /
                double(Made->Affected.size() + 2) / (1.001 - Rng.fraction());
      if (Merit > 1)
        OnInlining.emplace(Merit, std::move(*Made));
    }
  for (const Experiment &Made : make_second_range(OnInlining))
    any_of(reverse(Indices), [&](size_t Index) { return Place(Made, Index); });

  for (ArrayRef<Experiment> Waiting : OnPasses)
    for (size_t Index : Indices)
      if (!Waiting.empty() && Place(Waiting.front(), Index))
        Waiting = Waiting.drop_front();
  erase_if(Round, [](const Candidate &C) { return C.Worth == 0; });
  return Round;
}

Spectrum FunctionSites::spectrum() const {
  std::vector<double> Sums(OfPasses.numTerms());
  forEachPassSite([&](const Site &S, unsigned) {
    for (auto [Sum, Own] : zip(Sums, OfPasses.posterior(S)))
      Sum += Own.mean();
  });
  Spectrum Mean;
  for (auto [Term, Sum] : enumerate(Sums))
    Mean.Terms.push_back({OfPasses.atomsOf(Term), Sum / wholeCost()});
  return Mean;
}

void FunctionSites::forEachPassSite(Visitor Visit) const {
  for (auto [Function, S] : enumerate(PassSites))
    if (!S.Observations.empty())
      Visit(S, Function);
}

void FunctionSites::forEachDecision(Visitor Visit) const {
  for (const Decision &D : Decisions)
    if (!D.Seen.Observations.empty())
      Visit(D.Seen, D.Owner);
}
