//===- Recording.h - Learn a project from its own build ---------*- C++ -*-===//
//
// The build runs with a compiler that passes everything on to clang, and keeps
// the IR and the object of each unit. Each linker that the build runs, through
// whichever driver, has its inputs kept. Nothing in the tree is read again.
//
// Build switches never reach the tree's objects, which other programs and
// installed libraries share. Each command is instead repeated with them, as its
// twin, whose outputs stay in the recording.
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

  template <typename IO> void mapFields(IO &Map) {
    Map("binary", Binary)("clang", Clang)("trainer", Trainer)("flags", Flags);
    Map("twin", TwinFlags)("model", ModelFlags)("namesakes", Namesakes);
    Map("installed", Installed);
  }
};

/// Returns the command that runs the build and records it in \p Directory.
llvm::Expected<Command> startRecording(const BuildWrapping &Request,
                                       llvm::StringRef Directory);

/// Runs the compiler \p Line for a build, and returns its exit status. Within
/// such a command, also records it.
llvm::Expected<int> runAndRecord(Command Line);

/// Runs \p Line, and records each link that it or a descendant does without
/// runAndRecord, if the system lets it watch them. Returns the exit status.
llvm::Expected<int> runAndWatchLinks(const Command &Line);

/// The absolute paths of all that the build recorded in \p Directory compiled.
llvm::Expected<Command> recordedSources(llvm::StringRef Directory);

/// Whether that build linked a binary from the twins' objects.
bool hasInstalledTwin(llvm::StringRef Directory);

/// The part of the build recorded in \p Directory that goes into its binary,
/// with its files in \p Kept. \p Foreign gets the objects that are linked with
/// it, but that the build did not compile.
llvm::Expected<Project> readRecording(const BuildWrapping &Request,
                                      llvm::StringRef Directory,
                                      llvm::StringRef Kept, Command &Foreign);

} // namespace poset

#endif // POSET_CAPTURE_RECORDING_H
