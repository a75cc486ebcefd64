//===- Toolchain.cpp - The program, and the means to build it -------------===//

#include "Poset/Train/Toolchain.h"
#include "Poset/Build/DescribeImages.h"
#include "Poset/Capture/Gcc.h"
#include "Poset/Capture/OneModule.h"
#include "Poset/Capture/Regions.h"
#include "Poset/Evaluate/Layouts.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include <ctime>

using namespace llvm;
using namespace poset;

static Error checkOptions(const TrainOptions &Options) {
  Command Inputs = filesNamedByWorkloads(Options.Work);
  append_range(Inputs, Options.Source.Inputs);
  append_range(Inputs, Options.Setup.Sent);
  append_range(Inputs, make_second_range(Options.Results.Rivals));
  for (StringRef Flag : Options.Source.Flags) {
    // As in @FILE and -Wl,--script=FILE.
    SmallVector<StringRef> Pieces{Flag};
    SplitString(Flag, Pieces, "@,=");
    append_range(Inputs, map_range(Pieces, std::mem_fn(&StringRef::str)));
  }
  Inputs.insert(Inputs.end(),
                {Options.Source.BuiltBinary, Options.Source.CompileCommands,
                 Options.Setup.Clang, Options.Source.Gcc});
  if (!Options.Source.CompileCommands.empty())
    Inputs.push_back(Options.Source.CompileCommands + "/compile_commands.json");
  for (const Workload &W : concat<const Workload>(Options.Work.Workloads,
                                                  Options.Work.Validations)) {
    Inputs.push_back(W.Input);
    append_range(Inputs, W.CheckFiles);
  }
  if (Options.Source.borrowsBuild() &&
      !(Options.Source.Gcc + Options.Source.LinkedModule).empty())
    return createStringError("--gcc and --link-modules need the inputs listed, "
                             "without --build or -p");
  if (Options.Work.Workloads.empty() && !isStatic(Options.Measuring.Goal))
    return createStringError(
        "the " + nameOf(Options.Measuring.Goal) +
        " objective needs a workload; give one with --run");
  return checkOutputs(Options.Results.Outputs, Inputs);
}

Expected<Project> poset::describeProject(const TrainOptions &Options,
                                         const Model *Earlier) {
  if (Error E = checkOptions(Options))
    return E;
  if (!Options.Source.BuildScript.empty())
    return Project();
  Command Flags = Options.Source.Flags;
  // A level that was a switch is not the user's.
  StringRef Level =
      Earlier && SwitchSet{Earlier->Switches}.memberOf("level").empty()
          ? StringRef(Earlier->Level)
      : isStatic(Options.Measuring.Goal) ? "Oz"
                                         : "O3";
  append_range(Flags, Options.Source.Switches.flags());
  Expected<Project> P =
      Options.Source.CompileCommands.empty()
          ? listedProject(Options.Setup.Clang, Options.Source.Inputs, Flags,
                          Level)
          : readCompileCommands(Options.Setup.Clang,
                                Options.Source.CompileCommands,
                                Options.Source.Inputs, Flags);
  if (P)
    P->Flags.resize(P->Flags.size() - Options.Source.Switches.flags().size());
  return P;
}

StringRef TrainOptions::findBarToSwitches() const {
  return Keep.ConstantTime              ? "--constant-time"
         : !Keep.Functions.empty()      ? "--exclude-function"
         : !Source.LinkedModule.empty() ? "--link-modules"
         : Search.Thesis                ? "--gcc or the thesis's strategy"
         : Search.isForOtherCode()      ? "--strategy=rules"
         : Measuring.Goal == Objective::IRSize ? "ir-size"
                                               : "";
}

static Error checkRunsCandidates(StringRef Role, StringRef Script,
                                 const Program &P) {
  if (Script.contains("{exe}") || P.isSharedLibrary())
    return Error::success();
  return createStringError(Role + " '" + Script +
                           "' lacks {exe}, so it would not run candidates");
}

