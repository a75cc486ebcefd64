//===- CheckCommand.cpp - Measure a model again ---------------------------===//

#include "Commands.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "Poset/Report/Outcome.h"
#include "Poset/Report/Printable.h"
#include "Poset/Report/ProgressLine.h"
#include "ProgramOptions.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

cl::SubCommand &poset::checkCommand() {
  static cl::SubCommand Check(
      "check", "Measure a model again; exit with 2 if it is now "
               "worse than the baseline, over a limit, stale or wrong");
  return Check;
}

static Text CheckedModel(cl::Positional, Topic::Program, cl::Required,
                         cl::desc("MODEL"), cl::sub(checkCommand()));
static Texts CheckedInputs(cl::Positional, Topic::Program,
                           cl::desc("INPUT... [-- COMPILER AND LINKER FLAGS]"),
                           cl::sub(checkCommand()));

static cl::opt<double>
    RequireGain("require-gain", Topic::Constraints, cl::value_desc("percent"),
                cl::desc("Fail if less of a gain than this is left"),
                cl::sub(checkCommand()));
static cl::opt<double>
    MaxStale("max-stale", Topic::Constraints, cl::value_desc("percent"),
             cl::init(50),
             cl::desc("Fail if more of the model's functions than this have "
                      "changed (default: 50)"),
             cl::sub(checkCommand()));
static Text
    SummaryPath("summary", Topic::Results, cl::value_desc("file"),
                cl::desc("Write the result in Markdown, for a pull request"),
                cl::sub(checkCommand()));

/// Why \p Result, which is no worse than the baseline, still fails, if it does.
static std::string findShortfall(const CheckResult &Result) {
  const Verdict &V = Result.Figures;
  double Gain = 100 * (V.Maximize ? V.Ratio - 1 : 1 - V.Ratio);
  if (RequireGain.getNumOccurrences() && Gain < RequireGain)
    return formatv("the gain of {0:f1}% is less than --require-gain", Gain);
  if (100 * double(Result.Stale) > MaxStale * double(Result.Functions))
    return formatv(
        "{0} of its {1} functions have changed, which is more than --max-stale",
        Result.Stale, Result.Functions);
  return "";
}

static Expected<CheckResult> checkWithProgress(const Model &M, Command Flags) {
  ProgressLine Observer(errs(), /*Live=*/errs().is_displayed());
  Expected<TrainOptions> Options = gatherProgramOptions(
      CheckedInputs, std::move(Flags), Observer, M.Outcome);
  if (!Options)
    return Options.takeError();
  if (!SummaryPath.empty())
    Options->Outputs.push_back(SummaryPath);
  if (Error E = checkOutputs(Options->Outputs, CheckedModel.getValue()))
    return E;
  if (Error E = checkHoldNoResults(Options->Outputs))
    return E;
  return check(M, CheckedModel, *Options, Observer);
}

Expected<int> poset::runCheck(Command Flags) {
  if (Error E = joinErrors(checkRange(RequireGain, 0, 100),
                           checkRange(MaxStale, 0, 100)))
    return E;
  Expected<Model> M = readModel(CheckedModel);
  if (!M)
    return M.takeError();
  if (Error E = readApplicable(CheckedModel).takeError())
    return E;
  if (CheckedInputs.empty() && !namesBuild())
    return createStringError(
        "no input files; give the inputs, workloads and flags as for training, "
        "since no command is ever run from a model ('show' lists them)");

  Expected<CheckResult> Result = checkWithProgress(*M, std::move(Flags));
  if (!Result)
    return Result.takeError();
  if (std::string Shortfall = findShortfall(*Result);
      Result->Is == CheckResult::Fine && !Shortfall.empty()) {
    Result->Is = CheckResult::Worse;
    Result->Figures.Reason = std::move(Shortfall);
  }
  if (!SummaryPath.empty())
    if (Error E =
            replaceFile(SummaryPath, checkSummary(*M, CheckedModel, *Result)))
      return E;
  if (Error E = exportJSON(exportResult(*Result)))
    return E;
  for (const std::string &Line : checkLines(*M, *Result))
    outs() << printable(Line) << '\n';
  return Result->Is == CheckResult::Fine ? 0 : 2;
}
