//===- CompilerWrapper.cpp - Run clang for a build, and record it ---------===//

#include "CommandLine.h"
#include "LinkInputs.h"
#include "Poset/Model/Switches.h"
#include "Poset/Support/Clock.h"
#include "RecordedRun.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include <unistd.h>

using namespace llvm;
using namespace poset;

/// \p Errors gets what it prints to its standard error, if it is not empty.
static Expected<int> runProgram(ArrayRef<std::string> Line,
                                StringRef Errors = "") {
  ErrorOr<std::string> Program = sys::findProgramByName(Line.front());
  std::string Trouble = "it is not on the PATH";
  std::vector<std::optional<StringRef>> Redirects;
  if (!Errors.empty())
    Redirects = {StringRef(), StringRef(), Errors};
  int Status =
      Program ? sys::ExecuteAndWait(*Program, to_vector_of<StringRef>(Line),
                                    std::nullopt, Redirects, 0, 0, &Trouble)
              : -1;
  if (Status < 0)
    return createStringError("cannot run '" + Line.front() + "': " + Trouble);
  return Status;
}

/// A build may empty the environment, but not that of the processes above it.
static std::string findRecording() {
  for (int Process = getpid(); Process > 0;) {
    Command Environment = readProcessList(Process, "environ");
    if (StringRef Found = lookUp(Environment, RecordingVariable);
        !Found.empty())
      return Found.str();
    auto Status =
        MemoryBuffer::getFileAsStream("/proc/" + Twine(Process) + "/status");
    if (!Status ||
        (*Status)->getBuffer().split("\nPPid:").second.ltrim().consumeInteger(
            10, Process))
      break;
  }
  return "";
}

static void addFlags(Command &Line, Command Flags) {
  if (Flags.empty())
    return;
  Flags.insert(Flags.begin(), "--start-no-unused-arguments");
  Flags.emplace_back("--end-no-unused-arguments");
  Line.insert(find(Line, "--"), Flags.begin(), Flags.end());
}

static bool isFrontend(const Command &Job) {
  return Job.size() > 1 && Job[1] == "-cc1";
}

/// Whether \p Job runs passes, and so the plugin that captures the IR.
static bool runsPasses(const Command &Job) {
  return isFrontend(Job) && any_of(Job, [](StringRef Word) {
           return is_contained(
               {"-S", "-emit-llvm", "-emit-llvm-bc", "-emit-obj"}, Word);
         });
}

static bool isOurPlugin(StringRef Word) {
  return Word.ends_with("/LLVMPoset.so") ||
         Word.ends_with("/LLVMPosetCapture.so");
}

/// \p Job without its files, its side outputs, what only the front end needs,
/// and any model.
static Command stripFrontendJob(ArrayRef<std::string> Job) {
  static constexpr StringLiteral WithValue[] = {"-D",
                                                "-MT",
                                                "-U",
                                                "-add-plugin",
                                                "-dependency-dot",
                                                "-dependency-file",
                                                "-diagnostic-log-file",
                                                "-dumpdir",
                                                "-header-include-file",
                                                "-imacros",
                                                "-include",
                                                "-include-pch",
                                                "-ivfsoverlay",
                                                "-o",
                                                "-opt-record-file",
                                                "-serialize-diagnostic-file",
                                                "-source-date-epoch",
                                                "-split-dwarf-output",
                                                "-stack-usage-file",
                                                "-x"};
  static constexpr StringLiteral Prefixes[] = {
      "-H",           "-MP",         "-fmodule-output=", "-fthin-link-bitcode=",
      "-ftime-trace", "-save-temps", "-stats-file=",     "-sys-header-deps"};
  Command Own;
  for (size_t I = 0; I + 1 < Job.size(); ++I) {
    StringRef Word = Job[I], Next = Job[I + 1];
    if (is_contained(WithValue, Word) ||
        (Word == "-load" && isOurPlugin(Next)) ||
        (Word == "-mllvm" && Next.starts_with("-poset-")))
      ++I;
    else if (!isOurPlugin(Word) && none_of(Prefixes, [&](StringRef P) {
               return Word.starts_with(P);
             }))
      Own.push_back(Word.str());
  }
  return Own;
}

namespace {
/// One command of the build. The driver says what it means, as a list of jobs.
class WrappedCommand {
public:
  WrappedCommand(Command Line, StringRef Recording)
      : Line(std::move(Line)), Recording(Recording),
        Home((Recording + "/units/" + nextRecordName()).str()) {}

