//===- Functions.cpp - Sections with a row for each function --------------===//

#include "Figures.h"
#include "Poset/Model/Describe.h"
#include "Sections.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static std::string describeEdits(const Model &M, const Point &Override) {
  std::vector<std::string> Edits;
  for (const PointEdit &Edit : listEdits(M.Verified->Compile.Module, Override))
    Edits.push_back(describe(M.Vocab, Edit));
  return join(Edits, "; ");
}

static std::string changesTo(StringRef Symbol, const Model &M) {
  for (const auto &[Key, X] : M.Verified->Compile.Functions)
    if (Key.Symbol == Symbol && X != M.Verified->Compile.Module)
      return describeEdits(M, X);
  return "none of its own";
}

/// The hints for the hottest functions come first.
static void addSourceHints(const Evidence &Seen, Section &S) {
  std::multimap<size_t, const SourceHint *> Ranked;
  for (const SourceHint &Hint : Seen.Hints)
    Ranked.emplace(find_if(Seen.HotFunctions,
                           [&](const FunctionTime &F) {
                             return F.Symbol == Hint.Symbol;
                           }) -
                       Seen.HotFunctions.begin(),
                   &Hint);
  if (Ranked.empty())
    return;
  constexpr size_t MaxUnfolded = 40;
  Table First, Rest{{}, {}, "The other places"};
  for (const SourceHint *Hint : make_second_range(Ranked))
    (First.Rows.size() < MaxUnfolded ? First : Rest)
        .Rows.push_back({{Hint->File + ":" + utostr(Hint->Line),
                          functionName(Hint->Symbol), Hint->Text}});
  S.say("Without the plugin, write these before the loop, call or function at "
        "each place, or give the flag to its file. Changes to the order of "
        "passes have no such form, so measure the result.");
  S.Blocks.emplace_back(std::move(First));
  if (!Rest.Rows.empty())
    S.Blocks.emplace_back(std::move(Rest));
}

Section poset::functionEdits(const Record &R) {
  Section S{"Edits of each function"};
  const Model &M = R.Trained;
  if (!M.Verified || overridesAgree(M.Verified->Compile))
    return S;
  const auto &Overrides = M.Verified->Compile.Functions;
  StringMap<BeforeAndAfter> Sizes;
  for (const FunctionChange &F : R.Seen ? R.Seen->Functions : M.MainFunctions)
    Sizes[F.Symbol] = F.Size;
  std::multimap<double, Row> ByGrowth;
  for (const auto &[Key, X] : Overrides) {
    auto [Before, After] = Sizes.lookup(Key.Symbol);
    std::string Bytes =
        Before != After ? formatv("{0:f0} -> {1:f0} bytes", Before, After).str()
        : R.Seen        ? "same size"
                        : "";
    ByGrowth.emplace(After - Before, Row{{functionName(Key.Symbol), Bytes,
                                          describeEdits(M, X)}});
  }
  Table All{{},
            {},
            "Open the " + counted(Overrides.size(), "function") +
                " with their own orderings"};
  append_range(All.Rows, make_second_range(ByGrowth));
  S.Blocks.emplace_back(std::move(All));
  return S;
}

Section poset::hotFunctions(const Record &R) {
  Section S{"Hot functions"};
  if (R.Seen->HotFunctions.empty() || !R.Trained.Verified) {
    addSourceHints(*R.Seen, S);
    return S;
  }
  Table Times{{"Function", "Baseline", "Tuned", "Change"}}, Edits;
  auto Time = [&](double Seconds) {
    return Seconds > 0 ? quantity(Seconds, R.Trained.Outcome->Objective)
                       : "none";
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
  addSourceHints(*R.Seen, S);
  return S;
}
