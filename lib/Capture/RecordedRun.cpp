//===- RecordedRun.cpp - One recorded run of a compiler or linker ---------===//

#include "RecordedRun.h"
#include "CommandLine.h"
#include "LinkInputs.h"
#include "Poset/Capture/Regions.h"
#include "WatchedCompile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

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

Expected<std::string> poset::askProgram(Command Line, StringRef Scratch) {
  std::string Log = (Scratch + "/" + nextRecordName()).str(),
              Name = sys::path::filename(Line.front()).str();
  Line.insert(Line.begin(), {"/usr/bin/env", "LC_ALL=C"});
  Expected<int> Status = runProgram(Line, Log);
  if (!Status)
    return Status.takeError();
  Expected<std::string> Text = readFile(Log);
  if (Text && *Status)
    return createStringError(Name + " fails: " + *Text);
  return Text;
}

std::string BuildWrapping::whyLeft(StringRef Path) const {
  for (const auto &[File, Why] : Left.value_or(LeftFiles()))
    if (matchesFile(Path, File))
      return Why;
  return Installed && !ChoosesFiles &&
                 (!Installed->has(Path) || is_contained(Namesakes, Path))
             ? "the model was not trained on it"
             : "";
}

void RecordedObject::takeTwin(RecordedObject Other) {
  Other.Twin = std::exchange(Other.Copy, Copy);
  Other.Path = Path;
  Other.Compiler = Compiler;
  Other.StandsIn = StandsIn;
  *this = std::move(Other);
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

int poset::parentOf(int Process) {
  auto Buffer =
      MemoryBuffer::getFileAsStream("/proc/" + Twine(Process) + "/status");
  int Parent = 0;
  if (Buffer)
    to_integer(getToken((*Buffer)->getBuffer().split("\nPPid:").second).first,
               Parent);
  return Parent;
}

StringRef poset::lookUp(ArrayRef<std::string> Environment, StringRef Name) {
  for (StringRef Entry : Environment)
    if (Entry.consume_front(Name) && Entry.consume_front("="))
      return Entry;
  return "";
}

bool RecordedRun::isPartialLink() const {
  return any_of(Linked.Line, [](StringRef Word) {
    return is_contained({"-r", "-i", "-Ur", "--relocatable", "-relocatable"},
                        Word);
  });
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
  if (!Binary)
    return Binary.takeError();
  OutputDigest = digest(*Binary);
  if (auto File = expectedToOptional(
          object::ObjectFile::createObjectFile({*Binary, ""})))
    for (object::SectionRef Section : (*File)->sections())
      if (StringRef Name = expectedToOptional(Section.getName()).value_or("");
          json::isUTF8(Name))
        Linked.Sections[Name.str()] = !Section.isVirtual();
  return Error::success();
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
    if (!json::isUTF8(Object.WhyLeft))
      Object.WhyLeft = json::fixUTF8(Object.WhyLeft);
    for (std::string *Word : {&Object.Source, &Object.Path, &Object.Copy,
                              &Object.Spare, &Object.Compiler})
      Mend(*Word);
    for_each(concat<std::string>(Object.Frontend, Object.Assembler), Mend);
  }
  for (std::string *Word : {&Directory, &Linked.Directory, &Linked.Output})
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

/// A wrapper would compile for this machine in place of such a compiler.
static bool namesCrossCompiler(StringRef Variable) {
  Triple Host(sys::getProcessTriple());
  return any_of(tokenize(sys::Process::GetEnv(Variable).value_or("")),
                [&](StringRef Word) {
                  Triple Target(Triple::normalize(
                      sys::path::filename(Word).rsplit('-').first));
                  return isCompilerDriver(Word) &&
                         Target.getArch() != Triple::UnknownArch &&
                         (Target.getArch() != Host.getArch() ||
                          Target.getOS() != Host.getOS());
                });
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
  Command Line{"env", "CCACHE_DISABLE=1",
               (RecordingVariable + "=" + Directory).str()};
  if (!namesCrossCompiler("CC") && !namesCrossCompiler("CXX"))
    Line.insert(Line.end(), {"CC=" + shellQuote(Wrappers + "/clang-poset"),
                             "CXX=" + shellQuote(Wrappers + "/clang++-poset")});
  if (!Request.Binary.empty() || Request.Installed)
    Line.insert(Line.end(), {Request.Trainer, "record", "--watch"});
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

bool poset::hasUsedWrappers(StringRef Directory) {
  for (const RecordedRun &R :
       expectedToOptional(RecordedRun::loadAll(Directory))
           .value_or(std::vector<RecordedRun>()))
    for (const RecordedObject &Object : R.Objects)
      if (Object.Compiler.empty() && !Object.Bitcode.empty())
        return true;
  return false;
}
