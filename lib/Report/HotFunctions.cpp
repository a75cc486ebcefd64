//===- HotFunctions.cpp - Where the time went -----------------------------===//

#include "Figures.h"
#include "Poset/Model/Describe.h"
#include "Sections.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

static std::string changesTo(StringRef Symbol, const Model &M) {
  const Phase &P = M.Verified->Compile;
  std::vector<std::string> Edits;
  for (const auto &[Key, X] : P.Functions)
    if (Key.Symbol == Symbol && Edits.empty())
      for (const PointEdit &Edit : listEdits(P.Module, X))
        Edits.push_back(describe(M.Vocab, Edit));
  return Edits.empty() ? "none of its own" : join(Edits, "; ");
}

Section poset::hotFunctions(const Record &R) {
  Section S{"Hot functions"};
  if (R.Seen->HotFunctions.empty() || !R.Trained.Verified)
    return S;
  Table Times{{"Function", "Baseline", "Tuned", "Change"}}, Edits;
  auto Time = [](double Seconds) {
    return Seconds > 0 ? quantity(Seconds, "time") : "none";
  };
  for (const FunctionTime &F : R.Seen->HotFunctions) {
    auto [Before, After] = F.Seconds;
    Times.Rows.push_back(
        {{functionName(F.Symbol), Time(Before), Time(After),
          Before * After > 0 ? percent(After / Before - 1) : ""},
         Estimate{After - Before, After - Before, After - Before}});
    Edits.Rows.push_back(
        {{functionName(F.Symbol), changesTo(F.Symbol, R.Trained)}});
  }
  S.say("These times come from sampled runs after the verdict, so they are "
        "rougher than its figures. A function's time includes all that is "
        "inlined into it.");
  S.Blocks.emplace_back(std::move(Times));
  S.say("The edits to each:");
  S.Blocks.emplace_back(std::move(Edits));
  return S;
}
