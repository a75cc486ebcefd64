//===- TrainCommand.cpp - Options for training ----------------------------===//

#include "Commands.h"
#include "Poset/Build/Binary.h"
#include "Poset/Capture/Gcc.h"
#include "Poset/Model/Describe.h"
#include "Poset/Model/Switches.h"
#include "Poset/Report/Outcome.h"
#include "Poset/Report/Printable.h"
#include "Poset/Report/ProgressLine.h"
#include "Poset/Report/Thesis.h"
#include "Poset/Research/Thesis.h"
#include "Poset/Search/Strategy.h"
#include "Poset/Support/Files.h"
#include "ProgramOptions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include <csignal>
#include <unistd.h>

using namespace llvm;
using namespace poset;

namespace {
/// Below Increa, an index of strategies().
enum class StrategyKind : uint8_t { Increa = 100, Gpea, Thesis };
} // namespace

static OneOf strategyNames() {
  OneOf Names;
  for (const StrategyInfo &Info : strategies())
    Names.Values.push_back(
        clEnumValN(Names.Values.size(), Info.Name, Info.Description));
  Names.Values.insert(
      Names.Values.end(),
      {clEnumValN(StrategyKind::Increa, "increa",
                  "Evolve from small inputs up"),
       clEnumValN(StrategyKind::Gpea, "gpea", "Evolve on the largest input"),
       clEnumValN(StrategyKind::Thesis, "thesis", "Fit one random data set")});
  return Names;
}

static Texts Inputs(cl::Positional, Topic::Program,
                    cl::desc("INPUT... [-- COMPILER AND LINKER FLAGS]"));
static Text Output("o", Topic::Results, cl::value_desc("model"),
                   cl::desc("The model file to write"));
static cl::opt<StrategyKind> Search("strategy", Topic::Search,
                                    cl::desc("How to choose candidates"),
                                    strategyNames());
static Text Gcc("gcc", Topic::Program, cl::value_desc("path"),
                cl::desc("Tune the on/off flags of this GCC, by the thesis's "
                         "strategy, into MODEL.rsp"));
static Text
    LinkModules("link-modules", Topic::Program, cl::value_desc("file.bc"),
                cl::desc("Link the inputs into this module, and tune that"));
static Texts Excluded("exclude-pass", Topic::Constraints,
                      cl::value_desc("name"), cl::CommaSeparated,
                      cl::desc("A pass or parameter to leave as the baseline "
                               "has it. Repeatable"));
static Texts ExcludedFunctions(
    "exclude-function", Topic::Constraints, cl::value_desc("symbol"),
    cl::desc("A function whose code must stay the baseline's. Repeatable"));
static cl::opt<bool> ConstantTime(
    "constant-time", Topic::Constraints,
    cl::desc("Leave alone all that can turn branch-free code into branches"));
static cl::opt<bool>
    ModuleOnly("module-only", Topic::Constraints,
               cl::desc("Give no function an ordering of its own"));
static cl::opt<bool>
    AllFiles("all-files", Topic::Program,
             cl::desc("With --build or -p, tune the cold files too"));
static Text From("from", Topic::Results, cl::value_desc("model"),
                 cl::desc("Start from the plan of an earlier model"));
static cl::opt<bool> Explore(
    "explore", Topic::Search,
    cl::desc("First try build switches, such as LTO, PGO and --gc-sections"));
static Texts Rivals(
    "compare", Topic::Results, cl::value_desc("label=binary"),
    cl::desc("A build of your own to show beside the result. Repeatable"));
static cl::opt<bool> NoPrior("no-prior", Topic::Search,
                             cl::desc("Do not start from a built-in model"));
static cl::opt<unsigned>
    Trials("trials", Topic::Budget, cl::value_desc("n"), cl::init(300),
           cl::desc("Candidates to build (default: 300, or no limit with "
                    "--time-limit)"));
static cl::opt<unsigned> RoundSize(
    "round-size", Topic::Search, cl::value_desc("n"), cl::init(4),
    cl::desc("Candidates in each of the first rounds; later ones have twice as "
             "many (default: 4, or -j if the clock steers the search)"));
