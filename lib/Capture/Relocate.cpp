//===- Relocate.cpp - Build a program on another machine ------------------===//

#include "Poset/Capture/Relocate.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poset;

/// Splits a linker's argument into an option, if any, and what may be a path.
static std::pair<StringRef, StringRef> splitPath(StringRef Word) {
  size_t Start = 0;
  if (Word.starts_with("-L") || Word.starts_with("-T/"))
    Start = 2;
  else if (Word.starts_with("-"))
    Start = Word.contains('=') ? Word.find('=') + 1 : Word.size();
  return {Word.take_front(Start), Word.drop_front(Start)};
}

/// These paths go into the binary, and are for the machine that runs it.
static bool isForRunTime(StringRef Option) {
  return Option.contains("dynamic-linker") || Option.contains("-rpath") ||
         Option.contains("-soname");
}

std::map<std::string, std::string> poset::relocate(Program &P,
                                                   StringRef Scratch,
                                                   StringRef Root,
                                                   StringRef LinkInputs) {
  std::map<std::string, std::string> Files;
  auto IsInScratch = [Prefix = (Scratch + "/").str()](StringRef Path) {
    return Path.starts_with(Prefix);
  };
  auto Keep = [&](const std::string &Path) {
    if (IsInScratch(Path) && sys::fs::is_regular_file(Path))
      Files[Path] = Path;
  };
  auto MoveDirectory = [&](std::string &Directory) {
    Directory.insert(0, Root);
    Files[Directory + "/"];
  };
  for (Unit &U : P.Units) {
    Keep(U.Bitcode);
    for (const std::string &Profile : U.profiles())
      Files[Root.str() + Profile] = Profile;
    for (std::string &Word : U.Frontend)
      if (auto [Option, Path] = splitPath(Word);
          Option.starts_with("-fprofile") && Path.starts_with("/"))
        Word = (Option + Root + absolutePath(Path)).str();
    MoveDirectory(U.Directory);
  }
  for (const Archive &A : P.Archives)
    for_each(A.Members, Keep);
  for (const std::string &Copy : listFiles(LinkInputs))
    if (std::string Path = Copy.substr(LinkInputs.size()); !IsInScratch(Path))
      Files[Root.str() + Path] = Copy;

  for (Link &L : P.Links) {
    // The C library's linker script has absolute paths.
    if (L.Line.front() != "wasm-ld")
      L.Line.insert(L.Line.begin() + 1, "--sysroot=/");
    for (auto [Previous, Word] : zip(L.Line, drop_begin(L.Line))) {
      Keep(Word);
      auto [Option, Path] = splitPath(Word);
      if (Path.starts_with("/") && !IsInScratch(Path) &&
          !isForRunTime(Option.empty() && !StringRef(Previous).contains('/')
                            ? StringRef(Previous)
                            : Option))
        Word = (Option + Root + StringRef(absolutePath(Path)).rtrim('/')).str();
    }
    MoveDirectory(L.Directory);
  }
  return Files;
}
