//===- FileChoice.cpp - Choose the files of a project to tune -------------===//
//
// Candidates recompile only the files chosen here, and link them with the
// objects that the others had. The model then applies to those files alone, so
// what ships is still what was measured.
//
//===----------------------------------------------------------------------===//

#include "Poset/Build/StableDigest.h"
#include "Poset/Capture/Driver.h"
#include "Poset/Capture/Regions.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ChoiceCalls.h"
#include "Poset/Pipeline/Drift.h"
#include "RecordedBuild.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include <numeric>
#include <set>

using namespace llvm;
using namespace poset;

static Error readProject(const RecordedBuild &Run, const SourceOptions &Source,
                         BuildClient &Client, TunableProgram &Code,
                         TrainObserver &Observer) {
  Code.BuildFailure = Run.Failure;
  Command Foreign;
  Error Unread = readRecording(Run.Request, Run.Directory, Code.Kept, Foreign)
                     .moveInto(Code.Commands);
  if (!Code.BuildFailure.empty() &&
      (Unread || Code.Commands.Links.empty() ||
       !definesRegions(Code.Commands.Links.front()))) {
    consumeError(std::move(Unread));
    return createStringError(Code.BuildFailure);
  }
  if (Unread)
    return Unread;
  // The switches may be what makes it fit.
  if (!Source.Switches.empty())
    Code.BuildFailure.clear();
  if (Error E = Client.runBeside(Code.Commands.Binaries))
    return E;
  if (!Foreign.empty())
    Observer.warning(
        formatv("the build did not compile {0} that it links, such as '{1}'; "
                "to tune those that are only up to date, clean first",
                counted(Foreign.size(), "object"), Foreign.front()));
  return Error::success();
}

/// Puts the baseline's object of every file in Code.Kept.
static Error keepObjects(BuildClient &Client, TunableProgram &Code) {
  if (Error E = makeBuildDirectories(Code.Commands, Code.Kept))
    return E;
  std::vector<Command> Lines;
  std::vector<Compilation *> Owners;
  for (Compilation &C : Code.Commands.Compilations) {
    std::string Object = within(Code.Kept, C.Object);
    if (C.Built.empty()) {
      Lines.push_back(C.command(Object));
      Owners.push_back(&C);
    } else if (std::error_code EC =
                   sys::fs::create_hard_link(C.Built, Object)) {
      return createFileError(C.Built, EC);
    }
  }
  Expected<std::vector<Execution>> Ends = Client.execute(Lines);
  if (!Ends)
    return Ends.takeError();
  for (auto [End, Owner] : zip(*Ends, Owners)) {
    if (End.Status != Fault::None)
      return createStringError("clang " + End.Messages);
    Owner->Seconds = std::max(Owner->Seconds, End.Seconds);
  }
  return Error::success();
}

namespace {
using Weights = std::vector<uint64_t>;

/// The baseline, linked to see where its bytes come from and its time goes.
class FileProfiler {
public:
  FileProfiler(const TrainOptions &Options, BuildClient &Client,
               const TunableProgram &Code)
      : Options(Options), Client(Client), Code(Code) {}

  /// Each compilation's share of the binaries.
  Expected<Weights> bytes();
  /// The files that have nearly all of the workloads' time; none if that cannot
  /// be told. Comes after bytes(), which links.
  Expected<Command> hotFiles(TrialStore &Store);

private:
  Expected<Weights> samples();
  Expected<Weights> weigh(ArrayRef<Hit> Samples) const;

  const TrainOptions &Options;
  BuildClient &Client;
  const TunableProgram &Code;
  Program Linked;
  std::string Directory;
};
} // namespace

Expected<Weights> FileProfiler::weigh(ArrayRef<Hit> Samples) const {
  auto ByInput = weighInputs(Linked, Directory, Samples);
  if (!ByInput)
    return ByInput.takeError();
  StringMap<uint64_t> AsMember;
  for (const Intermediate &Library : Linked.Intermediates)
    for (StringRef Member : Library.Members)
      AsMember[Member] += ByInput->lookup(
          Library.Path + "(" + sys::path::filename(Member).str() + ")");
  Weights Result;
  for (const Compilation &C : Code.Commands.Compilations)
    Result.push_back(ByInput->lookup(within(Code.Kept, C.Object)) +
                     AsMember.lookup(within(Code.Kept, C.Object)));
  return Result;
}

