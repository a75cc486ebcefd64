//===- Prior.cpp - Where a search starts ----------------------------------===//

#include "Prior.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;
using namespace poset;

/// Where a loop falls in its cache line can be worth more than any pass. With
/// every function at the start of a line, that is decided by the function's own
/// code, and is the same whichever linker lays the program out.
Point poset::startingPoint(const SearchProblem &Problem) {
  Point Start = Problem.Vocab.reference();
  for (auto [P, Value] : zip(Problem.Vocab.Parameters, Start.Values)) {
    if (is_contained(Problem.Excluded, P.Name))
      continue;
    if (Problem.Timed && infoOf(P).Means == Mechanism::Alignment)
      Value = P.Values.size();
    // Without it, the plan would not reach the back end. For size, it is also
    // quicker to optimise only once.
    if (infoOf(P).Means == Mechanism::LinkPasses && Problem.Frozen.empty())
      Value = find(P.Values,
                   json::Value(Problem.CostsByFunction ? "instead" : "stock")) -
              P.Values.begin() + 1;
  }
  return Start;
}

// The build wraps each file in data/models as a string literal.
static constexpr StringLiteral Thumb1Prior =
#include "thumb1.poset.inc"
    ;
static constexpr StringLiteral Thumb2Prior =
#include "thumb2.poset.inc"
    ;
static constexpr StringLiteral RV32Prior =
#include "rv32.poset.inc"
    ;

/// Empty unless the search is for size, on a microcontroller.
static StringRef microcontrollerPrior(const SearchProblem &Problem) {
  Triple Target(Problem.Target);
  if (!Problem.CostsByFunction ||
      (Problem.Level != "Os" && Problem.Level != "Oz"))
    return "";
  if (!Target.isThumb())
    return Target.getArch() == Triple::riscv32 ? StringRef(RV32Prior) : "";
  return Target.getSubArch() == Triple::ARMSubArch_v6m ||
                 Target.getSubArch() == Triple::ARMSubArch_v8m_baseline
             ? Thumb1Prior
             : Thumb2Prior;
}

Phase poset::exampleFor(const SearchProblem &Problem) {
  if (!Problem.UsePrior)
    return {};
  // Which edits are worth a try is much the same on every target.
  StringRef Own = microcontrollerPrior(Problem);
  Model Example =
      cantFail(parseModel(Own.empty() ? StringRef(RV32Prior) : Own));
  return carryOver(orderingsOf(Example), Example.Vocab, Problem.Vocab,
                   Problem.Excluded);
}

static std::optional<Model> findPrior(const SearchProblem &Problem) {
  if (StringRef Text = microcontrollerPrior(Problem); !Text.empty())
    return cantFail(parseModel(Text));
  Model Builtin =
      cantFail(readModel(Problem.Timed ? "builtin:speed" : "builtin:size"));
  if (Builtin.Level != Problem.Level ||
      !isSameArchitecture(*Builtin.Provenance.getString("target"),
                          Problem.Target))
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

Prior poset::priorFor(const SearchProblem &Problem, bool ForHotFunctions) {
  Prior Learnt = readBuiltin(Problem);
  if (const std::optional<Phase> &Earlier = Problem.Earlier)
    Learnt.Best = ForHotFunctions && !Earlier->Functions.empty()
                      ? Earlier->Functions.begin()->second
                      : Earlier->Module;
  return Learnt;
}
