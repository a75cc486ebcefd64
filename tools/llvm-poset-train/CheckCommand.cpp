//===- CheckCommand.cpp - Measure a model again ---------------------------===//

#include "Commands.h"
#include "Poset/Pipeline/Recipe.h"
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

static Text ModelPath(cl::Positional, cl::Required, cl::desc("MODEL"),
                      cl::sub(checkCommand()), cl::cat(toolOptions()));
static Texts Inputs(cl::Positional,
                    cl::desc("INPUT... [-- COMPILER AND LINKER FLAGS]"),
                    cl::sub(checkCommand()), cl::cat(toolOptions()));

static Expected<CheckResult> checkWithProgress(const Model &M, Command Flags) {
  ProgressLine Observer(errs(), /*Live=*/errs().is_displayed());
  Expected<TrainOptions> Options =
      gatherProgramOptions(Inputs, std::move(Flags), Observer, M.Outcome);
  if (!Options)
    return Options.takeError();
  if (Error E = checkOutputs(Options->Outputs, ModelPath.getValue()))
    return E;
  if (Error E = checkHoldNoResults(Options->Outputs))
    return E;
  return check(M, ModelPath, *Options, Observer);
}

Expected<int> poset::runCheck(Command Flags) {
  Expected<Model> M = readModel(ModelPath);
  if (!M)
    return M.takeError();
  if (Error E = readApplicable(ModelPath).takeError())
    return E;
  if (Inputs.empty() && !namesBuild())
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
