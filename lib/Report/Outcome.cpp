//===- Outcome.cpp - A result in a few lines, or as JSON ------------------===//

#include "Poset/Report/Outcome.h"
#include "Figures.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static constexpr const char *NotChecked =
    "behaviour was not checked: without --run, no candidate was run";

static std::string figures(const Verdict &V, const Model &M) {
  std::string Text =
      formatv("{0} {1} -> {2}, {3:f3} of {4}", V.Objective,
              quantity(V.Baseline, V.Objective), quantity(V.Tuned, V.Objective),
              V.Ratio, baselineName(M));
  if (V.Low != V.High)
    Text += formatv(" ({0:P0} interval {1:f3} to {2:f3})", VerdictConfidence,
                    V.Low, V.High);
  return Text;
}

static std::vector<std::string> outcomeLines(const Model &M) {
  if (!M.Outcome)
    return {"not verified: the model has no measurements"};
  const Verdict &V = *M.Outcome;
  std::vector<std::string> Lines;
  if (V.Improved)
    Lines.push_back("improved: " + figures(V, M));
  else
    Lines.push_back(formatv("no-gain: the model keeps {0} ({1} {2}); {3}",
                            baselineName(M), V.Objective,
                            quantity(V.Baseline, V.Objective), V.Reason));
  if (!V.Checked)
    Lines.emplace_back(NotChecked);
  return Lines;
}

std::optional<std::string> poset::describeLeftOut(const Model &M) {
  std::vector<std::string> Levers = leversLeftOut(M);
  if (Levers.empty())
    return std::nullopt;
  return "the plugin leaves out " + join(Levers, ", ") +
         ", which could make wrong code or change other programs, so the gain "
         "may differ; retrain with --from";
}

std::vector<std::string> poset::verdictLines(const Model &M) {
  std::vector<std::string> Lines = outcomeLines(M);
  if (M.Kind != PipelineKind || !M.Verified)
    return Lines;
  if (std::vector<std::string> Levers =
          leversWith(risk::Branches, M.Vocab, M.Verified->Compile);
      !Levers.empty())
    Lines.push_back("not for constant-time code: its edits of " +
                    join(Levers, ", ") +
                    " can turn branch-free code into branches; "
                    "--constant-time rules them out");
  if (std::optional<std::string> Line = describeLeftOut(M))
    Lines.push_back(std::move(*Line));
  return Lines;
}

std::string poset::trialsLine(const Evidence &Seen) {
  SmallVector<std::string> Kinds;
  if (Seen.ResumedTrials)
    Kinds.push_back(formatv("{0} resumed", Seen.ResumedTrials));
  if (Seen.Duplicates)
    Kinds.push_back(formatv("{0} duplicate", Seen.Duplicates));
  for (auto [Status, Count] : Seen.Faults)
    Kinds.push_back(formatv("{0} {1}", Count, nameOf(Status)));
  return counted(Seen.Trials, "trial") +
         (Kinds.empty() ? "" : " (" + join(Kinds, ", ") + ")");
}

std::string poset::buildCommand(const Model &M, StringRef Path) {
  return formatv("clang-{0} {1} $(llvm-poset-train flags {2}) ...",
                 LLVM_VERSION_MAJOR, shellQuote("-" + M.Level),
                 shellQuote(Path));
}

static StringRef statusName(const CheckResult &Result) {
  static constexpr StringLiteral Names[] = {"ok", "worse", "wrong"};
  return Names[Result.Is];
}

std::vector<std::string> poset::checkLines(const Model &M,
                                           const CheckResult &Result) {
  const Verdict &V = Result.Figures;
  if (Result.Is == CheckResult::Wrong)
    return {"wrong: " + V.Reason};
  std::vector<std::string> Lines{
      (statusName(Result) + ": " + figures(V, M)).str()};
  if (!V.Reason.empty())
    Lines.push_back(V.Reason + "; train again, or stop using the model");
  if (M.Outcome && M.Outcome->Objective == V.Objective)
    Lines.push_back(
        formatv("when trained, it measured {0:f3}", M.Outcome->Ratio));
  if (!V.Checked)
    Lines.emplace_back(NotChecked);
  return Lines;
}

json::Value poset::exportResult(const TrainResult &Result) {
  json::Value JSON = Result.Seen,
              Outcome = Result.Trained.Outcome.value_or(Verdict());
  json::Object &Fields = *JSON.getAsObject();
  for (auto &[Key, Value] : *Outcome.getAsObject())
    Fields[Key] = std::move(Value);
  Fields["level"] = Result.Trained.Level;
  return JSON;
}

json::Value poset::exportResult(const CheckResult &Result) {
  json::Value JSON = Result.Figures;
  json::Object &Fields = *JSON.getAsObject();
  Fields["verdict"] = statusName(Result);
  if (Result.Is == CheckResult::Wrong)
    for (StringRef Key : {"tuned", "ratio", "interval"})
      Fields[Key] = nullptr;
  return JSON;
}