static Error checkProgram(const TrainOptions &Options, const Program &P) {
  for (const Workload &W : concat<const Workload>(Options.Work.Workloads,
                                                  Options.Work.Validations)) {
    if (!P.isLinked())
      return createStringError(Twine(Options.Source.BuildScript.empty()
                                         ? "with -c nothing is linked"
                                         : "--exe is not linked") +
                               ", so nothing can be run");
    if (Error E =
            checkRunsCandidates(W.Serve.empty() ? "the workload" : "--serve",
                                W.Serve.empty() ? W.Run : W.Serve, P))
      return E;
  }
  if (!Options.Work.Test.empty() && Options.Source.BuildScript.empty()) {
    if (!P.isLinked())
      return createStringError(
          "with -c nothing is linked, so --test needs --build");
    if (Error E = checkRunsCandidates("without --build, --test",
                                      Options.Work.Test, P))
      return E;
  }
  if (Options.Results.KeepBinary && !P.isLinked() &&
      P.Units.size() + P.OtherObjects.size() > 1)
    return createStringError("with several objects and no link there is no one "
                             "binary to save");
  if (StringRef Bar = Options.findBarToSwitches();
      P.IsByOtherCompiler && !Bar.empty())
    return createStringError(
        "the build names another compiler, and clang in its place changes how "
        "every function is built, so it does not go with " +
        Bar);
  if (!P.isLinked() && Options.Search.Explore &&
      Options.Source.BuildScript.empty())
    return createStringError(
        "with -c nothing is linked, which --explore needs");
  if (!Options.Source.Switches.Collects &&
      (P.hasFlag("-fprofile-instrument=") ||
       P.hasFlag("-coverage-notes-file") || P.hasFlag("-coverage-data-file")))
    return createStringError("a build that collects a profile cannot be tuned; "
                             "train with -fprofile-use");
  Command Inputs = dependencies(P);
  erase(Inputs, absolutePath(Options.Source.LinkedModule));
  return checkOutputs(Options.Results.Outputs, Inputs);
}

Error Toolchain::captureForClang(const TrainOptions &Options,
                                 TrainObserver &Observer) {
  Expected<std::string> Directory = Client.makeDirectory();
  if (!Directory)
    return Directory.takeError();
  auto Run = [&](ArrayRef<Command> Lines) {
    return Client.runAll("clang", Lines);
  };
  if (StringRef Path = Options.Source.LinkedModule; !Path.empty())
    if (Error E = linkIntoOneModule(Code.Commands, Path, *Directory, Run)
                      .moveInto(Code.Commands))
      return E;
  if (Error E = captureProgram(Code.Commands, *Directory, Run)
                    .moveInto(Code.Captured))
    return E;
  if (Error E = checkProgram(Options, Code.Captured))
    return E;
  Queries = {Options.Measuring.Goal == Objective::IRSize, Options.Keep.MaxFrame,
             Options.Keep.Functions, Code.Captured.hasFlag("-ffreestanding"),
             Options.Search.Thesis.has_value()};
  Queries.AsIfLinked = Options.Search.isForOtherCode();
  Queries.ListSections =
      Code.Captured.isLinked() && definesRegions(Code.Captured.Links.front());
  Expected<OptimizationLevel> Level = parseLevel(Code.Captured.Level);
  if (!Level)
    return Level.takeError();
  Code.Vocab = stockVocabulary(*Level, Queries.ForThesis);
  Client.pool().addSetup({ask(LoadRequest{Code.Captured, Queries})});
  Expected<DescribeRequest::Reply> Loaded =
      Client.pool().fetch(DescribeRequest());
  if (!Loaded)
    return Loaded.takeError();
  Code.Functions = std::move(Loaded->Functions);
  Code.Choices = std::move(Loaded->Choices);
  Code.LargeFrom = Options.Source.LargeFrom;
  if (Error E = readSourceFacts(Code.Captured).moveInto(Code.Source))
    return E;
  if (Code.Captured.IsByOtherCompiler) {
    External = createOtherCompilersBuilder(Client, Code, Options.Keep.MaxFrame);
    return Error::success();
  }
  External = createClangBuilder(Client, Code, Options.Setup.Plugin,
                                Options.Keep.MaxFrame);
  InProcess = std::make_unique<InProcessBuilder>(Client, Code,
                                                 Options.Measuring.MemoryLimit);

  if (Code.Functions.empty())
    return createStringError("the inputs define no function to optimise");
  size_t OptNone =
      count_if(Code.Functions, std::mem_fn(&FunctionInfo::OptNone));
  StringRef Remedy = "make IR with 'clang -O3 -Xclang -disable-llvm-passes "
                     "-emit-llvm', not at -O0";
  if (OptNone == Code.Functions.size())
    return createStringError(
        "every function is marked optnone, so no pass would run; " + Remedy);
  if (2 * OptNone >= Code.Functions.size())
    Observer.warning(formatv("{0} of {1} functions are marked optnone, and "
                             "passes skip them; {2}",
                             OptNone, Code.Functions.size(), Remedy));
  return Error::success();
}

