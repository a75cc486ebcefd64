//===- Recording.h - Learn a project from its own build ---------*- C++ -*-===//
//
// The build runs with a compiler that passes everything on to clang, and notes
// what that read and wrote. So it leaves the tree as a plain clang build would.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_CAPTURE_RECORDING_H
#define POSET_CAPTURE_RECORDING_H

#include "Poset/Capture/Project.h"

namespace poset {

struct RecordingRequest {
  /// A shell command, and the binary that it makes.
  std::string Script, Binary;
  /// The clang to build with, and the directory of the wrappers around it.
  std::string Clang, Wrappers;
  /// Added to every compile and link.
  Command Flags;
};

/// Returns the command that runs the build and records it in \p Directory.
llvm::Expected<Command> startRecording(const RecordingRequest &Request,
                                       llvm::StringRef Directory);

/// Runs the compiler \p Line for a build, and returns its exit status. Within
/// such a command, also records it.
llvm::Expected<int> runAndRecord(Command Line);

/// The part of the recorded build that goes into its binary. \p Foreign gets
/// the objects that are linked with it, but that the build did not compile.
llvm::Expected<Project> readRecording(const RecordingRequest &Request,
                                      llvm::StringRef Directory,
                                      Command &Foreign);

} // namespace poset

#endif // POSET_CAPTURE_RECORDING_H
