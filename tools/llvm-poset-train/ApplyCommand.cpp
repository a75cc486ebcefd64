//===- ApplyCommand.cpp - Run a build with a model ------------------------===//

#include "Commands.h"
#include "Help.h"
#include "Poset/Capture/Recording.h"
#include "Poset/Model/Describe.h"
#include "Poset/Report/Printable.h"
#include "ProgramOptions.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/WithColor.h"
#include <fcntl.h>
#include <sys/stat.h>

using namespace llvm;
using namespace poset;

cl::SubCommand &poset::applyCommand() {
  static cl::SubCommand Apply("apply", "Run an unedited build with a model");
  return Apply;
}

static Text AppliedModel(cl::Positional, Topic::Program, cl::Required,
                         cl::desc("MODEL [-- COMPILER AND LINKER FLAGS]"),
                         cl::sub(applyCommand()));

/// The files that \p M needs compiled. Switches reach the whole program, and a
/// plan only the files that it tunes.
static TrainedProgram findProgram(const Configuration &Applied) {
  const Model &M = Applied.Tuning;
  TrainedProgram Trained = M.Program.value_or(TrainedProgram());
  if (M.Switches.empty()) {
    std::map<std::string, std::string> All = std::exchange(Trained.Files, {});
    for (const SourceFile &Source : M.Sources)
      Trained.Files[Source.File] = All[Source.File];
  }
  if (Applied.isBuiltin())
    return {};
  for (const SourceFile &Source : M.Sources)
    Trained.Files.try_emplace(Source.File);
  return Trained;
}

/// Sorts the files below this directory that end as those of \p Trained do.
static void findSources(const TrainedProgram &Trained,
                        std::multimap<std::string, std::string> &Own,
                        Command &Namesakes) {
  std::multimap<StringRef, StringRef> ByName;
  for (StringRef File : make_first_range(Trained.Files))
    ByName.emplace(sys::path::filename(File), File);
  for (const std::string &Path :
       ByName.empty() ? Command() : listFiles(absolutePath("."))) {
    bool Matches = false, IsOwn = false;
    for (const auto &[Name, File] :
         make_range(ByName.equal_range(sys::path::filename(Path)))) {
      if (!matchesFile(Path, File))
        continue;
      Matches = true;
      if (const std::string &Known = Trained.Files.at(File.str());
          !sys::fs::is_regular_file(Known) ||
          sys::fs::equivalent(Known, Path)) {
        Own.emplace(File, Path);
        IsOwn = true;
      }
    }
    if (Matches && !IsOwn)
      Namesakes.push_back(Path);
  }
}

/// Returns the build's exit status, and sets \p Compiled to all that \p
/// Recording has seen compiled.
static Expected<int> runBuild(const BuildWrapping &Request, StringRef Recording,
                              Command &Compiled) {
  Expected<Command> Line = startRecording(Request, Recording);
  if (!Line)
    return Line.takeError();
  int Status =
      sys::ExecuteAndWait("/usr/bin/env", to_vector_of<StringRef>(*Line));
  if (Error E = recordedSources(Recording).moveInto(Compiled))
    return E;
  erase_if(Compiled, [&](StringRef Path) {
    return is_contained(Request.Namesakes, Path);
  });
  return Status < 0 ? 1 : Status;
}

/// \p ForModel are the flags of \p Applied.
static BuildWrapping wrapBuild(const Configuration &Applied,
                               const Command &ForModel, Command Flags) {
  const Model &M = Applied.Tuning;
  BuildWrapping Request{buildScript(), "", clangPath(), executablePath(),
                        std::move(Flags)};
  (M.Switches.empty() ? Request.ModelFlags : Request.TwinFlags) = ForModel;
  // A compiler that the build names itself gets no flags, and only has twins.
  TrainedProgram Trained = findProgram(Applied);
  if (!M.Switches.empty() || !Trained.Compiler.empty() || Applied.isBuiltin())
    Request.Installed = Trained;
  if (Trained.StandsIn || Applied.isBuiltin())
    Request.Left = Trained.Left;
  Request.ChoosesFiles = Applied.isBuiltin();
  return Request;
}

