//===- Trial.cpp - A candidate and how it did -----------------------------===//

#include "Poset/Evaluate/Trial.h"
#include "Poset/Support/JSON.h"

using namespace llvm;
using namespace poset;

StringRef poset::objectiveName(Objective Goal) {
  static constexpr StringLiteral Names[] = {"time", "cpu-time", "size",
                                            "ir-size", "metric"};
  return Names[static_cast<unsigned>(Goal)];
}

json::Value poset::toJSON(const Measurement &M) {
  json::Value JSON = static_cast<const BuildResult &>(M);
  JSON.getAsObject()->insert({"ratio", M.Ratio});
  JSON.getAsObject()->insert({"pairs", M.NumPairs});
  JSON.getAsObject()->insert({"focused", M.Focused});
  JSON.getAsObject()->insert({"handicap", M.Handicap});
  return JSON;
}

bool poset::fromJSON(const json::Value &JSON, Measurement &M, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return fromJSON(JSON, static_cast<BuildResult &>(M), Path) &&
         Fields.map("ratio", M.Ratio) && Fields.map("pairs", M.NumPairs) &&
         Fields.map("focused", M.Focused) &&
         Fields.mapOptional("handicap", M.Handicap);
}
