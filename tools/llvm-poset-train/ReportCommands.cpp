//===- ReportCommands.cpp - show, report, diff and export -----------------===//

#include "Commands.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "Poset/Report/Outcome.h"
#include "Poset/Report/Printable.h"
#include "Poset/Report/Record.h"
#include "Poset/Support/Files.h"
#include "ProgramOptions.h"

using namespace llvm;
using namespace poset;

cl::SubCommand poset::ShowCommand("show",
                                  "Describe a model, or sum up several");
cl::SubCommand poset::ReportCommand("report",
                                    "Describe models in one HTML page");

cl::SubCommand poset::ExportCommand("export", "Write a model's trials as CSV");

cl::SubCommand poset::DiffCommand("diff", "Say what a retraining changed");

static Text OldModel(cl::Positional, Topic::Program, cl::Required,
                     cl::desc("OLD"), cl::sub(DiffCommand));
static Text NewModel(cl::Positional, Topic::Program, cl::Required,
                     cl::desc("NEW"), cl::sub(DiffCommand));

static const SharedBy ForAll{{&ShowCommand, &ReportCommand, &ExportCommand}};
static Texts Models(cl::Positional, Topic::Program, cl::OneOrMore,
                    cl::desc("MODEL..."), ForAll);
static Text StoreToRead(
    "store", Topic::Results, cl::value_desc("file"),
    cl::desc("The trial store (default: MODEL.db, if there is one)"), ForAll);
static cl::opt<bool> ShowPipeline("pipeline", Topic::Results,
                                  cl::desc("Print only the module's passes"),
                                  cl::sub(ShowCommand));
static Text ReportPath("o", Topic::Results, cl::Required,
                       cl::value_desc("file"), cl::desc("The file to write"),
                       cl::sub(ReportCommand), cl::sub(ExportCommand));
static Text NamesOutput("export-passes", Topic::Results, cl::value_desc("file"),
                        cl::desc("Also write the list of names that fit needs"),
                        cl::sub(ExportCommand));

static std::string storeOf(const std::string &Path) {
  return StoreToRead.empty() ? Path + ".db" : StoreToRead;
}

static Expected<Document> describeModels() {
  std::vector<Record> Records;
  for (const std::string &Path : Models) {
    Expected<Model> M = readModel(Path);
    if (!M)
      return M.takeError();
    Records.push_back({Path, std::move(*M)});
  }
  if (Records.size() > 1) {
    for (Record &R : Records)
      R.Seen = expectedToOptional(readEvidence(R.Trained, storeOf(R.Path)));
    return summarizeSuite(Records);
  }

  Record &R = Records.front();
  if (Error E = readEvidence(R.Trained, storeOf(R.Path)).moveInto(R.Seen)) {
    if (!StoreToRead.empty())
      return E;
    R.WhyUnseen = toString(std::move(E));
  }
  R.Flags =
      expectedToOptional(flagsFor({R.Trained, R.Path})).value_or(Command());
  return explainModel(R);
}

Error poset::runShow() {
  warnIfIdle({&StoreToRead}, ShowPipeline, "with --pipeline");
  if (!ShowPipeline) {
    Expected<Document> Page = describeModels();
    if (Page)
      renderText(*Page, outs());
    return Page.takeError();
  }
  for (const std::string &Path : Models) {
    Expected<ResolvedPlan> R = readApplicable(Path);
    if (!R)
      return R.takeError();
    outs() << pipelineText(R->Vocab, R->Orderings.Module) << '\n';
  }
  return Error::success();
}

Error poset::runDiff() {
  Expected<Model> Old = readModel(OldModel), New = readModel(NewModel);
  if (Error E = joinErrors(Old.takeError(), New.takeError()))
    return E;
  for (const std::string &Line : differenceLines(*Old, *New))
    outs() << printableLine(Line) << '\n';
  return Error::success();
}

Error poset::writePage(const Document &Page, StringRef Path) {
  std::string Contents;
  raw_string_ostream OS(Contents);
  renderHTML(Page, OS);
  return replaceFile(Path, Contents);
}

Error poset::runReport() {
  Command Inputs = Models;
  append_range(Inputs, map_range(Models, storeOf));
  if (Error E = checkOutputs(ReportPath.getValue(), Inputs))
    return E;
  if (Error E = checkHoldNoResults(ReportPath.getValue()))
    return E;
  Expected<Document> Page = describeModels();
  if (!Page)
    return Page.takeError();
  return writePage(*Page, ReportPath);
}

Error poset::runExport() {
  if (Models.size() != 1)
    return createStringError("export takes one model");
  std::string StorePath = storeOf(Models.front());
  Command Outputs{ReportPath, NamesOutput};
  erase(Outputs, "");
  if (Error E = checkOutputs(Outputs, {Models.front(), StorePath}))
    return E;
  if (Error E = checkHoldNoResults(Outputs))
    return E;
  Expected<Model> M = readModel(Models.front());
  Expected<Evidence> Seen = M ? readEvidence(*M, StorePath) : M.takeError();
  if (!Seen)
    return Seen.takeError();
  Expected<TrialStore::Study> Study =
      TrialStore::readStudy(StorePath, Seen->Study);
  if (!Study)
    return Study.takeError();
  ExportedTrials Files = exportTrials(*Study);
  if (Error E = replaceFile(ReportPath, Files.Table); E || NamesOutput.empty())
    return E;
  return replaceFile(NamesOutput, Files.Names);
}
