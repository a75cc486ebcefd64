//===- Evidence.cpp - What training saw, as JSON --------------------------===//

#include "Poset/Train/Evidence.h"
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

static json::Value toJSON(const BeforeAndAfter &B) {
  return json::Object{{"baseline", B.Baseline}, {"tuned", B.Tuned}};
}

static bool fromJSON(const json::Value &JSON, BeforeAndAfter &B,
                     json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("baseline", B.Baseline) &&
         Fields.map("tuned", B.Tuned);
}

static json::Value toJSON(const FunctionChange &F) {
  return json::Object{{"symbol", F.Symbol}, {"size", F.Size}};
}

static bool fromJSON(const json::Value &JSON, FunctionChange &F,
                     json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("symbol", F.Symbol) && Fields.map("size", F.Size);
}

static json::Value toJSON(const Reproducer &R) {
  return json::Object{{"kind", R.Kind},
                      {"detail", R.Detail},
                      {"script", R.Script},
                      {"passes", R.Passes},
                      {"reduced", R.Reduced}};
}

static bool fromJSON(const json::Value &JSON, Reproducer &R, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("kind", R.Kind) &&
         Fields.map("detail", R.Detail) && Fields.map("script", R.Script) &&
         Fields.map("passes", R.Passes) && Fields.map("reduced", R.Reduced);
}

static json::Value toJSON(const Comparison &C) {
  return json::Object{{"workloads", C.Workloads},
                      {"baseline", C.Samples.Baseline},
                      {"tuned", C.Samples.Challenger}};
}

static bool fromJSON(const json::Value &JSON, Comparison &C, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  auto &[Tuned, Baseline, Failed] = C.Samples;
  auto Fits = [&](const Costs &Lap) {
    return Lap.size() == C.Workloads.size() && arePositive(Lap);
  };
  return Fields && Fields.map("workloads", C.Workloads) &&
         Fields.map("baseline", Baseline) && Fields.map("tuned", Tuned) &&
         require(Tuned.size() == Baseline.size() && all_of(Tuned, Fits) &&
                     all_of(Baseline, Fits),
                 Path, "expected pairs of positive costs for each workload");
}

static json::Value toJSON(const TermRange &T) {
  return json::Object{{"low", T.Low}, {"high", T.High}, {"trials", T.Support}};
}

static bool fromJSON(const json::Value &JSON, TermRange &T, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("low", T.Low) && Fields.map("high", T.High) &&
         Fields.map("trials", T.Support);
}

static json::Value toJSON(const Prediction &P) {
  return json::Object{{"predicted", P.Predicted}, {"measured", P.Measured}};
}

static bool fromJSON(const json::Value &JSON, Prediction &P, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("predicted", P.Predicted) &&
         Fields.map("measured", P.Measured);
}
static json::Value toJSON(const Generation &G) {
  return json::Object{{"size", G.Size},
                      {"population", G.Population},
                      {"runs", G.Runs},
                      {"timeouts", G.Timeouts},
                      {"seconds", G.Seconds}};
}

static bool fromJSON(const json::Value &JSON, Generation &G, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("size", G.Size) &&
         Fields.map("population", G.Population) && Fields.map("runs", G.Runs) &&
         Fields.map("timeouts", G.Timeouts) && Fields.map("seconds", G.Seconds);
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

static json::Value toJSON(const MutationCounts &M) {
  return json::Object{
      {"better", M.Better}, {"worse", M.Worse}, {"neither", M.Neither}};
}

static bool fromJSON(const json::Value &JSON, MutationCounts &M,
                     json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("better", M.Better) &&
         Fields.map("worse", M.Worse) && Fields.map("neither", M.Neither);
}

json::Value toJSON(const Contender &C) {
  if (C.How != Fault::None)
    return json::Object{{"fault", C.How}};
  return json::Object{{"ratio", C.Ratio.Value},
                      {"interval", {C.Ratio.Low, C.Ratio.High}}};
}

static bool fromJSON(const json::Value &JSON, Contender &C, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.mapOptional("fault", C.How) &&
         (C.How != Fault::None || mapRatio(Fields, C.Ratio, Path));
}

static json::Value toJSON(const ThesisFigures &T) {
  return json::Object{{"passes", T.Passes},
                      {"samples", T.Samples},
                      {"terms", T.Terms},
                      {"r2", T.RSquared},
                      {"minimizer", T.Minimizer},
                      {"at_minimizer", T.AtMinimizer},
                      {"at_reference_order", T.AtReference},
                      {"at_best_sample", T.AtBestSample}};
}

static bool fromJSON(const json::Value &JSON, ThesisFigures &T,
                     json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("passes", T.Passes) &&
         Fields.map("samples", T.Samples) && Fields.map("terms", T.Terms) &&
         Fields.map("r2", T.RSquared) && Fields.map("minimizer", T.Minimizer) &&
         Fields.map("at_minimizer", T.AtMinimizer) &&
         Fields.map("at_reference_order", T.AtReference) &&
         Fields.map("at_best_sample", T.AtBestSample);
}

} // namespace poset

