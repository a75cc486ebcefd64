//===- Record.cpp - The report on one model -------------------------------===//

#include "Figures.h"
#include "Poset/Model/Describe.h"
#include "Poset/Report/Outcome.h"
#include "Sections.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poset;

Expected<Evidence> poset::readEvidence(const Model &M, StringRef StorePath) {
  if (!sys::fs::exists(StorePath))
    return createStringError("there is no trial store '" + StorePath + "'");
  Expected<json::Value> JSON =
      TrialStore::readEvidence(StorePath, digest(modelText(M)));
  if (!JSON)
    return JSON.takeError();
  if (JSON->getAsNull() || !M.Outcome)
    return createStringError("the trial store '" + StorePath +
                             "' has no record of this model");
  Expected<Evidence> Seen = decodeAs<Evidence>(*JSON, "evidence");
  if (!Seen)
    return createStringError("the trial store '" + StorePath +
                             "' is damaged (" + toString(Seen.takeError()) +
                             ")");
  return Seen;
}

static std::string headline(const Model &M) {
  if (!M.Outcome)
    return "Not verified";
  return M.Outcome->Improved ? comparison(M.Outcome->Ratio, M)
                             : "No gain over " + baselineName(M);
}

static Section provenance(const Model &M) {
  std::map<std::string, const json::Value *> ByKey;
  for (const auto &[Key, Value] : M.Provenance)
    ByKey[Key.str()] = &Value;
  Table T;
  for (auto [Key, Value] : ByKey) {
    // Commands have spaces of their own.
    if (const json::Array *Items = Value->getAsArray();
        Items && Key == "workloads")
      for (const json::Value &Item : *Items)
        T.Rows.push_back({{"workload", plainText(Item)}});
    else
      T.Rows.push_back({{Key, plainText(*Value)}});
  }
  Section S{"Provenance"};
  if (!T.Rows.empty())
    S.Blocks.emplace_back(std::move(T));
  return S;
}

static Section usage(const Record &R) {
  Section S{"Building with it"};
  if (R.Flags.empty())
    return S;
  S.Blocks.emplace_back(Listing{{buildCommand(R.Trained, R.Path)}});
  S.say("On this machine, those flags are:");
  S.Blocks.emplace_back(Listing{{shellLine(R.Flags)}});
  return S;
}

Document poset::explainModel(const Record &R) {
  const Model &M = R.Trained;
  Document Page{R.Path, headline(M), M.Outcome && M.Outcome->Improved,
                verdictLines(M)};
  if (R.Seen)
    append_range(Page.Lead, comparisonLines(M, *R.Seen));
  if (R.Seen)
    Page.Sections = {beforeAndAfter(R),
                     warnings(R),
                     memory(R),
                     hotFunctions(R),
                     M.Kind == PipelineKind ? measuredEffects(R) : Section(),
                     functionEdits(R),
                     ownChoices(M),
                     pipelineDiff(M),
                     rules(M),
                     corpusEffects(M),
                     changedFunctions(R),
                     searchProgress(R),
                     evolution(R),
                     predictedEffects(R),
                     pairEffects(M),
                     failures(R)};
  else
    Page.Sections = {ownChoices(M),       pipelineDiff(M),
                     functionEdits(R),    rules(M),
                     corpusEffects(M),    changedFunctions(R),
                     predictedEffects(R), pairEffects(M)};
  if (!R.Seen)
    Page.Lead.push_back(
        "only the model is shown, without samples or measured effects: " +
        R.WhyUnseen);
  Page.Sections.push_back(provenance(M));
  Page.Sections.push_back(usage(R));
  return Page;
}
