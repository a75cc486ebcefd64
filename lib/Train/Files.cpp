//===- Files.cpp - Choose the files of a project to tune ------------------===//
//
// Candidates recompile only the files chosen here, and link them with the
// objects that the others had. The model then applies to those files alone, so
// what ships is still what was measured.
//
//===----------------------------------------------------------------------===//

#include "Poset/Support/Files.h"
#include "Poset/Evaluate/Focus.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ChoiceCalls.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Program/Recording.h"
#include "Poset/Store/TrialStore.h"
#include "Session.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"
#include <numeric>

using namespace llvm;
using namespace poset;

static Error runUsersBuild(Session &S) {
  const TrainOptions &Options = S.Options;
  BuildRequest Request{Options.BuildScript, Options.BuiltBinary, Options.Clang,
                       sys::path::parent_path(Options.Worker).str(),
                       Options.Flags};
  Expected<Command> Line = startRecording(Request, S.Kept);
  if (!Line)
    return Line.takeError();
  SaveAndRestore Activity(S.Now.Activity, StringRef("running the build"));
  Execution Build;
  S.Pool.execute(*Line, Build);
  if (Error E = S.Pool.wait())
    return E;
  if (Build.How != Fault::None)
    return createStringError("the build " + Build.Messages);
  Command Foreign;
  if (Error E = readRecording(Request, S.Kept, Foreign).moveInto(S.Commands))
    return E;
  if (!Foreign.empty())
    S.warn(
        formatv("the build did not compile {0} that it links, such as '{1}'; "
                "to tune those that are only up to date, clean first",
                counted(Foreign.size(), "object"), Foreign.front()));
  return Error::success();
}

/// Puts the baseline's object of every file in S.Kept.
static Error keepObjects(Session &S) {
  if (Error E = makeBuildDirectories(S.Commands, S.Kept))
    return E;
  std::vector<Command> Lines;
  for (const Compilation &C : S.Commands.Compilations) {
    if (C.Built.empty())
      Lines.push_back(C.command(within(S.Kept, C.Object)));
    else if (std::error_code EC =
                 sys::fs::rename(C.Built, within(S.Kept, C.Object)))
      return createFileError(C.Built, EC);
  }
  return S.runAll(Lines).takeError();
}

namespace {
using Weights = std::vector<uint64_t>;

/// The baseline, linked to see where its bytes come from and its time goes.
class FileProfiler {
public:
  explicit FileProfiler(Session &S) : S(S) {}

  /// Each compilation's share of the binaries.
  Expected<Weights> bytes();
  /// The same of the workloads' time; empty if that cannot be told. Comes after
  /// bytes(), which links.
  Expected<Weights> samples();

private:
  Expected<Weights> weigh(ArrayRef<Hit> Samples) const;

  Session &S;
  Program Linked;
  std::string Directory;
};
} // namespace

Expected<Weights> FileProfiler::weigh(ArrayRef<Hit> Samples) const {
  auto ByInput = weighInputs(Linked, Directory, Samples);
  if (!ByInput)
    return ByInput.takeError();
  StringMap<uint64_t> AsMember;
  for (const Archive &A : S.Commands.Archives)
    for (StringRef Member : A.Members)
      AsMember[Member] +=
          ByInput->lookup(within(S.Kept, A.Path) + "(" +
                          sys::path::filename(Member).str() + ")");
  Weights Result;
  for (const Compilation &C : S.Commands.Compilations)
    Result.push_back(ByInput->lookup(within(S.Kept, C.Object)) +
                     AsMember.lookup(C.Object));
  return Result;
}

Expected<Weights> FileProfiler::bytes() {
  Project Whole = S.Commands;
  if (Error E =
          Whole.narrow(std::vector<bool>(Whole.Compilations.size()), S.Kept))
    return E;
  if (Error E = S.Pool.makeDirectory().moveInto(Directory))
    return E;
  if (Error E = captureProgram(Whole, Directory, [&](ArrayRef<Command> Lines) {
                  return S.runAll(Lines);
                }).moveInto(Linked))
    return E;
  Expected<BuildResult> Built = S.Pool.link(Linked, {Directory, Directory});
  if (!Built)
    return Built.takeError();
  if (Built->How != Fault::None)
    return createStringError(
        "lld, which links the candidates, cannot link the baseline: " +
        Built->Detail +
        (S.Options.BuildScript.empty() ? "\nlist the files of one program, and "
                                         "give its libraries after '--'"
                                       : ""));
  return weigh({});
}

Expected<Weights> FileProfiler::samples() {
  S.Pool.expectBinariesOf(Linked);
  auto Samples = takeSamples(S.Pool, S.Options.Workloads, binaryPath(Directory),
                             S.Options.Measuring.baselineLimits());
  if (!Samples)
    return Samples.takeError();
  return countSamples(*Samples) < MinSamples ? Weights() : weigh(*Samples);
}

static bool isTunable(const Compilation &C) {
  return C.HasIR && !errorToBool(parseLevel(C.level()).takeError());
}

