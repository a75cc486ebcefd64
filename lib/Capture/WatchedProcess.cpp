//===- WatchedProcess.cpp - One process of a build ------------------------===//

#include "WatchedProcess.h"
#include "LinkInputs.h"
#include "WatchedCompile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include <csignal>
#include <unistd.h>

using namespace llvm;
using namespace poset;

WatchedProcess::WatchedProcess(int Id)
    : Id(Id), Line(readProcessList(Id, "cmdline")),
      Environment(readProcessList(Id, "environ")) {}

bool WatchedProcess::links() const {
  return !Line.empty() && isLinker(Line.front());
}

bool WatchedProcess::isWorthRecording(bool Failed) const {
  // Each thread has an exit, but tgkill finds only the first by its own id.
  if (Line.size() < 2 || tgkill(Id, Id, 0))
    return false;
  if (links())
    return lookUp(Environment, LinkRecordedVariable).empty() &&
           (!Failed || hasLinkerScript(Line));
  return !Failed && isCompilerDriver(Line.front()) &&
         !StringRef(Line[1]).starts_with("-cc1") &&
         !is_contained(Line, "-###") &&
         lookUp(Environment, "POSET_CAPTURE").empty() &&
         any_of(Line, [](StringRef Word) {
           return Word == "-c" || Word.starts_with("@");
         });
}

/// The command of \p P, with the whole path of its program. Some programs go by
/// the name that they are run under, so links are not followed.
static Command locateProgram(const WatchedProcess &P) {
  Command Line = P.Line;
  SmallVector<StringRef> Path;
  SplitString(lookUp(P.Environment, "PATH"), Path, ":");
  if (ErrorOr<std::string> Found = sys::findProgramByName(Line.front(), Path))
    Line.front() = StringRef(*Found).starts_with("/")
                       ? *Found
                       : absolutePath(".") + "/" + *Found;
  return Line;
}

/// The compiler's driver that has run \p Linker, perhaps through collect2.
static std::optional<WatchedProcess> findDriver(const WatchedProcess &Linker) {
  WatchedProcess Parent(parentOf(Linker.Id));
  if (!Parent.Line.empty() &&
      sys::path::filename(Parent.Line.front()) == "collect2")
    Parent = WatchedProcess(parentOf(Parent.Id));
  if (Parent.Line.empty() || !isCompilerDriver(Parent.Line.front()))
    return std::nullopt;
  return Parent;
}

static void takeEnvironment(const WatchedProcess &P) {
  clearenv();
  for (StringRef Entry : P.Environment)
    setenv(Entry.split('=').first.str().c_str(),
           Entry.split('=').second.str().c_str(), /*overwrite=*/1);
}

Expected<bool> WatchedProcess::record(const BuildWrapping &Request,
                                      StringRef Recording,
                                      FileChooser Choose) const {
  SmallString<256> Directory;
  if (sys::fs::real_path("/proc/" + Twine(Id) + "/cwd", Directory) ||
      sys::fs::set_current_path(Directory))
    return false;
  RecordedRun Record{std::string(Directory)};
  if (std::optional<WatchedProcess> Driver =
          links() ? findDriver(*this) : *this) {
    takeEnvironment(*Driver);
    if (Error E = recordWatchedCompile(locateProgram(*Driver),
                                       links() ? Line : Command(), Request,
                                       Recording, Record))
      return E;
  }
  if (links())
    if (Error E = Record.addLink(locateProgram(*this), Environment, Recording))
      return E;
  if (Record.Objects.empty() && !Record.links())
    return false;
  if (Error E = Record.save(Recording))
    return E;
  if (!Request.Installed)
    return false;
  return installTwins(Request, Record, Recording, Choose);
}

bool poset::needsPtraceItself(int Process) {
  if (lookUp(readProcessList(Process, "environ"), "LD_PRELOAD")
          .contains("san."))
    return true;
  auto File = expectedToOptional(object::ObjectFile::createObjectFile(
      "/proc/" + itostr(Process) + "/exe"));
  auto *Program =
      File ? dyn_cast<object::ELFObjectFileBase>(File->getBinary()) : nullptr;
  if (!Program)
    return false;
  auto Dynamic = Program->getDynamicSymbolIterators();
  return any_of(Dynamic.empty() ? Program->symbols() : Dynamic,
                [](const object::ELFSymbolRef &Symbol) {
                  return is_contained(
                      {"ptrace", "__asan_init", "__hwasan_init", "__lsan_init"},
                      expectedToOptional(Symbol.getName()).value_or(""));
                });
}
