//===- InstallTwin.cpp - Link a program from its twins' objects -----------===//

#include "Poset/Capture/Driver.h"
#include "RecordedRun.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace poset;

static std::string installedMark(StringRef Recording) {
  return Recording.str() + "/installed";
}

bool poset::hasInstalledTwin(StringRef Directory) {
  return sys::fs::exists(installedMark(Directory));
}

static Error runLink(const Link &L, StringRef Build) {
  if (Error E = L.makeStage(Build, Build))
    return E;
  Expected<int> Status = runProgram(linkCommand(L, Build));
  if (Status && *Status)
    return createStringError(
        "the program does not link with the model's switches");
  return Status.takeError();
}

/// Puts all that \p L has written in \p Build where the user's link would.
static Error copyOutputs(const Link &L, StringRef Build, StringRef Binary) {
  std::map<std::string, std::string> Outputs{
      {Binary.str(), within(Build, L.Output)}};
  for (StringRef Path : listFiles(L.stage(Build)))
    if (!sys::fs::is_symlink_file(Path))
      Outputs[Path.substr(L.stage(Build).size()).str()] = Path;
  if (!L.UsersMap.empty())
    Outputs[L.UsersMap] = L.mapPath(Build);
  for (const auto &[To, From] : Outputs) {
    Expected<std::string> Contents = readFile(From);
    if (!Contents)
      return Contents.takeError();
    if (Error E = replaceFile(
            To,
            To == Binary ? *Contents : replaceAll(*Contents, StagedRoot, ""),
            /*Executable=*/To == Binary))
      return E;
  }
  return Error::success();
}

static Error linkTwins(const Project &P, StringRef Build, StringRef Binary) {
  for (const Compilation &C : P.Compilations)
    if (Error E = copyFile(C.Built, within(Build, C.Object)))
      return E;
  if (Error E = makeIntermediates(P.Intermediates, Build, [&](const Link &L) {
        return runLink(L, Build);
      }))
    return E;
  if (Error E = runLink(P.Links.front(), Build))
    return E;
  return copyOutputs(P.Links.front(), Build, Binary);
}

/// A static library has no link, so its objects are replaced as they are made.
static Expected<bool> installObjects(const RecordedRun &Record,
                                     StringRef Recording) {
  for (const RecordedObject &Object : Record.Objects)
    if (!Object.Twin.empty())
      if (Error E = joinErrors(copyFile(Object.Twin, Object.Path),
                               writeScratchFile(installedMark(Recording), "")))
        return E;
  return false;
}

static Expected<bool> installLink(BuildWrapping Request, StringRef Recording,
                                  FileChooser Choose) {
  std::string Build = (Recording + "/" + nextRecordName()).str();
  auto Discard = make_scope_exit([&] { discardDirectory(Build); });
  Command Foreign;
  Expected<Project> P = readRecording(Request, Recording, Build, Foreign);
  if (P && (P->IsByOtherCompiler ||
            (P->Trained.Compiler.empty() && Request.TwinFlags.empty()) ||
            none_of(P->Compilations, [&](const Compilation &C) {
              return Request.ChoosesFiles ||
                     (Request.Installed->has(C.Source) &&
                      !is_contained(Request.Namesakes, C.Source));
            })))
    return false;
  if (Error E = writeScratchFile(installedMark(Recording), ""))
    return joinErrors(P.takeError(), std::move(E));
  if (P && P->Trained.StandsIn && Request.ChoosesFiles) {
    if (Error E = Choose(Request, Recording).moveInto(Request.Left))
      return E;
    if (!Request.Left)
      return false;
    P = readRecording(Request, Recording, Build, Foreign);
  }
  if (!Foreign.empty() && !Request.TwinFlags.empty())
    WithColor::note(errs(), "llvm-poset-train")
        << "'" << Foreign.front()
        << "' was not compiled by this build, and lacks the model's switches\n";
  // The plain binary must not pass for the tuned one.
  if (Error E = P ? linkTwins(*P, Build, Request.Binary) : P.takeError())
    return joinErrors(std::move(E),
                      errorCodeToError(sys::fs::remove(Request.Binary)));
  return true;
}

Expected<bool> poset::installTwins(const BuildWrapping &Request,
                                   const RecordedRun &Record,
                                   StringRef Recording, FileChooser Choose) {
  const TrainedProgram &Trained = *Request.Installed;
  if (!Trained.IsLinked)
    return installObjects(Record, Recording);
  StringRef Output = Record.Linked.Output;
  if (!Record.links() || Record.isPartialLink() ||
      (Trained.Binaries.empty()
           ? isOfConfiguring(Output)
           : !is_contained(Trained.Binaries, sys::path::filename(Output))))
    return false;
  BuildWrapping Own = Request;
  Own.Binary = Output;
  return installLink(std::move(Own), Recording, Choose);
}
