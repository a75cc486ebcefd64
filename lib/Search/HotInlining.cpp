//===- HotInlining.cpp - Inlining among the hot functions -----------------===//

#include "HotInlining.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Prior.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace poset;

static std::vector<unsigned> findMembers(const SearchProblem &Problem) {
  // One that is this small is inlined even if it survives for other callers.
  constexpr unsigned SmallBytes = 120;
  SetVector<unsigned, std::vector<unsigned>> Members;
  for (unsigned Function : make_first_range(Problem.HotShares))
    Members.insert(Function);
  for (size_t I = 0; I != Members.size(); ++I)
    for (unsigned Callee : Problem.Functions[Members[I]].Callees)
      if (Problem.BaselineSizes[Callee] < SmallBytes &&
          !Problem.isFrozen(Callee))
        Members.insert(Callee);
  return Members.takeVector();
}

HotInlining::HotInlining(const SearchProblem &Problem)
    : Problem(Problem), Members(findMembers(Problem)),
      Threshold(firstWith(Mechanism::HotInlineThreshold, Problem.Vocab)),
      Inlining(firstWith(Mechanism::Inlining, Problem.Vocab)),
      FirstCall(firstWith(Mechanism::CallInlining, Problem.Vocab)),
      LinkPasses(firstWith(Mechanism::LinkPasses, Problem.Vocab)) {
  for (unsigned Caller : Members) {
    const FunctionInfo &F = Problem.Functions[Caller];
    for (auto [Number, Callee] : zip(F.CallNumbers, F.Callees))
      if (Callee != Caller && Problem.HotShares.count(Callee))
        Calls.push_back({Caller, Number, Callee});
  }
}

static bool isShared(const Parameter &P) {
  return infoOf(P).Site == ParameterInfo::SiteKind::Either;
}

Phase HotInlining::planFor(const Point &X) const {
  Phase P{Problem.Vocab.reference(), {}};
  P.Module.Values[LinkPasses] = startingPoint(Problem).Values[LinkPasses];
  return combine(P, X);
}

Phase HotInlining::combine(const Phase &Settled, const Point &X) const {
  Phase P{Settled.Module, {}};
  for (unsigned Function : Members) {
    const FunctionKey &Key = Problem.Functions[Function].Key;
    Point &Own = P.Functions[Key] = X;
    for (auto [Setting, Value, Kept] : zip(Problem.Vocab.Parameters, Own.Values,
                                           Settled.pointFor(Key).Values))
      if (!isShared(Setting))
        Value = Kept;
  }
  return P;
}

Point HotInlining::sharedPart(const Phase &P) const {
  Point X = P.pointFor(Problem.Functions[Members.front()].Key);
  for (auto [Setting, Value] : zip(Problem.Vocab.Parameters, X.Values))
    if (!isShared(Setting))
      Value = 0;
  return X;
}

bool HotInlining::mayEdit(size_t Parameter) const {
  return Parameter < Problem.Vocab.Parameters.size() &&
         !is_contained(Problem.Excluded,
                       Problem.Vocab.Parameters[Parameter].Name);
}

void HotInlining::change(uint8_t &Value, size_t Parameter, Random &Rng) const {
  size_t Count = Problem.Vocab.Parameters[Parameter].Values.size();
  Value = (Value + 1 + Rng.below(Count)) % (Count + 1);
}

Phase HotInlining::withThreshold(Phase P, uint8_t Level) const {
  if (mayEdit(Threshold))
    for (Point &X : make_second_range(P.Functions))
      X.Values[Threshold] = Level;
  return P;
}

Phase HotInlining::vary(Phase P, Random &Rng) const {
  auto ValueOf = [&](unsigned Function, size_t Parameter) -> uint8_t & {
    return P.Functions.at(Problem.Functions[Function].Key).Values[Parameter];
  };
  if (Rng.chance(0.2)) {
    // A large function may do better with registers of its own.
    std::vector<double> Odds;
    Odds.reserve(Members.size());
    for (unsigned Function : Members)
      Odds.push_back(
          Problem.BaselineSizes[Function]
              ? 0
              : std::pow(Problem.Functions[Function].Instructions, 2));
    if (mayEdit(Inlining) &&
        any_of(Odds, [](double Each) { return Each > 0; })) {
      uint8_t &Never = ValueOf(Members[Rng.weighted(Odds)], Inlining);
      Never = !Never;
    }
    return P;
  }
  if (Calls.empty())
    return P;
  // The call is a larger part of a small function's time.
  std::vector<double> Odds;
  Odds.reserve(Calls.size());
  for (const Call &C : Calls)
    Odds.push_back(Problem.HotShares.at(C.Callee) /
                   (100.0 + Problem.BaselineSizes[C.Callee]));
  const Call &Chosen = Calls[Rng.weighted(Odds)];
  // In a caller with more calls, a parameter stands for several.
  if (mayEdit(FirstCall) && Rng.chance(0.4) &&
      Problem.Functions[Chosen.Caller].CallNumbers.back() < NumCallParameters) {
    constexpr uint8_t Always = 2;
    uint8_t &Value = ValueOf(Chosen.Caller, FirstCall + Chosen.Number);
    Value = Value ? 0 : Always;
  } else if (mayEdit(Threshold)) {
    change(ValueOf(Chosen.Callee, Threshold), Threshold, Rng);
  }
  return P;
}