Expected<Weights> FileProfiler::bytes() {
  Project Whole = Code.Commands;
  if (Error E =
          Whole.narrow(std::vector<bool>(Whole.Compilations.size()), Code.Kept))
    return E;
  if (Error E = Client.makeDirectory().moveInto(Directory))
    return E;
  if (Error E = captureProgram(Whole, Directory, [&](ArrayRef<Command> Lines) {
                  return Client.runAll("clang", Lines);
                }).moveInto(Linked))
    return E;
  if (Link &Main = Linked.Links.front(); definesRegions(Main))
    if (Error E = relaxRegions(Main))
      return E;
  std::string Complaint;
  for (bool WithLld : {true, false}) {
    Linked.UsesLld = WithLld;
    Expected<BuildResult> Built =
        Client.pool().fetch(RelinkRequest{Linked, Directory, Directory});
    if (!Built)
      return Built.takeError();
    if (Built->succeeded())
      return weigh({});
    Complaint = Built->Detail;
  }
  return createStringError("the baseline does not link: " + Complaint +
                           (Options.Source.BuildScript.empty()
                                ? "\nlist the files of one program, and give "
                                  "its libraries after '--'"
                                : ""));
}

Expected<Weights> FileProfiler::samples() {
  Client.expectBinariesOf(Linked);
  auto Samples =
      Client.takeSamples(Options.Work.Workloads, binaryPath(Directory),
                         Options.Measuring.baselineLimits());
  if (!Samples)
    return Samples.takeError();
  return countSamples(*Samples) < MinSamples ? Weights() : weigh(*Samples);
}

static bool isTunable(const Compilation &C) {
  return C.HasIR && !errorToBool(parseLevel(C.level()).takeError());
}

/// The level that the search's edits are made to: that of \p Earlier, or else
/// the one with most of \p Weight. They carry over to the others.
static Expected<std::string> chooseLevel(const TunableProgram &Code,
                                         const Model *Earlier,
                                         TrainObserver &Observer,
                                         ArrayRef<uint64_t> Weight) {
  std::map<std::string, uint64_t> ByLevel;
  for (auto [C, Own] : zip(Code.Commands.Compilations, Weight))
    if (isTunable(C) && Own)
      ByLevel[C.level()] += Own;
  if (ByLevel.empty())
    return createStringError(
        "none of the code that matters is C or C++ compiled at -O2, -O3, -Os "
        "or -Oz; choose a release build, or add such a flag after '--'");
  constexpr double Tolerated = 0.25;
  auto Tunable = make_second_range(ByLevel);
  double Rest = 1 - std::accumulate(Tunable.begin(), Tunable.end(), 0.0) /
                        std::accumulate(Weight.begin(), Weight.end(), 0.0);
  if (Rest > Tolerated && !Code.Commands.Trained.StandsIn)
    Observer.warning(
        formatv("{0:P0} of the code that matters is assembly or is "
                "compiled below -O2, and stays as it is",
                Rest));
  if (Earlier && ByLevel.count(Earlier->Level))
    return Earlier->Level;
  return max_element(ByLevel, less_second())->first;
}

/// The fewest files that have nearly all of \p Samples.
static Command findHotFiles(const Project &P, ArrayRef<uint64_t> Samples) {
  constexpr double WantedShare = 0.95;
  std::vector<std::pair<uint64_t, std::string>> Ranked;
  double Left = 0;
  for (auto [C, Own] : zip(P.Compilations, Samples))
    if (isTunable(C) && Own) {
      Ranked.emplace_back(Own, C.File);
      Left += WantedShare * double(Own);
    }
  sort(Ranked);
  Command Files;
  for (; !Ranked.empty() && Left > 0; Ranked.pop_back()) {
    Left -= double(Ranked.back().first);
    Files.push_back(Ranked.back().second);
  }
  return Files;
}

static Expected<std::string> fingerprintProject(const WorkloadOptions &Work,
                                                const TunableProgram &Code) {
  json::Array Parts;
  for (const Workload &W : Work.Workloads)
    Parts.push_back(W.Serve + W.Run);
  for (const Compilation &C : Code.Commands.Compilations) {
    Expected<StableDigest> Object =
        takeStableDigest(within(Code.Kept, C.Object));
    if (!Object)
      return Object.takeError();
    Parts.push_back({C.File, Object->Digest});
  }
  return digest(formatv("{0}", json::Value(std::move(Parts))).str());
}

Expected<Command> FileProfiler::hotFiles(TrialStore &Store) {
  Expected<std::string> Key = fingerprintProject(Options.Work, Code);
  if (!Key)
    return Key.takeError();
  Expected<json::Value> Earlier = Store.decision(*Key);
  if (!Earlier || (!Options.Results.Fresh && !Earlier->getAsNull()))
    return decodeAs<Command>(std::move(Earlier), "stored files");
  Expected<Weights> Samples = samples();
  if (!Samples)
    return Samples.takeError();
  // Nothing is stored, so that the remedy takes effect.
  if (!Client.canSample())
    return Command();
  Command Hot = findHotFiles(Code.Commands, *Samples);
  if (Error E = Store.putDecision(*Key, Hot))
    return E;
  return Hot;
}

