//===- SwapCommand.cpp - Try pairs of passes in both orders ---------------===//

#include "Commands.h"
#include "Poset/Report/ProgressLine.h"
#include "Poset/Report/Thesis.h"
#include "Poset/Research/Thesis.h"
#include "ProgramOptions.h"

using namespace llvm;
using namespace poset;

cl::SubCommand &poset::swapCommand() {
  static cl::SubCommand Swap("swap-pairs",
                             "Measure each two of some passes in both orders");
  return Swap;
}

static Texts SwapInputs(cl::Positional, Topic::Program,
                        cl::desc("INPUT... [-- COMPILER AND LINKER FLAGS]"),
                        cl::sub(swapCommand()));

static Expected<std::vector<PairSwap>> swapWithProgress(Command Flags) {
  if (SwapInputs.empty() && !namesBuild())
    return createStringError("no input files; see --help");
  ProgressLine Observer(errs(), /*Live=*/errs().is_displayed());
  Expected<TrainOptions> Options =
      gatherProgramOptions(SwapInputs, std::move(Flags), Observer);
  if (!Options)
    return Options.takeError();
  if (Error E = checkOutputs(Options->Results.Outputs, passListPath()))
    return E;
  if (Error E = checkHoldNoResults(Options->Results.Outputs))
    return E;
  ThesisOptions Defaults;
  if (passListPath().empty())
    Defaults.NumPasses = 10;
  if (Error E = gatherThesisOptions(Defaults, Options->Seed)
                    .moveInto(Options->Search.Thesis))
    return E;
  return swapPairs(*Options, Observer);
}

Error poset::runSwaps(Command Flags) {
  Expected<std::vector<PairSwap>> Swaps = swapWithProgress(std::move(Flags));
  if (!Swaps)
    return Swaps.takeError();
  renderText(describeSwaps(*Swaps), outs());
  return exportJSON(exportSwaps(*Swaps));
}