void Toolchain::useUsersLinker(const Twine &Reason, TrainObserver &Observer) {
  Observer.note(
      "linking candidates with '" + Code.Captured.Links.front().Line.front() +
      "', which is slower, since lld cannot stand in for it: " + Reason);
  Code.Captured.UsesLld = false;
  Client.pool().addSetup({ask(LoadRequest{Code.Captured, Queries})});
}

Error Toolchain::findRegions(StringRef Objects, const Constraints &Keep) {
  if (Queries.ListSections) {
    Link Probe = Code.Captured.Links.front();
    Expected<std::string> Directory = Client.makeDirectory();
    if (!Directory)
      return Directory.takeError();
    if (Error E = probeRegions(Probe))
      return E;
    if (Error E = Probe.makeStage(Objects, *Directory))
      return E;
    auto Ends = Client.execute(Probe.command(*Directory));
    if (!Ends)
      return Ends.takeError();
    // If it fails for another reason, so does the baseline, which says why.
    if (Ends->front().Status == Fault::None)
      if (Error E = readRegions(binaryPath(*Directory)).moveInto(Code.Regions))
        return E;
    discardDirectory(*Directory);
  }
  for (const auto &[Name, Bytes] : Keep.Regions) {
    auto It = find_if(Code.Regions, [&, &Name = Name](const MemoryRegion &R) {
      return R.Name == Name;
    });
    if (It == Code.Regions.end())
      return createStringError(
          "--max-region names '" + Name + "', but the link has " +
          (Code.Regions.empty()
               ? "no memory regions"
               : "only " + join(map_range(Code.Regions,
                                          std::mem_fn(&MemoryRegion::Name)),
                                ", ")));
    It->Budget = std::min(It->Length, Bytes);
  }
  return Error::success();
}

Error Toolchain::allowOverflow() {
  Code.StrictLink = Code.Captured.Links.front();
  if (Error E = relaxRegions(Code.Captured.Links.front()))
    return E;
  Client.pool().addSetup({ask(LoadRequest{Code.Captured, Queries})});
  return Error::success();
}

void Toolchain::holdTo(const OwnBuild &Own, const Constraints &Keep) {
  if (Own.Shipped.empty())
    return;
  Allowances Allowed{Keep.MaxStack, Keep.MaxFrame,
                     Own.Level != Code.Captured.Level, Own.Regions};
  Code.findUnused(Own.Shipped);
  Code.Roles = findRoles(Own.Shipped.front(), Code.Source);
  External->holdTo({Own.Shipped, Allowed});
  HoldRequest Request{
      {Code.Commands.Trained.StandsIn ? Own.Shipped : Own.Searched, Allowed},
      Code.Roles};
  Client.pool().addSetup({ask(Request)});
  if (Cluster *Remote = Client.cluster())
    Remote->pool().addSetup({ask(Request)});
}

Expected<std::string> Toolchain::importBinary(StringRef Path) {
  Expected<std::string> Directory = Client.makeDirectory();
  if (!Directory)
    return Directory;
  if (Error E = copyBinary(Path, *Directory))
    return E;
  if (Cluster *Remote = Client.cluster())
    if (Error E = Remote->send(*Directory))
      return E;
  return Directory;
}

