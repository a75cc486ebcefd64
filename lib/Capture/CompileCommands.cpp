//===- CompileCommands.cpp - Read compile_commands.json -------------------===//

#include "CommandLine.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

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

/// The first entry for each of \p Inputs, or else for each source.
static Expected<std::vector<Entry>> select(ArrayRef<Entry> Entries,
                                           ArrayRef<std::string> Inputs) {
  std::map<sys::fs::UniqueID, const Entry *> ByFile;
  std::vector<Entry> Chosen;
  for (const Entry &E : Entries) {
    sys::fs::UniqueID ID{};
    std::error_code EC = sys::fs::getUniqueID(E.path(), ID);
    bool IsWanted = Inputs.empty() && languageOf(E.File) != Language::Unknown &&
                    !StringRef(E.File).contains("cmake_pch");
    if (EC && IsWanted)
      return createStringError("'" + E.path() + "': " + EC.message() +
                               "; if it is generated, run the build first");
    if (!EC && ByFile.try_emplace(ID, &E).second && IsWanted)
      Chosen.push_back(E);
  }
  for (StringRef Input : Inputs) {
    sys::fs::UniqueID ID{};
    if (std::error_code EC = sys::fs::getUniqueID(Input, ID))
      return createFileError(Input, EC);
    if (!ByFile.count(ID))
      return createStringError("it has no command for '" + Input + "'");
    if (const Entry *E = std::exchange(ByFile[ID], nullptr))
      Chosen.push_back(*E);
  }
  if (Chosen.empty())
    return createStringError("it has no C or C++ file");
  return Chosen;
}

/// Clang stands in for whichever compiler \p E has.
static Expected<Compilation> translate(const Entry &E, StringRef Clang,
                                       size_t Index) {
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
  Command Arguments(Words->begin() + ssize_t(Programs.size()), Words->end());
  BorrowedCommand Line(Arguments, *Source);
  Compilation C = Line.compilation(std::move(Compiler), *Source, E.Directory);
  C.Object = objectPath(Index, Line.Output.empty() ? defaultObject(*Source)
                                                   : Line.Output);
  C.HasIR = languageOf(*Source) != Language::Assembly;
  return C;
}

Expected<Project> poset::readCompileCommands(StringRef Clang, StringRef Given,
                                             ArrayRef<std::string> Inputs,
                                             Command Flags) {
  if (Error E = checkFlags(Flags))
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
  Command Paths;
  for (const Entry &E : *Entries)
    Paths.push_back(E.path());
  bool HasCXX = false;
  for (const Entry &E : *Chosen) {
    Expected<Compilation> C = translate(E, Clang, P.Compilations.size());
    if (!C)
      return createFileError(Path, C.takeError());
    // Objects and libraries among the flags are for the link.
    C->Line = BorrowedCommand(Flags, {}).compilation(C->Line, "", "").Line;
    HasCXX |= languageOf(C->Source) == Language::CXX;
    Paths.push_back(absolutePath(C->Source, C->Directory));
    P.Compilations.push_back(std::move(*C));
  }
  nameFiles(P.Compilations, std::move(Paths));
  P.Flags = std::move(Flags);
  linkAll(P, Clang, HasCXX);
  return P;
}