static cl::opt<bool> Overlap("overlap", Topic::Search,
                             cl::desc("Time candidates while others compile"));
static Time FocusAbove("focus-above", Topic::Search, cl::value_desc("time"),
                       cl::desc("When timing, recompile only changed functions "
                                "if a build takes this long (default: 400ms)"));
static cl::opt<uint64_t>
    LargeFrom("large-from", Topic::Search, cl::value_desc("n"),
              cl::init(SourceOptions().LargeFrom),
              cl::desc("Spare whole builds if the program has this many IR "
                       "instructions (default: 100000)"));
static Time
    Explain("explain", Topic::Budget, cl::value_desc("time"),
            cl::desc("Time for measuring the winner's edits and reducing "
                     "failures (default: a share of the whole)"));
static cl::opt<bool>
    NoExplain("no-explain", Topic::Budget,
              cl::desc("Spend no time on explaining the result"));
static Text
    Failures("failures", Topic::Results, cl::value_desc("directory"),
             cl::desc("Where reproducers go (default: MODEL.failures)"));
static Text Store("store", Topic::Results, cl::value_desc("file"),
                  cl::desc("The trial store (default: MODEL.db)"));
static cl::opt<bool>
    Fresh("fresh", Topic::Results,
          cl::desc("Start again, and do not resume from the store"));
static Text SaveBinary("save-binary", Topic::Results, cl::value_desc("file"),
                       cl::desc("Keep the binary that the verdict is about"));
static std::atomic<bool> Interrupted;

static void onInterrupt(int) {
  // Workers clean up after themselves when this process goes.
  if (Interrupted.exchange(true))
    _exit(128 + SIGINT);
}

static Error addConstraints(Constraints &Keep) {
  if (ModuleOnly && !ExcludedFunctions.empty())
    return createStringError(
        "--exclude-function works by giving the other functions their own "
        "orderings, which --module-only forbids");
  Keep.Functions = ExcludedFunctions;
  Keep.Passes = Excluded;
  Keep.ConstantTime = ConstantTime;
  return Error::success();
}

static Error addRivals(ResultOptions &Results) {
  for (StringRef Given : Rivals) {
    auto [Label, Path] = Given.split('=');
    if (Label.empty() || Path.empty())
      return createStringError(
          "--compare takes a label and a binary, such as gcc=app.elf, not '" +
          Given + "'");
    if (Error E = imageBytes(Path).takeError())
      return E;
    Results.Rivals.emplace_back(Label, Path);
  }
  return Error::success();
}

static Error addExploration(TrainOptions &Options) {
  Options.Search.Explore = Explore;
  if (StringRef Bar = Options.findBarToSwitches(); Explore && !Bar.empty())
    return createStringError("--explore changes how every function is built, "
                             "so it does not go with " +
                             Bar);
  const std::optional<Model> &Earlier = Options.Search.Earlier;
  if (!isStatic(Options.Measuring.Goal) &&
      (Explore || (Earlier && !Earlier->Switches.empty())))
    Options.Results.Outputs.push_back(profilePath(Output));
  return Error::success();
}

static Error addGcc(TrainOptions &Options) {
  if (Options.Search.Thesis->Domain != DomainKind::Subsets)
    return createStringError(
        "GCC's flags have no order, so the domain is subsets");
  if (Options.Keep.MaxFrame || Options.Keep.MaxStack ||
      !Options.Keep.Regions.empty() || !LinkModules.empty() ||
      Options.Measuring.Goal == Objective::IRSize)
    return createStringError("--max-stack-frame, --link-modules and ir-size "
                             "need clang, as do --max-stack and --max-region");
  Options.Source.Gcc = Gcc;
  Options.Results.Outputs.push_back(Output + ".rsp");
  return Error::success();
}

