//===- CompileCommands.cpp - Read compile_commands.json -------------------===//

#include "CommandLine.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

namespace {
struct Entry {
  std::string Directory, File;
  Command Arguments;

  std::string path() const { return absolutePath(File, Directory); }
};

bool fromJSON(const json::Value &JSON, Entry &E, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  std::string Line;
  if (!Fields || !Fields.map("directory", E.Directory) ||
      !Fields.map("file", E.File) ||
      !Fields.mapOptional("arguments", E.Arguments) ||
      (E.Arguments.empty() && !Fields.map("command", Line)))
    return false;
  if (E.Arguments.empty())
    E.Arguments = tokenize(Line);
  return true;
}
} // namespace

static Expected<std::vector<Entry>> readEntries(StringRef Path) {
  Expected<std::string> Text = readFile(Path, /*MaxMebibytes=*/512);
  if (!Text)
    return Text.takeError();
  auto Entries =
      decodeAs<std::vector<Entry>>(parseBoundedJSON(*Text), "entries");
  if (!Entries)
    return createFileError(Path, Entries.takeError());
  for (Entry &E : *Entries)
    E.Directory = absolutePath(E.Directory, sys::path::parent_path(Path));
  return Entries;
}

/// The entries for each of \p Inputs, or else for each source.
static Expected<std::vector<Entry>> select(ArrayRef<Entry> Entries,
                                           ArrayRef<std::string> Inputs) {
  std::map<sys::fs::UniqueID, std::vector<Entry>> ByFile;
  std::vector<Entry> Chosen;
  for (const Entry &E : Entries) {
    sys::fs::UniqueID ID{};
    std::error_code EC = sys::fs::getUniqueID(E.path(), ID);
    bool IsWanted = Inputs.empty() && languageOf(E.File) != Language::Unknown &&
                    !StringRef(E.File).contains("cmake_pch");
    if (EC && IsWanted)
      return createStringError("'" + E.path() + "': " + EC.message() +
                               "; if it is generated, run the build first");
    if (IsWanted)
      Chosen.push_back(E);
    else if (!EC)
      ByFile[ID].push_back(E);
  }
  for (StringRef Input : Inputs) {
    sys::fs::UniqueID ID{};
    if (std::error_code EC = sys::fs::getUniqueID(Input, ID))
      return createFileError(Input, EC);
    if (!ByFile.count(ID))
      return createStringError("it has no command for '" + Input + "'");
    append_range(Chosen, std::exchange(ByFile[ID], {}));
  }
  if (Chosen.empty())
    return createStringError("it has no C or C++ file");
  return Chosen;
}

/// The flags that have clang compile for what the compiler at \p Path does, to
/// go by its name. A database is no reason to run a program.
static Expected<Command> flagsForTarget(StringRef Path, Command &Warnings) {
  static const Regex Usual(
      "^((.*)-)?(cc|gcc|clang|[cg]\\+\\+|clang\\+\\+)(-[^-]*)*$");
  SmallVector<StringRef> Parts;
  StringRef Prefix =
      Usual.match(sys::path::filename(Path), &Parts) ? Parts[2] : "";
  bool IsKnown = Triple(Prefix).getArch() != Triple::UnknownArch;
  if (!IsKnown && Prefix.contains('-'))
    return createStringError("cannot tell what '" + Path +
                             "' compiles for; give "
                             "--target and its system headers after '--'");
  std::string Doubt = "cannot tell what '" + Path.str() +
                      "' compiles for, so tuning "
                      "for this machine; for another, give --target after '--'";
  if (Parts.empty() && !is_contained(Warnings, Doubt))
    Warnings.push_back(std::move(Doubt));
  if (!IsKnown)
    return Command();

  Command Flags{"--target=" + Prefix.str()};
  ErrorOr<std::string> Found = sys::findProgramByName(Path);
  std::string Home = absolutePath("../..", Found ? *Found : "/usr/bin/cc");
  // Clang finds the Linux cross compilers that are installed beside it.
  if (Home != "/usr" && sys::fs::is_directory(Home + "/lib/gcc/" + Prefix))
    Flags.push_back("--gcc-toolchain=" + Home);
  for (StringRef Root : {"/{}/sysroot", "/{}/libc", "/lib/{}", "/{}"})
    if (std::string Sysroot = Home + replaceAll(Root, "{}", Prefix);
        sys::fs::exists(Sysroot + (Triple(Triple::normalize(Prefix)).isOSLinux()
                                       ? "/usr/include/stdio.h"
                                       : "/include/stdio.h"))) {
      Flags.push_back("--sysroot=" + Sysroot);
      break;
    }
  return Flags;
}

static bool namesTarget(StringRef Flag) {
  return Flag.starts_with("--target=") || Flag == "-target";
}