/// A model has one level, so this takes the one with most of \p Weight.
static Expected<std::string> chooseLevel(Session &S,
                                         ArrayRef<uint64_t> Weight) {
  std::map<std::string, uint64_t> ByLevel;
  for (auto [C, Own] : zip(S.Commands.Compilations, Weight))
    if (isTunable(C) && Own)
      ByLevel[C.level()] += Own;
  if (ByLevel.empty())
    return createStringError(
        "none of the code that matters is C or C++ compiled at -O2, -O3, -Os "
        "or -Oz; choose a release build, or add such a flag after '--'");
  auto Best = max_element(ByLevel, less_second());
  constexpr double Tolerated = 0.25;
  double Rest = 1 - double(Best->second) /
                        std::accumulate(Weight.begin(), Weight.end(), 0.0);
  if (Rest > Tolerated)
    S.warn(formatv(
        "{0:P0} of the code that matters is assembly or is not compiled "
        "at -{1}, and stays as it is",
        Rest, Best->first));
  return Best->first;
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

static Expected<std::string> fingerprintProject(const Session &S) {
  json::Array Parts;
  for (const Workload &W : S.Options.Workloads)
    Parts.push_back(W.Run);
  for (const Compilation &C : S.Commands.Compilations) {
    Expected<std::string> Object = readFile(within(S.Kept, C.Object));
    if (!Object)
      return Object.takeError();
    Parts.push_back({C.File, digest(*Object)});
  }
  return digest(formatv("{0}", json::Value(std::move(Parts))).str());
}

/// None, if sampling does not work for this program.
static Expected<Command> recallHotFiles(Session &S, FileProfiler &Baseline,
                                        TrialStore &Store) {
  Expected<std::string> Key = fingerprintProject(S);
  if (!Key)
    return Key.takeError();
  Expected<json::Value> Earlier = Store.decision(*Key);
  if (!Earlier || (!S.Options.Fresh && !Earlier->getAsNull()))
    return decodeAs<Command>(std::move(Earlier), "stored files");
  Expected<Weights> Samples = Baseline.samples();
  if (!Samples)
    return Samples.takeError();
  // Nothing is stored, so that the remedy takes effect.
  if (!S.Pool.canSample())
    return Command();
  Command Hot = findHotFiles(S.Commands, *Samples);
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
  return !P.Links.empty() && none_of(P.Compilations, [](const Compilation &C) {
    return any_of(C.Line,
                  [](StringRef Flag) { return Flag.starts_with("-flto"); });
  });
}

/// A choice must have one value in the whole program, cold files included.
static bool hasChoices(const Session &S, const Compilation &C) {
  std::string Object =
      expectedToOptional(readFile(within(S.Kept, C.Object))).value_or("");
  return StringRef(Object).contains(ChoicesMarker);
}

/// How much each compilation matters; zero if it is not to be tuned.
static Expected<Weights> weighFiles(Session &S, const FileChoice &Choice) {
  const Project &P = S.Commands;
  Weights Weight(P.Compilations.size(), 1);
  Command Files;
  if (canSurvey(P)) {
    FileProfiler Baseline(S);
    if (Error E = Baseline.bytes().moveInto(Weight))
      return E;
    if (Choice.Store && isTimed(S.Options.Measuring.Goal) &&
        !S.Options.AllFiles)
      if (Error E = recallHotFiles(S, Baseline, *Choice.Store).moveInto(Files))
        return E;
  }
  if (Choice.Earlier && Choice.Earlier->OnlySources &&
      (!Choice.Store || !Files.empty()))
    for (const SourceFile &Source : Choice.Earlier->Sources)
      Files.push_back(Source.File);
  for (auto [C, Own] : zip(P.Compilations, Weight))
    if (!Files.empty() && !isAmong(C, Files) && !hasChoices(S, C))
      Own = 0;
  return Weight;
}

Error poset::chooseFiles(Session &S, const FileChoice &Choice) {
  if (Error E = S.Pool.makeDirectory().moveInto(S.Kept))
    return E;
  if (!S.Options.BuildScript.empty())
    if (Error E = runUsersBuild(S))
      return E;
  Project &P = S.Commands;
  if (!P.Links.empty())
    if (Error E = keepObjects(S))
      return E;
  Expected<Weights> Weight = weighFiles(S, Choice);
  if (!Weight)
    return Weight.takeError();
  Expected<std::string> Level = chooseLevel(S, *Weight);
  if (!Level)
    return Level.takeError();

  // The plugin goes by names, so all that answer to one must be measured.
  Command Files;
  for (auto [C, Own] : zip(P.Compilations, *Weight))
    if (Own && C.HasIR && C.level() == *Level)
      Files.push_back(C.File);
  std::vector<bool> Wanted;
  Wanted.reserve(P.Compilations.size());
  for (const Compilation &C : P.Compilations)
    Wanted.push_back(C.HasIR && C.level() == *Level && isAmong(C, Files));
  S.Observer.note(formatv("tuning {0} of the project's {1}, at -{2}",
                          count(Wanted, true), counted(Wanted.size(), "file"),
                          *Level));
  return P.narrow(Wanted, S.Kept);
}
