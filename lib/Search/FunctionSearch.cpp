//===- FunctionSearch.cpp - Search for each function's point --------------===//
//
// One compile gives the size of every function. So each candidate edits every
// function differently, and is as many experiments as there are functions.
//
// They are not quite independent. Whether a function is inlined shows in its
// callers, so such an edit is charged with their growth, and they sit out that
// candidate. What this misses is caught when the combination is measured.
//
//===----------------------------------------------------------------------===//

#include "FunctionSearch.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Prior.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace poset;

static constexpr double ChanceToUndo = 0.1, ChanceToMinimize = 0.1,
                        ChanceOfInlining = 0.3, ChanceOfCall = 0.1;
static constexpr unsigned MinSamplesToFit = 12;
/// A large program's combination is measured after this many trials.
static constexpr unsigned TrialsPerMeasurement = 7;
/// A combination this much worse than the best so far is given up.
static constexpr double ToleratedSetback = 0.003;

/// The values of the parameters for inlining.
static constexpr uint8_t NeverInline = 1, AlwaysInline = 2;

static size_t hashOf(const Phase &P) {
  auto HashPoint = [](const Point &X) {
    return hash_combine(ArrayRef(X.Slots), ArrayRef(X.Values));
  };
  hash_code Hash = HashPoint(P.Module);
  for (const auto &[Key, X] : P.Functions)
    Hash = hash_combine(Hash, Key.Symbol, Key.File, HashPoint(X));
  return Hash;
}

/// Memory does not grow with the program and the trials both.
static size_t samplesPerFunction(ArrayRef<unsigned> Sizes) {
  constexpr size_t InAll = 12'000;
  return std::clamp<size_t>(InAll / (Sizes.size() - count(Sizes, 0) + 1), 2,
                            200);
}