Expected<BuildResult> Toolchain::importBuild(BuildResult Built) {
  if (!Code.Captured.isLinked())
    return Built;
  std::string From = Built.Directory;
  if (Error E = importBinary(Built.binary()).moveInto(Built.Directory))
    return E;
  if (Error E = copyLayouts(From, Built.Directory))
    return E;
  return Built;
}

Error poset::copyLayouts(StringRef From, StringRef To) {
  for (StringRef Layout : listDirectory(layoutsDirectory(From))) {
    std::string Copy = (To + Layout.substr(From.size())).str();
    if (Error E = makeParent(Copy + "/"))
      return E;
    if (Error E = copyBinary(binaryPath(Layout), Copy))
      return E;
  }
  return Error::success();
}

Error poset::copyBinary(StringRef Path, StringRef Directory) {
  for (StringRef Library : listDirectory(companionDirectory(Path)))
    if (Error E = copyFile(Library, libraryDirectory(Directory) + "/" +
                                        sys::path::filename(Library).str()))
      return E;
  Expected<std::string> Contents = readFile(Path);
  return Contents ? writeScratchFile(binaryPath(Directory), *Contents,
                                     /*Executable=*/true)
                  : Contents.takeError();
}

Error Toolchain::captureForGcc(const TrainOptions &Options) {
  Project &P = Code.Commands;
  if (Error E = switchToGcc(P, Options.Source.Gcc))
    return E;
  const Compilation &First = P.Compilations.front();
  Code.Kind = GccKind;
  Code.Captured = {{}, First.level(), {}, P.Links, P.Name};
  for (const Compilation &C : P.Compilations)
    Code.Captured.Units.push_back(
        {C.Source, C.File, "", {}, C.Directory, C.Object});
  if (Error E = parseLevel(First.level()).takeError())
    return E;
  auto Run = [&](ArrayRef<Command> Lines) {
    return Client.runAll("gcc", Lines);
  };
  if (Error E = findGccFlags(First, Run).moveInto(Code.Vocab))
    return E;
  External = createGccBuilder(Client, Code);
  return checkProgram(Options, Code.Captured);
}

static Error reachRemote(const SetupOptions &Setup, const WorkloadOptions &Work,
                         BuildClient &Client) {
  std::vector<Workload> All = Work.Workloads;
  append_range(All, Work.Validations);
  std::vector<std::string> Paths = filesNamedByWorkloads(Work);
  append_range(Paths, Setup.Sent);
  Expected<FileBundle> Files = FileBundle::pack(All, Paths);
  return Files ? Client.reach(Setup.Remote, std::move(*Files))
               : Files.takeError();
}

Error Toolchain::start(const TrainOptions &Options, Budget &Time,
                       TrainObserver &Observer) {
  Client.stopWhen([&Time] { return Time.poll(); });
  if (Error E = Client.start(
          Options.Setup.Worker, Options.Setup.Jobs,
          [&Observer](const Twine &Message) { Observer.warning(Message); }))
    return E;
  if (!Options.Setup.Remote)
    return Error::success();
  Time.beginFor("waiting for the launcher", Time.secondsLeft());
  return reachRemote(Options.Setup, Options.Work, Client);
}

Error Toolchain::capture(const TrainOptions &Options, const FileChoice &Choice,
                         TrainObserver &Observer) {
  std::string Began = std::to_string(std::time(nullptr));
  // Sources that are compiled again must get the same __DATE__ and __TIME__.
  if (Options.Source.Gcc.empty() && !sys::Process::GetEnv("SOURCE_DATE_EPOCH"))
    for (Compilation &C : Code.Commands.Compilations)
      C.Line.insert(C.Line.end(),
                    {"-Xclang", "-source-date-epoch", "-Xclang", Began});
  if (Options.Source.borrowsBuild())
    if (Error E = chooseFiles(Options, Choice, Client, Code, Observer))
      return E;
  if (Error E = Options.Source.Gcc.empty() ? captureForClang(Options, Observer)
                                           : captureForGcc(Options))
    return E;
  Client.expectBinariesOf(Code.Captured);
  return Error::success();
}
