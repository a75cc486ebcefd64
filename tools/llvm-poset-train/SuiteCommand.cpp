//===- SuiteCommand.cpp - Train on each program of a suite ----------------===//

#include "Commands.h"
#include "Poset/Capture/Project.h"
#include "Poset/Report/Printable.h"
#include "Poset/Report/Record.h"
#include "Poset/Run/Spawn.h"
#include "Poset/Support/Descriptor.h"
#include "Poset/Support/Files.h"
#include "Poset/Train/Suite.h"
#include "ProgramOptions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

using namespace llvm;
using namespace poset;

cl::SubCommand poset::SuiteCommand(
    "suite", "Train on each program of a suite, and tabulate the results");

static const SharedBy ForSuite{{&SuiteCommand}};
static Text
    SuitePath(cl::Positional, Topic::Program, cl::Required, ForSuite,
              cl::desc("SUITE.json [-- OPTIONS FOR TRAINING [-- FLAGS]]"));
static Text SuiteDirectory("o", Topic::Results, cl::Required,
                           cl::value_desc("directory"), ForSuite,
                           cl::desc("Where models and results go"));
static Texts Only("only", Topic::Budget, cl::CommaSeparated,
                  cl::value_desc("names"), ForSuite,
                  cl::desc("Only the programs with these names or tags"));

static volatile std::sig_atomic_t SuiteInterrupted;

static std::string pathOf(const SuiteEntry &Entry, StringRef Extension) {
  return (absolutePath(SuiteDirectory) + "/" + Entry.Name + Extension).str();
}

/// The command says itself what went wrong.
static Error waitFor(pid_t Child) {
  int Status = 0;
  if (sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0) < 0)
    return systemError("cannot wait for it");
  if (WIFSIGNALED(Status))
    return createStringError(Twine("it was killed: ") +
                             strsignal(WTERMSIG(Status)));
  return Status ? createStringError("it failed, as said above")
                : Error::success();
}

/// Ctrl-C reaches the trainer too. It is killed if this process ends, however
/// that comes about, and its workers then end what they run.
static Error runTrainer(Command Line, const std::string &Input) {
  Descriptor In(open(Input.c_str(), O_RDONLY | O_CLOEXEC));
  if (!In)
    return systemError("cannot open '" + Input + "'");
  std::vector<char *> Words;
  for (std::string &Word : Line)
    Words.push_back(Word.data());
  Words.push_back(nullptr);
  pid_t Parent = getpid(), Child = fork();
  if (Child)
    return Child < 0 ? systemError("cannot fork") : waitFor(Child);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(In.get(), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  if (getppid() == Parent) {
    execvp(Words.front(), Words.data());
    perror(Words.front());
  }
  _exit(1);
}

/// A script has no workers to clean up after it, so a guard kills its process
/// group if the pipe from this process closes before saying that it is done.
static Error runSetup(Command Line) {
  int Ends[2];
  if (pipe2(Ends, O_CLOEXEC))
    return systemError("cannot make a pipe");
  Descriptor Reader(Ends[0]), Writer(Ends[1]);
  Line.insert(Line.begin(), {"sh", "-c",
                             R"(exec 3<&0 </dev/null
                  ( { read -r _ <&3 || kill -KILL 0; } & )
                  exec "$@" 3<&-)",
                             "sh"});
  Expected<pid_t> Child = spawnDetached(Line, Reader.get());
  if (!Child)
    return Child.takeError();
  if (Error E = waitFor(*Child))
    return E;
  return write(Writer.get(), "\n", 1) == 1
             ? Error::success()
             : systemError("cannot end its guard");
}

/// Hashes all that the last training on \p Entry compiled.
static std::string digestHeaders(const SuiteEntry &Entry) {
  auto Result = expectedToOptional(
      json::parse(expectedToOptional(readFile(pathOf(Entry, ".result.json")))
                      .value_or("")));
  const json::Object *Fields = Result ? Result->getAsObject() : nullptr;
  std::string Digests;
  if (const json::Array *Inputs = Fields ? Fields->getArray("inputs") : nullptr)
    for (const json::Value &Path : *Inputs)
      Digests +=
          digest(expectedToOptional(readFile(Path.getAsString().value_or("")))
                     .value_or("")) +
          "\n";
  return Digests;
}

