//===- Project.h - The commands that build a program ------------*- C++ -*-===//

#ifndef POSET_CAPTURE_PROJECT_H
#define POSET_CAPTURE_PROJECT_H

#include "Poset/Capture/Program.h"
#include "Poset/Model/Model.h"

namespace poset {

/// One source file, and how clang compiles it.
struct Compilation {
  /// As the command has it, and the end of that which a model knows it by.
  std::string Source, File;
  std::string Directory;
  /// Clang and its flags, without any input or output.
  Command Line;
  /// The value of -x, if it had one.
  std::string Language;
  std::string Object;
  /// A copy of the object that the user's own build made, if it kept one.
  std::string Built = "";
  /// False for assembly.
  bool HasIR = true;
  /// The IR that it had in the user's own build. Line is then the job of clang
  /// -cc1, and takes this in place of the source.
  std::string Bitcode = "";
  /// If that job writes assembly, the job that assembles it, less its files.
  Command Assembler = {};
  /// What compiling it took for the baseline, if that is done.
  double Seconds = 0;

  /// The flags of the build's own command that some switch would override.
  Command Explicit = {};
  /// If not empty, why it stays with the compiler that the build names.
  std::string WhyLeft = "";

  /// Such as "O3".
  std::string level() const { return levelOf(Line); }
  /// \p Extra, which is for the driver, follows the user's flags.
  Command command(llvm::StringRef Output,
                  llvm::ArrayRef<std::string> Extra = {}) const;
};

struct Project {
  std::vector<Compilation> Compilations;
  std::vector<Intermediate> Intermediates;
  /// In the order of Program::Links.
  std::vector<Link> Links;
  std::string Name;
  /// Those that were given to the trainer.
  Command Flags;
  /// Whether narrow() has left out a file that has IR.
  bool IsPartlyTuned = false;

  /// Where the user's own build has the outputs of Links or, if nothing is
  /// linked, the static library or object.
  Command Binaries;
  /// In that last case, all the objects that it has.
  Command Members;
  /// The level that a plan is for, if the files have several.
  std::string Level;
  Command Warnings;
  /// The flags that some switch would override, each with a file that has it.
  std::map<std::string, std::string> ExplicitFlags;

  /// Whether some objects are not those in the user's tree.
  bool HasTwins = false;
  /// The objects are those of a compiler that is not our clang. The IR, which
  /// is clang's, then only tells what the sources say.
  bool IsByOtherCompiler = false;
  /// The IR of the files that narrow() has left out of such a build, or of one
  /// in which clang stands in.
  Command OtherIR;
  /// Set for a recorded build.
  TrainedProgram Trained;
  /// For a File, the ends of other programs' paths that end alike.
  std::map<std::string, Command> Namesakes;

  /// Whether the baseline's objects are kept, where the build is borrowed.
  bool keepsObjects() const { return !Links.empty() || !Members.empty(); }

  /// These fill those in, and must come before narrow(). \p Paths are of all
  /// that the build compiled.
  void findExplicitFlags();
  void findNamesakes(llvm::ArrayRef<std::string> Paths);

  /// Stops compiling all but those that \p Wanted marks. Builds then use the
  /// objects of the others that are in \p Kept, where this also puts each
  /// archive that can no longer change.
  llvm::Error narrow(const std::vector<bool> &Wanted, llvm::StringRef Kept);
};

/// The program that \p Inputs make with \p Flags. \p DefaultLevel, such as
/// "O3", applies unless those choose one.
llvm::Expected<Project> listedProject(llvm::StringRef Clang,
                                      llvm::ArrayRef<std::string> Inputs,
                                      Command Flags,
                                      llvm::StringRef DefaultLevel);

/// The program that \p Inputs make, or else all the files of the compilation
/// database at \p Path, each with its own flags and then \p Flags.
llvm::Expected<Project> readCompileCommands(llvm::StringRef Clang,
                                            llvm::StringRef Path,
                                            llvm::ArrayRef<std::string> Inputs,
                                            Command Flags);

/// A database may list a file for each of several programs. This leaves out of
/// \p P a later entry whose object, in \p Kept, defines what an earlier one
/// does.
llvm::Error dropRepeatedEntries(Project &P, llvm::StringRef Kept);

} // namespace poset

#endif // POSET_CAPTURE_PROJECT_H