/// Clang stands in for whichever compiler \p E has.
static Expected<Compilation> translate(const Entry &E, StringRef Clang,
                                       Project &P, Command &ForTarget) {
  Expected<Command> Words = expandResponseFiles(E.Arguments, E.Directory);
  if (!Words)
    return Words.takeError();
  auto IsSource = [&](StringRef Word) {
    return sys::fs::equivalent(absolutePath(Word, E.Directory), E.path());
  };
  auto Source = find_if(*Words, IsSource);
  if (Source == Words->end())
    return createStringError("the command for '" + E.File +
                             "' does not name that file");
  // The compiler may follow a launcher, such as ccache.
  ArrayRef<std::string> Programs = ArrayRef(*Words).take_until(
      [&](StringRef Word) { return Word.starts_with("-") || IsSource(Word); });
  Command Compiler{Clang.str(), "-Qunused-arguments"};
  if (!Programs.empty() && sys::path::filename(Programs.back()).contains("++"))
    Compiler.emplace_back("--driver-mode=g++");
  if (!Programs.empty() &&
      none_of(concat<std::string>(*Words, P.Flags), namesTarget)) {
    if (Error Trouble =
            flagsForTarget(Programs.back(), P.Warnings).moveInto(ForTarget))
      return Trouble;
    append_range(Compiler, ForTarget);
  }
  Command Arguments(Words->begin() + ssize_t(Programs.size()), Words->end());
  BorrowedCommand Line(Arguments, *Source);
  Compilation C = Line.compilation(std::move(Compiler), *Source, E.Directory);
  C.Object =
      objectPath(P.Compilations.size(),
                 Line.Output.empty() ? defaultObject(*Source) : Line.Output);
  C.HasIR = languageOf(*Source) != Language::Assembly;
  return C;
}

Expected<Project> poset::readCompileCommands(StringRef Clang, StringRef Given,
                                             ArrayRef<std::string> Inputs,
                                             Command Flags) {
  if (Error E = expandAndCheckFlags(Flags))
    return E;
  std::string Path = Given.str();
  if (sys::fs::is_directory(Path))
    Path += "/compile_commands.json";
  Expected<std::vector<Entry>> Entries = readEntries(Path);
  if (!Entries)
    return Entries.takeError();
  Expected<std::vector<Entry>> Chosen = select(*Entries, Inputs);
  if (!Chosen)
    return createFileError(Path, Chosen.takeError());

  Project P;
  P.Flags = std::move(Flags);
  Command Paths, ForTarget;
  for (const Entry &E : *Entries)
    Paths.push_back(E.path());
  bool HasCXX = false;
  for (const Entry &E : *Chosen) {
    Expected<Compilation> C = translate(E, Clang, P, ForTarget);
    if (!C)
      return createFileError(Path, C.takeError());
    // Objects and libraries among the flags are for the link.
    C->Line = BorrowedCommand(P.Flags, {}).compilation(C->Line, "", "").Line;
    HasCXX |= languageOf(C->Source) == Language::CXX;
    Paths.push_back(absolutePath(C->Source, C->Directory));
    P.Compilations.push_back(std::move(*C));
  }
  nameFiles(P.Compilations, std::move(Paths));
  linkAll(P, Clang, HasCXX);
  // Otherwise the link would be for this machine.
  const Command &First = P.Compilations.front().Line;
  if (auto It = find_if(First, namesTarget);
      It != First.end() && ForTarget.empty())
    ForTarget.assign(It, It + 1 + (*It == "-target"));
  for (Link &L : P.Links)
    L.Line.insert(L.Line.begin() + 1, ForTarget.begin(), ForTarget.end());
  return P;
}

Error poset::dropRepeatedEntries(Project &P, StringRef Kept) {
  StringMap<unsigned> NumEntries;
  for (const Compilation &C : P.Compilations)
    ++NumEntries[C.File];
  initializeTargets();
  LLVMContext Context;
  StringSet<> Defined;
  for (Compilation &C : std::exchange(P.Compilations, {})) {
    bool Repeats = false;
    if (NumEntries[C.File] > 1) {
      auto Object = object::createBinary(within(Kept, C.Object), &Context);
      if (!Object)
        return createFileError(C.Source, Object.takeError());
      using Symbol = object::BasicSymbolRef;
      for (Symbol Own :
           cast<object::SymbolicFile>(Object->getBinary())->symbols()) {
        constexpr unsigned Kinds =
            Symbol::SF_Global | Symbol::SF_Undefined | Symbol::SF_Weak;
        std::string Name = C.File + " ";
        raw_string_ostream OS(Name);
        cantFail(Own.printName(OS));
        Repeats |= (cantFail(Own.getFlags()) & Kinds) == Symbol::SF_Global &&
                   !Defined.insert(Name).second;
      }
    }
    if (Repeats)
      erase(P.Links.front().Line, C.Object);
    else
      P.Compilations.push_back(std::move(C));
  }
  return Error::success();
}
