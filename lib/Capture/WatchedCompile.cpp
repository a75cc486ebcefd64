//===- WatchedCompile.cpp - A compiler that the build names ---------------===//
//
// The build's own compiler has run, and its objects stay in the tree. Each
// source is now compiled again, before the build can go on to change it: by
// clang, as the *twin*, and by the build's compiler with the switches, as the
// *spare*, which is linked if clang's object will not do.
//
//===----------------------------------------------------------------------===//

#include "WatchedCompile.h"
#include "CommandLine.h"
#include "GccJob.h"
#include "LinkInputs.h"
#include "WrappedCommand.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace poset;

bool poset::isCompilerDriver(StringRef Path) {
  static const Regex Name(
      "^(.*-)?(cc|gcc|clang|[cg]\\+\\+|clang\\+\\+)(-[0-9.]+)?$");
  return Name.match(sys::path::filename(Path));
}

namespace {
/// One source of a command.
struct WatchedUnit {
  std::string Source, Object;
  /// What clang needs for it besides the user's own flags, or in place of
  /// GCC's. Unset for assembly.
  std::optional<Translation> ForClang = std::nullopt;
};

class WatchedCompile {
public:
  WatchedCompile(Command Line, const BuildWrapping &Request,
                 StringRef Recording)
      : Line(std::move(Line)), Request(Request), Recording(Recording),
        Home((Recording + "/units/" + nextRecordName()).str()) {}

  Error findUnits(const Command &LinkJob);
  Error record(RecordedRun &Record);

private:
  Expected<Translation> translate(GccJob Job) const;
  Error addGccUnits(ArrayRef<Command> Jobs);
  void addClangUnits(ArrayRef<Command> Jobs);
  /// The build's own command for \p U alone, after \p Compiler.
  Compilation alone(const WatchedUnit &U, Command Compiler) const;
  /// Returns why there is no twin, or the empty string.
  Expected<std::string> addTwin(const WatchedUnit &U, RecordedObject &Object);
  Error addSpare(const WatchedUnit &U, RecordedObject &Object);

  Command Line;
  const BuildWrapping &Request;
  StringRef Recording;
  std::string Home;
  bool IsClang = false;
  std::vector<WatchedUnit> Units;
};
} // namespace

/// Most of a build's files have the same options, so the answer is kept.
Expected<Translation> WatchedCompile::translate(GccJob Job) const {
  // GCC spells this out in flags of which clang lacks a few.
  if (is_contained(Line, "-march=native")) {
    erase_if(Job.Options, [&](StringRef Flag) {
      return Flag.starts_with("-m") && !Flag.starts_with("-march=") &&
             !is_contained(Line, Flag);
    });
  }
  std::string Path =
      (Recording + "/translation-" +
       digest(Job.Program + shellLine(Job.Layout) + shellLine(Job.Options)))
          .str();
  if (std::optional<std::string> Text = expectedToOptional(readFile(Path)))
    return decodeAs<Translation>(json::parse(*Text), "translation");
  Translation Result;
  if (Error E = translateForClang(Job, Request.Clang, Home).moveInto(Result))
    Result.Objection = StringRef(toString(std::move(E))).split('\n').first;
  if (!json::isUTF8(shellLine(Result.Flags) + Result.Objection))
    return Result;
  if (Error E = replaceFile(Path, toText(Result)))
    return E;
  return Result;
}

Error WatchedCompile::addGccUnits(ArrayRef<Command> Jobs) {
  std::optional<GccJob> Compiled;
  for (const Command &Job : Jobs) {
    StringRef Name = sys::path::filename(Job.front());
    if (Name == "cc1" || Name == "cc1plus")
      Compiled.emplace(Line.front(), Job);
    if (Name != "as" && !Name.ends_with("-as"))
      continue;
    std::optional<GccJob> Own = std::exchange(Compiled, std::nullopt);
    WatchedUnit &U = Units.emplace_back(
        WatchedUnit{Own ? Own->Source : Job.back(), valueOf(Job, "-o").str()});
    if (!Own || is_contained(Own->Options, "-lang-asm") || U.Source == "-")
      continue;
    if (Error E = translate(*Own).moveInto(U.ForClang))
      return E;
    append_range(U.ForClang->Flags, Own->Preprocessor);
    append_range(U.ForClang->Flags,
                 Command{"-x", Own->isForCXX() ? "c++" : "c"});
    if (any_of(Job, [](StringRef Word) { return Word.contains("-defsym"); }))
      U.ForClang->Objection = "its assembler is given symbols";
  }
  return Error::success();
}

