//===- HarnessJSON.cpp - Races on another machine -------------------------===//

#include "Poset/Evaluate/Harness.h"
#include "Poset/Support/JSON.h"

using namespace llvm;
using namespace poset;

json::Value poset::toJSON(const RaceResult &R) {
  return json::Object{{"fault", R.How},
                      {"detail", R.Detail},
                      {"challenger", R.Laps.Challenger},
                      {"baseline", R.Laps.Baseline}};
}

bool poset::fromJSON(const json::Value &JSON, RaceResult &R, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("fault", R.How) &&
         Fields.map("detail", R.Detail) &&
         Fields.map("challenger", R.Laps.Challenger) &&
         Fields.map("baseline", R.Laps.Baseline);
}

json::Value poset::toJSON(const RaceRules &Rules) {
  json::Object JSON{{"laps", Rules.MaxLaps},
                    {"handicaps", Rules.Handicaps},
                    {"rematch", Rules.RematchLaps}};
  // JSON has no infinity.
  if (Rules.RatioToBeat)
    JSON["to-beat"] = std::min(*Rules.RatioToBeat, 1e300);
  return JSON;
}

bool poset::fromJSON(const json::Value &JSON, RaceRules &Rules,
                     json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("laps", Rules.MaxLaps) &&
         Fields.map("handicaps", Rules.Handicaps) &&
         Fields.map("rematch", Rules.RematchLaps) &&
         Fields.map("to-beat", Rules.RatioToBeat);
}

json::Value Harness::describe(ArrayRef<Workload> Moved) const {
  return json::Object{{"objective", objectiveName(Options.Goal)},
                      {"maximize", Options.Maximize},
                      {"limits", Options.baselineLimits()},
                      {"workloads", Moved.vec()},
                      {"expected", Expectations},
                      {"serial", Serial},
                      {"seconds", SecondsPerRun},
                      {"noisy", Noisy},
                      {"patient", Options.Patient}};
}

Expected<Harness> Harness::adopt(Site &Where, const json::Value &JSON,
                                 StringRef Baseline) {
  Harness H(Where, Baseline, {});
  json::Path::Root Root("harness");
  json::ObjectMapper Fields(JSON, Root);
  std::string Goal;
  Limits L;
  if (!Fields || !Fields.map("objective", Goal) ||
      !Fields.map("maximize", H.Options.Maximize) || !Fields.map("limits", L) ||
      !Fields.map("workloads", H.Workloads) ||
      !Fields.map("expected", H.Expectations) ||
      !Fields.map("serial", H.Serial) ||
      !Fields.map("seconds", H.SecondsPerRun) ||
      !Fields.map("noisy", H.Noisy) ||
      !Fields.map("patient", H.Options.Patient))
    return Root.getError();
  H.Options.Goal = parseObjective(Goal).value_or(Objective::Time);
  H.Options.RunTimeout = L.Seconds;
  H.Options.MemoryLimit = L.MemoryBytes;

  double Began = steadySeconds();
  Expected<RunResult> Seen =
      H.runOn(std::nullopt, Baseline, [&](size_t) { return L; });
  if (!Seen)
    return Seen.takeError();
  if (Seen->How != Fault::None && Seen->How != Fault::Cancelled)
    return createStringError("the baseline behaves differently there: " +
                             Seen->Detail);
  H.SecondsPerRun = std::max(H.SecondsPerRun, steadySeconds() - Began);
  return H;
}