static Error addThesisOptions(TrainOptions &Options) {
  if (Search != StrategyKind::Thesis && Search.getNumOccurrences())
    return createStringError("--gcc works only with --strategy=thesis");
  if (!Excluded.empty() || !ExcludedFunctions.empty() || !From.empty() ||
      Options.Search.FreezeOrdering || ConstantTime)
    return createStringError(
        "the thesis's strategy makes whole pipelines of the --passes, so it "
        "takes no --exclude-pass, --exclude-function, --from, "
        "--freeze-ordering or --constant-time");
  ThesisOptions Defaults;
  Defaults.Learning.Search = SearchKind::UCT;
  if (!Gcc.empty())
    Defaults.Domain = DomainKind::Subsets;
  if (Error E = gatherThesisOptions(Defaults, Options.Seed)
                    .moveInto(Options.Search.Thesis))
    return E;
  Options.Search.StrategyName = "thesis";
  Options.Search.Method = followThesis;
  if (!Trials.getNumOccurrences())
    Options.Search.MaxTrials.reset();
  return Gcc.empty() ? Error::success() : addGcc(Options);
}

static void warnOfIdleOptions(TrainOptions &Options) {
  bool InRounds = !Options.Search.Evolve && Gcc.empty();
  warnOfIdleEvolutionOptions(Options);
  warnIfIdle({&Search},
             Options.Search.FreezeOrdering && Search < StrategyKind::Increa,
             "with --freeze-ordering, unless it is increa or gpea");
  warnIfIdle({&AllFiles}, !Options.Source.borrowsBuild(),
             "without --build or -p");
  warnIfIdle({&Explain}, NoExplain, "with --no-explain");
  warnIfIdle({&NoPrior}, Options.Search.Thesis.has_value(),
             "with the thesis's strategy");
  warnIfIdle({&Failures}, !Gcc.empty(), "with --gcc");
  warnIfIdle({&Overlap},
             !InRounds || isStatic(Options.Measuring.Goal) ||
                 !Options.Setup.Remote.Launcher.empty(),
             "with a size objective, an evolution, --gcc or --launcher");
  warnIfIdle({&FocusAbove},
             !InRounds || Options.Search.Thesis || ModuleOnly ||
                 Options.Keep.needWholeBuilds(),
             "with a strategy or a constraint that needs whole builds");
}

