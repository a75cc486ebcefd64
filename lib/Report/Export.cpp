//===- Export.cpp - Trials as a table -------------------------------------===//

#include "Poset/Report/Export.h"
#include "Poset/Model/Describe.h"
#include "Poset/Support/JSON.h"
#include "Poset/Table/Table.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;
using namespace poset;

ExportedTrials poset::exportTrials(const TrialStore::Study &Study) {
  ExportedTrials Files;
  Files.Table = tableLine(
      {"ordering", "value", "status", "overrides", "size", "choices"});
  std::set<SlotIndex> Slots;
  std::set<std::string> AllSettings;
  std::vector<double> Values = penalizedRatios(Study.Trials);
  for (auto [T, Value] : zip(Study.Trials, Values)) {
    const Phase &P = T.Candidate.Compile;
    const Point &X = !P.Functions.empty() && overridesAgree(P)
                         ? P.Functions.begin()->second
                         : P.Module;
    Command Names = Study.Words.idsOf(X.Slots),
            Settings = describeSettings(Study.Words, X);
    // They have no order, so they must never seem inverted.
    sort(Settings);
    append_range(Names, Settings);
    Slots.insert(X.Slots.begin(), X.Slots.end());
    AllSettings.insert(Settings.begin(), Settings.end());
    const json::Object &Choices = T.Candidate.Choices;
    Files.Table +=
        tableLine({join(Names, " "), toText(Value),
                   T.Result.succeeded() ? "ok" : faultName(T.Result.How).str(),
                   utostr(P.Functions.size()),
                   T.Result.InputSize ? utostr(T.Result.InputSize) : "",
                   Choices.empty() ? "" : toText(json::Object(Choices))});
  }
  for (SlotIndex Slot : Slots)
    Files.Names += Study.Words.Slots[Slot].Id + "\n";
  for (const std::string &Setting : AllSettings)
    Files.Names += Setting + "\n";
  return Files;
}
