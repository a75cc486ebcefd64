//===- Tries.h - Search for size in the compiler ----------------*- C++ -*-===//

#ifndef POSET_TRIES_TRIES_H
#define POSET_TRIES_TRIES_H

#include "Poset/Pipeline/Rehearsal.h"

namespace poset {

/// Builds \p Count candidates, each of which edits every open function in
/// another way. Makes \p Own the combination of the best edits, if its object
/// is the smaller and is the same program.
///
/// \p HostEmitsCode is false for opt, whose output is IR. An error says why
/// nothing could be tried.
llvm::Error improveByTries(const Rehearsal &Stage, unsigned Count,
                           bool HostEmitsCode, ResolvedPlan &Own);

} // namespace poset

#endif // POSET_TRIES_TRIES_H
