//===- Link.h - Links that can be repeated anywhere -------------*- C++ -*-===//
//
// A link is repeated on a stage: a tree of symbolic links that has each input
// at the path where the user's build had it. So a linker script finds its
// objects by their own names, and whatever else the linker writes stays on the
// stage.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_CAPTURE_LINK_H
#define POSET_CAPTURE_LINK_H

#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"

namespace poset {

/// Each build has a directory of its own. A path that starts with this is in
/// it.
constexpr llvm::StringLiteral InBuild = "{build}";

/// \p Word, with \p Directory in place of InBuild.
std::string within(llvm::StringRef Directory, llvm::StringRef Word);

/// The paths of the program's own objects and intermediates have these in them.
constexpr llvm::StringLiteral OwnObjectMark = "/poset-unit-",
                              IntermediateMark = "/poset-archive-";

/// What a staged link has in front of each absolute path.
constexpr llvm::StringLiteral StagedRoot = "poset-root";

struct Link {
  /// Where the user's build runs it.
  std::string Directory;
  /// All but the output, with the program first.
  Command Line;
  std::string Output;
  /// For each absolute path that the linker uses, the file that stands in for
  /// it, or nothing if it is a directory. A compiler driver's link has none.
  std::map<std::string, std::string> Inputs = {};
  /// The variables that a linker reads, as NAME=VALUE.
  Command Environment = {};
  /// Where the user's build has its map, if it asks for one.
  std::string UsersMap = "";
  /// The driver's run of wasm-opt on the output, less the file's name.
  Command PostLink = {};
  /// One of our wrappers ran it, and so has given it the build's switches.
  bool IsWrapped = false;
  /// The sections of the user's own output, and whether each has contents.
  std::map<std::string, bool> Sections = {};

  bool isStaged() const { return !Inputs.empty(); }
  bool isForWasm() const;
  bool isByLld() const;
  /// If it is by one of GNU's linkers, gives it the options with which lld does
  /// the same for the target \p Machine.
  void adaptToLld(llvm::StringRef Machine);
  /// Takes out the options that strip its output.
  void keepSymbols();
  /// The same, and has its output keep its relocations too.
  void keepRelocations();

  /// What the build in \p Build has for a root directory, and for Directory.
  std::string stage(llvm::StringRef Build) const;
  std::string stagedDirectory(llvm::StringRef Build) const {
    return stage(Build) + Directory;
  }
  std::string mapPath(llvm::StringRef Build) const {
    return stage(Build) + ".map";
  }

  /// The absolute path of what the linker calls \p Name, and the file that
  /// stands in for it, if any does.
  std::string originalPath(llvm::StringRef Name) const;
  llvm::StringRef standInFor(llvm::StringRef Name) const;

  /// Each path of the stage in \p Build, with what it is a symbolic link to, or
  /// nothing if it is a directory. The objects are those in \p Objects.
  std::map<std::string, std::string> stagedPaths(llvm::StringRef Objects,
                                                 llvm::StringRef Build) const;
  llvm::Error makeStage(llvm::StringRef Objects, llvm::StringRef Build) const;

  /// Runs the user's own program in \p Build. \p Extra follows their flags.
  Command command(llvm::StringRef Build,
                  llvm::ArrayRef<std::string> Extra = {}) const;

  template <typename IO> void mapFields(IO &Map) {
    Map("directory", Directory)("line", Line)("output", Output);
    Map("inputs", Inputs)("environment", Environment);
    Map("map", UsersMap)("post-link", PostLink);
    Map("wrapped", IsWrapped)("sections", Sections);
  }
};

/// A static library or a partially linked object, which each build makes anew.
/// In a list, each comes after those that it is made of.
struct Intermediate {
  std::string Path;
  /// The objects that go into it.
  Command Members;
  /// Has no line if it is a library.
  Link Partial = {};

  bool isArchive() const { return Partial.Line.empty(); }

  template <typename IO> void mapFields(IO &Map) {
    Map("path", Path)("members", Members)("partial", Partial);
  }
};

/// Makes \p Library in the build \p Directory.
llvm::Error writeArchive(const Intermediate &Library,
                         llvm::StringRef Directory);

/// Makes those of \p All that the build \p Directory lacks. \p Run links.
llvm::Error
makeIntermediates(llvm::ArrayRef<Intermediate> All, llvm::StringRef Directory,
                  llvm::function_ref<llvm::Error(const Link &)> Run);

/// A command that runs \p Line in \p Directory.
Command inDirectory(llvm::StringRef Directory, Command Line);

} // namespace poset

#endif // POSET_CAPTURE_LINK_H