  Expected<int> run(const BuildWrapping &Request);

private:
  Error askDriver();
  Expected<int> runJobs() const;
  const Command *linkJob() const;
  const Command *consumerOf(const Command &Job) const;
  Error recordUnit(const Command &Job, unsigned Index, RecordedObject &Object);
  Error recordObjects();
  Error recordLink();

  Command Line;
  StringRef Recording;
  /// Has this command's temporary files and IR.
  std::string Home;
  std::vector<Command> Jobs;
  /// All else that the driver said.
  std::string Warnings;
  RecordedRun Record;
};
} // namespace

Error WrappedCommand::askDriver() {
  std::string Answer = Home + "/jobs";
  Command Query = Line;
  Query.insert(Query.begin() + 1, "-###");
  Query.insert(Query.begin(), {"/usr/bin/env", "TMPDIR=" + Home});
  Expected<int> Status = runProgram(Query, Answer);
  if (!Status || *Status)
    return Status.takeError();
  Expected<std::string> Text = readFile(Answer);
  if (!Text)
    return Text.takeError();
  Jobs = parseJobs(*Text);
  for (StringRef Said : split(*Text, '\n')) {
    if (Said.starts_with(" \""))
      continue;
    // Some versions exit with 0 after an error.
    if (Said.contains("error: "))
      Jobs.clear();
    if (Said.contains("warning: "))
      Warnings += Said.str() + "\n";
  }
  return Error::success();
}

const Command *WrappedCommand::linkJob() const {
  auto It =
      find_if(Jobs, [](const Command &Job) { return isLinker(Job.front()); });
  return It == Jobs.end() ? nullptr : &*It;
}

const Command *WrappedCommand::consumerOf(const Command &Job) const {
  for (const Command &Later : drop_begin(Jobs, &Job - Jobs.data() + 1))
    if (is_contained(Later, valueOf(Job, "-o")))
      return &Later;
  return nullptr;
}

Expected<int> WrappedCommand::runJobs() const {
  // The driver would remove the objects that it makes only to link them.
  if (Jobs.size() < 2 || isFrontend(Jobs.back()) ||
      none_of(Jobs, [&](const Command &Job) {
        return consumerOf(Job) == &Jobs.back() &&
               valueOf(Job, "-o").starts_with(Home) &&
               valueOf(Job, "-o").ends_with(".o");
      }))
    return runProgram(Line);
  errs() << Warnings;
  for (const Command &Job : Jobs)
    if (Expected<int> Status = runProgram(Job); !Status || *Status)
      return Status;
  return 0;
}

/// \p Job is the one at \p Index among those that run passes.
Error WrappedCommand::recordUnit(const Command &Job, unsigned Index,
                                 RecordedObject &Object) {
  std::string Stem = Home + "/" + utostr(Index);
  if (Error E = readFile(Stem + ".source").moveInto(Object.Source))
    return E;
  Object.Bitcode = Stem + ".bc";
  Object.HadModel = any_of(
      Job, [](StringRef Word) { return Word.ends_with("/LLVMPoset.so"); });
  Object.Frontend = stripFrontendJob(Job);
  if (Error E = expandResponseFiles(Line, "").moveInto(Object.Explicit))
    return E;
  Object.Explicit = flagsAgainstSwitches(Object.Explicit);
  for (std::string &Word : Object.Frontend)
    if (auto [Flag, Path] = StringRef(Word).split('='); namesProfile(Flag)) {
      Expected<std::string> Copy = keepCopy(Path, copiesDirectory(Recording));
      if (!Copy)
        return Copy.takeError();
      Word = (Flag + "=" + *Copy).str();
    }

  // The form of a dependency file, with what any of the jobs read.
  Command Read;
  for (const Command &Any : make_filter_range(Jobs, isFrontend))
    Read.push_back(Any.back());
  std::string Headers =
      expectedToOptional(readFile(Home + "/headers")).value_or("");
  for (StringRef Header : split(Headers, '\n'))
    Read.push_back(Header.str());
  return writeScratchFile(Object.Bitcode + ".d", shellLine(Read));
}

