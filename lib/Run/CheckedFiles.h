//===- CheckedFiles.h - Keep stale output out of a run ----------*- C++ -*-===//

#ifndef POSET_LIB_RUN_CHECKEDFILES_H
#define POSET_LIB_RUN_CHECKEDFILES_H

#include "Poset/Support/Descriptor.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace poset {

/// While this lives, the files exist only if the run writes them. Any that were
/// there before wait under another name, and other trainers wait their turn.
class CheckedFiles {
public:
  CheckedFiles() = default;
  CheckedFiles(const CheckedFiles &) = delete;
  CheckedFiles &operator=(const CheckedFiles &) = delete;
  /// Removes what the run wrote and puts back what was there.
  ~CheckedFiles();

  llvm::Error claim(llvm::ArrayRef<std::string> Paths);

  /// A hash of each file; empty for one that was not written.
  llvm::Expected<std::vector<std::string>> digests() const;

private:
  std::vector<Descriptor> Locks;
  std::vector<std::string> Claimed;
};

} // namespace poset

#endif // POSET_LIB_RUN_CHECKEDFILES_H