json::Value poset::toJSON(const Evidence &Seen) {
  json::Object Faults;
  for (auto [How, Count] : Seen.Faults)
    Faults[faultName(How)] = Count;
  json::Object Mutations;
  for (const auto &[Kind, Counts] : Seen.Mutations)
    Mutations[Kind] = Counts;
  json::Array Curve;
  for (auto [Seconds, Ratio] : Seen.Curve)
    Curve.push_back({Seconds, Ratio});
  return json::Object{{"trials", Seen.Trials},
                      {"resumed_trials", Seen.ResumedTrials},
                      {"duplicate_trials", Seen.Duplicates},
                      {"failed_trials", std::move(Faults)},
                      {"curve", std::move(Curve)},
                      {"search_seconds", Seen.SearchSeconds},
                      {"samples", Seen.Runs},
                      {"validation", Seen.Validation},
                      {"code_matches", Seen.CodeMatches},
                      {"bytes", Seen.Bytes},
                      {"compile_seconds", Seen.CompileSeconds},
                      {"functions", Seen.Functions},
                      {"effects", Seen.Effects},
                      {"unmeasured_edits", Seen.UnmeasuredEdits},
                      {"term_ranges", Seen.Terms},
                      {"held_out", Seen.HeldOut},
                      {"reproducers", Seen.Reproducers},
                      {"warnings", Seen.Warnings},
                      {"generations", Seen.Generations},
                      {"leaders", Seen.Leaders},
                      {"mutations", std::move(Mutations)},
                      {"thesis", Seen.Thesis},
                      {"study", Seen.Study}};
}

bool poset::fromJSON(const json::Value &JSON, Evidence &Seen, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  std::map<std::string, uint64_t> Faults;
  std::vector<std::vector<double>> Curve;
  if (!Fields || !Fields.map("failed_trials", Faults) ||
      !Fields.map("curve", Curve))
    return false;
  for (const auto &[Name, Count] : Faults) {
    Fault How = Fault::None;
    if (!fromJSON(Name, How, Path.field("failed_trials")))
      return false;
    Seen.Faults[How] = Count;
  }
  for (const std::vector<double> &Step : Curve) {
    if (!require(Step.size() == 2, Path.field("curve"), "expected pairs"))
      return false;
    Seen.Curve.emplace_back(Step[0], Step[1]);
  }
  return Fields.map("trials", Seen.Trials) &&
         Fields.map("resumed_trials", Seen.ResumedTrials) &&
         Fields.map("duplicate_trials", Seen.Duplicates) &&
         Fields.map("search_seconds", Seen.SearchSeconds) &&
         Fields.map("samples", Seen.Runs) &&
         Fields.map("validation", Seen.Validation) &&
         Fields.map("code_matches", Seen.CodeMatches) &&
         Fields.map("bytes", Seen.Bytes) &&
         Fields.map("compile_seconds", Seen.CompileSeconds) &&
         Fields.map("functions", Seen.Functions) &&
         Fields.map("effects", Seen.Effects) &&
         Fields.map("unmeasured_edits", Seen.UnmeasuredEdits) &&
         Fields.map("term_ranges", Seen.Terms) &&
         Fields.map("held_out", Seen.HeldOut) &&
         Fields.map("reproducers", Seen.Reproducers) &&
         Fields.map("warnings", Seen.Warnings) &&
         Fields.mapOptional("generations", Seen.Generations) &&
         Fields.mapOptional("leaders", Seen.Leaders) &&
         Fields.mapOptional("mutations", Seen.Mutations) &&
         Fields.map("thesis", Seen.Thesis) &&
         Fields.mapOptional("study", Seen.Study);
}
