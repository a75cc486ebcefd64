//===- FunctionTrials.cpp - What a trial shows of each function -----------===//

#include "FunctionSites.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/ADT/IntEqClasses.h"

#include <list>

using namespace llvm;
using namespace poset;

CodeMap FunctionSites::read(const Artifact &Built) {
  CodeMap Parts(Problem, Built.Parts);
  for (unsigned Function = 0; Function != Parts.size(); ++Function) {
    Part &Own = Parts[Function];
    if (is_contained(Built.CrashedUnits, Problem.Functions[Function].Unit))
      Own = Base[Function];
    if (!Problem.IsTime || !Own.Bytes)
      continue;
    // The same code takes less time once some of its calls are inlined.
    Own.Code += Parts.callsOf(Function);
    Timing &Pooled = Timings[{Function, Own.Code}];
    Pooled.Sum += Own.Time / (Own.Error * Own.Error);
    Pooled.Precision += 1 / (Own.Error * Own.Error);
    ++Pooled.Count;
  }
  return Parts;
}

/// Tells \p S that its function has gone from \p Before to \p After.
static void unsettle(Site &S, const Part &Before, const Part &After) {
  constexpr double AtLeast = 0.1;
  double Moved = std::abs(double(After.Bytes) - Before.Bytes) /
                 std::max(Before.Bytes, After.Bytes + 1);
  if (Before.Code != After.Code)
    S.unsettle(AtLeast + 2 * Moved);
}

void FunctionSites::remeasure(const Artifact &Built) {
  if (Problem.IsTime && Built.Parts.front().Error == 0)
    return;
  CodeMap Now = read(Built);
  for (unsigned Function = 0; Function != Now.size(); ++Function) {
    unsettle(PassSites[Function], Base[Function], Now[Function]);
    uint64_t Frame = Now[Function].Frame, Most = Frame + FrameRoom[Function];
    if (Problem.MaxFrame)
      Most = std::min(Most, std::max<uint64_t>(Frame, Problem.MaxFrame));
    if (!MaxFrames[Function])
      MaxFrames[Function] = std::min<uint64_t>(Most, UINT_MAX);
  }
  for (auto [Function, Bytes] :
       std::exchange(TooFewBytes, decltype(TooFewBytes)()))
    MinBytes[Function] = (Bytes + Now[Function].Bytes + 1) / 2;
  Base = std::move(Now);
  IsStale = false;
  describeSites();
}

std::vector<FunctionSites::Group>
FunctionSites::findGroups(const Trial &T, const CodeMap &After) const {
  enum EditKind : uint8_t { None, Late, Early };
  std::vector<EditKind> Edited;
  for (unsigned Function = 0; Function != Base.size(); ++Function) {
    const Point &From = pointOf(Best, Function),
                &To = pointOf(T.Candidate.Compile, Function);
    Edited.push_back(From == To ? None
                     : earlyPart(Problem.Vocab, From) ==
                             earlyPart(Problem.Vocab, To)
                         ? Late
                         : Early);
  }
  auto Changed = [&](unsigned Function) {
    const Part &Old = Base[Function], &New = After[Function];
    return Old.Code != New.Code || Old.Bytes != New.Bytes ||
           Old.Calls != New.Calls;
  };

  IntEqClasses Ties(Base.size());
  for (unsigned Function = 0; Function != Base.size(); ++Function) {
    // An early edit goes wherever its function is inlined.
    for (unsigned Host : Base.hostsOf(Function))
      if (Edited[Function] == Early && Changed(Host))
        Ties.join(Function, Host);
    // A call that comes or goes moves the callee's time, and perhaps its bytes.
    const std::vector<unsigned> &Old = Base[Function].Calls,
                                &New = After[Function].Calls;
    SmallVector<unsigned> Callees;
    std::set_symmetric_difference(Old.begin(), Old.end(), New.begin(),
                                  New.end(), std::back_inserter(Callees));
    for (unsigned Callee : Callees)
      if (Problem.IsTime || Base.isEmitted(Callee) != After.isEmitted(Callee) ||
          (Edited[Callee] == Early && Edited[Function] != Early))
        Ties.join(Function, Callee);
  }

  // Any other change comes of what is known across calls, such as a constant.
  std::vector<bool> HasEdit(Base.size());
  for (unsigned Function = 0; Function != Base.size(); ++Function)
    if (Edited[Function])
      HasEdit[Ties.findLeader(Function)] = true;
  for (unsigned Function = 0; Function != Base.size(); ++Function) {
    if (!Changed(Function) || HasEdit[Ties.findLeader(Function)])
      continue;
    auto Neighbours = concat<const unsigned>(
        Base[Function].Calls, Problem.Functions[Function].Callers);
    auto Cause =
        find_if(Neighbours, [&](unsigned F) { return Edited[F] == Early; });
    if (Cause != Neighbours.end())
      HasEdit[Ties.join(Function, *Cause)] = true;
  }

  Ties.compress();
  std::vector<Group> Groups(Ties.getNumClasses(), {{}, &After});
  for (unsigned Function = 0; Function != Base.size(); ++Function) {
    Group &G = Groups[Ties[Function]];
    G.Made.Affected.push_back(Function);
    G.Result.Changed |= Changed(Function);
    if (Edited[Function] && !is_contained(T.Result.Built.CrashedUnits,
                                          Problem.Functions[Function].Unit))
      G.Made.Edits.emplace_back(Function,
                                pointOf(T.Candidate.Compile, Function));
  }
  erase_if(Groups, [](const Group &G) { return G.Made.Edits.empty(); });
  return Groups;
}

