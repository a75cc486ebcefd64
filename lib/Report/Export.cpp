//===- Export.cpp - Trials as a table -------------------------------------===//

#include "Poset/Model/Describe.h"
#include "Poset/Report/Record.h"
#include "Poset/Table/Table.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;
using namespace poset;

static const Point &pointOf(const Trial &T) {
  const Phase &P = T.Candidate.Compile;
  return !P.Functions.empty() && overridesAgree(P) ? P.Functions.begin()->second
                                                   : P.Module;
}

ExportedTrials poset::exportTrials(const TrialStore::Study &Study) {
  ExportedTrials Files;
  Files.Table = tableLine(
      {"ordering", "value", "status", "overrides", "size", "choices"});
  std::set<SlotIndex> Slots;
  // Parameters have no order, so they always come in this one.
  std::map<std::string, size_t> Uses;
  for (const Trial &T : Study.Trials)
    for (const std::string &Setting : describeSettings(Study.Vocab, pointOf(T)))
      ++Uses[Setting];
  auto IsConstant = [&](const std::string &Setting) {
    return Uses[Setting] == Study.Trials.size();
  };

  std::vector<double> Values = penalizedRatios(Study.Trials);
  for (auto [T, Value] : zip(Study.Trials, Values)) {
    const Point &X = pointOf(T);
    Command Names = Study.Vocab.idsOf(X.Slots),
            Settings = describeSettings(Study.Vocab, X);
    erase_if(Settings, IsConstant);
    sort(Settings);
    append_range(Names, Settings);
    Slots.insert(X.Slots.begin(), X.Slots.end());
    const json::Object &Choices = T.Candidate.Choices;
    Files.Table +=
        tableLine({join(Names, " "), toText(Value),
                   T.Result.succeeded() ? "ok" : nameOf(T.Result.Status).str(),
                   utostr(T.Candidate.Compile.Functions.size()),
                   T.Result.InputSize ? utostr(T.Result.InputSize) : "",
                   Choices.empty() ? "" : toText(json::Object(Choices))});
  }
  for (SlotIndex Slot : Slots)
    Files.Names += Study.Vocab.Slots[Slot].Id + "\n";
  for (const std::string &Setting : make_first_range(Uses))
    if (!IsConstant(Setting))
      Files.Names += Setting + "\n";
  return Files;
}
