//===- RecordedRun.cpp - Record runs of the compiler ----------------------===//

#include "RecordedRun.h"
#include "Poset/Capture/Recording.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include <chrono>

using namespace llvm;
using namespace poset;

static constexpr StringLiteral Separator = StringLiteral::withInnerNUL("\0");

Expected<RecordedRun> RecordedRun::read(StringRef Path) {
  Expected<std::string> Text = readFile(commandPath(Path));
  if (!Text)
    return Text.takeError();
  SmallVector<StringRef> Words;
  StringRef(*Text).split(Words, Separator);
  RecordedRun R{Path.str(), Words[0].str(), Words[1].str()};
  Command Arguments(Words.begin() + 2, Words.end());
  // A command such as --version runs no job.
  std::vector<Command> Jobs =
      parseJobs(expectedToOptional(readFile(jobsPath(Path))).value_or(""));
  auto HasAny = [&](std::initializer_list<StringRef> Flags) {
    return any_of(Flags,
                  [&](StringRef F) { return is_contained(Arguments, F); });
  };
  if (HasAny({"-S", "-E", "-M", "-MM", "-fsyntax-only", "-r"}))
    return R;
  R.Compiles = HasAny({"-c"});
  if (!R.Compiles && !Jobs.empty() && !is_contained(Jobs.back(), "-cc1") &&
      is_contained(Jobs.back(), "-o")) {
    R.LinkJob = Jobs.back();
    Jobs.pop_back();
  }
  for (const Command &Job : Jobs) {
    if (!is_contained(Arguments, Job.back()))
      continue;
    R.Sources.push_back(Job.back());
    if (!is_contained(Job, "-cc1") || is_contained(Job, "assembler-with-cpp"))
      R.Assembly.push_back(Job.back());
  }
  R.Line = BorrowedCommand(Arguments, R.Sources);
  return R;
}

std::string RecordedRun::sourceCopy(size_t Index) const {
  return Path + "/sources" + absolutePath(Sources[Index], Directory);
}

std::string RecordedRun::objectName(size_t Index) const {
  return Compiles && !Line.Output.empty() ? Line.Output
                                          : defaultObject(Sources[Index]);
}

std::string RecordedRun::binary() const {
  return absolutePath(*std::next(find(LinkJob, "-o")), Directory);
}

Expected<Command> poset::startRecording(const RecordingRequest &Request,
                                        StringRef Directory) {
  if (Error E = checkFlags(Request.Flags))
    return E;
  if (Error E = writeScratchFile((Directory + "/began").str(), ""))
    return E;
  // A hit in a compiler cache would never reach the wrappers. Ninja reports
  // errors on its standard output.
  return Command{"env",
                 "CC=" + shellQuote(Request.Wrappers + "/clang-poset"),
                 "CXX=" + shellQuote(Request.Wrappers + "/clang++-poset"),
                 "CCACHE_DISABLE=1",
                 "POSET_CLANG=" + Request.Clang,
                 "POSET_RECORD=" + Directory.str(),
                 "POSET_RECORD_FLAGS=" + shellLine(Request.Flags),
                 "/bin/sh",
                 "-c",
                 "exec >&2\n" + Request.Script};
}

static Expected<int> run(ArrayRef<std::string> Line) {
  ErrorOr<std::string> Compiler = sys::findProgramByName(Line.front());
  std::string Trouble = "it is not on the PATH";
  int Status =
      Compiler ? sys::ExecuteAndWait(*Compiler, to_vector_of<StringRef>(Line),
                                     std::nullopt, {}, 0, 0, &Trouble)
               : -1;
  if (Status < 0)
    return createStringError("cannot run '" + Line.front() + "': " + Trouble);
  return Status;
}

/// Gives each of the linker's arguments a word of its own, so that a library
/// among them can be replaced.
static Expected<Command> normalize(ArrayRef<std::string> Line) {
  Expected<Command> Words = expandResponseFiles(Line, "");
  if (!Words)
    return Words;
  Command Result;
  for (StringRef Word : *Words) {
    if (!Word.consume_front("-Wl,")) {
      Result.push_back(Word.str());
      continue;
    }
    SmallVector<StringRef> Pieces;
    SplitString(Word, Pieces, ",");
    Expected<Command> Own =
        expandResponseFiles(Command(Pieces.begin(), Pieces.end()), "");
    if (!Own)
      return Own;
    for (std::string &Piece : *Own)
      Result.insert(Result.end(), {"-Xlinker", std::move(Piece)});
  }
  return Result;
}

/// What cannot be read, such as standard input, is left out.
static Error keepFiles(const RecordedRun &R) {
  auto Keep = [](StringRef From, StringRef To) {
    return sys::fs::is_regular_file(From) ? copyFile(From, To)
                                          : Error::success();
  };
  for (size_t I = 0; I != R.Sources.size(); ++I) {
    if (Error E = Keep(R.Sources[I], R.sourceCopy(I)))
      return E;
    if (R.Compiles)
      if (Error E = Keep(R.objectName(I), R.objectCopy(I)))
        return E;
  }
  if (!R.links() || !sys::fs::is_regular_file(R.binary()))
    return Error::success();
  Expected<std::string> Binary = readFile(R.binary());
  return Binary ? writeScratchFile(R.digestPath(), digest(*Binary))
                : Binary.takeError();
}

Expected<int> poset::runAndRecord(Command Line) {
  std::optional<std::string> Directory = sys::Process::GetEnv("POSET_RECORD");
  if (!Directory)
    return run(Line);
  Command Flags =
      tokenize(sys::Process::GetEnv("POSET_RECORD_FLAGS").value_or(""));
  if (!Flags.empty()) {
    Line.emplace_back("--start-no-unused-arguments");
    append_range(Line, Flags);
    Line.emplace_back("--end-no-unused-arguments");
  }
  std::string Path =
      formatv("{0}/{1:x16}-{2}", *Directory,
              std::chrono::steady_clock::now().time_since_epoch().count(),
              sys::Process::getProcessId());
  if (Error E = makeParent(RecordedRun::jobsPath(Path)))
    return E;
  setenv("CC_PRINT_OPTIONS", "1", /*overwrite=*/1);
  setenv("CC_PRINT_OPTIONS_FILE", RecordedRun::jobsPath(Path).c_str(), 1);
  Expected<int> Status = run(Line);
  if (!Status || *Status)
    return Status;

  Expected<Command> Words = normalize(Line);
  if (!Words)
    return Words.takeError();
  // With a link in it, ".." would not lead to its parent.
  SmallString<256> Here;
  if (std::error_code EC = sys::fs::real_path(".", Here))
    return createFileError(".", EC);
  Words->emplace(Words->begin(), Here);
  if (Error E = writeScratchFile(RecordedRun::commandPath(Path),
                                 join(*Words, Separator)))
    return E;
  Expected<RecordedRun> R = RecordedRun::read(Path);
  if (!R)
    return R.takeError();
  if (Error E = keepFiles(*R))
    return E;
  return 0;
}
