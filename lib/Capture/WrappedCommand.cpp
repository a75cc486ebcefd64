//===- WrappedCommand.cpp - One run of clang's driver ---------------------===//

#include "WrappedCommand.h"
#include "CommandLine.h"
#include "LinkInputs.h"
#include "Poset/Model/Switches.h"
#include "Poset/Support/Clock.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <unistd.h>

using namespace llvm;
using namespace poset;

void poset::addFlags(Command &Line, Command Flags) {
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

/// Options of clang -cc1 that are followed by a file to write, and those that
/// are joined to one.
static constexpr StringLiteral SideOutputs[] = {
    "-dependency-dot",      "-dependency-file", "-diagnostic-log-file",
    "-header-include-file", "-opt-record-file", "-serialize-diagnostic-file",
    "-split-dwarf-output",  "-stack-usage-file"};
static constexpr StringLiteral WrittenAside[] = {
    "-fmodule-output=", "-fthin-link-bitcode=", "-ftime-trace", "-stats-file="};

/// \p Job without its files, its side outputs, what only the front end needs,
/// and any model.
static Command stripFrontendJob(ArrayRef<std::string> Job) {
  static constexpr StringLiteral WithValue[] = {
      "-D",          "-MT",          "-U",
      "-add-plugin", "-dumpdir",     "-imacros",
      "-include",    "-include-pch", "-ivfsoverlay",
      "-o",          "-remap-file",  "-source-date-epoch",
      "-x"};
  static constexpr StringLiteral Prefixes[] = {"-H", "-MP", "-save-temps",
                                               "-sys-header-deps"};
  Command Own;
  for (size_t I = 0; I + 1 < Job.size(); ++I) {
    StringRef Word = Job[I], Next = Job[I + 1];
    if (is_contained(WithValue, Word) || is_contained(SideOutputs, Word) ||
        (Word == "-load" && isOurPlugin(Next)) ||
        (Word == "-mllvm" && Next.starts_with("-poset-")))
      ++I;
    else if (!isOurPlugin(Word) &&
             none_of(concat<const StringLiteral>(Prefixes, WrittenAside),
                     [&](StringRef P) { return Word.starts_with(P); }))
      Own.push_back(Word.str());
  }
  return Own;
}

Error WrappedCommand::askDriver(bool Captures) {
  if (Captures)
    addFlags(Line,
             {"-Xclang",
              "-fpass-plugin=" + sys::path::parent_path(pluginPath()).str() +
                  "/LLVMPosetCapture.so",
              "-Xclang", "-header-include-file", "-Xclang", Home + "/headers"});
  if (Error E = makeParent(Home + "/"))
    return E;
  std::string Answer = Home + "/jobs";
  Command Query = Line;
  Query.insert(Query.begin() + 1, "-###");
  Query.insert(Query.begin(), {"/usr/bin/env", "TMPDIR=" + Home});
  Expected<int> Status = runProgram(Query, Answer);
  if (!Status)
    return Status.takeError();
  Expected<std::string> Text = readFile(Answer);
  if (!Text)
    return Text.takeError();
  if (!*Status)
    Jobs = parseJobs(*Text);
  for (StringRef Said : split(*Text, '\n')) {
    if (Said.starts_with(" \""))
      continue;
    // Some versions exit with 0 after an error.
    if (Said.contains("error: "))
      Jobs.clear();
    if (Said.contains("warning: ") || Said.contains("error: "))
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

Expected<int> WrappedCommand::runEach(ArrayRef<Command> Lines, bool Quietly) {
  setenv("POSET_CAPTURE", Home.c_str(), /*overwrite=*/1);
  std::string Log = Quietly ? Home + "/log" : "";
  for (const Command &Job : Lines) {
    double Began = steadySeconds();
    Expected<int> Status = runProgram(Job, Log);
    Seconds += steadySeconds() - Began;
    if (Quietly) {
      Printed += expectedToOptional(readFile(Log)).value_or("");
      unlink(Log.c_str());
    }
    if (!Status || *Status)
      return Status;
  }
  return 0;
}

Expected<int> WrappedCommand::run(bool Quietly) {
  // The driver would remove the objects that it makes only to link them.
  if (!linkJob() || none_of(Jobs, [&](const Command &Job) {
        return consumerOf(Job) == linkJob() &&
               valueOf(Job, "-o").starts_with(Home) &&
               valueOf(Job, "-o").ends_with(".o");
      }))
    return runEach(Line, Quietly);
  errs() << Warnings;
  return runEach(Jobs, Quietly);
}

Expected<int> WrappedCommand::runAside(bool Ships) {
  size_t Count = linkJob() ? linkJob() - Jobs.data() : Jobs.size();
  unsigned Moved = 0;
  for (Command &Job : MutableArrayRef(Jobs).take_front(Count)) {
    erase_if(Job, [](StringRef Word) {
      return any_of(WrittenAside,
                    [&](StringRef Flag) { return Word.starts_with(Flag); });
    });
    for (auto [Flag, Path] : zip(Job, drop_begin(Job))) {
      if ((Flag != "-o" && !is_contained(SideOutputs, Flag)) ||
          StringRef(Path).starts_with(Home) ||
          (Ships && Flag == "-split-dwarf-output"))
        continue;
      std::string Old = Path;
      Path =
          Home + "/aside-" + utostr(Moved++) + sys::path::extension(Old).str();
      for (Command &Later : drop_begin(Jobs, &Job - Jobs.data() + 1))
        std::replace(Later.begin(), Later.end(), Old, Path);
    }
  }
  return runEach(ArrayRef(Jobs).take_front(Count), /*Quietly=*/true);
}

Expected<std::vector<RecordedObject>>
WrappedCommand::makeTwins(const BuildWrapping &Request, bool Ships) {
  if (Error E = askDriver(/*Captures=*/true))
    return E;
  if (!hasJobs())
    Printed = Warnings;
  Expected<int> Status = runAside(Ships);
  if (!Status)
    return Status.takeError();
  RecordedRun Own;
  if (*Status)
    return Own.Objects;
  if (Error E = recordObjects(Own))
    return E;
  // The user has seen all but what is said of the model and its profile.
  for (StringRef Said : split(Printed, '\n'))
    if (Request.Installed && Said.contains("[-Wbackend-plugin]"))
      errs() << Said << '\n';
  return Own.Objects;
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

Error WrappedCommand::recordObjects(RecordedRun &Record) {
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
  for (RecordedObject &Object : Record.Objects)
    Object.Seconds = Seconds / double(Record.Objects.size());
  return Error::success();
}

Error WrappedCommand::recordLink(RecordedRun &Record) {
  if (Error E = Record.addLink(*linkJob(), readProcessList(getpid(), "environ"),
                               Recording))
    return E;
  Record.Linked.PostLink = findPostLink(Jobs);
  Record.Linked.IsWrapped = true;
  return Error::success();
}