static int leaveToOwnCompiler(StringRef Compiler) {
  WithColor::note(errs(), "llvm-poset-train")
      << "the model has no gain, so the build is left to "
      << printable(Compiler) << '\n';
  int Status = 0;
  for (StringRef Script : {StringRef(buildScript()), StringRef(testScript())})
    if (!Status && !Script.empty())
      Status = sys::ExecuteAndWait("/bin/sh", {"sh", "-c", Script});
  return Status < 0 ? 1 : Status;
}

Expected<int> poset::runApply(Command Flags) {
  if (buildScript().empty())
    return createStringError("no build; give its command with --build, since "
                             "none is ever run from a model");
  Expected<Configuration> Applied = readConfiguration(AppliedModel);
  Expected<Command> ForModel =
      Applied ? flagsFor(*Applied) : Applied.takeError();
  if (!ForModel)
    return ForModel.takeError();
  warnOfCaveats(*Applied);
  if (const Model &M = Applied->Tuning;
      !M.otherCompiler().empty() && M.Switches.empty())
    return leaveToOwnCompiler(M.otherCompiler());
  TrainedProgram Trained = findProgram(*Applied);
  BuildWrapping Request = wrapBuild(*Applied, *ForModel, std::move(Flags));
  std::multimap<std::string, std::string> Paths;
  findSources(Trained, Paths, Request.Namesakes);

  Expected<std::string> Recording = makeScratchDirectory();
  if (!Recording)
    return Recording.takeError();
  auto Discard = make_scope_exit([&] { discardDirectory(*Recording); });
  Command Compiled, Left;
  append_range(Left, make_first_range(Trained.Files));
  auto Build = [&] {
    Expected<int> Status = runBuild(Request, *Recording, Compiled);
    erase_if(Left, [&](StringRef File) {
      return any_of(Compiled,
                    [&](StringRef Path) { return matchesFile(Path, File); });
    });
    return Status;
  };
  Expected<int> Status = Build();
  if (!Status || *Status)
    return Status;
  // Training leaves the build up to date, and untuned.
  size_t Touched = count_if(Paths, [&](const auto &Entry) {
    return is_contained(Left, Entry.first) &&
           !utimensat(AT_FDCWD, Entry.second.c_str(), nullptr, 0);
  });
  if (Touched) {
    WithColor::note(errs(), "llvm-poset-train")
        << "touched " << counted(Touched, "source")
        << " that the build left alone, and building again\n";
    if (Status = Build(); !Status || *Status)
      return Status;
  }

  constexpr StringLiteral Remedy =
      "; have it clean first, or configure it anew";
  if (!Left.empty()) {
    std::string Complaint = "the build did not compile " + utostr(Left.size()) +
                            " of the model's " +
                            counted(Trained.Files.size(), "file") +
                            ", such as '" + Left.front() + "'";
    if (Left.size() == Trained.Files.size())
      return createStringError(Complaint + Remedy);
    WithColor::warning(errs(), "llvm-poset-train")
        << printable(Complaint) << '\n';
  }
  if (Compiled.empty())
    return createStringError("the build compiled nothing" + Remedy);
  if (Request.Installed && !hasInstalledTwin(*Recording) &&
      (!Request.TwinFlags.empty() || !hasUsedWrappers(*Recording)))
    return createStringError(
        "the build did not link " +
        (Trained.Binaries.empty() ? "the model's files"
                                  : "'" + Trained.Binaries.front() + "'") +
        ", so nothing has the model" +
        (Request.TwinFlags.empty() ? "" : "'s switches") + Remedy);
  if (testScript().empty())
    return 0;
  // Whatever the tests compile or link gets the model too.
  Request.Script = testScript();
  return runBuild(Request, *Recording, Compiled);
}
