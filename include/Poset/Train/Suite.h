//===- Suite.h - A list of programs to train on -----------------*- C++ -*-===//
//
// docs/suites.md describes the file.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_TRAIN_SUITE_H
#define POSET_TRAIN_SUITE_H

#include "Poset/Capture/Program.h"

namespace poset {

/// How to train on one program of a suite.
struct SuiteEntry {
  std::string Name;
  Command Tags;
  /// Where to train, and the standard input there. Both are absolute.
  std::string Directory, Input;
  /// The trainer's arguments: these two, and the flags for after "--".
  Command Sources, Options, Flags;
};

struct Suite {
  /// If not empty, a command to run before the programs.
  Command Setup;
  std::vector<SuiteEntry> Programs;
};

/// Reads the file at \p Path, with the directory \p Out for {out}. Its sources
/// are still patterns, since the set-up may make them.
llvm::Expected<Suite> readSuite(llvm::StringRef Path, llvm::StringRef Out);

/// The absolute paths of the files that the sources of \p Entry match.
llvm::Expected<Command> findSources(const SuiteEntry &Entry);

} // namespace poset

#endif // POSET_TRAIN_SUITE_H
