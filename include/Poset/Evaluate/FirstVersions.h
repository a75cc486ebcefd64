//===- FirstVersions.h - As on an old processor -----------------*- C++ -*-===//

#ifndef POSET_EVALUATE_FIRSTVERSIONS_H
#define POSET_EVALUATE_FIRSTVERSIONS_H

#include "Poset/Remote/BuildClient.h"

namespace poset {

/// Copies the binaries of \p Built, and makes the copies choose the first
/// version of every function. Returns the main copy, or the empty string if no
/// function has a second version.
llvm::Expected<std::string> withFirstVersions(const BuildResult &Built,
                                              BuildClient &Client);

} // namespace poset

#endif // POSET_EVALUATE_FIRSTVERSIONS_H
