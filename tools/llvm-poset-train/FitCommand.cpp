//===- FitCommand.cpp - Learn from a table --------------------------------===//

#include "Commands.h"
#include "Poset/Report/Printable.h"
#include "Poset/Report/Thesis.h"
#include "Poset/Support/Files.h"
#include "Poset/Table/Table.h"
#include "ProgramOptions.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace poset;

cl::SubCommand &poset::fitCommand() {
  static cl::SubCommand Fit("fit",
                            "Learn from a table of orderings and values");
  return Fit;
}

static const SharedBy OnlyForFit{{&fitCommand()}};
static Text Data(cl::Positional, Topic::Program, cl::Required,
                 cl::desc("DATA.csv"), OnlyForFit);
static Text FittedModel("o", Topic::Results, cl::Required,
                        cl::value_desc("model"), OnlyForFit,
                        cl::desc("The model file to write"));

Error poset::runFit() {
  TrainOptions Common = gatherCommonOptions();
  Common.Results.Outputs.push_back(FittedModel);
  if (passListPath().empty())
    return createStringError("fit needs --passes: a file with a name on each "
                             "line, in reference order");
  if (Error E = checkOutputs(Common.Results.Outputs, {Data, passListPath()}))
    return E;
  if (Error E =
          checkHoldNoResults(ArrayRef(Common.Results.Outputs).drop_back()))
    return E;
  Expected<ThesisOptions> Options = gatherThesisOptions({}, Common.Seed);
  if (!Options)
    return Options.takeError();
  Domain Elements(Options->Domain, Options->Passes.size());
  if (Error E = checkSize(Elements, Options->Learning))
    return E;
  Expected<std::vector<Sample>> Samples =
      readTable(Data, Options->Passes, Elements);
  if (!Samples)
    return Samples.takeError();
  if (Error E = readIncumbent(FittedModel).takeError())
    return E;

  size_t NumSamples = Samples->size();
  Lesson Learnt = fitAndMinimize(std::move(*Samples), Elements,
                                 Elements.reference(), Options->Learning);
  if (!Learnt.Finished)
    WithColor::warning() << UnfinishedSearch << '\n';
  Model M{TableKind.str(), "", {}, Learnt.Fitted, /*IsLinear=*/true};
  for (const std::string &Name : Options->Passes)
    M.Vocab.Slots.push_back({Name, Name, "", Nesting::Module});
  M.Provenance = json::Object{{"tool", "llvm-poset " POSET_VERSION},
                              {"seed", Common.Seed},
                              {"samples", NumSamples}};
  Expected<std::string> OldModel =
      installModel(FittedModel, {modelText(M)}, Common.Results.Outputs);
  if (!OldModel)
    return OldModel.takeError();
  if (!OldModel->empty())
    outs() << printable("kept the new model; the old one is now " +
                        shellQuote(*OldModel))
           << '\n';

  Command Minimizer = M.Vocab.idsOf(Learnt.Minimizer);
  size_t NumTerms = M.Predictor.Terms.size();
  if (Error E = exportJSON(json::Object{
          {"r2", Learnt.RSquared},
          {"terms", NumTerms},
          {"old_model", OldModel->empty() ? json::Value(nullptr) : *OldModel},
          {"minimizer", Minimizer},
          {"minimum", M.Predictor({Learnt.Minimizer, {}})},
          {"samples", NumSamples}}))
    return E;
  for (const std::string &Line :
       fitLines(NumSamples, NumTerms, Learnt.RSquared, Minimizer))
    outs() << printable(Line) << '\n';
  return Error::success();
}
