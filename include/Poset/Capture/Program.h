//===- Program.h - The user's program, captured -----------------*- C++ -*-===//

#ifndef POSET_CAPTURE_PROGRAM_H
#define POSET_CAPTURE_PROGRAM_H

#include "Poset/Capture/Link.h"
#include "Poset/Trial/Trial.h"

namespace poset {

/// The level that the flags of \p Line ask for, such as "O3".
std::string levelOf(llvm::ArrayRef<std::string> Line);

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
  /// It stands for all the units, as a full link merges them.
  bool IsMerged = false;

  bool hasFlag(llvm::StringRef Prefix) const;
  /// The absolute paths of the profiles that its flags name.
  Command profiles() const;

  template <typename IO> void mapFields(IO &Map) {
    Map("source", Source)("file", File)("bitcode", Bitcode);
    Map("frontend", Frontend)("directory", Directory)("object", Object);
  }
};

/// Where the plugin is installed, to go by where this program is.
std::string pluginPath();

/// Registers all of LLVM's targets.
void initializeTargets();

struct Program {
  std::vector<Unit> Units;
  /// That of a plan, such as "O3". A unit may have another.
  std::string Level;
  std::vector<Intermediate> Intermediates;
  /// The linker's commands for the main binary, and then for the project's own
  /// libraries that it loads. There is none if the program is not linked.
  std::vector<Link> Links;
  /// The file name under which the main binary is run or loaded.
  std::string Name;
  /// Whether lld can stand in for the user's linker, in process.
  bool UsesLld = true;
  /// These two are as in Project.
  bool IsByOtherCompiler = false;
  Command OtherIR = {};
  /// If it is not linked, its objects that belong to no unit.
  Command OtherObjects = {};

  bool isLinked() const { return !Links.empty(); }
  /// Whether a sample of it can be made of whole units.
  bool hasManyUnits() const { return Units.size() >= 24; }
  bool isSharedLibrary() const;
  /// Whether any unit has a flag that starts with \p Prefix.
  bool hasFlag(llvm::StringRef Prefix) const;
  bool usesLTO() const { return !IsByOtherCompiler && hasFlag("-flto="); }
  bool usesThinLTO() const { return hasFlag("-flto=thin"); }
  llvm::StringRef triple() const;
  /// Whether it runs without an operating system.
  bool isBareMetal() const;

  template <typename IO> void mapFields(IO &Map) {
    Map("units", Units)("level", Level)("intermediates", Intermediates);
    Map("links", Links)("name", Name)("lld", UsesLld);
    Map("other-compiler", IsByOtherCompiler)("other-ir", OtherIR);
    Map("other-objects", OtherObjects);
  }
};

} // namespace poset

#endif // POSET_CAPTURE_PROGRAM_H
