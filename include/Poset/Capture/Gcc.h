//===- Gcc.h - Build with GCC, and its on/off flags -------------*- C++ -*-===//

#ifndef POSET_CAPTURE_GCC_H
#define POSET_CAPTURE_GCC_H

#include "Poset/Capture/Driver.h"

namespace poset {

/// Rewrites the commands of \p P, a listed project, for \p Gcc.
llvm::Error switchToGcc(Project &P, llvm::StringRef Gcc);

/// An optional slot for each flag that would change what \p C does. It turns
/// off what the level turns on, or turns on one of a few more optimisations.
/// Its pass is the flag less "-f". The user's own flags are left alone.
llvm::Expected<Vocabulary> findGccFlags(const Compilation &C,
                                        CommandRunner Run);

Command gccFlags(const Vocabulary &Vocab, llvm::ArrayRef<SlotIndex> Slots);

} // namespace poset

#endif // POSET_CAPTURE_GCC_H