static Expected<TrainOptions> gatherOptions(Command Flags,
                                            TrainObserver &Observer) {
  if (Inputs.empty() && !namesBuild())
    return createStringError("no input files; see --help");
  if (Output.empty())
    return createStringError("no model file; name one with -o");
  if (RoundSize < 2 || RoundSize > 4096)
    return createStringError("--round-size takes a number from 2 to 4096");

  std::optional<Model> Earlier;
  if (!From.empty())
    if (Error E = readModel(From).moveInto(Earlier))
      return E;
  if (Earlier && Earlier->Kind != PipelineKind)
    return createStringError("'" + From +
                             "' does not describe an LLVM pipeline");
  TrainOptions Options;
  if (Error E = gatherProgramOptions(Inputs, std::move(Flags), Observer,
                                     Earlier ? Earlier->Outcome : std::nullopt)
                    .moveInto(Options))
    return E;
  Options.Search.Earlier = std::move(Earlier);
  Options.Source.AllFiles = AllFiles;
  Options.Search.Overlap = Overlap;
  if (FocusAbove.getNumOccurrences())
    Options.Search.FocusAbove = FocusAbove;

  if (Error E = addEvolutionOptions(Options))
    return E;
  // The other two have nothing to do without passes to order.
  StrategyKind Kind = Options.Search.FreezeOrdering
                          ? std::max<StrategyKind>(Search, StrategyKind::Increa)
                          : Search;
  for (const cl::OptionEnumValue &Named : strategyNames().Values)
    if (Named.Value == static_cast<int>(Kind))
      Options.Search.StrategyName = Named.Name.str();
  if (Kind < StrategyKind::Increa)
    Options.Search.InRounds = &strategies()[static_cast<size_t>(Kind)];
  if (Kind == StrategyKind::Increa || Kind == StrategyKind::Gpea)
    Options.Search.Evolve = Kind == StrategyKind::Increa ? runIncrea : runGpea;
  Options.Search.Method = Options.Search.Evolve ? evolve : searchInRounds;
  if (Error E = addConstraints(Options.Keep))
    return E;
  if (Options.Search.isForOtherCode() &&
      (ModuleOnly || Explore || !ExcludedFunctions.empty() ||
       !isStatic(Options.Measuring.Goal) || !Options.Work.Workloads.empty()))
    return createStringError(
        "--strategy=rules learns what makes any function smaller, so it needs "
        "a size objective without --run, and takes no --module-only, "
        "--exclude-function or --explore");
  Options.Search.ModuleOnly = ModuleOnly;
  Options.Search.UsePrior = !NoPrior;
  if (NoExplain || Explain.getNumOccurrences())
    Options.Time.ExplainSeconds = NoExplain ? 0 : Explain.getValue();
  if (Trials.getNumOccurrences() || !Options.Time.TimeLimit)
    Options.Search.MaxTrials = Trials;

  if (Kind == StrategyKind::Thesis || !Gcc.empty()) {
    if (Error E = addThesisOptions(Options))
      return E;
  } else if (std::optional<StringRef> Name = findThesisOption()) {
    return createStringError("--" + *Name + " needs --strategy=thesis");
  }
  warnOfIdleOptions(Options);
  if (Error E = addRivals(Options.Results))
    return E;

  if (!LinkModules.empty() && !StringRef(LinkModules).ends_with(".bc"))
    return createStringError("--link-modules takes a name that ends in .bc");
  Options.Source.LinkedModule = LinkModules;
  if (Error E = addExploration(Options))
    return E;

  // Rounds keep all the workers busy, unless the search is one that must give
  // the same model with any number of them.
  bool IsRepeatable =
      Options.Search.MaxTrials && !isTimed(Options.Measuring.Goal);
  Options.Search.RoundSize =
      RoundSize.getNumOccurrences() || IsRepeatable
          ? RoundSize
          : std::max<unsigned>(RoundSize, Options.Setup.Jobs);

  Options.Search.RoundSizeIsGiven = RoundSize.getNumOccurrences();
  Options.Source.LargeFrom = LargeFrom;
  Options.Results.StorePath = Store.empty() ? Output + ".db" : Store;
  Options.Results.Fresh = Fresh;
  Options.Results.KeepBinary = !SaveBinary.empty();
  Options.Results.FailuresPath =
      Failures.empty() ? Output + ".failures" : Failures;
  Options.Results.Outputs.insert(
      Options.Results.Outputs.end(),
      {Output, Options.Results.StorePath, SaveBinary, LinkModules});
  erase(Options.Results.Outputs, "");
  Command Read = Options.Source.Inputs;
  Read.push_back(passListPath());
  if (Error E = checkOutputs(Options.Results.Outputs, Read))
    return E;
  Command Others = Options.Results.Outputs;
  erase(Others, Output.getValue());
  erase(Others, Options.Results.StorePath);
  if (Error E = checkHoldNoResults(Others))
    return E;
  if (Error E = readIncumbent(Output).moveInto(Options.Results.Existing))
    return E;
  Options.Time.Interrupted = &Interrupted;
  return Options;
}

/// \p OldModel gets the path that the model at -o is moved to, if it is.
static Error writeModel(const ResultOptions &Options, const TrainResult &Result,
                        TrainObserver &Observer, std::string &OldModel) {
  const ConfigurationFiles &Judged = Options.Existing.Files;
  if (Error E = installModel(Output,
                             Result.Fate == IncumbentFate::Kept
                                 ? Judged
                                 : ConfigurationFiles{modelText(Result.Trained),
                                                      Result.Profile},
                             Options.Outputs,
                             Result.Fate == IncumbentFate::Replaced
                                 ? Judged
                                 : ConfigurationFiles())
                    .moveInto(OldModel))
    return E;
  // Explaining may be cut off before the results are printed.
  if (!OldModel.empty())
    Observer.note("saved the old model as '" + OldModel + "'");
  if (const Model &M = Result.Trained; M.Kind == GccKind)
    return replaceFile(
        Output + ".rsp",
        join(gccFlags(M.Vocab, M.Verified->Compile.Module.Slots), "\n") + "\n");
  return Error::success();
}

