//===- PromiseCheck.h - Hold a build to the baseline's promises -*- C++ -*-===//

#ifndef POSET_BUILD_PROMISECHECK_H
#define POSET_BUILD_PROMISECHECK_H

#include "Poset/Capture/Program.h"

namespace poset {

/// A promise that a function of \p P keeps in the build in the directory
/// \p Baseline and breaks in \p Tuned, in words, or else the empty string. Both
/// builds have been inspected.
llvm::Expected<std::string> findBrokenPromise(const Program &P,
                                              llvm::StringRef Baseline,
                                              llvm::StringRef Tuned);

} // namespace poset

#endif // POSET_BUILD_PROMISECHECK_H
