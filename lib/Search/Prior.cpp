//===- Prior.cpp - Where a search starts ----------------------------------===//

#include "Prior.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ResolvedPlan.h"

using namespace llvm;
using namespace poset;

Point poset::startingPoint(const SearchProblem &Problem) {
  // Optimising only once is quicker, and has one point where inlining is over.
  json::Value LinkPasses =
      Problem.CostsByFunction || Problem.Timed ? "instead" : "stock";
  Point Start = Problem.Vocab.reference();
  for (auto [P, Value] : zip(Problem.Vocab.Parameters, Start.Values)) {
    if (is_contained(Problem.Excluded, P.Name))
      continue;
    // Where a loop falls in its cache line can be worth more than any pass. At
    // the start of a line, a function decides that itself, under any linker.
    if (Problem.Timed && infoOf(P).Means == Mechanism::Alignment)
      Value = P.Values.size();
    // Otherwise all the handlers of an interpreter share one indirect jump
    // (llvm-project#106846).
    if (Problem.Timed && P.Name == "tail-dup-pred-size")
      Value = 1;
    // Without it, the plan would not reach the back end.
    if (infoOf(P).Means == Mechanism::LinkPasses && Problem.Frozen.empty())
      Value = find(P.Values, LinkPasses) - P.Values.begin() + 1;
  }
  return Start;
}

// The build wraps each file in data/models/examples as a string literal.
static constexpr StringLiteral Thumb1Example =
#include "thumb1.poset.inc"
    ;
static constexpr StringLiteral Thumb2Example =
#include "thumb2.poset.inc"
    ;
static constexpr StringLiteral RV32Example =
#include "rv32.poset.inc"
    ;

Phase poset::exampleFor(const SearchProblem &Problem) {
  if (!Problem.UsePrior)
    return {};
  // Which edits are worth a try is much the same on every target.
  StringRef Architecture = architectureOf(Problem.Target);
  Model Example =
      cantFail(parseModel(Architecture == "thumb1"   ? Thumb1Example
                          : Architecture == "thumb2" ? Thumb2Example
                                                     : RV32Example));
  return carryOver(orderingsOf(Example), Example.Vocab, Problem.Vocab,
                   Problem.Excluded);
}

static std::optional<Model> findPrior(const SearchProblem &Problem) {
  std::optional<std::string> Name = builtinFor(
      Problem.Timed ? "builtin:speed" : "builtin:size", Problem.Target);
  if (!Name)
    return std::nullopt;
  Model Builtin = cantFail(readModel(*Name));
  if (Builtin.Level != Problem.Level &&
      (Problem.Timed || Problem.Level != "Os"))
    return std::nullopt;
  return Builtin;
}

static Prior readBuiltin(const SearchProblem &Problem) {
  if (!Problem.UsePrior || !(Problem.CostsByFunction || Problem.Timed))
    return {};
  std::optional<Model> Found = findPrior(Problem);
  if (!Found)
    return {};
  const Model &Builtin = *Found;

  // The two vocabularies number their slots differently, but name them alike.
  PlanCodec Theirs(Builtin.Vocab), Ours(Problem.Vocab);
  Prior Learnt;
  for (const auto &[Atoms, Weight] : Builtin.Predictor.Terms)
    if (Atoms.size() == 1)
      if (std::optional<Atom> Fact =
              expectedToOptional(Ours.decodeAtom(Theirs.encode(Atoms.front()))))
        Learnt.Effects.Terms.push_back({{*Fact}, Weight});
  Point Reference = Problem.Vocab.reference(),
        Best = carryOver(orderingsOf(Builtin), Builtin.Vocab, Problem.Vocab,
                         Problem.Excluded)
                   .Module;
  Learnt.Rules =
      carryOver(Builtin.Rules, Builtin.Vocab, Problem.Vocab, Problem.Excluded);
  // A point for the whole module takes those that depend on no fact.
  std::vector<Rule> Plain;
  copy_if(Learnt.Rules, std::back_inserter(Plain),
          [](const Rule &R) { return R.When.isAlways(); });
  Best = choose(Plain, 0, Best);
  Point Start = startingPoint(Problem);
  for (auto [P, Value, AtStart] :
       zip(Problem.Vocab.Parameters, Best.Values, Start.Values))
    if (infoOf(P).Means == Mechanism::LinkPasses)
      Value = AtStart;
  for (const PointEdit &Edit : listEdits(Reference, Best))
    if (Edit.Does != PointEdit::Set && !Problem.isInSpan(Edit.Index))
      takeBack(Edit, Reference, Best);
  Learnt.Best = std::move(Best);
  return Learnt;
}

Prior poset::priorFor(const SearchProblem &Problem) {
  Prior Learnt = readBuiltin(Problem);
  if (Problem.Earlier)
    Learnt.Best = Problem.Earlier->Module;
  return Learnt;
}