FunctionSearch::FunctionSearch(const SearchProblem &Problem)
    : Problem(Problem), Edits(Problem, EditSpace::EditScope::Function),
      Rates(Edits),
      Learner(Problem.Vocab.reference().Slots, /*Capacity=*/12'000),
      PriorRules(priorFor(Problem).Rules),
      Inlining(firstWith(Mechanism::Inlining, Problem.Vocab)),
      FirstCall(firstWith(Mechanism::CallInlining, Problem.Vocab)),
      NumCalls(Problem.Functions.size()), Callees(Problem.Functions.size()),
      Combined{Problem.Vocab.reference(), {}}, Sizes(Problem.BaselineSizes),
      Samples(Sizes.size(), History(samplesPerFunction(Sizes))),
      Strikes(Sizes.size()), Best(Combined) {
  for (auto [Index, F] : enumerate(Problem.Functions))
    for (unsigned Caller : F.Callers)
      Callees[Caller].push_back(Index);
  for (const FunctionInfo &F : Problem.Functions)
    for (unsigned Callee : F.Callees)
      ++NumCalls[Callee];
  Edits.imitate(exampleFor(Problem));
  Rates.refit();
}

void FunctionSearch::restart(const Trial &Start) {
  Combined = Best = Start.Candidate.Compile;
  BestRatio = Start.Result.Ratio;
  Sizes = Start.Result.Built.FunctionSizes;
  Facts = Start.Result.Built.Facts;
  SinceMeasured = 0;
  Outlining = Combined.Module.Values;
  if (!Problem.TakesUntried)
    return;

  // The outliner makes each function's size depend on all the others.
  setOutlining(Combined, std::vector<uint8_t>(Outlining.size()));
  if (Combined.Module == Best.Module)
    return;
  Best = Combined;
  BestRatio = INFINITY;
  SinceMeasured = TrialsPerMeasurement;
}

void FunctionSearch::setOutlining(Phase &P, ArrayRef<uint8_t> Values) const {
  for (auto [Index, Value] : enumerate(Values)) {
    if (infoOf(Problem.Vocab.Parameters[Index]).Means !=
        Mechanism::OutlinerOption)
      continue;
    P.Module.Values[Index] = Value;
    for (Point &X : make_second_range(P.Functions))
      X.Values[Index] = Value;
  }
}

void FunctionSearch::setPoint(Phase &P, unsigned Function, Point X) const {
  const FunctionKey &Key = Problem.Functions[Function].Key;
  if (X == P.Module)
    P.Functions.erase(Key);
  else
    P.Functions[Key] = std::move(X);
}

/// \p Function, and the functions that its callers have ended up in.
std::vector<unsigned> FunctionSearch::hostsOf(unsigned Function) const {
  SetVector<unsigned, std::vector<unsigned>> Hosts;
  Hosts.insert(Function);
  for (size_t I = 0; I != Hosts.size(); ++I)
    if (I == 0 || !Sizes[Hosts[I]])
      for (unsigned Caller : Problem.Functions[Hosts[I]].Callers)
        Hosts.insert(Caller);
  return Hosts.takeVector();
}

/// \p Function, its hosts if its inlining is at stake, and the callees of those
/// of its calls whose inlining is.
std::vector<unsigned> FunctionSearch::affectedBy(unsigned Function,
                                                 const Point &X) const {
  auto Changes = [&, &Current = pointOf(Combined, Function)](size_t Index) {
    return X.Values[Index] != Current.Values[Index];
  };
  std::vector<unsigned> Affected{Function};
  if (!Sizes[Function] || Changes(Inlining))
    Affected = hostsOf(Function);
  const FunctionInfo &F = Problem.Functions[Function];
  for (auto [Number, Callee] : zip(F.CallNumbers, F.Callees))
    if (Changes(FirstCall + Number % NumCallParameters) &&
        !is_contained(Affected, Callee))
      Affected.push_back(Callee);
  return Affected;
}

Point FunctionSearch::varyInlining(unsigned Function, Random &Rng) const {

  Point X = pointOf(Combined, Function);
  uint8_t &Value = X.Values[Inlining];
  // A function that survives may still be inlined into some of its callers.
  if (Value)
    Value = 0;
  else
    Value = !Sizes[Function] || Rng.chance(0.2) ? NeverInline : AlwaysInline;
  return X;
}

Point FunctionSearch::varyCall(unsigned Function, Random &Rng) const {
  Point X = pointOf(Combined, Function);
  const FunctionInfo &F = Problem.Functions[Function];
  // The only call of a function is decided with that function. A copy of a
  // large one seldom pays.
  std::vector<double> Odds;
  Odds.reserve(F.Callees.size());
  for (unsigned Callee : F.Callees)
    Odds.push_back(NumCalls[Callee] < 2 || Callee == Function
                       ? 0
                       : 1 / std::pow(Sizes[Callee] + 20.0, 2));
  if (all_of(Odds, [](double Each) { return Each == 0; }))
    return X;
  size_t Call = Rng.weighted(Odds);
  uint8_t &Value =
      X.Values[FirstCall + F.CallNumbers[Call] % NumCallParameters];
  Value = Value ? 0 : Sizes[F.Callees[Call]] ? AlwaysInline : NeverInline;
  return X;
}

Point FunctionSearch::varyPasses(unsigned Function, bool Reduce,
                                 double ChanceToFit, Random &Rng) const {
  const Point &Current = pointOf(Combined, Function);
  const History &Seen = Samples[Function];
  if (Reduce || (!Problem.IsLarge && Rng.chance(ChanceToUndo)))
    if (Point X = Edits.undoSome(Current, Combined.Module, Rng);
        Reduce || X != Current)
      return X;
  if (!Problem.IsLarge && Seen.size() >= MinSamplesToFit &&
      Rng.chance(ChanceToFit)) {
    constexpr uint64_t WorkLimit = 20'000;
    Spectrum Belief = Seen.dataset(Edits, /*MaxConjunctions=*/0, &Rng).fit();
    if (Point X = minimize(Belief, Current, WorkLimit).Where; !Seen.lookup(X))
      return X;
  }
  std::vector<double> Weights(Edits.size(), 1);
  for (auto [Weight, Against] : zip(Weights, Strikes[Function]))
    Weight /= (1 + Against) * (1 + Against);
  std::vector<unsigned> Own;
  for (auto [Edit, Undoes] :
       enumerate(Edits.leadHome(Current, Combined.Module)))
    if (Undoes)
      Own.push_back(Edit);

  // Idle edits ride along with each gain, and would add up.
  Point X = Current;
  for (unsigned Edit : Rates.drawIdle(Own, Weights, Rng))
    Edits.apply(Edit, X, Rng);
  for (unsigned Edit : Own)
    Weights[Edit] = 0;
  // An earlier edit could change whether it is inlined, and so its callers.
  // They would get the credit, and no trial would soon show the mistake.
  constexpr unsigned MayBeInlined = 150;
  if (Problem.IsLarge && Sizes[Function] < MayBeInlined &&
      !Problem.Functions[Function].Callers.empty())
    for (unsigned Edit = 0; Edit != Weights.size(); ++Edit)
      Weights[Edit] *= Edits.followsInlining(Edit);
  for (unsigned Edit : Rates.draw(Sizes[Function], std::move(Weights), Rng))
    Edits.apply(Edit, X, Rng);
  return X;
}

Phase FunctionSearch::vary(bool Reduce, double ChanceToFit, Random &Rng) const {
  Phase Varied = Combined;
  std::vector<bool> Taken(Sizes.size());
  auto Try = [&](unsigned Function, Point X) {
    if (!Problem.mayOverride(Function) || Samples[Function].lookup(X) ||
        X == pointOf(Combined, Function))
      return;
    std::vector<unsigned> Affected = affectedBy(Function, X);
    if (any_of(Affected, [&](unsigned F) { return Taken[F]; }))
      return;
    for (unsigned F : Affected)
      Taken[F] = true;
    setPoint(Varied, Function, std::move(X));
  };

  if (!Reduce &&
      !is_contained(Problem.Excluded,
                    Problem.Vocab.Parameters[Inlining].Name) &&
      Rng.chance(ChanceOfInlining)) {
    // Inlining matters most for a small survivor, or for a large function that
    // was copied into several callers.
    constexpr double TypicalBytes = 50, TypicalInstructions = 400;
    std::vector<std::pair<double, unsigned>> Queue;
    for (auto [Index, F] : enumerate(Problem.Functions))
      if (auto Callers = static_cast<double>(F.Callers.size()); Callers > 0)
        Queue.emplace_back(
            Rng.fraction() *
                (Sizes[Index]
                     ? Sizes[Index] * Callers / TypicalBytes
                     : TypicalInstructions / (F.Instructions * Callers)),
            Index);
    sort(Queue);
    for (unsigned Function : make_second_range(Queue))
      Try(Function, varyInlining(Function, Rng));
  }
  if (!Reduce && !Problem.IsLarge &&
      !is_contained(Problem.Excluded, Problem.Vocab.Parameters[FirstCall].Name))
    for (unsigned Function = 0; Function != Sizes.size(); ++Function)
      if (Rng.chance(Sizes[Function] ? ChanceOfCall : ChanceOfCall / 8))
        Try(Function, varyCall(Function, Rng));
  for (unsigned Function = 0; Function != Sizes.size(); ++Function)
    if (Sizes[Function] && !Taken[Function])
      Try(Function, varyPasses(Function, Reduce, ChanceToFit, Rng));
  return Varied;
}

Phase FunctionSearch::followPrior() const {
  Phase Chosen = Combined;
  Chooser ByFacts(PriorRules, Combined.Module);
  for (auto [Function, Own] : enumerate(Facts))
    if (Sizes[Function] && Problem.mayOverride(Function) &&
        Problem.Frozen.empty() &&
        pointOf(Combined, Function) == Combined.Module)
      setPoint(Chosen, Function, ByFacts(Own));
  return Chosen;
}

std::vector<Rule> FunctionSearch::rulesFor(const Point &Module) const {
  // An edit to a function that must stay as it is would put it at their mercy.
  if (Facts.empty() || !Problem.Frozen.empty())
    return {};
  auto Suits = [&](const Atom &Fact) {
    return suitsRules(Fact, Problem.Vocab);
  };
  std::vector<Rule> Rules = Learner.fit(Module, Suits);
  erase_if(Rules,
           [&](const Rule &R) { return !Suits(R.Effect.Atoms.front()); });
  std::set<Atom> Decided;
  for (const Rule &R : Rules)
    Decided.insert(R.Effect.Atoms.front());
  copy_if(PriorRules, std::back_inserter(Rules), [&](const Rule &R) {
    return !Decided.count(R.Effect.Atoms.front());
  });
  return Rules;
}

std::vector<Plan> FunctionSearch::propose(unsigned Count, bool Reduce,
                                          Random &Rng) const {
  // One fit a round learns what there is to learn, however large the round.
  double ChanceToFit = std::min(ChanceToMinimize, 1.0 / Count);
  std::vector<Plan> Plans;
  if (!Problem.IsLarge || SinceMeasured >= TrialsPerMeasurement)
    Plans.push_back({Combined});
  if (!PriorRules.empty() && !HasVaried && Plans.size() != Count)
    if (Phase Chosen = followPrior(); Chosen.Functions != Combined.Functions)
      Plans.push_back({std::move(Chosen)});
  while (Plans.size() != Count)
    Plans.push_back({vary(Reduce, ChanceToFit, Rng)});
  return Plans;
}

std::optional<Plan> FunctionSearch::untried() const {
  Plan Whole{Combined};
  setOutlining(Whole.Compile, Outlining);
  if (Combined.Functions.empty() || (Whole.Compile.Module == Best.Module &&
                                     Combined.Functions == Best.Functions))
    return std::nullopt;
  return Whole;
}

bool FunctionSearch::recognizes(ArrayRef<Trial> Round) const {
  const Phase &First = Round.front().Candidate.Compile;
  return First.Module == Combined.Module &&
         (First.Functions == Combined.Functions ||
          Combinations.count(hashOf(First)));
}

std::vector<FunctionSearch::Change>
FunctionSearch::attribute(const Trial &T) const {
  constexpr size_t Nobody = ~size_t(0);
  std::vector<Change> Changes;
  std::vector<size_t> Owners(Sizes.size(), Nobody);
  for (unsigned Function = 0; Function != Sizes.size(); ++Function) {
    const Point &X = pointOf(T.Candidate.Compile, Function);
    if (X == pointOf(Combined, Function))
      continue;
    for (unsigned Affected : affectedBy(Function, X))
      Owners[Affected] = Changes.size();
    Changes.push_back({Function, X, 0});
  }

  const std::vector<unsigned> &After = T.Result.Built.FunctionSizes;
  auto Charge = [&](size_t Owner, unsigned Function) {
    int64_t Growth = int64_t(After[Function]) - Sizes[Function];
    // Where the bytes of another function that is inlined have gone is not
    // known.
    if (Problem.IsLarge && !After[Function] &&
        Function != Changes[Owner].Function)
      Growth = 0;
    Changes[Owner].Growth += double(Growth);
    if (Growth)
      Changes[Owner].Parts.emplace_back(Function, Growth);
  };
  for (unsigned Function = 0; Function != Sizes.size(); ++Function) {
    if (Owners[Function] != Nobody) {
      Charge(Owners[Function], Function);
      continue;
    }
    if (After[Function] == Sizes[Function])
      continue;
    // A function that comes or goes does so for its callers' sake, and one that
    // only changes, for its callees'.
    std::set<size_t> Causes;
    for (unsigned Neighbour : After[Function] && Sizes[Function]
                                  ? Callees[Function]
                                  : hostsOf(Function))
      if (Owners[Neighbour] != Nobody)
        Causes.insert(Owners[Neighbour]);
    // If it is not clear whose doing it was, none may gain by it.
    if (Causes.size() == 1 || After[Function] > Sizes[Function])
      for (size_t Cause : Causes)
        Charge(Cause, Function);
  }

  // An edit that got a function inlined has only moved its bytes elsewhere.
  for (Change &C : Changes)
    if (Sizes[C.Function] && !After[C.Function] &&
        affectedBy(C.Function, C.X).size() == 1)
      C.Growth = INFINITY;
  return Changes;
}

/// \p X with only those of its changes to \p Function that take an edit back.
Point FunctionSearch::withoutNewEdits(unsigned Function, const Point &X) const {
  const Point &Current = pointOf(Combined, Function);
  std::vector<PointEdit> Made = listEdits(Combined.Module, X);
  Point Result = Current;
  for (const PointEdit &Old : listEdits(Combined.Module, Current))
    if (Old.Does != PointEdit::Move && none_of(Made, [&](const PointEdit &New) {
          return New.Index == Old.Index &&
                 (New.Does == PointEdit::Set) == (Old.Does == PointEdit::Set);
        }))
      takeBack(Old, Combined.Module, Result);
  return Made.size() < distance(Combined.Module, Result) ? X : Result;
}

void FunctionSearch::noteResult(const Change &C) {
  const Point &Current = pointOf(Combined, C.Function);
  History &Seen = Samples[C.Function];
  if (!Seen.lookup(Current))
    Seen.add(Current, 0);
  Seen.add(C.X, Seen.lookup(Current).value_or(0) + C.Growth);
  if (!Sizes[C.Function])
    return;

  if (!Facts.empty() && std::isfinite(C.Growth) &&
      all_of(make_first_range(C.Parts),
             [&](unsigned F) { return F == C.Function; }))
    Learner.observe({C.Function, Facts[C.Function], Sizes[C.Function]}, Current,
                    C.X, C.Growth);

  std::vector<unsigned> Made = Edits.between(Current, C.X);
  std::vector<uint8_t> &Against = Strikes[C.Function];
  Against.resize(Edits.size());
  // If nothing changed, each of them is known to be idle here.
  std::optional<unsigned> Likeliest = Rates.likeliestToHarm(Made);
  for (unsigned Edit : Made)
    if (!Edits.isRandom(Edit) && C.Growth >= 0)
      Against[Edit] =
          std::min(Against[Edit] + (C.Growth == 0 || Edit == Likeliest ? 8 : 1),
                   UINT8_MAX);
  erase_if(Made, [Undoes = Edits.leadHome(Current, Combined.Module)](
                     unsigned Edit) { return Undoes[Edit]; });
  Rates.observe(std::move(Made), Sizes[C.Function], C.Growth);
}

std::map<unsigned, FunctionSearch::Change>
FunctionSearch::findWinners(ArrayRef<Trial> Round) {
  std::map<unsigned, Change> Winners;
  auto Merit = [&](const Change &C) {
    return std::pair(C.Growth, distance(Combined.Module, C.X));
  };
  for (const Trial &T : Round) {
    if (!T.Result.succeeded() ||
        T.Result.Built.FunctionSizes.size() != Sizes.size())
      continue;
    for (Change &C : attribute(T)) {
      noteResult(C);
      if (C.Growth > 0)
        continue;
      if (C.Growth == 0 && C.Parts.empty())
        C.X = withoutNewEdits(C.Function, C.X);
      Change &Winner =
          Winners
              .try_emplace(C.Function,
                           Change{C.Function, pointOf(Combined, C.Function), 0})
              .first->second;
      if (Merit(C) < Merit(Winner))
        Winner = std::move(C);
    }
  }
  Rates.refit();
  return Winners;
}

void FunctionSearch::learn(ArrayRef<Trial> Round) {
  for (const Trial &T : Round)
    if (T.Result.succeeded() && T.Result.Ratio <= BestRatio) {
      Best = T.Candidate.Compile;
      BestRatio = T.Result.Ratio;
    }
  // A round may vary an earlier combination, which it then starts with.
  Phase Latest = Combined;
  if (recognizes(Round)) {
    Combinations.insert(hashOf(Combined));
    const Phase &Varied = Round.front().Candidate.Compile;
    const Measurement &Base = Round.front().Result;
    if (!Base.succeeded() ||
        Base.Ratio > BestRatio * (1 + ToleratedSetback * Problem.OwnShare)) {
      if (Varied.Functions == Combined.Functions)
        Combined = Best;
      return;
    }
    Sizes = Base.Built.FunctionSizes;
    Facts = Base.Built.Facts;
    SinceMeasured = 0;
    Combined = Varied;
    Round = Round.drop_front();
  }

  SinceMeasured += Round.size();
  HasVaried |= !Round.empty();
  for (auto &[Function, Winner] : findWinners(Round)) {
    const Point &Rival = pointOf(Latest, Function);
    const History &Seen = Samples[Function];
    if (Rival != pointOf(Combined, Function) &&
        Seen.lookup(Winner.X) >= Seen.lookup(Rival))
      continue;
    setPoint(Latest, Function, std::move(Winner.X));
    for (auto [Affected, Growth] : Winner.Parts)
      Sizes[Affected] = std::max<int64_t>(0, Sizes[Affected] + Growth);
  }
  Combined = std::move(Latest);
}
