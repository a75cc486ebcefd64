//===- Relocate.h - Build a program on another machine ----------*- C++ -*-===//

#ifndef POSET_CAPTURE_RELOCATE_H
#define POSET_CAPTURE_RELOCATE_H

#include "Poset/Capture/Program.h"

namespace poset {

/// Makes \p P need nothing outside the scratch directory, by moving all other
/// paths below \p Root, which is inside it. Returns the source of every file
/// that it then needs, which is empty for a directory.
std::map<std::string, std::string> relocate(Program &P, llvm::StringRef Root);

} // namespace poset

#endif // POSET_CAPTURE_RELOCATE_H