static bool isAmong(const Compilation &C, ArrayRef<std::string> Files) {
  return any_of(Files, [Path = absolutePath(C.Source, C.Directory)](
                           StringRef File) { return matchesFile(Path, File); });
}

/// Until LTO has merged them, files have no code to weigh.
static bool canSurvey(const Project &P) {
  return !P.Links.empty() && !P.IsByOtherCompiler &&
         none_of(P.Compilations, [](const Compilation &C) {
           return C.HasIR && any_of(C.Line, [](StringRef Flag) {
                    return Flag.starts_with("-flto");
                  });
         });
}

/// A choice must have one value in the whole program, cold files included.
static bool hasChoices(const TunableProgram &Code, const Compilation &C) {
  std::string Object =
      expectedToOptional(readFile(within(Code.Kept, C.Object))).value_or("");
  return StringRef(Object).contains(ChoicesMarker);
}

/// How much each compilation matters; zero if it is not to be tuned.
static Expected<Weights> weighFiles(const TrainOptions &Options,
                                    const FileChoice &Choice,
                                    BuildClient &Client,
                                    const TunableProgram &Code) {
  const Project &P = Code.Commands;
  Weights Weight(P.Compilations.size(), 1);
  Command Files;
  if (canSurvey(P)) {
    FileProfiler Profiler(Options, Client, Code);
    if (Error E = Profiler.bytes().moveInto(Weight))
      return E;
    if (Choice.Store && isTimed(Options.Measuring.Goal) &&
        !Options.Source.AllFiles)
      if (Error E = Profiler.hotFiles(*Choice.Store).moveInto(Files))
        return E;
  }
  if (Choice.Earlier && Choice.Earlier->OnlySources &&
      (!Choice.Store || !Files.empty()))
    for (const SourceFile &Source : Choice.Earlier->Sources)
      Files.push_back(Source.File);
  for (auto [C, Own] : zip(P.Compilations, Weight))
    if (!Files.empty() && !isAmong(C, Files) && !hasChoices(Code, C))
      Own = 0;
  return Weight;
}

Error poset::chooseFiles(const TrainOptions &Options, const FileChoice &Choice,
                         BuildClient &Client, TunableProgram &Code,
                         TrainObserver &Observer) {
  if (Error E = Client.makeDirectory().moveInto(Code.Kept))
    return E;
  RecordedBuild Run;
  if (!Options.Source.BuildScript.empty()) {
    if (Error E = RecordedBuild::make(Options.Source, Options.Setup, Client)
                      .moveInto(Run))
      return E;
    if (Error E = readProject(Run, Options.Source, Client, Code, Observer))
      return E;
  }
  Project &P = Code.Commands;
  P.findExplicitFlags();
  if (P.keepsObjects())
    if (Error E = keepObjects(Client, Code))
      return E;
  if (!P.Trained.StandsIn)
    discardDirectory(Run.Directory);
  if (const LeftFiles &Left = P.Trained.Left;
      !Left.empty() &&
      none_of(P.Compilations, std::mem_fn(&Compilation::HasIR)))
    return createStringError(
        formatv("every file would stay with {0}, as '{1}' does: {2}",
                P.Trained.Compiler, Left.begin()->first, Left.begin()->second));
  for (const std::string &Warning : P.Warnings)
    Observer.warning(Warning);
  if (!Options.Source.CompileCommands.empty() && !P.Links.empty())
    if (Error E = dropRepeatedEntries(P, Code.Kept))
      return E;

  Expected<Weights> Weight = weighFiles(Options, Choice, Client, Code);
  if (!Weight)
    return Weight.takeError();
  Expected<std::string> Level =
      chooseLevel(Code, Choice.Earlier, Observer, *Weight);
  if (!Level)
    return Level.takeError();

  P.Level = *Level;
  // A model that is only being measured applies at its own levels alone.
  auto IsWanted = [&](const Compilation &C) {
    return isTunable(C) &&
           (Choice.Store || !Choice.Earlier || C.level() == P.Level ||
            is_contained(Choice.Earlier->OtherLevels, C.level()));
  };
  // The plugin goes by names, so all that answer to one must be measured.
  Command Files;
  for (auto [C, Own] : zip(P.Compilations, *Weight))
    if (Own && IsWanted(C))
      Files.push_back(C.File);
  std::vector<bool> Wanted;
  std::set<std::string> Levels;
  for (const Compilation &C : P.Compilations) {
    Wanted.push_back(IsWanted(C) && isAmong(C, Files));
    if (Wanted.back())
      Levels.insert("-" + C.level());
    else if (isTunable(C))
      Code.Untuned.push_back(C.File);
  }
  if (!P.IsByOtherCompiler)
    Observer.note(formatv("tuning {0} of the project's {1}, at {2}",
                          count(Wanted, true), counted(Wanted.size(), "file"),
                          join(Levels, " and ")));
  return P.narrow(Wanted, Code.Kept);
}