static Error saveBinary(const TrainResult &Result) {
  if (SaveBinary.empty())
    return Error::success();
  for (const auto &[Name, Contents] : Result.Libraries) {
    std::string Path = companionDirectory(SaveBinary) + "/" + Name;
    if (Error E = makeParent(Path))
      return E;
    if (Error E = replaceFile(Path, Contents, /*Executable=*/true))
      return E;
  }
  return replaceFile(SaveBinary, Result.Binary, /*Executable=*/true);
}

static Expected<TrainResult> trainWithProgress(Command Flags,
                                               std::string &OldModel) {
  ProgressLine Observer(errs(), /*Live=*/errs().is_displayed());
  Expected<TrainOptions> Options = gatherOptions(std::move(Flags), Observer);
  if (!Options)
    return Options.takeError();
  std::signal(SIGINT, onInterrupt);
  return train(*Options, Observer, [&](const TrainResult &Result) {
    if (Error E = writeModel(Options->Results, Result, Observer, OldModel))
      return E;
    return saveBinary(Result);
  });
}

/// The verdict, and which model is now at -o if there was a choice.
static Command outcomeLines(const TrainResult &Result,
                            const std::string &OldModel) {
  Command Lines = verdictLines(Result.Trained);
  if (Result.Fate == IncumbentFate::Kept) {
    if (!Result.Trained.Outcome->Improved)
      Lines.front() = "no-gain: the existing model is not clearly worse than "
                      "the baseline";
    Lines.push_back("kept the existing model, measured afresh: " +
                    Result.WhyFate);
  } else if (!OldModel.empty()) {
    Lines.push_back("kept the new model; the old one is now " +
                    shellQuote(OldModel) + ": " + Result.WhyFate);
  } else if (Result.Fate == IncumbentFate::Replaced) {
    Lines.push_back("kept the new model in place of the old one: " +
                    Result.WhyFate);
  }
  return Lines;
}

Error poset::runTraining(Command Flags) {
  std::string OldModel;
  Expected<TrainResult> Result = trainWithProgress(std::move(Flags), OldModel);
  if (!Result)
    return Result.takeError();
  json::Value JSON = exportResult(*Result);
  json::Object &Fields = *JSON.getAsObject();
  Fields["kept"] = Result->Fate == IncumbentFate::Kept ? "existing" : "new";
  Fields["old_model"] = OldModel.empty() ? json::Value(nullptr) : OldModel;
  if (Error E = exportJSON(JSON))
    return E;

  Command Lines{trialsLine(Result->Seen)};
  if (const auto &Kept = Result->Seen.Reproducers; !Kept.empty())
    Lines.push_back(formatv("{0} kept; to see the first ({1}): sh {2}",
                            counted(Kept.size(), "reproducer"),
                            Kept.front().Kind,
                            shellQuote(Kept.front().Script)));
  if (Result->Seen.Thesis)
    append_range(Lines, thesisLines(*Result->Seen.Thesis, Result->Trained));
  append_range(Lines, outcomeLines(*Result, OldModel));
  append_range(Lines, evidenceLines(Result->Trained, Result->Seen));
  Lines.push_back("build with: " +
                  (Gcc.empty()
                       ? buildCommand(Result->Trained, Output, toolCommand())
                       : shellLine({Gcc, "-" + Result->Trained.Level,
                                    "@" + Output + ".rsp"}) +
                             " ...") +
                  (LinkModules.empty() ? "" : " " + shellQuote(LinkModules)));
  Lines.push_back("see why: " + toolCommand() + " report " +
                  shellQuote(Output) +
                  (Store.empty() ? "" : " --store " + shellQuote(Store)) +
                  " -o report.html");
  for (const std::string &Line : Lines)
    outs() << printable(Line) << '\n';
  return Error::success();
}
