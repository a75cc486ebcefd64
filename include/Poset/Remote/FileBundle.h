//===- FileBundle.h - Files for another machine -----------------*- C++ -*-===//

#ifndef POSET_REMOTE_FILEBUNDLE_H
#define POSET_REMOTE_FILEBUNDLE_H

#include "Poset/Run/Workload.h"

namespace poset {

/// The files that workloads need. On the other machine, each has the path that
/// it has here, below a root of the trainer's own.
class FileBundle {
public:
  static constexpr uint64_t MaxMebibytes = 1024;

  /// \p Paths are files or directories, as the workloads' commands spell them.
  static llvm::Expected<FileBundle> pack(llvm::ArrayRef<Workload> Workloads,
                                         llvm::ArrayRef<std::string> Paths);

  /// \p W, with \p Root before the absolute paths of what is sent. It is to run
  /// in workingDirectory().
  Workload relocate(Workload W, llvm::StringRef Root) const;
  const std::string &workingDirectory() const { return Home; }

  /// The source of each absolute path. One that ends in a slash has none, and
  /// is a directory to make.
  const std::map<std::string, std::string> &files() const { return Files; }

private:
  std::string relocate(llvm::StringRef Script, llvm::StringRef Root) const;

  std::string Home;
  std::map<std::string, std::string> Files;
  std::vector<std::string> AbsolutePaths;
};

} // namespace poset

#endif // POSET_REMOTE_FILEBUNDLE_H