void FunctionSites::weigh(Group &G) const {
  const CodeMap &After = *G.After;
  // A function that is no longer inlined adds its frame to those of its
  // callers.
  uint64_t NewFrame = 0;
  for (unsigned Function : G.Made.Affected)
    if (!Base.isEmitted(Function))
      NewFrame = std::max<uint64_t>(NewFrame, After[Function].Frame);

  double Bytes = 0, Deepened = 0, Excess = 0, Time = 0, Variance = 0;
  G.Timings = UINT_MAX;
  for (unsigned Function : G.Made.Affected) {
    const Part &Old = Base[Function], &New = After[Function];
    Bytes += double(New.Bytes) - Old.Bytes;
    if (Problem.Starts[Function].IsTooDeep)
      Deepened += double(New.Frame + (New.Bytes ? NewFrame : 0)) - Old.Frame;
    if (New.Bytes < std::min(Old.Bytes, MinBytes.lookup(Function)))
      ++Excess;
    if (Old.Bytes && New.Bytes)
      Excess += std::max(
          0.0, double(New.Frame + NewFrame) -
                   std::max(Old.Frame, MaxFrames[Function].value_or(0)));
    if (!Problem.IsTime || Old.Code == New.Code)
      continue;
    for (auto [Own, Sign] : {std::pair(&Old, -1), std::pair(&New, 1)})
      if (Timing Pooled = Timings.lookup({Function, Own->Code}); Own->Bytes) {
        Time += Sign * Pooled.Sum / Pooled.Precision;
        Variance += 1 / Pooled.Precision;
        G.Timings = std::min(G.Timings, Pooled.Count);
      }
  }
  G.Result.Growth =
      Problem.IsTime ? Time + TimePerGrowth * Bytes / double(Problem.ImageBytes)
                     : Bytes + BytesPerExcessStack * Deepened;
  G.Result.Error = std::sqrt(Variance);
  // To the belief, what breaks a limit is a loss.
  if (Excess > 0 ||
      (Bytes > 0 && double(Grown) + Bytes > double(Problem.MaxGrowth)))
    G.Result.Growth = std::abs(G.Result.Growth) + 2 * G.Result.Error +
                      (Problem.IsTime ? 1e-3 : 1);
}

void FunctionSites::observe(const Experiment &Made, Outcome Result,
                            double Staleness) {
  struct Step {
    const Belief &Model;
    Site &Where;
    Point From, To;
  };
  std::vector<Step> Steps;
  for (const auto &[Function, X] : Made.Edits) {
    Point From = pointOf(Best, Function);
    for (unsigned Index : Owned[Function])
      if (Decision &D = Decisions[Index];
          From.Values[D.Parameter] != X.Values[D.Parameter]) {
        Steps.push_back({OfInlining, D.Seen, pointOf(D, From), pointOf(D, X)});
        From.Values[D.Parameter] = X.Values[D.Parameter];
      }
    if (From != X && Base.isEmitted(Function))
      Steps.push_back({OfPasses, PassSites[Function], std::move(From), X});
  }
  // If several experiments have run into each other, none can be judged.
  if (Learns == Learning::OnlyKeeps) {
    Result = {};
  } else if (Result.Changed && Steps.size() > 1) {
    if (Learns == Learning::Surveys)
      return;
    Result = {};
    Staleness = 0.3;
  }
  for (const Step &Each : Steps) {
    Each.Model.observe(Each.Where, Each.From, Each.To, Result);
    Each.Where.unsettle(Staleness);
  }
}

/// Any of its edits may be the cause. They are all put off, and come back in
/// other company, where a second failure rules them out.
void FunctionSites::learnFailure(const Trial &T) {
  Outcome Nothing;
  Nothing.Failed = T.Result.wentWrong();
  if (Learns != Learning::Surveys)
    for (const Group &G : findGroups(T, Base))
      observe(G.Made, Nothing, /*Staleness=*/0.1);
}

