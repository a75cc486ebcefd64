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
             cl::desc("Fail if more than this of the model's functions, or of "
                      "its profile, is stale (default: 50)"),
             cl::sub(checkCommand()));
static cl::opt<bool> RefreshProfile(
    "refresh-profile", Topic::Results,
    cl::desc(
        "Collect the model's profile anew, and keep it if the check passes"),
    cl::sub(checkCommand()));
static Text
    SummaryPath("summary", Topic::Results, cl::value_desc("file"),
                cl::desc("Write the result in Markdown, for a pull request"),
                cl::sub(checkCommand()));

/// Why \p Result, which is no worse than the baseline, still fails, if it does.
static std::string findShortfall(const Configuration &Checked,
                                 const CheckResult &Result) {
  const Model &M = Checked.Tuning;
  const Verdict &V = Result.Figures;
  double Gain = 100 * (V.Maximize ? V.Ratio - 1 : 1 - V.Ratio);
  if (RequireGain.getNumOccurrences() && Gain < RequireGain)
    return formatv("the gain of {0:f1}% is less than --require-gain", Gain);
  if (!Checked.Tries &&
      100 * double(Result.Stale) > MaxStale * double(Result.Functions))
    return formatv(
        "{0} of its {1} functions have changed, which is more than --max-stale",
        Result.Stale, Result.Functions);
  if (!SwitchSet{M.Switches}.hasProfile() || Result.Unprofiled.empty())
    return "";
  if (100 * Result.StaleCounts > MaxStale)
    return formatv(
        "{0:P0} of its profile is stale, which is more than --max-stale",
        Result.StaleCounts);
  // A function with few counts may have had most of the gain.
  if (M.Outcome && M.Outcome->Objective == V.Objective)
    if (double Lost =
            1 - ((V.Maximize ? V.High : V.Low) - 1) / (M.Outcome->Ratio - 1);
        100 * Lost > MaxStale)
      return formatv("its profile is stale and {0:P0} of its gain has gone, "
                     "which is more than --max-stale",
                     std::min(Lost, 1.0));
  return "";
}

static Expected<CheckResult> checkWithProgress(const Configuration &Checked,
                                               Command Flags) {
  ProgressLine Observer(errs(), /*Live=*/errs().is_displayed());
  Expected<TrainOptions> Options = gatherProgramOptions(
      CheckedInputs, std::move(Flags), Observer, Checked.Tuning.Outcome);
  if (!Options)
    return Options.takeError();
  if (!SummaryPath.empty())
    Options->Results.Outputs.push_back(SummaryPath);
  if (Error E = checkOutputs(Options->Results.Outputs,
                             {CheckedModel, profilePath(CheckedModel)}))
    return E;
  if (Error E = checkHoldNoResults(Options->Results.Outputs))
    return E;
  return check(Checked, RefreshProfile, *Options, Observer);
}

static Expected<std::string> installProfile(Model M, StringRef Profile) {
  M.ProfileDigest = digest(Profile);
  Expected<std::string> Old = installModel(
      CheckedModel, {modelText(M), Profile.str()}, SummaryPath.getValue());
  if (!Old)
    return Old;
  return Old->empty() ? "the profile was up to date"
                      : "refreshed the profile; the old model is now " +
                            shellQuote(*Old);
}

Expected<int> poset::runCheck(Command Flags) {
  if (Error E = joinErrors(checkRange(RequireGain, 0, 100),
                           checkRange(MaxStale, 0, 100)))
    return E;
  Expected<Configuration> Checked = readConfiguration(CheckedModel);
  if (!Checked)
    return Checked.takeError();
  const Model &M = Checked->Tuning;
  if (RefreshProfile && !SwitchSet{M.Switches}.hasProfile())
    return createStringError(
        "the model has no profile to refresh; --explore tries one");
  if (Error E = readApplicable(CheckedModel).takeError())
    return E;
  if (CheckedInputs.empty() && !namesBuild())
    return createStringError(
        "no input files; give the inputs, workloads and flags as for training, "
        "since no command is ever run from a model ('show' lists them)");

  Expected<CheckResult> Result = checkWithProgress(*Checked, std::move(Flags));
  if (!Result)
    return Result.takeError();
  if (std::string Shortfall = findShortfall(*Checked, *Result);
      Result->Is == CheckResult::Fine && !Shortfall.empty()) {
    Result->Is = CheckResult::Worse;
    Result->Figures.Reason = std::move(Shortfall);
  }
  if (!SummaryPath.empty())
    if (Error E =
            replaceFile(SummaryPath, checkSummary(M, CheckedModel, *Result)))
      return E;
  if (Error E = exportJSON(exportResult(*Result)))
    return E;
  Command Lines = checkLines(M, *Result);
  if (RefreshProfile && Result->Is == CheckResult::Fine)
    if (Error E =
            installProfile(M, Result->Profile).moveInto(Lines.emplace_back()))
      return E;
  for (const std::string &Line : Lines)
    outs() << printable(Line) << '\n';
  return Result->Is == CheckResult::Fine ? 0 : 2;
}
