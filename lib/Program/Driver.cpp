//===- Driver.cpp - Build the program with real clang ---------------------===//

#include "Poset/Program/Driver.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"
#include <set>

using namespace llvm;
using namespace poset;

namespace {
enum class Language : uint8_t { Unknown, C, CXX, IR };
} // namespace

static Language languageOf(StringRef Path) {
  return StringSwitch<Language>(sys::path::extension(Path))
      .Cases(".c", ".i", Language::C)
      .Cases(".cc", ".cpp", ".cxx", ".c++", ".C", ".ii", Language::CXX)
      .Cases(".ll", ".bc", Language::IR)
      .Default(Language::Unknown);
}

static bool isCXX(StringRef Path) { return languageOf(Path) == Language::CXX; }

static Command tokenize(StringRef Text) {
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Text, Saver, Words);
  return {Words.begin(), Words.end()};
}

/// The jobs in what clang -### printed.
static std::vector<Command> parseJobs(StringRef Text) {
  std::vector<Command> Jobs;
  for (StringRef Line : split(Text, '\n'))
    if (Line.starts_with(" \""))
      Jobs.push_back(tokenize(Line));
  return Jobs;
}

Command poset::pluginFlags(StringRef Plugin, StringRef ModelPath,
                           StringRef ModelDigest) {
  // -fplugin loads it early enough for its options to be known. Plain -mllvm
  // would reach the assembler too, which does not load plugins.
  return {"--start-no-unused-arguments",
          ("-fplugin=" + Plugin).str(),
          ("-fpass-plugin=" + Plugin).str(),
          "-Xclang",
          "-mllvm",
          "-Xclang",
          ("-poset-model=" + ModelPath).str(),
          "-Xclang",
          "-mllvm",
          "-Xclang",
          ("-poset-digest=" + ModelDigest).str(),
          "--end-no-unused-arguments"};
}

Expected<Driver> Driver::create(StringRef Clang, Command Inputs, Command Flags,
                                StringRef DefaultLevel) {
  std::set<sys::fs::UniqueID> Seen;
  for (StringRef Input : Inputs) {
    sys::fs::UniqueID ID{};
    if (std::error_code EC = sys::fs::getUniqueID(Input, ID))
      return createFileError(Input, EC);
    if (languageOf(Input) == Language::Unknown)
      return createStringError("'" + Input +
                               "' is not a C, C++, .ll or .bc file; objects "
                               "and libraries go after '--'");
    if (!Seen.insert(ID).second)
      return createStringError("'" + Input + "' is given twice");
  }
  for (StringRef Flag : Flags)
    if (is_contained({"-o", "-S", "-E", "-emit-llvm", "-fsyntax-only"}, Flag))
      return createStringError("'" + Flag +
                               "' cannot be among the compiler flags: the "
                               "trainer decides what clang writes");

  Driver D;
  D.Clang = Clang.str();
  D.Inputs = std::move(Inputs);
  D.Links = !is_contained(Flags, "-c");
  if (none_of(Flags, [](StringRef Flag) { return Flag.starts_with("-O"); }))
    D.Flags.push_back(("-" + DefaultLevel).str());
  append_range(D.Flags, Flags);
  return D;
}

Command Driver::compileOne(size_t Index, StringRef Output,
                           ArrayRef<std::string> Extra) const {
  Command Line{Clang, "-Qunused-arguments"};
  // One list of flags serves C and C++ files, and a standard suits only one.
  bool Mixed = any_of(Inputs, isCXX) && !all_of(Inputs, isCXX);
  for (StringRef Flag : Flags)
    if (!Mixed || !Flag.starts_with("-std=") ||
        Flag.contains("++") == isCXX(Inputs[Index]))
      Line.push_back(Flag.str());
  append_range(Line, Extra);
  Line.insert(Line.end(), {"-c", Inputs[Index], "-o", Output.str()});
  return Line;
}

std::vector<Command> Driver::compile(StringRef Directory,
                                     ArrayRef<std::string> Extra) const {
  std::vector<Command> Commands;
  for (size_t I = 0; I != Inputs.size(); ++I)
    Commands.push_back(compileOne(I, objectPath(Directory, I), Extra));
  return Commands;
}