/// Does nothing if the same command has finished with the same files.
static Error trainOn(const SuiteEntry &Entry, ArrayRef<std::string> Arguments) {
  Expected<Command> Sources = findSources(Entry);
  if (!Sources)
    return Sources.takeError();
  ArrayRef<std::string> Options =
      Arguments.take_until([](StringRef Word) { return Word == "--"; });
  Command Line = *Sources;
  append_range(Line, Entry.Options);
  append_range(Line, Options);
  Line.insert(Line.end(), {"-o", pathOf(Entry, ".poset"), "--export-json",
                           pathOf(Entry, ".result.json"), "--"});
  append_range(Line, Entry.Flags);
  append_range(Line, Arguments.drop_front(
                         std::min(Options.size() + 1, Arguments.size())));

  std::string Stamp = shellLine(Line) + " < " + shellQuote(Entry.Input) + "\n";
  for (StringRef Path : *Sources)
    Stamp += digest(expectedToOptional(readFile(Path)).value_or("")) + "\n";
  auto WithModel = [&] {
    return Stamp + digestHeaders(Entry) +
           digest(expectedToOptional(readFile(pathOf(Entry, ".poset")))
                      .value_or("")) +
           "\n";
  };
  if (!is_contained(Options, "--fresh") &&
      expectedToOptional(readFile(pathOf(Entry, ".done"))) == WithModel())
    return Error::success();

  errs() << "== " << printableLine(Entry.Name) << '\n';
  Line.insert(Line.begin(), executablePath());
  if (Error E = runTrainer(inDirectory(Entry.Directory, std::move(Line)),
                           Entry.Input))
    return E;
  return SuiteInterrupted ? Error::success()
                          : replaceFile(pathOf(Entry, ".done"), WithModel());
}

static Expected<Record> resultOf(const SuiteEntry &Entry,
                                 ArrayRef<std::string> Arguments) {
  if (Error E = trainOn(Entry, Arguments))
    return E;
  Expected<Model> M = readModel(pathOf(Entry, ".poset"));
  if (!M)
    return M.takeError();
  return Record{
      Entry.Name, *M,
      expectedToOptional(readEvidence(*M, pathOf(Entry, ".poset.db")))};
}

static Error selectPrograms(std::vector<SuiteEntry> &Programs) {
  auto Has = [](const SuiteEntry &Entry, StringRef Word) {
    return Entry.Name == Word || is_contained(Entry.Tags, Word);
  };
  for (StringRef Word : Only)
    if (none_of(Programs,
                [&](const SuiteEntry &Entry) { return Has(Entry, Word); }))
      return createStringError("no program has the name or tag '" + Word + "'");
  erase_if(Programs, [&](const SuiteEntry &Entry) {
    return !Only.empty() &&
           none_of(Only, [&](StringRef Word) { return Has(Entry, Word); });
  });
  return Error::success();
}

Error poset::runSuite(ArrayRef<std::string> Arguments) {
  for (StringRef Word :
       Arguments.take_until([](StringRef Word) { return Word == "--"; }))
    if (StringRef Name = Word.split('=').first;
        Word.starts_with("-") &&
        is_contained({"o", "export-json"}, Name.ltrim('-')))
      return createStringError("'suite' names each training's results, so " +
                               Name + " has no effect after --");
  Expected<Suite> Read = readSuite(SuitePath, absolutePath(SuiteDirectory));
  if (!Read)
    return Read.takeError();
  if (Error E = selectPrograms(Read->Programs))
    return E;
  if (Error E = makeParent(SuiteDirectory + "/"))
    return E;
  std::string Report = SuiteDirectory + "/report.html";
  if (Error E = checkOutputs(Report, SuitePath.getValue()))
    return E;
  if (Error E = checkHoldNoResults(Report))
    return E;
  if (!Read->Setup.empty())
    if (Error E = runSetup(Read->Setup))
      return createStringError("the suite's set-up: " + toString(std::move(E)));

  std::signal(SIGINT, [](int) { SuiteInterrupted = 1; });
  std::vector<Record> Records;
  Command Failures;
  for (const SuiteEntry &Entry : Read->Programs) {
    if (Expected<Record> R = resultOf(Entry, Arguments))
      Records.push_back(std::move(*R));
    else
      Failures.push_back("no result for '" + Entry.Name +
                         "': " + toString(R.takeError()));
    if (SuiteInterrupted)
      return createStringError("interrupted; the same command resumes");
  }
  Document Page = summarizeSuite(Records);
  append_range(Page.Lead, Failures);
  renderText(Page, outs());
  if (Error E = writePage(Page, Report))
    return E;
  return Failures.empty() ? Error::success()
                          : createStringError(join(Failures, "\n"));
}