/// Another clang may have a target and headers of its own.
static Translation translateClangJob(const Command &Job) {
  Translation Own{
      {"--target=" + valueOf(Job, "-triple").str(), "-nostdlibinc"}};
  for (auto [Flag, Directory] : zip(Job, drop_begin(Job)))
    if (StringRef(Flag).starts_with("-internal-") &&
        StringRef(Flag).ends_with("isystem") &&
        !StringRef(Directory).starts_with(valueOf(Job, "-resource-dir")))
      // A C++ library's headers must come before clang's own.
      Own.Flags.insert(
          Own.Flags.end(),
          {StringRef(Directory).contains("/c++/") ? "-isystem" : "-idirafter",
           Directory});
  return Own;
}

void WatchedCompile::addClangUnits(ArrayRef<Command> Jobs) {
  bool IsOurs = sys::fs::equivalent(Line.front(), Request.Clang);
  for (const Command &Job : Jobs) {
    bool Compiles =
        is_contained(Job, "-emit-obj") || is_contained(Job, "-emit-llvm-bc");
    if (!Compiles && !is_contained(Job, "-cc1as"))
      continue;
    Units.push_back({Job.back(), valueOf(Job, "-o").str()});
    if (Compiles && is_contained(Line, Job.back()) && Job.back() != "-")
      Units.back().ForClang = IsOurs ? Translation() : translateClangJob(Job);
  }
}

Error WatchedCompile::findUnits(const Command &LinkJob) {
  if (Error E = joinErrors(makeParent(Home + "/"),
                           expandResponseFiles(Line, "").moveInto(Line)))
    return E;
  // They split the jobs, and would write over what the build has saved.
  erase_if(Line, [](StringRef Word) {
    return Word.starts_with("-save-temps") || Word.starts_with("--save-temps");
  });
  Command Query = Line;
  Query.insert(Query.begin() + 1, "-###");
  std::string Answer = expectedToOptional(askProgram(Query, Home)).value_or("");
  IsClang = StringRef(Answer).contains("\nInstalledDir: ");
  std::vector<Command> Jobs =
      IsClang ? parseJobs(Answer) : parseGccJobs(Answer);
  if (IsClang)
    addClangUnits(Jobs);
  else if (Error E = addGccUnits(Jobs))
    return E;
  if (LinkJob.empty() || Units.empty())
    return Error::success();

  // The objects of a command that also links have other names in each run.
  Command Made;
  copy_if(LinkJob, std::back_inserter(Made), [&](StringRef Word) {
    return Word.ends_with(".o") && !is_contained(Jobs.back(), Word);
  });
  if (Made.size() != Units.size())
    Units.clear();
  for (auto [U, Object] : zip(Units, Made))
    U.Object = Object;
  return Error::success();
}

Compilation WatchedCompile::alone(const WatchedUnit &U,
                                  Command Compiler) const {
  Command Sources;
  copy_if(drop_begin(Line), std::back_inserter(Sources), [&](StringRef Word) {
    return (!Word.starts_with("-") && languageOf(Word) != Language::Unknown) ||
           any_of(Units,
                  [&](const WatchedUnit &Any) { return Any.Source == Word; });
  });
  return BorrowedCommand(ArrayRef(Line).drop_front(), Sources)
      .compilation(std::move(Compiler), U.Source, absolutePath("."));
}

/// Such as "x.c:3:1: unknown attribute 'noipa' ignored".
static std::string firstErrorIn(StringRef Log) {
  for (StringRef Line : split(Log, '\n'))
    if (auto [Place, What] = Line.split("error: "); !What.empty())
      return (sys::path::filename(Place.split("fatal ").first) +
              What.split(" [-W").first)
          .str();
  return "it crashes";
}

