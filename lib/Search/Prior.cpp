//===- Prior.cpp - Where a search starts ----------------------------------===//

#include "Prior.h"
#include "Poset/Model/Model.h"
#include "Poset/Model/Names.h"

using namespace llvm;
using namespace poset;

/// Where a loop falls in its cache line can be worth more than any pass. With
/// every function at the start of a line, that is decided by the function's own
/// code, and is the same whichever linker lays the program out.
Point poset::startingPoint(const SearchProblem &Problem) {
  Point Start = Problem.Words.reference();
  for (auto [P, Value] : zip(Problem.Words.Parameters, Start.Values))
    if (Problem.Timed && P.Name == "alignment" &&
        !is_contained(Problem.Excluded, P.Name))
      Value = P.Values.size();
  return Start;
}

std::optional<Point> poset::priorPoint(const SearchProblem &Problem) {
  // The prior may well use what the user has excluded.
  if (!Problem.UsePrior || !Problem.CostsByFunction ||
      !Problem.Excluded.empty() || !Problem.Frozen.empty())
    return std::nullopt;
  Model Prior = cantFail(readModel("builtin:size"));
  if (Prior.Level != Problem.Level || !Prior.Verified)
    return std::nullopt;
  // The two vocabularies number their slots differently, but name them alike.
  std::optional<Plan> Translated = expectedToOptional(
      Names(Problem.Words)
          .decodePlan(Names(Prior.Words).encode(*Prior.Verified)));
  if (!Translated)
    return std::nullopt;
  return Translated->Compile.Module;
}
