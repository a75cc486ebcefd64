//===- RecordedRun.cpp - One recorded run of a compiler or linker ---------===//

#include "RecordedRun.h"
#include "CommandLine.h"
#include "LinkInputs.h"
#include "Poset/Capture/Regions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace poset;

std::string poset::nextRecordName() {
  return formatv("{0:x16}-{1}",
                 std::chrono::steady_clock::now().time_since_epoch().count(),
                 sys::Process::getProcessId());
}

Expected<int> poset::runProgram(ArrayRef<std::string> Line, StringRef Log) {
  ErrorOr<std::string> Program = sys::findProgramByName(Line.front());
  std::string Trouble = "it is not on the PATH";
  std::vector<std::optional<StringRef>> Redirects;
  if (!Log.empty())
    Redirects = {StringRef(), Log, Log};
  int Status =
      Program ? sys::ExecuteAndWait(*Program, to_vector_of<StringRef>(Line),
                                    std::nullopt, Redirects, 0, 0, &Trouble)
              : -1;
  if (Status < 0)
    return createStringError("cannot run '" + Line.front() + "': " + Trouble);
  return Status;
}

Expected<std::optional<BuildWrapping>> poset::readRequest(StringRef Recording) {
  auto Text = Recording.empty()
                  ? std::nullopt
                  : expectedToOptional(readFile(requestPath(Recording)));
  if (!Text)
    return std::nullopt;
  return decodeAs<BuildWrapping>(json::parse(*Text), "request");
}

Command poset::readProcessList(int Process, StringRef File) {
  auto Buffer =
      MemoryBuffer::getFileAsStream("/proc/" + Twine(Process) + "/" + File);
  if (!Buffer || !(*Buffer)->getBufferSize())
    return {};
  SmallVector<StringRef> Words;
  (*Buffer)->getBuffer().drop_back().split(Words, '\0');
  return {Words.begin(), Words.end()};
}

StringRef poset::lookUp(ArrayRef<std::string> Environment, StringRef Name) {
  for (StringRef Entry : Environment)
    if (Entry.consume_front(Name) && Entry.consume_front("="))
      return Entry;
  return "";
}

Error RecordedRun::addLink(const Command &Job,
                           ArrayRef<std::string> Environment,
                           StringRef Recording) {
  if (Error E =
          keepLink(Job, Directory, copiesDirectory(Recording)).moveInto(Linked))
    return E;
  for (StringRef Name :
       {"COLLECT_GCC", "COLLECT_GCC_OPTIONS", "COMPILER_PATH", "GNUTARGET",
        "LD_LIBRARY_PATH", "LD_RUN_PATH", "LDEMULATION", "LIBRARY_PATH"})
    if (StringRef Value = lookUp(Environment, Name); !Value.empty())
      Linked.Environment.push_back((Name + "=" + Value).str());
  // As after ld --version. A link that has overflowed can still be tuned.
  if (!sys::fs::is_regular_file(Linked.Output)) {
    if (!definesRegions(Linked))
      Linked = {};
    return Error::success();
  }
  Expected<std::string> Binary = readFile(Linked.Output);
  if (Binary)
    OutputDigest = digest(*Binary);
  return Binary.takeError();
}

Error RecordedRun::save(StringRef Recording) {
  // JSON, which workers are sent too, has no other text.
  auto Mend = [&](std::string &Word) {
    if (json::isUTF8(Word))
      return;
    Word = json::fixUTF8(Word);
    Problem = "a command of the build is not valid UTF-8: " + Word;
  };
  for (RecordedObject &Object : Objects) {
    for (std::string *Word : {&Object.Source, &Object.Path, &Object.Copy})
      Mend(*Word);
    for_each(concat<std::string>(Object.Frontend, Object.Assembler), Mend);
  }
  for (std::string *Word :
       {&Directory, &OtherCompiler, &Linked.Directory, &Linked.Output})
    Mend(*Word);
  for_each(concat<std::string>(Linked.Line, Linked.Environment), Mend);
  for (auto [Path, Copy] : std::exchange(Linked.Inputs, {})) {
    std::string Name = Path;
    Mend(Name);
    Mend(Copy);
    Linked.Inputs[Name] = Copy;
  }
  // Another link may be reading the records.
  std::string Name = nextRecordName(), Draft = (Recording + "/" + Name).str();
  if (Error E = writeScratchFile(Draft, toText(*this)))
    return E;
  return errorCodeToError(sys::fs::rename(Draft, Recording + "/runs/" + Name));
}

Expected<std::vector<RecordedRun>> RecordedRun::loadAll(StringRef Recording) {
  std::vector<RecordedRun> All;
  for (const std::string &Path : listDirectory((Recording + "/runs").str())) {
    Expected<std::string> Text = readFile(Path);
    if (!Text)
      return Text.takeError();
    if (Error E = decodeAs<RecordedRun>(json::parse(*Text), "record")
                      .moveInto(All.emplace_back()))
      return createFileError(Path, std::move(E));
  }
  return All;
}

Expected<Command> poset::startRecording(const BuildWrapping &Request,
                                        StringRef Directory) {
  if (Error E = checkFlags(Request.Flags))
    return E;
  if (Error E = makeParent((Directory + "/runs/").str()))
    return E;
  if (Error E = writeScratchFile(requestPath(Directory), toText(Request)))
    return E;
  std::string Wrappers = sys::path::parent_path(Request.Trainer).str();
  // A hit in a compiler cache would never reach the wrappers.
  Command Line{"env", "CC=" + shellQuote(Wrappers + "/clang-poset"),
               "CXX=" + shellQuote(Wrappers + "/clang++-poset"),
               "CCACHE_DISABLE=1", (RecordingVariable + "=" + Directory).str()};
  if (!Request.Binary.empty() || Request.Installed)
    Line.insert(Line.end(), {Request.Trainer, "record", "--links"});
  // Ninja reports errors on its standard output.
  Line.insert(Line.end(),
              {"/bin/sh", "-c",
               (Request.Binary.empty() ? "" : "exec >&2\n") + Request.Script});
  return Line;
}

Expected<Command> poset::recordedSources(StringRef Directory) {
  Expected<std::vector<RecordedRun>> Runs = RecordedRun::loadAll(Directory);
  if (!Runs)
    return Runs.takeError();
  Command Sources;
  for (const RecordedRun &R : *Runs)
    for (const RecordedObject &Object : R.Objects)
      Sources.push_back(Object.Source);
  return Sources;
}
