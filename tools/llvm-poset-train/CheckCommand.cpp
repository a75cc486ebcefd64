//===- CheckCommand.cpp - Measure a model again ---------------------------===//

#include "Commands.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "Poset/Report/Outcome.h"
#include "Poset/Report/Printable.h"
#include "Poset/Report/ProgressLine.h"
#include "ProgramOptions.h"

using namespace llvm;
using namespace poset;

cl::SubCommand &poset::checkCommand() {
  static cl::SubCommand Check("check",
                              "Measure a model again; exit with 2 if it is now "
                              "worse than the baseline, over a limit or wrong");
  return Check;
}

static Text CheckedModel(cl::Positional, Topic::Program, cl::Required,
                         cl::desc("MODEL"), cl::sub(checkCommand()));
static Texts CheckedInputs(cl::Positional, Topic::Program,
                           cl::desc("INPUT... [-- COMPILER AND LINKER FLAGS]"),
                           cl::sub(checkCommand()));

static Expected<CheckResult> checkWithProgress(const Model &M, Command Flags) {
  ProgressLine Observer(errs(), /*Live=*/errs().is_displayed());
  Expected<TrainOptions> Options = gatherProgramOptions(
      CheckedInputs, std::move(Flags), Observer, M.Outcome);
  if (!Options)
    return Options.takeError();
  if (Error E = checkOutputs(Options->Outputs, CheckedModel.getValue()))
    return E;
  if (Error E = checkHoldNoResults(Options->Outputs))
    return E;
  return check(M, CheckedModel, *Options, Observer);
}

Expected<int> poset::runCheck(Command Flags) {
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
  if (Error E = exportJSON(exportResult(*Result)))
    return E;
  for (const std::string &Line : checkLines(*M, *Result))
    outs() << printable(Line) << '\n';
  return Result->Is == CheckResult::Fine ? 0 : 2;
}
