//===- Trial.cpp - A candidate and how it did -----------------------------===//

#include "Poset/Trial/Trial.h"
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

bool poset::fromJSON(const json::Value &JSON, Objective &Goal,
                     json::Path Path) {
  std::optional<Objective> Known =
      parseObjective(JSON.getAsString().value_or(""));
  if (!Known)
    Path.report("unknown objective");
  Goal = Known.value_or(Goal);
  return Known.has_value();
}

static constexpr StringLiteral FaultNames[] = {
    "ok",       "failed",     "crashed",      "timed-out",  "out-of-memory",
    "flooded",  "invalid-ir", "wrong-output", "over-limit", "cancelled",
    "set-aside"};

StringRef poset::faultName(Fault F) {
  return FaultNames[static_cast<unsigned>(F)];
}

bool poset::fromJSON(const json::Value &JSON, Fault &F, json::Path Path) {
  const auto *It = find(FaultNames, JSON.getAsString().value_or(""));
  if (It == std::end(FaultNames)) {
    Path.report("unknown fault");
    return false;
  }
  F = static_cast<Fault>(It - FaultNames);
  return true;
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
