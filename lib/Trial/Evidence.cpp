//===- Evidence.cpp - What training saw, as JSON --------------------------===//

#include "Poset/Trial/Evidence.h"

using namespace llvm;
using namespace poset;

bool Comparison::isConsistent() const {
  auto Fits = [&](const Costs &Repetition) {
    return Repetition.size() == Workloads.size() &&
           all_of(Repetition,
                  [](double X) { return X > 0 && std::isfinite(X); });
  };
  return Samples.Challenger.size() == Samples.Baseline.size() &&
         Samples.PerLayout <= Samples.Baseline.size() &&
         all_of(Samples.Challenger, Fits) && all_of(Samples.Baseline, Fits);
}

double poset::tolerableGrowth(double Bytes) {
  constexpr double Share = 0.1, MinBytes = 1024;
  return std::max(Share, MinBytes / Bytes);
}

/// All but the faults and the curve.
template <typename IO> static void mapPlainFields(Evidence &Seen, IO &Map) {
  Map("trials", Seen.Trials)("resumed_trials", Seen.ResumedTrials);
  Map.defaulted("sample_trials", Seen.SampleTrials);
  Map.optional("setup_seconds", Seen.SetupSeconds);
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
  Map("memory", Seen.Memory).defaulted("compared", Seen.Rivals);
  Map.defaulted("missing_switches", Seen.MissingSwitches);
  Map.defaulted("switch_steps", Seen.Steps);
  Map.defaulted("hot_functions", Seen.HotFunctions);
  Map.defaulted("source_hints", Seen.Hints);
}

json::Value poset::toJSON(const Evidence &Seen) {
  std::map<std::string, uint64_t> Faults;
  for (auto [Status, Count] : Seen.Faults)
    Faults[nameOf(Status).str()] = Count;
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
  FieldReader Map{JSON, Path};
  mapPlainFields(Seen, Map("failed_trials", Faults)("curve", Curve));
  for (const auto &[Name, Count] : Faults) {
    std::optional<Fault> Status = parseEnum<Fault>(Name);
    Map.check(Status.has_value(), "failed_trials", "unknown fault");
    Seen.Faults[Status.value_or(Fault::None)] = Count;
  }
  for (const std::vector<double> &Step : Curve) {
    Map.check(Step.size() == 2, "curve", "expected pairs");
    if (Map.Valid)
      Seen.Curve.emplace_back(Step[0], Step[1]);
  }
  return Map.Valid;
}
