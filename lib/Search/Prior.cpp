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

/// Where a loop falls in its cache line can be worth more than any pass. With
/// every function at the start of a line, that is decided by the function's own
/// code, and is the same whichever linker lays the program out.
Point poset::startingPoint(const SearchProblem &Problem) {
  Point Start = Problem.Vocab.reference();
  for (auto [P, Value] : zip(Problem.Vocab.Parameters, Start.Values))
    if (Problem.Timed && infoOf(P).Means == Mechanism::Alignment &&
        !is_contained(Problem.Excluded, P.Name))
      Value = P.Values.size();
  return Start;
}

static Prior readBuiltin(const SearchProblem &Problem) {
  if (!Problem.UsePrior || !(Problem.CostsByFunction || Problem.Timed))
    return {};
  Model Builtin =
      cantFail(readModel(Problem.Timed ? "builtin:speed" : "builtin:size"));
  if (Builtin.Level != Problem.Level ||
      !isSameArchitecture(*Builtin.Provenance.getString("target"),
                          Problem.Target))
    return {};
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
