//===- WatchedCompile.h - A compiler that the build names -------*- C++ -*-===//

#ifndef POSET_LIB_CAPTURE_WATCHEDCOMPILE_H
#define POSET_LIB_CAPTURE_WATCHEDCOMPILE_H

#include "RecordedRun.h"

namespace poset {

/// Whether the program at \p Path is GCC's or clang's driver, to go by its
/// name.
bool isCompilerDriver(llvm::StringRef Path);

/// Adds to \p Record the objects that the driver's \p Line has just made in the
/// current directory, each with clang's twin of it. If the driver links too, \p
/// LinkJob is what it ran for that.
llvm::Error recordWatchedCompile(const Command &Line, const Command &LinkJob,
                                 const BuildWrapping &Request,
                                 llvm::StringRef Recording,
                                 RecordedRun &Record);

} // namespace poset

#endif // POSET_LIB_CAPTURE_WATCHEDCOMPILE_H
