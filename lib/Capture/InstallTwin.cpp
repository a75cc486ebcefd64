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

Expected<bool> poset::installTwin(const BuildWrapping &Request,
                                  const Link &Linked, StringRef Recording) {
  const TrainedProgram &Trained = *Request.Installed;
  if (!Trained.Binaries.empty() &&
      !is_contained(Trained.Binaries, sys::path::filename(Linked.Output)))
    return false;
  std::string Build = (Recording + "/" + nextRecordName()).str();
  auto Discard = make_scope_exit([&] { discardDirectory(Build); });
  Command Foreign;
  BuildWrapping Own = Request;
  Own.Binary = Linked.Output;
  Expected<Project> P = readRecording(Own, Recording, Build, Foreign);
  if (P && none_of(P->Compilations, [&](const Compilation &C) {
        return Trained.has(C.Source) &&
               !is_contained(Request.Namesakes, C.Source);
      }))
    return false;
  if (!Foreign.empty())
    WithColor::note(errs(), "llvm-poset-train")
        << "'" << Foreign.front()
        << "' was not compiled by this build, and lacks the model's switches\n";
  // The plain binary must not pass for the tuned one.
  if (Error E = P ? linkTwins(*P, Build, Linked.Output) : P.takeError())
    return joinErrors(std::move(E),
                      errorCodeToError(sys::fs::remove(Linked.Output)));
  if (Error E = writeScratchFile(installedMark(Recording), ""))
    return E;
  return true;
}