Expected<std::string> WatchedCompile::addTwin(const WatchedUnit &U,
                                              RecordedObject &Object) {
  Command Twin{Request.Clang};
  append_range(Twin, U.ForClang->Flags);
  if (IsClang) {
    if (sys::path::filename(Line.front()).contains("++"))
      Twin.emplace_back("--driver-mode=g++");
    Twin.emplace_back("-Qunused-arguments");
    Twin = alone(U, Twin).command(U.Object);
  } else {
    Twin.insert(Twin.end(), {"-c", U.Source, "-o", U.Object});
  }
  addFlags(Twin, Request.Flags);
  Command Plain = Twin;
  append_range(
      Twin, concat<const std::string>(Request.TwinFlags, Request.ModelFlags));

  // Under LTO, only the link would find that clang cannot take its assembly.
  if (Object.StandsIn &&
      any_of(Twin, [](StringRef Flag) { return Flag.starts_with("-flto"); })) {
    Plain.insert(Plain.end(), {"-fno-lto", "-o", Home + "/plain.o"});
    if (Error E = askProgram(Plain, Home).takeError())
      return "clang cannot compile it: " + firstErrorIn(toString(std::move(E)));
  }
  WrappedCommand Run(Twin, Recording);
  Expected<std::vector<RecordedObject>> Made =
      Run.makeTwins(Request, /*Ships=*/Request.Installed.has_value());
  if (!Made)
    return Made.takeError();
  if (Made->size() != 1 || Made->front().Bitcode.empty())
    return "clang cannot compile it: " + firstErrorIn(Run.log());
  Object.takeTwin(std::move(Made->front()));
  return "";
}

Error WatchedCompile::addSpare(const WatchedUnit &U, RecordedObject &Object) {
  Command More;
  // These switches mean the same to any compiler.
  for (StringRef Flag : {"-fdata-sections", "-ffunction-sections",
                         "-fomit-frame-pointer", "-msave-restore"})
    if (is_contained(Request.TwinFlags, Flag) && !is_contained(Line, Flag))
      More.push_back(Flag.str());
  // No other compiler's LTO can take part in clang's.
  if (any_of(Line, [](StringRef Flag) { return Flag.starts_with("-flto"); }))
    More.emplace_back("-fno-lto");
  Object.Spare = Object.Copy;
  if (More.empty())
    return Error::success();

  Compilation C = alone(U, {Line.front()});
  // It would write its listing over the build's.
  erase_if(C.Line, [](StringRef Flag) { return Flag.starts_with("-Wa,-a"); });
  std::string Path = Home + "/" + nextRecordName() + ".o";
  if (Error E = askProgram(C.command(Path, More), Home).takeError())
    return E;
  Object.Spare = Path;
  return Error::success();
}

Error WatchedCompile::record(RecordedRun &Record) {
  for (const WatchedUnit &U : Units) {
    if (!sys::fs::is_regular_file(U.Object))
      continue;
    RecordedObject Object{absolutePath(U.Source), absolutePath(U.Object)};
    if (Error E = keepCopy(U.Object, copiesDirectory(Recording))
                      .moveInto(Object.Copy))
      return E;
    if (U.ForClang) {
      Object.Compiler = sys::path::filename(Line.front());
      Object.StandsIn = !sys::fs::equivalent(Line.front(), Request.Clang);
      Object.WhyLeft = U.ForClang->Objection;
      if (Object.WhyLeft.empty())
        Object.WhyLeft = Request.whyLeft(Object.Source);
      if (Object.WhyLeft.empty())
        if (Error E = addTwin(U, Object).moveInto(Object.WhyLeft))
          return E;
      if (!Request.Installed || Request.ChoosesFiles || !Object.WhyLeft.empty())
        if (Error E = addSpare(U, Object))
          return E;
    }
    Record.Objects.push_back(std::move(Object));
  }
  return Error::success();
}

Error poset::recordWatchedCompile(const Command &Line, const Command &LinkJob,
                                  const BuildWrapping &Request,
                                  StringRef Recording, RecordedRun &Record) {
  WatchedCompile Watched(Line, Request, Recording);
  if (Error E = Watched.findUnits(LinkJob))
    return E;
  return Watched.record(Record);
}