Error WrappedCommand::recordObjects() {
  unsigned NumCaptured = 0;
  SmallPtrSet<const Command *, 4> Done;
  for (const Command &Job : Jobs) {
    bool Optimizes =
        runsPasses(Job) && !is_contained(Job, "-disable-llvm-passes");
    unsigned Index = NumCaptured;
    NumCaptured += runsPasses(Job);
    bool Assembles = is_contained(Job, "-cc1as") ||
                     sys::path::filename(Job.front()).ends_with("as");
    if (Done.contains(&Job) || (!Optimizes && !Assembles))
      continue;

    const Command *Last =
        Optimizes && is_contained(Job, "-S") ? consumerOf(Job) : &Job;
    if (!Last || !sys::fs::is_regular_file(valueOf(*Last, "-o")))
      continue;
    Done.insert(Last);
    StringRef Output = valueOf(*Last, "-o");
    // An assembler may be given a temporary file.
    StringRef Name = valueOf(Job, "-main-file-name");
    RecordedObject Object{
        absolutePath(Name.empty() ? StringRef(Job.back()) : Name),
        absolutePath(Output)};
    if (Error E =
            keepCopy(Output, copiesDirectory(Recording)).moveInto(Object.Copy))
      return E;

    if (Optimizes && sys::fs::exists(Home + "/" + utostr(Index) + ".bc"))
      if (Error E = recordUnit(Job, Index, Object))
        return E;
    if (Last != &Job)
      for (const std::string &Word : *Last)
        if (Word != "-o" && Word != Output && Word != valueOf(Job, "-o"))
          Object.Assembler.push_back(Word);
    Record.Objects.push_back(std::move(Object));
  }
  return Error::success();
}

Error WrappedCommand::recordLink() {
  Command Job = *linkJob();
  Expected<Command> Words = expandResponseFiles(Line, "");
  if (!Words)
    return Words.takeError();
  for (ArrayRef<std::string> Rest = *Words; !Rest.empty();
       Rest = Rest.drop_front())
    for (const std::string &Word :
         flagsForLinker(Rest.take_front(countModelFlags(Rest))))
      erase(Job, Word);
  return Record.addLink(Job, readProcessList(getpid(), "environ"), Recording);
}

Expected<int> WrappedCommand::run(const BuildWrapping &Request) {
  // Our own wrappers, unlike a launcher, leave the choice of clang open.
  if (Line.size() > 1 && StringRef(Line[1]).starts_with("--driver-mode="))
    Line.front() = Request.Clang;
  addFlags(Line, Request.Flags);
  StringRef Prefix =
      sys::path::parent_path(sys::path::parent_path(Request.Trainer));
  addFlags(Line,
           {"-Xclang",
            ("-fpass-plugin=" + Prefix + "/lib/LLVMPosetCapture.so").str(),
            "-Xclang", "-header-include-file", "-Xclang", Home + "/headers"});
  if (Error E = makeParent(Home + "/"))
    return E;
  if (Error E = askDriver())
    return E;

  setenv("POSET_CAPTURE", Home.c_str(), /*overwrite=*/1);
  if (linkJob())
    setenv(LinkRecordedVariable.str().c_str(), "1", /*overwrite=*/1);
  double Began = steadySeconds();
  Expected<int> Status = runJobs();
  double Seconds = steadySeconds() - Began;
  if (!Status || Jobs.empty() ||
      (*Status && !(linkJob() && hasLinkerScript(*linkJob()))))
    return Status;

  // With a link in it, ".." would not lead to its parent.
  SmallString<256> Here;
  if (std::error_code EC = sys::fs::real_path(".", Here))
    return createFileError(".", EC);
  Record.Directory = Here.str();
  if (Error E = recordObjects())
    return E;
  for (RecordedObject &Object : Record.Objects)
    Object.Seconds = Seconds / double(Record.Objects.size());
  if (linkJob() && !Request.Binary.empty())
    if (Error E = recordLink())
      return E;
  if (Error E = Record.save(Recording))
    return E;
  return Status;
}

Expected<int> poset::runAndRecord(Command Line) {
  std::string Recording = findRecording();
  std::optional<std::string> Text =
      Recording.empty() ? std::nullopt
                        : expectedToOptional(readFile(requestPath(Recording)));
  if (!Text)
    return runProgram(Line);
  Expected<BuildWrapping> Request =
      decodeAs<BuildWrapping>(json::parse(*Text), "request");
  if (!Request)
    return Request.takeError();
  return WrappedCommand(std::move(Line), Recording).run(*Request);
}
