//===- Prune.h - Drop the edits that change nothing -------------*- C++ -*-===//

#ifndef POSET_SEARCH_PRUNE_H
#define POSET_SEARCH_PRUNE_H

#include "Poset/Trial/Trial.h"

namespace poset {

/// Builds a plan, and gives the parts. Unset if it fails, or time has run out.
using PartsOf =
    llvm::function_ref<std::optional<std::vector<Part>>(const Phase &)>;

/// \p P without the edits that leave the code of every function as it is.
Phase dropIdleEdits(const Vocabulary &Vocab, const FunctionTable &Functions,
                    Phase P, PartsOf Build);

} // namespace poset

#endif // POSET_SEARCH_PRUNE_H
