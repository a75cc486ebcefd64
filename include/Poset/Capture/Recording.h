//===- Recording.h - Learn a project from its own build ---------*- C++ -*-===//
//
// The build runs with a compiler that passes everything on to clang, and keeps
// the IR and the object of each unit. Each linker that the build runs, through
// whichever driver, has its inputs kept. Nothing in the tree is read again.
//
// Build switches never reach the tree's objects, which other programs and
// installed libraries share. Each command is instead repeated with them, as its
// twin, whose outputs stay in the recording. So is each command of a compiler
// that the build names itself, such as GCC: its twin is a run of clang.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_CAPTURE_RECORDING_H
#define POSET_CAPTURE_RECORDING_H

#include "Poset/Capture/Project.h"
#include "Poset/Model/Model.h"

namespace poset {

struct BuildWrapping {
  /// A shell command, and the binary that it makes. Without one, the build only
  /// gets the flags, and nothing is kept of it but the names of its sources.
  std::string Script, Binary;
  /// The clang to build with, and the trainer, beside which the wrappers are.
  std::string Clang, Trainer;
  /// Added to every compile and link.
  Command Flags;
  /// Added to the twin of each.
  Command TwinFlags = {};
  /// The flags of a model that has no switches, and the absolute paths of files
  /// that would be taken for a model's own.
  Command ModelFlags = {}, Namesakes = {};
  /// If set, this program's binaries are linked from the twins' objects.
  /// Without names of binaries, it is whatever links one of its files.
  std::optional<TrainedProgram> Installed = std::nullopt;
  /// If set, clang stands in for any other compiler, except in these files.
  std::optional<LeftFiles> Left = std::nullopt;
  /// No training has chosen those files, so each link is to.
  bool ChoosesFiles = false;

  /// Why the source at \p Path is left to that compiler, or the empty string.
  std::string whyLeft(llvm::StringRef Path) const;

  template <typename IO> void mapFields(IO &Map) {
    Map("binary", Binary)("clang", Clang)("trainer", Trainer)("flags", Flags);
    Map("twin", TwinFlags)("model", ModelFlags)("namesakes", Namesakes);
    Map("installed", Installed)("chooses", ChoosesFiles);
    bool StandsIn = Left.has_value();
    LeftFiles Files = Left.value_or(LeftFiles());
    Map("stands-in", StandsIn)("left", Files);
    if (StandsIn)
      Left = std::move(Files);
  }
};

/// Returns the command that runs the build and records it in \p Directory.
llvm::Expected<Command> startRecording(const BuildWrapping &Request,
                                       llvm::StringRef Directory);

/// Runs the compiler \p Line for a build, and returns its exit status. Within
/// such a command, also records it.
llvm::Expected<int> runAndRecord(Command Line);

/// For a build that \p Request has recorded in \p Directory, the files to leave
/// to its own compiler. Unset if its own binary is to stay.
using FileChooser = llvm::function_ref<llvm::Expected<std::optional<LeftFiles>>(
    const BuildWrapping &Request, llvm::StringRef Directory)>;

/// Runs \p Line, and records each compile and link that it or a descendant does
/// without runAndRecord, if the system lets it watch them. Returns the exit
/// status.
llvm::Expected<int> runAndWatch(const Command &Line, FileChooser Choose);

/// All that \p Line prints, in English, by way of a file in the directory \p
/// Scratch. If it fails, the error has that text.
llvm::Expected<std::string> askProgram(Command Line, llvm::StringRef Scratch);

/// The absolute paths of all that the build recorded in \p Directory compiled.
llvm::Expected<Command> recordedSources(llvm::StringRef Directory);

/// Whether that build came to a binary that the twins' objects are for.
bool hasInstalledTwin(llvm::StringRef Directory);
/// Whether one of our wrappers compiled any of its files.
bool hasUsedWrappers(llvm::StringRef Directory);

/// The part of the build recorded in \p Directory that goes into its binary,
/// with its files in \p Kept. \p Foreign gets the objects that are linked with
/// it, but that the build did not compile.
llvm::Expected<Project> readRecording(const BuildWrapping &Request,
                                      llvm::StringRef Directory,
                                      llvm::StringRef Kept, Command &Foreign);

} // namespace poset

#endif // POSET_CAPTURE_RECORDING_H
