//===- CommandLine.cpp - Take clang's command lines apart -----------------===//

#include "CommandLine.h"
#include "Poset/Capture/Driver.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace poset;

Language poset::languageOf(StringRef Path) {
  return StringSwitch<Language>(sys::path::extension(Path))
      .Cases(".c", ".i", Language::C)
      .Cases(".cc", ".cpp", ".cxx", ".c++", ".C", ".ii", Language::CXX)
      .Cases(".cppm", ".ccm", ".cxxm", Language::CXX)
      .Cases(".ll", ".bc", Language::IR)
      .Cases(".s", ".S", Language::Assembly)
      .Default(Language::Unknown);
}

Command poset::tokenize(StringRef Text) {
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Text, Saver, Words);
  return {Words.begin(), Words.end()};
}

Expected<Command> poset::expandResponseFiles(ArrayRef<std::string> Words,
                                             StringRef Directory) {
  BumpPtrAllocator Allocator;
  auto Pointers = to_vector(map_range(Words, std::mem_fn(&std::string::c_str)));
  if (Error E = cl::ExpansionContext(Allocator, cl::TokenizeGNUCommandLine)
                    .setCurrentDir(Directory)
                    .expandResponseFiles(Pointers))
    return E;
  return Command(Pointers.begin(), Pointers.end());
}

std::vector<Command> poset::parseJobs(StringRef Text) {
  // A job is a line of quoted words, which may have line breaks of their own.
  std::vector<Command> Jobs;
  for (; !Text.empty(); Text = Text.split('\n').second) {
    if (Text.starts_with(" \""))
      Jobs.emplace_back();
    while (Text.consume_front(" \"")) {
      std::string &Word = Jobs.back().emplace_back();
      for (; !Text.empty() && !Text.consume_front("\"");
           Text = Text.substr(1)) {
        Text.consume_front("\\");
        Word += Text.take_front();
      }
    }
  }
  return Jobs;
}

StringRef poset::valueOf(const Command &Job, StringRef Flag) {
  auto It = find(Job, Flag);
  return Job.end() - It < 2 ? StringRef() : It[1];
}

bool poset::namesProfile(StringRef Flag) {
  return is_contained({"-fprofile-instrument-use-path", "-fprofile-sample-use",
                       "-fprofile-remapping-file"},
                      Flag);
}

Command poset::flagsForFrontend(ArrayRef<std::string> Flags) {
  Command Own;
  for (size_t I = 0; I != Flags.size(); ++I) {
    StringRef Flag = Flags[I];
    if (Flag == "-Xclang")
      Own.push_back(Flags[++I]);
    else if (Flag == "-Xlinker")
      ++I;
    else if (Flag.consume_front("-fplugin="))
      Own.insert(Own.end(), {"-load", Flag.str()});
    else if (!Flag.starts_with("-Wl,") &&
             !Flag.ends_with("-no-unused-arguments") &&
             Flag != "-fverify-intermediate-code")
      Own.push_back(Flag.str());
  }
  return Own;
}

Command poset::flagsForLinker(ArrayRef<std::string> Flags) {
  Command Own;
  StringRef Previous;
  for (StringRef Flag : Flags)
    if (std::exchange(Previous, Flag) == "-Xlinker" ||
        Flag.consume_front("-Wl,"))
      Own.push_back(Flag.str());
  return Own;
}

std::string poset::loadedName(const Command &Job, StringRef FileName) {
  for (auto [Word, Next] : zip(Job, drop_begin(Job))) {
    auto [Flag, Value] = StringRef(Word).split('=');
    if (is_contained({"-soname", "--soname", "-h"}, Flag))
      FileName = Value.empty() ? StringRef(Next) : Value;
  }
  return sys::path::filename(FileName).str();
}

Error poset::checkFlags(ArrayRef<std::string> Flags) {
  for (StringRef Flag : Flags)
    if (is_contained({"-o", "-S", "-E", "-emit-llvm", "-fsyntax-only"}, Flag))
      return createStringError("'" + Flag +
                               "' cannot be among the compiler flags: the "
                               "trainer decides what clang writes");
  return Error::success();
}

Error poset::expandAndCheckFlags(Command &Flags) {
  if (Error E = expandResponseFiles(Flags, "").moveInto(Flags))
    return E;
  return checkFlags(Flags);
}

size_t poset::countModelFlags(ArrayRef<std::string> Words) {
  if (Words.front() != "--start-no-unused-arguments")
    return 0;
  ArrayRef<std::string> Group = Words.take_until(
      [](StringRef Word) { return Word == "--end-no-unused-arguments"; });
  return is_contained(Group, ModelMark)
             ? std::min(Group.size() + 1, Words.size())
             : 0;
}

