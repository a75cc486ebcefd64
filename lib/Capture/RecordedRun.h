//===- RecordedRun.h - One recorded run of the compiler ---------*- C++ -*-===//
//
// A record is a directory, named so that later ones sort last. It has the
// command, clang's log of its jobs, a hash of what it linked, and copies of its
// sources and objects, which a build may move or delete.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_LIB_CAPTURE_RECORDEDRUN_H
#define POSET_LIB_CAPTURE_RECORDEDRUN_H

#include "CommandLine.h"

namespace poset {

struct RecordedRun {
  static llvm::Expected<RecordedRun> read(llvm::StringRef Path);

  static std::string commandPath(llvm::StringRef Path) {
    return (Path + "/command").str();
  }
  static std::string jobsPath(llvm::StringRef Path) {
    return (Path + "/jobs").str();
  }
  std::string digestPath() const { return Path + "/digest"; }
  std::string objectCopy(size_t Index) const {
    return Path + "/" + std::to_string(Index) + ".o";
  }
  /// It ends as the original does, so that a model knows it.
  std::string sourceCopy(size_t Index) const;

  /// The object of source \p Index as the command names it, or would with -c.
  std::string objectName(size_t Index) const;
  /// The absolute path of what it links.
  std::string binary() const;
  bool links() const { return !LinkJob.empty(); }

  std::string Path, Directory, Compiler;
  Command Sources;
  /// Those that clang assembles.
  Command Assembly;
  BorrowedCommand Line{{}, {}};
  /// Whether it makes an object of each source, and stops there.
  bool Compiles = false;
  Command LinkJob;
};

} // namespace poset

#endif // POSET_LIB_CAPTURE_RECORDEDRUN_H
