//===- Program.h - The user's program, captured -----------------*- C++ -*-===//

#ifndef POSET_CAPTURE_PROGRAM_H
#define POSET_CAPTURE_PROGRAM_H

#include "Poset/Trial/Trial.h"

namespace poset {

/// Each build has a directory of its own. A path that starts with this is in
/// it.
constexpr llvm::StringLiteral InBuild = "{build}";

/// \p Word, with \p Directory in place of InBuild.
std::string within(llvm::StringRef Directory, llvm::StringRef Word);

/// One input file, which stays a module of its own.
struct Unit {
  /// The path as the user gave it.
  std::string Source;
  /// The end of that path, which keys its local functions.
  std::string File;
  /// Where its unoptimised IR is.
  std::string Bitcode;
  /// What the driver would pass to clang -cc1.
  Command Frontend;
  /// Where it is compiled, and what to.
  std::string Directory, Object;

  bool hasFlag(llvm::StringRef Prefix) const;
  /// The absolute paths of the profiles that its flags name.
  Command profiles() const;

  template <typename IO> void mapFields(IO &Map) {
    Map("source", Source)("file", File)("bitcode", Bitcode);
    Map("frontend", Frontend)("directory", Directory)("object", Object);
  }
};

/// A static library that each build makes anew.
struct Archive {
  std::string Path;
  Command Members;

  template <typename IO> void mapFields(IO &Map) {
    Map("path", Path)("members", Members);
  }
};

/// Makes those of \p Archives that are in the build \p Directory.
llvm::Error writeArchives(llvm::ArrayRef<Archive> Archives,
                          llvm::StringRef Directory);

/// Registers all of LLVM's targets.
void initializeTargets();

struct Link {
  /// Where it runs.
  std::string Directory;
  /// All but the output, with the program first.
  Command Line;
  std::string Output;

  template <typename IO> void mapFields(IO &Map) {
    Map("directory", Directory)("line", Line)("output", Output);
  }
};

struct Program {
  std::vector<Unit> Units;
  /// Such as "O3".
  std::string Level;
  std::vector<Archive> Archives;
  /// The linker's commands for the main binary, and then for the project's own
  /// libraries that it loads. There is none if the program is not linked.
  std::vector<Link> Links;
  /// The file name under which the main binary is run or loaded.
  std::string Name;

  bool isLinked() const { return !Links.empty(); }
  bool isSharedLibrary() const;
  /// Whether any unit has a flag that starts with \p Prefix.
  bool hasFlag(llvm::StringRef Prefix) const;
  bool usesLTO() const { return hasFlag("-flto="); }
  llvm::StringRef triple() const;

  template <typename IO> void mapFields(IO &Map) {
    Map("units", Units)("level", Level)("archives", Archives);
    Map("links", Links)("name", Name);
  }
};

} // namespace poset

#endif // POSET_CAPTURE_PROGRAM_H