Command poset::findPostLink(ArrayRef<Command> Jobs) {
  if (Jobs.empty() ||
      !sys::path::filename(Jobs.back().front()).starts_with("wasm-opt"))
    return {};
  Command Job = Jobs.back();
  erase(Job, valueOf(Jobs.back(), "-o"));
  erase(Job, "-o");
  return Job;
}

/// Whether the word after \p Flag is not the driver's to read.
static bool passesOn(StringRef Flag) {
  return Flag.starts_with("-X") || Flag == "-mllvm" || Flag == "-include";
}

static bool writesAside(StringRef Flag) {
  static constexpr StringLiteral Prefixes[] = {"-M",
                                               "-Wp,-M",
                                               "-save-temps",
                                               "--save-temps",
                                               "-ftime-trace=",
                                               "-fmodule-output",
                                               "-foptimization-record-file="};
  return any_of(Prefixes, [&](StringRef P) { return Flag.starts_with(P); });
}

BorrowedCommand::BorrowedCommand(ArrayRef<std::string> Arguments,
                                 ArrayRef<std::string> Sources) {
  std::string Language;
  while (!Arguments.empty()) {
    if (size_t Count = countModelFlags(Arguments)) {

      Arguments = Arguments.drop_front(Count);
      continue;
    }
    StringRef Word = Arguments.front();
    bool HasValue =
        Arguments.size() > 1 &&
        (passesOn(Word) || is_contained({"-o", "-x", "-MF", "-MT", "-MQ", "-MJ",
                                         "--serialize-diagnostics"},
                                        Word));
    StringRef Value = HasValue ? StringRef(Arguments[1]) : Word.substr(2);
    if (is_contained(Sources, Word))
      Languages[Word.str()] = Language;
    if (Word.starts_with("-o"))
      Output = Value.str();
    else if (Word.starts_with("-x"))
      Language = Value == "none" ? "" : Value.str();
    else if (!writesAside(Word) && Word != "--serialize-diagnostics" &&
             Word != "-c" && Word != "--")
      append_range(Words, Arguments.take_front(1 + HasValue));
    Arguments = Arguments.drop_front(1 + HasValue);
  }
}

Compilation BorrowedCommand::compilation(Command Compiler, StringRef Source,
                                         StringRef Directory) const {
  Compilation C{Source.str(), "", Directory.str(), std::move(Compiler)};
  for (StringRef Word : Words) {
    bool IsInput =
        Languages.count(Word.str()) ||
        (!Word.starts_with("-") &&
         is_contained({".o", ".a", ".so"}, sys::path::extension(Word)));
    if (!IsInput || passesOn(C.Line.back()))
      C.Line.push_back(Word.str());
  }
  if (auto It = Languages.find(C.Source); It != Languages.end())
    C.Language = It->second;
  return C;
}

std::string poset::objectPath(size_t Index, StringRef Name) {
  return absolutePath(Name, "/").insert(
      0, (InBuild + OwnObjectMark + Twine(Index)).str());
}

std::string poset::defaultObject(StringRef Source) {
  return sys::path::stem(Source).str() + ".o";
}

Command poset::relativeToRoot(Command Paths) {
  std::string Root = Paths.front();
  do
    Root.resize(Root.rfind('/'));
  while (
      !all_of(Paths, [&](StringRef P) { return P.starts_with(Root + "/"); }));
  for (std::string &Path : Paths)
    Path.erase(0, Root.size() + 1);
  return Paths;
}

void poset::nameFiles(MutableArrayRef<Compilation> Compilations,
                      Command Paths) {
  sort(Paths);
  Paths.erase(unique(Paths), Paths.end());
  Command Files = relativeToRoot(Paths);
  // Longest first.
  auto Ends = [](StringRef File) {
    SmallVector<StringRef> All;
    for (; !File.empty(); File = File.split('/').second)
      All.push_back(File);
    return All;
  };
  StringMap<unsigned> Uses;
  for (StringRef File : Files)
    for (StringRef End : Ends(File))
      ++Uses[End];
  for (Compilation &C : Compilations) {
    StringRef File =
        Files[lower_bound(Paths, absolutePath(C.Source, C.Directory)) -
              Paths.begin()];
    for (StringRef End : Ends(File))
      if (End == File || Uses[End] == 1)
        C.File = End.str();
  }
}

void poset::linkAll(Project &P, StringRef Clang, bool AsCXX) {
  P.Name = sys::path::stem(P.Compilations.front().Source).str();
  if (is_contained(P.Flags, "-c"))
    return;
  Command Line{Clang.str(), "-Qunused-arguments"};
  if (AsCXX)
    Line.emplace_back("--driver-mode=g++");
  for (const Compilation &C : P.Compilations)
    Line.push_back(C.Object);
  append_range(Line, P.Flags);
  P.Links.push_back({absolutePath("."), std::move(Line), binaryPath(InBuild)});
}
