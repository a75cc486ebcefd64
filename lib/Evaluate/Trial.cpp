//===- Trial.cpp - A candidate and how it did -----------------------------===//

#include "Poset/Evaluate/Trial.h"
#include "Poset/Support/JSON.h"

using namespace llvm;
using namespace poset;

static constexpr StringLiteral ObjectiveNames[] = {"time", "cpu-time", "size",
                                                   "ir-size", "metric"};

StringRef poset::objectiveName(Objective Goal) {
  return ObjectiveNames[static_cast<unsigned>(Goal)];
}

std::optional<Objective> poset::parseObjective(StringRef Name) {
  const auto *It = find(ObjectiveNames, Name);
  if (It == std::end(ObjectiveNames))
    return std::nullopt;
  return static_cast<Objective>(It - ObjectiveNames);
}

json::Value poset::toJSON(const BuildResult &B) {
  return json::Object{{"fault", B.How},
                      {"detail", B.Detail},
                      {"artifact", B.Built},
                      {"seconds", B.Seconds}};
}

bool poset::fromJSON(const json::Value &JSON, BuildResult &B, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("fault", B.How) &&
         Fields.map("detail", B.Detail) && Fields.map("artifact", B.Built) &&
         Fields.map("seconds", B.Seconds);
}

json::Value poset::toJSON(const Measurement &M) {
  json::Value JSON = static_cast<const BuildResult &>(M);
  JSON.getAsObject()->insert({"ratio", M.Ratio});
  JSON.getAsObject()->insert({"pairs", M.NumPairs});
  JSON.getAsObject()->insert({"focused", M.Focused});
  JSON.getAsObject()->insert({"handicap", M.Handicap});
  if (M.InputSize)
    JSON.getAsObject()->insert({"input_size", M.InputSize});
  return JSON;
}

bool poset::fromJSON(const json::Value &JSON, Measurement &M, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return fromJSON(JSON, static_cast<BuildResult &>(M), Path) &&
         Fields.map("ratio", M.Ratio) && Fields.map("pairs", M.NumPairs) &&
         Fields.map("focused", M.Focused) &&
         Fields.mapOptional("handicap", M.Handicap) &&
         Fields.mapOptional("input_size", M.InputSize);
}

std::vector<double> poset::penalizedRatios(ArrayRef<Trial> Trials) {
  double Worst = 1;
  for (const Trial &T : Trials)
    if (T.Result.succeeded())
      Worst = std::max(Worst, T.Result.Ratio);
  std::vector<double> Ratios;
  for (const Trial &T : Trials)
    Ratios.push_back(T.Result.succeeded() ? T.Result.Ratio : 2 * Worst);
  return Ratios;
}
