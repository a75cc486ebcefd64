//===- OneModule.h - Link a program's files before optimising ---*- C++ -*-===//

#ifndef POSET_CAPTURE_ONEMODULE_H
#define POSET_CAPTURE_ONEMODULE_H

#include "Poset/Capture/Driver.h"

namespace poset {

/// Writes the unoptimised IR of \p P, a listed project, to \p Path as one
/// module, and returns the project that builds that. \p Scratch is an empty
/// directory.
llvm::Expected<Project> linkIntoOneModule(const Project &P,
                                          llvm::StringRef Path,
                                          llvm::StringRef Scratch,
                                          CommandRunner Run);

} // namespace poset

#endif // POSET_CAPTURE_ONEMODULE_H
