//===- Evidence.cpp - What training saw, as JSON --------------------------===//

#include "Poset/Trial/Evidence.h"
#include "Poset/Support/JSON.h"

using namespace llvm;
using namespace poset;

static bool arePositive(ArrayRef<double> Values) {
  return all_of(Values, [](double X) { return X > 0 && std::isfinite(X); });
}

static bool require(bool Condition, json::Path Path, StringLiteral Message) {
  if (!Condition)
    Path.report(Message);
  return Condition;
}

static bool mapRatio(json::ObjectMapper &Fields, Estimate &Ratio,
                     json::Path Path) {
  std::vector<double> Interval;
  if (!Fields.map("ratio", Ratio.Value) || !Fields.map("interval", Interval) ||
      !require(Interval.size() == 2, Path, "expected an interval"))
    return false;
  Ratio.Low = Interval[0];
  Ratio.High = Interval[1];
  return true;
}

namespace poset {
static json::Value toJSON(const Effect &E) {
  return json::Object{{"edit", E.Edit},
                      {"ratio", E.Ratio.Value},
                      {"interval", {E.Ratio.Low, E.Ratio.High}},
                      {"changes_code", E.ChangesCode},
                      {"without", E.Without}};
}

static bool fromJSON(const json::Value &JSON, Effect &E, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("edit", E.Edit) &&
         mapRatio(Fields, E.Ratio, Path) &&
         Fields.map("changes_code", E.ChangesCode) &&
         Fields.map("without", E.Without);
}

static json::Value toJSON(const Comparison &C) {
  return json::Object{{"workloads", C.Workloads},
                      {"baseline", C.Samples.Baseline},
                      {"tuned", C.Samples.Challenger}};
}

static bool fromJSON(const json::Value &JSON, Comparison &C, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  auto &[Tuned, Baseline, Failed] = C.Samples;
  auto Fits = [&](const Costs &Repetition) {
    return Repetition.size() == C.Workloads.size() && arePositive(Repetition);
  };
  return Fields && Fields.map("workloads", C.Workloads) &&
         Fields.map("baseline", Baseline) && Fields.map("tuned", Tuned) &&
         require(Tuned.size() == Baseline.size() && all_of(Tuned, Fits) &&
                     all_of(Baseline, Fits),
                 Path, "expected pairs of positive costs for each workload");
}

static json::Value toJSON(const Leader &L) {
  return json::Object{
      {"size", L.Size}, {"seconds", L.Seconds}, {"choices", L.Choices}};
}

static bool fromJSON(const json::Value &JSON, Leader &L, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  if (!Fields || !Fields.map("size", L.Size) ||
      !Fields.map("seconds", L.Seconds) ||
      !require(JSON.getAsObject()->getObject("choices"), Path,
               "expected choices"))
    return false;
  L.Choices = *JSON.getAsObject()->get("choices");
  return true;
}

json::Value toJSON(const Contender &C) {
  if (C.Status != Fault::None)
    return json::Object{{"fault", C.Status}};
  return json::Object{{"ratio", C.Ratio.Value},
                      {"interval", {C.Ratio.Low, C.Ratio.High}}};
}

bool fromJSON(const json::Value &JSON, Contender &C, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.mapOptional("fault", C.Status) &&
         (C.Status != Fault::None || mapRatio(Fields, C.Ratio, Path));
}

} // namespace poset

/// All but the faults and the curve.
template <typename IO> static void mapPlainFields(Evidence &Seen, IO &Map) {
  Map("trials", Seen.Trials)("resumed_trials", Seen.ResumedTrials);
  Map("duplicate_trials", Seen.Duplicates)("search_seconds",
                                           Seen.SearchSeconds);
  Map("samples", Seen.Runs)("validation", Seen.Validation);
  Map("code_matches", Seen.CodeMatches)("bytes", Seen.Bytes);
  Map("compile_seconds", Seen.CompileSeconds)("functions", Seen.Functions);
  Map("effects", Seen.Effects)("unmeasured_edits", Seen.UnmeasuredEdits);
  Map("term_ranges", Seen.Terms)("held_out", Seen.HeldOut);
  Map("reproducers", Seen.Reproducers)("warnings", Seen.Warnings);
  Map.defaulted("generations", Seen.Generations);
  Map.defaulted("leaders", Seen.Leaders).defaulted("mutations", Seen.Mutations);
  Map("thesis", Seen.Thesis).defaulted("study", Seen.Study);
}

json::Value poset::toJSON(const Evidence &Seen) {
  std::map<std::string, uint64_t> Faults;
  for (auto [Status, Count] : Seen.Faults)
    Faults[faultName(Status).str()] = Count;
  std::vector<std::vector<double>> Curve;
  Curve.reserve(Seen.Curve.size());
  for (auto [Seconds, Ratio] : Seen.Curve)
    Curve.push_back({Seconds, Ratio});
  FieldWriter Map;
  mapPlainFields(const_cast<Evidence &>(Seen), Map);
  return std::move(Map("failed_trials", Faults)("curve", Curve).Fields);
}

bool poset::fromJSON(const json::Value &JSON, Evidence &Seen, json::Path Path) {
  std::map<std::string, uint64_t> Faults;
  std::vector<std::vector<double>> Curve;
  FieldReader Map{{JSON, Path}};
  mapPlainFields(Seen, Map("failed_trials", Faults)("curve", Curve));
  for (const auto &[Name, Count] : Faults) {
    Fault Status = Fault::None;
    if (!fromJSON(Name, Status, Path.field("failed_trials")))
      return false;
    Seen.Faults[Status] = Count;
  }
  for (const std::vector<double> &Step : Curve) {
    if (!require(Step.size() == 2, Path.field("curve"), "expected pairs"))
      return false;
    Seen.Curve.emplace_back(Step[0], Step[1]);
  }
  return Map.Valid;
}