/// \p From without those of its edits that \p To takes back.
static Point withoutUndone(const Point &Home, Point From, const Point &To) {
  std::vector<PointEdit> Kept = listEdits(Home, To);
  for (const PointEdit &Old : listEdits(Home, From))
    if (none_of(Kept, [&](const PointEdit &New) {
          return New.Index == Old.Index &&
                 (New.Does == PointEdit::Set) == (Old.Does == PointEdit::Set);
        }))
      takeBack(Old, Home, From);
  return From;
}

/// The one test of acceptance. May take idle edits out of \p G.
bool FunctionSites::isWorthKeeping(Group &G) {
  auto [Changed, Growth, Error, Failed] = G.Result;
  if (Changed && Error > 0) {
    // Of many that are timed once, some will be lucky.
    constexpr double MinGain = 0.001, Promising = 0.5;
    constexpr unsigned MaxTimings = 4;
    double Sigmas = (-Growth - MinGain) / Error,
           Needed = G.Timings > 1 ? 1 : 2.5;
    if (Sigmas > Promising && Sigmas <= Needed && G.Timings < MaxTimings)
      Retries.push_back(G.Made);
    return Sigmas > Needed;
  }
  if (Growth != 0)
    return Growth < 0;
  int Added = 0;
  for (auto &[Function, X] : G.Made.Edits) {
    const Point &Start = pointOf(Home, Function),
                &From = pointOf(Best, Function);
    if (!Changed)
      X = withoutUndone(Start, From, X);
    Added += int(distance(Start, X)) - int(distance(Start, From));
  }
  return Added < 0;
}

void FunctionSites::keep(const Group &G) {
  for (const auto &[Function, X] : G.Made.Edits)
    setPoint(Best, Function, X);
  for (unsigned Function : G.Made.Affected) {
    const Part &Now = (*G.After)[Function];
    unsettle(PassSites[Function], Base[Function], Now);
    for (unsigned Index : Owned[Function])
      Decisions[Index].Seen.unsettle(G.Result.Changed ? 0.03 : 0);
    Grown += int64_t(Now.Bytes) - Base[Function].Bytes;
    // Nothing is known of the room that a new frame has.
    if (!Base.isEmitted(Function) && Now.Bytes &&
        any_of(G.Made.Affected,
               [&](unsigned F) { return MaxFrames[F] != UINT_MAX; }))
      MaxFrames[Function] = Now.Frame;
    Base[Function] = Now;
  }
  Gained -= G.Result.Growth / wholeCost();
}

void FunctionSites::learn(ArrayRef<const Trial *> Round) {
  std::list<CodeMap> Builds;
  std::vector<Group> Groups;
  for (const Trial *T : Round) {
    // A build that only breaks a constraint still has its sizes.
    const Measurement &M = T->Result;
    if (M.Built.Parts.empty() ||
        (!M.succeeded() && M.Status != Fault::OverLimit) ||
        (Problem.IsTime && M.Built.Parts.front().Error == 0))
      learnFailure(*T);
    else
      append_range(Groups, findGroups(*T, Builds.emplace_back(read(M.Built))));
  }

  Retries.clear();
  std::multimap<double, Group *> ByGain;
  for (Group &G : Groups) {
    weigh(G);
    Outcome Seen = G.Result;
    // At a level for speed, other code of the same size may take another time.
    if (Learns == Learning::Surveys && Problem.isAtLevelForSpeed())
      Seen.Error = 1;
    else if (Seen.Error == 0)
      Seen.Changed = Seen.Growth != 0;
    observe(G.Made, Seen);
    if (Learns != Learning::Surveys && isWorthKeeping(G))
      ByGain.emplace(G.Result.Growth, &G);
  }

  std::vector<bool> Moved(Base.size());
  auto HasMoved = [&](const Experiment &Made) {
    return any_of(Made.Affected, [&](unsigned F) { return Moved[F]; });
  };
  for (Group *G : make_second_range(ByGain)) {
    // Others that have been kept may have used up the room for growth.
    weigh(*G);
    if (HasMoved(G->Made) || G->Result.Growth > 0)
      continue;
    keep(*G);
    for (unsigned Function : G->Made.Affected)
      Moved[Function] = true;
  }
  erase_if(Retries, HasMoved);
  describeSites();
  if (Learns == Learning::OnlyKeeps)
    return;

  // A corpus has the last word on itself. Any other program has few sites.
  double Weight = Learns == Learning::Surveys ? 0.5 : 4;
  std::vector<const Site *> Sites;
  auto Collect = [&](const Site &S, unsigned) { Sites.push_back(&S); };
  forEachPassSite(Collect);
  for (unsigned Step = Learns == Learning::Surveys ? 6 : 1; Step; --Step)
    OfPasses.update(Sites, Weight);
  Sites.clear();
  forEachDecision(Collect);
  for (unsigned Step = 0; Step != 3; ++Step)
    OfInlining.update(Sites, Weight);
}