Command Driver::link(StringRef Directory) const {
  Command Line{Clang, "-Qunused-arguments"};
  if (any_of(Inputs, isCXX))
    Line.emplace_back("--driver-mode=g++");
  for (size_t I = 0; I != Inputs.size(); ++I)
    Line.push_back(objectPath(Directory, I));
  append_range(Line, Flags);
  Line.insert(Line.end(), {"-o", binaryPath(Directory)});
  return Line;
}

/// Each of \p Paths, relative to the deepest directory that holds them all.
static Expected<Command> relativeToRoot(ArrayRef<std::string> Paths) {
  Command Files;
  for (StringRef Path : Paths) {
    SmallString<256> Absolute(Path);
    if (std::error_code EC = sys::fs::make_absolute(Absolute))
      return createFileError(Path, EC);
    sys::path::remove_dots(Absolute, /*remove_dot_dot=*/true);
    Files.emplace_back(Absolute);
  }
  std::string Root = Files.front();
  do
    Root.resize(Root.rfind('/'));
  while (
      !all_of(Files, [&](StringRef F) { return F.starts_with(Root + "/"); }));
  for (std::string &File : Files)
    File.erase(0, Root.size() + 1);
  return Files;
}

/// The level that \p Frontend asks for, if it can be trained at all.
static Expected<std::string> trainableLevel(const Command &Frontend) {
  std::string Level = "O0";
  for (StringRef Flag : Frontend) {
    if (Flag.starts_with("-flto"))
      return createStringError("training with -flto is not supported");
    if (Flag.starts_with("-fprofile-instrument") ||
        Flag.starts_with("-fprofile-sample-use"))
      return createStringError("training with PGO flags is not supported");
    if (Flag.starts_with("-O"))
      Level = Flag == "-Ofast" ? "O3" : Flag.drop_front().str();
  }
  return Level;
}

static std::string bitcodePath(StringRef Directory, size_t Index) {
  return (Directory + "/" + Twine(Index) + ".bc").str();
}

Expected<Program> Driver::capture(StringRef Directory,
                                  CommandRunner Run) const {
  // The driver wants the objects to exist, even to say how it would link them.
  std::vector<Command> Queries = compile(Directory, {"-###"});
  for (size_t I = 0; I != Inputs.size(); ++I)
    if (Error E = writeScratchFile(objectPath(Directory, I), ""))
      return E;
  if (Links)
    Queries.emplace_back(link(Directory)).emplace_back("-###");
  Expected<Command> Answers = Run(Queries);
  if (!Answers)
    return Answers.takeError();
  Expected<Command> Files = relativeToRoot(Inputs);
  if (!Files)
    return Files.takeError();

  Program P;
  std::vector<Command> Emitters;
  for (size_t I = 0; I != Inputs.size(); ++I) {
    std::vector<Command> Jobs = parseJobs((*Answers)[I]);
    if (Jobs.empty() || !is_contained(Jobs.front(), "-cc1"))
      return createStringError("'" + Clang + "' would not compile '" +
                               Inputs[I] + "':\n" + (*Answers)[I]);
    if (Error E = trainableLevel(Jobs.front()).moveInto(P.Level))
      return E;
    std::string Bitcode = bitcodePath(Directory, I);
    P.Units.push_back({Inputs[I], (*Files)[I], Bitcode, Jobs.front()});
    // Some passes depend on the order of uses, which bitcode omits by default.
    Emitters.push_back(
        compileOne(I, Bitcode,
                   {"-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang",
                    "-emit-llvm-uselists", "-MD", "-MF", Bitcode + ".d"}));
  }

  if (Links) {
    std::vector<Command> Jobs = parseJobs(Answers->back());
    if (Jobs.size() != 1)
      return createStringError("the flags after '--' name source files; list "
                               "those before it, as inputs");
    for (StringRef Word : drop_begin(Jobs.front())) {
      Word.consume_front(Directory);
      P.LinkLine.push_back(Word.str());
    }
  }
  if (Error E = Run(Emitters).takeError())
    return E;
  return P;
}

Command Driver::dependencies(StringRef Directory) const {
  Command Paths = Inputs;
  for (size_t I = 0; I != Inputs.size(); ++I)
    // IR includes nothing, and gets no such file.
    if (auto Rule =
            expectedToOptional(readFile(bitcodePath(Directory, I) + ".d")))
      append_range(Paths, tokenize(*Rule));
  return Paths;
}
